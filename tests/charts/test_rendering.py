"""What the library renders, through the example chart."""

import json
import re

import pytest
from rendered import (
    EVERY_JOB,
    arguments,
    job_for,
    job_pods,
    of_kind,
    only,
    our_containers,
    pod_of,
    repair,
    scheduled,
)

from harness import VERSION, objects
from harness.api import path
from harness.helm import VERSIONS, Helm, HelmError

LAYOUTS = [EVERY_JOB, EVERY_JOB | {"layout": "secret"}]
NO_CRON_JOB = {"cronJob": {"enabled": False}}


@pytest.mark.parametrize("values", LAYOUTS)
def test_every_render_is_the_same_and_holds_no_certificate(example, scratch, values):
    renders = [Helm(each, scratch).template(example, {"webhook-init": values}) for each in VERSIONS * 2]

    assert all(each == renders[0] for each in renders)
    assert "caBundle" not in json.dumps(renders[0])
    assert not of_kind(renders[0], "Secret")


@pytest.mark.parametrize("values", LAYOUTS)
def test_the_api_server_accepts_it_under_the_restricted_profile(render, sandbox, values):
    levels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    sandbox.patch("Namespace", sandbox.namespace, {"metadata": {"labels": levels}})
    sandbox.create(objects.new("ServiceAccount", "hook-webhook-init-jobs"))

    for document in render(values, namespace=sandbox.namespace):
        where = path(document["kind"], document["metadata"]["name"], sandbox.namespace)
        query = "?dryRun=All&fieldValidation=Strict&fieldManager=tests"
        reply = sandbox.api.request(
            "PATCH", where + query, document, {"Content-Type": "application/apply-patch+yaml"}
        )
        reply.checked()
        assert reply.header_values("Warning") == []


@pytest.mark.parametrize("values", LAYOUTS)
def test_no_user_or_group_is_fixed(render, values):
    assert not re.search("runAsUser|runAsGroup|fsGroup", json.dumps(render(values)))


def test_all_containers_agree_on_the_flags(render):
    own = (
        "--cert-dir",
        "--force",
        "--revoke",
        "--restart",
        "--timeout",
        "--probe",
        "--dry-run",
        "--request-id",
        "--linger",
        "--repair-only",
        "--ignore-missing",
        "--key-mode",
    )
    containers = our_containers(
        render(EVERY_JOB | {"keyType": "rsa-2048", "extraArgs": ["--host={{ .Release.Name }}.x"]})
    )

    shared = {tuple(flag for flag in each["args"][1:] if not flag.startswith(own)) for each, _ in containers}

    assert len(containers) == 10
    [flags] = shared
    assert {"--key-type=rsa-2048", "--host=hook.x", "--validating=hook.demo"} <= set(flags)


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ({}, ["--validity=1y"]),
        (NO_CRON_JOB, ["--validity=10y"]),
        (NO_CRON_JOB | {"issuer": "external"}, []),
        (NO_CRON_JOB | {"issuer": "cert-manager"}, ["--validity=10y"]),
        (NO_CRON_JOB | {"issuer": "cert-manager", "issuerRef": "Issuer/team"}, []),
        (NO_CRON_JOB | {"issuerRef": "Issuer/unused"}, ["--validity=10y"]),
        (NO_CRON_JOB | {"extraArgs": ["--validity=2y"]}, ["--validity=2y"]),
        ({"issuer": "cert-manager", "issuerRef": "Issuer/team"}, ["--validity=1y"]),
        ({"validity": "90d"}, ["--validity=90d"]),
        ({"issuer": "external"}, []),
    ],
)
def test_only_the_cron_job_shortens_the_validity(render, values, flags):
    for container, _ in our_containers(render(values)):
        assert [flag for flag in container["args"] if flag.startswith("--validity")] == flags


@pytest.mark.parametrize(
    ("issuer", "flags"),
    [
        ("self-signed", {"--adopt"}),
        ("ca", {"--adopt"}),
        ("external", set()),
        ("cert-manager", {"--common-name=hook, $$5", "--issuer-ref=Pca.aws.example/company"}),
    ],
)
def test_each_issuer_gets_only_its_own_flags(render, issuer, flags):
    values = {"adopt": True, "commonName": "{{ .Release.Name }}, $5", "issuerRef": "Pca.aws.example/company"}

    for container, _ in our_containers(render(values | {"issuer": issuer, "caSecret": "ca"})):
        assert {flag for flag in container["args"] if re.match("--(adopt|common|issuer-)", flag)} == flags


@pytest.mark.parametrize(("layout", "purpose"), [("emptyDir", "upgrade"), ("secret", "install")])
def test_a_deploy_runs_one_job_that_is_no_hook_and_restarts_nothing(render, layout, purpose):
    documents = render({"layout": layout})

    annotations = [each["metadata"].get("annotations", {}) for each in documents]
    assert {each.get("helm.sh/hook") for each in annotations} == {None, "test"}
    assert not any("argocd.argoproj.io/hook" in each for each in annotations)
    job = only(documents, "Job")
    assert job == job_for(documents, purpose)
    assert job["metadata"]["annotations"]["argocd.argoproj.io/sync-options"] == "Force=true,Replace=true"
    # Argo CD and a Kustomization would see a removed Job as drift.
    assert "ttlSecondsAfterFinished" not in job["spec"]
    assert arguments(job)[0] == arguments(repair(documents))[0] == "run"


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ({}, {"--restart=deployment/hook"}),
        ({"layout": "secret", "podSelector": ""}, {"--workload=deployment/hook"}),
        *(
            (
                {"layout": "secret", "podSelector": "", "cronJob": {"schedule": schedule}},
                {f"{flag}=deployment/hook"},
            )
            for schedule, flag in [
                ("@daily", "--workload"),
                ("0 3 * * 1", "--restart"),
                ("@monthly", "--restart"),
            ]
        ),
        ({"layout": "secret", "podSelector": "a=b", "workload": ""}, {"--touch-pods=a=b"}),
    ],
)
def test_a_restart_waits_only_with_a_mounted_secret_and_a_daily_run(render, values, flags):
    found = {
        flag for flag in arguments(scheduled(render(values))) if re.match("--(restart|workload|touch)", flag)
    }
    assert found == flags


def test_the_repair_runs_every_five_minutes_and_leaves_nothing_behind(render):
    spec = repair(render())["spec"]

    assert (spec["schedule"], spec["successfulJobsHistoryLimit"]) == ("*/5 * * * *", 0)
    assert spec["jobTemplate"]["spec"]["activeDeadlineSeconds"] < 300
    assert spec["jobTemplate"]["spec"]["ttlSecondsAfterFinished"] > 0
    assert "-repair" not in json.dumps(render({"cronJob": {"repair": False}}))


@pytest.mark.parametrize(
    ("values", "tasks"),
    [
        ({}, {"status", "renew", "revoke"}),
        ({"layout": "secret", "workload": ""}, {"status", "renew"}),
        ({"issuer": "external"}, {"status", "revoke"}),
        ({"cronJob": {"onCall": False}}, set()),
        (NO_CRON_JOB, set()),
    ],
)
def test_the_on_call_jobs_are_those_that_can_work(render, values, tasks):
    documents = render(values | {"job": {"id": "a", "force": "issuer" not in values}})

    suspended = [each for each in of_kind(documents, "CronJob") if each["spec"].get("suspend")]
    assert {each["metadata"]["name"].rpartition("-")[2] for each in suspended} == tasks
    for container, _ in our_containers(documents):
        assert ("--force" in container["args"]) == ("--request-id" in str(container["args"]))


def test_adding_revoke_to_a_forced_job_renews_again(render):
    def request_ids(**job):
        flags = arguments(job_for(render({"job": {"id": "a", "force": True} | job}), "job"))
        return [flag for flag in flags if flag.startswith("--request-id")]

    assert request_ids() != request_ids(revoke=True)


def test_the_one_off_job_is_renamed_when_it_changes(render):
    def name(values):
        return job_for(render(values), "job")["metadata"]["name"]

    changes = [{"job": {"id": "a"}}, {"job": {"id": 2}}, {"job": {"id": "a"}, "image": {"tag": "next"}}]
    assert len({name(values) for values in changes}) == 3


def test_jobs_stay_out_of_meshes_and_out_of_the_service(render):
    selector = only(render(), "Service")["spec"]["selector"]
    pods = job_pods(render(EVERY_JOB | {"labels": selector}))

    assert len(pods) == 9
    for metadata in (pod["metadata"] for pod in pods):
        assert metadata["labels"]["sidecar.istio.io/inject"] == "false"
        assert metadata["annotations"]["linkerd.io/inject"] == "disabled"
        assert not selector.items() <= metadata["labels"].items()


def test_the_pod_can_bypass_a_mesh_for_the_api_server(render):
    pod = pod_of(only(render({"mesh": {"istio": True, "linkerd": True}}), "Deployment"))

    assert pod["metadata"]["annotations"] == {
        "traffic.sidecar.istio.io/excludeOutboundPorts": "443,6443",
        "config.linkerd.io/skip-outbound-ports": "443,6443",
        "traffic.sidecar.istio.io/excludeInboundPorts": "9443",
        "config.linkerd.io/skip-inbound-ports": "9443",
    }
    outbound_only = pod_of(only(render({"mesh": {"istio": True, "webhookPorts": []}}), "Deployment"))
    assert list(outbound_only["metadata"]["annotations"]) == ["traffic.sidecar.istio.io/excludeOutboundPorts"]


def test_settings_reach_every_job(render):
    placement = {
        "nodeSelector": {"pool": "system", "kubernetes.io/os": "linux"},
        "tolerations": [{"operator": "Exists"}],
        "affinity": {"nodeAffinity": {}},
        "priorityClassName": "high",
    }
    jobs = {
        "podLabels": {"team": "1.10"},
        "podAnnotations": {"raw": "{{ no }}"},
        "podSecurityContext": {"fsGroup": 5},
    }

    for pod in job_pods(
        render(EVERY_JOB | {"jobs": placement | jobs | {"nodeSelector": {"pool": "system"}}})
    ):
        assert {field: pod["spec"][field] for field in placement} == placement
        assert pod["spec"]["securityContext"] == {"fsGroup": 5}
        assert (pod["metadata"]["labels"]["team"], pod["metadata"]["annotations"]["raw"]) == (
            "1.10",
            "{{ no }}",
        )


def test_settings_reach_every_container(render):
    digest = "sha256:" + "ab" * 32
    values = {
        "image": {"digest": digest, "tag": "ignored"},
        "imagePullSecrets": ["pull"],
        "resources": {"limits": {"memory": "1Gi"}},
        "extraEnv": [{"name": "A", "value": "b"}],
        "extraVolumes": [{"name": "ca", "configMap": {"name": "ca"}}],
        "extraVolumeMounts": [{"name": "ca", "mountPath": "/ca"}],
    }

    for container, pod in our_containers(render(EVERY_JOB | values)):
        assert container["image"] == f"registry.example.com/webhook-init@{digest}"
        assert pod["imagePullSecrets"] == [{"name": "pull"}]
        assert container["resources"]["limits"] == {"cpu": "200m", "memory": "1Gi"}
        assert container["env"][0] == values["extraEnv"][0]
        assert values["extraVolumes"][0] in pod["volumes"]
        assert values["extraVolumeMounts"][0] in container["volumeMounts"]


@pytest.mark.parametrize(
    ("issuer", "secret", "entries"),
    [
        ("self-signed", "hook-tls", ["tls.crt", "key.pem", "ca.crt"]),
        ("cert-manager", "hook-cert-manager-tls", ["tls.crt", "tls.key"]),
    ],
)
def test_a_mounted_secret_follows_the_issuer(render, issuer, secret, entries):
    documents = render({"layout": "secret", "issuer": issuer, "keyName": "key.pem", "keyMode": "0440"})

    pod = pod_of(only(documents, "Deployment"))["spec"]
    [volume] = pod["volumes"]
    items = [{"key": entry, "path": entry.replace("tls.key", "key.pem")} for entry in entries]
    assert volume["secret"] == {"secretName": secret, "defaultMode": 0o440, "items": items}
    assert "initContainers" not in pod
    assert f"--secret={secret}" in arguments(job_for(documents, "install"))


def test_a_mounted_secret_gets_the_entries_that_the_volume_names(render):
    documents = render({"layout": "secret"})

    names = {"--cert-name=tls.crt", "--key-name=tls.key", "--ca-name=ca.crt"}
    assert names <= set(arguments(job_for(documents, "install")))


def test_long_names_fit_and_stay_distinct(render):
    first, second = (render(EVERY_JOB | {"layout": "secret"}, release="r" * 52 + end) for end in "ab")

    names = [scheduled(documents)["metadata"]["name"] for documents in (first, second)]
    assert names[0] != names[1]
    assert max(len(each["metadata"]["name"]) for each in of_kind(first, "CronJob")) <= 52
    assert max(len(job["metadata"]["name"]) for job in of_kind(first, "Job")) <= 63


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"image": {"repository": ""}}, "image.repository must name"),
        ({"services": []}, "services must name"),
        ({"validating": [], "mutating": [], "crds": []}, "name what must trust"),
        ({"workload": ""}, "workload must name"),
        ({"workload": "hook"}, "not deployment/NAME"),
        ({"serviceAccountName": ""}, "serviceAccountName must name"),
        ({"issuer": "ca"}, "caSecret must name"),
        ({"issuer": "external"} | EVERY_JOB, "renew it there"),
        ({"layout": "secret", "workload": ""} | EVERY_JOB, "needs proof"),
        ({"issuer": "vault"}, "issuer"),
        ({"image": {"tag": 1.10}}, "image.tag was read as the number 1.1.*quotes"),
        ({"labels": {"version": 1.10}}, "labels.version was read as the number"),
        ({"secret": {"labels": {"a": "b,c=d"}}}, "is no label"),
        ({"secret": {"annotations": {"a=b": "c"}}}, "KEY: VALUE"),
        ({"securityContext": {"runAsUser": 0}}, "runAsNonRoot: false"),
        ({"imagePullSecrets": [{"secret": "a"}]}, "name"),
        ({"keyMode": 420}, "keyMode"),
        ({"enabled": False}, "enabled is false, but the chart includes"),
        ({"cronjob": {"enabled": False}}, "cronjob"),
    ],
)
def test_a_mistake_is_named(render, values, message):
    with pytest.raises(HelmError, match=message):
        render(values)


def test_the_default_image_is_that_of_this_release(render):
    assert {each["image"].rpartition(":")[2] for each, _ in our_containers(render())} == {VERSION}


def test_a_tag_in_the_repository_is_refused(render):
    with pytest.raises(HelmError, match=r"put its tag in webhook-init\.image\.tag"):
        render({"image": {"repository": "registry.example.com:5000/webhook-init:0.1.0"}})


def test_the_certificates_profile_reaches_the_jobs_and_a_mounted_secret_has_its_outputs(render):
    documents = render(
        {
            "layout": "secret",
            "subject": "CN={{ .Release.Name }}$(A)",
            "uris": ["urn:a,b"],
            "additionalOutputs": ["combined-pem", "pkcs12-legacy"],
            "keystorePassword": "store/password",
        }
    )
    wanted = {"--subject=CN=hook$$(A)", "--uri=urn:a,b", "--additional-output=pkcs12-legacy"}
    assert wanted <= set(pod_of(scheduled(documents))["spec"]["containers"][0]["args"])
    [volume] = of_kind(documents, "Deployment")[0]["spec"]["template"]["spec"]["volumes"]
    paths = [item["path"] for item in volume["secret"]["items"]]
    assert paths[3:] == ["tls-combined.pem", "keystore.p12", "truststore.p12"]


def test_with_no_cron_job_a_renewal_leaves_no_restart_for_later(render):
    documents = render({"layout": "secret", "cronJob": {"enabled": False}, "job": {"id": "now"}})
    assert "--restart=deployment/hook" in arguments(job_for(documents, "job"))
