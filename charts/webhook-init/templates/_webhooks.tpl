{{/*
A match condition, as a list item, for a fail-closed webhook that would otherwise refuse the Job that repairs it.
It needs Kubernetes 1.28.

  matchConditions: {{- include "webhook-init.matchCondition" . | nindent 6 }}
*/}}
{{- define "webhook-init.matchCondition" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- $source := (index (hasKey . "context" | ternary .context .).Subcharts "webhook-init").Files.Get "files/exemption.yaml" | fromYaml -}}
{{- range $s.extraVolumes -}}
  {{- with omit . "name" "emptyDir" "projected" "configMap" "secret" | keys -}}
    {{- fail (printf "webhook-init.matchCondition lets no pod with a %s volume past, and extraVolumes has one. Use a ConfigMap or a Secret, or leave the namespace out of the webhook" (first .)) -}}
  {{- end -}}
{{- end -}}
{{- $prefix := printf "system:serviceaccount:%s:" $s.namespace -}}
{{- $inputs := dict
  "jobAccounts" (list (print $prefix $s.name "-jobs"))
  "podAccounts" (eq $s.layout "emptyDir" | ternary (list (print $prefix $s.serviceAccountName)) list)
  "repositories" (list (regexReplaceAll "(:[^/@]*)?(@.*)?$" $s.image.reference ""))
  "secrets" (list (printf "%s/%s" $s.namespace $s.secret.name))
-}}
- name: {{ $source.name }}
  expression: {{ replace "${INPUTS}" (toJson $inputs) $source.expression | quote }}
{{- end -}}

{{/*
For a chart whose earlier releases set the caBundle, as with genCA. Helm empties a field that a template drops, so this
repeats the live value until it can be dropped safely. In each clientConfig:

  {{- include "webhook-init.caBundle" (dict "context" . "kind" "ValidatingWebhookConfiguration" "name" "shop") | nindent 6 }}
*/}}
{{- define "webhook-init.caBundle" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- $groups := dict
  "ValidatingWebhookConfiguration" "admissionregistration" "MutatingWebhookConfiguration" "admissionregistration"
  "CustomResourceDefinition" "apiextensions" "APIService" "apiregistration"
-}}
{{- $group := get $groups (toString .kind) | required (printf "webhook-init.caBundle needs a kind: %s" (keys $groups | sortAlpha | join ", ")) -}}
{{- $live := lookup (print $group ".k8s.io/v1") .kind "" (required "webhook-init.caBundle needs the object's name" .name) -}}
{{- $needed := true -}}
{{- /* A server-side apply leaves a field that is no longer its own. */ -}}
{{- range dig "metadata" "managedFields" list $live -}}
  {{- if and (eq .operation "Apply") (hasPrefix "helm" .manager) }}{{ $needed = contains "f:caBundle" (toJson .fieldsV1) }}{{ end -}}
{{- end -}}
{{- if and $live (has "keep" $s.policies.rendered) -}}
  {{- $name := include "webhook-init.private.policyName" (list $s "keep") -}}
  {{- if lookup (print "admissionregistration.k8s.io/" $s.policies.apiVersion) "MutatingAdmissionPolicyBinding" "" $name }}{{ $needed = false }}{{ end -}}
{{- end -}}
{{- $configs := list (dig "spec" dict $live) (dig "spec" "conversion" "webhook" "clientConfig" dict $live) -}}
{{- range $live.webhooks }}{{ $configs = append $configs .clientConfig }}{{ end -}}
{{- $bundle := "" -}}
{{- range $configs -}}
  {{- if or .url (has (dig "service" "name" "" .) $s.services) }}{{ $bundle = $bundle | default .caBundle }}{{ end -}}
{{- end -}}
{{- if and $needed $bundle -}}
caBundle: {{ $bundle }}
{{- end -}}
{{- end -}}
