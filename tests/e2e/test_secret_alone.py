"""`status` and `refresh` for someone who knows only the Secret's name, or only the namespace."""

import json

import pytest
from hook_release import SECRET

from harness import certs, objects


def alone(release, command, *flags, **options):
    account = options.pop("account", release.account)
    return release.tool.run(command, "--secret", SECRET, "--settle=0s", *flags, account=account, **options)


def test_the_secret_names_the_targets_and_settings(bare):
    for kind in ("validating", "mutating", "crd", "apiservice"):
        bare.add(kind)
    bare.run("--host=extra.example.com", "--validity=90d", "--key-type=ecdsa-p384", "--cert-name=server.pem")
    before = bare.sandbox.secret()["server.pem"]
    bare.proxy.reset()
    report = json.loads(alone(bare, "status", "--output=json").out)
    assert [target["state"] for target in report["targets"]] == ["trusted"] * 4
    alone(bare, "refresh")
    assert bare.writes == []

    bare.set_bundle(b"")
    assert "BundleEmpty" in alone(bare, "status", expect=3).out
    alone(bare, "refresh", "--force", "--revoke")
    after = bare.sandbox.secret()
    assert after["server.pem"] != before
    assert certs.names(after["server.pem"]) == certs.names(before)
    [old], [new] = certs.parse(before), certs.parse(after["server.pem"])
    assert new.not_valid_after - new.not_valid_before == old.not_valid_after - old.not_valid_before
    assert new.public_key().key_size == 384
    assert bare.bundles == [after["ca.crt"]] * 4


@pytest.mark.parametrize("command", ["status", "refresh"])
def test_a_mistyped_secret_is_not_created(live, command):
    result = live.tool.run(command, "--secret=hook-tsl", account=live.admin, expect=1)
    assert "hook-tsl does not exist" in result.err
    assert live.writes == []


def test_a_foreign_secret_is_never_written(fresh):
    data = fresh.secret_data(names=["shop.example.com"])
    fresh.sandbox.create(objects.secret(SECRET, data))
    assert "not webhook-init's to renew" in alone(fresh, "refresh", "--force", expect=1).err
    alone(fresh, "refresh", expect=None)
    assert fresh.writes == []


def test_a_copy_does_not_stand_in_for_flags(live):
    original = live.sandbox.get("Secret", SECRET)
    live.sandbox.create(
        original | {"metadata": {"name": "copy", "annotations": original["metadata"]["annotations"]}}
    )
    result = live.tool.run("refresh", "--secret=copy", "--force", "--revoke", account=live.admin, expect=1)
    assert "issued for another Secret" in result.err
    assert live.writes == []


def test_status_alone_reports_the_namespace(live):
    other = live.sibling("--service", "second")
    entry = live.sandbox.webhook(live.sandbox.client(service="second"))
    other.targets = [
        ("validating", live.sandbox.configuration("ValidatingWebhookConfiguration", [entry], "second"))
    ]
    other.run()
    live.sandbox.create(objects.secret("unrelated", live.secret_data()))
    live.server = []
    account = live.printed_account("status", named=False)
    assert live.tool.run("status", account=account).out.endswith("OK\n")

    other.set_bundle(b"")
    lines = [line.split() for line in live.tool.run("status", account=account, expect=3).out.splitlines()]
    assert [(line[0], line[-1]) for line in lines[1:3]] == [(SECRET, "OK"), ("second-tls", "BundleEmpty")]
    report = json.loads(live.tool.run("status", "--output=json", account=account, expect=3).out)
    assert [each["ok"] for each in report["installations"]] == [True, False]


def test_one_unusable_secret_does_not_hide_the_others(live):
    broken = objects.secret("broken", {})
    broken["metadata"]["annotations"] = {"webhook-init/format": "1"}
    live.sandbox.create(broken)
    out = live.tool.run("status", account=live.admin, expect=3).out
    assert [line.split()[-1] for line in out.splitlines()[1:3]] == ["SecretUnusable", "OK"]


def test_an_empty_namespace_points_to_the_audit(bare):
    assert "status --all" in bare.tool.run("status", account=bare.admin).out


def test_a_listed_target_that_it_may_not_read_stops_everything(live):
    live.targets = []
    account = live.account_with(live.rules, revokes=False)
    assert "TargetForbidden" in alone(live, "status", account=account, expect=3).out
    assert "may not read" in alone(live, "refresh", "--force", "--revoke", account=account, expect=1).err
    assert live.writes == []


def test_a_secret_that_lists_no_target_says_so(fresh):
    fresh.sandbox.create(objects.secret(SECRET, fresh.secret_data()))
    assert "NoTargets" in alone(fresh, "status").out


def test_revoke_alone_says_that_the_key_stays(live):
    assert "KeyKept" in alone(live, "refresh", "--revoke").err


def test_a_dry_run_renews_nothing_and_succeeds(live, sandbox, tool):
    before = sandbox.secret()
    log = tool.run("refresh", "--secret=hook-tls", "--force", "--dry-run", account=sandbox.admin).err
    assert "promoted the staged certificate" in log
    assert sandbox.secret() == before


def test_status_tells_an_empty_namespace_from_a_mistyped_one(sandbox, tool):
    assert "has no Secret" in tool.run("status", account=sandbox.admin).out
    assert (
        "dmeo does not exist" in tool.run("status", "--namespace=dmeo", account=sandbox.admin, expect=1).err
    )
