"""The chart's Jobs in the `secret` layout and those of `convert`, given the same values."""

import re

import pytest
import yaml
from rendered import of_kind, only, permissions, pod_of

from harness import ROOT
from harness.helm import HelmError, copy_example, merged

IMAGE = "registry.example.com/webhook-init:0.1.0"
CERTIFICATE_FLAG = re.compile(
    "--(service|host|issuer|validity|key-encoding|usage|subject|uri|email|additional-output"
    "|replace-certificate|await-webhook|warning)="
)
OPTIONS = {
    "imagePullSecrets": ["a", {"name": "b"}],
    "image": {"pullPolicy": "Always"},
    "cronJob": {"schedule": "1 2 * * *", "timeZone": "Etc/UTC", "repairSchedule": "* * * * *"},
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
    """The two differ by design only in their names, and in the flags that describe the certificate."""
    pod = pod_of(job)
    labels = pod["metadata"]["labels"]
    labels.pop("app.kubernetes.io/instance", None)
    for label in job["spec"].pop("selector", {}).get("matchLabels", {}):
        assert labels[label] == job["metadata"]["name"]
        labels[label] = "its name"
    [container] = pod["spec"]["containers"]
    container["args"] = sorted(flag for flag in container["args"] if not CERTIFICATE_FLAG.match(flag))
    del pod["spec"]["serviceAccountName"], container["image"]
    del container["volumeMounts"][0]["name"], pod["spec"]["volumes"][0]["name"]
    return job["metadata"].get("annotations"), job["spec"]


@pytest.fixture
def both(helm, tool, tmp_path):
    """What `convert` and the library make for one webhook, given the same values."""
    chart = copy_example(tmp_path)
    (chart / "templates/condition.yaml").write_text(
        "kind: Conditions\nmetadata: {name: a}\n"
        'items: {{- include "webhook-init.matchCondition" . | nindent 2 }}'
    )

    def make(options):
        (tmp_path / "values.yaml").write_text(yaml.safe_dump(merged(options, {"cronJob": {"onCall": True}})))
        rendered = helm.template(ROOT / "tests/charts/operator")
        manifests = yaml.safe_dump_all(
            each for each in rendered if each["metadata"]["name"] != "metrics-certs"
        )
        flags = [f"--image={IMAGE}", "--namespace=demo", f"--values={tmp_path / 'values.yaml'}"]
        converted = list(filter(None, yaml.safe_load_all(tool.run("convert", *flags, stdin=manifests).out)))
        same = {
            "layout": "secret",
            "podSelector": "",
            "keyType": "rsa-2048",
            "name": "serving-cert-webhook-init",
        }
        # The example lowers the library's memory limit.
        same["resources"] = {"limits": {"memory": "64Mi"}}
        return converted, helm.template(chart, {"webhook-init": merged(same, options)})

    return make


@pytest.mark.parametrize("options", [{}, OPTIONS])
def test_the_jobs_are_the_same(both, options):
    def jobs(documents):
        found = of_kind(documents, "CronJob") + of_kind(documents, "Job")
        return [without_names(each) for each in sorted(found, key=lambda each: each["metadata"]["name"])]

    converted, library = map(jobs, both(options))
    assert len(converted) == 6
    for ours, theirs in zip(converted, library, strict=True):
        assert yaml.safe_dump(ours) == yaml.safe_dump(theirs)


def test_the_alerts_and_the_match_condition_are_the_same(both):
    converted, library = both({"prometheusRule": {"enabled": True, "expiryDays": 7, "labels": {"a": "b"}}})

    rules = [only(each, "PrometheusRule") for each in (converted, library)]
    assert rules[0]["spec"] == rules[1]["spec"]
    assert [each["metadata"]["labels"]["a"] for each in rules] == ["b", "b"]
    [ours] = only(converted, "MutatingWebhookConfiguration")["webhooks"][0]["matchConditions"]
    [theirs] = only(library, "Conditions")["items"]
    assert ours == theirs | {"expression": theirs["expression"].replace("init-jobs", "init")}


def test_the_chart_makes_a_certificate_with_no_target_when_asked(render):
    nothing = {"validating": [], "mutating": [], "crds": []}
    with pytest.raises(HelmError, match="or set noTargets: true"):
        render(nothing)
    documents = render(nothing | {"noTargets": True})
    granted = permissions(documents, "hook-webhook-init-jobs")
    assert sorted(verb for scope, *_, verb in granted if scope != "demo") == ["list"] * 4 + ["run"]
