"""The flags for a certificate's subject, usages, other names and additional outputs, and their record."""

import json
import ssl
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import pkcs12
from outcomes import read_file, written_paths
from secret_contents import contents_of

from harness import certs, need, objects

PROFILE = [
    "--subject=CN=web,O=Example",
    "--usage=server auth,client-auth",
    "--uri=urn:a",
    "--key-encoding=pkcs1",
]
KEYSTORE = ["--additional-output=pkcs12", "--keystore-password=store/password"]


@pytest.fixture
def hook(fresh):
    fresh.printed_permissions = True
    return fresh


def set_password(sandbox, password="pass word"):
    sandbox.api.apply(objects.secret("store", {"password": password.encode()}), sandbox.namespace)


def assert_keystore_is_current(data, password="pass word"):
    _, leaf, cas = pkcs12.load_key_and_certificates(data["keystore.p12"], password.encode())
    trusted = pkcs12.load_key_and_certificates(data["truststore.p12"], password.encode())[2]
    assert leaf == certs.parse(data["tls.crt"])[0]
    assert set(cas) == set(trusted) == set(certs.parse(data["ca.crt"]))


def test_the_record_stands_for_flags_that_are_left_out(hook, sandbox, tool):
    set_password(sandbox)
    hook.run(*PROFILE, *KEYSTORE)
    first = sandbox.secret()
    tool.run("refresh", "--secret=hook-tls", "--force", "--settle=0s", account=sandbox.admin)
    assert sandbox.secret()["tls.key"] != first["tls.key"]
    assert contents_of(sandbox.secret()) == contents_of(first)
    assert_keystore_is_current(sandbox.secret())


def test_a_job_changes_a_setting_and_a_pod_with_older_flags_does_not_change_it_back(hook, sandbox):
    hook.run(*PROFILE)
    assert "[ProfileChanged]" in hook.refresh("--uri=none", "--subject=none").err
    changed = sandbox.secret()
    assert (contents_of(changed)["subject"], "urn:a" in contents_of(changed)["names"]) == ([], False)
    assert "[LeftToRefresh]" in hook.run(*PROFILE).err
    assert sandbox.secret() == changed


def test_a_clients_certificate_is_never_given_to_a_webhook(hook, sandbox):
    hook.run()
    before = sandbox.secret()
    assert "leave out server-auth" in hook.refresh("--usage=client-auth", expect=1).err
    assert sandbox.secret() == before


def test_an_edited_record_gets_no_subject_of_its_choice_from_a_ca(hook, sandbox, tool):
    ca = certs.make("company", ca=True)
    sandbox.create(objects.secret("ca", {"tls.crt": ca.cert, "tls.key": ca.key}))
    hook.run("--issuer=ca", "--ca-secret=ca", *PROFILE)
    edit_profile(sandbox, subject="CN=admin,O=system:masters")
    result = tool.run("refresh", "--secret=hook-tls", account=sandbox.admin, expect=1)
    assert "has not signed such a certificate" in result.err
    assert "next.crt" not in sandbox.secret()


def edit_profile(sandbox, **change):
    record = json.loads(sandbox.get("Secret", "hook-tls")["metadata"]["annotations"]["webhook-init/record"])
    record["profile"] = record.get("profile", {}) | change
    sandbox.patch(
        "Secret", "hook-tls", {"metadata": {"annotations": {"webhook-init/record": json.dumps(record)}}}
    )


def test_an_edited_record_gets_no_keystore_under_another_secrets_password(hook, sandbox, tool):
    set_password(sandbox)
    hook.run()
    edit_profile(sandbox, additionalOutputs=["pkcs12"], keystorePassword="store/password")
    assert (
        "only the record names"
        in tool.run("refresh", "--secret=hook-tls", account=sandbox.admin, expect=1).err
    )
    assert "keystore.p12" not in sandbox.secret()


def test_the_outputs_are_files_too_and_a_rerun_writes_nothing(hook, sandbox):
    set_password(sandbox)
    flags = [*KEYSTORE, "--additional-output=der,combined-pem"]
    hook.run(*flags)
    data = sandbox.secret()
    assert {name: read_file(hook, name) for name in data} == data
    assert data["tls-combined.pem"] == data["tls.key"] + b"\n" + data["tls.crt"]
    assert data["key.der"] == ssl.PEM_cert_to_DER_cert(
        data["tls.key"].decode().replace("PRIVATE KEY", "CERTIFICATE")
    )
    assert (hook.cert_dir / "keystore.p12").stat().st_mode & 0o777 == 0o640
    hook.proxy.reset()
    assert "no change to" in hook.run(*flags).err
    assert written_paths(hook) == []


def test_outputs_follow_a_renewal_and_a_new_password_and_go_when_asked(hook, sandbox):
    set_password(sandbox)
    flags = [*KEYSTORE, "--additional-output=combined-pem"]
    hook.run(*flags)
    hook.refresh(*flags, "--force")
    assert_keystore_is_current(sandbox.secret())
    assert sandbox.secret()["tls-combined.pem"].startswith(sandbox.secret()["tls.key"])
    set_password(sandbox, "pässword")
    hook.refresh(*flags)
    assert_keystore_is_current(sandbox.secret(), "pässword")
    hook.refresh("--additional-output=none")
    hook.run()
    assert sorted(sandbox.secret()) == ["ca.crt", "tls.crt", "tls.key"]
    assert not [
        each for each in hook.cert_dir.rglob("*") if each.name in ("keystore.p12", "tls-combined.pem")
    ]


def test_a_missing_password_is_waited_for_and_stops_no_repair(hook, sandbox):
    first = hook.start("run", *KEYSTORE)
    first.await_log("store (--keystore-password) to hold the key password")
    set_password(sandbox)
    first.finish()
    sandbox.delete("Secret", "store")
    hook.set_bundle(b"")
    assert "[KeystoreOutdated]" in hook.refresh(*KEYSTORE).err
    assert all(hook.bundles)


def test_java_serves_from_the_keystore_and_trusts_by_the_truststore(sandbox, tool, tmp_path):
    set_password(sandbox)
    for name in ("pkcs12", "pkcs12-legacy"):
        flags = [
            f"--secret={name}",
            f"--cert-dir={tmp_path / name}",
            f"--additional-output={name}",
            KEYSTORE[1],
        ]
        tool.run("run", *flags, "--subject=none", "--usage=digital-signature", account=sandbox.admin)
    command = [
        need.program("java"),
        Path(__file__).with_name("Keystores.java"),
        "pass word",
        "pkcs12",
        "pkcs12-legacy",
    ]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).split() == ["pkcs12", "pkcs12-legacy"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--subject=web"], "is not a distinguished name"),
        (["--subject=CN=a,"], "is not a distinguished name"),
        (["--usage=server"], "is not one of server-auth, client-auth"),
        (["--uri=example.com"], "is not a URI"),
        (["--uri=webhook-init:secret/a/b"], "is not a URI"),
        (["--email=web"], "is not an e-mail address"),
        (["--key-type=rsa-1024"], "rsa-2048 to rsa-8192"),
        (["--keystore-password=store"], "is not SECRET/KEY"),
        (["--additional-output=der", "--key-name=key.der"], "names a key that --additional-output writes"),
        (["--additional-output=der", "--no-secret", "--cert-dir=d"], "need a Secret"),
        (["--is-ca", "--subject=none"], "a CA needs a subject"),
        (["--issuer=external", "--usage=client-auth"], "needs --issuer self-signed or ca"),
    ],
)
def test_a_wrong_flag_is_named(tool, flags, message):
    assert message in tool.run("run", "--service=hook", "-n", "demo", *flags, expect=2).err


def test_a_pod_gets_a_keystore_that_its_own_password_opens(hook, sandbox):
    set_password(sandbox)
    sandbox.create(objects.secret("newer", {"password": b"newer"}))
    hook.run(*KEYSTORE)
    hook.run(KEYSTORE[0], "--keystore-password=newer/password")
    assert_keystore_is_current({name: read_file(hook, name) for name in sandbox.secret()}, "newer")


def test_an_edited_record_gets_nothing_from_a_ca_that_never_signed_it(sandbox, tool):
    ca = certs.make("company", ca=True)
    sandbox.create(objects.secret("ca", {"tls.crt": ca.cert, "tls.key": ca.key}))
    tool.run("run", "--secret=hook-tls", "--host=none", "--subject=CN=a", account=sandbox.admin)
    record = {
        "secret": f"{sandbox.namespace}/hook-tls",
        "issuer": "ca",
        "caSecret": "ca",
        "profile": {"keyEncoding": "pkcs8"},
    }
    leaf = certs.parse(sandbox.secret()["tls.crt"])[0]
    end = leaf.not_valid_after.strftime("%Y-%m-%dT%H:%M:%SZ")
    record["certificates"] = [
        {"fingerprint": certs.fingerprints(sandbox.secret()["tls.crt"])[0][:16], "notAfter": end}
    ]
    sandbox.patch(
        "Secret", "hook-tls", {"metadata": {"annotations": {"webhook-init/record": json.dumps(record)}}}
    )
    assert (
        "has not signed such" in tool.run("refresh", "--secret=hook-tls", account=sandbox.admin, expect=1).err
    )
