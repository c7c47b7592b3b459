"""The chart's Jobs in the `secret` layout and those of `convert`, given the same values."""

import pytest
import yaml
from rendered import job_for, of_kind, permissions, pod_of, scheduled

from harness import ROOT
from harness.helm import HelmError, merged

OPTIONS = {
    "imagePullSecrets": ["a", {"name": "b"}],
    "image": {"pullPolicy": "Always"},
    "cronJob": {"schedule": "1 2 * * *", "timeZone": "Etc/UTC"},
    "resources": {"requests": {"cpu": "300m"}},
    "securityContext": {"runAsUser": 1000},
    "jobs": {
        "backoffLimit": 1,
        "ttlSecondsAfterFinished": 60,
        "annotations": {"a": "b"},
        "podLabels": {"c": "d"},
        "podAnnotations": {"e": "f"},
        "podSecurityContext": {"fsGroup": 2},
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"operator": "Exists"}],
        "affinity": {"nodeAffinity": {}},
        "priorityClassName": "high",
    },
}


def without_names(job):
    """What is left differs by design: names, and flags that spell the same thing."""
    pod = pod_of(job)
    pod["metadata"]["labels"].pop("app.kubernetes.io/instance", None)
    [container] = pod["spec"]["containers"]
    del pod["spec"]["serviceAccountName"], container["image"], container["args"][1:]
    del container["volumeMounts"][0]["name"], pod["spec"]["volumes"][0]["name"]
    return job["spec"]


@pytest.mark.parametrize("options", [{}, OPTIONS])
def test_the_jobs_are_the_same(render, helm, tool, tmp_path, options):
    (tmp_path / "values.yaml").write_text(yaml.safe_dump(merged(options, {"cronJob": {"onCall": True}})))
    manifests = helm.run("template", "hook", ROOT / "tests/charts/operator", "--namespace=demo")
    flags = ["--image=image", "--namespace=demo", f"--values={tmp_path / 'values.yaml'}"]
    ours = list(filter(None, yaml.safe_load_all(tool.run("convert", *flags, stdin=manifests).out)))
    ours = [each for each in ours if each["metadata"]["name"].startswith("serving-cert-")]
    # The example lowers the library's memory limit.
    same = {"layout": "secret", "keyType": "rsa-2048", "resources": {"limits": {"memory": "64Mi"}}}
    charts = render(merged(options, same))

    def jobs(documents):
        suspended = [each for each in of_kind(documents, "CronJob") if each["spec"].get("suspend")]
        suspended.sort(key=lambda each: each["metadata"]["name"])
        return [
            without_names(each) for each in (job_for(documents, "install"), scheduled(documents), *suspended)
        ]

    assert jobs(ours) == jobs(charts)


def test_the_chart_makes_a_certificate_with_no_target_when_asked(render):
    nothing = {"validating": [], "mutating": [], "crds": []}
    with pytest.raises(HelmError, match="or set noTargets: true"):
        render(nothing)
    documents = render(nothing | {"noTargets": True})
    granted = permissions(documents, "hook-webhook-init-jobs")
    assert [verb for scope, *_, verb in granted if scope != "demo"] == ["list"] * 4
