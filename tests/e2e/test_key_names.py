"""No mix-up of the Secret's key names loses a key, or puts the private key where a certificate belongs."""

import pytest
from hook_release import SECRET

from harness import certs, objects
from harness.proxy import Hook, failure

OWN_NAMES = ["--cert-name=c.pem", "--key-name=k.pem", "--ca-name=root.pem"]


def leave_staged(release, *flags):
    release.set_bundle(certs.make("earlier", ca=True).cert)
    refusal = Hook("PATCH", SECRET, skip=1, answer=failure(403, "Forbidden"))
    release.proxy.add(refusal)
    release.run(*flags, expect=1)
    assert refusal.fired
    assert "next.crt" in release.sandbox.secret()
    release.proxy.reset()


def private_keys(data):
    return {name for name, content in data.items() if b"PRIVATE KEY" in content}


@pytest.mark.parametrize("declared", [False, True], ids=["created", "declared without data"])
def test_the_names_outlive_a_run_that_left_the_first_certificate_staged(fresh, sandbox, declared):
    if declared:
        sandbox.create(objects.secret(SECRET, {}, "Opaque"))
    leave_staged(fresh, *OWN_NAMES)

    fresh.refresh()

    data = sandbox.secret()
    assert data.keys() == {"c.pem", "k.pem", "root.pem"}
    assert fresh.trusts(certs.Pair(data["c.pem"], data["k.pem"]))


def test_swapped_names_can_be_corrected_while_the_keys_are_empty(fresh, sandbox):
    leave_staged(fresh, "--cert-name=k.pem", "--key-name=c.pem")

    fresh.run(*OWN_NAMES)

    data = sandbox.secret()
    assert private_keys(data) == {"k.pem"}
    assert fresh.trusts(certs.Pair(data["c.pem"], data["k.pem"]))


@pytest.mark.parametrize("alias", ["tls.crt", "ca.crt", "next.crt"])
def test_an_edited_annotation_does_not_move_the_private_key(fresh, sandbox, alias):
    leave_staged(fresh)
    fresh.set_secret_data({"ca.crt": b""})
    annotations = {"webhook-init/key-aliases": f"{alias}=tls.key"}
    sandbox.patch("Secret", SECRET, {"metadata": {"annotations": annotations}})

    fresh.run()

    assert private_keys(sandbox.secret()) == {"tls.key"}
    assert fresh.trusts(fresh.stored)


def test_a_former_name_that_holds_something_else_is_left_alone(fresh, sandbox):
    fresh.run("--ca-name=ca.pem")
    clients = certs.make("client CA", ca=True).cert
    fresh.set_secret_data({"ca.pem": clients})

    fresh.refresh("--force", "--ca-name=ca.crt")

    data = sandbox.secret()
    assert data["ca.pem"] == clients
    assert clients not in data["ca.crt"]
    assert fresh.trusts(fresh.stored)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--cert-name=k.pem --key-name=c.pem", "--cert-name names k.pem, which holds the private key"),
        ("--cert-name=root.pem", "--cert-name names root.pem, which holds the CAs"),
        ("--key-name=c.pem", "--key-name names c.pem, which holds the certificate"),
        ("--key-name=root.pem", "--key-name names root.pem, which holds the CAs"),
        ("--ca-name=c.pem", "--ca-name names c.pem, which holds the certificate"),
        ("--ca-name=k.pem", "--ca-name names k.pem, which holds the private key"),
    ],
)
def test_a_name_that_another_part_has_is_refused(fresh, sandbox, flags, complaint):
    fresh.run(*OWN_NAMES)
    before = sandbox.secret()

    result = fresh.run(*flags.split(), expect=None)

    assert sandbox.secret() == before
    assert result.code == 1
    assert complaint in result.err


def test_a_pair_with_both_parts_in_both_keys_is_renewed_into_one_each(fresh, sandbox):
    data = fresh.secret_data()
    both = data["tls.crt"] + data["tls.key"]
    fresh.seed(data | {"tls.crt": both, "tls.key": both})

    fresh.refresh("--force")

    assert private_keys(sandbox.secret()) == {"tls.key"}
    assert fresh.trusts(fresh.stored)


def test_keys_with_the_same_placeholder_are_not_copies_of_each_other(fresh, sandbox):
    names = ["tls.crt", "tls.key", "ca.crt", "password"]
    sandbox.create(objects.secret(SECRET, dict.fromkeys(names, b"changeme"), "Opaque"))

    fresh.run()

    data = sandbox.secret()
    assert data["password"] == b"changeme"
    assert private_keys(data) == {"tls.key"}
    assert fresh.trusts(fresh.stored)


@pytest.mark.parametrize(
    "flags",
    [["--cert-name=ca.crt", "--ca-name=tls.crt"], ["--cert-name=tls.key", "--key-name=k.pem"]],
    ids=" ".join,
)
def test_a_new_secret_gives_no_part_the_usual_name_of_another(fresh, flags):
    assert "usual name" in fresh.run(*flags, expect=1).err
    assert fresh.writes == []


def test_a_secret_that_has_swapped_names_already_is_renewed_with_them(fresh, sandbox):
    data = fresh.secret_data()
    swapped = {"ca.crt": data["tls.crt"], "tls.key": data["tls.key"], "tls.crt": data["ca.crt"]}
    sandbox.create(objects.secret(SECRET, swapped))
    fresh.refresh("--force", "--cert-name=ca.crt", "--ca-name=tls.crt")
    renewed = sandbox.secret()
    assert renewed["tls.crt"].startswith(data["ca.crt"])
    assert fresh.trusts(certs.Pair(renewed["ca.crt"], renewed["tls.key"]))
