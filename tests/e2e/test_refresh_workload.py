"""`refresh --workload` restarts only pods that cannot keep their certificate, and that can come back."""

import json
from datetime import datetime, timedelta, timezone

import pytest
from hook_release import SECRET
from server_clock import await_next_second, shifted
from workloads import Workload, report_loopback_address, report_running, select_pods, with_volume

from harness import objects
from harness.api import VALIDATING
from harness.certs import Pair
from harness.proxy import Hook
from harness.webhook import Webhook

YEAR = "--validity=1y"
MOUNTS = with_volume(secret={"secretName": SECRET})


class Server(Workload):
    """Its pod has run since the first install. If it is `reachable`, it is the test's webhook."""

    def __init__(self, release, reachable=True, pod_spec=MOUNTS, **options):
        release.printed_permissions = True
        release.run(YEAR)
        release.webhook.serve(release.stored)
        super().__init__(release.sandbox, pod_spec=pod_spec, **options)
        self.release, self.reachable = release, reachable
        self.flag = self.flag.replace("--restart", "--workload")
        select_pods(self.sandbox, "hook", self.labels, release.webhook.port)
        self.report_pod()
        self.hook = Hook("PATCH", f"/{self.kind.lower()}s/hook", times=None, after=self.roll_at_once)
        release.proxy.add(self.hook)
        await_next_second()

    def report_pod(self):
        report_running(self.sandbox, self.pod, datetime.now(timezone.utc))
        if self.reachable:
            report_loopback_address(self.sandbox, self.pod)

    def refresh(self, *flags, **options):
        return self.release.refresh(YEAR, self.flag, *flags, **options).err

    def pass_days(self, days):
        self.release.proxy.add(shifted(timedelta(days=days)))

    @property
    def restarts(self):
        return self.generation - 1


@pytest.fixture
def release(bare, sandbox):
    bare.name("validating", sandbox.validating())
    return bare


@pytest.mark.parametrize("reachable", [True, False])
def test_a_server_that_does_not_reload_is_restarted_two_months_before_its_certificate_ends(
    release, reachable
):
    server = Server(release, reachable)
    assert "its pods have the current certificate" in server.refresh()
    server.pass_days(250)
    log = server.refresh()
    assert "[RenewalDue]" in log and "A run after" in log
    server.pass_days(50)
    server.refresh()
    assert server.restarts == 0

    server.pass_days(10)
    assert "may serve an older certificate, which ends at" in server.refresh()
    server.refresh()
    assert server.restarts == 1


def test_a_server_that_reloads_is_never_restarted(release, webhook):
    server = Server(release)
    server.refresh("--force")
    webhook.serve(release.stored)
    server.pass_days(200)
    assert "its pods have the current certificate" in server.refresh()
    assert server.restarts == 0


def test_a_short_lived_certificate_gives_the_server_time_to_reload(release, webhook):
    release.printed_permissions = True
    release.run("--validity=2d")
    webhook.serve(release.stored)
    server = Workload(release.sandbox, pod_spec=MOUNTS)
    select_pods(release.sandbox, "hook", server.labels, webhook.port)
    report_loopback_address(release.sandbox, server.pod)

    process = release.start("refresh", "--force", "--workload=deployment/hook")
    process.await_log("to load the new certificate")
    webhook.serve(release.stored)
    process.finish()
    assert server.generation == 1


def test_a_server_that_is_slow_to_answer_is_not_taken_for_unreachable(release, sandbox, webhook):
    server = Server(release)
    sandbox.delete("Secret", SECRET)
    webhook.seconds_before_handshake = 2
    assert "whose end is unknown" not in server.refresh()
    assert server.restarts == 0


def call_under_a_new_name(server):
    """A new webhook calls the pod under a name that its certificate lacks."""
    release, sandbox = server.release, server.sandbox
    sandbox.create(
        objects.new("Service", "added", spec={"selector": server.labels, "ports": [{"port": 443}]})
    )
    release.name(
        "mutating",
        sandbox.configuration(
            "MutatingWebhookConfiguration", [sandbox.webhook(sandbox.client(service="added"))]
        ),
    )
    sandbox.patch(
        "Service", "added", [{"op": "add", "path": "/spec/ports/0/targetPort", "value": release.webhook.port}]
    )


def test_a_server_whose_certificate_lacks_a_new_name_is_restarted_at_once(release):
    server = Server(release)
    call_under_a_new_name(server)
    log = server.refresh("--service=added")
    assert "which no longer works" in log and "to load the new certificate" not in log
    assert server.restarts == 1


@pytest.mark.parametrize("renewed_before", [False, True])
def test_a_touched_server_may_reload_even_if_its_certificate_no_longer_works(
    release, webhook, renewed_before
):
    server = Server(release)
    call_under_a_new_name(server)
    if renewed_before:
        release.run(YEAR, "--service=added")
        release.proxy.add(shifted(timedelta(seconds=30)))
    touch = f"--touch-pods=app={server.labels['app']}"
    process = release.start("refresh", YEAR, server.flag, "--service=added", touch)
    process.await_log("to load the new certificate")
    webhook.serve(release.stored)
    process.finish()
    assert server.restarts == 0


@pytest.mark.parametrize(("reachable", "restarts"), [(True, 0), (False, 1)])
def test_after_the_secret_was_lost_only_a_handshake_shows_when_the_old_certificate_ends(
    release, sandbox, reachable, restarts
):
    server = Server(release, reachable)
    sandbox.delete("Secret", SECRET)
    assert ("whose end is unknown" in server.refresh()) == bool(restarts)
    assert server.restarts == restarts


@pytest.mark.parametrize("reachable", [True, False])
def test_the_first_night_after_a_move_restarts_nothing(release, sandbox, webhook, reachable):
    release.printed_permissions = True
    webhook.serve(release.seed(release.secret_data(starts=timedelta(days=-1), ends=timedelta(days=89))))
    server = Workload(sandbox, pod_spec=MOUNTS)
    select_pods(sandbox, "hook", server.labels, webhook.port)
    report_running(sandbox, server.pod, datetime.now(timezone.utc))
    if reachable:
        report_loopback_address(sandbox, server.pod)
    await_next_second()

    assert "[RenewalDue]" in release.refresh(YEAR, "--workload=deployment/hook").err
    assert server.generation == 1


def test_an_explicit_restart_comes_at_once_and_the_record_alone_restarts_last(release, sandbox, tool):
    server = Server(release)
    server.refresh("--force")
    tool.run("refresh", f"--secret={SECRET}", account=release.admin)
    assert server.restarts == 0
    server.refresh("--restart=deployment/hook")
    assert server.restarts == 1


def test_every_port_counts_and_another_secrets_certificate_does_not(release, sandbox, webhook):
    server = Server(release)
    with Webhook() as metrics:
        metrics.serve(release.stored)
        sandbox.patch(
            "Service", "hook", [{"op": "replace", "path": "/spec/ports/0/targetPort", "value": metrics.port}]
        )
        server.refresh("--force")
        webhook.serve(release.stored)
        assert "A run after" in server.refresh()

        release.sibling("--host=metrics", "--secret=metrics-tls").run(named=False)
        other = sandbox.secret("metrics-tls")
        metrics.serve(Pair(other["tls.crt"], other["tls.key"]))
        assert "its pods have the current certificate" in server.refresh()


def test_workloads_that_share_a_secret_restart_together_when_its_ca_changes(release, sandbox, proxy):
    server = Server(release)
    client = Workload(sandbox, name="client", pod_spec=MOUNTS)
    proxy.add(Hook("PATCH", "/deployments/client", times=None, after=client.roll_at_once))
    await_next_second()
    server.refresh("--force", "--workload=deployment/client")
    assert (server.restarts, client.generation) == (1, 2)


def test_a_peer_is_restarted_before_the_ca_certificate_that_it_read_ends(release, sandbox, webhook):
    def renew_ca(command, *flags):
        release.tool.run(
            command, "--secret=ca", "--is-ca", "--host=none", YEAR, *flags, account=release.admin
        )

    renew_ca("run")
    release.server += ["--issuer=ca", "--ca-secret=ca"]
    server = Server(release)
    server.pass_days(250)
    renew_ca("refresh")
    server.refresh()
    webhook.serve(release.stored)
    server.refresh()
    assert server.restarts == 0
    server.pass_days(60)
    server.refresh()
    assert server.restarts == 1


def test_one_workload_that_cannot_be_restarted_holds_up_no_other(release, sandbox):
    server = Server(release)
    Workload(sandbox, name="first", pod_spec=MOUNTS, paused=True)
    await_next_second()
    release.refresh("--force")
    assert "it is paused" in release.refresh("--restart=deployment/first,deployment/hook", expect=1).err
    assert server.restarts == 1


@pytest.mark.parametrize("secret_was_lost", [False, True])
def test_a_workload_that_is_gone_holds_up_neither_the_renewal_nor_another_workload(
    release, sandbox, secret_was_lost
):
    server = Server(release)
    served = sandbox.secret()["tls.crt"]
    if secret_was_lost:
        sandbox.delete("Secret", SECRET)
    else:
        server.pass_days(330)

    log = release.refresh(YEAR, "--workload=deployment/gone,deployment/hook", expect=1).err

    assert "/gone does not exist" in log
    assert sandbox.secret()["tls.crt"] != served
    assert server.restarts == 1


def test_a_dry_run_names_a_mistyped_workload_before_it_would_wait_for_another(release):
    Server(release).pass_days(330)
    flags = (YEAR, "--workload=deployment/hook,deployment/typo", "--dry-run")
    assert "/typo does not exist" in release.refresh(*flags, expect=1).err


def fail_closed_on_pods(release, **fields):
    sandbox = release.sandbox
    entry = sandbox.webhook(sandbox.client(bundle=sandbox.secret()["ca.crt"]), resource="pods") | fields
    sandbox.patch(VALIDATING, release.first, {"webhooks": [entry]})


@pytest.mark.parametrize(
    "shape",
    [{"kind": "StatefulSet"}, {"kind": "DaemonSet"}, {"strategy": {"type": "Recreate"}}],
    ids=["StatefulSet", "DaemonSet", "Recreate"],
)
def test_a_pod_that_its_own_webhook_would_refuse_is_never_restarted_and_status_says_so(release, shape):
    server = Server(release, **shape)
    fail_closed_on_pods(release)

    def findings(part, expect):
        return [
            each
            for each in json.dumps(release.status(YEAR, account=release.admin, expect=expect)[part]).split(
                '"'
            )
            if "not restarted" in each
        ]

    server.pass_days(250)
    server.refresh()
    assert findings("warnings", 0)
    server.pass_days(60)
    assert "would then refuse every new one" in server.refresh(expect=1)
    assert findings("problems", 3)
    before = release.stored
    for flags in ([], ["--revoke"]):
        release.refresh("--force", *flags, server.flag.replace("--workload", "--restart"), expect=1)
    assert (server.restarts, release.stored) == (0, before)


@pytest.mark.parametrize("selector", ["namespaceSelector", "objectSelector"])
def test_a_pod_that_its_webhook_leaves_out_is_restarted(release, sandbox, selector):
    server = Server(release, kind="StatefulSet")
    sandbox.patch("Namespace", sandbox.namespace, {"metadata": {"labels": server.labels}})
    ours = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": [sandbox.namespace]}
    terms = [{"key": "app", "operator": "DoesNotExist"}, *([ours] if selector == "namespaceSelector" else [])]
    fail_closed_on_pods(release, **{selector: {"matchExpressions": terms}})
    server.refresh("--force", "--restart=statefulset/hook")
    assert server.restarts == 1


def test_a_reverted_annotation_ends_the_restarts(release, sandbox, proxy):
    server = Server(release)
    server.hook.after = lambda _: sandbox.patch(
        "Deployment", "hook", [{"op": "remove", "path": "/spec/template/metadata/annotations"}]
    )
    log = server.refresh("--force", "--restart=deployment/hook", expect=1)
    assert "has taken our annotation out of its pod template 3 times" in log
    assert server.hook.fired == 3


@pytest.mark.parametrize(
    "naming",
    [{"args": [f"--tls-secret={SECRET}"]}, {"env": [{"name": "WEBHOOK_SECRET_NAME", "value": SECRET}]}],
    ids=["flag", "variable"],
)
def test_a_server_that_reads_its_secret_by_name_can_be_revoked(release, naming):
    server = Server(release, False, {"containers": [{"name": "server", "image": "none"} | naming]})
    leaked = release.stored
    release.refresh("--force", "--revoke", "--restart=deployment/hook")
    assert (server.restarts, release.rejects(leaked)) == (1, True)
