"""A run that fails harms no healthy webhook, and an emptied bundle is repaired whatever else is wrong."""

import time

import manifests
import pytest
from hook_release import SECRET, warned
from workloads import Workload

from harness import certs, objects, wait
from harness.api import MUTATING, VALIDATING
from harness.proxy import Hook

SOON = ("--timeout", "1s")


def test_a_failed_run_without_a_secret_leaves_the_running_server_trusted(fresh, sandbox):
    fresh.run("--no-secret")
    serving = fresh.files
    pod = fresh.sibling()
    pod.cert_dir = fresh.cert_dir

    absent = sandbox.unique("absent")
    result = pod.run("--no-secret", "--host=more.example.com", "--mutating", absent, *SOON, expect=1)

    assert absent in result.err
    assert fresh.trusts(serving, fresh.files)


def test_a_configuration_emptied_of_its_entries_keeps_no_pod_down(live, sandbox):
    emptied = live.add("mutating")
    live.run()
    sandbox.patch(MUTATING, emptied, {"webhooks": []})
    live.set_bundle(b"")
    pod = live.sibling()

    assert warned(pod.run(), emptied)

    assert pod.files == live.files
    assert live.trusts(pod.files)


def test_a_pod_starts_when_its_only_configuration_is_emptied(live, sandbox):
    sandbox.patch(VALIDATING, live.first, {"webhooks": []})
    pod = live.sibling()
    assert warned(pod.run(), live.first)
    assert pod.files == live.files
    assert live.writes == []


def test_an_empty_configuration_that_was_never_ours_is_still_an_error(live, sandbox):
    name = live.name("mutating", sandbox.configuration(MUTATING, []))
    assert name in live.run(expect=1).err


@pytest.mark.parametrize("loss", ["its key", "the Secret"])
@pytest.mark.parametrize(("command", "expect"), [("run", None), ("refresh", 1)])
def test_a_bundle_is_repaired_before_a_broken_ca_is_reported(fresh, sandbox, loss, command, expect):
    root = certs.make("root", ca=True)
    sandbox.create(objects.secret("authority", {"tls.crt": root.cert, "tls.key": root.key}))
    fresh.allow(objects.rule("", "secrets", "get", ["authority"]))
    flags = ("--issuer=ca", "--ca-secret=authority")
    fresh.run(*flags)
    if loss == "its key":
        sandbox.patch("Secret", "authority", {"data": {"tls.key": None}})
    else:
        sandbox.delete("Secret", "authority")
    fresh.set_bundle(b"")

    log = fresh.start(command, *flags, *SOON).finish(expect).err

    assert fresh.trusts(fresh.files)
    assert f"{sandbox.namespace}/authority" in log


@pytest.mark.parametrize("trouble", ["absent", "someone else's"])
def test_a_bundle_is_repaired_before_another_target_is_reported(live, sandbox, trouble):
    live.set_bundle(b"")
    name = sandbox.unique("second")
    if trouble != "absent":
        sandbox.configuration(MUTATING, [sandbox.webhook(sandbox.client(service="theirs"))], "second")

    assert name in live.sibling().refresh("--mutating", name, *SOON, expect=1).err

    assert live.trusts(live.files)


@pytest.mark.parametrize("trouble", ["paused", "absent"])
def test_a_bundle_is_repaired_before_the_workload_is_reported(live, sandbox, trouble):
    workload = Workload(sandbox, paused=True)
    live.allow(*workload.rules)
    live.refresh("--force")
    if trouble == "absent":
        sandbox.delete("Deployment", workload.name)
    live.set_bundle(b"")

    assert "Deployment" in live.refresh(workload.flag, *SOON, expect=1).err

    assert live.trusts(live.files, live.stored)


@pytest.mark.parametrize("trouble", ["paused", "unready"])
@pytest.mark.parametrize("proof", ["stamp", "first install"])
def test_a_troubled_workload_whose_pods_have_the_certificate_is_no_failure(
    live, sandbox, proxy, trouble, proof
):
    workload = Workload(sandbox)
    live.allow(*workload.rules)
    if proof == "stamp":
        proxy.add(Hook("PATCH", "/deployments/", after=workload.roll_at_once))
        live.refresh("--force", workload.flag)
    else:
        live.refresh(workload.flag)
    if trouble == "paused":
        sandbox.patch("Deployment", workload.name, {"spec": {"paused": True}})
    workload.report(available=int(trouble == "paused"))
    proxy.reset()

    live.refresh(workload.flag, "--timeout", "2s")

    assert live.writes == []


def test_an_old_and_a_new_pod_apply_different_files_during_a_renewal(bare, sandbox):
    bare.printed_permissions = True
    kept, added = (sandbox.webhook(sandbox.client(url_path=f"/{name}"), name) for name in ("kept", "added"))
    files = [
        manifests.validating(bare, kept, file="old.yaml"),
        manifests.validating(bare, kept, added, file="new.yaml"),
    ]
    bare.run("--apply", files[0])
    pods = [bare.sibling() for _ in files]
    flags = ("--host=more.example.com", "--settle", "1s", "--timeout", "6s")

    for process in [pod.start("run", "--apply", file, *flags) for pod, file in zip(pods, files, strict=True)]:
        process.finish()

    bare.name("validating", sandbox.unique("hook"))
    assert pods[0].files == pods[1].files == bare.stored
    assert bare.trusts(bare.files, bare.stored)


def test_a_pod_that_finds_an_outside_ca_just_published_waits_too(fresh, proxy):
    fresh.seed(fresh.secret_data())
    fresh.set_secret_data(fresh.secret_data())
    published = []
    proxy.add(Hook("PATCH", fresh.first, before=lambda _: published.append(time.monotonic())))
    flags = ("--issuer=external", "--settle", "2s")
    first = fresh.start("run", *flags)
    wait.until(lambda: fresh.trusts(fresh.stored), "the first pod to publish")

    fresh.run(*flags, "--cert-dir", fresh.cert_dir.with_name("second"))

    assert time.monotonic() - published[0] > 1.9
    first.finish()


def test_what_uninstall_removes_during_a_refresh_does_not_come_back(bare, sandbox):
    web = bare.sibling("--service=web")
    flags = (
        "--apply",
        manifests.validating(web, sandbox.webhook(sandbox.client(service="web"))),
        "--expose=app=web",
    )
    web.run(*flags)
    refresh = web.start("refresh", *flags, "--force", "--settle", "2s")
    refresh.await_log("--settle")

    web.start("uninstall", *flags, account=sandbox.admin).finish()

    assert sandbox.unique("hook") in refresh.finish(1).err.splitlines()[-1]
    installed = [(VALIDATING, sandbox.unique("hook")), ("Service", "web"), ("Secret", "web-tls")]
    assert [kind for kind, name in installed if sandbox.find(kind, name)] == []


def test_an_entry_that_only_a_wildcard_covers_is_named_in_a_warning(bare, sandbox):
    entries = [sandbox.webhook(sandbox.client(service=name), name) for name in ("hook", "two")]
    bare.name("validating", sandbox.configuration(VALIDATING, entries))
    assert warned(bare.run(f"--host=*.{sandbox.namespace}.svc"), f"two.{sandbox.namespace}.svc")


@pytest.mark.parametrize(("group", "resource"), [("", "pods"), ("batch", "jobs")])
@pytest.mark.parametrize("policy", ["Fail", "Ignore"])
def test_applying_a_webhook_that_would_block_its_own_pods_is_warned_of(
    bare, sandbox, group, resource, policy
):
    entry = sandbox.webhook(sandbox.client(), resource=resource) | {"failurePolicy": policy}
    entry["rules"][0]["apiGroups"] = [group]
    del entry["namespaceSelector"]
    bare.printed_permissions = True

    result = bare.run("--apply", manifests.validating(bare, entry))

    assert warned(result, sandbox.unique("hook"), "fails closed", "namespaceSelector") == (policy == "Fail")


def test_a_renewal_reaches_a_target_that_an_earlier_release_was_dropping(live, sandbox):
    leaving = live.add("mutating")
    live.run()
    record = {
        "webhook-init/record": None,
        "webhook-init/targets": f"validating/{live.first}",
        "webhook-init/leaving-targets": f"mutating/{leaving}",
    }
    sandbox.patch("Secret", SECRET, {"metadata": {"annotations": record}})

    live.refresh("--force", named=False, account=live.account_with(live.rules, revokes=False))

    assert live.trusts(live.stored)
