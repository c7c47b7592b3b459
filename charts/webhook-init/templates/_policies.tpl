{{/*
The admission policies that `policies` turns on, as far as the cluster serves them. They equal what
`webhook-init policies` prints. `webhook-init.resources` includes this.

  {{ include "webhook-init.policies" . }}
*/}}
{{- define "webhook-init.policies" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- $on := $s.policies.rendered -}}
{{- if $on -}}
{{- $context := hasKey . "context" | ternary .context . -}}
{{- $sources := (index $context.Subcharts "webhook-init").Files.Get "files/policies.yaml" | fromYaml -}}
{{- $hosts := include "webhook-init.private.hosts" $s | fromJsonArray -}}
{{- $targets := dict -}}
{{- range include "webhook-init.private.targets" $s | fromJsonArray -}}
  {{- if or $s.selector .names -}}
    {{- $_ := set $targets (print .group " " .resource) (empty $s.selector | ternary .names list) -}}
  {{- end -}}
{{- end -}}

{{- $keep := dict "settings" $s "objects" $targets "version" $s.policies.apiVersion "inputs" (dict "hosts" $hosts) -}}
{{- if and $targets (has "keep" $on) }}
{{ include "webhook-init.private.policy" (merge (dict "role" "keep" "source" $sources.keep) $keep) }}
{{- end -}}
{{- if and $targets (has "keep-from-secret" $on) -}}
{{- $inputs := dict "hosts" $hosts "caKey" (eq $s.issuer "cert-manager" | ternary "ca.crt" $s.caName) "weIssue" $s.weIssue -}}
{{- $secret := dict "name" $s.secret.name "namespace" $s.namespace "parameterNotFoundAction" "Allow" }}
{{ include "webhook-init.private.policy" (merge (dict
  "role" "keep-from-secret" "source" (get $sources "keep-from-secret") "inputs" $inputs "binding" (dict "paramRef" $secret)
) (omit $keep "inputs")) }}
{{- end -}}

{{- $guard := dict "settings" $s "source" $sources.guard "targets" $targets "hosts" $hosts -}}
{{- if has "guard-run" $on }}
{{ include "webhook-init.private.guard" (merge (dict "role" "guard-run" "account" $s.serviceAccountName "flags" dict) $guard) }}
{{- end -}}
{{- if has "guard-refresh" $on -}}
{{- $flags := include "webhook-init.private.jobFlags" $s | fromJson }}
{{ include "webhook-init.private.guard" (merge (dict "role" "guard-refresh" "account" (print $s.name "-jobs") "flags" $flags) $guard) }}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes the settings and the Capabilities. Sets `policies.rendered` to the roles to render, and `policies.apiVersion`. */}}
{{- define "webhook-init.private.choosePolicies" -}}
{{- $s := first . -}}
{{- $policies := $s.policies -}}
{{- $rendered := list -}}
{{- $enabled := get $policies "enabled" | toString -}}
{{- if ne $enabled "false" -}}
  {{- $served := (last .).APIVersions -}}
  {{- /* Without a cluster Helm has only --kube-version, whose default is Helm's own. A wrong guess would fail the deploy. */ -}}
  {{- $minor := 0 -}}
  {{- if not $s.seesCluster }}{{ $minor = regexFind "[0-9]+" (last .).KubeVersion.Minor | int }}{{ end -}}
  {{- $versions := list -}}
  {{- range $policies.apiVersion | empty | ternary (list "v1" "v1beta1") (list $policies.apiVersion) -}}
    {{- if $served.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}{{ $versions = append $versions . }}{{ end -}}
  {{- end -}}
  {{- $isSaid := and (not $s.seesCluster) (or $policies.apiVersion (and (eq $enabled "true") (ge $minor 36))) -}}
  {{- $_ := set $policies "apiVersion" (first $versions | default $policies.apiVersion | default "v1") -}}
  {{- if and $policies.keep (or $policies.force $versions $isSaid) -}}
    {{- $rendered = list "keep" (ternary "keep-from-secret" "" (not (not $policies.keepFromSecret))) -}}
  {{- end -}}
  {{- if or $policies.force (ge $minor 30) ($served.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy") -}}
    {{- /* With `rbac.create` off, nothing else needs the account's name. */ -}}
    {{- if and $policies.guardPods (eq $s.layout "emptyDir") $s.serviceAccountName }}{{ $rendered = append $rendered "guard-run" }}{{ end -}}
    {{- if $policies.guardJobs }}{{ $rendered = append $rendered "guard-refresh" }}{{ end -}}
  {{- end -}}
  {{- if and (eq $enabled "true") (not $s.seesCluster) (not $rendered) (or $policies.keep $policies.guardJobs $policies.guardPods) -}}
    {{- fail (printf "webhook-init.policies.enabled is true, but Kubernetes 1.%d serves none of them. Give Helm your cluster's --kube-version, or remove the value" $minor) -}}
  {{- end -}}
  {{- $unseen := "(^| )--(service|host|url|namespace|secret|secret-namespace|secret-label|secret-annotation|no-secret|adopt|replace-certificate|ca-name|issuer|issuer-ref|validating|mutating|crd|apiservice|selector|apply|markers|expose|set-conversion)( |=|$)" -}}
  {{- with and $rendered (regexFind $unseen (join " " $s.extraArgs)) -}}
    {{- if eq $enabled "true" -}}
      {{- fail (printf "webhook-init.extraArgs has %s, which the chart's policies cannot follow. Use the value of that meaning, or set webhook-init.policies.enabled to false and apply what `webhook-init policies` prints" (trimAll " =" .)) -}}
    {{- end -}}
    {{- /* A guard that does not know of that flag would refuse our own writes. */ -}}
    {{- $rendered = has "keep" $rendered | ternary (list "keep") list -}}
  {{- end -}}
{{- end -}}
{{- $_ := set $policies "rendered" (compact $rendered) -}}
{{- end -}}

{{/* Takes a list: the settings and a role. The program builds the same name, to find and delete the policy. */}}
{{- define "webhook-init.private.policyName" -}}
{{- $s := first . -}}
{{- $name := printf "%s.%s" $s.namespace $s.secret.name -}}
{{- if gt (len $name) 200 }}{{ $name = printf "%s.%s" $s.namespace (sha256sum $name | trunc 8) }}{{ end -}}
webhook-init.{{ $name }}.{{ last . }}
{{- end -}}

{{/* The certificate's names, as JSON. */}}
{{- define "webhook-init.private.hosts" -}}
{{- $names := list -}}
{{- range .services -}}
  {{- $qualified := printf "%s.%s" . $.namespace -}}
  {{- range list . $qualified (print $qualified ".svc") (printf "%s.svc.%s" $qualified ($.clusterDomain | default "cluster.local")) -}}
    {{- /* A namespace may be all digits, which a name cannot end in. */ -}}
    {{- if not (regexMatch `(^|\.)[0-9]+$` .) }}{{ $names = append $names . }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- $hosts := list -}}
{{- range concat $names .hosts }}{{ $hosts = append $hosts (lower . | trimSuffix "." | trimAll "[]") }}{{ end -}}
{{- $hosts | uniq | sortAlpha | toJson -}}
{{- end -}}

{{/* Takes settings, source, targets, hosts, role, account and flags. */}}
{{- define "webhook-init.private.guard" -}}
{{- $s := .settings -}}
{{- $secret := $s.secret.name -}}
{{- $objects := deepCopy .targets -}}
{{- $inputs := dict "hosts" .hosts "convertedCrds" (empty $s.setConversion | ternary list $s.crds | uniq | sortAlpha) -}}
{{- if $s.weIssue -}}
  {{- $_ := set $objects " secrets" (list $secret) -}}
  {{- $_ := set $inputs "adopts" (not (not $s.adopt)) -}}
  {{- $_ := set $inputs "secretLabels" (keys ($s.secret.labels | default dict) | sortAlpha) -}}
  {{- $_ := set $inputs "secretAnnotations" (keys ($s.secret.annotations | default dict) | sortAlpha) -}}
{{- else if eq $s.issuer "cert-manager" -}}
  {{- $_ := set $inputs "injectCaFrom" (printf "%s/%s" $s.namespace $secret) -}}
  {{- if $s.issuerRef -}}
    {{- $kind := dir $s.issuerRef | splitList "." | first -}}
    {{- if regexMatch `(?i)^[^./]*(\.(v1\.)?cert-manager\.io)?/` $s.issuerRef -}}
      {{- $kind = hasPrefix "cluster" (lower $kind) | ternary "ClusterIssuer" "Issuer" -}}
    {{- end -}}
    {{- $_ := set $inputs "issuers" (list (printf "%s/%s" $kind (base $s.issuerRef))) -}}
    {{- $_ := set $objects "cert-manager.io certificates" (list $secret) -}}
  {{- else -}}
    {{- $_ := set $inputs "issuers" (list (printf "Issuer/%s-ca" $secret) (printf "Issuer/%s-selfsigned" $secret)) -}}
    {{- $_ := set $objects "cert-manager.io certificates" (list $secret (print $secret "-ca")) -}}
    {{- $_ := set $objects "cert-manager.io issuers" (list (print $secret "-ca") (print $secret "-selfsigned")) -}}
  {{- end -}}
{{- end -}}
{{- with .flags.restart }}{{ $_ := set $objects (printf "apps %ss" (dir .)) (list (base .)) }}{{ end -}}
{{- if or .flags.restart .flags.revoke }}{{ $_ := set $objects " configmaps" (list "webhook-init-revocations") }}{{ end -}}
{{- if get .flags "touch-pods" }}{{ $_ := set $objects " pods" list }}{{ end -}}
{{- $user := printf "system:serviceaccount:%s:%s" $s.namespace .account | toJson -}}
{{- if $objects -}}
{{- include "webhook-init.private.policy" (dict
  "settings" $s "role" .role "source" .source "version" "v1" "objects" $objects "inputs" $inputs
  "namespaced" (ne (len $objects) (len .targets))
  "fields" (dict "matchConditions" (list (dict "name" "account" "expression" (print "request.userInfo.username == " $user))))
  "binding" (dict "validationActions" (list "Deny"))
) -}}
{{- end -}}
{{- end -}}

{{/*
A policy and its binding. Takes settings, role, source (from files/policies.yaml), version, inputs, objects (names
by "GROUP RESOURCE", where none means all), and optionally namespaced and more fields and binding for the two specs.
*/}}
{{- define "webhook-init.private.policy" -}}
{{- $name := include "webhook-init.private.policyName" (list .settings .role) -}}
{{- $metadata := include "webhook-init.private.metadata" (dict "settings" .settings "name" $name "clusterScoped" true) -}}
{{- $match := dict "resourceRules" list -}}
{{- range $resource, $names := .objects -}}
  {{- $parts := splitList " " $resource -}}
  {{- $rule := dict "apiGroups" (initial $parts) "apiVersions" (list "v1") "operations" $.source.operations "resources" (rest $parts) -}}
  {{- with $names }}{{ $_ := set $rule "resourceNames" (uniq . | sortAlpha) }}{{ end -}}
  {{- $_ := set $match "resourceRules" (append $match.resourceRules $rule) -}}
{{- end -}}
{{- if .namespaced -}}
  {{- $term := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" (list .settings.namespace) -}}
  {{- $_ := set $match "namespaceSelector" (dict "matchExpressions" (list $term)) -}}
{{- end -}}
{{- $variables := list -}}
{{- range $input, $fallback := .source.inputs -}}
  {{- $value := hasKey $.inputs $input | ternary (get $.inputs $input) $fallback -}}
  {{- $variables = append $variables (dict "name" $input "expression" (toJson $value)) -}}
{{- end -}}
{{- $spec := dict "matchConstraints" $match "variables" (concat $variables .source.spec.variables) -}}
---
apiVersion: admissionregistration.k8s.io/{{ .version }}
kind: {{ .source.kind }}
{{ $metadata }}
spec: {{- merge $spec (.fields | default dict) (omit .source.spec "variables") | toYaml | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/{{ .version }}
kind: {{ .source.kind }}Binding
{{ $metadata }}
spec: {{- merge (dict "policyName" $name) (.binding | default dict) | toYaml | nindent 2 }}
{{- end -}}
