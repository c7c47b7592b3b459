"""The charts that the docs tell people to write. A block's first line names its file."""

import re
import subprocess

import pytest
import yaml
from rendered import arguments, job_for, of_kind, only, permissions, pod_of, scheduled

from harness import ROOT, manual
from harness.helm import VERSIONS, Helm, HelmError, add_library


@pytest.fixture
def chart(tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: mine\nversion: 1.0.0\n")
    add_library(tmp_path)
    return tmp_path


def paste(blocks, chart):
    """The library keeps its present version, whichever the manual shows."""
    version = yaml.safe_load((ROOT / "charts/webhook-init/Chart.yaml").read_text())["version"]
    for block in blocks:
        with (chart / block.splitlines()[0].removeprefix("# ")).open("a") as file:
            file.write(re.sub(r"version: [0-9.]+", f"version: {version}", block))


def test_the_quick_start_is_a_whole_set_up(helm, chart):
    paste(manual.blocks("charts.md", "yaml", "Add it to a chart"), chart)

    documents = helm.template(chart)

    deployment = only(documents, "Deployment")
    pod = pod_of(deployment)["spec"]
    mounts = pod["initContainers"][0]["volumeMounts"] + pod["containers"][0]["volumeMounts"]
    assert {mount["name"] for mount in mounts} == {volume["name"] for volume in pod["volumes"]}
    assert {"run", "--service=hook", "--validating=hook"} <= set(arguments(deployment))
    assert f"--restart=deployment/{deployment['metadata']['name']}" in arguments(scheduled(documents))
    assert pod["serviceAccountName"] in [
        each["metadata"]["name"] for each in of_kind(documents, "ServiceAccount")
    ]
    assert pod["automountServiceAccountToken"] is False
    assert ("demo", "", "secrets", "hook-tls", "create") in permissions(documents, pod["serviceAccountName"])


def optional_chart(directory):
    """Its objects are named after the release and the chart."""
    (directory / "templates").mkdir(parents=True)
    (directory / "Chart.yaml").write_text(f"apiVersion: v2\nname: {directory.name}\nversion: 1.0.0\n")
    add_library(directory)
    values = manual.blocks("charts.md", "yaml", "Add it to a chart")[1] + "  enabled: true\n"
    values = values.replace("{{ .Release.Name }}", "{{ .Release.Name }}-{{ .Chart.Name }}")
    values = values.replace("registry.example.com/", "")
    paste([values, *manual.blocks("charts.md", "yaml", "Making the library optional")], directory)
    return directory


@pytest.mark.parametrize("program", VERSIONS)
def test_the_library_can_be_optional(program, scratch, tmp_path):
    helm, chart = Helm(program, scratch), optional_chart(tmp_path / "shop")

    assert "--service=hook-shop" in arguments(scheduled(helm.template(chart)))
    assert helm.template(chart, {"webhook-init": {"enabled": False}}) == []


@pytest.mark.parametrize("program", VERSIONS)
def test_an_umbrella_chart_sets_the_values_of_each_subchart(program, scratch, tmp_path):
    dependencies = [{"name": optional_chart(tmp_path / "charts" / name).name} for name in ("shop", "billing")]
    dependencies = [each | {"version": "1.0.0"} for each in dependencies]
    metadata = {"apiVersion": "v2", "name": "platform", "version": "1.0.0", "dependencies": dependencies}
    (tmp_path / "Chart.yaml").write_text(yaml.safe_dump(metadata))
    paste(manual.blocks("charts.md", "yaml", "Umbrella charts"), tmp_path)
    helm = Helm(program, scratch)

    cron_job = scheduled(helm.template(tmp_path))
    both = helm.template(tmp_path, {"billing": {"webhook-init": {"enabled": True}}})

    assert {"--service=hook-shop", "--validity=90d"} <= set(arguments(cron_job))
    assert pod_of(cron_job)["spec"]["containers"][0]["image"].startswith("registry.example.com/webhook-init:")
    names = [(each["kind"], each["metadata"]["name"]) for each in both]
    assert ("CronJob", "hook-billing-webhook-init") in names
    assert len(names) == len(set(names))

    older = tmp_path / "charts/shop/charts/webhook-init/Chart.yaml"
    older.write_text(yaml.safe_dump(yaml.safe_load(older.read_text()) | {"appVersion": "0.1.0"}))
    with pytest.raises(HelmError, match=r"the chart shop has version 0\.1\.0 of the library"):
        helm.template(tmp_path)


@pytest.fixture
def kubebuilder_chart(chart):
    helper = '{{ define "shop.resourceName" }}{{ .context.Release.Name }}-shop-{{ .suffix }}{{ end }}'
    (chart / "templates/_helpers.tpl").write_text(helper)
    dependency, *_, resources = manual.blocks("charts.md", "yaml", "Add it to a chart")
    paste([dependency, resources, *manual.blocks("charts.md", "yaml", "A kubebuilder chart")], chart)
    return chart


def test_the_kubebuilder_conversion_uses_the_generated_names(helm, kubebuilder_chart):
    documents = helm.template(kubebuilder_chart, release="production")

    assert set(arguments(job_for(documents, "install"))) >= {
        "--service=production-shop-webhook-service",
        "--validating=production-shop-validating-webhook-configuration",
        "--secret=shop-webhook-tls",
    }
    assert scheduled(documents)["metadata"]["name"] == "production-webhook-init"


def test_the_kubebuilder_conversion_can_revoke_a_key(helm, kubebuilder_chart):
    values = {"webhook-init": {"job": {"id": "leak", "force": True, "revoke": True}}}

    documents = helm.template(kubebuilder_chart, values)

    assert "--restart=deployment/hook-shop-controller-manager" in arguments(job_for(documents, "job"))


def test_the_kubebuilder_conversion_removes_only_the_injection_annotation(tmp_path):
    crd = tmp_path / "dist/chart/templates/crd/orders.yaml"
    crd.parent.mkdir(parents=True)
    kept = "metadata:\n  annotations:\n    example.com/kept: here\n"
    crd.write_text(kept + "    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/serving-cert\n")
    [command] = manual.blocks("charts.md", "sh", "A kubebuilder chart")

    subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True)

    assert [file.read_text() for file in crd.parent.iterdir()] == [kept]
