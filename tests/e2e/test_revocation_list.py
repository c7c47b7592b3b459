"""A revocation reaches every caBundle, and no restore or rollback undoes it."""

from contextlib import nullcontext

import pytest
from backups import back_up, restore
from hook_release import REVOCATION_RULES, REVOCATIONS, SECRET, warned
from outside_issuer import fill_secret, issue
from server_clock import await_next_second
from workloads import (
    create_pod,
    report_loopback_address,
    rolling,
    select_pods,
    with_init_container,
    with_volume,
)

from harness import certs, objects, wait
from harness.api import MUTATING
from harness.proxy import Hook

REVOKE = ("--force", "--revoke")
MOUNT = with_volume(secret={"secretName": SECRET})
ISSUERS = {
    "self-signed": (),
    "ca": ("--issuer=ca", "--ca-secret=authority"),
    "external": ("--issuer=external",),
    "cert-manager": ("--issuer=cert-manager", "--issuer-ref=Issuer/company", "--secret", SECRET),
}
RESTORES = {
    "the configurations": ["validating", "mutating"],
    "the Secret, and one bundle is emptied": ["Secret"],
    "everything": ["Secret", "validating", "mutating"],
}


def reasons(report, kind="problemDetails"):
    return {each["reason"] for each in report[kind]}


def replace_ca(release, issuer):
    """An outside issuer also renews the certificate."""
    authority = certs.make("company", ca=True)
    fill_secret(release, "authority", authority)
    if issuer == "external":
        fill_secret(release, SECRET, issue(release, authority), authority.cert)
    if issuer == "cert-manager":
        release.sandbox.api.apply(
            objects.new("Issuer", "company", spec={"ca": {"secretName": "authority"}}),
            release.sandbox.namespace,
        )
        if release.sandbox.find("Secret", SECRET):
            release.sandbox.delete("Secret", SECRET)
            wait.until(lambda: release.sandbox.find("Secret", SECRET), "cert-manager to renew")


def revoked_install(release, issuer):
    """Returns the workload, the leaked pair, and a backup from before the revocation."""
    release.add("mutating")
    release.printed_permissions = True
    workload = rolling(release, pod_spec=MOUNT)
    replace_ca(release, issuer)
    release.run(*ISSUERS[issuer])
    backup, leaked = back_up(release), release.stored
    replace_ca(release, issuer)
    force = ["--force"] if issuer in ("self-signed", "ca") else []
    release.refresh(*ISSUERS[issuer], *force, "--revoke", workload.flag)
    assert release.rejects(leaked)
    return workload, leaked, backup


@pytest.mark.usefixtures("cert_manager_crds")
@pytest.mark.parametrize("restored", RESTORES)
@pytest.mark.parametrize("issuer", ISSUERS)
def test_no_restore_undoes_a_revocation(fresh, request, issuer, restored):
    controller = request.getfixturevalue("cert_manager") if issuer == "cert-manager" else None
    flags = ISSUERS[issuer]
    workload, leaked, backup = revoked_install(fresh, issuer)
    served = fresh.stored
    # It would issue again in the moment between the Secret's deletion and its restore.
    with controller.stopped() if controller else nullcontext():
        restore(fresh, *(backup[part] for part in RESTORES[restored]))
    if "emptied" in restored:
        fresh.set_bundle(b"")

    assert reasons(fresh.status(*flags, expect=3)) & {"RevokedCaTrusted", "CertificateRevoked"}
    if "Secret" in RESTORES[restored] and issuer in ("external", "cert-manager"):
        # Only its issuer can replace the certificate.
        log = fresh.refresh(*flags, workload.flag, expect=1).err
        assert all(word in log for word in ("CertificateRevoked", "new CA"))
        replace_ca(fresh, issuer)
    fresh.refresh(*flags, workload.flag)

    assert fresh.rejects(leaked)
    assert fresh.trusts(fresh.stored)
    assert (fresh.stored == served) == (restored == "the configurations")
    assert not reasons(fresh.status(*flags))


def test_a_ca_that_only_a_bundle_brings_back_goes_at_once_with_no_proof_and_no_restart(fresh):
    workload, leaked, backup = revoked_install(fresh, "self-signed")
    restore(fresh, backup["validating"])
    assert warned(fresh.run(), "RevokedCaTrusted")
    assert "RevokedCaTrusted" in fresh.tool.run("status", "--all", account=fresh.admin, expect=3).out

    fresh.refresh()

    assert fresh.rejects(leaked)
    assert workload.generation == 2


def test_a_restored_secret_keeps_its_pods_trusted_until_they_have_proof(fresh):
    workload, leaked, backup = revoked_install(fresh, "self-signed")
    restore(fresh, *backup.values())

    log = fresh.refresh("--touch-pods=app=hook", expect=1).err

    assert all(word in log for word in (workload.pod, "--restart", "ProofMissing"))
    assert fresh.trusts(leaked, fresh.stored)
    assert fresh.stored != leaked
    assert "RevokedCaTrusted" in reasons(fresh.status(expect=3))


def test_a_pod_that_starts_on_a_restored_secret_gets_a_new_certificate(live):
    backup, leaked = back_up(live), live.stored
    live.refresh(*REVOKE)
    served = live.stored
    restore(live, backup["Secret"])

    assert "CertificateRevoked" in live.run().err

    assert live.files not in (leaked, served)
    assert live.trusts(served, live.files)
    assert live.rejects(leaked)


def test_a_restored_certificate_is_not_said_to_stay_trusted(live):
    backup = back_up(live)
    live.refresh(*REVOKE)
    restore(live, *backup.values())
    assert not warned(live.refresh(), "PodsOutdated")
    assert live.rejects(live.files)


def test_a_mistyped_secret_cuts_no_pod_off_even_in_an_emergency(live):
    live.proxy.reset()
    log = live.refresh("--secret=hook-tsl", *REVOKE, "--cut-off-pods", account=live.admin, expect=1).err
    assert all(word in log for word in ("Check --secret", SECRET))
    assert live.writes == []


def test_a_lost_secret_does_not_take_in_a_revoked_ca(live, sandbox):
    backup = back_up(live)
    live.refresh(*REVOKE)
    restore(live, backup["validating"])
    sandbox.delete("Secret", SECRET)
    live.refresh()
    assert live.rejects(live.files)
    assert len(certs.parse(sandbox.secret()["ca.crt"])) == 1


def test_restoring_a_backup_from_before_an_ordinary_renewal_fails_nothing(live):
    workload = rolling(live)
    backup = back_up(live)
    live.refresh("--force", workload.flag)
    renewed = live.stored
    live.refresh(workload.flag)
    restore(live, backup["Secret"])
    assert live.trusts(live.stored)
    live.refresh(workload.flag)
    assert live.trusts(live.stored, renewed)


def test_a_rollback_to_a_charts_own_certificate_does_not_bring_its_ca_back(fresh):
    """As `helm rollback` does for a chart that rendered its Secret and caBundle with genCA."""
    leaked = fresh.seed(fresh.secret_data())
    backup = back_up(fresh)
    workload = rolling(fresh, pod_spec=MOUNT)
    fresh.refresh(*REVOKE, workload.flag)
    restore(fresh, *backup.values())

    fresh.refresh(workload.flag)

    assert fresh.rejects(leaked)
    assert fresh.trusts(fresh.stored)


def test_a_wrong_entry_causes_a_renewal_and_cuts_no_pod_off(live, sandbox):
    workload = rolling(live)
    entry = {certs.key_id(sandbox.secret()["ca.crt"]): "added by hand"}
    labels = {"app.kubernetes.io/managed-by": "webhook-init"}
    sandbox.create(objects.new("ConfigMap", REVOCATIONS, labels, data=entry))

    live.refresh(expect=1)
    assert live.stored != live.files
    assert live.trusts(live.files, live.stored)

    live.refresh(workload.flag)
    assert live.rejects(live.files)


def test_the_list_only_grows_and_uninstall_leaves_it(live, sandbox):
    subjects = []
    for _ in range(2):
        subjects.append(certs.parse(sandbox.secret()["ca.crt"])[0].subject.rfc4514_string())
        live.refresh(*REVOKE)
    live.command("uninstall", account=live.admin)
    assert sorted(entry["subject"] for entry in live.revocations) == sorted(subjects)
    assert "ownerReferences" not in sandbox.get("ConfigMap", REVOCATIONS)["metadata"]


@pytest.mark.parametrize("secret", ["kept", "deleted"])
def test_a_ca_that_still_signs_is_never_listed(fresh, secret):
    fresh.printed_permissions = True
    replace_ca(fresh, "ca")
    fresh.run(*ISSUERS["ca"])
    if secret == "deleted":
        fresh.sandbox.delete("Secret", SECRET)
    assert "CaStillSigns" in fresh.refresh(*ISSUERS["ca"], *REVOKE, rolling(fresh).flag, expect=1).err
    assert fresh.revocations == []
    assert fresh.trusts(fresh.stored)


def test_a_lasting_ca_is_revoked_for_our_services_only(fresh, sandbox):
    fresh.printed_permissions = True
    replace_ca(fresh, "ca")
    neighbour = fresh.sibling("--service=two")
    neighbour.targets = [
        ("mutating", sandbox.configuration(MUTATING, [sandbox.webhook(sandbox.client(service="two"))]))
    ]
    for release in (fresh, neighbour):
        release.run(*ISSUERS["ca"])
    company = neighbour.bundles

    fresh.refresh(*REVOKE)
    neighbour.set_bundle(b"")
    neighbour.refresh(*ISSUERS["ca"])

    assert fresh.rejects(fresh.files)
    assert neighbour.bundles == company
    # Going back would trust the leaked key again, but must not keep a pod from starting.
    assert "CertificateRevoked" in fresh.refresh(*ISSUERS["ca"], expect=1).err
    assert warned(fresh.sibling().run(*ISSUERS["ca"]), "revoked")
    assert fresh.rejects(fresh.files)


# It looks everywhere.


@pytest.mark.parametrize("may_list", [True, False])
def test_a_recorded_target_that_the_account_may_not_write_stops_it_before_any_write(live, proxy, may_list):
    narrow = live.account_with(live.rules, revokes=may_list)
    name = live.add("mutating")
    live.run()
    proxy.reset()

    log = live.refresh(*REVOKE, named=False, account=narrow, expect=1).err

    assert (name if may_list else 'verbs: ["list"]') in log
    assert live.writes == []
    assert f"mutating/{name}" in live.record["targets"]


@pytest.mark.parametrize("kind", ["mutating", "crd", "apiservice"])
@pytest.mark.parametrize("record", ["is from before", "is missing"])
def test_a_target_that_the_record_lacks_is_found(live, sandbox, kind, record):
    live.add(kind, bundle=live.bundles[0])
    if record == "is missing":
        gone = dict.fromkeys(["webhook-init/record", "webhook-init/targets"])
        sandbox.patch("Secret", SECRET, {"metadata": {"annotations": gone}})

    live.tool.run("refresh", "--secret", SECRET, *REVOKE, "--settle=0s", account=live.account)

    assert live.rejects(live.files)
    assert live.trusts(live.stored)


def test_a_target_that_lacks_the_label_is_found(bare, sandbox):
    selector = f"--selector=release={sandbox.namespace}"
    bare.printed_permissions = True
    bare.add("validating", labels={"release": sandbox.namespace})
    bare.run(selector, named=False)
    bare.add("mutating", bundle=bare.bundles[0])

    bare.refresh(selector, *REVOKE, named=False)

    assert bare.rejects(bare.files)
    assert bare.trusts(bare.stored)


def test_a_target_that_is_created_during_the_rollout_is_found(live, sandbox, proxy):
    workload = rolling(live)
    proxy.add(Hook("PATCH", "/configmaps/", before=lambda _: live.add("mutating", bundle=live.bundles[0])))
    live.refresh(*REVOKE, workload.flag, account=live.admin)
    assert [flag for flag, _ in live.targets] == ["validating", "mutating"]
    assert live.rejects(live.files)


def test_an_outside_renewal_under_the_same_ca_is_said_to_revoke_nothing(fresh):
    authority = certs.make("company", ca=True)
    fill_secret(fresh, SECRET, issue(fresh, authority), authority.cert)
    fresh.run("--issuer=external")
    workload = rolling(fresh, pod_spec=MOUNT)
    await_next_second()
    fill_secret(fresh, SECRET, issue(fresh, authority), authority.cert)

    log = fresh.refresh("--issuer=external", "--revoke", workload.flag, expect=1).err

    assert all(word in log for word in ("nothing was revoked", "new CA", "CaStillSigns"))
    assert fresh.revocations == []


def test_an_outside_issuers_revoked_ca_is_found_in_a_target_that_no_flag_names(fresh):
    _, leaked, backup = revoked_install(fresh, "external")
    restore(fresh, backup["mutating"])
    fresh.refresh("--issuer=external", "--validating", fresh.first, named=False, account=fresh.admin)
    assert fresh.rejects(leaked)


@pytest.mark.parametrize("is_served", [False, True])
@pytest.mark.parametrize("issuer", ["self-signed", "ca"])
def test_a_revoked_ca_is_found_for_a_service_that_the_lost_record_had(fresh, sandbox, issuer, is_served):
    extra = sandbox.configuration(MUTATING, [sandbox.webhook(sandbox.client(service="extra"))])
    flags = (*ISSUERS[issuer], "--service=extra", f"--mutating={extra}")
    fresh.printed_permissions = True
    workload = rolling(fresh, pod_spec=MOUNT)
    replace_ca(fresh, issuer)
    fresh.run(*flags)
    backup = sandbox.get(MUTATING, extra)
    leaked = set(certs.fingerprints(sandbox.secret()["ca.crt"]))
    replace_ca(fresh, issuer)
    fresh.refresh(*flags, *REVOKE, workload.flag)
    sandbox.delete("Secret", SECRET)
    fresh.run(*ISSUERS[issuer])
    restore(fresh, backup)
    if is_served:
        # The Service has moved to a pod that we know nothing about.
        select_pods(sandbox, "extra", {"app": "other"})
        create_pod(sandbox, "other", {"app": "other"})
    # Nobody else can have a certificate from a CA that we made.
    stays = is_served and issuer == "ca"

    for _ in range(2):
        log = fresh.refresh(*ISSUERS[issuer], account=fresh.admin, expect=int(stays)).err
        assert ("ProofMissing" in log) == stays
        assert leaked.isdisjoint(certs.fingerprints(sandbox.bundles(MUTATING, extra)[0])) != stays
    if stays:
        fresh.webhook.serve(fresh.stored)
        select_pods(sandbox, "extra", {"app": "other"}, fresh.webhook.port)
        report_loopback_address(sandbox, "other")
        fresh.refresh(*ISSUERS[issuer], account=fresh.admin)
        assert leaked.isdisjoint(certs.fingerprints(sandbox.bundles(MUTATING, extra)[0]))


class SecondService:
    """A Service and a configuration that a release serves for a while, and a backup of that configuration."""

    def __init__(self, release):
        self.release, self.sandbox = release, release.sandbox
        webhook = self.sandbox.webhook(self.sandbox.client(service="extra"))
        self.name = self.sandbox.configuration(MUTATING, [webhook])
        release.printed_permissions = True
        release.run()
        self.earlier_secret = back_up(release)["Secret"]
        release.run("--service=extra", f"--mutating={self.name}")
        self.backup = self.sandbox.get(MUTATING, self.name)
        self.leaked = set(certs.fingerprints(self.sandbox.secret()["ca.crt"]))

    def refresh(self, *flags):
        self.release.refresh(*flags, account=self.release.admin)

    def forget(self):
        self.refresh("--forget=service/extra", f"--forget=mutating/{self.name}")

    def delete(self):
        self.sandbox.delete(MUTATING, self.name)

    def revoke(self):
        self.refresh(*REVOKE)

    def lose_secret(self):
        self.sandbox.delete("Secret", SECRET)
        self.release.run()

    def restore_earlier_secret(self):
        restore(self.release, self.earlier_secret)

    def holds_leaked_ca(self):
        return not self.leaked.isdisjoint(certs.fingerprints(self.sandbox.bundles(MUTATING, self.name)[0]))

    def restore_after(self, steps):
        for step in steps.split():
            getattr(self, step)()
        restore(self.release, self.backup)
        assert self.holds_leaked_ca()


@pytest.mark.parametrize(
    "steps",
    [
        "forget revoke",
        "forget delete revoke",
        "revoke forget",
        "restore_earlier_secret revoke",
        "delete revoke restore_earlier_secret",
        "lose_secret revoke",
        "delete lose_secret revoke",
        "delete revoke lose_secret",
        "revoke lose_secret revoke",
    ],
)
def test_a_revoked_ca_is_found_in_a_target_that_has_left_the_record(fresh, steps):
    second = SecondService(fresh)
    second.restore_after(steps)
    second.refresh()
    assert not second.holds_leaked_ca()


def test_a_refresh_that_may_not_search_for_a_revoked_ca_says_so(fresh):
    second = SecondService(fresh)
    narrow = fresh.account_with([*fresh.rules, *REVOCATION_RULES], revokes=False)
    warning = "a revoked CA may be back"
    assert warning not in fresh.refresh(account=narrow).err
    second.restore_after("forget revoke")
    assert fresh.refresh(account=narrow).err.count(warning) == 1


def test_expected_failure_a_target_that_the_revocation_could_not_know_of(fresh):
    """Nothing shows that this record is a backup, so only a search in every rerun would find the target."""
    second = SecondService(fresh)
    second.restore_after("delete restore_earlier_secret revoke")
    second.refresh()
    assert second.holds_leaked_ca()
    second.refresh("--revoke")
    assert not second.holds_leaked_ca()


def test_a_retry_of_an_outside_revocation_succeeds(fresh):
    workload, _, _ = revoked_install(fresh, "external")
    fresh.proxy.reset()
    fresh.refresh("--issuer=external", "--revoke", workload.flag)
    assert fresh.writes == []


def test_a_revocation_after_a_rename_names_the_old_secrets_policy(fresh, sandbox):
    fresh.run("--secret=old-tls", account=fresh.admin)
    workload = rolling(fresh)

    result = fresh.refresh(*REVOKE, workload.flag)

    assert warned(result, f"webhook-init.{sandbox.namespace}.old-tls.keep-from-secret", "RevokedCaStored")
    assert fresh.rejects(fresh.files)
    # A rollback to the old name then renews, and does not publish the revoked CA.
    leaked = fresh.files
    fresh.run("--secret=old-tls", account=fresh.admin)
    assert fresh.rejects(leaked)
    assert fresh.trusts(fresh.files)


# A deleted Secret.


@pytest.mark.parametrize("made_by", ["the same run", "a pod"])
def test_a_deleted_secrets_key_goes_with_its_last_pod(live, sandbox, made_by):
    workload = rolling(live)
    sandbox.delete("Secret", SECRET)
    if made_by == "a pod":
        assert warned(live.sibling().run(), "still trusted", "OldKeyTrusted")
        assert reasons(live.status(), "warningDetails") == {"OldKeyTrusted"}

    live.refresh(workload.flag)

    assert live.rejects(live.files)
    assert live.bundles == [sandbox.secret()["ca.crt"]]
    assert live.revocations == []
    assert live.status()["warnings"] == []
    live.proxy.reset()
    live.refresh(workload.flag)
    assert live.writes == []


@pytest.mark.parametrize("cause", ["another pod", "no workload", "an earlier release's RBAC"])
def test_a_deleted_secrets_key_stays_while_a_pod_may_serve_it(live, sandbox, cause):
    workload = rolling(live)
    if cause == "another pod":
        create_pod(sandbox, "canary", {"app": "canary"}, with_init_container("run", "--service=hook"))
    account = live.account_with(live.rules, revokes="RBAC" not in cause)
    sandbox.delete("Secret", SECRET)

    result = live.refresh(*([] if cause == "no workload" else [workload.flag]), account=account)

    assert warned(result, "OldKeyTrusted")
    assert live.trusts(live.files, live.stored)


@pytest.mark.parametrize("writes", range(1, 9))
def test_the_removal_of_a_deleted_secrets_key_survives_a_kill(live, sandbox, writes):
    workload = rolling(live)
    sandbox.delete("Secret", SECRET)
    started = []
    kill = live.proxy.add(Hook("PATCH", skip=writes - 1, after=lambda _: started[0].popen.kill()))
    started.append(live.start("refresh", workload.flag))
    started[0].finish(None)
    assert kill.fired
    live.refresh(workload.flag)
    assert live.rejects(live.files)
    assert "lostCas" not in live.record


def test_with_touch_pods_it_goes_once_no_older_pod_is_left(live, sandbox):
    live.printed_permissions = True
    create_pod(sandbox, "old", {"app": "hook"}, MOUNT)
    sandbox.delete("Secret", SECRET)
    live.refresh("--touch-pods=app=hook")
    assert live.trusts(live.files)

    await_next_second()
    create_pod(sandbox, "new", {"app": "hook"}, MOUNT)
    sandbox.delete("Pod", "old")
    live.refresh("--touch-pods=app=hook")

    assert live.rejects(live.files)
