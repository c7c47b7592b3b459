"""The example chart with real pods: one layout under Helm 3, and the other under Helm 4."""

import pytest
from release import NAME

from harness import certs
from harness.helm import HelmError

MIB = 1024 * 1024


def job(**settings):
    return {"webhook-init": {"job": {"id": "", "force": False, "revoke": False} | settings}}


def assert_webhooks_work(release):
    release.await_admitted("/mutate", "/validate/labels")
    assert release.create_config_map().checked()["metadata"]["annotations"] == {"example.com/mutated": "true"}
    assert "is forbidden" in release.create_config_map({"forbidden": "yes"}).json()["message"]
    converted = release.convert()
    assert (converted["apiVersion"], converted["size"]) == (f"{release.group}/v2", 3)


def assert_confined(release):
    specs = release.runtime_specs()
    assert specs.keys() == {"webhook-init", "webhook"}
    for name, spec in specs.items():
        assert spec["linux"]["resources"]["memory"]["limit"] == 16 * MIB
        assert spec["root"]["readonly"]
        assert not any(spec["process"]["capabilities"].values())
        has_token = any("serviceaccount" in mount["destination"] for mount in spec["mounts"])
        assert has_token == (name == "webhook-init")


def trusted(release):
    return [set(certs.fingerprints(bundle)) for bundle in release.bundles()]


def stored_cas(release):
    return set(certs.fingerprints(release.secret()["ca.crt"]))


def test_a_copy_in_each_pod(release_of):
    release = release_of("emptyDir", "helm3")
    release.deploy(
        "install", {"webhook-init": {"uninstallJob": {"enabled": True}, "policies": {"keep": False}}}
    )
    pods = release.await_pods(2)
    assert_webhooks_work(release)
    assert_confined(release)
    release.helm_test()
    first_ca, first_certificate = stored_cas(release), release.served()
    assert len(first_certificate) == 1

    with release.traffic() as traffic:
        # No pod starts, so without the policies only the upgrade Job can give the new webhook its bundle.
        release.deploy("upgrade", {"validators": {"added": "Ignore"}})
        release.await_admitted("/validate/added")
        assert release.await_pods(2) == pods

        # New pods, whose server has another user than the initContainer.
        other_user = {"securityContext": {"runAsUser": 1234, "runAsGroup": 1234}}
        release.deploy("upgrade", other_user | {"validators": {"added": "Fail"}, "replicas": 3})
        assert release.await_pods(3).isdisjoint(pods)
        assert release.served() == first_certificate

        release.deploy("upgrade", job(id="leak", force=True, revoke=True))
        release.await_jobs()
        pods = release.await_pods(3)
        second_ca = stored_cas(release)
        assert release.served() == {release.secret()["tls.crt"].decode()} != first_certificate
        assert second_ca.isdisjoint(first_ca)
        assert trusted(release) == [second_ca] * 4

        release.run_cron_job()
        assert release.await_pods(3) == pods

        release.api.delete("Secret", f"{NAME}-tls", release.namespace)
        release.delete_a_pod()
        release.await_pods(3)
        assert len(release.served()) == 2
        traffic.await_more(50)

        release.run_helm("rollback", 1, "--wait")
        release.await_jobs()
        release.await_pods(2)
        traffic.await_more(50)

    assert traffic.failures == []
    print(traffic.successes, "admissions passed")
    assert len(release.bundles()) == 3
    assert all(cas.isdisjoint(first_ca) for cas in trusted(release))
    assert_webhooks_work(release)

    release.run_helm("uninstall")
    assert release.api.find("Secret", f"{NAME}-tls", release.namespace) is None


def test_a_mounted_secret(release_of):
    release = release_of("secret")
    any_user = {"runAsUser": 1000750000, "runAsGroup": 0}
    library = {"jobs": {"podSecurityContext": any_user}}
    release.deploy("install", {"webhook-init": library, "podSecurityContext": any_user})
    release.await_jobs()
    pods = release.await_pods(2)
    assert_webhooks_work(release)
    served = [release.served()]

    with release.traffic() as traffic:
        release.deploy("upgrade", job(id="renew", force=True))
        release.await_jobs()
        release.await_stored_certificate_served()
        served.append(release.served())

        release.api.delete("Secret", f"{NAME}-tls", release.namespace)
        with pytest.raises(HelmError, match="failed"):
            release.helm_test()
        release.run_cron_job()
        release.await_stored_certificate_served()
        served.append(release.served())
        traffic.await_more(50)

    assert traffic.failures == []
    print(traffic.successes, "admissions passed")
    assert len(set.union(*served)) == 3
    assert release.await_pods(2) == pods
    release.helm_test()
