"""Moving from one issuer to another, and back, while admissions flow."""

import itertools
from pathlib import Path

import pytest
from cert_manager_stand_in import INJECT
from hook_release import Release
from outcomes import assert_admits, read_file, trusted_cas, written_paths
from outside_issuer import fill_secret, issue
from workloads import rolling

from harness import certs, objects, wait
from harness.api import VALIDATING
from harness.certs import Pair
from harness.traffic import Traffic
from harness.webhook import read_pair

ISSUERS: dict[str, tuple[str, ...]] = {
    "self-signed": (),
    "ca": ("--issuer", "ca", "--ca-secret", "authority"),
    "external": ("--issuer", "external", "--secret", "outside"),
    "cert-manager": ("--issuer", "cert-manager"),
    "issuer-ref": ("--issuer", "cert-manager", "--issuer-ref", "Issuer/company"),
}
# Each pair is a move and its rollback, so this is every direction.
PAIRS = [*itertools.combinations(list(ISSUERS)[:4], 2), ("cert-manager", "issuer-ref")]
# Real time, as an API server takes a moment to see a bundle; the default is 2s.
SETTLE = ("--settle", "500ms")

pytestmark = pytest.mark.usefixtures("cert_manager")


def prepare_issuers(release: Release) -> None:
    outside = certs.make("outside", ca=True)
    fill_secret(release, "outside", issue(release, outside), outside.cert)
    for name in ("authority", "company"):
        fill_secret(release, name, certs.make(name, ca=True))
    release.sandbox.create(objects.new("Issuer", "company", spec={"ca": {"secretName": "company"}}))


def start_pod(release: Release, directory: Path, *flags: object) -> Pair:
    release.proxy.reset()
    release.run(*flags, *SETTLE, "--cert-dir", directory)
    return read_pair(directory)


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_a_move_and_its_rollback_fail_no_admission(
    release: Release, tmp_path: Path, first: str, second: str
) -> None:
    prepare_issuers(release)
    pods = [start_pod(release, tmp_path / "0", *ISSUERS[first])]
    release.webhook.serve(*pods)
    release.sandbox.await_admitted()

    with Traffic(release.sandbox.namespace, release.sandbox.api, pause=0.005) as traffic:
        for issuer in (second, first):
            if issuer == "self-signed" and second == "ca":
                # It would keep the CA's certificate until that is due.
                release.refresh("--force", *SETTLE)
            pods.append(start_pod(release, tmp_path / str(len(pods)), *ISSUERS[issuer]))
            release.webhook.serve(*reversed(pods))
            traffic.await_more(2 * len(pods))

    assert traffic.failures == []
    signers = [certs.parse(pod.cert)[0].issuer for pod in pods]
    assert signers[0] != signers[1] != signers[2]
    release.command("status", *ISSUERS[first])


def test_a_first_move_to_self_signed_is_staged(release: Release, tmp_path: Path) -> None:
    prepare_issuers(release)
    old = start_pod(release, tmp_path / "old", *ISSUERS["cert-manager"])
    release.webhook.serve(old)
    release.sandbox.await_admitted()

    with Traffic(release.sandbox.namespace, release.sandbox.api, pause=0.005) as traffic:
        release.webhook.serve(start_pod(release, tmp_path / "new"), old)
        traffic.await_more()

    assert traffic.failures == []
    written = [path.rsplit("/", 1)[1] for path in written_paths(release)]
    assert written[0] == written[-1] == "hook-tls" and release.first in written


def test_self_signed_keeps_the_cas_certificate_until_forced(release: Release) -> None:
    prepare_issuers(release)
    release.run(*ISSUERS["ca"])
    release.proxy.reset()
    release.refresh()
    assert written_paths(release) == []
    release.refresh("--force")
    assert "webhook-init" in certs.parse(release.sandbox.secret()["tls.crt"])[0].issuer.rfc4514_string()


def test_cainjector_restores_its_ca_until_cert_managers_objects_are_uninstalled(release: Release) -> None:
    release.run(*ISSUERS["cert-manager"])
    release.run()
    ours = certs.fingerprints(read_file(release, "ca.crt"))
    release.set_bundle(read_file(release, "ca.crt"))
    wait.until(lambda: len(trusted_cas(release)) == 2, "cainjector to add its CA")

    release.command("uninstall", *ISSUERS["cert-manager"])
    release.refresh("--revoke", rolling(release).flag)

    assert trusted_cas(release) == ours
    assert INJECT in release.sandbox.get(VALIDATING, release.first)["metadata"]["annotations"]
    assert_admits(release)
