"""The mutating policies refill an emptied caBundle within the request that empties it."""

import copy

import pytest
from hook_release import KINDS, SECRET
from policy_setup import keep

from harness import certs, objects, traffic, wait
from harness.api import CRD, VALIDATING
from harness.reapply import create_again, manifest_of, replace

pytestmark = pytest.mark.usefixtures("without_policies_afterwards")

ONE, TWO, THREE = (certs.make(name, ca=True).cert for name in ("one", "two", "three"))
KEY = certs.make("a CA", ca=True).key


@pytest.fixture
def all_kinds(bare):
    for flag in KINDS:
        bare.add(flag)
    bare.run()
    bare.webhook.serve(bare.cert_dir)
    return bare


def targets(release):
    return [release.sandbox.get(KINDS[flag], name) for flag, name in release.targets]


def configuration(release, *entries):
    """Each entry is a webhook's name, its Service and its caBundle."""
    sandbox = release.sandbox
    webhooks = [
        sandbox.webhook(sandbox.client(service=service, bundle=bundle), name) | {"rules": []}
        for name, service, bundle in entries
    ]
    return objects.new(VALIDATING, release.first, webhooks=webhooks)


def after_update(release, before, after):
    """The bundles after an update from one list of entries to another. Keep leaves our own writes alone."""
    replace(release.sandbox.api, configuration(release, *before), "?fieldManager=webhook-init")
    return objects.bundles(replace(release.sandbox.api, configuration(release, *after)))


def block(label):
    return ONE.replace(b"CERTIFICATE", label)


def at_each_alignment(text):
    """base64 spells the same text in three ways."""
    return [ONE + b"\n" * shift + text for shift in range(3)]


def test_no_admission_fails_however_the_targets_are_applied_again(all_kinds, sandbox, api):
    release = all_kinds
    keep(release)
    before = release.bundles
    sandbox.await_admitted("/validate", "/mutate")

    with traffic.Traffic(sandbox.namespace, api, pause=0.005) as admissions:
        for bundle in (None, "", "Cg==", "Y2hhbmdlbWU="):
            for target in targets(release):
                replace(sandbox.api, manifest_of(target, bundle))
                api.apply(manifest_of(target, bundle))
            assert release.bundles == before
            admissions.await_more()

        added = manifest_of(targets(release)[0])
        added["webhooks"].insert(0, sandbox.webhook(sandbox.client(release.webhook.port, "/added"), "added"))
        api.apply(added)
        sandbox.await_admitted("/added")

        # One at a time, so that one of the two configurations is always there to be called.
        for target in targets(release):
            assert set(objects.bundles(create_again(sandbox.api, manifest_of(target)))) == set(before)
            sandbox.await_admitted("/added", "/validate", "/mutate")

    assert admissions.failures == []
    assert sandbox.convert(release.targets[2][1]).ok


def test_old_pods_stay_trusted_without_their_secret_and_a_revoked_ca_stays_out(live, sandbox):
    keep(live)
    live.printed_permissions = True
    old = live.files

    def reset():
        replace(live.sandbox.api, manifest_of(targets(live)[0]))

    sandbox.delete("Secret", SECRET)
    reset()
    assert live.trusts(old)
    live.refresh()
    reset()
    assert live.trusts(old, live.stored)

    live.refresh("--force", "--revoke")
    reset()
    assert live.rejects(old)
    create_again(live.sandbox.api, manifest_of(targets(live)[0]))
    assert live.rejects(old)
    assert live.trusts(live.stored)


def test_only_our_services_and_urls_are_filled(bare, sandbox):
    theirs = certs.make("another CA", ca=True).cert
    clients = {
        "foreign": sandbox.client(service="other", bundle=theirs),
        "ours": sandbox.client(),
        "second": sandbox.client(service="two"),
        "url": {"url": "https://Hook.Example.com:9443/validate"},
        "empty-foreign": sandbox.client(service="other"),
        "namesake": objects.client_config("elsewhere", "hook", 443),
        "other-url": {"url": "https://hook.example.com.evil.example/hook.example.com"},
    }
    bare.name(
        "validating",
        sandbox.configuration(
            VALIDATING, [sandbox.webhook(client, name) for name, client in clients.items()]
        ),
    )
    bare.server = ["--service=hook,two", "--host=hook.example.com", "--ca-name=ca.pem"]
    bare.run()
    keep(bare)
    ca = sandbox.secret()["ca.pem"]

    manifest = manifest_of(targets(bare)[0])
    assert objects.bundles(replace(sandbox.api, manifest)) == [b"", ca, ca, ca, b"", b"", b""]
    assert objects.bundles(create_again(sandbox.api, manifest)) == [b"", ca, ca, ca, b"", b"", b""]
    # A bundle that someone sets on purpose stands.
    assert set(objects.bundles(replace(sandbox.api, manifest_of(manifest, objects.encode(theirs))))) == {
        theirs
    }


def test_a_selector_keeps_an_object_that_loses_its_labels(bare, sandbox):
    name = bare.add("validating", labels={"hook": sandbox.namespace})
    selector = f"--selector=hook={sandbox.namespace}"
    bare.run()
    keep(bare, flags=(selector,))
    other = sandbox.create(manifest_of(targets(bare)[0]) | {"metadata": {"name": name + "-2"}})
    assert objects.bundles(other) == bare.bundles


def test_without_the_secret_policy_only_updates_are_filled(live):
    keep(live, "--no-secret-policy")
    assert objects.bundles(create_again(live.sandbox.api, manifest_of(targets(live)[0]))) == [b""]


@pytest.mark.parametrize("issuer", ["self-signed", "external"])
def test_a_secret_that_we_did_not_write_counts_only_for_an_outside_issuer(fresh, issuer):
    data = fresh.secret_data()
    fresh.seed(data)
    keep(fresh, flags=("--issuer", issuer))
    filled = objects.bundles(create_again(fresh.sandbox.api, manifest_of(targets(fresh)[0])))
    assert filled == [data["ca.crt"] if issuer == "external" else b""]


def test_no_private_key_or_other_block_is_copied(fresh, sandbox):
    fresh.seed(fresh.secret_data())
    keep(fresh, flags=("--issuer=external",))
    labels = [b"RSA PRIVATE KEY", b"EC PRIVATE KEY", b"ENCRYPTED PRIVATE KEY", b"OPENSSH PRIVATE KEY"]
    labels += [b"CERTIFICATE REQUEST", b"TRUSTED CERTIFICATE", b"X509 CRL", b"PKCS12"]
    others = [KEY, KEY + TWO, b" " + KEY.replace(b"\n", b"\n "), KEY.partition(b"\n")[2], *map(block, labels)]
    manifest = configuration(fresh, ("a", "hook", b""))

    shown = objects.bundles(create_again(sandbox.api, manifest))

    def created_from(content):
        """The policy sees a changed Secret a moment later, so each result must differ from the last."""
        last = list(shown)
        fresh.set_secret_data({"ca.crt": content})
        shown[:] = wait.until(
            lambda: (found := objects.bundles(create_again(sandbox.api, manifest))) != last and found,
            "the policy to see the Secret",
        )
        return shown

    for harmless in at_each_alignment(b"# The next one\n" + TWO.replace(b"\n", b"\r\n")):
        assert created_from(harmless) == [harmless]
    for content in [KEY + ONE, *(each for other in others for each in at_each_alignment(other))]:
        assert created_from(TWO) == [TWO]
        assert created_from(content) == [b""]
        assert after_update(fresh, [("a", "hook", content)], [("a", "hook", b"")]) == [b""]


@pytest.mark.parametrize("options", [(), ("--no-secret-policy",)])
def test_only_a_bundle_with_a_certificate_is_kept_or_copied(live, options):
    keep(live, *options)
    placeholders = [
        b"changeme",
        b"changeme" * 100,
        b"-----BEGIN CERTIFICATE-----\nTODO\n-----END CERTIFICATE-----\n",
    ]
    unreadable = [
        b" " + TWO.replace(b"\n", b"\n "),
        b"\xef\xbb\xbf" + TWO,
        TWO.replace(b"\n", b" "),
        TWO[:-30],
    ]
    emptied = [("new", "hook", b""), ("a", "hook", b"")]

    for bad in placeholders + unreadable:
        assert after_update(live, [("new", "hook", bad), ("a", "hook", ONE)], emptied) == [ONE, ONE], bad
    for bad in placeholders:
        assert after_update(live, [("a", "hook", ONE)], [("new", "hook", bad), ("a", "hook", bad)]) == [
            ONE,
            ONE,
        ]
    stored = b"" if options else live.sandbox.secret()["ca.crt"]
    assert after_update(live, [("a", "hook", b"changeme")], emptied) == [stored, stored]
    for good in (b"#" * shift + b"\n" + ONE.replace(b"\n", b" \r\n") + b"the end" for shift in range(3)):
        assert after_update(live, [("a", "hook", good)], emptied) == [good, good]
        assert after_update(live, [("a", "hook", TWO)], [("a", "hook", good)]) == [good]


@pytest.mark.parametrize("options", [(), ("--no-secret-policy",)])
def test_each_webhook_gets_its_own_bundle(live, options):
    live.server = ["--service=hook,two,three", f"--secret={SECRET}"]
    keep(live, *options)
    before = [("a", "hook", ONE), ("b", "two", TWO), ("c", "hook", THREE), ("d", "foreign", TWO + THREE)]
    stored = b"" if options else live.sandbox.secret()["ca.crt"]

    def filled(**services):
        return after_update(live, before, [(name, service, b"") for name, service in services.items()])

    assert filled(c="hook", b="two", a="hook") == [THREE, TWO, ONE]
    assert filled(new="two", newer="hook") == [TWO, ONE]
    assert filled(a="two", b="hook", d="hook") == [TWO, ONE, ONE]
    assert filled(a="three", b="foreign") == [stored, b""]


def test_a_service_that_has_moved_to_its_own_secret_keeps_its_own_bundle(fresh, sandbox):
    manifest = configuration(fresh, ("a", "hook", b""), ("b", "two", b""))
    replace(sandbox.api, manifest)
    fresh.server = ["--service=hook,two"]
    fresh.run()
    keep(fresh)
    moved = fresh.sibling("--service=two")
    moved.run()
    hook, two = sandbox.secret()["ca.crt"], sandbox.secret("two-tls")["ca.crt"]
    replace(sandbox.api, configuration(fresh, ("a", "hook", hook), ("b", "two", two)))
    keep(moved)

    assert objects.bundles(replace(sandbox.api, manifest)) == [hook, two]


def test_many_different_bundles_and_long_ones_stay_within_the_cost_limits(live):
    live.server = ["--service=hook,two"]
    keep(live, "--no-secret-policy")
    many = [(f"w{index}", *(("hook", ONE), ("two", TWO))[index % 2]) for index in range(400)]
    for before in (many, [("a", "hook", ONE * 256)]):
        for prefix in ("", "renamed-"):
            after = [(prefix + name, service, b"") for name, service, _ in before]
            assert after_update(live, before, after) == [bundle for _, _, bundle in before]


def test_no_write_is_blocked_whatever_the_secret_holds(all_kinds, sandbox):
    release = all_kinds
    keep(release)
    good = sandbox.secret()["ca.crt"]
    manifests = [manifest_of(target) for target in targets(release)]
    no_conversion = copy.deepcopy(manifests[2])
    del no_conversion["spec"]["conversion"]
    unverified = copy.deepcopy(manifests[3])
    unverified["spec"]["insecureSkipTLSVerify"] = True

    assert "webhook" not in replace(sandbox.api, no_conversion)["spec"]["conversion"]
    assert "caBundle" not in replace(sandbox.api, unverified)["spec"]

    for content in (b"", b"\n", b"rubbish", good[:200], good[:200] + good[265:], good * 1000, None):
        if content is None:
            sandbox.delete("Secret", SECRET)
        else:
            release.set_secret_data({"ca.crt": content})
        for manifest in manifests:
            create_again(sandbox.api, no_conversion if manifest["kind"] == CRD else manifest)
        wait.until(lambda: "Established" in str(sandbox.get(CRD, release.targets[2][1])["status"]), "the CRD")
        for manifest in manifests:
            replace(sandbox.api, manifest)

    assert set(release.bundles) == {b""}


def test_large_objects_are_kept_and_never_blocked(bare, sandbox):
    webhooks = [sandbox.webhook(sandbox.client(), f"hook-{index}", "secrets") for index in range(401)]
    for webhook in webhooks:
        webhook["rules"] = []
    bare.name("validating", sandbox.configuration(VALIDATING, webhooks[:-1]))
    crd = objects.crd(sandbox.group, sandbox.client())
    crd["spec"]["versions"][0]["schema"] = {
        "openAPIV3Schema": {"type": "object", "description": "x" * 1_000_000}
    }
    bare.name("crd", sandbox.create(crd)["metadata"]["name"])
    bare.run()
    keep(bare)
    ca = sandbox.secret()["ca.crt"]

    grown = objects.new(VALIDATING, bare.first, webhooks=webhooks)
    assert objects.bundles(replace(sandbox.api, grown)) == [ca] * 401
    assert objects.bundles(create_again(sandbox.api, grown)) == [ca] * 401
    assert objects.bundles(replace(sandbox.api, crd)) == [ca]

    # Filling these would take the object past etcd's limit.
    bare.set_secret_data({"ca.crt": ca * 10})
    assert set(objects.bundles(create_again(sandbox.api, grown))) <= {b"", ca}
