"""What `convert` adds so that a webhook heals with nobody there."""

import pytest
import yaml
from operator_manifests import (
    ACCOUNT,
    annotated,
    certificate,
    configuration,
    convert,
    operator,
    run_convert,
    workload,
)

from harness import need, objects, policies, wait
from harness.api import VALIDATING
from harness.reapply import manifest_of, replace

GUARD, KEEP = {"guard-refresh": "v1"}, {"keep": "v1"}
BETA = "admissionregistration.k8s.io/v1beta1"
ARGO_HOOK = "argocd.argoproj.io/hook"


@pytest.fixture
def with_values(tmp_path):
    def flag(values):
        (tmp_path / "values.yaml").write_text(yaml.safe_dump(values))
        return f"--values={tmp_path / 'values.yaml'}"

    return flag


@pytest.mark.parametrize(
    ("flags", "values", "expected"),
    [
        ([], {}, GUARD),
        (["--kube-version=1.29"], {}, {}),
        (["--kube-version=v1.35.2-gke.1"], {}, GUARD),
        (["--kube-version=1.36+"], {}, GUARD | KEEP),
        (["--kube-version=1.34", f"--api-versions=v1,{BETA}"], {}, GUARD),
        (
            ["--kube-version=1.34", f"--api-versions=v1,{BETA}/MutatingAdmissionPolicy"],
            {},
            GUARD | {"keep": "v1beta1"},
        ),
        (["--policies"], {}, GUARD | KEEP),
        (["--policies", "--kube-version=1.34"], {}, GUARD),
        (["--kube-version=1.34"], {"apiVersion": "v1beta1"}, GUARD | {"keep": "v1beta1"}),
        (["--kube-version=1.36"], {"keep": False}, GUARD),
        (["--kube-version=1.36"], {"guardJobs": False}, KEEP),
        (["--kube-version=1.36"], {"enabled": False}, {}),
        (["--kube-version=1.36", "--policies=false"], {}, {}),
    ],
)
def test_the_version_and_the_values_choose_the_policies(tool, with_values, flags, values, expected):
    documents = convert(tool, operator(), *flags, with_values({"policies": values})).documents
    found = [each for each in documents if each["kind"].endswith("AdmissionPolicy")]
    assert {
        each["metadata"]["name"].split(".")[-1]: each["apiVersion"].split("/")[1] for each in found
    } == expected


@pytest.mark.parametrize("version", ["36", "1", "latest", "2.30", "1.3", ""])
def test_a_wrong_version_is_refused(tool, version):
    assert "--kube-version" in run_convert(tool, operator(), f"--kube-version={version}", expect=2).err


def test_on_call_cron_jobs_come_by_default_and_need_no_further_permission(tool, with_values):
    usual, without = (
        convert(tool, operator(), *flags) for flags in ([], [with_values({"cronJob": {"onCall": False}})])
    )
    names = [each["metadata"]["name"] for each in usual.all("OnCall")]
    assert names == [f"{ACCOUNT}-{task}" for task in ("status", "renew", "revoke")]
    assert [each for each in usual.documents if each not in usual.all("OnCall")] == without.documents


def test_no_restart_keeps_the_revocation(tool):
    converted = convert(tool, operator(), "--no-restart")
    cron_jobs = converted.all("CronJob") + converted.all("OnCall")
    restarting = [each["metadata"]["name"] for each in cron_jobs if "deployment/hook" in str(each["spec"])]
    assert restarting == [f"{ACCOUNT}-revoke"]
    assert ["deployments"] in [rule["resources"] for rule in converted.one("Role")["rules"]]


@pytest.mark.parametrize(
    ("schedule", "flag"),
    [
        ("@daily", "--workload"),
        ("0 */6 * * *", "--workload"),
        ("0 3 * * 1", "--restart"),
        ("@monthly", "--restart"),
    ],
)
def test_only_a_daily_schedule_can_leave_a_restart_to_a_later_run(tool, schedule, flag):
    assert convert(tool, operator(), f"--schedule={schedule}").flag(flag, "CronJob") == ["deployment/hook"]


def test_the_jobs_inherit_what_lets_the_workload_start(tool):
    server = workload()
    inherited = {
        "tolerations": [{"key": "system", "operator": "Exists"}],
        "imagePullSecrets": [{"name": "a"}],
    }
    server["spec"]["template"]["spec"] |= inherited
    converted = convert(tool, [server, *operator()[1:]], "--image-pull-secret=a")
    for kind in ("Job", "CronJob", "Repair"):
        assert inherited.items() <= converted.pod(kind)["spec"].items()


def test_no_job_waits_for_a_target_that_argo_cd_creates_after_it(tool):
    target = annotated(annotated(configuration()), "PostSync", ARGO_HOOK)
    converted = convert(tool, [*operator()[:3], target])
    install, inject = (each["metadata"]["annotations"] for each in converted.all("Job"))
    assert ARGO_HOOK not in install and "--ignore-missing" in converted.args("Job", 0)
    assert inject[ARGO_HOOK] == "PostSync" and "--ignore-missing" not in converted.args("Job", 1)


@pytest.mark.parametrize(("version", "hooks"), [("1.35", ["post-upgrade,post-rollback"]), ("1.36", [])])
def test_only_helm_4_without_the_keep_policy_gets_a_hook(tool, version, hooks):
    def found(given):
        jobs = convert(tool, given, f"--kube-version={version}").all("Job")
        return list(filter(None, (each["metadata"]["annotations"].get("helm.sh/hook") for each in jobs)))

    assert found(operator()) == []
    assert (
        found([annotated(each, "a.yaml", "postrenderer.helm.sh/postrender-filename") for each in operator()])
        == hooks
    )


def test_one_account_and_one_repair_serve_two_certificates(operator, sandbox, api, tool):
    if api.minor_version() < 30:
        need.skip("this Kubernetes has no ValidatingAdmissionPolicy")
    second = certificate("second", secretName="second-tls", dnsNames=[f"second.{sandbox.namespace}.svc"])
    other = objects.new(
        VALIDATING, sandbox.unique("second"), webhooks=[sandbox.webhook(sandbox.client(service="second"))]
    )
    operator.apply([*operator.manifests(), second, annotated(other, f"{sandbox.namespace}/second")])
    [account] = operator.accounts.values()
    wait.until(lambda: is_guarded(account, operator.name), "the guard to act")
    operator.run_all("Job")
    before = sandbox.bundles(VALIDATING, operator.name)
    for name in (operator.name, other["metadata"]["name"]):
        replace(api, manifest_of(sandbox.get(VALIDATING, name)))
    sandbox.delete("Secret", "second-tls")

    for container in operator.converted.pod("Repair")["spec"]["containers"]:
        tool.run(*container["args"], "--settle=0s", account=account, in_pod=True)

    assert sandbox.bundles(VALIDATING, operator.name) == before
    assert sandbox.bundles(VALIDATING, other["metadata"]["name"]) == [sandbox.secret("second-tls")["ca.crt"]]
    assert len(policies.installed(api, sandbox.namespace)) == 2
    assert "guard-refresh (active)" in tool.run("status", "--secret=hook-tls", account=sandbox.admin).out


def is_guarded(account, name):
    where = f"/apis/{policies.GROUP}/v1/validatingwebhookconfigurations/{name}?dryRun=All"
    change = {"metadata": {"labels": {"a": "b"}}}
    return not account.api.request(
        "PATCH", where, change, {"Content-Type": "application/merge-patch+json"}
    ).ok


def test_the_repair_fills_a_webhook_that_the_operator_creates_later(operator, sandbox):
    *manifests, target = operator.manifests()
    operator.apply(manifests, f"--validating={operator.name}")
    operator.run("Repair")
    sandbox.create(target)
    operator.run("Repair")
    assert operator.is_trusted(VALIDATING, operator.name)
