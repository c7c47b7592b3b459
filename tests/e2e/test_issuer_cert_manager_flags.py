"""--issuer cert-manager with wrong or omitted flags, outside issuers, and a Certificate in trouble."""

import pytest
from cert_manager_stand_in import INJECT

from harness import certs
from harness.api import VALIDATING

NAME = "hook-cert-manager-tls"

pytestmark = pytest.mark.usefixtures("cert_manager")


@pytest.fixture
def managed(fresh):
    return fresh.sibling("--service=hook", "--issuer=cert-manager")


def test_a_misspelt_service_creates_nothing(fresh, sandbox):
    log = fresh.sibling("--service=hok").run("--issuer=cert-manager", expect=1).err
    assert f"{sandbox.namespace}/hook" in log
    assert fresh.writes == []


def test_an_omitted_key_type_and_validity_keep_the_certificates(managed, proxy):
    managed.run("--key-type=ecdsa-p384", "--validity=30d")
    proxy.reset()

    managed.refresh()
    managed.run("--validity=30d")

    assert managed.status()["certificate"]["keyType"] == "ecdsa-p384"
    assert managed.writes == []


@pytest.mark.parametrize(("command", "expect"), [("run", 0), ("refresh", 1)])
def test_a_bundle_is_repaired_before_an_unready_certificate_is_reported(
    managed, sandbox, cert_manager, command, expect
):
    managed.run()
    with cert_manager.stopped():
        generation = sandbox.get("Certificate", NAME)["metadata"]["generation"]
        unready = {"type": "Ready", "status": "False", "reason": "Pending", "observedGeneration": generation}
        sandbox.patch("Certificate", NAME, {"status": {"conditions": [unready]}}, "status")
        managed.set_bundle(b"")

        result = managed.start(command, "--timeout", "2s").finish(None)

        assert managed.trusts(managed.files)
    assert result.code == expect
    assert f"Certificate {sandbox.namespace}/{NAME}" in result.err


def test_a_target_injected_from_another_certificate_is_an_error_that_names_both(managed, sandbox):
    theirs = f"{sandbox.namespace}/serving-cert"
    sandbox.patch(VALIDATING, managed.first, {"metadata": {"annotations": {INJECT: theirs}}})

    log = managed.run(expect=1).err

    assert all(word in log.splitlines()[-1] for word in (theirs, NAME))
    assert managed.writes == []


def test_an_outside_issuers_group_is_given_and_kept(managed, sandbox):
    reference = {"group": "awspca.cert-manager.io", "kind": "AWSPCAClusterIssuer", "name": "pca"}
    flag = "--issuer-ref={kind}.{group}/{name}".format(**reference)

    for host in ("one.example.com", "two.example.com"):
        # Nothing here signs for that issuer.
        managed.run(flag, "--host", host, "--timeout", "1s", expect=1)

        spec = sandbox.get("Certificate", NAME)["spec"]
        assert spec["issuerRef"] == reference
        assert host in spec["dnsNames"]


def test_a_common_name_reaches_the_certificate(managed, sandbox, proxy):
    managed.run("--common-name", sandbox.dns_name)

    assert certs.parse(managed.files.cert)[0].subject.rfc4514_string() == f"CN={sandbox.dns_name}"
    proxy.reset()
    managed.run("--common-name", sandbox.dns_name)
    assert managed.writes == []
