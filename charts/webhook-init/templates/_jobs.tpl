{{/*
Everything outside your pod: the RBAC, and each Job and admission policy that the values enable. In a file of its own:

  {{ include "webhook-init.resources" . }}
*/}}
{{- define "webhook-init.resources" -}}
{{- /* `omit` makes a copy, so the chart's own context stays as it is. */ -}}
{{- $once := set (omit . "resolvedSettings") "resolvedSettings" (include "webhook-init.private.settings" .) -}}
{{- range list "rbac" "installJob" "cronJob" "repairCronJob" "onCallJobs" "job" "upgradeJob" "uninstallJob" "policies" "prometheusRule" -}}
{{- with include (printf "webhook-init.%s" .) $once | trim }}
{{ . }}
{{- end -}}
{{- end -}}
{{- end -}}

{{/*
The CronJob that renews the certificate and gets it to the pods.

  {{ include "webhook-init.cronJob" . }}
*/}}
{{- define "webhook-init.cronJob" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if $s.cronJob.enabled -}}
{{- $flags := include "webhook-init.private.rolloutFlags" (dict "settings" $s) | fromJson -}}
{{- include "webhook-init.private.cronJob" (dict
  "settings" $s "name" $s.name "command" "refresh" "flags" $flags "job" $s.fixed.scheduledJob
  "spec" (merge (pick $s.cronJob "schedule" "timeZone") $s.fixed.cronJob)
) -}}
{{- end -}}
{{- end -}}

{{/*
The CronJob that restores a lost caBundle or Secret.

  {{ include "webhook-init.repairCronJob" . }}
*/}}
{{- define "webhook-init.repairCronJob" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if and $s.cronJob.enabled $s.cronJob.repair -}}
{{- $_ := set $s "ignoreMissing" false -}}
{{- include "webhook-init.private.cronJob" (dict
  "settings" $s "name" (print $s.name "-repair") "command" "run" "flags" (dict "timeout" $s.timeout) "args" $s.fixed.repairArgs
  "job" $s.fixed.repairJob "spec" (merge (dict "schedule" $s.cronJob.repairSchedule) $s.fixed.repairCronJob)
) -}}
{{- end -}}
{{- end -}}

{{/*
One `refresh`, when `job.id` is set.

  {{ include "webhook-init.job" . }}
*/}}
{{- define "webhook-init.job" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if $s.job.id -}}
{{- $flags := include "webhook-init.private.rolloutFlags" (dict "settings" $s "revoke" $s.job.revoke) | fromJson -}}
{{- $_ := set $flags "force" $s.job.force -}}
{{- if $s.job.force }}{{ $_ := set $flags "request-id" (printf "job-%s" (print $s.job.id (empty $s.job.revoke | ternary "" " revoke") | sha256sum | trunc 16)) }}{{ end -}}
{{- /* Once deleted, it would be made again by the next upgrade or sync, and renew or revoke again. */ -}}
{{- if or $s.job.force $s.job.revoke }}{{ $_ := unset $s.jobs "ttlSecondsAfterFinished" }}{{ end -}}
{{- include "webhook-init.private.singleJob" (dict "settings" $s "purpose" "job" "id" $s.job.id "command" "refresh" "flags" $flags) -}}
{{- end -}}
{{- end -}}

{{/*
In the `secret` layout, the Job that makes the Secret. It also repairs what each later deploy breaks.

  {{ include "webhook-init.installJob" . }}
*/}}
{{- define "webhook-init.installJob" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if eq $s.layout "secret" -}}
{{- include "webhook-init.private.deployJob" (dict "settings" $s "purpose" "install" "context" (hasKey . "context" | ternary .context .)) -}}
{{- end -}}
{{- end -}}

{{/*
In the `emptyDir` layout, the Job that repairs what a deploy breaks, even if no pod starts.

  {{ include "webhook-init.upgradeJob" . }}
*/}}
{{- define "webhook-init.upgradeJob" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if and (eq $s.layout "emptyDir") $s.upgradeJob.enabled -}}
{{- include "webhook-init.private.deployJob" (dict "settings" $s "purpose" "upgrade" "context" (hasKey . "context" | ternary .context .)) -}}
{{- end -}}
{{- end -}}

{{/* Takes settings, purpose and context. */}}
{{- define "webhook-init.private.deployJob" -}}
{{- $s := .settings -}}
{{- $job := dict "settings" $s "purpose" .purpose "command" "run" "flags" (dict "timeout" $s.timeout) -}}
{{- if $s.upgradeJob.enabled -}}
  {{- $revision := .context.Release.Revision | int -}}
  {{- /* Only Helm itself counts revisions. For other tools, all that a chart is rendered from has to do. */ -}}
  {{- $_ := set $job "id" (list $revision .context.Chart.Version .context.Chart.AppVersion (omit .context.Values "webhook-init") | toJson) -}}
  {{- $_ := set $job "args" $s.fixed.deployArgs -}}
  {{- $_ := set $s.jobs "annotations" (merge (dict) ($s.jobs.annotations | default dict) $s.fixed.deployAnnotations) -}}
  {{- if gt $revision 1 }}{{ $_ := set $job "job" $s.fixed.replacedJob }}{{ end -}}
{{- end -}}
{{- include "webhook-init.private.singleJob" $job -}}
{{- end -}}

{{/*
The pre-delete hook. Its account is a hook too, so that the right to delete exists only while it runs.
`kubectl apply` would start a hook at once, so a plain `helm template` leaves it out.

  {{ include "webhook-init.uninstallJob" . }}
*/}}
{{- define "webhook-init.uninstallJob" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if and $s.uninstallJob.enabled $s.seesCluster -}}
{{- $name := printf "%s-uninstall" $s.name -}}
{{- $access := dict "settings" $s "name" $name "account" $name "command" "uninstall" "hook" "pre-delete" "weight" "-1" -}}
{{ include "webhook-init.private.serviceAccount" $access }}
{{ include "webhook-init.private.roles" $access }}
{{- /*
A render that did see the cluster may be applied too. That creates both of these before the Job, and the
second makes it a dry run. In a real uninstall only the first exists.
*/}}
{{- $guard := printf "%s-guard" $name }}
{{- range list (list $name "pre-delete" "false") (list $guard "pre-rollback" "true") }}
---
apiVersion: v1
kind: ConfigMap
{{ include "webhook-init.private.metadata" (dict "settings" $s "name" (first .) "hook" (index . 1) "weight" "-1") }}
data:
  WEBHOOK_INIT_ONLY_APPLIED: {{ last . | quote }}
{{- end }}
{{- /* This annotation would let Argo CD run it in a sync. */}}
{{- $_ := unset ($s.jobs.annotations | default dict) "argocd.argoproj.io/hook" }}
{{ include "webhook-init.private.singleJob" (dict
  "settings" $s "purpose" "uninstall" "hook" "pre-delete" "account" $name "command" "uninstall" "job" $s.fixed.replacedJob
  "flags" (dict "timeout" $s.timeout "dry-run" "$(WEBHOOK_INIT_ONLY_APPLIED)")
  "envFrom" (list (dict "configMapRef" (dict "name" $name)) (dict "configMapRef" (dict "name" $guard "optional" true)))
) }}
{{- end -}}
{{- end -}}

{{/*
A `helm test` that fails when `webhook-init status` finds fault with the targets or with the live server.

  {{ include "webhook-init.test" . }}
*/}}
{{- define "webhook-init.test" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- $pod := include "webhook-init.private.pod" (dict "settings" $s "command" "status" "flags" (dict "timeout" $s.timeout "probe" $s.test.probe)) | fromYaml -}}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" -}}
{{- /* Helm replaces this pod. `kubectl apply` cannot, so there a changed one needs another name. */ -}}
{{- $name := printf "%s-test" $s.name -}}
{{- if not $s.seesCluster }}{{ $name = printf "%s-%s" $name (toJson $pod.spec | sha256sum | trunc 8) }}{{ end -}}
{{- $_ := merge $pod.metadata (dict "name" $name "namespace" $s.namespace "annotations" $hook) -}}
---
apiVersion: v1
kind: Pod
{{ toYaml $pod }}
{{- end -}}

{{/* Takes settings and optionally revoke. The flags, as JSON, that get a new certificate to running pods. */}}
{{- define "webhook-init.private.rolloutFlags" -}}
{{- $s := .settings -}}
{{- $flags := dict "timeout" $s.timeout "revoke" (.revoke | default false) -}}
{{- /* A server may not reload in time for a revocation, and an outside issuer's older CA goes only by a restart. */ -}}
{{- if and $s.workload (or (eq $s.layout "emptyDir") (and .revoke (or $s.job.force (not $s.weIssue)))) -}}
  {{- $_ := set $flags "restart" $s.workload -}}
  {{- $_ := set $flags "timeout" $s.jobs.restartTimeout -}}
{{- else if eq $s.layout "secret" -}}
  {{- $_ := set $flags "touch-pods" $s.podSelector -}}
  {{- if and $s.workload (not .revoke) -}}
    {{- /* A restart can be left to a later run only if one comes every day. */ -}}
    {{- $daily := and $s.cronJob.enabled (regexMatch `^(@(daily|midnight|hourly)|\S+ +\S+( +[*?]){3})$` (trim $s.cronJob.schedule)) -}}
    {{- $_ := set $flags ($daily | ternary "workload" "restart") $s.workload -}}
    {{- $_ := set $flags "timeout" $s.jobs.restartTimeout -}}
  {{- end -}}
{{- end -}}
{{- toJson $flags -}}
{{- end -}}

{{/* Takes what webhook-init.private.jobSpec takes, name and spec. */}}
{{- define "webhook-init.private.cronJob" -}}
{{- $annotations := .settings.jobs.annotations -}}
{{- $own := merge (dict) ($annotations | default dict) (empty .spec.suspend | ternary .settings.fixed.scheduledAnnotations dict) -}}
---
apiVersion: batch/v1
kind: CronJob
{{ include "webhook-init.private.metadata" (dict "settings" .settings "name" .name "annotations" $own) }}
spec:
  {{- empty .spec.timeZone | ternary (omit .spec "timeZone") .spec | toYaml | nindent 2 }}
  jobTemplate:
    {{- with $annotations }}
    metadata:
      annotations: {{- toYaml . | nindent 8 }}
    {{- end }}
    spec:
      {{- include "webhook-init.private.jobSpec" . | nindent 6 }}
{{- end -}}

{{/* A Job cannot be changed, so its name follows its content and its `id`: a changed one replaces it and runs. */}}
{{- define "webhook-init.private.singleJob" -}}
{{- $hash := printf "%v%s" (.id | default "") (include "webhook-init.private.jobSpec" .) | sha256sum | trunc 8 -}}
{{- $name := printf "%s-%s-%s" .settings.name .purpose $hash -}}
{{- $selector := dict -}}
{{- range .settings.fixed.selectorLabels }}{{ $_ := set $selector . $name }}{{ end -}}
---
apiVersion: batch/v1
kind: Job
{{ include "webhook-init.private.metadata" (dict "settings" .settings "name" $name "hook" .hook "annotations" .settings.jobs.annotations) }}
spec:
  manualSelector: true
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  {{- include "webhook-init.private.jobSpec" (set . "selector" $selector) | nindent 2 }}
{{- end -}}

{{/* Takes what webhook-init.private.pod takes, and optionally job: fields that the values may override. */}}
{{- define "webhook-init.private.jobSpec" -}}
{{- $jobs := .settings.jobs -}}
{{- $spec := set (deepCopy (.job | default dict)) "backoffLimit" (int $jobs.backoffLimit) -}}
{{- if ne (get $jobs "ttlSecondsAfterFinished" | toString) "" -}}
  {{- $_ := set $spec "ttlSecondsAfterFinished" (int $jobs.ttlSecondsAfterFinished) -}}
{{- end -}}
{{ toYaml $spec }}
template:
  {{- include "webhook-init.private.pod" . | nindent 2 }}
{{- end -}}

{{/* Takes what webhook-init.private.container takes, and optionally account and selector. */}}
{{- define "webhook-init.private.pod" -}}
{{- $s := .settings -}}
{{- $labels := merge (dict) (.selector | default dict) ($s.jobs.podLabels | default dict) $s.fixed.podLabels -}}
{{- $annotations := merge (dict) ($s.jobs.podAnnotations | default dict) $s.fixed.podAnnotations -}}
metadata:
  {{- /* Without `labels`, which could make the webhook's Service select this pod. */}}
  labels: {{- merge $labels (include "webhook-init.private.labels" (omit $s "labels") | fromYaml) | toYaml | nindent 4 }}
  annotations: {{- toYaml $annotations | nindent 4 }}
spec:
  {{- omit $s.fixed.pod "nodeSelector" | toYaml | nindent 2 }}
  serviceAccountName: {{ .account | default (printf "%s-jobs" $s.name) }}
  {{- with include "webhook-init.private.imagePullSecrets" $s.jobs | trim }}
  imagePullSecrets: {{- . | nindent 4 }}
  {{- end }}
  nodeSelector: {{- merge (dict) ($s.jobs.nodeSelector | default dict) $s.fixed.pod.nodeSelector | toYaml | nindent 4 }}
  {{- range $field, $value := pick $s.jobs "tolerations" "affinity" "priorityClassName" }}
  {{- with $value }}
  {{- dict $field . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- with $s.jobs.podSecurityContext }}
  securityContext: {{- toYaml . | nindent 4 }}
  {{- end }}
  containers:
    {{- include "webhook-init.private.container" (set (pick . "settings" "command" "flags" "args" "envFrom") "pod" $s.jobs.podSecurityContext) | nindent 4 }}
  volumes:
    {{- include "webhook-init.private.containerVolumes" $s | nindent 4 }}
{{- end -}}
