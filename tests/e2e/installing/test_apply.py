"""--apply creates and updates configurations, and --remove deletes older ones."""

import manifests
import pytest
from installation import applied, apply, every_feature, owned, paths_of, present

from harness import certs, objects, wait
from harness.api import MUTATING, VALIDATING
from harness.proxy import Hook
from harness.traffic import Traffic

AKS_TERM = {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]}


def test_configurations_are_born_with_their_bundle_and_a_rerun_only_reads(release, sandbox, proxy, webhook):
    file = manifests.write(
        release,
        manifests.configuration(release, manifests.webhook(release, "check", webhook.port)),
        manifests.configuration(release, manifests.webhook(release, "change", webhook.port), kind=MUTATING),
    )
    flags = ["--apply", file, "--cert-dir", release.cert_dir]

    release.run(*flags)

    sent = [write.json() for write in release.writes if "webhookconfigurations" in write.path]
    assert [objects.bundles(each) for each in sent] == [[sandbox.secret()["ca.crt"]]] * 2
    webhook.serve(release.cert_dir)
    sandbox.await_admitted("/check", "/change")
    proxy.reset()
    release.run(*flags)
    assert proxy.writes == []


def test_a_url_takes_the_place_of_the_service_and_can_change(release, sandbox, webhook):
    for url in ("https://localhost:1", f"https://127.0.0.1:{webhook.port}/"):
        release.server = ["--url", url, "--cert-dir", release.cert_dir]
        apply(release, manifests.webhook(release, "check"))
        assert applied(release)["webhooks"][0]["clientConfig"]["url"] == url.rstrip("/") + "/check"

    webhook.serve(release.cert_dir)
    sandbox.await_admitted("/check")


def test_an_upgrade_drops_a_webhook_and_an_old_configuration_without_a_failure(release, sandbox, webhook):
    kept, dropped, added = (
        manifests.webhook(release, name, webhook.port) for name in ("kept", "dropped", "added")
    )
    old = manifests.configuration(release, manifests.webhook(release, "old", webhook.port), kind=MUTATING)
    first = manifests.write(release, manifests.configuration(release, dropped, kept), old)
    release.run("--apply", first, "--cert-dir", release.cert_dir)
    webhook.serve(release.cert_dir)
    sandbox.await_admitted("/kept", "/dropped", "/old")
    removal = ["--remove", f"mutating/{manifests.name(release)}"]

    with Traffic(sandbox.namespace, sandbox.api, pause=0.02) as traffic:
        apply(release, kept, added, flags=removal)
        wait.until(lambda: sandbox.admit().called == {"/kept", "/added"}, "only the new webhooks")

    assert traffic.failures == []
    assert not sandbox.find(MUTATING, manifests.name(release))
    release.proxy.reset()
    apply(release, kept, added, flags=removal)
    assert release.writes == []


def test_a_renewal_follows_the_protocol_even_as_an_entry_is_added(release, sandbox, webhook):
    first, second = (
        manifests.webhook(release, "first", webhook.port),
        manifests.webhook(release, "second", webhook.port),
    )
    apply(release, first, flags=["--cert-dir", release.cert_dir])
    webhook.serve(release.cert_dir)
    sandbox.await_admitted()
    sandbox.delete("Secret", "hook-tls")

    with Traffic(sandbox.namespace, sandbox.api, pause=0.02) as traffic:
        release.refresh(
            "--apply", manifests.write(release, manifests.configuration(release, first, second)), "--force"
        )
        sandbox.await_admitted("/second")

    assert traffic.failures == []
    assert [len(certs.parse(bundle)) for bundle in objects.bundles(applied(release))] == [2, 2]


def test_what_left_the_file_goes_and_what_others_added_stays(release, sandbox, tmp_path):
    ours = {"key": "tier", "operator": "Exists"}
    rich = manifests.webhook(release, "a", timeoutSeconds=3, objectSelector={"matchLabels": {"x": "y"}})
    rich["namespaceSelector"]["matchExpressions"] = [ours]
    release.run(
        "--apply", manifests.write(release, manifests.configuration(release, rich, labels={"ours": "1"}))
    )
    sandbox.patch(
        VALIDATING,
        manifests.name(release),
        [
            {"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-", "value": AKS_TERM},
            {"op": "add", "path": "/metadata/labels/theirs", "value": "1"},
        ],
    )
    release.proxy.reset()
    release.run("--apply", tmp_path / "webhooks.yaml")
    assert release.writes == []

    plain = manifests.webhook(release, "a")
    del plain["objectSelector"]
    apply(release, plain)

    (entry,) = applied(release)["webhooks"]
    assert entry["namespaceSelector"]["matchExpressions"] == [AKS_TERM]
    assert (entry["timeoutSeconds"], entry["objectSelector"]) == (10, {})
    assert applied(release)["metadata"]["labels"] == {"theirs": "1"}


def test_an_edit_in_the_cluster_is_undone(release, sandbox):
    apply(release, manifests.webhook(release, "a"))
    edit = [{"op": "add", "path": "/webhooks/0/failurePolicy", "value": "Ignore"}]
    sandbox.patch(VALIDATING, manifests.name(release), edit)

    apply(release, manifests.webhook(release, "a"))

    assert applied(release)["webhooks"][0]["failurePolicy"] == "Fail"


def test_an_entry_for_another_service_keeps_its_bundle_and_can_leave_the_file(release, sandbox):
    theirs = certs.make("their CA", ca=True).cert
    foreign = sandbox.webhook(sandbox.client(service="other", url_path="/other", bundle=theirs), "other")

    apply(release, manifests.webhook(release, "a"), foreign)
    assert objects.bundles(applied(release)) == [sandbox.secret()["ca.crt"], theirs]

    apply(release, manifests.webhook(release, "a"))
    assert paths_of(applied(release)) == ["/a"]


def test_the_last_entry_can_leave_the_file(release):
    other = manifests.configuration(release, manifests.webhook(release, "b"), kind=MUTATING)
    release.run(
        "--apply",
        manifests.write(release, manifests.configuration(release, manifests.webhook(release, "a")), other),
    )

    release.run("--apply", manifests.write(release, manifests.configuration(release), other))

    assert paths_of(applied(release)) == []


def test_a_placeholder_bundle_in_the_file_is_replaced_for_good(release, sandbox):
    entry = manifests.webhook(release, "a")
    entry["clientConfig"]["caBundle"] = "Cg=="
    apply(release, entry)
    release.proxy.reset()
    apply(release, entry)

    assert release.writes == []
    assert objects.bundles(applied(release)) == [sandbox.secret()["ca.crt"]]


def test_a_configuration_of_our_service_is_adopted_with_its_trust(release, sandbox):
    old = certs.make("old CA", ca=True).cert
    sandbox.validating(bundle=old)

    apply(release, manifests.webhook(release, "renamed"))

    assert paths_of(applied(release)) == ["/renamed"]
    (bundle,) = objects.bundles(applied(release))
    assert set(certs.fingerprints(bundle)) == set(certs.fingerprints(old + sandbox.secret()["ca.crt"]))


def test_another_services_configuration_is_refused_and_a_prefix_avoids_it(release, sandbox):
    sandbox.configuration(VALIDATING, [sandbox.webhook(sandbox.client(service="other"))])
    theirs = applied(release)

    refusal = apply(release, manifests.webhook(release, "a"), expect=1)
    assert f"{sandbox.namespace}/other" in refusal.err
    assert "--name-prefix" in refusal.err
    assert release.writes == []

    apply(release, manifests.webhook(release, "a"), flags=["--name-prefix", "shop-"])
    assert paths_of(sandbox.get(VALIDATING, f"shop-{manifests.name(release)}")) == ["/a"]
    assert applied(release) == theirs


def test_a_configuration_that_another_service_creates_meanwhile_is_not_overwritten(release, sandbox, proxy):
    theirs = [sandbox.webhook(sandbox.client(service="other", url_path="/theirs"))]
    proxy.add(Hook("PATCH", "/secrets/", after=lambda _: sandbox.configuration(VALIDATING, theirs)))

    apply(release, manifests.webhook(release, "a"), expect=1)

    assert paths_of(applied(release)) == ["/theirs"]


def test_replicas_that_start_together_agree(release, sandbox):
    flags = every_feature(release)
    account = release.printed_account("run", *flags)

    for replica in [release.start("run", *flags, account=account) for _ in range(4)]:
        replica.finish()

    assert objects.bundles(applied(release)) == [sandbox.secret("web-tls")["ca.crt"]]
    assert len(present(release)) == len(owned(release))


def test_remove_needs_no_annotation_but_spares_other_namespaces(release, sandbox):
    older = sandbox.validating(name="older")
    elsewhere = [sandbox.webhook(objects.client_config("elsewhere", "hook", 443))]
    theirs = sandbox.configuration(MUTATING, elsewhere, "theirs")

    result = release.run("--remove", f"{VALIDATING}/{older},mutating/{theirs},mutating/gone")

    assert not sandbox.find(VALIDATING, older)
    assert sandbox.find(MUTATING, theirs)
    assert "elsewhere/hook" in result.err


def test_remove_waits_until_the_replacement_is_in_place(release, sandbox):
    older = sandbox.validating(name="older")
    apply(release, manifests.webhook(release, "a"), flags=["--remove", f"validating/{older}"])

    *_, creation, deletion = release.writes
    assert creation.path.endswith(manifests.name(release))
    assert (deletion.method, deletion.path.rpartition("/")[2]) == ("DELETE", older)


@pytest.mark.parametrize(
    ("flags", "culprit"),
    [
        ("--url https://localhost:1 --service hook", "--url"),
        ("--url http://localhost:1 --cert-dir c", "--url"),
        ("--service hook --remove secret/x", "--remove"),
        ("--service hook --remove validating/x --validating x", "--remove"),
        ("--service hook --name-prefix a-", "--name-prefix"),
        ("--service hook --network-policy", "--expose"),
        ("--service hook --expose app", "--expose"),
        ("--service hook --expose a=b --port 65536", "--port"),
        ("--service hook --set-conversion", "--crd"),
    ],
)
def test_wrong_usage_is_exit_2(flags, culprit, tool):
    assert culprit in tool.run("run", "--namespace=n", *flags.split(), expect=2).err
