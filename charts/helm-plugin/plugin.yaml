# Helm 4 takes a post-renderer only as a plugin. This one runs the `webhook-init` on your PATH.
apiVersion: v1
type: postrenderer/v1
name: webhook-init
version: 0.2.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: webhook-init
      args: [convert]
