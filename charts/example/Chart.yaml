apiVersion: v2
name: example
description: Validating, mutating and conversion webhooks, with TLS from the webhook-init library
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.25.0-0"
dependencies:
  - name: webhook-init
    version: 0.2.0
    repository: file://../webhook-init
