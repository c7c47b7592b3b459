"""The match condition that lets webhook-init past a webhook that is down, and nothing else."""

import copy

import pytest
from converted_operator import Operator
from operator_manifests import IMAGE, annotated, run_convert, workload

from harness import need, objects, wait
from harness.api import CRD, VALIDATING, path
from harness.helm import merged
from harness.sandbox import Sandbox

REPOSITORY = IMAGE.rpartition(":")[0]
EXECUTABLE = 0o755


def refusing_everything(operator):
    rule = {"apiGroups": ["", "batch", "apps"], "apiVersions": ["*"], "operations": ["*"]}
    resources = [
        "pods",
        "pods/ephemeralcontainers",
        "jobs",
        "cronjobs",
        "secrets",
        "configmaps",
        "deployments",
    ]
    return operator.sandbox.webhook(operator.client) | {"rules": [rule | {"resources": resources}]}


@pytest.fixture
def down(operator, sandbox, api):
    """A converted operator whose webhook has no server, and covers its own namespace."""
    if api.minor_version() < 28:
        need.skip("this Kubernetes has no match conditions")
    sandbox.api.apply(objects.new("ServiceAccount", "default"), sandbox.namespace)
    operator.apply([workload(), *operator.manifests(refusing_everything(operator))], "--policies=false")
    sandbox.await_refused()
    yield operator
    api.delete(VALIDATING, operator.name)


def verdict(api, item, namespace):
    reply = api.request("POST", path(item["kind"], "", namespace) + "?dryRun=All", item)
    message = "admitted" if reply.ok else reply.json()["message"]
    return "sent to the webhook" if "failed calling webhook" in message else message


def in_each_kind(pod):
    job = {"template": {"spec": pod}}
    return [
        objects.new("Pod", "probe", spec=pod),
        objects.new("Job", "probe", spec=job),
        objects.new("CronJob", "probe", spec={"schedule": "@daily", "jobTemplate": {"spec": job}}),
    ]


def test_only_an_unprivileged_pod_of_our_image_under_our_account_passes(down, api, sandbox):
    ours = down.converted.pod("Repair")["spec"]
    [container] = ours["containers"]

    def with_container(**change):
        return ours | {"containers": [merged(container, change)]}

    def with_volume(**source):
        return ours | {"volumes": [*ours["volumes"], {"name": "more", **source}]}

    executable = {"name": "a", "items": [{"key": "a", "path": "a", "mode": EXECUTABLE}]}
    passing = {
        "as it is": ours,
        "another release": with_container(image=f"{REPOSITORY}:next"),
        "by digest": with_container(image=f"{REPOSITORY}@sha256:{'ab' * 32}"),
        "two of ours": ours | {"containers": [container, container | {"name": "second"}]},
        "scratch space": with_volume(emptyDir={}),
        "a CA file": with_volume(configMap={"name": "ca", "items": [{"key": "a", "path": "a"}]}),
    }
    refused = {
        "another account": ours | {"serviceAccountName": "default"},
        "another image": with_container(image="registry.example.com/shell:1"),
        "a longer name": with_container(image=f"{REPOSITORY}-shell:1"),
        "an image below ours": with_container(image=f"{REPOSITORY}/shell:1"),
        "a sidecar": ours | {"containers": [container, {"name": "shell", "image": "shell"}]},
        "an initContainer": ours | {"initContainers": [{"name": "shell", "image": "shell"}]},
        "a command": with_container(command=["/mnt/shell"]),
        "a lifecycle hook": with_container(lifecycle={"postStart": {"exec": {"command": ["/mnt/shell"]}}}),
        "a probe": with_container(livenessProbe={"exec": {"command": ["/mnt/shell"]}}),
        "a host port": with_container(ports=[{"containerPort": 80, "hostPort": 80}]),
        "a capability": with_container(securityContext={"capabilities": {"add": ["NET_RAW"]}}),
        "the host's files": with_volume(hostPath={"path": "/"}),
        "a claim": with_volume(persistentVolumeClaim={"claimName": "data"}),
        "executable files": with_volume(configMap={"name": "a", "defaultMode": EXECUTABLE}),
        "one executable file": with_volume(configMap=executable),
        "a projected one": with_volume(projected={"sources": [{"configMap": executable}]}),
    } | {field: ours | {field: True} for field in ("hostNetwork", "hostPID", "hostIPC")}

    for cases, expected in ((passing, "admitted"), (refused, "sent to the webhook")):
        for name, pod in cases.items():
            for item in in_each_kind(pod):
                assert verdict(api, item, sandbox.namespace) == expected, (name, item["kind"])


def test_the_pods_of_another_installation_pass_and_its_writes_do_not(down, api, tool, tmp_path):
    with Sandbox(api, tmp_path) as elsewhere:
        other = Operator(elsewhere, tool)
        other.apply(other.manifests()[:2])
        there = {"matchLabels": {"kubernetes.io/metadata.name": elsewhere.namespace}}
        api.patch(
            VALIDATING,
            down.name,
            [{"op": "replace", "path": "/webhooks/0/namespaceSelector", "value": there}],
        )
        elsewhere.await_refused()

        for item in in_each_kind(other.converted.pod("Repair")["spec"]):
            assert verdict(api, item, elsewhere.namespace) == "admitted"
        [account] = other.accounts.values()
        secret = objects.secret("hook-tls", {})
        reply = account.api.request(
            "PATCH",
            path("Secret", "hook-tls", elsewhere.namespace) + "?fieldManager=tests",
            secret,
            {"Content-Type": "application/apply-patch+yaml"},
        )
        assert "failed calling webhook" in reply.json()["message"]
        api.delete(VALIDATING, down.name)


def test_our_own_writes_pass_and_a_restart_may_change_no_pod(down, api, sandbox):
    assert verdict(api, objects.secret("hook-tls", {}), sandbox.namespace) == "sent to the webhook"
    down.run("Job")
    assert down.is_trusted(VALIDATING, down.name)

    sandbox.patch("Deployment", "hook", {"status": {"replicas": 1}}, "status")
    job = down.start("CronJob", "--force", "--restart=deployment/hook")
    job.await_log("waiting for the rollout")
    job.popen.kill()
    template = sandbox.get("Deployment", "hook")["spec"]["template"]
    assert template["metadata"]["annotations"]

    changed = copy.deepcopy(template)
    changed["spec"]["containers"][0]["image"] = "shell"
    [account] = down.accounts.values()
    reply = account.api.request(
        "PATCH",
        path("Deployment", "hook", sandbox.namespace),
        {"spec": {"template": changed}},
        {"Content-Type": "application/merge-patch+json"},
    )
    assert "failed calling webhook" in reply.json()["message"]


def test_our_account_may_change_only_the_bundle_of_a_crd(operator, sandbox, api):
    if api.minor_version() < 28:
        need.skip("this Kubernetes has no match conditions")
    crd = annotated(
        objects.crd(sandbox.group, operator.client, labels={"of": sandbox.namespace}), operator.source
    )
    rule = {
        "apiGroups": ["apiextensions.k8s.io"],
        "apiVersions": ["*"],
        "operations": ["UPDATE"],
        "resources": ["*"],
    }
    entry = sandbox.webhook(operator.client) | {
        "rules": [rule],
        "objectSelector": {"matchLabels": {"of": sandbox.namespace}},
    }
    operator.apply([crd, *operator.manifests(entry)], "--policies=false")
    [account] = operator.accounts.values()

    def is_sent_to_the_webhook():
        change = {"spec": {"names": {"shortNames": ["w"]}}}
        where = path(CRD, crd["metadata"]["name"]) + "?dryRun=All"
        reply = account.api.request("PATCH", where, change, {"Content-Type": "application/merge-patch+json"})
        return b"failed calling webhook" in reply.body

    wait.until(is_sent_to_the_webhook, "the webhook to act", 30)
    operator.run("Job")
    assert operator.is_trusted(CRD, crd["metadata"]["name"])
    api.delete(VALIDATING, operator.name)


def test_it_never_fails_on_a_request_of_another_shape(down, api, sandbox):
    bare = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}
    generated = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "a"}}
    for item in (*in_each_kind(bare), generated):
        assert verdict(api, item, sandbox.namespace) == "sent to the webhook"
    reply = api.request("DELETE", path("Deployment", "hook", sandbox.namespace) + "?dryRun=All")
    assert "failed calling webhook" in reply.json()["message"]
    # Our Jobs are removed while the webhook is down, too.
    job = down.converted.one("Job")["metadata"]["name"]
    api.request("DELETE", path("Job", job, sandbox.namespace) + "?dryRun=All").checked()


def test_a_cluster_without_match_conditions_gets_a_refusal_and_its_remedy(operator, sandbox, tool):
    entry = refusing_everything(operator) | {"namespaceSelector": {}}
    result = run_convert(
        tool, operator.manifests(entry), "--kube-version=1.27", namespace=sandbox.namespace, expect=1
    )
    assert f"Leave the namespace {sandbox.namespace} out of its namespaceSelector" in result.err
