"""The plugin that `convert --argocd-plugin` installs, run as Argo CD's plugin server runs it."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest
import yaml
from kustomized import kustomize
from operator_manifests import IMAGE, Converted, operator, text_of, workload

from harness import ROOT, helm, manual, need
from harness.api import VALIDATING

KEEP = "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy"


@pytest.fixture
def repository(tmp_path):
    shutil.copytree(ROOT / "tests/charts/operator", tmp_path / "repository/charts/operator")
    return tmp_path / "repository"


@pytest.fixture
def generate(tool, tmp_path, repository):
    directory = tmp_path / "a plugin"
    tool.run("convert", f"--argocd-plugin={directory}", f"--image={IMAGE}")
    command = yaml.safe_load((directory / "plugin.yaml").read_text())["spec"]["generate"]["command"]
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "kustomize").write_text(f'#!/bin/sh\nexec {need.program("kubectl")} kustomize "$2"\n')
    (programs / "kustomize").chmod(0o755)

    def run(source="charts/operator", program="helm4", **variables):
        (programs / "helm").unlink(missing_ok=True)
        (programs / "helm").symlink_to(need.program(program))
        environment = {
            "PATH": f"{programs}:/usr/bin:/bin",
            "HOME": "/nonexistent",
            "ARGOCD_APP_NAME": "team_hook",
            "ARGOCD_APP_NAMESPACE": "demo",
            "ARGOCD_APP_SOURCE_PATH": source,
            "KUBE_VERSION": "1.34.3",
            "KUBE_API_VERSIONS": "v1,batch/v1,batch/v1/Job",
        } | variables
        done = subprocess.run(
            command, cwd=repository / source, env=environment, capture_output=True, text=True
        )
        result = Converted(SimpleNamespace(out=done.stdout, err=done.stderr))
        assert (done.returncode == 0) == bool(result.documents), result.log
        return result

    return run


@pytest.mark.parametrize("program", helm.VERSIONS)
def test_a_chart_gets_its_values_and_the_clusters_kinds(generate, repository, program):
    (repository / "values.yaml").write_text("group: file.example.com\nvalidators: {file: Fail}")
    (repository / "charts/operator/templates/seen.yaml").write_text(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {seen: '"
        '{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "cert-manager.io/v1" }}\'}}'
    )
    converted = generate(
        program=program,
        KUBE_API_VERSIONS=f"v1,{KEEP}",
        PARAM_VALUEFILES_0="../../values.yaml",
        PARAM_VALUES="group: inline.example.com",
        PARAM_CONVERTFLAGS_0="--schedule=1 2 * * *",
        PARAM_CONVERTVALUES="jobs: {priorityClassName: high}",
    )
    assert converted.one("ConfigMap")["metadata"]["name"] == "hook"
    assert converted.one("ConfigMap")["data"] == {"seen": "34 true"}
    assert "file.inline.example.com" in [each["name"] for each in converted.one(VALIDATING)["webhooks"]]
    assert converted.all("Certificate") == []
    assert converted.one("MutatingAdmissionPolicy")["apiVersion"] == KEEP.rpartition("/")[0]
    assert converted.all("CronJob")[0]["spec"]["schedule"] == "1 2 * * *"
    pod = converted.pod()["spec"]
    assert (pod["priorityClassName"], pod["containers"][0]["image"]) == ("high", IMAGE)


def test_with_no_parameter_it_adds_no_hook_and_no_kind_that_the_cluster_lacks(generate):
    converted = generate()
    assert converted.all("Job") and not converted.all("MutatingAdmissionPolicy")
    assert "/hook:" not in converted.text


def test_it_builds_a_charts_dependencies(generate, repository):
    (repository / "umbrella").mkdir()
    (repository / "umbrella/Chart.yaml").write_text(
        "{apiVersion: v2, name: umbrella, version: 1.0.0,\n"
        " dependencies: [{name: operator, version: '*', repository: 'file://../charts/operator'}]}"
    )
    assert generate("umbrella").one(VALIDATING)


@pytest.mark.parametrize("kustomized", [False, True])
def test_it_converts_a_kustomization_or_a_directory(generate, repository, kustomized):
    (repository / "operator.yaml").write_text(text_of(operator()))
    if kustomized:
        (repository / "kustomization.yaml").write_text(
            "{resources: [operator.yaml], labels: [pairs: {a: b}]}"
        )
    converted = generate(".")
    assert converted.flag("--secret") == ["hook-tls"]
    assert ("labels" in converted.one("Deployment")["metadata"]) == kustomized


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"PARAM_VALUES": "validators: 3"}, "webhooks.yaml"),
        ({"PARAM_VALUES": "duration: soon"}, "soon"),
        ({"PARAM_VALUEFILE_0": "values.yaml"}, "no parameter like VALUEFILE_0"),
        ({"PARAM_VALUEFILES": "values.yaml"}, "as an array"),
        ({"PARAM_VALUEFILES_0": "absent.yaml"}, "has no file absent.yaml"),
        ({"PARAM_VALUEFILES_0": "../../../outside.yaml"}, "has no file ../../../outside.yaml"),
        ({"PARAM_CONVERTFLAGS_0": "--values=../../../outside.yaml"}, "convertFlags cannot have"),
        ({"PARAM_CONVERTFLAGS_0": "../../../outside.yaml"}, "convertFlags cannot have"),
    ],
)
def test_a_failure_prints_no_manifest_for_argo_cd_to_prune_by(generate, tmp_path, variables, complaint):
    (tmp_path / "outside.yaml").write_text("{}")
    converted = generate(**variables)
    assert converted.documents == []
    assert complaint in converted.log


def test_a_flag_that_the_plugin_would_ignore_is_refused(tool, tmp_path):
    flags = (f"--argocd-plugin={tmp_path / 'plugin'}", f"--image={IMAGE}", "--no-restart")
    assert "give --no-restart in each Application" in tool.run("convert", *flags, expect=2).err
    assert not (tmp_path / "plugin").exists()


def test_the_manuals_patch_installs_it_where_the_sidecar_looks(tool, tmp_path):
    patch = manual.blocks("gitops.md", "yaml", "Argo CD")[0]
    (patched,) = kustomize(tmp_path / "argocd", [workload("argocd-repo-server")], patches=[{"patch": patch}])
    pod = patched["spec"]["template"]["spec"]
    (installer,), (sidecar, _) = pod["initContainers"], pod["containers"]
    (mount,) = installer["volumeMounts"]
    assert mount | {"readOnly": True} in sidecar["volumeMounts"]

    tool.run(*(each.replace(mount["mountPath"], str(tmp_path / "config")) for each in installer["args"]))

    plugin = yaml.safe_load((tmp_path / "config/plugin.yaml").read_text())
    assert plugin["spec"]["generate"]["command"][-1] == installer["image"] == IMAGE
    source = yaml.safe_load(manual.blocks("gitops.md", "yaml", "Argo CD")[1])["spec"]["source"]
    assert source["plugin"]["name"] == plugin["metadata"]["name"]
