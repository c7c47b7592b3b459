{{/*
Alerts on kube-state-metrics, if `prometheusRule.enabled` is set. `webhook-init.resources` includes this.

  {{ include "webhook-init.prometheusRule" . }}
*/}}
{{- define "webhook-init.prometheusRule" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if $s.prometheusRule.enabled -}}
{{- $text := (index (hasKey . "context" | ternary .context .).Subcharts "webhook-init").Files.Get "files/alerts.yaml" -}}
{{- $day := (fromYaml $text).day -}}
{{- $days := list -}}
{{- range untilStep -60 (add1 $s.prometheusRule.expiryDays | int) 1 }}{{ $days = append $days (replace "${DAY}" (toString .) $day) }}{{ end -}}
{{- range $key, $value := dict
  "NAMESPACE" $s.namespace "NAME" $s.name "SECRET" $s.secret.name "DAYS" (join " or " $days)
  "CONTAINER" (hasKey . "context" | ternary $s.name "webhook-init")
  "PODS" (empty $s.workload | ternary ".*" (print (get $s "workload" | base | replace "." "[.]") "-.*"))
-}}
  {{- $text = replace (printf "${%s}" $key) $value $text -}}
{{- end -}}
{{- $parts := fromYaml $text -}}
{{- $rules := list -}}
{{- if $s.cronJob.enabled }}{{ $rules = concat $rules $parts.cronJob }}{{ end -}}
{{- if and $s.cronJob.enabled $s.cronJob.repair }}{{ $rules = concat $rules $parts.repair }}{{ end -}}
{{- if eq $s.layout "emptyDir" }}{{ $rules = concat $rules $parts.initContainer }}{{ end -}}
{{- if $s.weIssue }}{{ $rules = concat $rules $parts.expiry }}{{ end -}}
{{- range $rules -}}
  {{- if .alert -}}
    {{- $_ := set . "labels" (dict "severity" "warning") -}}
    {{- $_ := set . "annotations" (dict "summary" .summary "runbook_url" (printf "%s#%s" $s.prometheusRule.runbookUrl .section)) -}}
    {{- $_ := unset (unset . "summary") "section" -}}
  {{- end -}}
{{- end -}}
{{- $labelled := set (deepCopy $s) "labels" (merge (dict) ($s.prometheusRule.labels | default dict) ($s.labels | default dict)) -}}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "webhook-init.private.metadata" (dict "settings" $labelled "name" $s.name) }}
spec:
  groups:
    - name: {{ printf "%s.%s" $s.name $s.namespace | quote }}
      rules: {{- toYaml $rules | nindent 8 }}
{{- end -}}
{{- end -}}
