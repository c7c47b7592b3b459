"""A revocation that is retried, interrupted or short of permissions."""

import pytest
from hook_release import SECRET, SECRET_RULE, warned
from workloads import Workload

from harness import certs, objects
from harness.proxy import Hook

REVOKE = ("--force", "--revoke")


def reasons(report, kind="problemDetails"):
    return [each["reason"] for each in report[kind]]


def annotations(release):
    return release.sandbox.get("Secret", SECRET)["metadata"]["annotations"]


@pytest.fixture
def workload(live):
    created = Workload(live.sandbox)
    live.allow(*created.rules)
    return created


def roll_when_asked(release, workload):
    release.proxy.add(Hook("PATCH", "/deployments/", times=None, after=workload.roll_at_once))


def test_every_missing_permission_is_named_before_the_first_write(live, workload):
    stored = live.stored
    account = live.account_with(
        [SECRET_RULE, objects.rule("apps", "deployments", "get")], verbs="get", revokes=False
    )
    error = live.refresh(*REVOKE, workload.flag, account=account, expect=1).err
    assert "lacks 11 rules" in error
    for resource in (
        "pods",
        "services",
        "configmaps",
        "deployments",
        "validatingwebhookconfigurations",
        "apiservices",
    ):
        assert f'resources: ["{resource}"]' in error
    assert live.writes == []
    assert live.stored == stored


def test_force_happens_once_for_each_request_id(live):
    live.refresh("--force", "--request-id=a")
    first = live.stored
    live.refresh("--force", "--request-id=b")
    second = live.stored
    assert second != first
    live.proxy.reset()
    for request in ("a", "b"):
        assert "already happened" in live.refresh("--force", f"--request-id={request}").err
    assert live.writes == []
    assert live.stored == second


@pytest.mark.parametrize("writes", range(1, 10))
def test_a_revocation_that_is_killed_after_any_write_renews_once(live, workload, writes):
    leaked = live.stored
    flags = [*REVOKE, workload.flag, "--request-id=job"]
    roll_when_asked(live, workload)
    started = []
    kill = live.proxy.add(Hook("PATCH", skip=writes - 1, after=lambda _: started[0].popen.kill()))
    started.append(live.start("refresh", *flags))
    started[0].finish(None)
    assert kill.fired
    data = live.sandbox.secret()
    issued = data.get("next.crt") or data["tls.crt"]
    if not live.rejects(leaked):
        assert "RevocationUnfinished" in reasons(live.status(expect=3))

    live.refresh(*flags)
    assert live.rejects(leaked)
    assert live.trusts(live.stored)
    assert issued in (leaked.cert, live.stored.cert)
    assert live.status()["ok"]


def test_a_plain_restart_finishes_a_stalled_revocation(live, workload):
    leaked = live.stored
    live.refresh(*REVOKE, workload.flag, "--timeout", "1s", expect=1)
    renewed = live.stored
    # The first release would cut the caBundles at once on seeing this.
    assert "webhook-init/revoking" not in annotations(live)
    assert reasons(live.status(expect=3)) == ["RevocationUnfinished"]
    assert warned(live.run(), "RevocationUnfinished")
    assert warned(live.refresh(), "--restart", "RevocationUnfinished")
    assert live.trusts(leaked, renewed)

    workload.roll_at_once()
    roll_when_asked(live, workload)
    live.refresh(workload.flag)
    assert live.rejects(leaked)
    assert live.stored == renewed
    assert live.status()["ok"]


@pytest.mark.parametrize("bundle", [b"", certs.make("foreign", ca=True).cert], ids=["empty", "foreign"])
def test_other_bundles_are_no_evidence_of_a_revocation(live, bundle):
    stored = live.stored
    live.set_bundle(bundle)
    live.refresh()
    assert live.stored == stored
    assert live.trusts(stored)


def test_deleting_the_secret_is_said_to_revoke_nothing(live):
    leaked = live.stored
    live.sandbox.delete("Secret", SECRET)
    assert warned(live.run(), "still trusted", "--revoke", "OldKeyTrusted")
    assert reasons(live.status(), "warningDetails") == ["OldKeyTrusted"]
    assert live.trusts(leaked)
    live.tool.run("refresh", "--secret", SECRET, "--revoke", account=live.account)
    assert live.rejects(leaked)
    assert live.status()["warnings"] == []


def test_the_secret_shows_when_the_certificate_ends(live):
    key = "webhook-init/not-after"
    assert annotations(live)[key] == live.status()["certificate"]["notAfter"]
    live.sandbox.patch("Secret", SECRET, {"metadata": {"annotations": {key: None}}})
    live.run()
    live.refresh()
    assert live.writes == []
    live.refresh("--force", "--validity=30d")
    assert annotations(live)[key] == live.status()["certificate"]["notAfter"]
