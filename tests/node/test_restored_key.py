"""A revocation with real pods, and a restore of the Secret and the configurations from before it."""

import pytest
from release import NAME

from harness import certs, helm, objects, wait
from harness.api import path

PATHS = ("/mutate", "/validate/labels")
pytestmark = pytest.mark.parametrize("release", helm.VERSIONS[:1], indirect=True)


def back_up(release):
    secret = release.api.get("Secret", f"{NAME}-tls", release.namespace)
    return [secret, *(release.api.get(kind, name) for kind, name in release.targets[:2])]


def restore(release, backup):
    for item in backup:
        live = release.api.get(item["kind"], item["metadata"]["name"], release.namespace)
        metadata = item["metadata"] | {"resourceVersion": live["metadata"]["resourceVersion"]}
        del metadata["managedFields"]
        where = path(item["kind"], metadata["name"], release.namespace)
        release.api.request("PUT", where, item | {"metadata": metadata}).checked()


def trusts_any(release, cas):
    return any(not cas.isdisjoint(certs.fingerprints(bundle)) for bundle in release.bundles())


def revoke_under_traffic(release, layout):
    """Returns a backup from before, and the revoked CAs."""
    release.deploy("install", {"webhook-init": {"layout": layout}})
    release.await_jobs()
    release.await_pods(2)
    release.await_admitted(*PATHS)
    backup, leaked = back_up(release), set(certs.fingerprints(release.secret()["ca.crt"]))
    with release.traffic() as traffic:
        release.run_cron_job(name=f"{NAME}-webhook-init-revoke")
        traffic.await_more(20)
    assert traffic.failures == []
    assert not trusts_any(release, leaked)
    print(traffic.successes, "admissions passed during the revocation")
    return backup, leaked


def run_the_schedule_under_traffic(release, leaked):
    release.await_admitted(*PATHS)
    assert trusts_any(release, leaked)
    with release.traffic() as traffic:
        release.run_cron_job()
        traffic.await_more(20)
    assert traffic.failures == []
    assert not trusts_any(release, leaked)
    print(traffic.successes, "admissions passed after the restore")


def test_pods_with_a_copy_of_the_certificate(release):
    backup, leaked = revoke_under_traffic(release, "emptyDir")

    # The restore itself cuts the running pods off, and the scheduled run ends that.
    restore(release, backup)
    release.run_cron_job()
    release.await_pods(2)
    release.await_admitted(*PATHS)
    assert not trusts_any(release, leaked)

    # A restore of the whole namespace brings new pods too.
    restore(release, backup)
    for pod in release.pods():
        release.api.delete("Pod", pod["metadata"]["name"], release.namespace)
    release.await_pods(2)
    assert objects.secret_data(backup[0])["tls.crt"].decode() not in release.served()
    run_the_schedule_under_traffic(release, leaked)


def test_pods_that_mount_the_secret_and_reload_it(release):
    backup, leaked = revoke_under_traffic(release, "secret")
    pods = release.await_pods(2)

    restore(release, backup)
    for name in pods:
        release.api.patch("Pod", name, {"metadata": {"annotations": {"synced": "now"}}}, release.namespace)
    old = {objects.secret_data(backup[0])["tls.crt"].decode()}
    wait.until(lambda: release.served() == old, "the pods to load the restored certificate", 60)

    run_the_schedule_under_traffic(release, leaked)
    assert release.await_pods(2) == pods
