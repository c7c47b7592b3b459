# The match condition that lets a repair past a webhook that is down. The chart and `webhook-init convert` both
# replace ${INPUTS} with a JSON object of four lists: jobAccounts, podAccounts, repositories and secrets.
#
# An error here would refuse the request, so each field is tested before it is read. The CEL is that of
# Kubernetes 1.28, which has no optional fields, and [VALUE].exists(NAME, ...) stands in for a variable.
#
# The first half is for this installation's own writes: its Secrets, the list of revoked CAs, the caBundles of
# CRDs and APIServices, and a restart or an annotation that leaves the pod's spec as it is.
#
# The second half is for the pods of every installation. Only an administrator can grant the made-up permission,
# but whoever can create pods in that namespace can use the account. So the pod must also run nothing but our
# image's entry point, with no privilege, no part of the host, and no executable file in a volume.

name: not-webhook-init
expression: >-
  ![${INPUTS}].exists(ours,
  request.userInfo.username in ours.jobAccounts + ours.podAccounts &&
  request.operation in ['CREATE', 'UPDATE'] &&
  [request.kind.group + '/' + request.kind.kind].exists(kind,
  kind == '/Secret' ? has(request.name) && request.namespace + '/' + request.name in ours.secrets :
  kind in ['apiextensions.k8s.io/CustomResourceDefinition', 'apiregistration.k8s.io/APIService'] ?
  request.operation == 'UPDATE' && object.spec.all(field, field in ['conversion', 'caBundle'] ||
  field in oldObject.spec && object.spec[field] == oldObject.spec[field]) :
  request.userInfo.username in ours.jobAccounts && (
  kind == '/ConfigMap' ? has(request.name) && request.name == 'webhook-init-revocations' :
  request.operation == 'UPDATE' && (kind == '/Pod' ? object.spec == oldObject.spec :
  kind in ['apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet'] &&
  object.spec.template.spec == oldObject.spec.template.spec)))
  ||
  [request.operation == 'DELETE' ? oldObject : object].exists(o,
  (request.kind.group == '' && request.kind.kind == 'Pod' ? [o.spec] :
  request.kind.group != 'batch' ? [] :
  request.kind.kind == 'Job' ? [o.spec.template.spec] :
  request.kind.kind == 'CronJob' ? [o.spec.jobTemplate.spec.template.spec] : []).exists(pod,
  has(pod.containers) && has(pod.serviceAccountName) &&
  pod.containers.all(c, has(c.image) && ours.repositories.exists(r,
  c.image.startsWith(r) && c.image.substring(size(r)).matches('^([:@][^/]*)?$')) &&
  c.all(field, field in ['name', 'image', 'imagePullPolicy', 'args', 'env', 'envFrom', 'resources',
  'securityContext', 'volumeMounts', 'terminationMessagePath', 'terminationMessagePolicy']) &&
  (!has(c.securityContext) || [c.securityContext].all(s, !(has(s.privileged) && s.privileged) &&
  !has(s.procMount) && !(has(s.capabilities) && has(s.capabilities.add))))) &&
  ['initContainers', 'ephemeralContainers', 'hostNetwork', 'hostPID', 'hostIPC'].all(field, !(field in pod)) &&
  (!has(pod.volumes) || pod.volumes.all(v, v.all(type, type in ['name', 'emptyDir'] ||
  type in ['projected', 'configMap', 'secret'] && [v[type]].all(s,
  (!has(s.defaultMode) || s.defaultMode in [256, 288, 292, 384, 416, 420]) &&
  (has(s.sources) ? s.sources : dyn([{'': s}])).all(source, source.all(key,
  !has(source[key].items) || source[key].items.all(item, !has(item.mode)))))))) &&
  authorizer.serviceAccount(request.namespace, pod.serviceAccountName)
  .group('webhook-init').resource('repairs').check('run').allowed())))
