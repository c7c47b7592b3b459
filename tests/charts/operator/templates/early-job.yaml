{{- if .Values.hooks }}
apiVersion: batch/v1
kind: Job
metadata:
  name: early
  annotations:
    helm.sh/hook: pre-install
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: early
          image: localhost/webhook-init:test
          imagePullPolicy: Never
          args: [version]
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts: [{name: certs, mountPath: /certs}]
      volumes: [{name: certs, secret: {secretName: hook-tls}}]
{{- end }}
