"""`run` and `refresh` carry on in the Secret of another tool, while its pods keep serving."""

from dataclasses import dataclass
from datetime import timedelta

import pytest
from certgen_jobs import SECRET, Jobs, messages
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from harness import certs, objects
from harness.api import VALIDATING
from harness.traffic import Traffic
from harness.webhook import read_pair

LONG_LIFE = timedelta(days=3600)


@dataclass(frozen=True)
class Layout:
    cert: str
    key: str
    ca: str
    secret_type: str = "Opaque"
    ca_key: str = ""
    rsa: bool = True
    # Then Go also leaves out the leaf's key identifiers.
    shares_subject_with_ca: bool = False

    def pair_in(self, stored):
        return certs.Pair(stored[self.cert], stored[self.key])


CERTGEN = Layout("cert", "key", "ca", rsa=False)
LAYOUTS = {
    "certgen": CERTGEN,
    "certgen-renamed": Layout("tls.crt", "tls.key", "ca", rsa=False),
    "cert-controller": Layout("tls.crt", "tls.key", "ca.crt", ca_key="ca.key"),
    "knative": Layout(
        "server-cert.pem", "server-key.pem", "ca-cert.pem", rsa=False, shares_subject_with_ca=True
    ),
    "helm-genca": Layout("tls.crt", "tls.key", "ca.crt", "kubernetes.io/tls"),
}


def traditional(key):
    return serialization.load_pem_private_key(key, None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )


class Predecessor:
    """A working webhook as the other tool left it."""

    def __init__(self, release, layout, life=LONG_LIFE, all_names=True):
        self.release = release
        release.writes_files = False
        sandbox, webhook = release.sandbox, release.webhook
        names = [sandbox.dns_name]
        if all_names:
            names += ["hook", f"hook.{sandbox.namespace}", f"{sandbox.dns_name}.cluster.local"]
        alike = layout.shares_subject_with_ca
        self.ca = certs.make(sandbox.dns_name if alike else "their CA", names, ca=True)
        key = rsa.generate_private_key(65537, 2048) if layout.rsa else None
        leaf = certs.make(
            sandbox.dns_name, names, issuer=self.ca, ends=life, key=key, key_identifiers=not alike
        )
        self.pair = certs.Pair(leaf.cert, traditional(leaf.key))
        optional = {layout.ca: self.ca.cert, layout.ca_key: self.ca.key}
        self.data = {layout.cert: self.pair.cert, layout.key: self.pair.key}
        self.data |= {name: content for name, content in optional.items() if name}
        sandbox.create(objects.secret(SECRET, self.data, layout.secret_type))
        self.name = release.add("validating", bundle=self.ca.cert)
        self.account = release.printed_account("refresh", "--secret", SECRET)
        webhook.serve(self.pair)
        sandbox.await_admitted()

    def run(self, command, *more):
        return self.release.command(command, "--secret", SECRET, *more, account=self.account)


def test_no_admission_fails_from_certgen_through_run_to_a_forced_refresh(
    bare, sandbox, tool, proxy, webhook, tmp_path
):
    jobs = Jobs(sandbox, tool, proxy)
    jobs.create()
    name = bare.add("validating")
    jobs.patch("--webhook-name", name, "--patch-mutating=false")
    oldest = CERTGEN.pair_in(jobs.stored())
    webhook.serve(oldest)
    sandbox.await_admitted()
    account = bare.printed_account("refresh", "--secret", SECRET)

    with Traffic(sandbox.namespace, sandbox.api, pause=0.01) as traffic:
        bare.run("--secret", SECRET, "--cert-dir", tmp_path, "--settle", "1s", account=account)
        webhook.serve(oldest, tmp_path)
        traffic.await_more(4)
        bare.refresh("--secret", SECRET, "--force", "--settle", "1s", account=account)
        newest = CERTGEN.pair_in(jobs.stored())
        webhook.serve(oldest, tmp_path, newest)
        traffic.await_more(6)
        # A rollback of the chart brings its Jobs back.
        assert messages(jobs.create(), "warning") == []
        jobs.patch("--webhook-name", name, "--patch-mutating=false")
        traffic.await_more(6)

    assert traffic.failures == []
    assert newest.key != oldest.key
    assert set(jobs.stored()) == {"ca", "cert", "key"}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_sound_secret_is_kept_and_later_renewed_in_place(layout, sandbox, bare, webhook, tmp_path):
    before = Predecessor(bare, layout)

    before.run("run", "--cert-dir", tmp_path)
    assert sandbox.secret(SECRET) == before.data
    assert read_pair(tmp_path).cert == before.pair.cert

    with Traffic(sandbox.namespace, sandbox.api, pause=0.02) as traffic:
        before.run("refresh", "--force")
        traffic.await_more(2)

    stored = sandbox.secret(SECRET)
    assert traffic.failures == []
    assert set(stored) == set(before.data)
    assert stored[layout.key] != before.pair.key
    assert sandbox.get("Secret", SECRET)["type"] == layout.secret_type
    for bundle in (stored[layout.ca], *sandbox.bundles(VALIDATING, before.name)):
        assert set(certs.fingerprints(bundle)) > set(certs.fingerprints(before.ca.cert))
    webhook.serve(layout.pair_in(stored))
    sandbox.await_admitted()


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        (LAYOUTS["knative"], {"life": timedelta(days=7)}),
        (LAYOUTS["cert-controller"], {"all_names": False}),
        (Layout("tls.crt", "tls.key", "", "kubernetes.io/tls"), {}),
    ],
    ids=["due", "lacks-names", "ca-only-in-the-target"],
)
def test_a_certificate_that_run_must_replace_stays_trusted(layout, options, sandbox, bare, webhook):
    before = Predecessor(bare, layout, **options)

    with Traffic(sandbox.namespace, sandbox.api, pause=0.02) as traffic:
        before.run("run")
        traffic.await_more(4)

    renewed = layout.pair_in(sandbox.secret(SECRET))
    assert traffic.failures == []
    assert renewed.cert != before.pair.cert
    webhook.serve(renewed)
    sandbox.await_admitted()


def test_other_entry_names_are_adopted_when_named(sandbox, bare, tmp_path):
    before = Predecessor(bare, Layout("c.pem", "k.pem", "root.pem", rsa=False))

    before.run("run", "--cert-name=c.pem", "--key-name=k.pem", "--ca-name=root.pem", "--cert-dir", tmp_path)

    assert sandbox.secret(SECRET) == before.data
    assert (tmp_path / "c.pem").read_bytes() == before.pair.cert


def test_naming_new_entries_leaves_the_old_ones_working(sandbox, bare, webhook):
    before = Predecessor(bare, CERTGEN)

    before.run("run", "--cert-name=tls.crt", "--key-name=tls.key", "--ca-name=ca.crt")

    stored = sandbox.secret(SECRET)
    assert stored.items() >= before.data.items()
    for pair in (before.pair, certs.Pair(stored["tls.crt"], stored["tls.key"])):
        webhook.serve(pair)
        sandbox.await_admitted()


def test_revoking_makes_a_stored_ca_key_worthless(sandbox, bare):
    before = Predecessor(bare, LAYOUTS["cert-controller"])
    before.account = bare.printed_account("refresh", "--secret", SECRET, "--revoke")

    before.run("refresh", "--force", "--revoke")

    assert "unknown authority" in sandbox.await_refused()


def test_uninstall_leaves_an_adopted_secret(sandbox, bare):
    before = Predecessor(bare, CERTGEN)
    before.run("refresh", "--force")

    bare.command("uninstall", "--secret", SECRET, account=bare.admin)

    assert sandbox.find("Secret", SECRET)
