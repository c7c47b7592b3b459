"""What the first release wrote. Clusters hold these for years, so add cases here and change none."""

import hashlib
import os
import ssl

import pytest

from harness import certs, objects
from harness.api import MUTATING
from harness.certs import Pair


def secret_in_format_1(entries, targets, **annotations):
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/tls",
        "metadata": {
            "name": "hook-tls",
            "labels": {"app.kubernetes.io/managed-by": "webhook-init"},
            "annotations": {
                "webhook-init/format": "1",
                "webhook-init/managed": "true",
                "webhook-init/targets": targets,
                **annotations,
            },
        },
        "data": {name: objects.encode(content) for name, content in entries.items()},
    }


def test_this_release_writes_format_1(live, sandbox):
    data = sandbox.secret()
    entries = {name: data[name] for name in ("tls.crt", "tls.key", "ca.crt")}
    secret = sandbox.get("Secret", "hook-tls")
    secret["metadata"] = {key: secret["metadata"][key] for key in ("name", "labels", "annotations")}
    # Optional: earlier releases neither write nor read these.
    notes = {
        "webhook-init/first-certificate": hashlib.sha256(
            ssl.PEM_cert_to_DER_cert(data["tls.crt"].decode())
        ).hexdigest()[:16],
        "webhook-init/issued-for": f"{sandbox.namespace}/hook-tls",
        "webhook-init/not-after": live.status()["certificate"]["notAfter"],
        "webhook-init/record": secret["metadata"]["annotations"]["webhook-init/record"],
        "webhook-init/validity-seconds": "315360000",
    }
    assert secret == secret_in_format_1(entries, f"validating/{live.first}", **notes)
    assert live.record == {
        "secret": notes["webhook-init/issued-for"],
        "names": sorted(certs.names(data["tls.crt"])),
        "targets": [f"validating/{live.first}"],
        "issuer": "self-signed",
        "certificates": [
            {
                "fingerprint": notes["webhook-init/first-certificate"],
                "notAfter": notes["webhook-init/not-after"],
            }
        ],
    }


def test_a_secret_at_rest_opens_with_its_record(bare, sandbox, proxy):
    entries = bare.secret_data()
    names = [
        bare.add(flag, bundle=entries["ca.crt"]) for flag in ("validating", "mutating", "crd", "apiservice")
    ]
    sandbox.create(
        secret_in_format_1(entries, "validating/{},mutating/{},crd/{},apiservice/{}".format(*names))
    )

    bare.run()

    assert proxy.writes == []
    assert bare.files == Pair(entries["tls.crt"], entries["tls.key"])
    assert [target["name"] for target in bare.status(named=False)["targets"]] == names


def test_a_staged_renewal_is_finished(fresh, sandbox):
    old, new = fresh.secret_data(), fresh.secret_data()
    entries = old | {"next.crt": new["tls.crt"], "next.key": new["tls.key"]}
    entries["ca.crt"] += new["ca.crt"]
    sandbox.create(secret_in_format_1(entries, f"validating/{fresh.first}"))

    fresh.run(named=False)

    assert sandbox.secret() == new | {"ca.crt": entries["ca.crt"]}
    assert fresh.bundles == [entries["ca.crt"]]


def test_an_annotated_revocation_is_finished(bare, sandbox):
    entries = bare.secret_data()
    name = bare.add("mutating", bundle=bare.secret_data()["ca.crt"] + entries["ca.crt"])
    sandbox.create(secret_in_format_1(entries, f"mutating/{name}", **{"webhook-init/revoking": "true"}))

    bare.run(named=False)

    assert sandbox.bundles(MUTATING, name) == [entries["ca.crt"]]
    assert "webhook-init/revoking" not in sandbox.get("Secret", "hook-tls")["metadata"]["annotations"]


@pytest.mark.parametrize("command", ["run", "refresh"])
def test_a_later_format_is_refused_untouched(fresh, sandbox, proxy, command):
    sandbox.create(secret_in_format_1(fresh.secret_data(), "", **{"webhook-init/format": "2"}))
    assert "format 2" in fresh.start(command).finish(1).err
    assert proxy.writes == []


def test_a_directory_opens_whole_and_is_cleared_by_the_next_renewal(bare):
    entries = bare.secret_data()
    version = bare.cert_dir / "..webhook-init-0badcafe"
    version.mkdir(parents=True)
    (bare.cert_dir / "..data").symlink_to("..webhook-init-0badcafe")
    for name, mode in {"tls.crt": 0o644, "tls.key": 0o640, "ca.crt": 0o644}.items():
        (version / name).write_bytes(entries[name])
        (version / name).chmod(mode)
        (bare.cert_dir / name).symlink_to(f"..data/{name}")

    bare.run("--no-secret")
    assert os.readlink(bare.cert_dir / "..data") == version.name
    assert {name: (bare.cert_dir / name).read_bytes() for name in entries} == entries

    bare.run("--no-secret", "--host", "more.example.com")
    assert not version.exists()
