"""A CA that we keep in a Secret of its own, and the certificates that share it."""

from datetime import timedelta

import pytest
from operator_manifests import ca_chain, certificate, workload
from server_clock import shifted
from trust import accepts, accepts_each_other

from harness import certs, objects
from harness.api import VALIDATING

SIGNED = {"issuerRef": {"name": "signer"}, "privateKey": {"algorithm": "ECDSA"}}


def manifests_of(operator):
    """The CA, a webhook's certificate and a client's, in that order."""
    for_client = {"secretName": "client-tls", "usages": ["client auth"], "commonName": "c", "dnsNames": []}
    return [*ca_chain(), *operator.manifests(**SIGNED)[1:], certificate("client", **for_client, **SIGNED)]


@pytest.fixture
def peers(operator):
    operator.apply(manifests_of(operator))
    return operator


def read(sandbox):
    return sandbox.secret(), sandbox.secret("client-tls")


def test_the_jobs_may_start_in_any_order(peers, sandbox):
    jobs = [peers.start("Job", index=index) for index in (2, 1)]
    jobs[0].await_log("to hold a CA")
    for job in [peers.start("Job"), *jobs]:
        job.finish()
    assert accepts_each_other(*read(sandbox))
    assert peers.is_trusted(VALIDATING, peers.name)


def test_peers_that_read_their_secret_once_trust_each_other_through_every_renewal(peers, sandbox):
    peers.run_all("Job")
    seen, first_ca = [read(sandbox)], sandbox.secret("root-ca")
    for index in (1, 2, 0, 0, 1, 2):
        peers.run("CronJob", "--force", "--validity=400d", index=index)
        seen.append(read(sandbox))
    assert all(accepts_each_other(server, client) for server, _ in seen for _, client in seen)
    ca = sandbox.secret("root-ca")
    assert (ca["tls.key"], ca["tls.crt"] == first_ca["tls.crt"]) == (first_ca["tls.key"], False)
    assert all(each["ca.crt"].startswith(ca["tls.crt"]) for each in (ca, *seen[-1]))


def test_a_lost_ca_is_made_again_and_the_api_server_trusts_every_certificate_meanwhile(peers, sandbox):
    peers.run_all("Job")
    served = peers.pair()
    sandbox.delete("Secret", "root-ca")
    peers.run_all("CronJob")
    assert accepts_each_other(*read(sandbox))
    assert peers.is_trusted(VALIDATING, peers.name)
    assert accepts(sandbox.bundles(VALIDATING, peers.name)[0], served, sandbox.dns_name)
    assert served != peers.pair()


def test_the_schedule_gives_every_peer_the_renewed_ca_before_the_old_one_ends(peers, sandbox, proxy):
    peers.run_all("Job")
    old_end = certs.parse(sandbox.secret("root-ca")["tls.crt"])[0].not_valid_after
    assert all(certs.parse(each["tls.crt"])[0].not_valid_after <= old_end for each in read(sandbox))
    proxy.add(shifted(timedelta(days=250)))
    # On the first night the leaves' Jobs happen to run before the CA's.
    for index in (1, 2, 0, 1, 2):
        peers.run("CronJob", index=index, via=proxy.endpoint)
    for data in read(sandbox):
        assert data["ca.crt"].startswith(sandbox.secret("root-ca")["tls.crt"])
        assert certs.parse(data["tls.crt"])[0].not_valid_after > old_end + timedelta(days=240)


def test_its_cron_job_restarts_the_pods_that_read_it(operator):
    operator.apply([*ca_chain(), workload("reader", "root-ca")], skip=["Deployment"])
    assert operator.converted.flag("--workload", "CronJob") == ["deployment/reader"]


def test_the_move_from_cert_manager_keeps_its_key_so_running_peers_accept_our_certificates(
    peers, sandbox, tool
):
    theirs = certs.make("root", ca=True, ends=timedelta(days=30))
    running = certs.make("c", issuer=theirs)
    secret = objects.secret("root-ca", {"tls.crt": theirs.cert, "tls.key": theirs.key, "ca.crt": theirs.cert})
    secret["metadata"]["annotations"] = {"cert-manager.io/certificate-name": "root"}
    sandbox.create(secret)
    peers.run("Job", "--key-type=ecdsa-p256")
    peers.run("Job", index=2)
    assert sandbox.secret("root-ca")["tls.crt"] != theirs.cert
    server = {"tls.crt": running.cert, "tls.key": running.key, "ca.crt": theirs.cert}
    assert accepts_each_other(server, sandbox.secret("client-tls"))


def test_revoking_it_makes_a_new_key_and_the_next_refresh_of_each_leaf_follows(peers, sandbox, tool):
    peers.apply(manifests_of(peers))
    peers.run_all("Job")
    leaked, (old_server, old_client) = sandbox.secret("root-ca"), read(sandbox)
    bundles = sandbox.bundles(VALIDATING, peers.name)

    def run(kind, name):
        return peers.run(
            kind, index=[each["metadata"]["name"] for each in peers.converted.all(kind)].index(name)
        )

    assert "until its own `refresh` has run" in run("OnCall", "root-webhook-init-revoke").err
    assert sandbox.bundles(VALIDATING, peers.name) == bundles
    assert sandbox.secret("root-ca")["tls.key"] != leaked["tls.key"]
    tool.run("status", "--secret=hook-tls", account=sandbox.admin, expect=3)
    for name in ("serving", "client"):
        run("CronJob", f"{name}-webhook-init")
    server, client = read(sandbox)
    assert accepts_each_other(server, client)
    assert not accepts_each_other(server, old_client | {"ca.crt": client["ca.crt"]})
    assert not accepts_each_other(old_server | {"ca.crt": server["ca.crt"]}, client)
    assert sandbox.bundles(VALIDATING, peers.name) == [sandbox.secret("root-ca")["tls.crt"]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--service=hook", "--secret=root-ca"], "holds a lasting CA"),
        (["--is-ca", "--secret=client-tls"], "--is-ca would replace it"),
        (["--secret=client-tls"], "would take it out of that"),
    ],
)
def test_a_mistaken_flag_replaces_no_key(peers, sandbox, tool, flags, message):
    peers.run_all("Job")
    before = sandbox.secret("root-ca"), read(sandbox)
    assert message in tool.run("run", *flags, account=sandbox.admin, expect=1).err
    assert (sandbox.secret("root-ca"), read(sandbox)) == before


def test_a_certificate_in_another_namespace_drops_a_revoked_ca_too(sandbox, api, tool):
    def command(*flags):
        tool.run(*flags, "--settle=0s", account=sandbox.admin)

    other = api.create(objects.new("Namespace", sandbox.unique("other")))["metadata"]["name"]
    leaf = ["-n", other, "--service=api", "--issuer=ca", f"--ca-secret={sandbox.namespace}/ca"]
    command("run", "--secret=ca", "--is-ca")
    command("run", *leaf)
    command("refresh", "--secret=ca", "--force", "--revoke")
    tool.run("status", "-n", other, "--secret=api-tls", account=sandbox.admin, expect=3)
    command("refresh", *leaf)
    assert (
        objects.secret_data(api.get("Secret", "api-tls", other))["ca.crt"] == sandbox.secret("ca")["tls.crt"]
    )
