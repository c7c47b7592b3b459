"""`refresh`: renewing, repairing and revoking."""

import json
from datetime import timedelta

import pytest
from hook_release import KINDS, SECRET, SECRET_RULE, target_rule
from server_clock import shifted
from trust import accepts
from workloads import rolling

from harness import certs
from harness.api import VALIDATING
from harness.proxy import Hook
from harness.webhook import read_pair


def authorities(count):
    return b"".join(certs.make(f"CA {number}", ca=True).cert for number in range(count))


def test_with_nothing_due_it_only_reads(live, proxy):
    assert "warning" not in live.refresh().err
    assert proxy.writes == []


@pytest.mark.parametrize(
    ("flags", "too_early", "due"), [((), 59, 61), (("--renew-before", "10d"), 79, 81)], ids=["a third", "10d"]
)
def test_it_renews_when_due_and_later_drops_the_expired_ca(fresh, sandbox, proxy, flags, too_early, due):
    def refresh_on(day):
        proxy.reset()
        proxy.add(shifted(timedelta(days=day)))
        log = fresh.refresh("--validity", "90d", *flags).err
        assert fresh.bundles == [sandbox.secret()["ca.crt"]]
        return fresh.stored, len(certs.parse(fresh.bundles[0])), log

    old, _, _ = refresh_on(0)
    assert refresh_on(too_early)[:2] == (old, 1)
    new, count, log = refresh_on(due)
    assert (new != old, count) == (True, 2)
    assert "due for renewal" in log
    assert refresh_on(91)[:2] == (new, 1)


def test_only_refresh_shortens_a_long_life(live):
    live.run("--validity", "90d")
    old = live.stored
    assert certs.parse(old.cert)[0].not_valid_after.year > certs.parse(old.cert)[0].not_valid_before.year + 8

    assert "longer than --validity" in live.refresh("--validity", "90d").err

    [leaf] = certs.parse(live.stored.cert)
    assert (leaf.not_valid_after - leaf.not_valid_before).days == 90
    assert live.trusts(old, live.stored)


def test_a_reset_bundle_is_reported_and_repaired_with_nothing_issued(live, sandbox, proxy):
    live.set_bundle(b"")
    sandbox.await_refused()
    report = live.status(expect=3)
    [problem] = report["problems"]
    assert f"{live.first}, webhook hook.{sandbox.group}" in problem
    assert report["problemDetails"] == [{"reason": "BundleEmpty", "message": problem}]
    assert f"Problem: {problem} [BundleEmpty]" in live.start("status").finish(3).out

    log = live.refresh("--log-format", "json").err

    assert [line["reason"] for line in map(json.loads, log.splitlines()) if "reason" in line] == [
        "BundleEmpty"
    ]
    sandbox.await_admitted()
    assert [request.path.rpartition("/")[2] for request in proxy.writes] == [live.first]
    assert live.status()["ok"]


def test_force_makes_a_new_key_and_says_how_long_pods_keep_the_old(live):
    log = live.refresh("--force").err
    assert live.stored.key != live.files.key
    assert live.trusts(live.files, live.stored)
    [warning] = [line for line in log.splitlines() if "running pods keep the old certificate" in line]
    assert f"{certs.parse(live.files.cert)[0].not_valid_after:%FT%TZ}" in warning


def test_force_does_not_adopt_a_key_that_was_already_staged(live, sandbox):
    live.refresh("--force", account=live.account_with([SECRET_RULE], "get"), expect=1)
    staged = sandbox.secret()["next.key"]
    live.refresh("--force")
    assert live.stored.key not in (staged, live.files.key)


def test_simultaneous_forced_renewals_and_starting_pods_all_stay_trusted(live, api, tmp_path):
    account = live.account.via(api.endpoint)
    directories = [tmp_path / f"pod-{number}" for number in range(4)]
    processes = [live.start("refresh", "--force", account=account) for _ in directories]
    processes += [live.start("run", "--cert-dir", directory, account=account) for directory in directories]
    for process in processes:
        process.finish()
    assert live.stored.key != live.files.key
    assert live.trusts(live.files, live.stored, *map(read_pair, directories))


def test_a_dry_run_of_a_revocation_writes_nothing(live, proxy):
    log = live.refresh("--force", "--revoke", "--dry-run").err
    assert all(part in log for part in ("staged", "promoted", "removed 1 older CA"))
    assert proxy.writes == []


def test_a_renewal_reaches_the_targets_of_other_runs(live):
    live.add("mutating")
    live.run()
    live.refresh("--force", named=False)
    assert live.trusts(live.files, live.stored)


def test_a_target_recorded_during_a_renewal_is_not_left_behind(live, sandbox, proxy):
    late = sandbox.mutating(bundle=sandbox.secret()["ca.crt"])
    account = sandbox.account([SECRET_RULE], [target_rule(flag, "get patch") for flag in KINDS])
    record = {
        "metadata": {"annotations": {"webhook-init/targets": f"validating/{live.first},mutating/{late}"}}
    }
    proxy.add(Hook("PATCH", SECRET, skip=1, before=lambda _: sandbox.patch("Secret", SECRET, record)))

    live.refresh("--force", account=account.via(proxy.endpoint))

    live.name("mutating", late)
    assert live.trusts(live.files, live.stored)


def test_revoke_leaves_the_current_ca_alone_everywhere_and_cuts_old_pods_off(bare, sandbox, webhook, proxy):
    for flag in KINDS:
        bare.add(flag, bundle=authorities(1))
    bare.run()
    webhook.serve(bare.cert_dir)
    sandbox.await_admitted()

    assert "PodsCutOff" in bare.refresh("--force", "--revoke", "--cut-off-pods").err

    assert len(certs.parse(sandbox.secret()["ca.crt"])) == 1
    assert bare.bundles == [sandbox.secret()["ca.crt"]] * 4
    assert "x509" in sandbox.await_refused()
    webhook.serve(bare.stored)
    sandbox.await_admitted("/validate", "/mutate")
    proxy.reset()
    assert "PodsCutOff" not in bare.refresh("--revoke", "--cut-off-pods").err
    assert proxy.writes == []


def test_a_pod_that_starts_during_a_revocation_does_not_bring_old_trust_back(live, api, proxy):
    def revoke(_):
        live.refresh("--revoke", account=live.account.via(api.endpoint))

    leaked = live.files
    live.refresh("--force")
    live.set_bundle(b"")
    overtaken = proxy.add(Hook("PATCH", live.first, before=revoke))

    live.run()

    assert overtaken.fired
    assert live.trusts(live.files)
    assert live.rejects(leaked)


def test_only_force_with_revoke_shrinks_the_names(fresh):
    fresh.run("--host", "retired.example.com")
    for flags, kept in [(["--force"], True), (["--revoke"], True), (["--force", "--revoke"], False)]:
        fresh.refresh(*flags)
        assert ("retired.example.com" in certs.names(fresh.stored.cert)) == kept


def test_a_revocation_with_fewer_flags_keeps_the_names_that_targets_use(live, sandbox, tool):
    tool.run("refresh", "--secret", SECRET, "--force", "--revoke", "--settle=0s", account=live.account)
    assert live.rejects(live.files)
    assert accepts(live.bundles[0], live.stored, sandbox.dns_name)


@pytest.mark.parametrize("full", ["Secret", "bundle"])
def test_at_the_bound_it_refuses_and_names_the_way_out(live, sandbox, full):
    if full == "Secret":
        live.set_secret_data({"ca.crt": sandbox.secret()["ca.crt"] + authorities(31)})
    else:
        live.set_bundle(live.bundles[0] + authorities(255))

    assert "--force --revoke" in live.refresh("--force", expect=1).err
    assert live.stored == live.files
    assert live.trusts(live.files)

    live.refresh("--force", "--revoke", rolling(live).flag)
    assert len(certs.parse(live.bundles[0])) == 1
    assert live.trusts(live.stored)


def test_hundreds_of_entries_renew_until_etcd_refuses_and_then_recover(bare, sandbox):
    # 200 entries of 11 CAs leave etcd's 1.5 MiB room for a renewal or two.
    foreign = authorities(11)
    entries = [sandbox.webhook(sandbox.client(bundle=foreign), f"entry-{number}") for number in range(200)]
    for entry in entries:
        entry["rules"] = []
    bare.name("validating", sandbox.configuration(VALIDATING, entries))
    bare.run()
    for _ in range(8):
        usable = bare.stored
        result = bare.refresh("--force", expect=None)
        [bundle] = set(bare.bundles)
        assert len(set(certs.fingerprints(bundle))) == len(certs.parse(bundle))
        if result.code:
            break

    assert result.code == 1
    assert all(part in result.err for part in (bare.first, "large", "--force --revoke"))
    bare.run()
    assert bare.files == usable
    assert bare.trusts(usable)

    bare.refresh("--force", "--revoke", rolling(bare).flag)
    assert set(bare.bundles) == {sandbox.secret()["ca.crt"]}
    assert bare.trusts(bare.stored)
