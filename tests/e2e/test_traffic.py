"""No admission fails because of a renewal, however it ends."""

import itertools
import signal
import threading
from contextlib import ExitStack

import pytest
from workloads import Workload

from harness import certs, traffic
from harness.api import Reply
from harness.proxy import Hook
from harness.traffic import Traffic


@pytest.mark.parametrize("api_servers", [1, 2])
def test_ten_renewals_fail_no_admission(live, sandbox, webhook, api, control_plane, api_servers):
    served = [live.files]
    with ExitStack() as running:
        apis = [api, *(running.enter_context(control_plane.api_server()) for _ in range(api_servers - 1))]
        for each in apis:
            traffic.await_admitted(each, sandbox.namespace)
        admissions = running.enter_context(Traffic(sandbox.namespace, *apis))
        for _ in range(10):
            live.refresh("--force", "--settle", "500ms", account=live.account.via(api.endpoint))
            served.append(live.stored)
            # The newest goes first: it is the one that an API server may not trust yet.
            webhook.serve(*reversed(served))
            admissions.await_more(2 * len(served))

    print(f"{admissions.successes} admissions passed, {len(admissions.failures)} failed")
    assert admissions.failures == []
    assert len(set(served)) == 11


def killed_at(release, number, delivered, *flags, method=""):
    """Kills a refresh at this request, which takes effect only if `delivered`. False if it sent fewer."""
    started = threading.Event()

    def kill(_):
        started.wait()
        process.popen.kill()

    hook = Hook(method, skip=number, after=kill, drop=True, answer=None if delivered else Reply(200))
    release.proxy.add(hook)
    process = release.start("refresh", *flags)
    started.set()
    assert process.finish(None).code == (-signal.SIGKILL if hook.fired else 0)
    release.proxy.reset()
    return bool(hook.fired)


def assert_at_rest(release):
    release.proxy.reset()
    release.refresh()
    assert release.proxy.writes == []
    assert release.sandbox.secret().keys() == {"tls.crt", "tls.key", "ca.crt"}


@pytest.mark.parametrize("delivered", [False, True], ids=["lost", "delivered"])
def test_a_kill_at_each_request_of_a_renewal_keeps_trust(live, sandbox, api, delivered):
    live.add("mutating")
    live.run()
    sandbox.await_admitted("/validate", "/mutate")
    with Traffic(sandbox.namespace, api, pause=0.02) as admissions:
        for number in itertools.count():
            before = live.stored
            killed = killed_at(live, number, delivered, "--force")
            staged = sandbox.secret().get("next.crt")
            assert live.trusts(before, live.stored)

            live.refresh()

            assert staged in (None, live.stored.cert)
            assert live.trusts(before, live.stored)
            assert_at_rest(live)
            if not killed:
                break

    print(f"{number} kills; {admissions.successes} admissions passed, {len(admissions.failures)} failed")
    assert number >= 8, "three reads, a stage, two bundles, a read and a promotion"
    assert (admissions.failures, admissions.successes > 0) == ([], True)


def test_a_kill_at_each_write_of_a_revocation_keeps_trust_and_the_next_run_finishes(live, sandbox, proxy):
    def roll(_):
        serving[0] = live.stored
        workload.roll_at_once()

    workload = Workload(sandbox)
    live.rules += workload.rules
    live.add("mutating")
    live.run()
    serving = [live.files]
    listed_kills = 0
    for number in itertools.count():
        leaked, listed = live.stored, len(live.revocations)
        proxy.add(Hook("PATCH", "/deployments/", after=roll))
        killed = killed_at(live, number, True, "--force", "--revoke", workload.flag, method="PATCH")
        assert live.trusts(serving[0], live.stored)

        if len(live.revocations) > listed:
            listed_kills += 1
            live.refresh(workload.flag)
        else:
            proxy.add(Hook("PATCH", "/deployments/", after=roll))
            live.refresh("--force", "--revoke", workload.flag)

        assert live.trusts(serving[0])
        assert live.rejects(leaked)
        assert [len(certs.parse(bundle)) for bundle in live.bundles] == [1, 1]
        assert_at_rest(live)
        if not killed:
            break

    print(f"{number} kills, {listed_kills} of them after the CA was listed")
    assert listed_kills >= 2
