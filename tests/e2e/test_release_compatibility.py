"""What earlier releases left behind, down to its certificates' fields, and what it cost in requests."""

import hashlib
import json
import os
from datetime import datetime, timedelta, timezone

import manifests
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hook_release import KINDS, SECRET, warned
from outside_issuer import fill_secret
from test_formats import secret_in_format_1
from workloads import rolling

from harness import certs
from harness.certs import Pair

REVOKING = "webhook-init/revoking"


def issued_by_the_release(sandbox, days=3650):
    """Its CA does not name a Secret."""
    now = datetime.now(timezone.utc)
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def sign(role, public, issuer, critical, others):
        serial = x509.random_serial_number() >> 32
        common_name = f"webhook-init {role} {serial % 16**12:012x}"
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
        dates = (now - timedelta(hours=1), now + timedelta(days=days))
        builder = x509.CertificateBuilder(issuer or subject, subject, public, serial, *dates)
        for extension in [x509.SubjectKeyIdentifier.from_public_key(public), *critical, *others]:
            builder = builder.add_extension(extension, extension in critical)
        return builder.sign(ca_key, hashes.SHA256())

    def limits(ca):
        usage = x509.KeyUsage(not ca, False, False, False, False, ca, False, False, False)
        return [x509.BasicConstraints(ca, 0 if ca else None), usage]

    names = ["hook", f"hook.{sandbox.namespace}", sandbox.dns_name, f"{sandbox.dns_name}.cluster.local"]
    serving = [
        x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
        x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]),
        x509.SubjectAlternativeName([x509.DNSName(name) for name in names]),
    ]
    ca = sign("CA", ca_key.public_key(), None, limits(True), [])
    leaf = sign("server", key.public_key(), ca.subject, limits(False), serving)
    pem = serialization.Encoding.PEM
    return {
        "tls.crt": leaf.public_bytes(pem),
        "tls.key": key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        "ca.crt": ca.public_bytes(pem),
    }


def pair_in(entries):
    return Pair(entries["tls.crt"], entries["tls.key"])


def leave(release, entries, bundles, **annotations):
    """The Secret, and one target for each bundle."""
    for flag, bundle in zip(("validating", "mutating"), bundles, strict=False):
        release.add(flag, bundle=bundle)
    record = ",".join(f"{flag}/{name}" for flag, name in release.targets)
    release.sandbox.create(secret_in_format_1(entries, record, **annotations))


@pytest.mark.parametrize("renewed", [False, True])
@pytest.mark.parametrize(("days", "flags"), [(3650, []), (90, ["--validity=90d"])])
def test_its_secret_opens_with_no_write(bare, sandbox, renewed, days, flags):
    entries = issued_by_the_release(sandbox, days)
    if renewed:
        entries["ca.crt"] = issued_by_the_release(sandbox, days)["ca.crt"] + entries["ca.crt"]
    leave(bare, entries, [entries["ca.crt"]] * 2)

    assert not warned(bare.run(*flags), "--adopt")
    bare.refresh(*flags)

    assert bare.status(*flags)["ok"]
    assert bare.files == pair_in(entries)
    assert bare.writes == []


def test_its_secret_keeps_its_lifetime_when_the_flag_is_omitted(bare, sandbox):
    entries = issued_by_the_release(sandbox, 90)
    leave(bare, entries, [entries["ca.crt"]])
    bare.refresh()
    assert bare.writes == []


@pytest.mark.parametrize("store", ["directory", "Secret"])
def test_its_directory_opens_with_no_write(bare, sandbox, store):
    def snapshot():
        return {path: os.lstat(path).st_ctime_ns for path in bare.cert_dir.rglob("*")}

    entries = issued_by_the_release(sandbox)
    if store == "Secret":
        leave(bare, entries, [entries["ca.crt"]])
    else:
        bare.add("validating", bundle=entries["ca.crt"])
    version = bare.cert_dir / "..webhook-init-0badcafe"
    version.mkdir(parents=True)
    (bare.cert_dir / "..data").symlink_to(version.name)
    for name, content in entries.items():
        (version / name).write_bytes(content)
        (version / name).chmod(0o640 if name == "tls.key" else 0o644)
        (bare.cert_dir / name).symlink_to(f"..data/{name}")
    before = snapshot()

    bare.run(*(["--no-secret"] if store == "directory" else []))

    assert snapshot() == before
    assert bare.writes == []


@pytest.mark.parametrize("command", ["run", "refresh"])
@pytest.mark.parametrize("published", range(3))
def test_its_unfinished_renewal_is_finished(bare, sandbox, command, published):
    old, new = issued_by_the_release(sandbox), issued_by_the_release(sandbox)
    both = old["ca.crt"] + new["ca.crt"]
    staged = old | {"ca.crt": both, "next.crt": new["tls.crt"], "next.key": new["tls.key"]}
    leave(bare, staged, [both] * published + [old["ca.crt"]] * (2 - published))

    bare.start(command).finish()

    assert sandbox.secret() == new | {"ca.crt": both}
    assert bare.bundles == [both, both]


@pytest.mark.parametrize("command", ["run", "refresh"])
@pytest.mark.parametrize("revoked", range(3))
def test_its_unfinished_revocation_is_finished(bare, sandbox, command, revoked):
    old, new = issued_by_the_release(sandbox), issued_by_the_release(sandbox)
    bundles = [new["ca.crt"]] * revoked + [old["ca.crt"] + new["ca.crt"]] * (2 - revoked)
    leave(bare, new, bundles, **{REVOKING: "true"})

    bare.start(command).finish()

    assert sandbox.secret() == new
    assert bare.bundles == [new["ca.crt"]] * 2
    assert REVOKING not in sandbox.get("Secret", SECRET)["metadata"]["annotations"]


def test_its_certificate_can_be_revoked_with_no_new_flag(bare, sandbox):
    entries = issued_by_the_release(sandbox)
    leave(bare, entries, [entries["ca.crt"]])
    bare.refresh("--force", "--revoke")
    assert bare.rejects(pair_in(entries))
    assert len(certs.parse(bare.bundles[0])) == 1


def test_its_lost_ca_may_be_the_leaked_one_and_so_fails_a_revocation_that_cannot_remove_it(bare, sandbox):
    entries = issued_by_the_release(sandbox)
    bare.add("validating", bundle=entries["ca.crt"])
    bare.run()
    assert "--restart" in bare.refresh("--force", "--revoke", expect=1).err
    bare.refresh("--revoke", rolling(bare).flag)
    assert bare.rejects(pair_in(entries))


@pytest.mark.parametrize(
    ("setup", "first_install", "rerun"),
    [("one target", 5, 3), ("every kind", 11, 6), ("--apply and --expose", 9, 4)],
)
def test_an_install_and_a_rerun_send_at_most_one_more_request_than_it_did(
    bare, sandbox, proxy, setup, first_install, rerun
):
    release, flags = bare.sibling(), []
    for flag in {"one target": ["validating"], "every kind": KINDS}.get(setup, []):
        release.add(flag)
    if not release.targets:
        release.server = ["--service=web"]
        flags = [
            "--apply",
            manifests.validating(release, sandbox.webhook(sandbox.client(service="web"))),
            "--expose=app=web",
        ]

    for most in (first_install, rerun):
        proxy.reset()
        release.run(*flags)
        assert len(proxy.requests) <= most


def test_a_copy_of_its_secret_does_not_revoke_the_originals_ca(bare, sandbox):
    data = issued_by_the_release(sandbox)
    leave(bare, data, [data["ca.crt"]])
    original = sandbox.get("Secret", SECRET)
    metadata = {"name": "two-tls", "annotations": original["metadata"]["annotations"]}
    sandbox.create(original | {"metadata": metadata})
    copy = bare.sibling("--service", "two")
    copy.targets = []
    copy.name(
        "validating",
        sandbox.configuration(KINDS["validating"], [sandbox.webhook(sandbox.client(service="two"))], "two"),
    )
    copy.run(account=copy.admin)

    log = copy.refresh("--force", "--revoke", account=copy.admin, expect=1).err

    assert all(word in log for word in (bare.first, "--service"))
    assert bare.trusts(pair_in(data))
    # The remedy that the error gives.
    copy.refresh(f"--forget=host/{sandbox.dns_name}", account=copy.admin)
    copy.refresh("--force", "--revoke", account=copy.admin)
    assert bare.trusts(pair_in(data))


# The second release: its CAs name their Secret, and it has more annotations, but no record.


def without_record(release, **annotations):
    changes = {"webhook-init/record": None} | {
        f"webhook-init/{key}": value for key, value in annotations.items()
    }
    release.sandbox.patch("Secret", SECRET, {"metadata": {"annotations": changes}})
    release.proxy.reset()


@pytest.mark.parametrize("flags", [[], ["--validity=90d", "--key-type=rsa-2048", "--host=more.example.com"]])
def test_the_second_releases_secret_opens_with_no_write_and_gains_its_whole_record(fresh, flags):
    fresh.run(*flags)
    record = fresh.record
    without_record(fresh)
    fresh.run(*flags)
    fresh.refresh(*flags)
    assert fresh.writes == []

    fresh.tool.run("refresh", "--secret", SECRET, "--force", "--settle=0s", account=fresh.account)

    assert fresh.record | {"certificates": fresh.record["certificates"][:1]} == record


def test_its_secret_gains_the_issuer_from_the_first_run_that_names_it(fresh):
    fill_secret(fresh, "authority", certs.make("company", ca=True))
    issuer = ("--issuer=ca", "--ca-secret=authority")
    renew = ("refresh", "--secret", SECRET, "--force", "--settle=0s")
    fresh.run(*issuer, account=fresh.admin)
    without_record(fresh)
    assert "Give --issuer" in fresh.tool.run(*renew, account=fresh.admin, expect=1).err
    assert fresh.stored == fresh.files

    fresh.run(*issuer, account=fresh.admin)
    fresh.tool.run(*renew, account=fresh.admin)

    assert fresh.stored != fresh.files
    assert len(certs.parse(fresh.bundles[0])) == 1


@pytest.mark.parametrize("command", ["run", "refresh"])
def test_its_revocation_in_the_last_step_removes_only_what_it_names(live, sandbox, command):
    old, foreign = sandbox.secret()["ca.crt"], certs.make("foreign", ca=True).cert
    live.refresh("--force")
    new = sandbox.secret()["ca.crt"].removeprefix(old)
    live.set_secret_data({"ca.crt": new})
    live.set_bundle(foreign + old + new)
    without_record(live, **{"revoking": "true", "revoking-cas": certs.fingerprints(old)[0][:16]})
    live.command(command)
    assert live.bundles == [foreign + new]
    assert REVOKING not in sandbox.get("Secret", SECRET)["metadata"]["annotations"]


def test_a_job_that_finishes_its_revocation_also_lists_the_ca(live, sandbox):
    old = sandbox.secret()["ca.crt"]
    workload = rolling(live)
    live.refresh("--force", workload.flag)
    live.set_secret_data({"ca.crt": sandbox.secret()["ca.crt"].removeprefix(old)})
    without_record(live, **{"revoking": "true", "revoking-cas": certs.fingerprints(old)[0][:16]})
    live.refresh(workload.flag)
    live.set_bundle(old)
    live.refresh()
    assert live.rejects(live.files)


def test_its_request_to_revoke_is_finished_by_a_restart(live, sandbox):
    key = hashlib.sha256(certs.key_id(live.files.cert).encode()).hexdigest()[:16]
    ca = certs.fingerprints(sandbox.secret()["ca.crt"])[0][:16]
    without_record(live, **{"revocation-requested": f"ca:{ca},key:{key}"})
    live.refresh(rolling(live).flag)
    assert live.rejects(live.files)
    assert live.status()["ok"]


def test_what_its_pods_do_to_the_secret_adds_to_the_record_and_takes_nothing_from_it(live, sandbox):
    """Such a pod may drop an absent target from its own list, add another, and renew with more names."""
    live.refresh("--renew-before=10d", rolling(live).flag)
    record = live.record
    added = live.add("mutating")
    live.run("--host=more.example.com")
    annotations = {"webhook-init/record": json.dumps(record), "webhook-init/targets": f"mutating/{added}"}
    sandbox.patch("Secret", SECRET, {"metadata": {"annotations": annotations}})

    live.tool.run("refresh", "--secret", SECRET, "--force", "--settle=0s", account=live.account)

    assert live.record | {"certificates": []} == record | {
        "names": [*record["names"], "more.example.com"],
        "targets": [*record["targets"], f"mutating/{added}"],
        "certificates": [],
    }


def test_run_and_an_ordinary_refresh_work_under_its_rbac(fresh):
    workload = rolling(fresh)
    account = fresh.account_with(fresh.rules, revokes=False)
    results = [fresh.run(account=account), fresh.refresh("--force", workload.flag, account=account)]
    assert not any(warned(result) for result in results)
    assert fresh.trusts(fresh.files, fresh.stored)
    assert workload.generation == 2
