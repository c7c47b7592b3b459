"""The charts grant exactly what `webhook-init rbac` prints for the commands that they run."""

from collections import defaultdict

import pytest
import yaml
from rendered import EVERY_JOB, expanded, of_kind, our_containers, permissions

from harness import manual

RENEW = {"job": {"id": "once"}, "uninstallJob": {"enabled": True}}
CASES = {
    "defaults": {},
    "every job": EVERY_JOB,
    "no CronJob": {"cronJob": {"enabled": False}},
    "statefulset": {"workload": "statefulset/hook"} | EVERY_JOB,
    "daemonset": {"workload": "daemonset/hook"},
    "APIService": {"apiServices": ["v1.metrics.example.com"], "mutating": [], "crds": []} | EVERY_JOB,
    "selector": {"selector": "app=hook", "validating": [], "mutating": [], "crds": []} | EVERY_JOB,
    "selector and names": {"selector": "app=hook"},
    "mounted": {"layout": "secret"},
    "mounted, every job": {"layout": "secret"} | EVERY_JOB,
    "a revocation with no restart": {
        "layout": "secret",
        "podSelector": "",
        "cronJob": {"enabled": False},
        "job": {"id": "once", "revoke": True},
    },
    "mounted, never restarted": {"layout": "secret", "cronJob": {"onCall": False}},
    "mounted, untouched": {"layout": "secret", "podSelector": ""},
    "ca": {"issuer": "ca", "caSecret": "company-ca"} | EVERY_JOB,
    "external": {"issuer": "external", "secret": {"name": "from-vault"}} | RENEW,
    "cert-manager": {"issuer": "cert-manager", "caSecret": "unused", "secret": {"labels": {"a": "b"}}}
    | RENEW,
    "cert-manager's Issuer": {"issuer": "cert-manager", "issuerRef": "Issuer/team"} | RENEW,
    "cert-manager's ClusterIssuer": {"issuer": "cert-manager", "issuerRef": "ClusterIssuer/company"} | RENEW,
    "an external issuer": {
        "issuer": "cert-manager",
        "issuerRef": "AWSPCAClusterIssuer.awspca.cert-manager.io/company",
        "commonName": "hook.demo.svc",
    }
    | RENEW,
    "policies": {"policies": {"force": True}} | EVERY_JOB,
    "adopting": {"adopt": True} | EVERY_JOB,
    "names with commas": {"validating": ["one, two"], "cronJob": {"enabled": False}},
    "every flag": EVERY_JOB
    | {
        "services": ["hook", "second"],
        "hosts": ["hook.example.com", "10.0.0.1"],
        "clusterDomain": "cluster.example",
        "ignoreMissing": True,
        "setConversion": True,
        "certName": "cert.pem",
        "keyName": "key.pem",
        "caName": "ca.pem",
        "keyMode": "0644",
        "secret": {"name": "pair", "labels": {"team": "a"}, "annotations": {"note": "one, or two=2"}},
        "validity": "90d",
        "renewBefore": "30d",
        "keyType": "rsa-2048",
        "keyEncoding": "pkcs1",
        "usages": ["server auth", "client-auth"],
        "subject": "CN={{ .Release.Name }},O=Example",
        "uris": ["spiffe://example.com/a,b"],
        "emails": ["team@example.com"],
        "isCA": True,
        "additionalOutputs": ["der", "pkcs12"],
        "keystorePassword": "store/password",
        "settle": "5s",
        "timeout": "1m",
        "proxyUrl": "http://proxy.example.com:3128",
        "logLevel": "debug",
        "logFormat": "json",
    },
}


def assert_least_privilege(tool, documents):
    needed = defaultdict(set)
    for container, pod in our_containers(documents):
        account = pod["serviceAccountName"]
        flags = expanded(container, {"WEBHOOK_INIT_ONLY_APPLIED": "false"})
        printed = tool.run("rbac", "--service-account", account, *flags, env={"POD_NAMESPACE": "demo"})
        grants = permissions([each for each in yaml.safe_load_all(printed.out) if each], account)
        # Reading the admission policies is optional, and Helm deletes them itself.
        optional = flags[0] == "uninstall" or not any("AdmissionPolicy" in each["kind"] for each in documents)
        needed[account] |= {grant for grant in grants if not (optional and "admissionpolic" in grant[2])}

    assert needed
    assert {account: permissions(documents, account) for account in needed} == needed


@pytest.mark.parametrize("values", CASES.values(), ids=CASES)
def test_the_library(render, tool, values):
    assert_least_privilege(tool, render(values))


def test_no_release_owns_the_list_of_revoked_cas(render):
    """A rollback would undo a revocation."""
    documents = render(EVERY_JOB)
    assert "webhook-init-revocations" not in [each["metadata"]["name"] for each in documents]
    granted = permissions(documents, "hook-webhook-init-jobs")
    assert {verb for *_, name, verb in granted if name == "webhook-init-revocations"} == {
        "get",
        "create",
        "patch",
    }


def test_the_plain_yaml(tool):
    text = "---\n".join(manual.blocks("without-helm.md", "yaml"))
    assert_least_privilege(tool, list(yaml.safe_load_all(text)))


def test_roles_can_be_left_to_an_administrator(render):
    documents = render({"rbac": {"create": False}} | EVERY_JOB)

    assert not [document for document in documents if "Role" in document["kind"]]
    accounts = {account["metadata"]["name"] for account in of_kind(documents, "ServiceAccount")}
    assert accounts == {pod["serviceAccountName"] for _, pod in our_containers(documents)}


def test_extra_rules_are_added(render):
    rule = {"apiGroups": [""], "resources": ["services"], "verbs": ["get"]}

    added = permissions(render({"rbac": {"extraRules": [rule], "extraClusterRules": [rule]}}), "hook")

    assert added - permissions(render(), "hook") == {
        (scope, "", "services", "*", "get") for scope in ("demo", "cluster")
    }
