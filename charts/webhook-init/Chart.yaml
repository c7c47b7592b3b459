apiVersion: v2
name: webhook-init
description: Templates that give a Kubernetes webhook trusted, self-renewing TLS
type: library
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.25.0-0"
keywords: [webhook, admission, tls, certificates]
annotations:
  licenses: Apache-2.0
