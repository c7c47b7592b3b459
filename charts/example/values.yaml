# docs/image.md shows how to build both images.
image:
  repository: registry.example.com/example-webhook
  tag: 0.2.0
  pullPolicy: IfNotPresent

replicas: 2
podAnnotations: {}
podSecurityContext: {}
# The server's container. These meet the restricted profile.
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
resources:
  requests: {cpu: 10m, memory: 16Mi}
  limits: {cpu: 200m, memory: 16Mi}

# The API group of the Widget CRD. Two releases in one cluster need one each.
group: example.com
# The validating webhooks and their failure policies. They see the ConfigMaps of namespaces
# that have the label GROUP/webhooks=enabled.
validators:
  labels: Fail

# docs/values.md describes every value of the library.
webhook-init:
  image:
    repository: registry.example.com/webhook-init
  services: ["{{ .Release.Name }}"]
  validating: ['{{ include "example.clusterName" . }}']
  mutating: ['{{ include "example.clusterName" . }}']
  crds: ["widgets.{{ .Values.group }}"]
  serviceAccountName: "{{ .Release.Name }}"
  workload: "deployment/{{ .Release.Name }}"
  podSelector: "app.kubernetes.io/name=example,app.kubernetes.io/instance={{ .Release.Name }}"
  resources:
    limits: {memory: 16Mi}
