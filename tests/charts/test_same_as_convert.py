"""The chart's Jobs in the `secret` layout and those of `convert`, given the same values."""

from collections import Counter

import pytest
import yaml
from rendered import of_kind, only, permissions, pod_of

from harness import ROOT, VERSION
from harness.helm import HelmError, copy_example, merged

IMAGE = f"registry.example.com/webhook-init:{VERSION}"
# The operator's Certificate, with cert-manager's defaults, as the library's values.
CERTIFICATE = {
    "hosts": ["hook.demo.svc", "hook.demo.svc.cluster.local"],
    "secret": {"name": "hook-tls"},
    "validity": "365d",
    "keyType": "rsa-2048",
    "keyEncoding": "pkcs1",
    "usages": ["digital-signature", "key-encipherment"],
    "subject": "none",
    "uris": ["none"],
    "emails": ["none"],
    "additionalOutputs": ["none"],
}
OPTIONS = {
    "settle": "3s",
    "timeout": "45s",
    "logLevel": "debug",
    "logFormat": "json",
    "imagePullSecrets": ["a", {"name": "b"}],
    "image": {"pullPolicy": "Always"},
    "cronJob": {"schedule": "1 2 * * *", "timeZone": "Etc/UTC", "repairSchedule": "* * * * *"},
    "resources": {"requests": {"cpu": "300m"}},
    "securityContext": {"runAsUser": 1000},
    "jobs": {
        "restartTimeout": "7m",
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


def jobs_in(documents):
    found = of_kind(documents, "CronJob") + of_kind(documents, "Job")
    return sorted(found, key=lambda each: each["metadata"]["name"])


def take_arguments(job):
    """The command, and the flags in any order. `--usage=a,b` means `--usage=a --usage=b`."""
    command, *flags = pod_of(job)["spec"]["containers"][0].pop("args")
    found = Counter()
    for flag in flags:
        name, _, value = flag.partition("=")
        found.update([f"{name}={each}" for each in value.split(",")] if name == "--usage" else [flag])
    return command, found


def without_names(job):
    pod = pod_of(job)
    labels = pod["metadata"]["labels"]
    labels.pop("app.kubernetes.io/instance", None)
    for label in job["spec"].pop("selector", {}).get("matchLabels", {}):
        assert labels[label] == job["metadata"]["name"]
        labels[label] = "its name"
    [container] = pod["spec"]["containers"]
    del pod["spec"]["serviceAccountName"]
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
        (tmp_path / "values.yaml").write_text(yaml.safe_dump(options))
        rendered = helm.template(ROOT / "tests/charts/operator")
        manifests = yaml.safe_dump_all(
            each for each in rendered if each["metadata"]["name"] != "metrics-certs"
        )
        flags = [f"--image={IMAGE}", "--namespace=demo", f"--values={tmp_path / 'values.yaml'}"]
        converted = list(filter(None, yaml.safe_load_all(tool.run("convert", *flags, stdin=manifests).out)))
        same = CERTIFICATE | {"layout": "secret", "podSelector": "", "name": "serving-cert-webhook-init"}
        # The example lowers the library's memory limit.
        same["resources"] = {"limits": {"memory": "64Mi"}}
        return converted, helm.template(chart, {"webhook-init": merged(same, options)})

    return make


@pytest.mark.parametrize("options", [{}, OPTIONS])
def test_the_jobs_are_the_same(both, options):
    converted, library = map(jobs_in, both(options))
    assert len(converted) == 6
    for ours, theirs in zip(converted, library, strict=True):
        (command, flags), (their_command, their_flags) = take_arguments(ours), take_arguments(theirs)
        assert command == their_command
        # The library needs a Service, where a Certificate has only hosts.
        assert their_flags - flags == Counter(["--service=hook"])
        # `convert` spells the default issuer out, and only its install Job takes over from cert-manager.
        expected = ["--issuer=self-signed"]
        if ours["kind"] == "Job":
            [warning] = [flag for flag in flags if flag.startswith("--warning=")]
            expected += [
                warning,
                "--replace-certificate=serving-cert",
                "--await-webhook=validating/hook.demo/labels.example.com",
                "--await-webhook=mutating/hook.demo/mpod.example.com",
            ]
        assert flags - their_flags == Counter(expected)
        assert yaml.safe_dump(without_names(ours)) == yaml.safe_dump(without_names(theirs))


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
