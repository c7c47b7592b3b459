"""The Secret records what is installed, so that no run has to guess it."""

import json
import threading

import pytest
from backups import back_up, restore
from hook_release import KINDS, REVOCATIONS, SECRET, target_rule, warned
from outside_issuer import fill_secret
from server_clock import await_next_second
from trust import accepts
from workloads import rolling, with_volume

from harness import certs, objects
from harness.api import MUTATING, VALIDATING
from harness.sandbox import Sandbox

RECORD = "webhook-init/record"
BY_OUR_CA = ("--issuer=ca", "--ca-secret=authority")


def alone(release, command, *flags, **options):
    account = options.pop("account", release.admin)
    return release.tool.run(command, "--secret", SECRET, "--settle=0s", *flags, account=account, **options)


def edit_record(release, **fields):
    annotations = {RECORD: json.dumps(release.record | fields)}
    release.sandbox.patch("Secret", SECRET, {"metadata": {"annotations": annotations}})


def give_a_ca(release):
    authority = certs.make("company", ca=True)
    fill_secret(release, "authority", authority)
    release.allow(objects.rule("", "secrets", "get", ["authority"]))
    return authority


@pytest.fixture
def two_services(fresh, sandbox):
    """The validating configuration calls `hook`, and the mutating one calls `two`."""
    fresh.name("mutating", sandbox.configuration(MUTATING, [sandbox.webhook(sandbox.client(service="two"))]))
    fresh.server = ["--service=hook,two"]
    return fresh


def with_hook_only(release, command, *flags, **options):
    other = release.sibling("--service=hook")
    other.targets = release.targets[:1]
    return other.command(command, *flags, **({"account": release.admin} | options))


def two_trusts(release, pair):
    return accepts(release.bundles[1], pair, f"two.{release.sandbox.namespace}.svc")


# No guess about whose CA it is.


@pytest.mark.parametrize("flags", [["--secret=hook-cert"], None], ids=["with flags", "--secret alone"])
def test_a_forgotten_secret_flag_does_not_make_the_live_secret_look_like_a_backup(fresh, sandbox, flags):
    fresh.run("--secret=hook-cert", account=fresh.admin)
    fresh.webhook.serve(fresh.cert_dir)
    fresh.set_bundle(b"")
    fresh.refresh(account=fresh.admin)

    if flags:
        fresh.refresh(*flags, account=fresh.admin)
    else:
        fresh.tool.run("refresh", "--secret=hook-cert", "--settle=0s", account=fresh.admin)

    assert sandbox.secret("hook-cert")["tls.crt"] == fresh.files.cert
    sandbox.await_admitted()


def test_a_second_secret_for_a_service_does_not_take_it_out_of_our_renewals(two_services):
    two_services.run()
    once = two_services.sibling("--service=two")
    once.targets = two_services.targets[1:]
    once.refresh()

    with_hook_only(two_services, "refresh", "--force")

    assert two_trusts(two_services, two_services.stored)
    assert alone(two_services, "status").out.endswith("OK\n")


@pytest.mark.parametrize("command", ["run", "refresh"])
def test_pods_stay_trusted_when_first_the_secret_and_then_the_bundles_are_lost(live, sandbox, command):
    served = live.files
    sandbox.delete("Secret", SECRET)
    live.sibling().command(command)
    live.set_bundle(b"")

    live.refresh()

    assert live.trusts(served, live.stored)
    sandbox.await_admitted()


def test_only_a_lost_secret_takes_in_cas_and_only_its_own(live, sandbox):
    [ours] = live.bundles
    other = live.sibling()
    other.run("--secret=other-tls")
    backup = back_up(live)["Secret"]
    live.refresh("--force")
    restore(live, backup)
    live.refresh()
    assert sandbox.secret()["ca.crt"] == ours

    sandbox.delete("Secret", SECRET)
    live.refresh()

    assert len(certs.parse(sandbox.secret()["ca.crt"])) == 3
    assert not accepts(sandbox.secret()["ca.crt"], other.files, sandbox.dns_name)


def test_a_lost_secret_finds_the_services_and_targets_that_the_flags_leave_out(two_services, sandbox):
    two_services.run()
    sandbox.delete("Secret", SECRET)
    with_hook_only(two_services, "refresh")
    assert two_trusts(two_services, two_services.stored)
    assert two_trusts(two_services, two_services.files)


def test_a_renewal_finds_a_target_that_a_restored_record_lacks(live):
    backup = back_up(live)["Secret"]
    live.add("mutating")
    live.run()
    restore(live, backup)
    live.refresh("--force", named=False)
    assert live.trusts(live.files, live.stored)


def test_a_target_that_another_issuer_serves_does_not_hold_a_renewal_up(live, sandbox):
    theirs = certs.make("another issuer", ca=True).cert
    name = sandbox.mutating(bundle=theirs)
    live.refresh("--force")
    assert sandbox.bundles(MUTATING, name) == [theirs]


# --secret alone stands for the other flags.


def test_it_knows_the_issuer_even_after_a_run_that_forgot_it(fresh):
    authority = give_a_ca(fresh)
    fresh.run(*BY_OUR_CA)
    fresh.refresh()

    alone(fresh, "refresh", "--force")

    assert fresh.stored != fresh.files
    assert fresh.bundles == [authority.cert]
    assert fresh.trusts(fresh.stored)


@pytest.mark.parametrize(
    "flags", [["--renew-before=10d"], ["--validity=90d", "--renew-before=80d"], ["--validity=20y"]]
)
def test_it_knows_when_the_certificate_is_due(live, flags):
    live.refresh(*flags)
    report = json.loads(alone(live, "status", "--output=json").out)
    assert report["certificate"]["renewAt"] == live.status(*flags)["certificate"]["renewAt"]


def test_a_recorded_renew_before_does_not_outlast_its_validity(fresh):
    fresh.run("--validity=1y", "--renew-before=200d")
    fresh.refresh("--validity=90d")
    fresh.proxy.reset()
    alone(fresh, "refresh")
    assert fresh.writes == []


def test_pods_with_different_settings_do_not_write_the_record_in_turns(fresh):
    turns = ["--renew-before=10d", "--renew-before=20d"]
    fresh.run(turns[0])
    fresh.proxy.reset()
    for flag in turns:
        fresh.run(flag)
    assert fresh.writes == []


def test_it_knows_the_workload(live):
    workload = rolling(live)
    live.refresh(workload.flag)

    alone(live, "refresh", "--force", "--revoke", account=live.account)

    assert workload.generation == 2
    assert live.rejects(live.files)


def test_a_workload_that_does_not_use_the_secret_is_neither_recorded_nor_restarted(live):
    other = rolling(live, name="other", pod_spec=with_volume(emptyDir={}))
    live.refresh(other.flag)
    assert "workloads" not in live.record

    edit_record(live, workloads=["Deployment/other", "Deployment/gone"])
    result = alone(live, "refresh", "--force")

    assert other.generation == 2
    assert warned(result, "gone", "--forget deployment/gone")


def test_it_knows_the_selector(bare, sandbox):
    labels = {"release": sandbox.namespace}
    bare.add("validating", labels=labels)
    bare.run(f"--selector=release={sandbox.namespace}", named=False, account=bare.admin)
    bare.add("mutating", labels=labels)

    assert "BundleEmpty" in alone(bare, "status", expect=3).out
    alone(bare, "refresh")

    assert bare.trusts(bare.files)


def test_writing_only_the_record_leaves_the_time_of_the_data_alone(live, sandbox):
    def data_times():
        entries = sandbox.get("Secret", SECRET)["metadata"]["managedFields"]
        return {each["manager"]: each["time"] for each in entries if "f:data" in each["fieldsV1"]}

    live.refresh("--force")
    before = data_times()
    await_next_second()
    live.refresh("--renew-before=1d")
    assert live.record["renewBefore"]
    assert data_times() == before


# It only grows.


def test_an_absent_target_stays_recorded_and_is_filled_when_it_returns(live, sandbox):
    name = live.add("mutating")
    live.run()
    sandbox.delete(MUTATING, name)

    live.refresh("--force", named=False)
    assert alone(live, "status").out.endswith("OK\n")
    sandbox.mutating()
    alone(live, "refresh")

    assert live.trusts(live.files, live.stored)


def test_the_absent_targets_are_bounded(live):
    edit_record(live, targets=[f"crd/gone-{number}.example.com" for number in range(260)])
    alone(live, "refresh")
    assert len(live.record["targets"]) == 1 + 256
    assert f"validating/{live.first}" in live.record["targets"]


@pytest.mark.parametrize("state", ["exists", "is gone", "calls another Service"])
def test_only_a_target_that_exists_and_cannot_be_written_stops_a_promotion(live, sandbox, state):
    narrow = live.account
    name = live.add("mutating")
    live.run()
    if state == "is gone":
        sandbox.delete(MUTATING, name)
    if state == "calls another Service":
        sandbox.patch(
            MUTATING,
            name,
            [{"op": "add", "path": "/webhooks/0/clientConfig/service/name", "value": "theirs"}],
        )

    log = live.refresh("--force", named=False, account=narrow, expect=int(state == "exists")).err

    assert (live.stored == live.files) == (state == "exists")
    assert (f"cannot patch {MUTATING} {name}" in log) == (state == "exists")
    assert f"mutating/{name}" in live.record["targets"]


def test_a_renewal_that_cannot_tell_warns_and_goes_on(live):
    narrow = live.account_with(live.rules, revokes=False)
    name = live.add("mutating")
    live.run()
    assert warned(live.refresh("--force", named=False, account=narrow), name, "TargetForbidden")
    assert live.stored != live.files
    assert f"mutating/{name}" in live.record["targets"]


def test_targets_that_keep_appearing_do_not_put_a_promotion_off_for_ever(bare, sandbox):
    def create_targets():
        while not done.wait(0.3):
            sandbox.mutating(name=f"late-{next(numbers)}", labels=labels)

    labels, done, numbers = {"release": sandbox.namespace}, threading.Event(), iter(range(1000))
    selector = f"--selector=release={sandbox.namespace}"
    bare.add("validating", labels=labels)
    bare.run(selector, account=bare.admin)
    creator = threading.Thread(target=create_targets)
    creator.start()
    try:
        bare.refresh(selector, "--force", "--settle", "1s", "--timeout", "20s", account=bare.admin)
    finally:
        done.set()
        creator.join()
    assert bare.stored != bare.files
    assert bare.trusts(bare.files, bare.stored)


def test_a_forgotten_target_is_left_out_until_a_flag_names_it(live):
    narrow = live.account
    name = live.add("mutating")
    live.run()

    assert warned(
        alone(live, "refresh", f"--forget=mutating/{name}", account=narrow), name, "TargetForgotten"
    )
    alone(live, "refresh", "--force", account=narrow)
    assert live.record["targets"] == [f"validating/{live.first}"]
    assert live.trust_in(live.stored) == {True, False}

    live.refresh()
    assert live.trusts(live.stored)
    assert "forgottenTargets" not in live.record


def test_a_name_that_only_a_bundle_remembers_stays_forgotten(live, sandbox):
    backup = back_up(live)
    two = sandbox.configuration(MUTATING, [sandbox.webhook(sandbox.client(service="two"))])
    live.run("--service=two", "--mutating", two, account=live.admin)
    restore(live, backup["Secret"])

    live.refresh("--force", "--forget=service/two", account=live.admin)
    live.refresh("--force", account=live.admin)

    assert not any(name.startswith("two") for name in certs.names(live.stored.cert))
    assert live.record["forgottenNames"] == [f"two.{sandbox.namespace}.svc"]


@pytest.mark.parametrize("item", ["service/two", "host/two.{}.svc"])
def test_a_forgotten_service_leaves_the_record_and_the_next_certificate(two_services, sandbox, item):
    two_services.run()
    before = two_services.bundles[1]
    alone(two_services, "refresh", "--forget", item.format(sandbox.namespace))
    with_hook_only(two_services, "run")

    alone(two_services, "refresh", "--force")

    assert f"two.{sandbox.namespace}.svc" not in certs.names(two_services.stored.cert)
    assert ("two" in two_services.record["names"]) == item.startswith("host")
    assert two_services.bundles[1] == before


def test_a_revocation_still_reaches_what_was_forgotten(two_services, sandbox):
    two_services.run()
    alone(two_services, "refresh", "--forget=service/two", f"--forget=mutating/{two_services.targets[1][1]}")
    alone(two_services, "refresh", "--force", "--revoke")
    assert two_services.bundles[1] == b""


def test_a_workload_and_the_selector_can_be_forgotten(live):
    workload = rolling(live)
    live.refresh(workload.flag, "--selector=a=b", "--ignore-missing", account=live.admin)
    assert {"workloads", "selector"} <= live.record.keys()
    alone(live, "refresh", "--forget=deployment/hook,selector")
    assert not {"workloads", "selector"} & live.record.keys()


def test_forgetting_what_is_not_recorded_is_said(live):
    assert warned(alone(live, "refresh", "--forget=service/tow"), "service/tow", "SuspiciousFlag")
    assert live.writes == []


@pytest.mark.parametrize("item", ["service/hook", "validating/{}", "secret/hook-tls", "hook"])
def test_forgetting_what_a_flag_names_or_what_is_never_recorded_is_wrong_usage(live, item):
    assert "--forget" in live.refresh("--forget", item.format(live.first), account=live.admin, expect=2).err
    assert live.writes == []


# It is no authority.


@pytest.mark.parametrize("edit", ["the record", "a Secret with no record"])
@pytest.mark.parametrize("flags", [[], ["--force"], ["--force", "--revoke", "--cut-off-pods"]], ids=" ".join)
def test_an_edited_secret_does_not_reach_another_namespaces_webhook(live, sandbox, api, scratch, edit, flags):
    with Sandbox(api, scratch) as victim:
        theirs = certs.make("their CA", ca=True).cert
        name = victim.validating(bundle=theirs, name="victim")
        live.set_secret_data(live.secret_data(names=[sandbox.dns_name, victim.dns_name]))
        edit_record(live, names=[sandbox.dns_name, victim.dns_name], targets=[f"validating/{name}"])
        if edit != "the record":
            annotations = {RECORD: None, "webhook-init/targets": f"validating/{name}"}
            sandbox.patch("Secret", SECRET, {"metadata": {"annotations": annotations}})

        log = alone(live, "refresh", "--issuer=self-signed", *flags, expect=1).err

        assert all(word in log for word in (victim.dns_name, "TargetOutOfReach"))
        assert victim.bundles(VALIDATING, name) == [theirs]


@pytest.mark.parametrize("holds_our_ca", [True, False])
def test_a_url_is_reached_only_if_it_holds_a_ca_that_names_the_secret(bare, sandbox, holds_our_ca):
    bare.server = ["--host=hook.example.com", "--secret", SECRET]
    bare.name(
        "validating",
        sandbox.configuration(VALIDATING, [sandbox.webhook({"url": "https://hook.example.com/"})]),
    )
    bare.run()
    if not holds_our_ca:
        bare.set_bundle(certs.make("their CA", ca=True).cert)

    alone(bare, "refresh", "--force", expect=0 if holds_our_ca else 1)

    assert accepts(bare.bundles[0], bare.stored, "hook.example.com") == holds_our_ca
    bare.refresh()
    assert accepts(bare.bundles[0], bare.stored, "hook.example.com")


def test_your_ca_signs_no_name_that_only_the_record_has(fresh):
    give_a_ca(fresh)
    fresh.run(*BY_OUR_CA)
    edit_record(fresh, names=[*fresh.record["names"], "bank.example.com"])
    alone(fresh, "refresh", "--force")
    assert certs.names(fresh.stored.cert) == certs.names(fresh.files.cert)


def test_a_record_cannot_name_a_ca_that_has_not_signed_the_certificate(live):
    give_a_ca(live)
    edit_record(live, issuer="ca", caSecret="authority")
    assert "RecordInsufficient" in alone(live, "refresh", "--force", expect=1).err
    assert live.stored == live.files


# Its format.


@pytest.mark.parametrize(
    "text",
    ["{", "[]", "{}", '{"secret": "a/b", "names": "hook"}', '{"secret": "a/b", "workloads": ["Pod/x"]}'],
)
def test_an_unreadable_record_is_an_error_that_does_not_stop_a_repair(live, sandbox, text):
    sandbox.patch("Secret", SECRET, {"metadata": {"annotations": {RECORD: text}}})
    live.set_bundle(b"")

    for command in ("refresh", "run", "status"):
        error = json.loads(live.command(command, "--log-format=json", expect=1).err.splitlines()[-1])
        assert error["reason"] == "RecordInvalid"
        assert "remove it" in error["remedy"]

    assert live.trusts(live.files)
    assert sandbox.get("Secret", SECRET)["metadata"]["annotations"][RECORD] == text
    sandbox.patch("Secret", SECRET, {"metadata": {"annotations": {RECORD: None}}})
    alone(live, "refresh", "--force")


def test_a_later_releases_fields_are_kept(live):
    edit_record(live, usages=["client auth"])
    live.refresh("--force")
    assert live.record["usages"] == ["client auth"]


def test_it_has_the_end_of_each_certificate(live):
    live.refresh("--force", "--validity=30d")
    assert live.record["certificates"] == [
        {
            "fingerprint": certs.fingerprints(pair.cert)[0][:16],
            "notAfter": f"{certs.parse(pair.cert)[0].not_valid_after:%FT%TZ}",
        }
        for pair in (live.files, live.stored)
    ]


@pytest.mark.parametrize("command", ["run", "refresh"])
def test_a_rerun_writes_nothing_and_sends_four_reads(live, proxy, command):
    live.add("mutating")
    live.refresh("--force", "--revoke")
    proxy.reset()
    live.command(command)
    assert [request.method for request in proxy.requests] == ["GET"] * 4


def test_uninstall_names_what_still_uses_the_secret(two_services):
    two_services.run()
    result = two_services.tool.run("uninstall", "--secret", SECRET, account=two_services.admin)
    for flag, name in two_services.targets:
        assert warned(result, f"{KINDS[flag]} {name}", "TargetLeftBehind")


def test_uninstall_names_a_recorded_target_that_it_may_not_read(live, sandbox):
    account = sandbox.account(
        [objects.rule("", "secrets", "get delete", [SECRET])], [target_rule("crd", "get")]
    )
    assert warned(live.tool.run("uninstall", "--secret", SECRET, account=account), live.first, "may not read")


def test_a_target_is_recorded_before_it_comes_to_depend_on_us(live, sandbox):
    name = live.add("mutating")
    live.refresh("--validating", sandbox.unique("absent"), "--crd=unreadable.example.com", expect=1)
    assert live.trusts(live.files)
    assert f"mutating/{name}" in live.record["targets"]


def test_but_a_secret_that_cannot_be_written_does_not_stop_that_repair(live):
    live.add("mutating")
    live.refresh(account=live.account_with([objects.rule("", "secrets", "get", [SECRET])]), expect=1)
    assert live.trusts(live.files)


def test_a_restored_secret_gets_back_a_service_that_was_added_since(fresh, sandbox):
    fresh.run()
    backup = back_up(fresh)["Secret"]
    fresh.name("mutating", sandbox.configuration(MUTATING, [sandbox.webhook(sandbox.client(service="two"))]))
    fresh.refresh("--service=two", "--force", "--revoke")
    restore(fresh, backup)
    alone(fresh, "refresh")
    assert two_trusts(fresh, fresh.stored)


def test_a_revoked_ca_leaves_a_forgotten_service_although_the_secret_still_holds_it(two_services, sandbox):
    two_services.run()
    [first_ca] = set(two_services.bundles)
    alone(two_services, "refresh", "--forget=service/two")
    entry = {certs.key_id(first_ca): json.dumps({"hosts": [f"two.{sandbox.namespace}.svc"]})}
    labels = {"app.kubernetes.io/managed-by": "webhook-init"}
    sandbox.create(objects.new("ConfigMap", REVOCATIONS, labels, data=entry))
    alone(two_services, "refresh")
    assert two_services.bundles == [first_ca, b""]


def test_your_ca_signs_no_name_from_somebody_elses_public_certificate(fresh):
    authority = give_a_ca(fresh)
    fresh.run(*BY_OUR_CA)
    fresh.set_secret_data({"next.crt": certs.make("bank", ["bank.example.com"], issuer=authority).cert})
    fresh.refresh(*BY_OUR_CA)
    assert fresh.stored != fresh.files
    assert certs.names(fresh.stored.cert) == certs.names(fresh.files.cert)


def test_naming_a_configuration_does_not_give_the_record_its_other_urls(live, sandbox):
    theirs = sandbox.webhook({"url": "https://theirs.example.com/"}, "theirs")
    sandbox.patch(VALIDATING, live.first, [{"op": "add", "path": "/webhooks/-", "value": theirs}])
    edit_record(live, names=[*live.record["names"], "theirs.example.com"])
    assert "TargetOutOfReach" in live.refresh(expect=1).err
    assert live.bundles[1] == b""
