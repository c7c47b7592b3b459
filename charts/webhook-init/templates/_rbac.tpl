{{/*
The permissions of your pod's ServiceAccount, and the Jobs' own account with theirs. Each equals what
`webhook-init rbac` prints. The Jobs' are kept apart because your server shares the pod's account.

  {{ include "webhook-init.rbac" . }}
*/}}
{{- define "webhook-init.rbac" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if and (eq $s.layout "emptyDir") $s.rbac.create -}}
{{- $account := required "webhook-init.serviceAccountName must name the ServiceAccount of the webhook's pods" $s.serviceAccountName -}}
{{ include "webhook-init.private.roles" (dict "settings" $s "name" $s.name "account" $account "command" "run") }}
{{ end -}}

{{- $flags := include "webhook-init.private.jobFlags" $s | fromJson -}}
{{- $name := printf "%s-jobs" $s.name -}}
{{- $command := or $s.cronJob.enabled $s.job.id | empty | ternary "run" "refresh" -}}
{{- $access := dict "settings" $s "name" $name "account" $name "command" $command "flags" $flags "forJobs" true -}}
{{ include "webhook-init.private.serviceAccount" $access }}
{{ include "webhook-init.private.roles" $access }}
{{- end -}}

{{/* The flags, as JSON, with which any of the Jobs gets a certificate to running pods. */}}
{{- define "webhook-init.private.jobFlags" -}}
{{- $flags := dict -}}
{{- if .cronJob.enabled -}}
  {{- $flags = include "webhook-init.private.rolloutFlags" (dict "settings" .) | fromJson -}}
{{- end -}}
{{- if .job.id -}}
  {{- $flags = include "webhook-init.private.rolloutFlags" (dict "settings" . "revoke" .job.revoke) | fromJson | merge $flags -}}
{{- end -}}
{{- range include "webhook-init.private.onCallTasks" . | fromJson -}}
  {{- $flags = merge $flags (pick .flags "restart" "revoke" "touch-pods") -}}
{{- end -}}
{{- /* Both flags need the same permissions. */ -}}
{{- with $flags.workload }}{{ $_ := set $flags "restart" . }}{{ end -}}
{{- toJson $flags -}}
{{- end -}}

{{/* Each kind of target, with the names that the values give it, as JSON. */}}
{{- define "webhook-init.private.targets" -}}
{{- list
  (dict "group" "admissionregistration.k8s.io" "resource" "validatingwebhookconfigurations" "names" .validating)
  (dict "group" "admissionregistration.k8s.io" "resource" "mutatingwebhookconfigurations" "names" .mutating)
  (dict "group" "apiextensions.k8s.io" "resource" "customresourcedefinitions" "names" .crds)
  (dict "group" "apiregistration.k8s.io" "resource" "apiservices" "names" .apiServices)
| toJson -}}
{{- end -}}

{{- define "webhook-init.private.serviceAccount" -}}
---
apiVersion: v1
kind: ServiceAccount
{{ include "webhook-init.private.metadata" . }}
automountServiceAccountToken: false
{{- end -}}

{{/* Takes what webhook-init.private.metadata takes, account, command, and optionally flags and forJobs. */}}
{{- define "webhook-init.private.roles" -}}
{{- $s := .settings -}}
{{- range $kind := $s.rbac.create | ternary (list "Role" "ClusterRole") (list) -}}
{{- $cluster := eq $kind "ClusterRole" -}}
{{- $rules := include (ternary "webhook-init.private.clusterRules" "webhook-init.private.rules" $cluster) $ | fromYamlArray -}}
{{- $rules = concat $rules (ternary $s.rbac.extraClusterRules $s.rbac.extraRules $cluster | default list) -}}
{{- $name := ternary (printf "%s:%s" $s.namespace $.name) $.name $cluster -}}
{{- $metadata := include "webhook-init.private.metadata" (dict "settings" $s "name" $name "clusterScoped" $cluster "hook" $.hook "weight" $.weight) -}}
{{- if $rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $.account }}
    namespace: {{ quote $s.namespace }}
{{- end -}}
{{- end -}}
{{- end -}}

{{- define "webhook-init.private.rules" -}}
{{- $s := .settings -}}
{{- $flags := .flags | default dict -}}
{{- $secret := $s.secret.name -}}
{{ include "webhook-init.private.rule" (list . (ternary "ownSecret" "readSecret" $s.weIssue) (list $secret)) }}
{{- if $s.weIssue }}
{{ include "webhook-init.private.rule" (list . "events" (list)) }}
{{- end }}
{{- if and $s.weIssue $s.keystorePassword }}
{{ include "webhook-init.private.rule" (list . "readSecret" (list (dir $s.keystorePassword))) }}
{{- end }}
{{- if eq $s.issuer "ca" }}
{{ include "webhook-init.private.rule" (list . "readSecret" (list $s.caSecret)) }}
{{- else if eq $s.issuer "cert-manager" }}
{{- $ca := print $secret "-ca" }}
{{ include "webhook-init.private.rule" (list . "serverCertificate" (list $secret)) }}
{{ include "webhook-init.private.rule" (list . "certificateSecret" (empty $s.issuerRef | ternary (list $secret $ca) (list $secret))) }}
{{- if not $s.issuerRef }}
{{ include "webhook-init.private.rule" (list . "caCertificate" (list $ca)) }}
{{ include "webhook-init.private.rule" (list . "issuer" (list (print $secret "-selfsigned") $ca)) }}
{{- end }}
{{- end }}
{{- with $flags.restart }}
{{ include "webhook-init.private.rule" (list $ "workload" (list (base .)) "apps" (print (dir .) "s")) }}
{{ include "webhook-init.private.rule" (list $ "ownNamespace" (list $s.namespace)) }}
{{- end }}
{{ include "webhook-init.private.rule" (list . "revocations" (list "webhook-init-revocations")) }}
{{- if or $flags.restart $flags.revoke }}
{{ include "webhook-init.private.rule" (list . "addedRevocations" (list "webhook-init-revocations")) }}
{{- end }}
{{- if or $flags.restart $flags.revoke (get $flags "touch-pods") }}
{{ include "webhook-init.private.rule" (list . "listedPods" (list)) }}
{{ include "webhook-init.private.rule" (list . "listedServices" (list)) }}
{{- end }}
{{- if get $flags "touch-pods" }}
{{ include "webhook-init.private.rule" (list . "touchedPods" (list)) }}
{{- end }}
{{- end -}}

{{- define "webhook-init.private.clusterRules" -}}
{{- $s := .settings -}}
{{- range include "webhook-init.private.targets" $s | fromJsonArray -}}
{{- if $s.selector }}
{{ include "webhook-init.private.rule" (list $ "selectedTargets" (list) .group .resource) }}
{{- else }}
{{ include "webhook-init.private.rule" (list $ "listedTargets" (list) .group .resource) }}
{{- if .names }}
{{ include "webhook-init.private.rule" (list $ "target" .names .group .resource) }}
{{- end }}
{{- end }}
{{- end }}
{{- if .forJobs }}
{{ include "webhook-init.private.rule" (list . "repairs" (list)) }}
{{- end }}
{{- /* For `helm test`, which runs `status` with the Jobs' account. Helm deletes the policies itself. */}}
{{- if and $s.policies.rendered .forJobs }}
{{- $status := dict "settings" $s "command" "status" }}
{{- range $kind, $roles := dict "mutating" (list "keep" "keep-from-secret") "validating" (list "guard-run" "guard-refresh") }}
{{- $names := list }}
{{- range $roles }}{{ $names = append $names (include "webhook-init.private.policyName" (list $s .)) }}{{ end }}
{{- range list "admissionpolicies" "admissionpolicybindings" }}
{{ include "webhook-init.private.rule" (list $status "policy" $names "admissionregistration.k8s.io" (print $kind .)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/*
The rule for one row of files/rbac.yaml, or nothing if the command needs none. Takes a list: what
webhook-init.private.roles takes, the row, the objects' names and, for a row with no resource, group and resource.
*/}}
{{- define "webhook-init.private.rule" -}}
{{- $access := first . -}}
{{- $row := get $access.settings.rbacRows (index . 1) -}}
{{- if not $row.resource }}{{ $row = dict "apiGroup" (index . 3) "resource" (index . 4) "verbs" $row.verbs }}{{ end -}}
{{- with get $row.verbs $access.command -}}
{{- $rule := dict "apiGroups" (list $row.apiGroup) "resources" (list $row.resource) "verbs" . -}}
{{- with index $ 2 }}{{ $_ := set $rule "resourceNames" . }}{{ end -}}
- {{ toJson $rule }}
{{- end -}}
{{- end -}}
