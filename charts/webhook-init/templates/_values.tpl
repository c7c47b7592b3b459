{{/* These bring the forms that values take to one form each. They print nothing, and change what they are given. */}}

{{/*
What a value that is null or absent means, unless that is empty. A library cannot read its own values.yaml.
`resources`, `securityContext` and `enabled` are exempt: null is how Helm's users remove those.
*/}}
{{- define "webhook-init.private.defaults" -}}
image: {pullPolicy: IfNotPresent}
layout: emptyDir
certDir: /tmp/k8s-webhook-server/serving-certs
certName: tls.crt
keyName: tls.key
caName: ca.crt
issuer: self-signed
secret: {}
cronJob: {enabled: true, schedule: "17 3 * * *", repair: true, repairSchedule: "*/5 * * * *", onCall: true}
upgradeJob: {enabled: true}
job: {}
uninstallJob: {}
test: {}
jobs: {restartTimeout: 10m, backoffLimit: 3}
mesh: {apiServerPorts: [443, 6443], webhookPorts: [9443]}
rbac: {create: true}
prometheusRule: {expiryDays: 21, runbookUrl: docs/rotation.md}
policies: {keep: true, guardJobs: true, guardPods: true}
{{- end -}}

{{- define "webhook-init.private.fillDefaults" -}}
{{- include "webhook-init.private.dropNulls" . -}}
{{- range $key, $default := include "webhook-init.private.defaults" . | fromYaml -}}
  {{- if not (hasKey $ $key) -}}
    {{- $_ := set $ $key $default -}}
  {{- else if kindIs "map" $default -}}
    {{- $block := get $ $key -}}
    {{- range $field, $value := omit $default "enabled" -}}
      {{- if not (hasKey $block $field) }}{{ $_ := set $block $field $value }}{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* Helm drops some nulls and passes others on, depending on its version and on where they were written. */}}
{{- define "webhook-init.private.dropNulls" -}}
{{- range $key, $value := . -}}
  {{- if kindIs "invalid" $value -}}
    {{- $_ := unset $ $key -}}
  {{- else if kindIs "map" $value -}}
    {{- include "webhook-init.private.dropNulls" $value -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes a list: a dictionary's name, and the dictionary. Its whole numbers and booleans become text. */}}
{{- define "webhook-init.private.makeText" -}}
{{- $map := last . | default dict -}}
{{- range $key, $value := $map -}}
  {{- if not (kindIs "string" $value) -}}
    {{- /* toString would give 2.0240101e+07. */ -}}
    {{- $text := toJson $value -}}
    {{- if regexMatch "[.+]" $text -}}
      {{- fail (printf "%s.%s was read as the number %s, which may have lost digits; put it in quotes" (first $) $key $text) -}}
    {{- end -}}
    {{- $_ := set $map $key $text -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes settings. A ResourceQuota on limits.cpu admits no container that lacks one. */}}
{{- define "webhook-init.private.limitCpu" -}}
{{- $limits := dig "resources" "limits" dict . -}}
{{- if and $limits (not (hasKey $limits "cpu")) -}}
  {{- $rsa := and .weIssue (regexMatch "(^|[ =])rsa-" (prepend .extraArgs (get . "keyType") | join " ")) -}}
  {{- $request := dig "resources" "requests" "cpu" 0 . -}}
  {{- $least := ternary .fixed.cpuLimit.rsa .fixed.cpuLimit.usual $rsa -}}
  {{- $millicores := list -}}
  {{- range list (toString $request) $least -}}
    {{- $millicores = append $millicores (mulf (trimSuffix "m" .) (hasSuffix "m" . | ternary 1 1000)) -}}
  {{- end -}}
  {{- $_ := set $limits "cpu" (gt (first $millicores) (last $millicores) | ternary $request $least) -}}
{{- else if not $limits.cpu -}}
  {{- $_ := unset $limits "cpu" -}}
{{- end -}}
{{- end -}}
