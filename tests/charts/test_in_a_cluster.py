"""The example against a real API server. No controller runs, so the tests stand in for those."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from rendered import EVERY_JOB, expanded, job_for, our_containers, pod_of

from harness import manual, objects, wait
from harness.api import CRD, path
from harness.helm import VERSIONS, Helm, HelmError, copy_example, merged

UNINSTALL = {"webhook-init": {"uninstallJob": {"enabled": True}, "policies": {"enabled": False}}}


@pytest.fixture(params=VERSIONS)
def each_helm(request, sandbox, scratch):
    return Helm(request.param, scratch, sandbox.admin.kubeconfig)


def apply(sandbox, documents):
    for document in documents:
        sandbox.api.apply(document, sandbox.namespace)


def run_as_kubelet(sandbox, tool, job):
    [(container, _)] = our_containers([job])
    variables = {}
    for source in (each["configMapRef"] for each in container.get("envFrom", [])):
        found = (sandbox.find if source.get("optional") else sandbox.get)("ConfigMap", source["name"])
        variables |= found["data"] if found else {}
    tool.run(*expanded(container, variables), account=sandbox.admin)


def complete(sandbox, job):
    now = job["metadata"]["creationTimestamp"]
    conditions = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
    status = {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}
    sandbox.patch("Job", job["metadata"]["name"], {"status": status}, "status")


def test_every_pod_passes_a_quota_and_a_limit_range(render, sandbox):
    def create(kind, spec):
        where = f"/api/v1/namespaces/{sandbox.namespace}/{kind.lower()}s"
        sandbox.api.request("POST", where, {"metadata": {"name": "usual"}, "spec": spec}).checked()
        return f"{where}/usual"

    def admit(spec):
        pod = objects.new("Pod", "probe", spec=spec | {"serviceAccountName": "any"})
        return sandbox.api.request("POST", path("Pod", "", sandbox.namespace) + "?dryRun=All", pod)

    def await_refused(resources, reason):
        spec = {"containers": [{"name": "a", "image": "a", "resources": resources}]}
        wait.until(lambda: reason in admit(spec).body.decode(), reason, 30)

    sandbox.create(objects.new("ServiceAccount", "any"))
    plain = yaml.safe_load_all("---\n".join(manual.blocks("without-helm.md", "yaml")))
    pods = [pod["spec"] for pod in map(pod_of, [*render(EVERY_JOB), *plain]) if pod]
    assert len(pods) == 12

    hard = {"limits.cpu": "500m", "requests.cpu": "50m", "limits.memory": "128Mi", "requests.memory": "64Mi"}
    quota = create("ResourceQuota", {"hard": hard})
    status = {"metadata": {"name": "usual"}, "status": {"hard": hard, "used": dict.fromkeys(hard, "0")}}
    sandbox.api.request("PUT", f"{quota}/status", status).checked()
    await_refused({}, "must specify limits.cpu")
    for pod in pods:
        admit(pod).checked()

    # It comes second because it would fill in a missing limit.
    create("LimitRange", {"limits": [{"type": "Container", "max": {"cpu": "250m", "memory": "64Mi"}}]})
    await_refused({"limits": {"cpu": "300m"}}, "maximum cpu")
    for pod in pods:
        admit(pod).checked()


def test_a_plain_render_applies_again_and_holds_no_uninstall(each_helm, example, sandbox):
    values = {"group": sandbox.group, "webhook-init": EVERY_JOB | {"layout": "secret"}}
    sandbox.delete("Service", "hook")

    next_image = {"webhook-init": {"image": {"tag": "next"}, "logLevel": "debug"}}
    for change, jobs in (({}, 2), ({}, 2), (next_image, 4), ({"validators": {"added": "Fail"}}, 5)):
        documents = each_helm.template(
            example, merged(values, change), namespace=sandbox.namespace, flags=["--kube-version=1.29"]
        )
        apply(sandbox, documents)
        assert "uninstall" not in str(documents)
        assert len(sandbox.api.items("Job", sandbox.namespace)) == jobs


def test_an_applied_uninstall_job_deletes_nothing(each_helm, example, sandbox, tool):
    sandbox.delete("Service", "hook")
    values = UNINSTALL | {"group": sandbox.group}
    sees_cluster = ["--validate" if each_helm.program.endswith("helm3") else "--dry-run=server"]
    documents = each_helm.template(example, values, namespace=sandbox.namespace, flags=sees_cluster)
    uninstall = job_for(documents, "uninstall")

    apply(sandbox, documents[: documents.index(uninstall)])
    tool.run("refresh", "--service=hook", f"--validating=hook.{sandbox.namespace}", account=sandbox.admin)
    run_as_kubelet(sandbox, tool, uninstall)

    assert sandbox.find("Secret", "hook-tls")


def test_an_older_release_upgrades_with_its_values_and_uninstalls(
    each_helm, example, sandbox, tool, tmp_path
):
    sandbox.delete("Service", "hook")
    where = ("--namespace", sandbox.namespace, "--timeout=60s")
    older = copy_example(tmp_path)
    (older / "charts/webhook-init/values.yaml").write_text("{}")
    each_helm.run("install", "hook", older, *where, values=UNINSTALL | {"group": sandbox.group})

    each_helm.run("upgrade", "hook", example, *where, "--reuse-values", "--no-hooks")

    daily = pod_of(sandbox.get("CronJob", "hook-webhook-init"))["spec"]["containers"][0]
    assert daily["resources"]["requests"] == {"cpu": "10m", "memory": "16Mi"}
    [upgrade] = sandbox.api.items("Job", sandbox.namespace)
    run_as_kubelet(sandbox, tool, upgrade | {"kind": "Job"})
    sandbox.delete("Job", upgrade["metadata"]["name"] + "?propagationPolicy=Background")
    assert sandbox.find("Secret", "hook-tls")

    with ThreadPoolExecutor() as pool:
        uninstalling = pool.submit(each_helm.run, "uninstall", "hook", *where)
        [job] = wait.until(lambda: sandbox.api.items("Job", sandbox.namespace), "the uninstall Job", 30)
        run_as_kubelet(sandbox, tool, job | {"kind": "Job"})
        complete(sandbox, job)
        uninstalling.result()

    assert not sandbox.find("Secret", "hook-tls")
    assert not sandbox.api.items("ConfigMap", sandbox.namespace)


def test_the_documented_way_to_end_a_conversion(sandbox, scratch, tool, tmp_path):
    helm = Helm("helm4", scratch, sandbox.admin.kubeconfig)
    [error] = manual.blocks("charts.md", "text", "Removing a conversion webhook")
    [command] = manual.blocks("charts.md", "sh", "Removing a conversion webhook")
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: mine\nversion: 1.0.0\n")
    crd = objects.crd(sandbox.group, sandbox.client())
    name = crd["metadata"]["name"]

    def deploy():
        (tmp_path / "templates/crd.yaml").write_text(json.dumps(crd))
        helm.run("upgrade", "--install", "hook", tmp_path, "--namespace", sandbox.namespace)

    deploy()
    tool.run("refresh", "--service=hook", f"--crd={name}", account=sandbox.admin)
    crd["spec"]["conversion"] = {"strategy": "None"}
    with pytest.raises(HelmError, match=error.strip()):
        deploy()

    sandbox.patch(CRD, name, json.loads(shlex.split(command)[-1]))
    deploy()

    assert sandbox.get(CRD, name)["spec"]["conversion"] == {"strategy": "None"}
