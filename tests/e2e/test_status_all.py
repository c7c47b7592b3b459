"""`status --all`, on webhooks that have never met webhook-init."""

import hashlib
import json
from datetime import timedelta

import pytest
import yaml
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key
from hook_release import KINDS, target_rule, warned
from permissions import REVOCATIONS

from harness import certs, objects, wait
from harness.api import VALIDATING, path

VALID = certs.make("valid", ca=True).cert
EXPIRED = certs.make("expired", ca=True, starts=timedelta(days=-9), ends=timedelta(days=-1)).cert
EXPIRING = certs.make("expiring", ca=True, starts=timedelta(days=-360), ends=timedelta(days=5)).cert


def auditor(release):
    """An account with what `rbac` prints."""
    line = f"rbac --service-account=auditor status --all --namespace={release.sandbox.namespace}"
    documents = yaml.safe_load_all(release.tool.run(*line.split()).out)
    return release.sandbox.account_from("auditor", documents).via(release.proxy.endpoint)


def audit(release, *flags, expect=0):
    result = release.tool.run("status", "--all", *flags, account=auditor(release), expect=expect)
    assert not warned(result)
    return result.out


def states(release, expect):
    """By the first label of each webhook's name, with the reasons of the problems."""
    report = json.loads(audit(release, "--output=json", expect=expect))
    found = {row["entry"].partition(".")[0] or row["kind"]: row["state"] for row in rows(report)}
    return found, {each["reason"] for each in report["problemDetails"]}


def configure(sandbox, clients):
    """Each webhook sees only the ConfigMaps that are labelled for it."""
    entries = [
        sandbox.webhook(client, name) | {"objectSelector": {"matchLabels": {"case": name}}}
        for name, client in clients.items()
    ]
    return sandbox.configuration(VALIDATING, entries)


def is_admitted(sandbox, case):
    """The API server's own verdict, once it calls that webhook."""

    def verdict():
        where = path("ConfigMap", "", sandbox.namespace) + "?dryRun=All"
        reply = sandbox.api.request("POST", where, objects.new("ConfigMap", "probe", {"case": case}))
        return reply if not reply.ok or reply.header_values("Warning") else None

    return wait.until(verdict, "the API server to call the webhook", 30).ok


def indented(pem):
    return b"".join(b"  " + line for line in pem.splitlines(keepends=True))


@pytest.fixture
def revoke(api):
    """Lists a CA in a namespace, for these hosts or for all."""
    namespaces = set()

    def add(namespace, ca, *hosts):
        key = certs.parse(ca)[0].public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        entry = {f"{hashlib.sha256(key).hexdigest()}.1": json.dumps({"hosts": hosts} if hosts else {})}
        if namespace not in namespaces:
            api.apply(objects.new("Namespace", namespace))
            api.create(objects.new("ConfigMap", REVOCATIONS), namespace)
            namespaces.add(namespace)
        api.patch("ConfigMap", REVOCATIONS, {"data": entry}, namespace)

    yield add
    for namespace in namespaces:
        api.delete("ConfigMap", REVOCATIONS, namespace)


def rows(report):
    return [row for row in report["bundles"] if row["state"] != "local"]


def test_the_worst_come_first(bare):
    sandbox = bare.sandbox
    sandbox.validating(bundle=EXPIRED + VALID, name="good")
    sandbox.validating(bundle=EXPIRING, name="expiring")
    sandbox.mutating(name="empty")
    sandbox.mutating(bundle=b"rubbish", name="rubbish")
    sandbox.crd(bundle=EXPIRED)
    sandbox.apiservice(bundle=VALID)

    report = json.loads(audit(bare, "--output=json", expect=3))
    states = [row["state"] for row in rows(report)]
    assert states == ["empty", "unreadable", "expired", "expiring", "ok", "ok"]
    assert {row["service"] for row in rows(report)} == {f"{sandbox.namespace}/hook"}
    assert rows(report)[0]["failurePolicy"] == "Fail"
    assert [each["reason"] for each in report["problemDetails"]] == [
        "BundleEmpty",
        "BundleInvalid",
        "BundleExpired",
    ]
    assert [each["reason"] for each in report["warningDetails"]] == ["BundleExpiring"]
    assert [line.split()[0] for line in audit(bare, expect=3).splitlines()[1:7]] == states
    assert bare.proxy.writes == []
    assert not any("secrets" in request.path for request in bare.proxy.requests)


def test_a_bundle_that_is_not_needed_is_no_failure(bare):
    sandbox = bare.sandbox
    sandbox.configuration(VALIDATING, [sandbox.webhook({"url": "https://localhost:1/"})])
    sandbox.apiservice(insecureSkipTLSVerify=True)
    sandbox.create(objects.crd(sandbox.group, None))
    report = json.loads(audit(bare, "--output=json"))
    assert {row["state"] for row in report["bundles"]} == {"system-roots", "unverified", "local"}


def test_it_names_who_writes_each_bundle(live):
    sandbox = live.sandbox
    for manager in ("helm", "cert-manager-cainjector"):
        entry = sandbox.webhook(sandbox.client(bundle=VALID))
        sandbox.api.apply(objects.new(VALIDATING, sandbox.unique(manager), webhooks=[entry]), manager=manager)
    report = json.loads(audit(live, "--output=json"))
    writers = {row["name"].removeprefix(sandbox.unique("")): row["writer"] for row in rows(report)}
    assert writers == {"hook": "webhook-init", "helm": "helm", "cert-manager-cainjector": "cainjector"}


def test_it_warns_of_a_webhook_that_blocks_its_own_pods(bare):
    sandbox = bare.sandbox
    sandbox.configuration(VALIDATING, [sandbox.webhook(sandbox.client(bundle=VALID), resource="pods")])
    assert "[WebhookBlocksItself]" in audit(bare)


def test_it_names_the_rule_that_it_lacks(bare):
    assert 'verbs: ["list"]' in bare.tool.run("status", "--all", account=bare.sandbox.account(), expect=1).err


def test_the_verdict_is_the_api_servers(bare, sandbox):
    ca = certs.make("root", ca=True)
    bare.webhook.serve(certs.make("server", [sandbox.dns_name], issuer=ca))
    early = certs.make("root", ca=True, key=load_pem_private_key(ca.key, None), starts=timedelta(days=1)).cert
    junk = b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    cases = {
        "plain": (ca.cert, "ok"),
        "crlf": (ca.cert.replace(b"\n", b"\r\n"), "ok"),
        "no-newline": (ca.cert.rstrip(), "ok"),
        "indented": (indented(ca.cert), "unreadable"),
        "one-line": (ca.cert.replace(b"\n", b" "), "unreadable"),
        "byte-order-mark": (b"\xef\xbb\xbf" + ca.cert, "unreadable"),
        "joined-by-cat": (ca.cert.rstrip() + VALID, "unreadable"),
        "headers": (ca.cert.replace(b"-----\n", b"-----\nNote: ours\n\n", 1), "unreadable"),
        "after-an-indented-one": (indented(VALID) + ca.cert, "ok"),
        "before-an-indented-one": (ca.cert + indented(VALID), "ok"),
        "indented-and-plain": (indented(ca.cert) + ca.cert, "ok"),
        "indented-and-expired": (EXPIRED + indented(ca.cert), "expired"),
        "early": (early, "not-yet-valid"),
        "early-and-expired": (EXPIRED + early, "not-yet-valid"),
        "early-and-valid": (early + ca.cert, "ok"),
        "long": (junk * 4999 + ca.cert, "ok"),
        "long-junk": (junk * 5000, "unreadable"),
    }
    configure(
        sandbox, {name: sandbox.client(bare.webhook.port, "/", pem) for name, (pem, _) in cases.items()}
    )

    found, reasons = states(bare, expect=3)

    assert found == {name: state for name, (_, state) in cases.items()}
    assert reasons == {"BundleInvalid", "BundleExpired", "CertificateNotYetValid"}
    assert {name: is_admitted(sandbox, name) for name in cases} == {
        name: found[name] == "ok" for name in cases
    }


def test_it_warns_of_a_skipped_block_and_of_a_gap_between_two_cas(bare, sandbox):
    def successor(days):
        return certs.make("next", ca=True, starts=timedelta(days=days)).cert

    bundles = {
        "skips": VALID + indented(EXPIRING),
        "gap": EXPIRING + successor(6),
        "none": successor(4) + EXPIRING,
    }
    configure(sandbox, {name: sandbox.client(bundle=bundle) for name, bundle in bundles.items()})
    warnings = json.loads(audit(bare, "--output=json"))["warningDetails"]
    assert {each["message"].split()[3].partition(".")[0]: each["reason"] for each in warnings} == {
        "skips": "BundleInvalid",
        "gap": "BundleExpiring",
    }


def test_status_and_run_count_no_skipped_block_as_trusted(live, sandbox):
    ca = sandbox.secret()["ca.crt"]
    live.set_bundle(indented(ca + VALID))
    sandbox.await_refused()
    [problem] = live.status(expect=3)["problemDetails"]
    assert problem["reason"] == "BundleInvalid"
    assert "does not trust" in problem["message"]

    live.run()

    # The repair must not bring to life a CA that the API server never trusted.
    assert live.bundles == [ca]
    sandbox.await_admitted("/validate")


def test_a_service_that_is_gone_is_a_problem(bare, sandbox):
    names = {"there": "hook", "gone": "gone", "path": "hook/status", "dots": ".."}
    clients = {name: sandbox.client(service=service, bundle=VALID) for name, service in names.items()}
    clients["no-namespace"] = objects.client_config(sandbox.unique("gone"), "hook", 443, bundle=VALID)
    configure(sandbox, clients | {"empty-too": sandbox.client(service="gone")})
    sandbox.create(objects.crd(sandbox.group, clients["gone"]))
    sandbox.create(
        objects.apiservice(f"api.{sandbox.group}", sandbox.client(service="gone"), insecureSkipTLSVerify=True)
    )

    missing = ["gone", "path", "dots", "no-namespace", KINDS["crd"], KINDS["apiservice"]]
    assert states(bare, expect=3) == (
        dict.fromkeys(missing, "service-missing") | {"there": "ok", "empty-too": "empty"},
        {"ServiceMissing", "BundleEmpty"},
    )
    assert sum("/services/" in request.path for request in bare.proxy.requests) == 3


def test_it_goes_on_where_it_may_not_look_and_says_so(bare, sandbox, revoke):
    revoke(sandbox.namespace, VALID)
    elsewhere = objects.client_config(sandbox.unique("gone"), "hook", 443, bundle=VALID)
    configure(sandbox, {"here": sandbox.client(service="gone", bundle=VALID), "elsewhere": elsewhere})
    targets = [target_rule(flag, "get list") for flag in KINDS]

    blind = bare.tool.run("status", "--all", account=sandbox.account([], targets))
    assert warned(blind, "2 Services") and warned(blind, REVOCATIONS)

    local = sandbox.account([objects.rule("", "services", "get")], targets)
    report = json.loads(bare.tool.run("status", "--all", "--output=json", account=local, expect=3).out)
    assert [row["state"] for row in rows(report)] == ["service-missing", "ok"]


def test_a_revoked_ca_fails_only_where_its_namespace_has_a_say(live, sandbox, revoke):
    ours = sandbox.secret()["ca.crt"]
    here, there = sandbox.namespace, sandbox.unique("other")
    listed = certs.make("listed", ca=True)
    reissued = certs.make("same key", ca=True, key=load_pem_private_key(listed.key, None)).cert
    scoped, by_other_tool = (certs.make(name, ca=True).cert for name in ("scoped", "by another tool"))
    revoke(here, ours)
    revoke(here, listed.cert)
    revoke(here, scoped, f"two.{here}.svc", "hook.example.com", f"hook.{there}.svc")
    revoke(there, by_other_tool)
    sandbox.create(objects.loopback_service("two"))
    sandbox.api.create(objects.loopback_service("hook"), there)
    sandbox.delete(VALIDATING, live.first)

    def theirs(bundle):
        return objects.client_config(there, "hook", 443, bundle=bundle)

    def url(bundle, host="hook.example.com"):
        return {"url": f"https://{host}/", "caBundle": objects.encode(bundle)}

    revoked = {
        "our-service": sandbox.client(bundle=VALID + listed.cert),
        "same-key": sandbox.client(bundle=reissued),
        "listed-service": sandbox.client(service="two", bundle=scoped),
        "our-ca-elsewhere": theirs(ours),
        "our-ca-at-a-url": url(ours),
        "listed-url": url(scoped),
    }
    fine = {
        "unlisted-ca": sandbox.client(bundle=VALID),
        "unlisted-service": sandbox.client(bundle=scoped),
        "skipped-block": sandbox.client(bundle=VALID + indented(listed.cert)),
        "another-tools-list": sandbox.client(bundle=by_other_tool),
        "their-service": theirs(listed.cert + scoped),
        "any-url": url(listed.cert),
        "unlisted-url": url(scoped, "other.example.com"),
    }
    configure(sandbox, revoked | fine)
    live.proxy.reset()

    expected = dict.fromkeys(revoked, "revoked") | dict.fromkeys(fine, "ok")
    assert states(live, expect=3) == (expected, {"RevokedCaTrusted"})
    assert {each.path for each in live.proxy.requests if "configmaps" in each.path} == {"/api/v1/configmaps"}
    assert f"ConfigMap {here}/{REVOCATIONS}" in audit(live, expect=3)


def test_its_account_may_read_no_other_config_map(bare):
    api = auditor(bare).api
    assert api.request("GET", f"{path('ConfigMap')}?fieldSelector=metadata.name={REVOCATIONS}").ok
    for query in ("", "?fieldSelector=metadata.name=settings"):
        assert api.request("GET", path("ConfigMap") + query).status == 403
