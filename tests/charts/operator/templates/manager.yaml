apiVersion: apps/v1
kind: Deployment
metadata:
  name: hook
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: example}
  template:
    metadata:
      labels: {app.kubernetes.io/name: example}
    spec:
      containers:
        - name: manager
          image: localhost/example-webhook:test
          imagePullPolicy: Never
          args: [/tmp/k8s-webhook-server/serving-certs{{ if .Values.reloads }}, --reload{{ end }}]
          resources: {{ toJson .Values.resources }}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 9443, path: /healthz}
            periodSeconds: 1
            timeoutSeconds: 5
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: certs, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - name: certs
          secret: {secretName: hook-tls, defaultMode: 0644}
---
apiVersion: v1
kind: Service
metadata:
  name: hook
spec:
  selector: {app.kubernetes.io/name: example}
  ports: [{port: 443, targetPort: 9443}]
