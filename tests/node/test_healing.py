"""With default settings, a deploy repairs what it breaks and the repair CronJob heals the rest."""

import pytest
from release import NAME, TIMEOUT

from harness import helm, need, objects, policies, wait
from harness.api import MUTATING, path
from harness.helm import HelmError
from harness.reapply import create_again, manifest_of, replace

WAYS = ["emptyDir", "secret", "converted"]
OFTEN = "@every 8s"
WITHOUT_KEEP = {"policies": {"keep": False}}
# No node can run such a pod, so the rollout stalls before any initContainer could help.
UNSCHEDULABLE = {"resources": {"requests": {"cpu": 1000}, "limits": {"cpu": 1000}}}


def await_keep(release, acts):
    emptied = manifest_of(release.api.get(*release.targets[0]))
    wait.until(
        lambda: all(objects.bundles(replace(release.api, emptied, "?dryRun=All"))) == acts,
        "the keep policy to change",
    )


def await_healed(release, *paths):
    wait.until(lambda: all(release.bundles()), "every caBundle", TIMEOUT)
    release.await_admitted("/validate/labels", *paths)


def replace_targets(release):
    for kind, name in release.targets:
        replace(release.api, manifest_of(release.api.get(kind, name)))


def schedule_repair(release):
    release.api.patch(
        "CronJob", f"{release.cron_job}-repair", {"spec": {"schedule": OFTEN}}, release.namespace
    )


@pytest.fixture(autouse=True)
def with_mutating_policies(admin):
    if not policies.served_version(admin.api, policies.MUTATING_POLICY):
        need.skip("this Kubernetes has no MutatingAdmissionPolicy")


@pytest.mark.parametrize("program", helm.VERSIONS)
@pytest.mark.parametrize("way", WAYS)
def test_a_deploy_fails_no_admission_or_repairs_what_it_breaks(release_of, way, program):
    """The repair CronJob never runs here."""
    release = release_of(way, program)
    pods = release.install()
    await_keep(release, True)

    with release.traffic() as traffic:
        release.deploy("upgrade", {"validators": {"added": "Fail"}}, waits=["--wait"])
        release.await_admitted("/validate/added")
        # Helm's replace conflicts with any write of a running Job's status.
        release.await_jobs()
        release.deploy("upgrade", flags=release.force, waits=["--wait"])
        replace_targets(release)
        traffic.await_more(20)
    assert traffic.failures == []

    release.configure(WITHOUT_KEEP)
    release.deploy("upgrade")
    await_keep(release, False)
    # Helm 3 runs nothing that a post-renderer adds unless a manifest has changed.
    if (way, program) != ("converted", "helm3"):
        release.deploy("upgrade", flags=release.force)
        await_healed(release)

    for name, flags in (("stalled", []), ("forced", release.force)):
        with pytest.raises(HelmError, match=r"deadline exceeded|timed out|not ready"):
            change = UNSCHEDULABLE | {"validators": {name: "Fail"}}
            release.deploy("upgrade", change, flags, waits=["--wait", "--timeout=4s"])
        await_healed(release, f"/validate/{name}")
    assert pods <= {pod["metadata"]["name"] for pod in release.pods()}


@pytest.mark.parametrize("way", WAYS)
def test_the_repair_cron_job_heals_every_other_loss_and_restarts_nothing(release_of, way):
    release = release_of(way)
    pods = release.install()
    schedule_repair(release)

    create_again(release.api, manifest_of(release.api.get(*release.targets[0])))
    await_healed(release)
    with release.traffic() as traffic:
        release.api.delete("Secret", f"{NAME}-tls", release.namespace)
        # A second replica keeps serving, as it would during an eviction.
        release.api.patch("Deployment", NAME, {"spec": {"replicas": 2}}, release.namespace)
        if release.replicas > 1:
            release.delete_a_pod()
        # A pod that mounts the Secret while its certificate is only staged starts at its second try.
        survivors = release.await_pods(2, may_crash=way != "emptyDir") & pods
        traffic.await_more()
    assert traffic.failures == []
    assert len(survivors) == 1
    # The new pod may have mounted the deleted Secret from the kubelet's cache.
    assert way != "emptyDir" or len(release.served()) == 2
    wait.until(lambda: release.api.find("Secret", f"{NAME}-tls", release.namespace), "a new Secret", TIMEOUT)

    policies.delete(release.api, release.namespace)
    await_keep(release, False)
    replace_targets(release)
    await_healed(release)

    repair = f"{release.cron_job}-repair"
    # The alert relies on this time, although no Job is kept.
    wait.until(
        lambda: release.api.get("CronJob", repair, release.namespace)["status"].get("lastSuccessfulTime"),
        "a successful run",
        TIMEOUT,
    )
    release.api.patch("CronJob", repair, {"spec": {"suspend": True}}, release.namespace)

    def is_tidy():
        jobs = release.api.items("Job", release.namespace)
        return not any(each["metadata"]["name"].startswith(repair) for each in jobs)

    wait.until(is_tidy, "the finished Jobs to go", TIMEOUT)


def test_two_operators_whose_pod_webhooks_are_both_emptied_heal(release_of):
    pair = [release_of("converted") for _ in range(2)]
    for release in pair:
        release.values["podsIn"] = [name for each in pair for name in (each.namespace, each.clients)]
        release.install()

    def creates_a_pod():
        pod = objects.new("Pod", "probe", spec={"containers": [{"name": "probe", "image": "none"}]})
        return pair[0].api.request("POST", path("Pod", "", pair[0].clients) + "?dryRun=All", pod).ok

    for release in pair:
        await_keep(release, True)
        replace_targets(release)
        assert all(release.bundles())
    for release in pair:
        policies.delete(release.api, release.namespace)
        await_keep(release, False)
        replace_targets(release)
    wait.until(lambda: not creates_a_pod(), "the webhooks to fail")

    for release in pair:
        schedule_repair(release)
    for release in pair:
        await_healed(release)
    wait.until(creates_a_pod, "both webhooks to admit a pod")


def test_a_chart_with_the_match_condition_heals_its_own_pod_webhook(release_of):
    release = release_of("emptyDir")
    with (release.chart / "templates/webhooks.yaml").open("a") as template:
        template.write("""
  - name: pods.{{ .Values.group }}
    {{- include "example.clientConfig" (dict "context" . "path" "/mutate") | nindent 4 }}
    admissionReviewVersions: [v1]
    sideEffects: None
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace }} }}
    objectSelector: {matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [example]}]}
    rules: [{apiGroups: ["", batch], apiVersions: [v1], operations: ["*"], resources: [pods, jobs, secrets]}]
    matchConditions: {{- include "webhook-init.matchCondition" . | nindent 6 }}
""")
    release.configure(WITHOUT_KEEP)
    release.install()
    replace(release.api, manifest_of(release.api.get(MUTATING, release.targets[1][1])))
    wait.until(lambda: not release.create_config_map().ok, "the webhook to fail")
    schedule_repair(release)
    await_healed(release, "/mutate")


@pytest.mark.parametrize("way", WAYS[1:])
def test_a_due_renewal_leaves_a_server_that_reloads_running(release_of, way):
    release = release_of(way)
    release.set_reloading(True)
    release.set_validity("2400h")
    pods = release.install()
    before = release.served()

    with release.traffic() as traffic:
        # A hundred days are within the last third of a year.
        release.run_cron_job("--validity=1y")
        release.sync_pods()
        release.await_stored_certificate_served()
        release.run_cron_job("--validity=1y")
        traffic.await_more()

    assert traffic.failures == []
    assert release.served() != before
    assert release.await_pods(release.replicas) == pods


@pytest.mark.parametrize("way", WAYS)
def test_a_due_renewal_restarts_a_server_that_does_not_before_its_certificate_ends(release_of, way):
    release = release_of(way)
    release.set_reloading(False)
    release.set_validity("14m")
    pods = release.install()

    with release.traffic() as traffic:
        release.run_cron_job("--validity=1y")
        assert release.await_pods(release.replicas).isdisjoint(pods)
        traffic.await_more()

    assert traffic.failures == []
    assert release.served() == {release.secret()["tls.crt"].decode()}
