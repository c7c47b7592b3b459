"""Converted manifests on the real API server: a first install, upgrades, and the move from cert-manager."""

import cert_manager_stand_in
import pytest
from operator_manifests import annotated, certificate, issuer, workload
from trust import accepts

from harness import objects, wait
from harness.api import MUTATING, VALIDATING
from harness.traffic import Traffic


@pytest.fixture
def cert_manager(api, sandbox):
    with (
        cert_manager_stand_in.definitions(api),
        cert_manager_stand_in.CertManager(api, sandbox.namespace) as running,
    ):
        yield running


def install_with_cert_manager(operator, webhook):
    for item in operator.manifests():
        operator.sandbox.api.apply(item, operator.sandbox.namespace)
    wait.until(lambda: all(operator.sandbox.bundles(VALIDATING, operator.name)), "cainjector")
    webhook.serve(operator.pair())
    operator.sandbox.await_admitted()


def test_every_kind_of_target_trusts_the_secret_after_the_job_and_after_a_renewal(operator, sandbox, api):
    more = [
        objects.new(MUTATING, operator.name, webhooks=[sandbox.webhook(operator.client)]),
        objects.crd(sandbox.group, operator.client),
        objects.apiservice(f"api.{sandbox.group}", operator.client, insecureSkipTLSVerify=True),
    ]
    manifests = operator.manifests(secretTemplate={"labels": {"team": "a"}}) + [
        annotated(each, operator.source) for each in more
    ]
    operator.apply(manifests)
    keys = set()
    for job in (["Job"], ["CronJob"], ["CronJob", "--force"]):
        assert ("warning" in operator.run(*job).err) == ("--force" in job)
        keys.add(operator.pair().key)
        assert all(operator.is_trusted(each["kind"], each["metadata"]["name"]) for each in manifests[2:])
    assert len(keys) == 2
    assert sandbox.get("Secret", "hook-tls")["metadata"]["labels"]["team"] == "a"


def test_a_certificate_with_no_target_fills_an_empty_secret_and_its_pods_are_restricted(
    operator, sandbox, api
):
    api.patch(
        "Namespace",
        sandbox.namespace,
        {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}},
    )
    operator.apply([*operator.manifests()[:2], workload(), objects.secret("hook-tls", {})])
    [role] = operator.converted.all("ClusterRole")
    assert [rule["verbs"] for rule in role["rules"]] == [["list"]] * 4 + [["run"]]
    operator.run("Job")
    assert accepts(sandbox.secret()["ca.crt"], operator.pair(), sandbox.dns_name)
    for kind in ("Job", "CronJob"):
        assert sandbox.create(objects.new("Pod", kind.lower(), spec=operator.converted.pod(kind)["spec"]))


def test_the_job_waits_for_an_entry_that_the_upgrade_has_not_applied_yet(operator, sandbox):
    operator.apply(operator.manifests())
    operator.run("Job")
    upgraded = operator.manifests(sandbox.webhook(operator.client), sandbox.webhook(operator.client, "added"))
    operator.apply(upgraded, skip=[VALIDATING])
    assert "[WouldWait]" in operator.run("Job", "--dry-run").err
    job = operator.start("Job")
    job.await_log(f"waiting for the webhook added.{sandbox.group}")
    operator.apply(upgraded)
    job.finish()
    assert operator.is_trusted(VALIDATING, operator.name)


@pytest.mark.parametrize("first", ["the manifests are applied", "the Certificate is deleted"])
def test_a_live_install_leaves_cert_manager_with_no_failed_admission(
    operator, sandbox, api, webhook, cert_manager, first
):
    install_with_cert_manager(operator, webhook)
    before = operator.pair()
    with Traffic(sandbox.namespace, api) as traffic:
        if first == "the Certificate is deleted":
            sandbox.delete("Certificate", "serving")
        operator.apply(operator.manifests())
        assert "[ConflictingManager]" not in operator.run("Job").err
        assert sandbox.find("Certificate", "serving") is None
        operator.run("CronJob", "--force")
        traffic.await_more()
        webhook.serve(operator.pair())
        traffic.await_more()
    assert traffic.failures == []
    assert operator.pair() != before
    assert not [
        key for key in sandbox.get("Secret", "hook-tls")["metadata"]["annotations"] if "cert-manager" in key
    ]


def test_a_secret_that_the_certificate_owns_is_orphaned_and_not_collected(
    operator, sandbox, webhook, cert_manager
):
    install_with_cert_manager(operator, webhook)
    uid = sandbox.get("Certificate", "serving")["metadata"]["uid"]
    owner = {
        "apiVersion": "cert-manager.io/v1",
        "kind": "Certificate",
        "name": "serving",
        "uid": uid,
        "controller": True,
    }
    sandbox.patch("Secret", "hook-tls", {"metadata": {"ownerReferences": [owner]}})
    operator.apply(operator.manifests())
    operator.run("Job")
    # No garbage collector runs here to act on it.
    assert sandbox.get("Certificate", "serving")["metadata"]["finalizers"] == ["orphan"]
    sandbox.patch("Certificate", "serving", {"metadata": {"finalizers": None}})


def test_another_certificates_secret_of_the_same_name_is_left_alone(operator, sandbox, api, cert_manager):
    for item in (issuer(), certificate("neighbour", dnsNames=["neighbour.example.com"])):
        api.apply(item, sandbox.namespace)
    before = wait.until(lambda: sandbox.find("Secret", "hook-tls"), "the neighbour's Secret")
    operator.apply(operator.manifests())
    assert "issued by cert-manager (Certificate neighbour)" in operator.run("Job", expect=1).err
    assert sandbox.get("Secret", "hook-tls")["data"] == before["data"]
    assert sandbox.find("Certificate", "neighbour")


def test_a_cron_job_that_is_left_behind_does_not_undo_the_way_back(operator, sandbox, webhook, cert_manager):
    operator.apply(operator.manifests())
    operator.run("Job")
    install_with_cert_manager(operator, webhook)
    wait.until(
        lambda: (
            "cert-manager.io/certificate-name" in sandbox.get("Secret", "hook-tls")["metadata"]["annotations"]
        ),
        "cert-manager",
    )
    assert "it is issued by cert-manager" in operator.run("CronJob", expect=1).err
    assert sandbox.find("Certificate", "serving")


def test_a_webhook_that_cainjector_filled_can_be_removed_after_the_move(
    operator, sandbox, api, webhook, cert_manager
):
    kept, dropped = sandbox.webhook(operator.client), sandbox.webhook(operator.client, "dropped")
    install_with_cert_manager(operator, webhook)
    api.apply(operator.manifests(kept, dropped)[2])
    wait.until(lambda: all(sandbox.bundles(VALIDATING, operator.name)), "cainjector")
    # From 1.21 on it writes by server-side apply.
    bundle = {"caBundle": objects.encode(sandbox.secret()["ca.crt"])}
    claims = [{"name": each["name"], "clientConfig": bundle} for each in (kept, dropped)]
    api.apply(objects.new(VALIDATING, operator.name, webhooks=claims), manager="cert-manager-cainjector")

    operator.apply(operator.manifests(kept, dropped))
    operator.run("Job")
    operator.apply(operator.manifests(kept))
    assert [each["name"] for each in sandbox.get(VALIDATING, operator.name)["webhooks"]] == [kept["name"]]


def test_the_job_fills_a_webhook_that_the_operator_creates_once_it_has_its_secret(operator, sandbox):
    *manifests, target = operator.manifests()
    operator.apply(manifests, f"--validating={operator.name}")
    job = operator.start("Job")
    wait.until(lambda: sandbox.find("Secret", "hook-tls"), "the Secret")
    sandbox.create(target)
    job.finish()
    assert operator.is_trusted(VALIDATING, operator.name)


def test_the_install_job_and_status_repeat_a_warning_for_as_long_as_it_holds(operator, sandbox, tool):
    role = objects.new("Role", "manager", rules=[objects.rule("cert-manager.io", "certificates", "create")])
    for more, warned in (([role], True), ([], False)):
        operator.apply(operator.manifests() + more)
        assert ("cert-manager's kinds" in operator.run("Job").err) == warned
        operator.run("CronJob")
        for flags in (["--secret=hook-tls"], []):
            assert ("cert-manager's kinds" in tool.run("status", *flags, account=sandbox.admin).out) == warned


def test_an_install_with_the_flags_of_an_earlier_conversion_upgrades_with_no_failed_admission(
    operator, sandbox, api, tool, webhook
):
    manifests = operator.manifests()
    operator.apply(manifests)
    earlier = [
        f"--host={sandbox.dns_name}",
        "--secret=hook-tls",
        f"--validating={operator.name}",
        "--validity=365d",
    ]
    tool.run("run", *earlier, account=sandbox.admin)
    webhook.serve(operator.pair())
    sandbox.await_admitted()
    with Traffic(sandbox.namespace, api) as traffic:
        assert "staged a new certificate" in operator.run("Job").err
        traffic.await_more()
        webhook.serve(operator.pair())
        traffic.await_more()
    assert traffic.failures == []
    assert operator.pair().key.startswith(b"-----BEGIN RSA PRIVATE KEY-----")
