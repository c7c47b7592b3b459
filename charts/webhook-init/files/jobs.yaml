# The parts of the Jobs that no value changes. The chart and `webhook-init convert` both build on this file and
# on the defaults in values.yaml.

cronJob:
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
# Argo CD takes a CronJob whose last run failed for Degraded, which fails any sync that has a hook or a later wave.
# So each sync creates it anew, without that status.
scheduledAnnotations:
  argocd.argoproj.io/sync-options: Force=true,Replace=true
# A Job that can never start would otherwise hold back all later ones.
scheduledJob:
  activeDeadlineSeconds: 21600
repairCronJob:
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  successfulJobsHistoryLimit: 0
  failedJobsHistoryLimit: 1
# It must be gone before the next is due. A failed one stays for long enough to read its log.
repairJob:
  activeDeadlineSeconds: 240
  ttlSecondsAfterFinished: 900
# An operator may create a target later, or not at all. A renewal may need a restart to follow it at once.
repairArgs: [--ignore-missing, --repair-only]
onCallCronJob:
  suspend: true
  # 31 February: it starts nothing even if someone resumes it.
  schedule: "0 0 31 2 *"

# The Job that each deploy runs. It is no hook, as a hook would wait for the rollout and hold up the next deploy.
# Tools apply the targets after it, so it goes on looking for a moment.
deployArgs: [--linger=5s]
deployAnnotations:
  # Argo CD then runs it again at each full sync.
  argocd.argoproj.io/sync-options: Force=true,Replace=true
  # A Job cannot be changed, and kustomize may give it another image under the same name.
  kustomize.toolkit.fluxcd.io/force: enabled
  # A Job that its time to live has removed is no drift.
  helm.toolkit.fluxcd.io/driftDetection: disabled
# Helm leaves a hook that has failed, and the Job of an upgrade that has, as the next one has another name.
replacedJob:
  ttlSecondsAfterFinished: 86400
# A forced upgrade replaces every object, which fails for a Job whose selector the API server made.
# So each Job selects its pods by its name, under the labels that they would have had anyway.
selectorLabels: [job-name, batch.kubernetes.io/job-name]

# A mesh's sidecar would keep the Job from completing.
podLabels:
  sidecar.istio.io/inject: "false"
podAnnotations:
  linkerd.io/inject: disabled
pod:
  restartPolicy: Never
  automountServiceAccountToken: false
  nodeSelector:
    kubernetes.io/os: linux

container:
  terminationMessagePolicy: FallbackToLogsOnError
# Every pod of one Job has its UID, so a retry does not renew again.
jobUid:
  name: WEBHOOK_INIT_JOB_UID
  valueFrom:
    fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['controller-uid']"}

# Our container brings its own token, so a pod can turn automountServiceAccountToken off.
tokenMount:
  mountPath: /var/run/secrets/kubernetes.io/serviceaccount
  readOnly: true
tokenVolume:
  projected:
    sources:
      - serviceAccountToken: {path: token, expirationSeconds: 3600}
      - configMap:
          name: kube-root-ca.crt
          items: [{key: ca.crt, path: ca.crt}]
      - downwardAPI:
          items:
            - path: namespace
              fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}

# An RSA key takes up to seconds on our one thread. Everything else takes milliseconds.
cpuLimit:
  usual: 200m
  rsa: "1"
