group: example.com
# The validating webhooks for ConfigMaps, and their failure policies.
validators: {labels: Fail}
# With this off, as in kubebuilder's manifests, a first install works only if the server's pod is created a moment
# before the webhook that would refuse it. That is a race with cert-manager too.
exemptServer: false
# The validating configuration is a hook, and so is a Job that mounts the Secret before anything is installed.
hooks: false
# The namespaces whose pods the mutating webhook sees. Empty means all.
podsIn: []
# The server reads its files again for each connection.
reloads: false
resources: {}
duration: ""
