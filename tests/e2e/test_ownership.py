"""Whose Secret, entry or Service it is, is checked before the first write."""

from datetime import timedelta

import manifests
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat
from hook_release import KINDS, REVOCATION_RULES, SECRET, target_rule, warned
from trust import accepts

from harness import certs, objects
from harness.api import VALIDATING
from harness.sandbox import Sandbox

SHOP = certs.make("shop", ["shop.example.com"], issuer=certs.make("public CA", ca=True))
ROOT = certs.make("company root", ca=True)
DUE = {"starts": timedelta(days=-80), "ends": timedelta(days=10)}


def shop_key(encoding, password=b""):
    cipher = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
    key = serialization.load_pem_private_key(SHOP.key, None)
    return key.private_bytes(encoding, PrivateFormat.PKCS8, cipher)


FOREIGN_SECRETS = {
    "ingress": {"tls.crt": SHOP.cert, "tls.key": SHOP.key},
    "der": {
        "tls.crt": certs.parse(SHOP.cert)[0].public_bytes(Encoding.DER),
        "tls.key": shop_key(Encoding.DER),
    },
    "encrypted key": {"tls.crt": SHOP.cert, "tls.key": shop_key(Encoding.PEM, b"secret")},
    "key awaiting its certificate": {"tls.crt": b"", "tls.key": SHOP.key},
    "certgen's entries": {"cert": SHOP.cert, "key": SHOP.key},
    "knative's entries": {"server-cert.pem": SHOP.cert, "server-key.pem": SHOP.key},
    "a CA": {"tls.crt": ROOT.cert, "tls.key": ROOT.key},
}
OWNERS = {"ExternalSecret": "external-secrets.io/v1", "SealedSecret": "bitnami.com/v1alpha1"}
ISSUERS = {
    "cert-manager": {"cert-manager.io/certificate-name": "theirs"},
    "openshift": {"service.beta.openshift.io/originating-service-name": "hook"},
    "older openshift": {"service.alpha.openshift.io/originating-service-name": "hook"},
}


def owned_by(kind, controller=True):
    owner = {"apiVersion": OWNERS[kind], "kind": kind, "name": "from-vault", "uid": "1"}
    return {"ownerReferences": [owner | {"controller": controller}]}


def seed(release, metadata, **options):
    """A working certificate for our names."""
    pair = release.seed(release.secret_data(**options))
    release.sandbox.patch("Secret", SECRET, {"metadata": metadata})
    return pair


def url_entry(sandbox, host, name):
    return sandbox.webhook({"url": f"https://{host}:9443/{name}"}, name)


# Secrets.


@pytest.mark.parametrize("content", FOREIGN_SECRETS)
def test_a_foreign_key_is_never_replaced(fresh, sandbox, content):
    sandbox.create(objects.secret(SECRET, FOREIGN_SECRETS[content]))

    for command in (["run"], ["refresh", "--force", "--revoke"]):
        log = fresh.start(*command).finish(1).err
        assert all(word in log for word in (SECRET, "--secret", "--adopt"))
    assert fresh.writes == []
    assert not (fresh.cert_dir / "tls.key").exists()


def test_a_foreign_key_under_the_entry_names_given_is_refused_with_its_hosts(fresh, sandbox):
    sandbox.create(objects.secret(SECRET, {"c.pem": SHOP.cert, "k.pem": SHOP.key}))
    assert "shop.example.com" in fresh.run("--cert-name=c.pem", "--key-name=k.pem", expect=1).err
    assert fresh.writes == []


def test_a_cas_key_stays_even_though_our_target_trusts_that_ca(fresh, sandbox):
    sandbox.create(objects.secret(SECRET, FOREIGN_SECRETS["a CA"], "kubernetes.io/tls"))
    fresh.set_bundle(ROOT.cert)
    assert "--adopt" in fresh.run(expect=1).err
    assert fresh.writes == []


@pytest.mark.parametrize(
    "entries", [{}, {"tls.crt": b"", "tls.key": b""}, {"note": b"filled at the first start"}]
)
def test_a_secret_without_a_key_is_filled(fresh, sandbox, entries):
    sandbox.create(objects.secret(SECRET, entries))
    fresh.run()
    assert fresh.trusts(fresh.stored)


@pytest.mark.parametrize("kind", OWNERS)
def test_a_controllers_key_stays_and_the_controller_is_named(fresh, kind):
    seed(fresh, owned_by(kind), **DUE)
    log = fresh.refresh(expect=1).err
    assert all(word in log for word in (kind, "from-vault", "--issuer external"))
    assert fresh.writes == []


def test_a_controllers_certificate_is_used_while_it_is_valid_for_our_names(fresh):
    theirs = seed(fresh, owned_by("ExternalSecret"))
    fresh.set_bundle(b"")

    fresh.run()

    assert fresh.files == theirs
    assert fresh.trusts(theirs)
    assert not any("/secrets/" in request.path for request in fresh.writes)


@pytest.mark.parametrize(
    "annotation", ["reconcile.external-secrets.io/data-hash", "reflector.v1.k8s.emberstack.com/reflects"]
)
def test_a_replica_is_used_and_repaired_from_but_never_written_or_deleted(live, sandbox, annotation):
    sandbox.patch("Secret", SECRET, {"metadata": {"annotations": {annotation: "source"}}})
    live.set_bundle(b"")

    live.run()
    assert live.trusts(live.stored)
    assert "--adopt" in live.refresh("--force", expect=1).err
    assert warned(live.command("uninstall", account=live.admin), "left in place")

    assert not any("/secrets/" in request.path for request in live.writes)


def test_an_owner_that_is_no_controller_does_not_stop_a_renewal(fresh):
    old = seed(fresh, owned_by("ExternalSecret", controller=False), **DUE)
    fresh.refresh()
    assert fresh.stored != old
    assert fresh.trusts(old, fresh.stored)


@pytest.mark.parametrize("issuer", ISSUERS)
def test_another_issuers_secret_is_never_written(fresh, issuer):
    seed(fresh, {"annotations": ISSUERS[issuer]})
    log = fresh.refresh("--force", expect=1).err
    assert all(word in log for word in ("--secret", "--adopt"))
    assert fresh.writes == []


@pytest.mark.parametrize("issuer", ISSUERS)
def test_adopting_keeps_the_old_certificate_trusted_and_notices_the_issuer_coming_back(
    fresh, sandbox, issuer
):
    old = seed(fresh, {"annotations": ISSUERS[issuer] | {"team": "a"}}, **DUE)

    fresh.run("--adopt")

    assert fresh.files == fresh.stored != old
    assert fresh.trusts(old, fresh.files)
    assert any(b'"next.crt":"' in request.body for request in fresh.writes)
    annotations = sandbox.get("Secret", SECRET)["metadata"]["annotations"]
    assert "team" in annotations
    assert annotations.keys().isdisjoint(ISSUERS[issuer])

    fresh.refresh("--force")
    sandbox.patch("Secret", SECRET, {"metadata": {"annotations": ISSUERS[issuer]}})
    fresh.refresh("--force", expect=1)


def test_adopting_a_sound_certificate_keeps_it(fresh, sandbox):
    old = seed(fresh, {"annotations": ISSUERS["cert-manager"]})
    fresh.run("--adopt")
    assert fresh.files == fresh.stored == old
    assert sandbox.get("Secret", SECRET)["metadata"]["annotations"].keys().isdisjoint(ISSUERS["cert-manager"])


def test_adopting_replaces_a_controllers_key(fresh):
    old = seed(fresh, owned_by("ExternalSecret"), **DUE)
    fresh.refresh("--adopt")
    assert fresh.stored != old
    assert fresh.trusts(old, fresh.stored)


@pytest.mark.parametrize("content", ["ingress", "der"])
def test_adopting_replaces_a_foreign_key_and_is_needed_only_once(fresh, sandbox, proxy, content):
    sandbox.create(objects.secret(SECRET, FOREIGN_SECRETS[content], "kubernetes.io/tls"))
    fresh.run("--adopt")
    assert fresh.trusts(fresh.files)

    proxy.reset()
    fresh.run()
    assert fresh.writes == []


def test_a_later_format_cannot_be_adopted(fresh):
    seed(fresh, {"annotations": {"webhook-init/format": "2"}})
    assert "format 2" in fresh.refresh("--force", "--adopt", expect=1).err
    assert fresh.writes == []


# Targets.


@pytest.mark.parametrize("configuration", ["its own", "none", "shared"])
def test_a_copy_of_the_secret_has_no_claim_on_the_originals_entries(
    live, sandbox, api, scratch, configuration
):
    [before] = live.bundles
    original = sandbox.get("Secret", SECRET)
    with Sandbox(api, scratch) as staging:
        copied = {key: original["metadata"][key] for key in ("name", "labels", "annotations")}
        staging.create(original | {"metadata": copied})
        copy = live.sibling(sandbox=staging)
        if configuration == "shared":
            entry = staging.webhook(staging.client())
            sandbox.patch(VALIDATING, live.first, [{"op": "add", "path": "/webhooks/-", "value": entry}])
        else:
            copy.targets = []
        if configuration == "its own":
            copy.add("validating")
        # Wide permissions, so that RBAC is not what protects the original.
        wide = [target_rule(flag, "get list patch") for flag in KINDS]
        account = staging.account([*copy.rules, *REVOCATION_RULES], wide)

        for command in (["run"], ["refresh", "--force", "--revoke"]):
            copy.start(*command, account=account).finish()
            assert live.bundles[0] == before
        assert all(accepts(bundle, copy.stored, staging.dns_name) for bundle in copy.bundles[-1:])


def test_an_entry_whose_service_has_moved_to_another_secret_keeps_working(bare, sandbox):
    entries = [sandbox.webhook(sandbox.client(service=name), name) for name in ("hook", "two")]
    bare.name("validating", sandbox.configuration(VALIDATING, entries))
    bare.run("--service=two")
    moved = bare.sibling("--service=two")
    moved.run()

    bare.refresh("--force", "--revoke")

    ours, theirs = bare.bundles
    assert accepts(theirs, moved.files, f"two.{sandbox.namespace}.svc")
    assert accepts(ours, bare.stored, sandbox.dns_name)
    assert not accepts(ours, bare.files, sandbox.dns_name)


def test_each_developer_fills_only_the_entry_for_their_own_url(bare, sandbox):
    hosts = {"alice": "127.0.0.2", "bob": "127.0.0.3"}
    entries = [url_entry(sandbox, host, name) for name, host in hosts.items()]
    bare.name("validating", sandbox.configuration(VALIDATING, entries))
    developers = [bare.sibling(f"--host={host}") for host in hosts.values()]

    for developer in developers:
        developer.run()

    assert bare.bundles == [(developer.cert_dir / "ca.crt").read_bytes() for developer in developers]


@pytest.mark.parametrize(("command", "expect"), [("run", 1), ("uninstall", 0)])
def test_a_developer_leaves_what_another_applied_for_their_own_url(bare, sandbox, command, expect):
    file = manifests.validating(
        bare, sandbox.webhook(objects.client_config("system", "webhook-service", 443, "/check"))
    )
    alice, bob = (bare.sibling(f"--url=https://{host}:9443") for host in ("127.0.0.2", "127.0.0.3"))
    alice.run("--apply", file)
    before = sandbox.get(VALIDATING, sandbox.unique("hook"))

    bob.start(command, "--apply", file, "--cert-dir", bob.cert_dir).finish(expect)

    assert sandbox.find(VALIDATING, sandbox.unique("hook")) == before


def test_a_selector_whose_matches_call_another_service_says_which(bare, sandbox):
    sandbox.validating(labels={"release": sandbox.namespace})
    misspelt = bare.sibling("--service=hok")
    log = misspelt.run(f"--selector=release={sandbox.namespace}", "--timeout", "1s", expect=1).err
    assert f"{sandbox.namespace}/hook" in log


# Services.


def test_exposing_someone_elses_service_warns_with_the_old_values(bare, sandbox):
    spec = {"selector": {"app": "theirs"}, "ports": [{"port": 443, "targetPort": 8123}]}
    sandbox.create(objects.new("Service", "web", spec=spec))

    result = bare.sibling("--service=web").run("--expose=app=web")

    assert warned(result, "Service", "theirs", "8123")
    assert sandbox.get("Service", "web")["spec"]["selector"] == {"app": "web"}


def test_changing_a_service_that_we_created_is_no_cause_for_a_warning(bare):
    web = bare.sibling("--service=web")
    web.run("--expose=app=web")
    assert not warned(web.run("--expose=app=other"), "Service")


def test_a_misspelt_service_exposes_nothing(fresh, sandbox):
    log = fresh.sibling("--service=hok").run("--expose=app=hook", "--network-policy", expect=1).err
    assert f"{sandbox.namespace}/hook" in log
    assert fresh.writes == []


def test_nothing_is_exposed_or_applied_when_the_secret_is_foreign(bare, sandbox):
    sandbox.create(objects.secret("web-tls", FOREIGN_SECRETS["ingress"]))
    file = manifests.validating(bare, sandbox.webhook(sandbox.client(service="web")))
    assert "--adopt" in bare.sibling("--service=web").run("--expose=app=web", "--apply", file, expect=1).err
    assert bare.writes == []


# Keys outside the Secret that we write.


def test_cert_manager_is_never_pointed_at_a_foreign_key(release, sandbox, cert_manager):
    sandbox.create(objects.secret("shop-tls", FOREIGN_SECRETS["ingress"], "kubernetes.io/tls"))
    log = release.run("--issuer=cert-manager", "--secret=shop-tls", expect=1).err
    assert all(word in log for word in ("shop.example.com", "--secret"))
    assert release.writes == []


@pytest.mark.parametrize("store", [[], ["--no-secret"]])
def test_a_foreign_key_in_the_directory_is_replaced_only_with_adopt(fresh, store):
    fresh.cert_dir.mkdir()
    for name, content in FOREIGN_SECRETS["ingress"].items():
        (fresh.cert_dir / name).write_bytes(content)

    log = fresh.run(*store, expect=1).err

    assert all(word in log for word in ("shop.example.com", "--cert-dir", "--adopt"))
    assert (fresh.files, fresh.writes) == (SHOP, [])
    fresh.run(*store, "--adopt")
    assert fresh.trusts(fresh.files)
