"""What a run reads again after a conflict, or while it waits, when it has many targets."""

from collections import Counter

import pytest
from hook_release import REVOCATIONS

from harness import objects, wait
from harness.api import CRD, VALIDATING
from harness.proxy import Hook


def is_established(release, name):
    conditions = release.sandbox.get(CRD, name)["status"]["conditions"] or []
    return any(each["type"] == "Established" and each["status"] == "True" for each in conditions)


@pytest.fixture
def many(bare):
    """Enough that the first read of them stays recent for six seconds."""
    for number in range(60):
        bare.add("crd", plural=f"n{number}s")
    # Until then the API server writes their status, which causes conflicts of its own.
    wait.until(lambda: all(is_established(bare, name) for _, name in bare.targets), "the CRDs")
    bare.account = bare.sandbox.admin.via(bare.proxy.endpoint)
    return bare


def read_more_than_once(release):
    reads = Counter(each.path.split("/")[-1] for each in release.proxy.requests if each.method == "GET")
    return {name for name, count in reads.items() if count > 1}


def relabel(release, kind, name):
    release.sandbox.patch(kind, name, {"metadata": {"labels": {"changed": "meanwhile"}}})


def test_a_conflict_reads_that_target_and_then_the_secret(many, proxy):
    name = many.targets[-1][1]
    proxy.add(Hook("PATCH", name, before=lambda _: relabel(many, CRD, name)))
    many.run()
    assert read_more_than_once(many) == {name, "hook-tls", REVOCATIONS}
    assert [each.path.split("/")[-1] for each in proxy.requests[-4:]] == [name, "hook-tls", REVOCATIONS, name]
    assert many.sandbox.bundles(CRD, name) == [many.sandbox.secret()["ca.crt"]]


def test_everything_is_read_again_if_the_secret_has_changed_too(many, proxy):
    name = many.targets[-1][1]

    def change_both(_):
        relabel(many, CRD, name)
        relabel(many, "Secret", "hook-tls")

    proxy.add(Hook("PATCH", name, before=change_both))
    many.run()
    assert len(read_more_than_once(many)) == 62


def test_a_late_target_is_awaited_alone(many, proxy, sandbox):
    name = sandbox.unique("late")
    late = objects.new(VALIDATING, name, webhooks=[sandbox.webhook(sandbox.client())])
    proxy.add(Hook("GET", name, skip=2, before=lambda _: sandbox.create(late)))
    many.run("--validating", name)
    assert read_more_than_once(many) == {name, "hook-tls", REVOCATIONS}
    assert sandbox.bundles(VALIDATING, name) == [sandbox.secret()["ca.crt"]]


def test_a_webhook_that_comes_with_the_late_target_is_not_missed(bare, proxy, sandbox):
    for number in range(20):
        bare.add("crd", plural=f"n{number}s")
    sibling, name = bare.add("validating"), sandbox.unique("late")
    bare.account = sandbox.admin.via(proxy.endpoint)
    added = sandbox.webhook(sandbox.client(), "added")

    def apply(_):
        sandbox.patch(VALIDATING, sibling, [{"op": "add", "path": "/webhooks/-", "value": added}])
        sandbox.create(objects.new(VALIDATING, name, webhooks=[added]))

    proxy.add(Hook("GET", "secrets/hook-tls", skip=1, before=apply))
    bare.run("--validating", name)
    assert sandbox.bundles(VALIDATING, sibling) == [sandbox.secret()["ca.crt"]] * 2
