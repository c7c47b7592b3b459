"""A revocation needs proof that no pod depends on the trust that it removes."""

from datetime import datetime, timedelta, timezone

import pytest
from hook_release import SECRET, warned
from outside_issuer import fill_secret, issue
from server_clock import await_next_second
from trust import accepts
from workloads import (
    Workload,
    create_pod,
    report_loopback_address,
    report_running,
    rolling,
    select_pods,
    with_init_container,
    with_volume,
)

from harness import certs
from harness.api import VALIDATING
from harness.proxy import Hook

OURS = {
    "a volume": with_volume(secret={"secretName": SECRET}),
    "a projected volume": with_volume(projected={"sources": [{"secret": {"name": SECRET}}]}),
    "--service=": with_init_container("run", "--service=hook,two"),
    "--secret": with_init_container("run", "--service", "two", "--secret", SECRET),
    "--secret=": with_init_container("run", f"--secret={SECRET}", "--service=two"),
    "a container": {"containers": with_init_container("run", "--service=hook")["initContainers"]},
}
NOT_OURS = {
    "no sign": with_volume(emptyDir={}),
    "another volume": with_volume(secret={"secretName": "other-tls"}),
    "another service": with_init_container("run", "--service=two,hook"),
    "another secret": with_init_container("run", "--service=hook", "--secret=other-tls"),
    "another namespace": with_init_container("run", "--service=hook", "--secret-namespace=vault"),
    "no secret": with_init_container("run", "--service=hook", "--no-secret"),
}


def test_a_wrong_secret_does_not_revoke_what_the_restarted_pods_serve(live):
    workload = rolling(live)
    log = live.sibling().refresh("--secret=other-tls", "--force", "--revoke", workload.flag, expect=1).err
    assert all(word in log for word in ("Deployment", "other-tls"))
    assert live.writes == []
    assert live.trusts(live.files)


def test_a_wrong_secret_that_the_pods_mount_too_does_not_revoke_what_they_serve(live):
    both = with_volume(
        projected={"sources": [{"secret": {"name": name}} for name in (SECRET, "metrics-tls")]}
    )
    workload = rolling(live, pod_spec=both)
    log = live.sibling().refresh("--secret=metrics-tls", "--force", "--revoke", workload.flag, expect=1).err
    assert all(word in log for word in ("also uses", SECRET))
    assert live.writes == []


def test_pods_that_write_only_the_record_do_not_void_the_proof(live, sandbox):
    def roll(*arguments):
        workload.roll_at_once(*arguments)
        await_next_second()
        live.run("--renew-before=1d", "--cert-dir", live.cert_dir.with_name("new"), account=sandbox.admin)

    workload = Workload(sandbox)
    live.allow(*workload.rules)
    live.proxy.add(Hook("PATCH", f"/deployments/{workload.name}", times=None, after=roll))
    live.refresh("--force", "--revoke", workload.flag)

    assert live.rejects(live.files)
    assert live.record["renewBefore"]
    assert workload.generation == 2


@pytest.mark.parametrize("source", OURS)
def test_a_template_that_shows_our_secret_allows_a_revocation(live, source):
    live.refresh("--force", "--revoke", rolling(live, pod_spec=OURS[source]).flag)
    assert live.trusts(live.stored)
    assert live.rejects(live.files)


@pytest.mark.parametrize("source", NOT_OURS)
def test_a_template_that_does_not_show_our_secret_stops_a_revocation_before_any_write(live, source):
    log = live.refresh("--force", "--revoke", rolling(live, pod_spec=NOT_OURS[source]).flag, expect=1).err
    assert all(word in log for word in ("Deployment", SECRET))
    assert live.writes == []


def test_a_restart_alone_asks_nothing_of_the_template(live):
    workload = rolling(live, pod_spec=NOT_OURS["no sign"])
    live.refresh("--force", workload.flag)
    assert workload.generation == 2


@pytest.mark.parametrize("earlier", [[], ["--revoke"]], ids=["restart", "revocation"])
def test_a_stamp_from_before_a_restored_backup_is_no_proof(live, sandbox, proxy, earlier):
    workload = rolling(live)
    live.refresh("--force", workload.flag, *earlier)
    backup = sandbox.get("Secret", SECRET)
    sandbox.delete("Secret", SECRET)
    live.run()
    workload.end(workload.roll())
    sandbox.delete("Secret", SECRET)
    sandbox.create(backup | {"metadata": {key: backup["metadata"][key] for key in ("name", "annotations")}})
    trusted_at_restart = []
    proxy.add(
        Hook("PATCH", "/deployments/", before=lambda _: trusted_at_restart.append(live.trusts(live.files)))
    )

    live.refresh("--revoke", workload.flag)

    assert trusted_at_restart == [True]
    assert live.trusts(live.stored)
    assert live.rejects(live.files)


def test_an_older_pod_outside_the_named_workloads_keeps_the_trust_until_it_is_gone(live, sandbox):
    workload = rolling(live)
    stray = create_pod(sandbox, "canary", {"app": "canary"}, OURS["a volume"])
    report_running(sandbox, stray, datetime.now(timezone.utc) - timedelta(seconds=5))

    assert stray in live.refresh("--force", "--revoke", workload.flag, "--timeout", "3s", expect=1).err
    live.run("--cert-dir", live.cert_dir.with_name("later"))
    assert live.trusts(live.files, live.stored)

    sandbox.delete("Pod", stray)
    live.refresh("--force", "--revoke", workload.flag)
    assert live.rejects(live.files)


def test_finished_pods_and_those_of_another_secret_do_not_hold_a_revocation_up(live, sandbox):
    create_pod(sandbox, "done", {"app": "done"}, OURS["a volume"])
    sandbox.patch("Pod", "done", {"status": {"phase": "Succeeded"}}, "status")
    create_pod(sandbox, "neighbour", {"app": "neighbour"}, NOT_OURS["another volume"])
    live.refresh("--force", "--revoke", rolling(live).flag)
    assert live.rejects(live.files)


@pytest.mark.parametrize("source", OURS)
def test_with_no_way_to_get_proof_it_writes_nothing_and_names_the_pod(live, sandbox, source):
    create_pod(sandbox, "server", {"app": "hook"}, OURS[source])

    log = live.refresh("--force", "--revoke", expect=1).err

    assert all(word in log for word in (f"Pod {sandbox.namespace}/server", "--restart", "ProofMissing"))
    assert live.writes == []
    sandbox.await_admitted()


def test_one_flag_cuts_the_pods_off_and_needs_no_right_to_list_them(live, sandbox):
    create_pod(sandbox, "server", {"app": "hook"}, OURS["a volume"])
    flags = ("--force", "--revoke", "--cut-off-pods")
    account = live.printed_account(
        "refresh", *flags, without=[("pods", "list", []), ("services", "list", [])]
    )
    assert warned(live.refresh(*flags, account=account), "PodsCutOff")
    assert "x509" in sandbox.await_refused()
    assert "needs --revoke" in live.refresh("--cut-off-pods", expect=2).err


@pytest.mark.parametrize(("settle", "expect"), [("0s", 0), ("5s", 1)])
def test_a_pod_has_proof_if_it_was_created_more_than_settle_after_the_last_write(
    live, sandbox, settle, expect
):
    live.refresh("--force")
    await_next_second()
    create_pod(sandbox, "server", {"app": "hook"}, OURS["a volume"])
    live.refresh("--revoke", "--settle", settle, expect=expect)
    assert live.trusts(live.files) == bool(expect)


def test_a_pod_that_was_only_restarted_has_no_proof(live, sandbox):
    create_pod(sandbox, "server", {"app": "hook"}, OURS["--service="])
    live.refresh("--force")
    report_running(sandbox, "server", datetime.now(timezone.utc) + timedelta(minutes=1))
    live.refresh("--revoke", expect=1)
    assert live.trusts(live.files)


@pytest.fixture
def reachable(bare, sandbox, webhook):
    """A pod that mounts the Secret, and whose address is that of the test's webhook."""
    bare.name("validating", sandbox.validating())
    bare.run()
    webhook.serve(bare.files)
    spec = with_volume(secret={"secretName": SECRET})
    spec["containers"][0]["ports"] = [{"name": "tls", "containerPort": webhook.port}]
    report_loopback_address(sandbox, create_pod(sandbox, "server", {"app": "hook"}, spec))
    select_pods(sandbox, "hook", {"app": "hook"}, "tls")
    bare.printed_permissions = True
    return bare


@pytest.mark.parametrize("port", ["named", "numbered"])
def test_a_pod_has_proof_if_it_presents_the_current_certificate(reachable, sandbox, webhook, port):
    if port == "numbered":
        select_pods(sandbox, "hook", {"app": "hook"}, webhook.port)
    reachable.refresh("--force")
    reachable.refresh("--revoke", expect=1)
    assert reachable.trusts(reachable.files)

    webhook.serve(reachable.stored)
    reachable.refresh("--revoke")

    assert reachable.rejects(reachable.files)


def test_with_touch_pods_it_waits_for_the_pods_to_reload(reachable, webhook):
    process = reachable.start("refresh", "--force", "--revoke", "--touch-pods=app=hook")
    process.await_log("to present the current certificate")
    assert reachable.trusts(reachable.files)

    webhook.serve(reachable.stored)

    process.finish()
    assert reachable.rejects(reachable.files)


def test_touch_pods_is_no_way_to_get_proof_from_a_pod_that_does_not_answer(reachable, sandbox, proxy):
    select_pods(sandbox, "hook", {"app": "hook"}, 1)
    proxy.reset()
    reachable.refresh("--force", "--revoke", "--touch-pods=app=hook", expect=1)
    assert reachable.writes == []


def test_a_pod_behind_the_service_that_shows_no_secret_counts_too(live, sandbox):
    select_pods(sandbox, "hook", {"app": "hook"})
    create_pod(sandbox, "server", {"app": "hook"})
    assert "server" in live.refresh("--force", "--revoke", expect=1).err
    assert live.writes == []


@pytest.fixture
def company(fresh):
    """An install with --issuer ca. Returns the CA's certificate."""
    authority = certs.make("company", ca=True)
    fill_secret(fresh, "authority", authority)
    fresh.printed_permissions = True
    fresh.run("--issuer=ca", "--ca-secret=authority")
    fresh.proxy.reset()
    return authority.cert


@pytest.mark.parametrize("issuer", [[], ["--issuer=ca", "--ca-secret=authority"]], ids=["forgotten", "given"])
def test_a_mistyped_secret_does_not_remove_your_ca(fresh, company, issuer):
    assert (
        "Check --secret" in fresh.refresh("--secret=hook-tsl", "--force", "--revoke", *issuer, expect=1).err
    )
    assert fresh.writes == []
    assert fresh.bundles == [company]


def test_a_mistyped_secret_that_has_recorded_your_ca_does_not_remove_it_from_under_the_pods(
    fresh, sandbox, company
):
    select_pods(sandbox, "hook", {"app": "hook"})
    create_pod(sandbox, "server", {"app": "hook"}, OURS["a volume"])
    fresh.refresh("--secret=hook-tsl", "--issuer=ca", "--ca-secret=authority")
    assert "server" in fresh.refresh("--secret=hook-tsl", "--force", "--revoke", expect=1).err
    assert fresh.bundles == [company]


@pytest.mark.parametrize("flags", [["run"], ["refresh", "--force", "--revoke"]], ids=" ".join)
def test_a_run_with_no_secret_removes_only_a_ca_that_was_made_for_a_directory(fresh, sandbox, company, flags):
    """The first release's CAs, and those of `create`, name no Secret either."""
    fresh.tool.run(
        "create",
        "--kubeconfig",
        fresh.admin.kubeconfig,
        "--namespace",
        sandbox.namespace,
        "--secret-name=made",
        "--host=a",
    )
    before = company + sandbox.secret("made")["ca"]
    fresh.set_bundle(before)
    for _ in range(2):
        local = fresh.sibling("--host", sandbox.dns_name)
        local.command(*flags, "--cert-dir", local.cert_dir)
        assert fresh.bundles == [before + (local.cert_dir / "ca.crt").read_bytes()]


@pytest.mark.parametrize("had_workload", [False, True])
def test_the_ca_of_the_issuer_that_a_service_has_moved_to_stays(live, sandbox, had_workload):
    if had_workload:
        workload = rolling(live, pod_spec=OURS["a volume"])
        live.refresh(workload.flag)
        sandbox.patch("Deployment", "hook", {"spec": {"template": {"spec": NOT_OURS["another volume"]}}})
        workload.end(workload.roll())
    authority = certs.make("outside", ca=True)
    fill_secret(live, "other-tls", issue(live, authority), authority.cert)
    moved = live.sibling()
    moved.run("--issuer=external", "--secret=other-tls")

    result = live.tool.run("refresh", "--secret", SECRET, "--revoke", account=live.account)

    assert warned(result, "outside", "ForeignCa")
    assert live.trusts(moved.files)


def test_a_ca_that_we_never_recorded_goes_only_with_a_restart(live, sandbox):
    foreign = certs.make("another tool", ca=True).cert
    live.set_bundle(foreign + live.bundles[0])
    live.refresh("--force", "--revoke")
    assert live.bundles == [foreign + sandbox.secret()["ca.crt"]]

    live.refresh("--revoke", rolling(live).flag)

    assert live.bundles == [sandbox.secret()["ca.crt"]]
    assert {"CN=another tool"} < {entry["subject"] for entry in live.revocations}


@pytest.mark.parametrize("their_pod", [True, False], ids=["with a pod", "scaled to zero"])
def test_and_only_from_a_target_behind_whose_service_every_pod_has_proof(bare, sandbox, their_pod):
    entries = [sandbox.webhook(sandbox.client(service=name), name) for name in ("hook", "two")]
    bare.name("validating", sandbox.configuration(VALIDATING, entries))
    bare.run("--service=two")
    other = bare.sibling("--service=two,hook", "--secret=other-tls")
    other.run()
    for service in ("hook", "two"):
        select_pods(sandbox, service, {"app": service})
    if their_pod:
        create_pod(sandbox, "theirs", {"app": "two"}, NOT_OURS["another volume"])

    bare.refresh("--service=two", "--force", "--revoke", rolling(bare).flag)

    hook, two = bare.bundles
    assert hook == sandbox.secret()["ca.crt"]
    assert accepts(two, other.files, f"two.{sandbox.namespace}.svc")
    assert not accepts(two, bare.files, f"two.{sandbox.namespace}.svc")


def test_an_outside_issuers_older_ca_does_not_go_without_a_restart(fresh):
    for name in ("old", "new"):
        authority = certs.make(name, ca=True)
        fill_secret(fresh, SECRET, issue(fresh, authority), authority.cert)
        fresh.run("--issuer=external")
    assert "--restart" in fresh.refresh("--issuer=external", "--revoke", expect=1).err
    assert len(certs.parse(fresh.bundles[0])) == 2
    fresh.refresh("--issuer=external", "--revoke", "--cut-off-pods")
    assert fresh.bundles == [authority.cert]


def test_a_dry_run_goes_through_the_restart_and_the_removal(live, proxy):
    log = live.refresh("--force", "--revoke", rolling(live).flag, "--dry-run").err
    assert all(part in log for part in ("restarting", "listed", "removed 1 older CA"))
    assert proxy.writes == []


def test_pods_in_another_namespace_than_the_flags_name_are_not_taken_for_absent(live, sandbox):
    create_pod(sandbox, "server", {"app": "hook"}, OURS["a volume"])
    flags = ("--namespace=default", "--secret-namespace", sandbox.namespace, "--secret", SECRET)
    log = live.tool.run("refresh", *flags, "--force", "--revoke", account=live.admin, expect=1).err
    assert f"--namespace {sandbox.namespace}" in log
    assert live.writes == []


def test_a_secret_that_an_earlier_slip_made_is_not_revoked_in_place_of_the_real_one(live, sandbox):
    live.sibling().run("--secret=hook-cert")
    create_pod(sandbox, "server", {"app": "hook"}, with_volume(secret={"secretName": "hook-cert"}))
    live.proxy.reset()
    assert "Check --secret" in live.refresh("--force", "--revoke", expect=1).err
    assert live.writes == []


def test_revoking_in_a_second_step_under_the_same_ca_is_an_error(fresh, company):
    issuer = ("--issuer=ca", "--ca-secret=authority")
    fresh.refresh(*issuer, "--force")
    assert "nothing was revoked" in fresh.refresh(*issuer, "--revoke", expect=1).err
