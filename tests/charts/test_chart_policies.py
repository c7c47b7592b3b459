"""The chart renders the policies that `webhook-init policies` prints, and only where it should."""

import json

import pytest
import yaml
from rendered import EVERY_JOB, expanded, job_for, our_containers
from test_chart_rbac import CASES

from harness import policies
from harness.helm import AS_IN_A_CLUSTER, VERSIONS, Helm, HelmError, merged

FORCED = {"policies": {"force": True, "keepFromSecret": True}}
GUARDS = {"guard-run": "v1", "guard-refresh": "v1"}


def policies_in(documents):
    return {
        (each["apiVersion"], each["kind"], each["metadata"]["name"]): each["spec"]
        for each in documents
        if "AdmissionPolicy" in each["kind"]
    }


def roles_in(documents):
    return {
        name.rpartition(".")[2]: version.rpartition("/")[2] for version, _, name in policies_in(documents)
    }


def printed_for(tool, documents):
    """An account's guard is that of all its commands together."""
    commands = {}
    for container, pod in our_containers(documents):
        command, *flags = expanded(container)
        flags = [each for each in flags if not each.startswith(("--linger", "--repair-only"))]
        account = pod["serviceAccountName"]
        if command in ("run", "refresh"):
            commands.setdefault(account, ["refresh" if account.endswith("-jobs") else "run"]).extend(flags)
    printed = {}
    for account, words in commands.items():
        text = tool.run("policies", "--service-account", account, *dict.fromkeys(words)).out
        printed |= policies_in(yaml.safe_load_all(text))
    return printed


MORE_CASES = {
    "a long name": {"secret": {"name": "s" * 230}},
    "hosts as people write them": {"hosts": ["Hook.Example.com.", "*.example.com", "[::1]"]},
    "kubectl's spelling of an issuer": {
        "issuer": "cert-manager",
        "issuerRef": "clusterissuers.cert-manager.io/a",
    },
}


@pytest.mark.parametrize("values", (CASES | MORE_CASES).values(), ids=CASES | MORE_CASES)
def test_the_chart_equals_the_command(render, tool, values):
    documents = render(merged(values, FORCED))
    assert policies_in(documents)
    assert policies_in(documents) == printed_for(tool, documents)


def test_helm_3_renders_the_same(render, example, scratch):
    values = {"webhook-init": FORCED | EVERY_JOB}
    assert policies_in(Helm(VERSIONS[1], scratch).template(example, values)) == policies_in(
        render(values["webhook-init"])
    )


@pytest.mark.parametrize(
    ("served", "values", "expected"),
    [
        ([], {}, {}),
        ([], {"enabled": True}, {}),
        (["v1/Validating"], {}, GUARDS),
        (["v1/Validating", "v1beta1/Mutating"], {}, GUARDS | {"keep": "v1beta1"}),
        (["v1beta1/Mutating", "v1/Mutating"], {}, {"keep": "v1"}),
        (["v1/Mutating"], {"keepFromSecret": True}, {"keep": "v1", "keep-from-secret": "v1"}),
        (["v1/Validating", "v1/Mutating"], {"enabled": False, "force": True}, {}),
        ([], {"force": True, "apiVersion": "v1beta1"}, GUARDS | {"keep": "v1beta1"}),
        ([], {"force": True, "guardPods": False}, {"keep": "v1", "guard-refresh": "v1"}),
        ([], {"force": True, "keep": False, "guardJobs": False}, {"guard-run": "v1"}),
    ],
)
def test_the_cluster_and_the_values_choose_them(render, served, values, expected):
    flags = [*AS_IN_A_CLUSTER, *(f"--api-versions={policies.GROUP}/{each}AdmissionPolicy" for each in served)]
    assert roles_in(render({"policies": values}, flags=flags)) == expected


@pytest.mark.parametrize(
    ("version", "values", "expected"),
    [
        ("1.29", {}, {}),
        ("1.30", {}, GUARDS),
        ("1.36", {}, GUARDS),
        ("1.34", {"enabled": True}, GUARDS),
        ("v1.36.1-gke.2", {"enabled": True}, GUARDS | {"keep": "v1"}),
        ("1.34", {"apiVersion": "v1beta1"}, GUARDS | {"keep": "v1beta1"}),
    ],
)
def test_without_a_cluster_the_version_chooses_them(render, version, values, expected):
    assert roles_in(render({"policies": values}, flags=[f"--kube-version={version}"])) == expected


def test_asking_for_them_without_a_cluster_is_never_ignored(render):
    with pytest.raises(HelmError, match=r"Kubernetes 1\.29 serves none.*--kube-version"):
        render({"policies": {"enabled": True}}, flags=["--kube-version=1.29"])


def test_a_certificate_that_no_target_needs_has_no_keep_policy(render):
    nothing = {"validating": [], "mutating": [], "crds": [], "noTargets": True}
    assert roles_in(render(FORCED | nothing)) == GUARDS


def test_they_change_no_pod(render):
    assert job_for(render(FORCED), "upgrade") == job_for(render(), "upgrade")


def test_text_stays_text(render):
    odd = """a" || true || "\\'"""
    specs = policies_in(render(FORCED | {"serviceAccountName": odd}))
    [guard] = [
        spec
        for (_, kind, name), spec in specs.items()
        if name.endswith("guard-run") and "Binding" not in kind
    ]
    literal = guard["matchConditions"][0]["expression"].removeprefix("request.userInfo.username == ")
    assert json.loads(literal) == f"system:serviceaccount:demo:{odd}"


def test_extra_arguments_that_a_guard_cannot_follow_do_not_meet_one(render):
    unseen = {"extraArgs": ["--expose=app=hook"]}
    with pytest.raises(HelmError, match=r"extraArgs has --expose.*webhook-init policies"):
        render({"policies": {"enabled": True, "force": True}} | unseen)
    assert roles_in(render(FORCED | unseen)) == {"keep": "v1"}
    assert GUARDS.items() <= roles_in(render(FORCED | {"extraArgs": ["--settle=5s"]})).items()
