"""Our verdict on a certificate is the API server's, which gives its own by calling a webhook."""

from __future__ import annotations

import ssl
from collections.abc import Iterator
from pathlib import Path

import pytest
from verdict_table import ACCEPTED, GARBLED, HOST, MIXED, NEGATIVE, REFUSED, ROOT, Case

from harness import need, objects, wait
from harness.api import VALIDATING, Api, Reply, json_reply, path
from harness.https import HttpsServer, Request
from harness.sandbox import Sandbox
from harness.tool import Tool

CASES = ACCEPTED | REFUSED | GARBLED | {"mixed": MIXED}
# The table's certificates are made before any sandbox is, so their Service has a namespace of its own.
SERVICE, NAMESPACE, _ = HOST.split(".")
REACHED = "the handshake succeeded"
# We judge as Go 1.24 does. An API server that was built with an older one disagrees on these.
JUDGED_ANEW = {
    "required policy",
    "root with a negative serial",
    "root with a negative path length",
    "root with a critical key identifier",
    "root with a policy twice",
    "root with RSA 768",
    "leaf with a negative serial",
    "intermediate's name outside the constraint",
    "leaf sent with an unparsable extra",
}


class Bench:
    """One configuration with an entry for each case, and one more for webhook-init to judge and patch."""

    def __init__(self, sandbox: Sandbox, tool: Tool, directory: Path):
        self.sandbox, self._tool, self._directory = sandbox, tool, directory
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server = HttpsServer(lambda: self._context, self._deny, keep_alive=False)
        sandbox.api.create(objects.new("Namespace", NAMESPACE))
        sandbox.api.create(objects.loopback_service(SERVICE), NAMESPACE)
        self.target = sandbox.configuration(VALIDATING, [self._entry("ours", b"")], "ours")
        entries = [self._entry(str(index), case.bundle) for index, case in enumerate(CASES.values())]
        sandbox.configuration(VALIDATING, entries, "table")
        wait.until(lambda: self.ask("plain"), "the API server to load the configuration", 30)

    def ask(self, name: str, entry: str = "") -> str:
        """Serves a case's chain, and returns what the API server says. Empty if it calls no webhook."""
        go = self.sandbox.api.request("GET", "/version").json()["goVersion"]
        if name in JUDGED_ANEW and int(go.split(".")[1]) < 24:
            need.skip("this API server's Go is older than 1.24, and judges this certificate differently")
        file = self._directory / "served.pem"
        file.write_bytes(b"".join(self._pair(CASES[name]).values()))
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        # Or this side would be the one to refuse weak keys and signatures.
        self._context.set_ciphers("DEFAULT:@SECLEVEL=0")
        self._context.load_cert_chain(file)
        probe = objects.new("ConfigMap", "probe", {"case": entry or str(list(CASES).index(name))})
        target = path("ConfigMap", "", self.sandbox.namespace) + "?dryRun=All"
        return self.sandbox.api.request("POST", target, probe).json().get("message", "")

    def store(self, case: Case, ca: bytes, bundle: bytes = b"") -> None:
        secret = objects.secret("hook-tls", self._pair(case) | {"ca.crt": ca})
        self.sandbox.api.delete("Secret", "hook-tls", NAMESPACE)
        self.sandbox.api.create(secret, NAMESPACE)
        change = {"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": objects.encode(bundle)}
        self.sandbox.patch(VALIDATING, self.target, [change])

    def refresh(self, *flags: object, expect: int = 0) -> bytes:
        """Returns the caBundle afterwards."""
        where = ("--service", SERVICE, "--namespace", NAMESPACE, "--validating", self.target)
        how = ("--issuer", "external", "--settle", "10ms")
        self._tool.run("refresh", *where, *how, *flags, account=self.sandbox.admin, expect=expect)
        return self.sandbox.bundles(VALIDATING, self.target)[0]

    def _entry(self, label: str, bundle: bytes) -> dict[str, object]:
        client = objects.client_config(NAMESPACE, SERVICE, self.server.port, "/", bundle)
        return self.sandbox.webhook(client, f"case-{label}") | {
            "objectSelector": {"matchLabels": {"case": label}}
        }

    @staticmethod
    def _pair(case: Case) -> dict[str, bytes]:
        return {
            "tls.crt": b"".join(each.pem for each in case.presented),
            "tls.key": case.presented[0].key_pem,
        }

    @staticmethod
    def _deny(request: Request) -> Reply:
        review = request.json()
        response = {"uid": review["request"]["uid"], "allowed": False, "status": {"message": REACHED}}
        return json_reply({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response})


@pytest.fixture(name="bench", scope="module")
def bench_fixture(api: Api, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Bench]:
    directory = tmp_path_factory.mktemp("verdicts")
    with Sandbox(api, directory) as sandbox, Tool(directory) as tool:
        bench = Bench(sandbox, tool, directory)
        yield bench
        bench.server.stop()


@pytest.mark.parametrize("name", ACCEPTED)
def test_what_the_api_server_accepts_is_accepted(bench: Bench, name: str) -> None:
    assert REACHED in bench.ask(name)
    case = CASES[name]
    bench.store(case, case.bundle, case.bundle)
    assert bench.refresh() == case.bundle


@pytest.mark.parametrize("name", REFUSED)
def test_what_the_api_server_refuses_is_never_published(bench: Bench, name: str) -> None:
    answer = bench.ask(name)
    assert any(cause in answer for cause in ("x509: ", "tls: ", "unable to load root")), answer
    bench.store(CASES[name], CASES[name].bundle)
    assert bench.refresh(expect=1) == b""


@pytest.mark.parametrize("name", GARBLED)
def test_a_bundle_that_the_api_server_cannot_read_is_rewritten(bench: Bench, name: str) -> None:
    assert "unable to load root" in bench.ask(name)
    bench.store(CASES[name], ROOT.pem, CASES[name].bundle)
    bench.refresh()
    wait.until(lambda: REACHED in bench.ask(name, "ours"), "an admission under the new bundle", 30)


def test_an_unparsable_ca_costs_only_itself_and_never_spreads(bench: Bench, tmp_path: Path) -> None:
    assert REACHED in bench.ask("mixed")
    file = tmp_path / "ca.crt"
    file.write_bytes(MIXED.bundle)
    bench.store(MIXED, MIXED.bundle, NEGATIVE.pem)

    bundle = bench.refresh("--ca-file", file)

    assert bundle.replace(b"\n", b"") == ROOT.pem.replace(b"\n", b"")
