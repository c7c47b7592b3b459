{{/*
Suspended CronJobs, from which the person on call starts a check, a renewal or a revocation with kubectl alone.

  {{ include "webhook-init.onCallJobs" . }}
*/}}
{{- define "webhook-init.onCallJobs" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- range $task, $job := include "webhook-init.private.onCallTasks" $s | fromJson }}
{{- $settings := deepCopy $s }}
{{- /* A problem that `status` finds is its answer, and no reason to try again. */}}
{{- if eq $task "status" }}{{ $_ := set $settings.jobs "backoffLimit" 0 }}{{ end }}
{{ include "webhook-init.private.cronJob" (merge (dict "settings" $settings "name" (printf "%s-%s" $s.name $task) "spec" $s.fixed.onCallCronJob) $job) }}
{{- end -}}
{{- end -}}

{{/* The command and flags of each of those CronJobs, as JSON. */}}
{{- define "webhook-init.private.onCallTasks" -}}
{{- $tasks := dict -}}
{{- if and .cronJob.enabled .cronJob.onCall -}}
  {{- $_ := set $tasks "status" (dict "command" "status" "flags" (dict "timeout" .timeout)) -}}
  {{- $once := dict "force" true "request-id" "$(WEBHOOK_INIT_JOB_UID)" -}}
  {{- if .weIssue -}}
    {{- $flags := include "webhook-init.private.rolloutFlags" (dict "settings" .) | fromJson -}}
    {{- $_ := set $tasks "renew" (dict "command" "refresh" "flags" (merge $flags $once)) -}}
  {{- end -}}
  {{- if .workload -}}
    {{- $flags := dict "revoke" true "restart" .workload "timeout" .jobs.restartTimeout -}}
    {{- $_ := set $tasks "revoke" (dict "command" "refresh" "flags" (merge $flags (ternary $once dict .weIssue))) -}}
  {{- end -}}
{{- end -}}
{{- toJson $tasks -}}
{{- end -}}

{{/*
The kubectl commands for those CronJobs, for your templates/NOTES.txt.

  {{ include "webhook-init.notes" . }}
*/}}
{{- define "webhook-init.notes" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- $tasks := include "webhook-init.private.onCallTasks" $s | fromJson -}}
{{- if $tasks -}}
{{- $revoke := ternary "Revoke a leaked key: renew, restart the pods, and then remove the old CA" "Revoke a leaked key, once its issuer has renewed it under a new CA" $s.weIssue -}}
The webhook's certificate is in the Secret {{ $s.namespace }}/{{ $s.secret.name }}. Each task below starts a Job, waits
for its pod and shows its log.
{{- range list
  (list "status" "-status" "Check the certificate and every caBundle")
  (list "repair" "" "Repair a caBundle now, or finish a renewal")
  (list "renew" "-renew" "Renew the certificate now")
  (list "revoke" "-revoke" $revoke)
}}
{{- if or (eq (first .) "repair") (hasKey $tasks (first .)) }}

{{ last . }}:
  job=$(kubectl create job {{ $s.name }}-{{ first . }}-$(date +%s) --from=cronjob/{{ $s.name }}{{ index . 1 }} --namespace {{ $s.namespace }} --output name)
  for try in $(seq 60); do kubectl logs --follow "$job" --namespace {{ $s.namespace }} | grep . && break; sleep 2; done
{{- end }}
{{- end }}
{{- end -}}
{{- end -}}
