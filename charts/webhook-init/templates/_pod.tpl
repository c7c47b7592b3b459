{{/*
The initContainer, as a list item. Empty in the `secret` layout.

  initContainers: {{- include "webhook-init.initContainer" . | nindent 8 }}
*/}}
{{- define "webhook-init.initContainer" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
{{- if eq $s.layout "emptyDir" -}}
{{- include "webhook-init.private.container" (dict
  "settings" $s
  "name" (hasKey . "context" | ternary $s.name "webhook-init")
  "command" "run"
  "pod" (eq (get $s.hostPod "enabled" | toString) "false" | not | ternary $s.hostPod dict)
  "flags" (dict "timeout" $s.timeout "cert-dir" "/certs" "key-mode" ($s.keyMode | default "0644"))
  "mounts" (list (dict "name" (printf "%s-certs" $s.name) "mountPath" "/certs"))
) -}}
{{- end -}}
{{- end -}}

{{/*
The pod's volumes, as list items: the certificate's, and the token that only the initContainer mounts.

  volumes: {{- include "webhook-init.volumes" . | nindent 8 }}
*/}}
{{- define "webhook-init.volumes" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
- name: {{ $s.name }}-certs
{{- if eq $s.layout "emptyDir" }}
  emptyDir:
    medium: Memory
    sizeLimit: 4Mi
{{ include "webhook-init.private.containerVolumes" $s }}
{{- else }}
  secret:
    secretName: {{ quote $s.secret.name }}
    {{- with $s.keyMode }}
    defaultMode: {{ toDecimal . }}
    {{- end }}
    {{- /* A staged key stays out of the pod, and another issuer's Secret may have no CA. */}}
    items:
      {{- $managed := eq $s.issuer "cert-manager" }}
      - {key: {{ ternary "tls.crt" $s.certName $managed | quote }}, path: {{ quote $s.certName }}}
      - {key: {{ ternary "tls.key" $s.keyName $managed | quote }}, path: {{ quote $s.keyName }}}
      {{- if $s.weIssue }}
      - {key: {{ quote $s.caName }}, path: {{ quote $s.caName }}}
      {{- $stores := list "keystore.p12" "truststore.p12" }}
      {{- $files := dict "der" (list "key.der") "combined-pem" (list "tls-combined.pem") "pkcs12" $stores "pkcs12-legacy" $stores }}
      {{- range $s.additionalOutputs | default list | uniq }}
      {{- range get $files . | default list }}
      - {key: {{ . }}, path: {{ . }}}
      {{- end }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end -}}

{{/*
Your server's mount of the certificate, as a list item.

  volumeMounts: {{- include "webhook-init.volumeMount" . | nindent 12 }}
*/}}
{{- define "webhook-init.volumeMount" -}}
{{- $s := include "webhook-init.private.settings" . | fromJson -}}
- name: {{ $s.name }}-certs
  mountPath: {{ quote $s.certDir }}
  readOnly: true
{{- end -}}

{{/*
The annotations that let the initContainer out, and the API server in, past Istio or Linkerd. Empty unless `mesh` names one.
Never render `annotations:` with nothing after it: Helm would delete the one that `refresh --restart` sets.

  {{- with include "webhook-init.podAnnotations" . }}
  annotations: {{- . | nindent 8 }}
  {{- end }}
*/}}
{{- define "webhook-init.podAnnotations" -}}
{{- $mesh := (include "webhook-init.private.settings" . | fromJson).mesh -}}
{{- $annotations := dict -}}
{{- range $name, $keys := dict
  "istio" (list "traffic.sidecar.istio.io/excludeOutboundPorts" "traffic.sidecar.istio.io/excludeInboundPorts")
  "linkerd" (list "config.linkerd.io/skip-outbound-ports" "config.linkerd.io/skip-inbound-ports")
-}}
  {{- if get $mesh $name -}}
    {{- $_ := set $annotations (first $keys) (join "," $mesh.apiServerPorts) -}}
    {{- with $mesh.webhookPorts }}{{ $_ := set $annotations (last $keys) (join "," .) }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- with $annotations }}{{ toYaml . }}{{ end -}}
{{- end -}}

{{/*
The pull secrets for our image, as list items.

  imagePullSecrets: {{- include "webhook-init.imagePullSecrets" . | nindent 8 }}
*/}}
{{- define "webhook-init.imagePullSecrets" -}}
{{- include "webhook-init.private.imagePullSecrets" (include "webhook-init.private.settings" . | fromJson) | trim -}}
{{- end -}}
