"""`refresh --restart` and `--touch-pods`: bringing a certificate to running pods."""

from datetime import datetime, timedelta, timezone

import pytest
from hook_release import SECRET
from workloads import Workload, create_pod, report_running

from harness import certs, objects, wait
from harness.proxy import Hook


def allowed(release, *workloads):
    rules = [rule for workload in workloads for rule in workload.rules]
    release.account = release.account_with(release.rules + rules)
    return workloads[0]


@pytest.fixture
def deployment(live, sandbox):
    return allowed(live, Workload(sandbox))


def assert_still_waiting(process, proxy, target):
    """Two more reads show that it has judged the present state."""
    seen = proxy.add(Hook("GET", target, times=2))
    wait.until(lambda: seen.fired == 2 or process.popen.poll() is not None, "two more reads")
    assert process.popen.poll() is None, process.err


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_a_restart_follows_the_promotion_waits_for_the_rollout_and_happens_once(live, sandbox, proxy, kind):
    workload = allowed(live, Workload(sandbox, kind))
    process = live.start("refresh", "--force", workload.flag)
    workload.await_restart()
    assert live.stored != live.files
    stamps = workload.get()["spec"]["template"]["metadata"]["annotations"]
    assert certs.fingerprints(live.stored.cert)[0] in stamps.values()
    workload.report(available=0)
    assert_still_waiting(process, proxy, "/apis/apps/")

    workload.roll()

    assert "keep the old certificate" not in process.finish().err
    assert live.trusts(live.files, live.stored)
    proxy.reset()
    live.refresh(workload.flag)
    assert proxy.writes == []


def test_the_restart_of_a_killed_job_is_not_lost(live, deployment, proxy):
    proxy.add(Hook("PATCH", "/deployments/", after=deployment.roll_at_once, times=None))
    live.refresh("--force", deployment.flag)
    generation = deployment.generation
    # A Job killed after its promotion leaves just this.
    live.refresh("--force")

    live.refresh(deployment.flag)

    assert deployment.generation == generation + 1


@pytest.mark.parametrize("pod_created", ["before the Secret", "after it"])
def test_the_first_job_after_an_install_restarts_nothing(fresh, sandbox, proxy, pod_created):
    if pod_created == "after it":
        fresh.run()
    workload = allowed(fresh, Workload(sandbox))
    fresh.run()
    report_running(sandbox, workload.pod, datetime.now(timezone.utc) + timedelta(seconds=1))
    proxy.reset()

    fresh.refresh(workload.flag, "--timeout", "2s")

    assert workload.generation == 1
    assert fresh.record["workloads"] == ["Deployment/hook"]


@pytest.mark.parametrize("cause", ["an older container", "another CA", "no permission to list pods"])
def test_the_first_job_restarts_pods_that_may_hold_another_certificate(fresh, sandbox, proxy, cause):
    workload = allowed(fresh, Workload(sandbox))
    fresh.run()
    if cause == "an older container":
        report_running(sandbox, workload.pod, datetime.now(timezone.utc) - timedelta(minutes=10))
    elif cause == "another CA":
        fresh.set_bundle(certs.make("an earlier tool", ca=True).cert + fresh.bundles[0])
    else:
        fresh.account = fresh.account_with([*fresh.rules, workload.rules[0]], revokes=False)
    proxy.add(Hook("PATCH", "/deployments/", after=workload.roll_at_once))

    fresh.refresh(workload.flag)

    assert workload.generation == 2


@pytest.mark.parametrize("old_pod_remains", [False, True])
def test_only_pods_from_before_a_renewal_call_for_a_restart(
    live, deployment, sandbox, proxy, old_pod_remains
):
    live.refresh("--force")
    changed = max(each["time"] for each in sandbox.get("Secret", SECRET)["metadata"]["managedFields"])
    wait.until(lambda: f"{datetime.now(timezone.utc):%FT%TZ}" > changed, "the next second")
    if old_pod_remains:
        deployment.start_pod()
    else:
        deployment.end(deployment.roll())
    proxy.add(Hook("PATCH", "/deployments/", after=deployment.roll_at_once))

    live.refresh(deployment.flag)

    assert deployment.generation == 1 + old_pod_remains


def test_revoke_waits_for_terminating_pods(live, deployment, proxy):
    process = live.start("refresh", "--force", "--revoke", deployment.flag)
    deployment.await_restart()
    terminating = deployment.roll()
    assert_still_waiting(process, proxy, "/pods")
    assert live.trusts(live.files)

    deployment.end(terminating)

    assert "PodsCutOff" not in process.finish().err
    assert live.rejects(live.files)
    assert live.trusts(live.stored)


def test_revoke_does_not_wait_for_pods_that_cannot_be_serving(live, deployment, sandbox, proxy):
    evicted = deployment.start_pod()
    sandbox.patch("Pod", evicted, {"status": {"phase": "Failed"}}, "status")
    job = {"apiVersion": "batch/v1", "kind": "Job", "name": "refresh", "uid": "1", "controller": True}
    create_pod(sandbox, "refresh", deployment.labels, ownerReferences=[job])
    proxy.add(Hook("PATCH", "/deployments/", after=deployment.roll_at_once))
    live.refresh("--force", "--revoke", deployment.flag)
    assert live.rejects(live.files)


def test_revoke_waits_for_every_workload(live, sandbox, proxy):
    quick, slow = Workload(sandbox), Workload(sandbox, "DaemonSet", "agent")
    allowed(live, quick, slow)
    proxy.add(Hook("PATCH", "/deployments/", after=quick.roll_at_once))
    process = live.start("refresh", "--force", "--revoke", quick.flag, slow.flag)
    slow.await_restart()
    assert_still_waiting(process, proxy, "/daemonsets/")
    assert live.trusts(live.files)

    slow.roll_at_once()

    process.finish()
    assert live.rejects(live.files)


@pytest.mark.parametrize("sign", ["timed out", "stalled"])
def test_a_rollout_that_stalls_leaves_the_old_trust_until_a_rerun(live, deployment, proxy, sign):
    condition = {"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}
    conditions = [condition] if sign == "stalled" else []
    live.refresh("--force")
    stall = Hook(
        "PATCH", "/deployments/", after=lambda _: deployment.report(existing=2, conditions=conditions)
    )
    proxy.add(stall)

    last = live.refresh("--revoke", deployment.flag, "--timeout", "3s", expect=1).err.splitlines()[-1]

    assert all(part in last for part in (sign, "Deployment", "old trust stays"))
    live.refresh()
    assert live.trusts(live.files, live.stored)

    deployment.report(existing=2, conditions=[])
    deployment.end(deployment.roll())
    live.refresh("--revoke", deployment.flag)
    assert live.rejects(live.files)


def test_a_renewal_during_the_rollout_is_rolled_out_before_anything_is_revoked(live, deployment, api, proxy):
    def roll_then_renew(_):
        deployment.roll_at_once()
        served.append(live.stored)
        if len(served) == 1:
            live.refresh("--force", account=live.account.via(api.endpoint))

    served = []
    proxy.add(Hook("PATCH", "/deployments/", times=None, after=roll_then_renew))
    live.refresh("--force", "--revoke", deployment.flag)

    assert served[1:] == [live.stored]
    assert live.trusts(served[1])
    assert live.rejects(served[0])


@pytest.mark.parametrize(
    ("kind", "spec", "cause"),
    [
        ("Deployment", {"paused": True}, "paused"),
        ("StatefulSet", {"updateStrategy": {"type": "OnDelete"}}, "updateStrategy"),
        ("Deployment", {}, "does not exist"),
    ],
)
def test_a_workload_that_cannot_roll_is_an_error_before_any_write(live, sandbox, proxy, kind, spec, cause):
    workload = allowed(live, Workload(sandbox, kind, **spec))
    if not spec:
        sandbox.delete(kind, workload.name)
    log = live.refresh("--force", "--revoke", workload.flag, expect=1).err
    assert f"{kind} {sandbox.namespace}/hook" in log
    assert cause in log
    assert proxy.writes == []


def test_touch_pods_annotates_running_pods_once_for_each_certificate(live, sandbox, proxy):
    def annotations():
        pods = sandbox.api.items("Pod", sandbox.namespace)
        return {pod["metadata"]["name"]: [*pod["metadata"].get("annotations", {}).values()] for pod in pods}

    live.account = live.account_with([*live.rules, objects.rule("", "pods", "list patch")])
    for name, app in {"one": "hook", "two": "hook", "done": "hook", "gone": "hook", "other": "other"}.items():
        create_pod(sandbox, name, {"app": app})
    sandbox.patch("Pod", "done", {"status": {"phase": "Succeeded"}}, "status")
    proxy.add(Hook("PATCH", "/pods/gone", before=lambda _: sandbox.delete("Pod", "gone")))

    for _ in range(2):
        assert "keep the old certificate" not in live.refresh("--force", "--touch-pods", "app=hook").err
        current = certs.fingerprints(live.stored.cert)
        assert annotations() == {"one": current, "two": current, "done": [], "other": []}

    proxy.reset()
    live.refresh("--touch-pods", "app=hook")
    assert proxy.writes == []
    assert "no pod" in live.refresh("--touch-pods", "app=typo").err
