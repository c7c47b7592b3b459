# Your chart sets these under the key `webhook-init`. Values marked (tpl) may hold templates, such as
# "{{ .Release.Name }}-webhook". An empty value leaves the program's own default. docs/values.md describes
# every value in full.

image:
  # Goes before a repository that names no host. `global.imageRegistry` overrides it.
  registry: ""
  # Required. No public image exists: docs/image.md shows how to build one.
  repository: ""
  # Empty means this library's version.
  tag: ""
  # sha256:..., in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # The same as `imagePullSecrets`.
  pullSecrets: []
# Pull secrets, as NAME or {name: NAME}, in addition to `global.imagePullSecrets`. The Jobs use them, with your
# chart's top-level `imagePullSecrets`. `webhook-init.imagePullSecrets` renders them for your own pod.
imagePullSecrets: []

# --- The webhook ---

# That of your webhook's Service and pods. Empty means your chart's `namespaceOverride`, or else the release's. (tpl)
namespace: ""
# Required: the Services in front of your webhook. (tpl)
services: []
# More DNS names and IP addresses for the certificate. (tpl)
hosts: []
clusterDomain: ""

# The objects that hold a caBundle, by name. (tpl)
validating: []
mutating: []
crds: []
apiServices: []
# Or by label, which needs permissions for every object of those four kinds. (tpl)
selector: ""
# Allows a certificate that none of them needs, such as one for metrics.
noTargets: false
# Skip an absent object, instead of waiting for it.
ignoreMissing: false
# Write the CRDs' whole conversion block, for CRDs in crds/, which Helm cannot template.
setConversion: false

# emptyDir: an initContainer writes a copy for each pod, and a renewal restarts `workload`.
# secret: the pods mount the Secret and reload it, and a renewal restarts `workload` only if they have not.
layout: emptyDir
# The webhook's pods: deployment/NAME, statefulset/NAME or daemonset/NAME. (tpl)
workload: ""
# For the secret layout: their labels, as in app=hook, so that a renewal reaches them at once. (tpl)
podSelector: ""
# The ServiceAccount of the webhook's pods, which the initContainer shares. Your chart creates it. (tpl)
serviceAccountName: ""

# Where your server reads the files. The default is controller-runtime's.
certDir: /tmp/k8s-webhook-server/serving-certs
certName: tls.crt
keyName: tls.key
caName: ca.crt
# The private key's file mode, as a string such as "0640". Empty means 0644, as in any Secret volume.
keyMode: ""

# --- The certificate ---

# self-signed, ca, external or cert-manager.
issuer: self-signed
# For ca: the Secret that holds your CA. (tpl)
caSecret: ""
# For cert-manager: Issuer/NAME, ClusterIssuer/NAME, or KIND.GROUP/NAME for an issuer of another group.
# Empty makes a CA for this webhook. (tpl)
issuerRef: ""
# For cert-manager, if the issuer requires a common name, as Vault and Venafi do. (tpl)
commonName: ""
# For self-signed and ca: take over a Secret that another issuer or owner wrote, and replace its key.
adopt: false
secret:
  # Empty means SERVICE-tls, or SERVICE-cert-manager-tls. (tpl)
  name: ""
  # For self-signed and ca; the other issuers write the Secret themselves.
  labels: {}
  # Values are passed literally: do not escape commas, backslashes or $.
  annotations: {}
# Empty means 1y with the CronJob, and 10y without. With `issuerRef` and no CronJob, that issuer decides.
validity: ""
renewBefore: ""
keyType: ""
# For self-signed and ca. An empty one stays as the Secret records it.
# pkcs8 or pkcs1.
keyEncoding: ""
# Such as [server-auth, client-auth].
usages: []
# Such as CN=web,O=Example. (tpl)
subject: ""
# More names. (tpl)
uris: []
emails: []
# Makes it a lasting CA, which other certificates can name in `caSecret`.
isCA: false
# der, combined-pem, pkcs12 or pkcs12-legacy.
additionalOutputs: []
# For PKCS #12: SECRET/KEY. (tpl)
keystorePassword: ""

# --- The Jobs ---

# Renews the certificate when it is due, and gets it to the pods.
cronJob:
  enabled: true
  schedule: "17 3 * * *"
  timeZone: ""
  # Also renders a CronJob that restores a lost caBundle or Secret, and restarts nothing.
  repair: true
  repairSchedule: "*/5 * * * *"
  # Also renders suspended CronJobs to check, renew and revoke with kubectl. `webhook-init.notes` prints the commands.
  onCall: true
# With each upgrade or rollback, fills in the caBundles that it has emptied or added.
upgradeJob:
  enabled: true
# One `refresh`, which runs when `id` is set or changed. Without `id`, the other two do nothing.
job:
  id: ""
  force: false
  revoke: false
# Before `helm uninstall`, deletes the Secret and whatever else webhook-init created. A plain
# `helm template` leaves it out.
uninstallJob:
  enabled: false
test:
  # HOST:PORT of the live server that `helm test` checks. Empty means port 443 of the first Service. (tpl)
  probe: ""

# For all the Jobs. The values that describe pods also apply to the `helm test` pod.
jobs:
  # The deadline of a Job that waits for a rollout.
  restartTimeout: 10m
  backoffLimit: 3
  # Empty means a day for those of a Helm upgrade or uninstall, and no limit for the others.
  # A `job` that forces or revokes is always kept.
  ttlSecondsAfterFinished: ""
  # For the Jobs and the CronJob themselves.
  annotations: {}
  podLabels: {}
  podAnnotations: {}
  # No user or group, so that OpenShift can assign them. The image's are 65532.
  podSecurityContext: {}
  # The chart adds kubernetes.io/os: linux, unless you set that label.
  nodeSelector: {}
  # Empty means your chart's top-level `tolerations`.
  tolerations: []
  affinity: {}
  priorityClassName: ""

# --- Alerts, for the Prometheus Operator and kube-state-metrics ---

prometheusRule:
  enabled: false
  # Those by which your Prometheus selects rules.
  labels: {}
  # How many days before the certificate ends the alert fires.
  expiryDays: 21
  # Where you publish docs/rotation.md. Each alert links to its section.
  runbookUrl: docs/rotation.md

# --- Admission policies: see docs/policies.md ---

policies:
  # Empty renders each of the policies below whose kind the cluster serves, and false renders none. With true,
  # `helm template` also takes --kube-version as its word that keep is served, and fails if it can render none.
  enabled: ""
  # Renders them even if Helm does not see their kinds.
  force: false
  # Of the mutating policies: v1 or v1beta1. Empty means the newest that the cluster serves, else v1.
  apiVersion: ""
# Refills an emptied caBundle from the old object, within the same request.
  keep: true
  # With `keep`, also fills a target that is created again. Whoever installs it must be allowed to get every Secret.
  keepFromSecret: false
  # Lets the Jobs' account change only what webhook-init changes.
  guardJobs: true
  # The same for the pods' account. Your server shares that account, so it is confined on these objects too.
  guardPods: true

# --- The webhook-init container, wherever it runs ---

resources:
  requests: {cpu: 10m, memory: 16Mi}
  # Unless you set it, cpu is 200m, or 1 for an RSA key, and at least the request. "" means no limit.
  limits: {memory: 64Mi}
# In a pod that runs as root, add runAsUser: 65532. The library does that itself only if your chart's
# top-level value `podSecurityContext` has runAsUser: 0.
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
settle: ""
timeout: ""
proxyUrl: ""
logLevel: ""
logFormat: ""
# More flags for every command. Kubernetes expands $(NAME) and $$ in them. (tpl)
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# What `webhook-init.podAnnotations` renders, so that the initContainer reaches the API server before the
# mesh's proxy runs. The whole pod then bypasses the mesh on these ports. The Jobs always stay out of it.
mesh:
  istio: false
  linkerd: false
  apiServerPorts: [443, 6443]
  # Your server's container ports. The API server is outside the mesh, so strict mTLS would shut it out.
  webhookPorts: [9443]

rbac:
  create: true
  # More rules, for what `extraArgs` needs. `webhook-init rbac` prints the rules for any flags.
  extraRules: []
  extraClusterRules: []

# The prefix of the objects' names. Empty means SERVICE-webhook-init. A name of more than 44 characters is
# shortened and ends in a hash. (tpl)
name: ""
# For the objects that the templates render.
labels: {}
