"""A chart that expects cert-manager, installed through `convert` on a cluster that has none."""

from harness import objects
from harness.api import path


def test_it_installs_revokes_rolls_back_and_uninstalls_under_helm_3(release_of):
    release = release_of("converted", "helm3")
    first_pods = release.install()
    assert release.convert()["apiVersion"] == f"{release.group}/v2"
    pod = objects.new("Pod", "probe", spec={"containers": [{"name": "probe", "image": "none"}]})
    admitted = release.api.request("POST", path("Pod", "", release.clients) + "?dryRun=All", pod).checked()
    assert "example.com/mutated" in admitted["metadata"]["annotations"]

    release.deploy("upgrade", {"exemptServer": False})
    assert release.await_pods(1) == first_pods

    before = release.served()
    with release.traffic() as traffic:
        release.run_cron_job(name=f"{release.cron_job}-revoke")
        release.await_pods(1)
        traffic.await_more()
    assert traffic.failures == []
    assert release.served() == {release.secret()["tls.crt"].decode()} != before

    release.run_helm("rollback", "1", "--wait", "--wait-for-jobs")
    release.await_admitted("/validate/labels")
    assert release.convert()["size"] == 3

    release.run_helm("uninstall")
    assert release.api.items("CronJob", release.namespace) == []
    assert [release.api.find(kind, name) for kind, name in release.targets[:2]] == [None, None]


def test_hooks_get_the_secret_and_their_bundles_under_helm_4(release_of):
    release = release_of("converted")
    for command in ("install", "upgrade"):
        release.deploy(command, {"hooks": True})
        assert all(release.bundles())
        release.await_admitted("/validate/labels")
