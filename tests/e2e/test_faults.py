"""A cluster that is busy, unreachable or says no; and what the person on call then reads."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest
from hook_release import SECRET, SECRET_RULE
from namespaces import as_pid_1
from relay import Relay

from harness import certs, objects, wait
from harness.api import VALIDATING, Reply, path
from harness.proxy import Hook, failure

FAULTS = {
    "lost reply": {"drop": True},
    "lost request": {"drop": True, "answer": Reply(200)},
    "429": {"answer": failure(429, "TooManyRequests")},
    "500": {"answer": failure(500, "InternalError", "etcdserver: leader changed")},
    "502 page": {"answer": Reply(502, b"<html>Bad Gateway</html>")},
    "504 though done": {"after": lambda exchange: setattr(exchange, "reply", failure(504, "Timeout"))},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_on_every_kind_of_request_is_retried(fresh, sandbox, proxy, fault):
    requests = [(method, name) for method in ("GET", "PATCH") for name in (fresh.first, SECRET)]
    hooks = [proxy.add(Hook(method, name, **FAULTS[fault])) for method, name in requests]

    fresh.run()

    assert all(hook.fired for hook in hooks)
    assert fresh.files == fresh.stored
    assert fresh.trusts(fresh.files)
    assert len(certs.parse(sandbox.secret()["ca.crt"])) == 1


@pytest.mark.parametrize("write", range(6))
def test_a_lost_reply_in_a_revocation_issues_only_once(live, proxy, write):
    lost = proxy.add(Hook("PATCH", skip=write, drop=True))
    live.refresh("--force", "--revoke")
    assert lost.fired
    assert len([request for request in proxy.writes if b'"next.crt":"' in request.body]) == 1
    assert live.trusts(live.stored)
    assert live.rejects(live.files)


@pytest.mark.parametrize("method", ["GET", "PATCH"])
def test_retry_after_is_honoured(fresh, proxy, method):
    times = []
    proxy.add(Hook(method, SECRET, times=2, before=lambda _: times.append(time.monotonic())))
    proxy.add(Hook(method, SECRET, answer=failure(429, "TooManyRequests", retry_after=1)))
    fresh.run()
    assert times[1] - times[0] >= 0.99


def test_a_warning_from_the_api_server_is_logged_once(fresh, proxy):
    header = ("Warning", '299 - "mind the policy"')
    hook = proxy.add(Hook("", SECRET, times=None, after=lambda each: each.reply.headers.append(header)))
    log = fresh.run().err
    assert hook.fired > 1
    assert log.count("mind the policy") == log.count(f"{SECRET}: mind the policy") == 1


def test_only_a_404_means_absent(live, proxy):
    proxy.add(Hook("GET", SECRET, times=None, answer=failure(500, "InternalError", "etcd is down")))
    log = live.run("--timeout", "2s", expect=1).err
    assert all(part in log.splitlines()[-1] for part in (proxy.endpoint.url, SECRET, "etcd is down"))
    assert proxy.writes == []
    assert len(proxy.requests) < 20, "it backs off"


def test_refused_connections_are_retried(fresh, api):
    with Relay(api.endpoint) as relay:
        process = fresh.start("run", account=fresh.account.via(relay.endpoint))
        process.await_log("refused")
        relay.open()
        process.finish()
    assert fresh.trusts(fresh.files)


def test_a_pod_that_is_cut_off_names_the_address_and_the_mesh_settings(fresh, api):
    with Relay(api.endpoint) as closed:
        log = fresh.run(
            "--timeout", "1s", account=fresh.account.via(closed.endpoint), in_pod=True, expect=1
        ).err
    parts = ("timed out", closed.endpoint.url, "excludeOutboundPorts", "skip-outbound-ports")
    assert all(part in log.splitlines()[-1] for part in parts)


def test_a_silent_server_ends_at_the_deadline(fresh, api):
    with Relay(api.endpoint) as silent:
        silent.server_activate()
        log = fresh.run("--timeout", "1s", account=fresh.account.via(silent.endpoint), expect=1).err
    assert "timed out" in log
    assert silent.endpoint.url in log


def test_requests_go_out_together_over_a_few_kept_connections(bare, proxy):
    for number in range(40):
        bare.add("validating", name=f"hook-{number}")
    # Each first request is held until a second one arrives.
    meetings = {method: threading.Barrier(2, timeout=20) for method in ("GET", "PATCH")}
    for method, meeting in meetings.items():
        proxy.add(Hook(method, "validatingwebhook", times=2, before=lambda _, both=meeting: both.wait()))

    bare.run()

    assert not any(meeting.broken for meeting in meetings.values())
    assert len(proxy.requests) == 83
    assert proxy.connections <= 16


@pytest.mark.parametrize("pid_1", [False, True])
@pytest.mark.parametrize("moment", ["waiting", "in a request"])
def test_sigterm_ends_it(bare, sandbox, proxy, moment, pid_1):
    bare.name("validating", sandbox.unique("absent"))
    ended = threading.Event()
    if moment == "in a request":
        proxy.add(Hook(before=lambda _: ended.wait(60)))
    process = bare.start("run", "--timeout", "1h", under=as_pid_1() if pid_1 else ())
    wait.until(lambda: "waiting" in process.err if moment == "waiting" else proxy.requests, moment)
    pid = process.popen.pid
    if pid_1:
        pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())

    os.kill(pid, signal.SIGTERM)

    assert "signal" in process.finish(1, timeout=20).err
    ended.set()


def test_a_403_gives_the_exact_rule(fresh, sandbox):
    log = fresh.run(account=fresh.account_with([SECRET_RULE], "get"), expect=1).err
    assert (
        'ClusterRole: {apiGroups: ["admissionregistration.k8s.io"], '
        'resources: ["validatingwebhookconfigurations"], '
        f'resourceNames: ["{fresh.first}"], verbs: ["patch"]}}'
    ) in log

    log = fresh.run(account=fresh.account_with([]), expect=1).err
    assert (
        f'Role in namespace {sandbox.namespace}: {{apiGroups: [""], resources: ["secrets"], '
        f'resourceNames: ["{SECRET}"], verbs: ["get"]}}'
    ) in log


def await_secrets_refused(sandbox):
    target = path("Secret", "", sandbox.namespace) + "?dryRun=All"
    wait.until(lambda: not sandbox.api.request("POST", target, objects.secret("probe", {})).ok, "a refusal")


def test_a_policys_denial_is_shown_and_not_blamed_on_rbac(fresh, sandbox, webhook):
    policy = fresh.secret_data()
    webhook.serve(certs.Pair(policy["tls.crt"], policy["tls.key"]))
    webhook.denial = "every Secret needs a cost-centre label"
    client = sandbox.client(webhook.port, bundle=policy["ca.crt"])
    sandbox.configuration(VALIDATING, [sandbox.webhook(client, resource="secrets")], "policy")
    await_secrets_refused(sandbox)

    log = fresh.run(expect=1).err

    assert webhook.denial in log
    assert "rbac" not in log.lower()
    assert "timed out" not in log


def test_a_webhook_that_blocks_its_own_secret_is_told_the_way_out(bare, sandbox, webhook):
    entry = sandbox.webhook(sandbox.client(webhook.port), resource="secrets")
    bare.name("validating", sandbox.configuration(VALIDATING, [entry]))
    await_secrets_refused(sandbox)

    last = bare.run("--timeout", "2s", expect=1).err.splitlines()[-1]

    assert all(part in last for part in (entry["name"], "namespaceSelector", f"[{sandbox.namespace}]"))


def test_a_reset_bundle_is_repaired_though_the_webhook_guards_its_own_secret(live, sandbox):
    rule = {"op": "add", "path": "/webhooks/0/rules/0/resources", "value": ["secrets"]}
    sandbox.patch(VALIDATING, live.first, [rule])
    live.set_bundle(b"")
    await_secrets_refused(sandbox)

    live.refresh("--force")

    assert live.stored != live.files
    assert live.trusts(live.files, live.stored)
