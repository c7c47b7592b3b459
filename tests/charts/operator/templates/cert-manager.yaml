apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: selfsigned-issuer
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: serving-cert
spec:
  dnsNames:
    - hook.{{ .Release.Namespace }}.svc
    - hook.{{ .Release.Namespace }}.svc.cluster.local
  issuerRef: {kind: Issuer, name: selfsigned-issuer}
  secretName: hook-tls
  {{- with .Values.duration }}
  duration: {{ . }}
  {{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: metrics-certs
spec:
  dnsNames: [SERVICE_NAME.SERVICE_NAMESPACE.svc]
  issuerRef: {kind: Issuer, name: selfsigned-issuer}
  secretName: metrics-server-cert
