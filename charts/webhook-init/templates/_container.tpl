{{/* The flags that every command shares, as a YAML list. */}}
{{- define "webhook-init.private.flags" -}}
{{- $values := dict
  "service" .services "host" .hosts "cluster-domain" .clusterDomain "namespace" .namespace "secret" .secret.name
  "validating" .validating "mutating" .mutating "crd" .crds "apiservice" .apiServices "selector" .selector
  "validity" .validity "renew-before" .renewBefore "key-type" .keyType "settle" .settle
  "log-level" .logLevel "log-format" .logFormat
  "ignore-missing" .ignoreMissing "set-conversion" .setConversion
-}}
{{- /* Kubernetes reads $$ and $(NAME) in args. This keeps the second, to take a password from extraEnv. */ -}}
{{- $_ := set $values "proxy-url" (.proxyUrl | default "" | replace "$" "$$" | replace "$$(" "$(") -}}
{{- if ne .issuer "self-signed" }}{{ $_ := set $values "issuer" .issuer }}{{ end -}}
{{- /* Unnamed, another tool's Secret keeps its own key names, which the volume would not find. */ -}}
{{- $mounted := and .weIssue (eq .layout "secret") -}}
{{- range $flag, $pair := dict
  "cert-name" (list .certName "tls.crt") "key-name" (list .keyName "tls.key") "ca-name" (list .caName "ca.crt")
-}}
  {{- if or $mounted (ne (first $pair) (last $pair)) }}{{ $_ := set $values $flag (first $pair) }}{{ end -}}
{{- end -}}
{{- /* Another issuer's settings are left out, so that changing `issuer` is enough. */ -}}
{{- if eq .issuer "ca" }}{{ $_ := set $values "ca-secret" .caSecret }}{{ end -}}
{{- if eq .issuer "cert-manager" -}}
  {{- $_ := set $values "issuer-ref" .issuerRef -}}
  {{- $_ := set $values "common-name" (.commonName | default "" | replace "$" "$$") -}}
{{- end -}}
{{- if .weIssue -}}
  {{- $values = merge $values (dict
    "adopt" .adopt "is-ca" .isCA "key-encoding" .keyEncoding "usage" .usages
    "subject" (.subject | default "" | replace "$" "$$")
    "uri" (toJson .uris | replace "$" "$$" | fromJsonArray) "email" (toJson .emails | replace "$" "$$" | fromJsonArray)
    "additional-output" .additionalOutputs "keystore-password" .keystorePassword
  ) -}}
  {{- range $flag, $map := dict "secret-label" .secret.labels "secret-annotation" .secret.annotations -}}
    {{- $pairs := list -}}
    {{- range $key, $value := $map -}}
      {{- /* The program takes one backslash from before each comma, and leaves all others. */ -}}
      {{- $pairs = append $pairs (printf "%s=%s" $key ($value | replace "," `\,` | replace "$" "$$")) -}}
    {{- end -}}
    {{- $_ := set $values $flag $pairs -}}
  {{- end -}}
{{- end -}}
{{ include "webhook-init.private.spell" $values }}
{{- range .extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}

{{/* Turns a dictionary into flags: one for each item of a list, a bare one for true, none when empty. */}}
{{- define "webhook-init.private.spell" -}}
{{- range $flag, $value := . -}}
{{- if kindIs "slice" $value -}}
{{- range $value }}
- {{ printf "--%s=%s" $flag . | quote }}
{{- end -}}
{{- else if and $value (kindIs "bool" $value) }}
- {{ printf "--%s" $flag | quote }}
{{- else if $value }}
- {{ printf "--%s=%s" $flag $value | quote }}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes settings, command, and optionally flags (a dictionary), args, mounts, envFrom and pod (its securityContext). */}}
{{- define "webhook-init.private.container" -}}
{{- $s := .settings -}}
{{- $security := deepCopy ($s.securityContext | default dict) -}}
{{- $inheritsUser := and $security.runAsNonRoot (not (hasKey $security "runAsUser")) -}}
{{- /* Any user but root is inherited: OpenShift assigns it, and the server may need the key to be its own. */ -}}
{{- if and $inheritsUser (eq (get (.pod | default dict) "runAsUser" | toString) "0") -}}
  {{- $_ := set $security "runAsUser" 65532 -}}
  {{- $inheritsUser = false -}}
{{- end -}}
- name: {{ .name | default "webhook-init" }}
  image: {{ quote $s.image.reference }}
  imagePullPolicy: {{ $s.image.pullPolicy }}
  args:
    - {{ .command }}
    {{- include "webhook-init.private.flags" $s | trim | nindent 4 }}
    {{- with include "webhook-init.private.spell" (.flags | default dict) | trim }}
    {{- . | nindent 4 }}
    {{- end }}
    {{- range .args }}
    - {{ quote . }}
    {{- end }}
  {{- $env := $s.extraEnv | default list }}
  {{- if eq (get (.flags | default dict) "request-id") "$(WEBHOOK_INIT_JOB_UID)" }}
  {{- $env = append $env $s.fixed.jobUid }}
  {{- end }}
  {{- with $env }}
  env: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with .envFrom }}
  envFrom: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- toYaml $s.fixed.container | nindent 2 }}
  resources: {{- toYaml ($s.resources | default dict) | nindent 4 }}
  {{- if and $inheritsUser .name }}
  # If this pod has runAsUser 0, set webhook-init.securityContext.runAsUser to 65532.
  {{- end }}
  securityContext: {{- toYaml $security | nindent 4 }}
  volumeMounts:
    - name: {{ $s.name }}-token
      {{- toYaml $s.fixed.tokenMount | nindent 6 }}
    {{- with concat (.mounts | default list) ($s.extraVolumeMounts | default list) }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end -}}

{{- define "webhook-init.private.containerVolumes" -}}
- name: {{ .name }}-token
  {{- toYaml .fixed.tokenVolume | nindent 2 }}
{{- with .extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "webhook-init.private.imagePullSecrets" -}}
{{- range .imagePullSecrets }}
- name: {{ quote . }}
{{- end }}
{{- end -}}
