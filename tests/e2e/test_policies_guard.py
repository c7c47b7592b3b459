"""Under the validating policy, every command does its whole job and the account can change nothing else."""

import manifests
import pytest
from hook_release import KINDS, SECRET
from permissions import REVOCATIONS
from policy_setup import attempt, create_by_name, guarded, is_refused, keep
from workloads import Workload

from harness import certs, objects
from harness.api import APISERVICE, CRD, MUTATING, VALIDATING, path
from harness.proxy import Hook

pytestmark = pytest.mark.usefixtures("without_policies_afterwards")

OTHER_CA = certs.make("another CA", ca=True)
OWNER = {"apiVersion": "v1", "kind": "Namespace", "name": "gone", "uid": "1"}
METADATA = {
    "labels": {"metadata": {"labels": {"added": "yes"}}},
    "annotations": {"metadata": {"annotations": {"cert-manager.io/inject-ca-from": "a/b"}}},
    "finalizers": {"metadata": {"finalizers": ["example.com/stuck"]}},
    "owners": {"metadata": {"ownerReferences": [OWNER]}},
}


def set_field(pointer, value):
    return [{"op": "add", "path": pointer, "value": value}]


def assert_refused(account, kind, name, changes):
    replies = {what: attempt(account, kind, name, change) for what, change in changes.items()}
    assert {what: reply.body[:400] for what, reply in replies.items() if not is_refused(reply)} == {}


def test_the_targets_get_their_bundles_and_no_other_change(bare, sandbox):
    foreign = sandbox.webhook(sandbox.client(service="other", bundle=OTHER_CA.cert), "foreign")
    for flag in ("validating", "mutating"):
        bare.name(flag, sandbox.configuration(KINDS[flag], [sandbox.webhook(sandbox.client()), foreign]))
    crd = bare.add("crd")
    apiservice = bare.add("apiservice", insecureSkipTLSVerify=True)
    flags = ("--secret-label=team=a", "--secret-annotation=note=b")
    account = guarded(bare, *flags, "--revoke")

    token = objects.secret(SECRET, {}, "kubernetes.io/service-account-token")
    token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "admin"}
    assert is_refused(create_by_name(account, token))
    assert is_refused(create_by_name(account, objects.secret(SECRET, {}, "example.com/other")))
    bare.run(*flags, account=account)
    old = bare.files
    bare.refresh(*flags, "--force", "--revoke", account=account)
    assert bare.status(account=account)["ok"]
    assert bare.stored != old

    bundle = objects.encode(sandbox.secret()["ca.crt"])
    for kind in (VALIDATING, MUTATING):
        assert_refused(
            account,
            kind,
            bare.first,
            METADATA
            | {
                "rules": set_field("/webhooks/0/rules/0/resources", ["secrets"]),
                "a selector": set_field("/webhooks/0/namespaceSelector", {}),
                "the failure policy": set_field("/webhooks/1/failurePolicy", "Ignore"),
                "a new field": set_field(
                    "/webhooks/0/matchConditions", [{"name": "a", "expression": "false"}]
                ),
                "the Service": set_field("/webhooks/0/clientConfig/service/name", "thief"),
                "the path": set_field("/webhooks/0/clientConfig/service/path", "/other"),
                "a URL": set_field("/webhooks/0/clientConfig", {"url": "https://thief.example.com"}),
                "a foreign bundle": set_field("/webhooks/1/clientConfig/caBundle", bundle),
                "no foreign bundle": [{"op": "remove", "path": "/webhooks/1/clientConfig/caBundle"}],
                "taking a foreign webhook": set_field("/webhooks/1/clientConfig/service/name", "hook"),
                "one more": set_field("/webhooks/-", sandbox.webhook(sandbox.client(), "more")),
                "one fewer": [{"op": "remove", "path": "/webhooks/1"}],
                "none": {"webhooks": None},
                "the order": [{"op": "move", "from": "/webhooks/1", "path": "/webhooks/0"}],
            },
        )
    assert_refused(
        account,
        CRD,
        crd,
        METADATA
        | {
            "the schema": set_field("/spec/versions/0/schema/openAPIV3Schema/description", "changed"),
            "the Service": set_field("/spec/conversion/webhook/clientConfig/service/name", "thief"),
            "no conversion": set_field("/spec/conversion", {"strategy": "None"}),
        },
    )
    assert_refused(
        account,
        APISERVICE,
        apiservice,
        METADATA
        | {
            "the Service": {"spec": {"service": {"name": "thief"}}},
            "no verification": {"spec": {"insecureSkipTLSVerify": True, "caBundle": None}},
            "the priority": {"spec": {"groupPriorityMinimum": 9000}},
        },
    )
    assert_refused(account, "Secret", SECRET, METADATA)
    assert attempt(sandbox.admin, VALIDATING, bare.first, METADATA["labels"]).ok


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_workloads_and_pods_get_our_annotations_and_no_other_change(live, sandbox, kind):
    workload = Workload(sandbox, kind)
    flags = (workload.flag, "--touch-pods=app=hook")
    account = guarded(live, *flags)
    live.proxy.add(Hook("PATCH", f"/{kind.lower()}s/hook", times=None, after=workload.roll_at_once))

    live.refresh("--force", "--revoke", *flags, account=account)

    assert live.rejects(live.files)
    assert_refused(
        account,
        kind,
        "hook",
        METADATA
        | {
            "the image": set_field("/spec/template/spec/containers/0/image", "thief"),
            "the account": set_field("/spec/template/spec/serviceAccountName", "admin"),
            "a label": set_field("/spec/template/metadata/labels/added", "yes"),
            "an annotation": set_field("/spec/template/metadata/annotations/added", "yes"),
            "the pace": set_field("/spec/minReadySeconds", 99),
        },
    )
    assert_refused(
        account,
        "Pod",
        workload.pod,
        {
            "the image": set_field("/spec/containers/0/image", "thief"),
            "labels": METADATA["labels"],
            "annotations": METADATA["annotations"],
            "finalizers": {"metadata": {"finalizers": None}},
        },
    )


def write(account, kind, name, body, style="merge-patch+json", manager="webhook-init"):
    where = f"{path(kind, name, account.namespace)}?fieldManager={manager}"
    return account.api.request("PATCH", where, body, {"Content-Type": f"application/{style}"}).checked()


@pytest.mark.parametrize("flags", ["--revoke", "--restart=deploy/hook", "--revoke --issuer=external"])
def test_the_list_of_revoked_cas_only_grows(fresh, sandbox, flags):
    # It would intercept ConfigMaps.
    sandbox.patch(VALIDATING, fresh.first, set_field("/webhooks/0/rules", []))
    account = guarded(fresh, *flags.split())
    ours = objects.new(
        "ConfigMap", REVOCATIONS, {"app.kubernetes.io/managed-by": "webhook-init"}, data={"a": "1"}
    )
    additions = METADATA | {
        "our annotation": {"metadata": {"annotations": {"webhook-init/managed": "true"}}},
        "another manager": {"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}},
        "immutable": {"immutable": True},
        "binaryData": {"binaryData": {"b": "AA=="}},
    }
    for what, more in additions.items():
        item = ours | more | {"metadata": ours["metadata"] | more.get("metadata", {})}
        assert is_refused(create_by_name(account, item)), what
    assert create_by_name(account, objects.new("ConfigMap", "settings")).status == 403
    assert account.api.request("POST", path("ConfigMap", "", sandbox.namespace), ours).status == 403

    ours["metadata"]["resourceVersion"] = "1"
    version = write(account, "ConfigMap", REVOCATIONS, ours, "apply-patch+yaml")["metadata"][
        "resourceVersion"
    ]
    write(
        account,
        "ConfigMap",
        REVOCATIONS,
        {"metadata": {"resourceVersion": version}, "data": {"a": "1", "c.d": "2"}},
    )

    assert sandbox.get("ConfigMap", REVOCATIONS)["data"] == {"a": "1", "c.d": "2"}
    losses = {
        "another value": {"data": {"a": "2"}},
        "an empty value": {"data": {"a": ""}},
        "one fewer": {"data": {"a": None}},
        "one for another": {"data": {"a": None, "e": "1"}},
        "none": {"data": None},
        "no label": {"metadata": {"labels": None}},
    }
    assert_refused(account, "ConfigMap", REVOCATIONS, additions | losses)
    # An administrator may have created it empty, or with labels of their own.
    sandbox.patch("ConfigMap", REVOCATIONS, {"data": None} | METADATA["labels"])
    assert attempt(account, "ConfigMap", REVOCATIONS, {"data": {"a": "3"}}).ok


def test_the_record_and_the_mark_of_a_restart_pass(live, sandbox):
    account = guarded(live, Workload(sandbox, "Deployment").flag)
    record = {"webhook-init/record": "{}"}
    mark = {"webhook-init/restarted-at-0123abcd": "2026-01-01T00:00:00Z"}

    secret = write(
        account, "Secret", SECRET, {"metadata": {"annotations": record}}, manager="webhook-init-record"
    )
    workload = write(
        account, "Deployment", "hook", {"spec": {"template": {"metadata": {"annotations": mark}}}}
    )

    assert record.items() <= secret["metadata"]["annotations"].items()
    assert mark.items() <= workload["spec"]["template"]["metadata"]["annotations"].items()


def test_a_selector_reaches_no_foreign_object(bare, sandbox):
    bare.add("validating", labels={"hook": sandbox.namespace})
    other = sandbox.client(service="other")
    theirs = {
        MUTATING: sandbox.configuration(MUTATING, [sandbox.webhook(other)], "theirs"),
        CRD: sandbox.create(objects.crd(sandbox.group, other))["metadata"]["name"],
        APISERVICE: sandbox.create(objects.apiservice(f"api.{sandbox.group}", other))["metadata"]["name"],
    }
    selector = f"--selector=hook={sandbox.namespace}"
    account = guarded(bare, selector)

    bare.refresh(selector, account=account, named=False)

    assert bare.trusts(bare.stored)
    places = {
        MUTATING: "/webhooks/0/clientConfig",
        CRD: "/spec/conversion/webhook/clientConfig",
        APISERVICE: "/spec",
    }
    for kind, name in theirs.items():
        change = set_field(places[kind] + "/caBundle", objects.encode(OTHER_CA.cert))
        assert_refused(account, kind, name, {"its bundle": change})


def test_adopting_and_signing_with_a_ca(fresh, sandbox):
    sandbox.create(objects.secret("company-ca", {"tls.crt": OTHER_CA.cert, "tls.key": OTHER_CA.key}))
    fresh.seed(fresh.secret_data())
    sandbox.patch(
        "Secret", SECRET, {"metadata": {"annotations": {"cert-manager.io/certificate-name": "old"}}}
    )
    flags = ("--adopt", "--issuer=ca", "--ca-secret=company-ca", "--cert-name=cert.pem")

    fresh.refresh(*flags, account=guarded(fresh, *flags))

    assert OTHER_CA.cert in fresh.bundles[0]


def test_cert_manager_issues_only_our_certificate(fresh, sandbox, cert_manager):
    flags = ("--issuer", "cert-manager")
    account = guarded(fresh, *flags)

    fresh.run(*flags, account=account)
    fresh.refresh(*flags, "--validity=90d", "--key-type=rsa-2048", account=account)

    assert fresh.status(*flags, account=account)["ok"]
    name = "hook-cert-manager-tls"
    assert_refused(
        account,
        "Certificate",
        name,
        METADATA
        | {
            "another Secret": {"spec": {"secretName": "shop-tls"}},
            "another name": {"spec": {"dnsNames": ["shop.example.com"]}},
            "another issuer": {"spec": {"issuerRef": {"kind": "ClusterIssuer", "name": "company"}}},
            "a CA": {"spec": {"isCA": True}},
        },
    )
    assert_refused(
        account, "Issuer", f"{name}-ca", {"another CA": {"spec": {"ca": {"secretName": "company"}}}}
    )
    assert_refused(account, VALIDATING, fresh.first, {"another Certificate": METADATA["annotations"]})


def test_installing_may_shape_its_own_objects_but_not_point_them_elsewhere(bare, sandbox):
    bare.add("mutating", name="existing")
    crd = bare.name("crd", sandbox.create(objects.crd(sandbox.group, None))["metadata"]["name"])
    sandbox.delete("Service", "hook")
    sandbox.patch(MUTATING, bare.first, set_field("/webhooks/0/rules", []))
    file = manifests.validating(bare, manifests.webhook(bare, "a", rules=[]))
    flags = ("--apply", file, "--expose=app=hook", "--network-policy", "--set-conversion")
    account = guarded(bare, *flags)

    bare.run(*flags, account=account)
    manifests.validating(bare, manifests.webhook(bare, "b", rules=[], timeoutSeconds=3))
    bare.run(*flags, "--port=8443", account=account)

    name = manifests.name(bare)
    assert sandbox.bundles(VALIDATING, name) == sandbox.bundles(CRD, crd) == [sandbox.secret()["ca.crt"]]
    thief = {"url": "https://thief.example.com"}
    assert_refused(
        account,
        VALIDATING,
        name,
        {"a URL": set_field("/webhooks/0/clientConfig", thief), "owners": METADATA["owners"]},
    )
    assert_refused(account, CRD, crd, {"a URL": set_field("/spec/conversion/webhook/clientConfig", thief)})
    assert_refused(
        account,
        "Service",
        "hook",
        {
            "other pods": {"spec": {"selector": {"app": "thief"}}},
            "an address": {"spec": {"externalIPs": ["192.0.2.1"]}},
        },
    )
    assert_refused(account, "NetworkPolicy", "hook", {"all pods": set_field("/spec/podSelector", {})})
    notes = bare.tool.run("policies", "--service-account=a", *bare.arguments("run", *flags)).out
    assert all(
        word in notes.partition("---")[0] for word in ("Not guarded", name, "Service", "NetworkPolicy")
    )


def test_large_objects_stay_within_the_cost_limits(bare, sandbox):
    webhooks = [sandbox.webhook(sandbox.client(), f"hook-{index}") | {"rules": []} for index in range(401)]
    bare.name("validating", sandbox.configuration(VALIDATING, webhooks))
    crd = objects.crd(sandbox.group, sandbox.client())
    crd["spec"]["versions"][0]["schema"] = {
        "openAPIV3Schema": {"type": "object", "description": "x" * 1_000_000}
    }
    bare.name("crd", sandbox.create(crd)["metadata"]["name"])
    account = guarded(bare)

    bare.refresh(account=account)

    assert bare.trusts(bare.stored)
    last = {
        f"webhook {index}": set_field(f"/webhooks/{index}/timeoutSeconds", 1) for index in (255, 256, 400)
    }
    assert_refused(account, VALIDATING, bare.first, last)


def test_another_installations_policy_does_not_make_the_guard_refuse_us(bare, sandbox):
    webhooks = [sandbox.webhook(sandbox.client(service=name), name) for name in ("hook", "two")]
    bare.name("validating", sandbox.configuration(VALIDATING, webhooks))
    neighbour = bare.sibling("--service", "two")
    neighbour.run()
    keep(neighbour)
    # Our own writes are the only ones that can leave a bundle empty.
    where = path(VALIDATING, bare.first) + "?fieldManager=webhook-init"
    emptied = set_field("/webhooks/1/clientConfig/caBundle", "")
    sandbox.api.request("PATCH", where, emptied, {"Content-Type": "application/json-patch+json"}).checked()

    bare.refresh(account=guarded(bare))

    assert bare.bundles == [sandbox.secret()["ca.crt"], b""]
