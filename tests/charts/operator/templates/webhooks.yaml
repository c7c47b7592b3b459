{{- $inject := printf "cert-manager.io/inject-ca-from: %s/serving-cert" .Release.Namespace -}}
{{- $service := printf "name: hook, namespace: %s" .Release.Namespace -}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.{{ .Values.group }}
  annotations:
    {{ $inject }}
spec:
  group: {{ .Values.group }}
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    {{- range list "v1" "v2" }}
    - name: {{ . }}
      served: true
      storage: {{ eq . "v1" }}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
    {{- end }}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: { {{- $service }}, path: /convert}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hook.{{ .Release.Namespace }}
  annotations:
    {{ $inject }}
webhooks:
  - name: mpod.{{ .Values.group }}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: { {{- $service }}, path: /mutate}
    {{- with .Values.podsIn }}
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }} }]
    {{- end }}
    {{- if .Values.exemptServer }}
    objectSelector:
      matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [example]}]
    {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: hook.{{ .Release.Namespace }}
  annotations:
    {{- if .Values.hooks }}
    helm.sh/hook: post-install,post-upgrade
    {{- end }}
    {{ $inject }}
webhooks:
  {{- range $name, $failurePolicy := .Values.validators }}
  - name: {{ $name }}.{{ $.Values.group }}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ $failurePolicy }}
    clientConfig:
      service: { {{- $service }}, path: /validate/{{ $name -}} }
    namespaceSelector:
      matchLabels: { {{- $.Values.group }}/webhooks: enabled}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}
  {{- end }}
