{{/*
Every public template takes your chart's context, and reads the `webhook-init` block of its values:

  {{ include "webhook-init.resources" . }}

For a second webhook in one chart, pass values to lay over that block:

  {{ include "webhook-init.resources" (dict "context" . "values" .Values.secondWebhook) }}

Templates named webhook-init.private.* take the result of the one below, and may change in any release.
*/}}

{{/* The values as JSON, with templates rendered, defaults worked out and mistakes refused. */}}
{{- define "webhook-init.private.settings" -}}
{{- /* Working them out is most of the time that the library takes, so `resources` passes them on. */ -}}
{{- if .resolvedSettings }}{{ .resolvedSettings }}{{ else }}{{ include "webhook-init.private.resolve" . }}{{ end -}}
{{- end -}}

{{- define "webhook-init.private.resolve" -}}
{{- $context := . -}}
{{- $overrides := dict -}}
{{- if hasKey . "context" -}}
  {{- $context = .context -}}
  {{- $overrides = .values | default dict -}}
{{- end -}}
{{- $block := index $context.Values "webhook-init" | required "webhook-init: the dependency must not have an alias" -}}
{{- $s := deepCopy (omit $block "global") -}}
{{- $library := index $context.Subcharts "webhook-init" -}}
{{- /* Helm keeps one template of each name for a whole release, whichever subchart it comes from. */ -}}
{{- if ne $library.Chart.AppVersion "0.2.0" -}}
  {{- fail (printf "webhook-init: the chart %s has version %s of the library, and another chart of this release a different one. Give them all the same" $context.Chart.Name $library.Chart.AppVersion) -}}
{{- end -}}
{{- $files := $library.Files -}}
{{- if $overrides -}}
  {{- $schema := $files.Get "files/values.schema.json" | fromJson -}}
  {{- include "webhook-init.private.validate" (dict "name" "" "value" $overrides "schema" $schema "definitions" $schema.definitions) -}}
{{- end -}}
{{- /* Other Services make another webhook, which shares no name and no target with the first. */ -}}
{{- if $overrides.services -}}
  {{- range list "hosts" "uris" "emails" "validating" "mutating" "crds" "apiServices" }}{{ $_ := set $s . list }}{{ end -}}
  {{- range list "name" "selector" "commonName" "subject" }}{{ $_ := set $s . "" }}{{ end -}}
  {{- range list "noTargets" "isCA" }}{{ $_ := set $s . false }}{{ end -}}
  {{- $_ := unset ($s.secret | default dict) "name" -}}
  {{- $_ := unset ($s.test | default dict) "probe" -}}
{{- end -}}
{{- $s = mergeOverwrite $s (deepCopy $overrides) -}}
{{- if eq (get $s "enabled" | toString) "false" -}}
  {{- fail "webhook-init.enabled is false, but the chart includes the library's templates. Put each include under that condition, or remove the value" -}}
{{- end -}}
{{- $limits := ($s.resources | default dict).limits | default dict -}}
{{- if and (hasKey $limits "cpu") (not $limits.cpu) }}{{ $_ := set $limits "cpu" "" }}{{ end -}}
{{- include "webhook-init.private.fillDefaults" $s -}}
{{- range $name, $map := dict
  "labels" $s.labels "prometheusRule.labels" $s.prometheusRule.labels "secret.labels" $s.secret.labels "secret.annotations" $s.secret.annotations
  "jobs.annotations" $s.jobs.annotations "jobs.podLabels" $s.jobs.podLabels
  "jobs.podAnnotations" $s.jobs.podAnnotations "jobs.nodeSelector" $s.jobs.nodeSelector
-}}
  {{- include "webhook-init.private.makeText" (list (print "webhook-init." $name) $map) -}}
{{- end -}}

{{- $override := kindIs "string" $context.Values.namespaceOverride | ternary $context.Values.namespaceOverride "" -}}
{{- $_ := set $s "namespace" (tpl ($s.namespace | default $override) $context | default $context.Release.Namespace) -}}
{{- range $key := list "name" "selector" "workload" "podSelector" "serviceAccountName" "caSecret" "issuerRef" "commonName" "subject" "keystorePassword" -}}
  {{- if contains "{{" (get $s $key) -}}
    {{- $_ := set $s $key (tpl (get $s $key) $context) -}}
  {{- end -}}
{{- end -}}
{{- range $key := list "services" "hosts" "uris" "emails" "validating" "mutating" "crds" "apiServices" "extraArgs" -}}
  {{- $rendered := list -}}
  {{- range get $s $key | default list -}}
    {{- $item := tpl (. | default "") $context -}}
    {{- /* The program splits names at commas, so the roles must too. */ -}}
    {{- $rendered = concat $rendered (has $key (list "extraArgs" "uris") | ternary (list $item) (regexSplit `\s*,\s*` (trim $item) -1)) -}}
  {{- end -}}
  {{- $_ := set $s $key (compact $rendered) -}}
{{- end -}}

{{- $_ := set $s "rbacRows" ($files.Get "files/rbac.yaml" | fromYaml) -}}
{{- $_ := set $s "fixed" ($files.Get "files/jobs.yaml" | fromYaml) -}}

{{- $service := first $s.services | required "webhook-init.services must name the webhook's Service" -}}
{{- $suffix := eq $s.issuer "cert-manager" | ternary "cert-manager-tls" "tls" -}}
{{- $_ := set $s.secret "name" (tpl ($s.secret.name | default (printf "%s-%s" $service $suffix)) $context) -}}
{{- $_ := set $s.test "probe" (tpl ($s.test.probe | default (printf "%s.%s.svc:443" $service $s.namespace)) $context) -}}

{{- /* Leaves room for a Job's suffix within 63 characters, and a CronJob's within 52. */ -}}
{{- $name := $s.name | default (printf "%s-webhook-init" $service) -}}
{{- if gt (len $name) 44 -}}
  {{- $name = printf "%s-%s" (trunc 35 $name | trimAll "-.") (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $_ := set $s "name" $name -}}
{{- $_ := set $s "weIssue" (not (has $s.issuer (list "external" "cert-manager"))) -}}
{{- $_ := set $s "release" $context.Release.Name -}}
{{- /* Without a cluster, Helm knows API groups but not their kinds. */ -}}
{{- $_ := set $s "seesCluster" (and $context.Capabilities ($context.Capabilities.APIVersions.Has "batch/v1/Job")) -}}
{{- $_ := set $s "hostPod" (kindIs "map" $context.Values.podSecurityContext | ternary $context.Values.podSecurityContext dict) -}}
{{- include "webhook-init.private.limitCpu" $s -}}

{{- $global := $block.global | default dict -}}
{{- if eq (get $s.image "tag" | toString) "" -}}
  {{- $_ := set $s.image "tag" (index $context.Subcharts "webhook-init").Chart.AppVersion -}}
{{- end -}}
{{- $_ := set $s.image "reference" (include "webhook-init.private.image" (list "webhook-init.image" $s.image $global)) -}}
{{- $pullSecrets := list $global.imagePullSecrets $s.imagePullSecrets $s.image.pullSecrets -}}
{{- $_ := set $s "imagePullSecrets" (include "webhook-init.private.secretNames" $pullSecrets | fromJsonArray) -}}
{{- /* What lets your pods start may be needed by ours too. */ -}}
{{- $_ := set $s.jobs "imagePullSecrets" (include "webhook-init.private.secretNames" (append $pullSecrets $context.Values.imagePullSecrets) | fromJsonArray) -}}
{{- /* A DaemonSet tolerates nodes on which a Job should not wait. */ -}}
{{- if and (not $s.jobs.tolerations) (kindIs "slice" $context.Values.tolerations) (not (hasPrefix "daemonset/" (get $s "workload"))) -}}
  {{- $_ := set $s.jobs "tolerations" $context.Values.tolerations -}}
{{- end -}}

{{- /* Only the CronJob makes a short life safe. The long one is stated too, or the stored one would stay. */ -}}
{{- $extra := join " " $s.extraArgs -}}
{{- if not (or $s.validity (eq $s.issuer "external") (regexMatch "(^| )--validity[ =]" $extra)) -}}
  {{- if $s.cronJob.enabled -}}
    {{- $_ := set $s "validity" "1y" -}}
  {{- else if not (and (eq $s.issuer "cert-manager") (or $s.issuerRef (contains "--issuer-ref" $extra))) -}}
    {{- $_ := set $s "validity" "10y" -}}
  {{- end -}}
{{- end -}}

{{- include "webhook-init.private.choosePolicies" (list $s $context.Capabilities) -}}
{{- include "webhook-init.private.check" $s -}}
{{- /* The block may hold only what several sets of values share. */ -}}
{{- if and $overrides.services $block.services -}}
  {{- $first := include "webhook-init.private.settings" $context | fromJson -}}
  {{- include "webhook-init.private.keepApart" (dict "first" $first "second" $s "given" $overrides) -}}
{{- end -}}
{{- toJson $s -}}
{{- end -}}

{{/* Takes a list of pull secrets or of lists of them, each as NAME or {name: NAME}. Their names, as JSON. */}}
{{- define "webhook-init.private.secretNames" -}}
{{- $names := list -}}
{{- range . -}}
  {{- range kindIs "slice" . | ternary . (list .) -}}
    {{- if kindIs "map" . }}{{ $names = append $names .name }}{{ else }}{{ $names = append $names . }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- compact $names | uniq | toJson -}}
{{- end -}}

{{/* Takes the settings of two webhooks, as first and second, and the values given for the second. */}}
{{- define "webhook-init.private.keepApart" -}}
{{- $first := .first -}}
{{- $second := .second -}}
{{- if ne $first.name $second.name -}}
  {{- $pods := list (pick $first "workload" "podSelector") (pick $second "workload" "podSelector") -}}
  {{- if and (not .given.certDir) (or $second.workload $second.podSelector) (deepEqual (first $pods) (last $pods)) -}}
    {{- $_ := set $second "certDir" (printf "%s-%s" (clean $first.certDir) (first $second.services)) -}}
  {{- end -}}
  {{- $shared := or $first.selector $second.selector -}}
  {{- range $kind := list "validating" "mutating" -}}
    {{- range get $second $kind }}{{ $shared = or $shared (has . (get $first $kind)) }}{{ end -}}
  {{- end -}}
  {{- $sameAccount := and (eq $first.layout "emptyDir") (eq $second.layout "emptyDir") (eq $first.namespace $second.namespace) (eq (get $first "serviceAccountName") (get $second "serviceAccountName")) -}}
  {{- if and $shared $sameAccount (concat $first.policies.rendered $second.policies.rendered | has "guard-run") -}}
    {{- fail "webhook-init: two certificates share a ServiceAccount and a configuration, so each one's guard would refuse the other's initContainer. List both Services in one certificate, or set webhook-init.policies.guardPods to false" -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{- define "webhook-init.private.check" -}}
{{- range $key, $value := .secret.labels -}}
  {{- if or (regexMatch "[,=]" $key) (contains "," $value) -}}
    {{- fail (printf "webhook-init.secret.labels has %q: %q, which is no label; for free text use secret.annotations" $key $value) -}}
  {{- end -}}
{{- end -}}
{{- range $key, $_ := .secret.annotations -}}
  {{- if regexMatch "[,=]" $key -}}
    {{- fail (printf "webhook-init.secret.annotations has the key %q; write each as KEY: VALUE" $key) -}}
  {{- end -}}
{{- end -}}
{{- if and (dig "securityContext" "runAsNonRoot" false .) (eq (dig "securityContext" "runAsUser" "" . | toString) "0") -}}
  {{- fail "webhook-init.securityContext.runAsUser is 0, which runAsNonRoot forbids; choose another user, or set runAsNonRoot: false" -}}
{{- end -}}
{{- if not (or .validating .mutating .crds .apiServices .selector .extraArgs .noTargets) -}}
  {{- fail "webhook-init: name what must trust the webhook, in validating, mutating, crds, apiServices or selector, or set noTargets: true if the API server never calls it" -}}
{{- end -}}
{{- if and (eq .layout "emptyDir") (or .cronJob.enabled .job.id) (not .workload) -}}
  {{- fail "webhook-init.workload must name what to restart after a renewal, as in deployment/NAME" -}}
{{- end -}}
{{- if and .workload (not (regexMatch "^(deployment|statefulset|daemonset)/[^/]+$" .workload)) -}}
  {{- fail (printf "webhook-init.workload is %q, not deployment/NAME, statefulset/NAME or daemonset/NAME" .workload) -}}
{{- end -}}
{{- if and (eq .issuer "ca") (not .caSecret) -}}
  {{- fail "webhook-init.caSecret must name your CA's Secret when the issuer is ca" -}}
{{- end -}}
{{- if and (eq .issuer "ca") (contains "/" (get . "caSecret")) -}}
  {{- fail "webhook-init.caSecret must name a Secret in the release's namespace" -}}
{{- end -}}
{{- if and .weIssue (contains "pkcs12" (join "," .additionalOutputs)) (not (regexMatch "^[^/]+/[^/]+$" (get . "keystorePassword"))) -}}
  {{- fail "webhook-init.keystorePassword must say where the keystore's password is, as SECRET/KEY" -}}
{{- end -}}
{{- if and .job.id .job.force (not .weIssue) -}}
  {{- fail (printf "webhook-init.job.force cannot renew a certificate of the issuer %s; renew it there" .issuer) -}}
{{- end -}}
{{- if and .job.id .job.force .job.revoke (not .workload) -}}
  {{- fail "webhook-init.job: force with revoke needs proof that no pod still serves the old certificate; set workload, or revoke in a second Job" -}}
{{- end -}}
{{- end -}}

{{- define "webhook-init.private.labels" -}}
{{- $ours := dict "app.kubernetes.io/name" "webhook-init" "app.kubernetes.io/instance" .release -}}
{{- toYaml (merge (deepCopy (.labels | default dict)) $ours) -}}
{{- end -}}

{{/*
The Secret's name, which depends on the issuer.

  secretName: {{ include "webhook-init.secretName" . }}
*/}}
{{- define "webhook-init.secretName" -}}
{{- (include "webhook-init.private.settings" . | fromJson).secret.name -}}
{{- end -}}

{{/*
Any image's full name, from its registry, repository, tag and digest, and `global.imageRegistry`.

  image: {{ include "webhook-init.image" (dict "context" . "image" .Values.image) | quote }}
*/}}
{{- define "webhook-init.image" -}}
{{- include "webhook-init.private.image" (list "image" .image (.context.Values.global | default dict)) -}}
{{- end -}}

{{/* Takes a list: the name of an image's values, those values, and the global ones. */}}
{{- define "webhook-init.private.image" -}}
{{- $image := pick (index . 1) "registry" "repository" "tag" "digest" -}}
{{- include "webhook-init.private.dropNulls" $image -}}
{{- include "webhook-init.private.makeText" (list (first .) $image) -}}
{{- $name := required (printf "%s.repository must name the image" (first .)) $image.repository -}}
{{- if and (regexMatch ":[^/]*$" $name) (not $image.digest) -}}
  {{- fail (printf "%s.repository is %q; put its tag in %s.tag" (first .) $name (first .)) -}}
{{- end -}}
{{- $registry := (last .).imageRegistry | default $image.registry -}}
{{- /* As for a container runtime, a first part with a dot or a port, or localhost, is a host. */ -}}
{{- if and $registry (not (regexMatch "^([^/]*[.:][^/]*|localhost)/" $name)) -}}
  {{- $name = printf "%s/%s" (trimSuffix "/" $registry) $name -}}
{{- end -}}
{{- if $image.digest -}}
  {{- printf "%s@%s" $name $image.digest -}}
{{- else -}}
  {{- printf "%s:%s" $name (required (printf "%s.tag must name the image's version" (first .)) $image.tag) -}}
{{- end -}}
{{- end -}}

{{/* Takes settings, name, and optionally annotations, hook, weight and clusterScoped. */}}
{{- define "webhook-init.private.metadata" -}}
metadata:
  name: {{ quote .name }}
  {{- if not .clusterScoped }}
  namespace: {{ quote .settings.namespace }}
  {{- end }}
  labels: {{- include "webhook-init.private.labels" .settings | nindent 4 }}
  {{- $annotations := deepCopy (.annotations | default dict) }}
  {{- with .hook }}
  {{- $_ := set $annotations "helm.sh/hook" . }}
  {{- $_ := set $annotations "helm.sh/hook-weight" ($.weight | default "0") }}
  {{- $_ := set $annotations "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
  {{- end }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}
