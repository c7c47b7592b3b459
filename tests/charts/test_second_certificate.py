"""The library's templates, included again with other values."""

import pytest
from rendered import arguments, of_kind, only, scheduled

from harness import ROOT
from harness.helm import VERSIONS, Helm, HelmError, copy_example

SECOND = {"services": ["second"], "validating": ["other"]}
USUAL_DIRECTORY = "/tmp/k8s-webhook-server/serving-certs"


@pytest.fixture(params=VERSIONS)
def render_both(request, tmp_path):
    chart = copy_example(tmp_path)
    (chart / "values.schema.json").unlink()
    (chart / "templates/second.yaml").write_text("""
{{- $second := dict "context" . "values" .Values.second -}}
{{ include "webhook-init.resources" $second }}
---
kind: Mounts
metadata: {name: second}
items: {{- include "webhook-init.volumeMount" $second | nindent 2 }}
""")
    helm = Helm(request.param, tmp_path)
    return lambda second, first=None: helm.template(
        chart, {"second": SECOND | second, "webhook-init": first or {}}
    )


def test_it_shares_no_name_and_no_target_with_the_first(render_both):
    documents = render_both(
        {"cronJob": {"enabled": False}}, {"name": "first", "secret": {"name": "first-tls"}}
    )

    assert scheduled(documents)["metadata"]["name"] == "first"
    jobs = {
        job["metadata"]["name"].rpartition("-")[0]: set(arguments(job)) for job in of_kind(documents, "Job")
    }
    first, second = jobs.pop("first-upgrade"), jobs.pop("second-webhook-init-upgrade")
    assert not jobs
    assert second - first == {
        "--service=second",
        "--secret=second-tls",
        "--validating=other",
        "--validity=10y",
    }
    assert first & second == {"run", "--namespace=demo", "--linger=5s"}


def test_it_has_a_directory_of_its_own_in_the_same_pod(render_both):
    for values, directory in (
        ({}, f"{USUAL_DIRECTORY}-second"),
        ({"certDir": "/mine"}, "/mine"),
        ({"workload": "deployment/other"}, USUAL_DIRECTORY),
        ({"layout": "secret", "podSelector": "app=other"}, USUAL_DIRECTORY),
    ):
        assert only(render_both(values), "Mounts")["items"][0]["mountPath"] == directory


def test_its_values_are_checked(render_both):
    for values, message in (
        ({"cronjob": {}}, "have cronjob, which is no value"),
        ({"cronJob": {"enable": False}}, "have cronJob.enable, which"),
        ({"layout": "Secret"}, "layout must be one of emptyDir, secret"),
        ({"validating": "other"}, "validating must be of the type array"),
        ({"hosts": [1]}, "an item of hosts must be of the type string"),
        ({"validity": "a year"}, "validity must match"),
        ({"jobs": {"backoffLimit": -1}}, "jobs.backoffLimit must be at least 0"),
        ({"cronJob": {"schedule": ""}}, "must not be empty"),
    ):
        with pytest.raises(HelmError, match=message):
            render_both(values)
    right = {
        "labels": {"a": 1},
        "jobs": {"backoffLimit": 0, "tolerations": [{"operator": "Exists"}]},
        "issuer": None,
    }
    assert of_kind(
        render_both(right | {"resources": {"limits": {"cpu": 1}}, "policies": {"enabled": False}}), "Job"
    )


def test_two_guards_never_refuse_each_others_init_container(render_both):
    shared, guarded = {"validating": ["hook.demo"]}, {"policies": {"force": True}}
    with pytest.raises(HelmError, match="guardPods to false"):
        render_both(shared, guarded)
    assert of_kind(
        render_both(shared | {"serviceAccountName": "other"}, guarded), "ValidatingAdmissionPolicy"
    )


def test_the_schema_and_its_copy_are_the_same():
    chart = ROOT / "charts/webhook-init"
    assert (chart / "files/values.schema.json").read_text() == (chart / "values.schema.json").read_text()
