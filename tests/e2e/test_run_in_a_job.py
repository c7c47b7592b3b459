"""`run --linger` and `--repair-only`, and the warning about a webhook that would refuse a repair's pod."""

import pytest
from hook_release import SECRET

from harness import certs, need
from harness.api import VALIDATING
from harness.proxy import Hook


@pytest.mark.parametrize("loss", ["the caBundle", "the Secret"])
def test_it_repairs_what_the_deploy_breaks_after_its_first_look(live, sandbox, proxy, loss):
    def break_it(_):
        if loss == "the Secret":
            sandbox.delete("Secret", SECRET)
        else:
            live.set_bundle(b"")

    live.writes_files = False
    proxy.add(Hook("GET", f"/secrets/{SECRET}", after=break_it))
    live.run("--linger=2s")
    assert live.trusts(live.files, live.stored)


def test_it_only_reads_while_nothing_changes_and_a_first_install_does_not_linger(fresh, proxy):
    def readings():
        return len([each for each in proxy.requests if each.method == "GET" and "/secrets/" in each.target])

    fresh.run("--linger=2s")
    assert readings() == 1
    proxy.reset()
    fresh.run("--linger=2s")
    assert (readings(), proxy.writes) == (3, [])


def test_a_repair_renews_only_a_certificate_that_does_not_work(live, sandbox):
    live.writes_files = False
    live.run("--repair-only", "--validity=100y", "--key-type=rsa-2048")
    assert live.stored == live.files
    live.set_secret_data({"tls.key": b"broken"})
    live.run("--repair-only")
    assert live.stored != live.files and live.trusts(live.stored, live.files)


BY_LABEL = {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["hook"]}]}


def is_reported(release, name):
    return any(
        name in each and "webhook-init.matchCondition" in each
        for each in release.command("status", account=release.admin).out.splitlines()
    )


@pytest.mark.parametrize(
    ("fields", "reported"),
    [
        ({"objectSelector": BY_LABEL}, True),
        ({"matchConditions": [{"name": "not-mine", "expression": "object.metadata.name != 'hook'"}]}, True),
        (
            {
                "objectSelector": BY_LABEL,
                "matchConditions": [{"name": "not-webhook-init", "expression": "true"}],
            },
            False,
        ),
        ({"objectSelector": {"matchLabels": {"inject": "yes"}}}, False),
        ({"objectSelector": BY_LABEL, "failurePolicy": "Ignore"}, False),
    ],
)
def test_status_reports_a_webhook_that_would_refuse_our_pods(bare, sandbox, fields, reported):
    if "matchConditions" in fields and sandbox.api.minor_version() < 28:
        need.skip("this Kubernetes has no match conditions")
    entry = sandbox.webhook(sandbox.client(), resource="pods") | fields
    bare.name("validating", sandbox.configuration(VALIDATING, [entry]))
    bare.run()
    assert is_reported(bare, bare.first) == reported


def test_status_reports_such_a_webhook_of_another_installation_and_not_another_tools(live, sandbox):
    for name, bundle in (("ours", sandbox.secret()["ca.crt"]), ("theirs", certs.make("other", ca=True).cert)):
        entry = sandbox.webhook(sandbox.client(service="other", bundle=bundle), resource="pods")
        assert is_reported(live, sandbox.configuration(VALIDATING, [entry], name)) == (name == "ours")
