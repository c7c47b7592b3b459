"""A chart that expects cert-manager, installed through `convert` on a cluster that has none."""

import pytest
import yaml

from harness import ROOT, helm, need, objects
from harness.api import path
from harness.tool import binary

CHART = ROOT / "tests/charts/operator"
NAME = "serving-cert-webhook-init"


@pytest.fixture
def converted(release, tmp_path):
    if release.api.minor_version() < 28:
        need.skip("this Kubernetes has no match conditions")
    options = tmp_path / "jobs.yaml"
    options.write_text(yaml.safe_dump({"image": {"pullPolicy": "Never"}, "cronJob": {"onCall": True}}))
    return release.helm.post_renderer(
        binary(),
        "--image=localhost/webhook-init:test",
        f"--namespace={release.namespace}",
        "--schedule=0 0 29 2 *",
        f"--values={options}",
    )


def test_it_installs_upgrades_renews_rolls_back_and_uninstalls(release, converted):
    def deploy(command, *validators):
        values = {"group": release.group, "validators": validators, "exemptServer": command == "install"}
        release.run_helm(command, CHART, "--wait", "--wait-for-jobs", *converted, values=values)

    deploy("install", "first")
    first_pods = release.await_pods(1)
    release.await_admitted("/validate/first")
    assert release.convert()["apiVersion"] == f"{release.group}/v2"
    pod = objects.new("Pod", "probe", spec={"containers": [{"name": "probe", "image": "none"}]})
    admitted = release.api.request("POST", path("Pod", "", release.clients) + "?dryRun=All", pod).checked()
    assert "example.com/mutated" in admitted["metadata"]["annotations"]

    deploy("upgrade", "first", "second")
    release.await_admitted("/validate/first", "/validate/second")
    assert release.await_pods(1) == first_pods

    before = release.served()
    with release.traffic() as traffic:
        release.run_cron_job(name=f"{NAME}-renew")
        release.await_pods(1)
        traffic.await_more()
    assert traffic.failures == []
    assert release.served() == {release.secret()["tls.crt"].decode()} != before

    release.run_helm("rollback", "1", "--wait", "--wait-for-jobs")
    release.await_admitted("/validate/first")
    assert release.convert()["size"] == 3

    release.run_helm("uninstall")
    assert release.api.items("CronJob", release.namespace) == []
    assert [release.api.find(kind, name) for kind, name in release.targets[:2]] == [None, None]


@pytest.mark.parametrize("release", helm.VERSIONS[:1], indirect=True)
def test_hooks_get_the_secret_and_their_bundles_under_helm_4(release, converted):
    values = {"group": release.group, "validators": ["first"], "exemptServer": True, "hooks": True}
    for command in ("install", "upgrade"):
        release.run_helm(command, CHART, "--wait", "--wait-for-jobs", *converted, values=values)
        assert all(release.bundles())
        release.await_admitted("/validate/first")
