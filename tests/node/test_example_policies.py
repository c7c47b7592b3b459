"""With keep-from-secret too, nothing that applies the manifests again fails an admission."""

from harness import need, objects, policies, wait
from harness.reapply import create_again, manifest_of, replace


def test_no_process_of_ours_is_needed_to_keep_the_bundles(release_of):
    release = release_of("emptyDir")
    api = release.api
    if not policies.served_version(api, policies.MUTATING_POLICY):
        need.skip("this Kubernetes has no MutatingAdmissionPolicy")
    release.configure({"upgradeJob": {"enabled": False}, "policies": {"keepFromSecret": True}})
    pods = release.install()
    assert len(policies.installed(api, release.namespace)) == 8
    [bundle] = set(release.bundles())
    emptied = manifest_of(api.get(*release.targets[0]))
    wait.until(lambda: all(objects.bundles(replace(api, emptied, "?dryRun=All"))), "the policies to act")

    with release.traffic() as traffic:
        for placeholder in (None, "", "Cg=="):
            for kind, name in release.targets:
                replace(api, manifest_of(api.get(kind, name), placeholder))
            traffic.await_more()
        for kind, name in release.targets:
            create_again(api, manifest_of(api.get(kind, name)))
            release.await_admitted("/mutate", "/validate/labels")
        traffic.await_more()

    assert traffic.failures == []
    print(traffic.successes, "admissions passed")
    assert release.bundles() == [bundle] * 3
    assert release.await_pods(2) == pods
    assert api.items("Job", release.namespace) == []

    release.run_helm("uninstall")
    assert policies.installed(api, release.namespace) == []
