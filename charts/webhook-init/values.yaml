# Your chart sets these values under the key `webhook-init`. docs/charts.md shows how to add the library.
#
# - A value marked (tpl) may hold templates, such as "{{ .Release.Name }}-webhook", which are rendered in your
#   chart's context.
# - A duration is written as in Go, with d for days and y for years added: 90s, 12h, 180d, 1y. m means minutes.
# - null means the default, so `helm upgrade --reuse-values` may leave out a newer value. But null removes a
#   label, an annotation or a field of `resources` or `securityContext`, and turns off a Job's `enabled`.
# - A whole number or a boolean becomes text in a label or an annotation, as does a whole number in a tag. A
#   fraction is refused, because YAML has already made 1.10 into 1.1. Put it in quotes, and 1.0 and 007 too.
# - The library also accepts `enabled`, for the dependency's `condition` in your Chart.yaml.

image:
  # Goes before a repository that names no host. `global.imageRegistry` overrides it.
  registry: ""
  # Required. No public image exists: docs/image.md shows how to build one.
  repository: ""
  # Empty means this library's version.
  tag: ""
  # A digest, sha256:..., to use in place of the tag.
  digest: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
  # The same as `imagePullSecrets`. The library joins the two lists.
  pullSecrets: []
# Pull secrets, as NAME or {name: NAME}, in addition to `global.imagePullSecrets`. The Jobs use them, with your
# chart's top-level `imagePullSecrets`. `webhook-init.imagePullSecrets` renders them for your own pod.
imagePullSecrets: []

# --- The names in the certificate ---

# The namespace of your webhook's Services and pods, and of all that the library renders. Empty means your chart's
# top-level `namespaceOverride`, or else the release's namespace. (tpl)
namespace: ""
# Required: the Services in front of your webhook. Below, SERVICE stands for the first one. (tpl)
services: []
# More DNS names and IP addresses for the certificate. (tpl)
hosts: []
# The cluster's DNS domain. Empty means cluster.local.
clusterDomain: ""

# --- The targets, which are the objects that get the caBundle. Set at least one of the first six values. ---

# The names of ValidatingWebhookConfigurations. (tpl)
validating: []
# The names of MutatingWebhookConfigurations. (tpl)
mutating: []
# The names of CRDs that have a conversion webhook. (tpl)
crds: []
# The names of APIServices. (tpl)
apiServices: []
# A label selector that finds objects of all four kinds. RBAC cannot filter by label, so this grants permission to
# read and patch every object of those kinds. (tpl)
selector: ""
# Allows a certificate that the API server never checks, such as one for metrics.
noTargets: false
# Skips an object that does not exist, instead of waiting for it.
ignoreMissing: false
# Writes the whole conversion block of each CRD in `crds`. Use it for a chart's crds/ directory, which Helm does
# not template.
setConversion: false

# --- Your pods ---

# emptyDir: an initContainer writes a copy for each pod, and a renewal restarts `workload`.
# secret: the pods mount the Secret and reload it, and a renewal restarts `workload` only if they have not.
layout: emptyDir
# Your webhook's pods: deployment/NAME, statefulset/NAME or daemonset/NAME. The emptyDir layout requires it while
# the CronJob is on or `job.id` is set. Both layouts need it to revoke a leaked key. (tpl)
workload: ""
# For the secret layout: the labels of those pods, as in app=hook. After a renewal the Job annotates them, so that
# the kubelet updates their files at once. (tpl)
podSelector: ""
# The ServiceAccount of those pods, which your chart creates and the initContainer shares. The emptyDir layout
# requires it, unless `rbac.create` is false. (tpl)
serviceAccountName: ""

# The directory in which your server finds the files. The default is controller-runtime's.
certDir: /tmp/k8s-webhook-server/serving-certs
# The name of the certificate's file, and of its key in the Secret.
certName: tls.crt
# The same for the private key.
keyName: tls.key
# The same for the CAs. The secret layout mounts this file only with the issuers self-signed and ca.
caName: ca.crt
# The private key's file mode, as a string such as "0640". Empty means 0644, as in any Secret volume. In the secret
# layout it applies to all the files.
keyMode: ""

# --- The certificate. docs/issuers.md explains the issuers; the values of those not chosen are ignored. ---

# Who signs the certificate: self-signed, ca, external or cert-manager.
issuer: self-signed
# Required for ca: the Secret that holds your CA and its key, in the same namespace. (tpl)
caSecret: ""
# For cert-manager: Issuer/NAME, ClusterIssuer/NAME, or KIND.GROUP/NAME for an issuer of another group.
# Empty makes a CA for this webhook. (tpl)
issuerRef: ""
# For cert-manager: a common name of up to 64 characters, if the issuer requires one, as Vault and Venafi do. (tpl)
commonName: ""
# For self-signed and ca: takes over a Secret that another issuer or owner wrote, and may replace its key. Stop the
# other writer first, and turn this off afterwards, so that the Secret is protected again.
adopt: false
secret:
  # The Secret that holds the certificate. Empty means SERVICE-tls, or with cert-manager
  # SERVICE-cert-manager-tls. (tpl)
  name: ""
  # Its labels, for self-signed and ca; the other issuers write the Secret themselves. Do not add Argo CD's
  # tracking label, or it prunes the Secret.
  labels: {}
  # Its annotations, likewise. Values are passed literally: do not escape commas, backslashes or $.
  annotations: {}
# The certificate's lifetime. Empty means 1y with the CronJob and 10y without, so turning the CronJob off replaces
# a one-year certificate. With external, or with `issuerRef` and no CronJob, empty leaves it to the issuer.
validity: ""
# How long before its end the certificate is due for renewal. Empty means a third of its lifetime.
renewBefore: ""
# ecdsa-p256, ecdsa-p384, ecdsa-p521, ed25519, or from rsa-2048 to rsa-8192. Empty keeps the stored key's type, and
# means ecdsa-p256 on a first install.
keyType: ""

# --- The certificate's profile, for self-signed and ca. docs/commands.md explains the flags of the same names. ---
# An empty value stays as the Secret records it, so to empty `uris`, `emails` or `additionalOutputs`, write [none].

# pkcs8 or pkcs1.
keyEncoding: ""
# Such as [server-auth, client-auth].
usages: []
# Such as CN=web,O=Example, or none. (tpl)
subject: ""
# URIs among the certificate's names. (tpl)
uris: []
# E-mail addresses among its names. (tpl)
emails: []
# Makes it a lasting CA, which other certificates can name in `caSecret`.
isCA: false
# der, combined-pem, pkcs12 or pkcs12-legacy. Your server finds the files in `certDir`.
additionalOutputs: []
# Required for PKCS #12: the Secret and the key that hold the password, as SECRET/KEY. (tpl)
keystorePassword: ""

# --- Which Jobs run ---

cronJob:
  # Renews the certificate when it is due, and gets it to the pods. Keep it on with cert-manager or external too,
  # or their renewals never reach an emptyDir. Without it there is no other CronJob either.
  enabled: true
  # The secret layout spares `workload` a restart only if a run comes every day: the last three fields are *, or this is
  # @daily or @hourly. With another schedule, or with no CronJob, a renewal restarts it at once.
  schedule: "17 3 * * *"
  # The schedule's time zone. Empty means kube-controller-manager's.
  timeZone: ""
  # Also renders a CronJob that restores a lost caBundle or Secret, and restarts nothing.
  repair: true
  # When that one runs.
  repairSchedule: "*/5 * * * *"
  # Also renders suspended CronJobs to check, renew and revoke with kubectl, as docs/rotation.md shows.
  onCall: true
upgradeJob:
  # With each deploy, runs a Job that fills the caBundles which it has emptied or added. The Job's name changes
  # with the revision, your chart's version and your values, which helm-diff shows as a change.
  enabled: true
job:
  # Set or change this text or positive number to run the CronJob's work once, and give Helm --wait-for-jobs and a
  # long --timeout. Clear it at your next upgrade: while it is set, a change to the Job's image or flags runs it
  # again, and so does a rollback to such a revision.
  id: ""
  # With `id`: renews now, with a new key. Only self-signed and ca allow this.
  force: false
  # With `id`: restarts `workload`, and then removes all older CAs. Read docs/rotation.md first.
  revoke: false
uninstallJob:
  # Before `helm uninstall`, deletes the Secret and whatever else webhook-init created. A plain `helm template`
  # leaves this Job out.
  enabled: false
test:
  # HOST:PORT of the live server that `helm test` checks. Empty means port 443 of the first Service. (tpl)
  probe: ""

# --- How the Jobs run. The values that describe pods also apply to the `helm test` pod. ---

jobs:
  # The deadline of a run that may wait for a rollout, in place of `timeout`.
  restartTimeout: 10m
  # How often Kubernetes retries a failed Job.
  backoffLimit: 3
  # How long Kubernetes keeps a finished Job. Empty means a day for those of a Helm upgrade or uninstall, 15 minutes
  # for a failed repair, and no limit for the others. A `job` that forces or revokes is always kept, because the
  # next upgrade would otherwise create and run it again.
  ttlSecondsAfterFinished: ""
  # Annotations for the Jobs and the CronJobs themselves.
  annotations: {}
  # Labels for their pods. The library adds one that turns off Istio's sidecar, which would keep a Job running.
  podLabels: {}
  # Annotations for their pods. The library adds one that turns off Linkerd's sidecar.
  podAnnotations: {}
  # The default names no user or group, so that OpenShift can assign them. The image's are 65532.
  podSecurityContext: {}
  # The library adds kubernetes.io/os: linux, unless you set that label.
  nodeSelector: {}
  # Empty means your chart's top-level `tolerations`, unless `workload` is a DaemonSet.
  tolerations: []
  # The pods' affinity.
  affinity: {}
  # The pods' priority class.
  priorityClassName: ""

# --- Alerts, which docs/rotation.md lists ---

prometheusRule:
  # Renders a PrometheusRule, which needs the Prometheus Operator and kube-state-metrics.
  enabled: false
  # The labels by which your Prometheus selects rules.
  labels: {}
  # How many days before the certificate ends its alert fires. Keep it below `renewBefore`.
  expiryDays: 21
  # Where you publish docs/rotation.md. Each alert links to its section.
  runbookUrl: docs/rotation.md

# --- Admission policies, which docs/security.md explains ---

policies:
  # Empty renders each of the policies below whose kind the cluster serves, and false renders none. With true,
  # `helm template` also takes --kube-version as its word that keep is served. true also fails if no policy can be
  # rendered, or if `extraArgs` has a flag that the guard cannot follow.
  enabled: ""
  # Renders them even if Helm does not see their kinds.
  force: false
  # The version of the mutating policies: v1 or v1beta1. Empty means the newest that the cluster serves, else v1.
  apiVersion: ""
  # Refills an emptied caBundle from the old object, within the same request.
  keep: true
  # With `keep`, also fills a target that is created again. Whoever installs it must be allowed to get every Secret.
  keepFromSecret: false
  # Lets the Jobs' account change only what webhook-init changes.
  guardJobs: true
  # The same for the pods' account in the emptyDir layout. Your server shares that account, so turn this off if it
  # writes to its own webhook configurations, CRDs or Secret.
  guardPods: true

# --- The webhook-init container, wherever it runs ---

# This also takes every other field that Kubernetes defines for it.
resources:
  # A LimitRange may need you to raise these.
  requests: {cpu: 10m, memory: 16Mi}
  # A ResourceQuota may require a CPU limit. So unless you set one, it is 200m, or 1 for an RSA key, and at least
  # the request. cpu: "" means no limit.
  limits: {memory: 64Mi}
# This also takes every other field. The defaults meet the restricted Pod Security profile.
securityContext:
  # In a pod that runs as root, add runAsUser: 65532. The library does that itself only if your chart's top-level
  # value `podSecurityContext` has runAsUser: 0.
  runAsNonRoot: true
  # The process cannot gain privileges.
  allowPrivilegeEscalation: false
  # It writes only to the certificate's volume.
  readOnlyRootFilesystem: true
  # It needs no capability.
  capabilities: {drop: [ALL]}
  # The container runtime's own profile is enough.
  seccompProfile: {type: RuntimeDefault}
# How long the API servers get to see a new caBundle before its certificate is used. Empty means 2s.
settle: ""
# The deadline of one run. Empty means 2m.
timeout: ""
# An http, https or socks5 proxy to the API server. Kubernetes replaces $(NAME) with that variable of `extraEnv`, so
# a password can come from a Secret. Any other $ stays as written.
proxyUrl: ""
# debug, info, warning or error. Empty means info.
logLevel: ""
# text or json. Empty means text.
logFormat: ""
# More flags for every command. Kubernetes expands $(NAME) and $$ in them. (tpl)
extraArgs: []
# Environment variables for the container.
extraEnv: []
# More volumes for each pod in which webhook-init runs.
extraVolumes: []
# More volume mounts for the container.
extraVolumeMounts: []

# --- A service mesh. These shape what `webhook-init.podAnnotations` renders. The Jobs always stay out of the mesh. ---

mesh:
  # Excludes the ports below from Istio's proxy. The initContainer needs this, as it runs before the proxy does.
  istio: false
  # The same for Linkerd.
  linkerd: false
  # The API server's ports. All traffic from your pod to these ports bypasses the mesh.
  apiServerPorts: [443, 6443]
  # Your server's container ports. The API server is outside the mesh, so strict mTLS would shut it out. An empty
  # list excludes none.
  webhookPorts: [9443]

# --- Permissions and object names ---

rbac:
  # Renders the Roles, ClusterRoles and bindings. The Jobs' ServiceAccount is rendered either way.
  create: true
  # More rules for each Role, for what `extraArgs` needs. `webhook-init rbac` prints the rules for any flags.
  extraRules: []
  # The same for each ClusterRole.
  extraClusterRules: []

# The CronJob's name, and the start of the other objects' names. Empty means SERVICE-webhook-init. A name of more
# than 44 characters is cut to 35 and followed by a hash. (tpl)
name: ""
# Labels for the objects that the library renders. The Jobs' pods do not get them, so that your Service cannot
# select those pods.
labels: {}
