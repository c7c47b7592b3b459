# The permissions that each command needs. The chart's Roles and `webhook-init rbac` are both made from this
# file: each finds the objects that a row is about, and grants the row's verbs on them. A row with no
# resource is about objects of several kinds.

# Each target that is named.
target:
  verbs: {status: [get], run: [get, patch], refresh: [get, patch], uninstall: [get]}
# Every kind of target, if there is a selector.
selectedTargets:
  verbs: {status: [get, list], run: [get, list, patch], refresh: [get, list, patch], uninstall: [get, list]}
# Every kind of target, if there is a Secret. A revocation must find each one that calls us, recorded or not.
listedTargets:
  verbs: {refresh: [list]}
# From --apply and --markers. Creating an object by name is a server-side apply, which needs patch too.
appliedConfiguration:
  verbs: &owned {run: [get, create, patch], refresh: [get, create, patch], uninstall: [get, delete]}
removedConfiguration:
  verbs: {run: [get, delete], refresh: [get, delete], uninstall: [get, delete]}
service:
  apiGroup: ""
  resource: services
  verbs: *owned
networkPolicy:
  apiGroup: networking.k8s.io
  resource: networkpolicies
  verbs: *owned

# The Secret, if webhook-init writes it.
ownSecret:
  apiGroup: ""
  resource: secrets
  verbs: &ownedAndShown
    {status: [get], run: [get, create, patch], refresh: [get, create, patch], uninstall: [get, delete]}
# On that Secret. They are best effort, and RBAC cannot limit a POST to a name.
events:
  apiGroup: ""
  resource: events
  verbs: {run: [create], refresh: [create]}
# For `status` with no flags.
listedSecrets:
  apiGroup: ""
  resource: secrets
  verbs: {status: [get, list]}
# The Secret of another issuer, and those of --ca-secret and --keystore-password.
readSecret:
  apiGroup: ""
  resource: secrets
  verbs: {status: [get], run: [get], refresh: [get]}

# The ConfigMap that lists the revoked CAs, by name. Each command also works without this.
revocations:
  apiGroup: ""
  resource: configmaps
  verbs: {status: [get], run: [get], refresh: [get]}
# That ConfigMap, for --revoke and --restart.
addedRevocations:
  apiGroup: ""
  resource: configmaps
  verbs: {refresh: [create, patch]}

serverCertificate:
  apiGroup: cert-manager.io
  resource: certificates
  verbs: *ownedAndShown
# These two make a CA in cert-manager, unless there is an --issuer-ref.
caCertificate:
  apiGroup: cert-manager.io
  resource: certificates
  verbs: *owned
issuer:
  apiGroup: cert-manager.io
  resource: issuers
  verbs: *owned
# What cert-manager writes for each of those Certificates.
certificateSecret:
  apiGroup: ""
  resource: secrets
  verbs: {uninstall: [get, delete]}

# For --replace-certificate.
replacedCertificate:
  apiGroup: cert-manager.io
  resource: certificates
  verbs: {run: [get, delete], refresh: [get, delete]}

# A made-up permission, by which the match condition in exemption.yaml knows the Jobs' pods. It is not for an
# initContainer, whose account the server shares.
repairs:
  apiGroup: webhook-init
  resource: repairs
  verbs: {run: [run], refresh: [run]}

# For --restart and --workload.
workload:
  verbs: {refresh: [get, patch]}
# Its labels show whether a webhook would refuse the workload's new pods.
ownNamespace:
  apiGroup: ""
  resource: namespaces
  verbs: {refresh: [get]}
# For --revoke, --restart and --touch-pods: which pods are behind our Services, and which certificate they may serve.
listedPods:
  apiGroup: ""
  resource: pods
  verbs: {refresh: [list]}
listedServices:
  apiGroup: ""
  resource: services
  verbs: {refresh: [list]}
# For --touch-pods.
touchedPods:
  apiGroup: ""
  resource: pods
  verbs: {refresh: [patch]}

# For `status --all`, in every namespace. It also works without these two.
# A list with a field selector for one name is one that RBAC can limit to that name.
auditedRevocations:
  apiGroup: ""
  resource: configmaps
  verbs: {status: [list]}
auditedServices:
  apiGroup: ""
  resource: services
  verbs: {status: [get]}

# The admission policies and their bindings, by name. Both commands also work without this.
policy:
  verbs: {status: [get], uninstall: [get, delete]}
