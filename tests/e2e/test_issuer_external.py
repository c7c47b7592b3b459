"""--issuer external: something else fills the Secret."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import PrivateFormat
from hook_release import Release
from outcomes import assert_admits, read_file, trusted_cas, written_paths
from outside_issuer import fill_secret, issue
from permissions import assert_each_verb_is_needed
from workloads import Workload, rolling, with_volume

from harness import certs, objects, wait
from harness.certs import Pair
from harness.proxy import Hook

EXTERNAL = ("--issuer", "external")
ROOT = certs.make("outside root", ca=True)
DAY = timedelta(days=1)


def rewritten(key: bytes, form: PrivateFormat, password: bytes = b"") -> bytes:
    cipher = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
    return serialization.load_pem_private_key(key, None).private_bytes(
        serialization.Encoding.PEM, form, cipher
    )


def test_it_waits_for_the_secret_and_only_reads_it(release: Release) -> None:
    process = release.start("run", *EXTERNAL)
    process.await_log("hook-tls to hold a certificate")
    fill_secret(release, "hook-tls", Pair(b"", b""))
    reads = len(release.proxy.requests)
    wait.until(lambda: len(release.proxy.requests) > reads + 3, "a look at the empty Secret")
    leaf = issue(release, ROOT)
    fill_secret(release, "hook-tls", leaf, ROOT.cert)
    process.finish()

    assert_admits(release)
    assert [read_file(release, name) for name in ("tls.crt", "tls.key", "ca.crt")] == [
        leaf.cert,
        leaf.key,
        ROOT.cert,
    ]
    assert [path.rsplit("/", 1)[1] for path in written_paths(release)] == [release.first]
    release.proxy.reset()
    release.run(*EXTERNAL)
    assert written_paths(release) == []
    release.proxy.reset()
    release.command("uninstall", *EXTERNAL)
    assert written_paths(release) == []


def test_its_ca_joins_the_unexpired_ones(release: Release) -> None:
    earlier, expired = (
        certs.make("earlier", ca=True),
        certs.make("expired", ca=True, starts=-2 * DAY, ends=-DAY),
    )
    release.set_bundle(earlier.cert + expired.cert)
    fill_secret(release, "hook-tls", issue(release, ROOT), ROOT.cert + expired.cert)
    release.run(*EXTERNAL)
    assert trusted_cas(release) == certs.fingerprints(earlier.cert + ROOT.cert)

    release.refresh(*EXTERNAL, "--revoke", rolling(release).flag)
    assert trusted_cas(release) == certs.fingerprints(ROOT.cert)


def test_keys_in_every_usual_form(release: Release) -> None:
    rsa_key, ec_key = rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP384R1())
    # `openssl ecparam -genkey` writes the curve before the key.
    curve = b"-----BEGIN EC PARAMETERS-----\nBgUrgQQAIg==\n-----END EC PARAMETERS-----\n"
    for key, form, preamble in [
        (rsa_key, PrivateFormat.TraditionalOpenSSL, b""),
        (rsa_key, PrivateFormat.PKCS8, b""),
        (ec_key, PrivateFormat.TraditionalOpenSSL, b""),
        (ec_key, PrivateFormat.TraditionalOpenSSL, curve),
        (ed25519.Ed25519PrivateKey.generate(), PrivateFormat.PKCS8, b""),
    ]:
        leaf = issue(release, ROOT, key=key)
        fill_secret(release, "hook-tls", Pair(leaf.cert, preamble + rewritten(leaf.key, form)), ROOT.cert)
        release.run(*EXTERNAL)
        assert rewritten(read_file(release, "tls.key"), PrivateFormat.PKCS8) == leaf.key
        assert_admits(release)


SAVED: dict[str, Callable[[bytes], bytes]] = {
    "crlf": lambda pem: pem.replace(b"\n", b"\r\n"),
    "comments": lambda pem: (
        pem.replace(b"-----BEGIN", b"\n# Bag Attributes\nsubject=CN = x\n-----BEGIN") + b"end"
    ),
    "no final newline": bytes.rstrip,
    "byte order mark": lambda pem: b"\xef\xbb\xbf" + pem,
    "indented": lambda pem: b"".join(b"  " + line for line in pem.splitlines(keepends=True)),
    "joined by cat": lambda pem: pem.replace(b"-----\n-----BEGIN", b"----------BEGIN"),
}


@pytest.mark.parametrize("style", SAVED)
def test_pem_as_people_save_it(release: Release, style: str) -> None:
    save = SAVED[style]
    intermediate = certs.make("intermediate", ca=True, issuer=ROOT)
    leaf = issue(release, intermediate)
    fill_secret(
        release, "hook-tls", Pair(save(leaf.cert + intermediate.cert), save(leaf.key)), save(ROOT.cert)
    )

    release.run(*EXTERNAL)

    assert (read_file(release, "tls.crt"), read_file(release, "tls.key")) == (
        leaf.cert + intermediate.cert,
        leaf.key,
    )
    assert trusted_cas(release) == certs.fingerprints(ROOT.cert)


def test_an_invalid_secret_is_a_clear_error_with_nothing_written(release: Release) -> None:
    good = issue(release, ROOT)
    locked = [
        rewritten(good.key, form, b"secret")
        for form in (PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL)
    ]
    for pair, ca, complaint in [
        (good, b"", "--ca-file"),
        (good, b"not a certificate", "--ca-file"),
        (good, certs.make("outside root", ca=True).cert, "does not verify"),
        (issue(release, certs.make("unsent", ca=True, issuer=ROOT)), ROOT.cert, "missing intermediate"),
        (Pair(good.cert, locked[0]), ROOT.cert, "is encrypted"),
        (Pair(good.cert, locked[1]), ROOT.cert, "is encrypted"),
        (Pair(good.cert, ROOT.key), ROOT.cert, "does not match"),
        (Pair(good.cert, b""), ROOT.cert, "not a private key"),
        (Pair(b"junk", good.key), ROOT.cert, "not a certificate"),
        (issue(release, ROOT, starts=-2 * DAY, ends=-DAY), ROOT.cert, "expired at"),
        (issue(release, ROOT, starts=DAY), ROOT.cert, "not valid before"),
        (
            certs.make(release.sandbox.dns_name, issuer=ROOT),
            ROOT.cert,
            f"lacks the name {release.sandbox.dns_name}",
        ),
    ]:
        fill_secret(release, "hook-tls", pair, ca)
        release.proxy.reset()
        # A prompt would read the passphrase from here, and succeed.
        message = release.run(*EXTERNAL, stdin="secret\n", expect=1).err
        assert complaint in message and f"Secret {release.sandbox.namespace}/hook-tls" in message
        assert list(release.cert_dir.iterdir()) == []
        # Running pods may serve a sound certificate whose key has been damaged since, so its CA is restored.
        if (pair.cert, ca) != (good.cert, ROOT.cert):
            assert written_paths(release) == []
        assert all(path.endswith(release.first) for path in written_paths(release))


def test_the_names_that_it_needs(release: Release) -> None:
    wildcard = certs.make("server", [f"*.{release.sandbox.namespace}.svc"], issuer=ROOT)
    fill_secret(release, "hook-tls", wildcard, ROOT.cert)
    release.run(*EXTERNAL)
    assert_admits(release)
    assert "lacks the name 10.0.0.1" in release.run(*EXTERNAL, "--host", "10.0.0.1", expect=1).err

    long_name = f"{release.sandbox.dns_name}.cluster.local"
    entry = release.sandbox.webhook({"url": f"https://{long_name}/"}, resource="pods")
    by_url = release.sandbox.configuration("MutatingWebhookConfiguration", [entry])
    assert f"lacks the name {long_name}" in release.run(*EXTERNAL, "--mutating", by_url, expect=1).err


def test_ca_file_supplies_what_the_secret_lacks(release: Release, tmp_path: Path) -> None:
    """OpenShift's service CA puts the chain in tls.crt, and its CA in a ConfigMap."""
    leaf = issue(release, ROOT)
    fill_secret(release, "hook-tls", Pair(leaf.cert + ROOT.cert, leaf.key))
    file = tmp_path / "service ca (copy).crt"
    assert f"cannot read {file}" in release.run(*EXTERNAL, "--ca-file", file, expect=1).err
    file.write_bytes(b"")
    assert "holds no certificate" in release.run(*EXTERNAL, "--ca-file", file, expect=1).err
    assert trusted_cas(release) == []

    file.write_bytes(ROOT.cert + ROOT.key)
    release.run(*EXTERNAL, "--ca-file", file)

    assert read_file(release, "ca.crt") == ROOT.cert
    assert_admits(release)


def test_entries_under_other_names(release: Release) -> None:
    leaf = issue(release, ROOT)
    release.sandbox.create(
        objects.secret("vault", {"a.pem": leaf.cert, "b.pem": leaf.key, "c.pem": ROOT.cert})
    )
    names = ("--cert-name", "a.pem", "--key-name", "b.pem", "--ca-name", "c.pem")
    release.run(*EXTERNAL, "--secret", "vault", *names)
    assert (read_file(release, "a.pem"), trusted_cas(release)) == (leaf.cert, certs.fingerprints(ROOT.cert))


def test_run_warns_with_the_date_that_the_copy_expires(release: Release) -> None:
    leaf = issue(release, ROOT, ends=30 * DAY)
    fill_secret(release, "hook-tls", leaf, ROOT.cert)
    warnings = [line for line in release.run(*EXTERNAL).err.splitlines() if " warning " in line]
    end = f"{certs.parse(leaf.cert)[0].not_valid_after:%Y-%m-%dT%H:%M:%SZ}"
    assert any(end in line and "refresh --restart" in line for line in warnings)


def test_refresh_restarts_the_pods_once_for_each_certificate(release: Release) -> None:
    workload = Workload(release.sandbox, pod_spec=with_volume(secret={"secretName": "hook-tls"}))

    def generation_after_refresh() -> int:
        release.proxy.add(Hook("PATCH", "/deployments/", after=workload.roll_at_once))
        release.refresh(*EXTERNAL, workload.flag)
        return workload.generation

    fill_secret(release, "hook-tls", issue(release, ROOT), ROOT.cert)
    first = generation_after_refresh()
    assert generation_after_refresh() == first

    fill_secret(release, "hook-tls", issue(release, ROOT), ROOT.cert)
    assert generation_after_refresh() == first + 1

    other = certs.make("other root", ca=True)
    fill_secret(release, "hook-tls", issue(release, other), other.cert)
    release.proxy.reset()
    assert generation_after_refresh() == first + 2
    assert written_paths(release)[0].endswith(release.first), "trust must come before the pods"


def test_status(release: Release) -> None:
    assert "no certificate" in release.command("status", *EXTERNAL, expect=3).out
    leaf = issue(release, ROOT)
    fill_secret(release, "hook-tls", leaf, ROOT.cert)
    assert "does not trust" in release.command("status", *EXTERNAL, expect=3).out
    release.refresh(*EXTERNAL)
    report = release.status(*EXTERNAL)
    assert [report["certificate"]["fingerprint"]] == certs.fingerprints(leaf.cert)

    fill_secret(release, "hook-tls", issue(release, ROOT, starts=-80 * DAY, ends=10 * DAY), ROOT.cert)
    assert "due for renewal" in release.command("status", *EXTERNAL, expect=3).out


def test_each_printed_verb_is_needed(release: Release) -> None:
    fill_secret(release, "hook-tls", issue(release, ROOT), ROOT.cert)
    needed = assert_each_verb_is_needed(release, "run", *EXTERNAL)
    assert sorted(grant.verb for grant in needed) == ["get", "get", "patch"]
