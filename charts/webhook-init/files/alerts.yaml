# The rules of the PrometheusRule, by what they watch. The chart and `webhook-init convert` both replace each
# ${PLACEHOLDER}, and turn `section` into a link to the runbook.

cronJob:
  - alert: WebhookInitRefreshFailing
    for: 7h
    section: the-refresh-keeps-failing
    summary: The Jobs of the CronJob ${NAMESPACE}/${NAME} keep failing, so the webhook's certificate may end.
    expr: >-
      max by (namespace, cronjob) (kube_cronjob_status_last_schedule_time{namespace="${NAMESPACE}",cronjob="${NAME}"})
      unless on (namespace, cronjob) (kube_cronjob_status_last_successful_time{namespace="${NAMESPACE}",cronjob="${NAME}"}
      >= on (namespace, cronjob) group_left max by (namespace, cronjob)
      (kube_cronjob_status_last_schedule_time{namespace="${NAMESPACE}",cronjob="${NAME}"}))
  - alert: WebhookInitRefreshNotRunning
    for: 1h
    section: the-refresh-has-stopped-running
    summary: The CronJob ${NAMESPACE}/${NAME} is suspended, missing or behind its schedule.
    expr: >-
      max by (namespace, cronjob) (kube_cronjob_spec_suspend{namespace="${NAMESPACE}",cronjob="${NAME}"} == 1
      or time() - kube_cronjob_next_schedule_time{namespace="${NAMESPACE}",cronjob="${NAME}"} > 7 * 3600
      or absent(kube_cronjob_spec_suspend{namespace="${NAMESPACE}",cronjob="${NAME}"}))

# A CronJob whose Job a webhook refuses falls behind its schedule, and one whose pod it refuses stops succeeding.
repair:
  - alert: WebhookInitRepairFailing
    for: 15m
    section: the-repair-keeps-failing
    summary: The CronJob ${NAMESPACE}/${NAME}-repair is not succeeding, so a caBundle may be empty and stay so.
    expr: >-
      max by (namespace, cronjob) (kube_cronjob_status_last_schedule_time{namespace="${NAMESPACE}",cronjob="${NAME}-repair"})
      unless on (namespace, cronjob)
      (kube_cronjob_status_last_successful_time{namespace="${NAMESPACE}",cronjob="${NAME}-repair"}
      >= on (namespace, cronjob) group_left max by (namespace, cronjob)
      (kube_cronjob_status_last_schedule_time{namespace="${NAMESPACE}",cronjob="${NAME}-repair"}))
      or max by (namespace, cronjob) (kube_cronjob_spec_suspend{namespace="${NAMESPACE}",cronjob="${NAME}-repair"} == 1
      or time() - kube_cronjob_next_schedule_time{namespace="${NAMESPACE}",cronjob="${NAME}-repair"} > 300
      or absent(kube_cronjob_spec_suspend{namespace="${NAMESPACE}",cronjob="${NAME}-repair"}))

initContainer:
  - alert: WebhookInitContainerStuck
    for: 15m
    section: the-initcontainer-is-stuck
    summary: >-
      webhook-init has not finished in the pod {{ $labels.namespace }}/{{ $labels.pod }}, so its webhook server cannot start.
    expr: >-
      max by (namespace, pod)
      (kube_pod_init_container_status_ready{namespace="${NAMESPACE}",container="${CONTAINER}",pod=~"${PODS}"}) == 0
      and on (namespace, pod) kube_pod_status_phase{namespace="${NAMESPACE}",phase="Pending"} == 1

# PromQL cannot read a date, so this compares it with each of the last 60 days and of those to come. ${DAYS} is
# one `day` for each, joined by "or".
day: label_replace(vector(${DAY}), "day", "${DAY}", "", "")
expiry:
  - record: webhook_init:near_days:timestamp
    labels: {installation: "${NAMESPACE}/${NAME}"}
    expr: time() + 86400 * (${DAYS})
  - alert: WebhookInitCertificateExpiring
    for: 1h
    section: the-certificate-nears-its-end
    summary: The certificate in the Secret ${NAMESPACE}/${SECRET} ends at {{ $labels.annotation_webhook_init_not_after }}.
    expr: >-
      max by (namespace, secret, annotation_webhook_init_not_after)
      (label_replace(kube_secret_annotations{namespace="${NAMESPACE}",secret="${SECRET}"},
      "date", "$1$2$3", "annotation_webhook_init_not_after", "(....)-(..)-(..)T.*")
      and on (date) count_values("date",
      year(webhook_init:near_days:timestamp{installation="${NAMESPACE}/${NAME}"}) * 10000
      + month(webhook_init:near_days:timestamp{installation="${NAMESPACE}/${NAME}"}) * 100
      + day_of_month(webhook_init:near_days:timestamp{installation="${NAMESPACE}/${NAME}"})))
