"""One webhook as a user installs it: its targets, the least permissions for them, and the commands' flags."""

from __future__ import annotations

import json
import secrets
import tempfile
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import permissions
from trust import accepts

from harness import certs, objects
from harness.account import Account
from harness.api import API_VERSIONS, APISERVICE, CRD, MUTATING, VALIDATING, Object
from harness.certs import Pair
from harness.https import Request
from harness.proxy import Proxy
from harness.sandbox import Sandbox
from harness.tool import Process, Result, Tool
from harness.webhook import Webhook, read_pair

KINDS = {"validating": VALIDATING, "mutating": MUTATING, "crd": CRD, "apiservice": APISERVICE}
SECRET = "hook-tls"
SECRET_RULE = objects.rule("", "secrets", "get create patch", [SECRET])
REVOCATIONS = permissions.REVOCATIONS
# What `rbac` has printed since revocations have their ConfigMap and their proof.
REVOCATION_RULES = [
    objects.rule("", "configmaps", "get create patch", [REVOCATIONS]),
    objects.rule("", "pods", "list"),
    objects.rule("", "services", "list"),
]
FIRST_BUNDLE = "/webhooks/0/clientConfig/caBundle"


def target_rule(flag: str, verbs: str, names: Sequence[str] = ()) -> Object:
    kind = KINDS[flag]
    return objects.rule(API_VERSIONS[kind].partition("/")[0], kind.lower() + "s", verbs, names)


def warned(result: Result, *words: str) -> bool:
    """Whether one warning in the log has all these words."""
    warnings = [line for line in result.err.splitlines() if line.split()[1:2] == ["warning"]]
    return any(all(word in line for word in words) for line in warnings)


class Release:
    """Commands go through the proxy, name every target, and do not settle unless given --settle."""

    def __init__(self, sandbox: Sandbox, tool: Tool, webhook: Webhook, proxy: Proxy, cert_dir: Path):
        self.sandbox = sandbox
        self.tool = tool
        self.webhook = webhook
        self.proxy = proxy
        self.cert_dir = cert_dir
        # Whether `run` gets --cert-dir unasked.
        self.writes_files = True
        self.targets: list[tuple[str, str]] = []
        self.rules = [SECRET_RULE]
        # How the webhook is reached.
        self.server = ["--service", sandbox.service]
        # Gives each command what `rbac` prints for it, in place of `account`.
        self.printed_permissions = False
        self._printed_accounts: dict[str, Account] = {}

    def sibling(self, *server: str, sandbox: Sandbox | None = None) -> Release:
        """Another installation with the same targets, and a directory and permissions of its own."""
        directory = Path(tempfile.mkdtemp(dir=self.cert_dir.parent))
        other = Release(sandbox or self.sandbox, self.tool, self.webhook, self.proxy, directory)
        other.server = list(server or self.server)
        other.targets = list(self.targets)
        other.printed_permissions = True
        return other

    def add(self, flag: str, **options: Any) -> str:
        """Creates a target that calls the test webhook."""
        return self.name(flag, getattr(self.sandbox, flag)(self.webhook.port, **options))

    def name(self, flag: str, name: str) -> str:
        self.targets.append((flag, name))
        self.__dict__.pop("account", None)
        return name

    @property
    def first(self) -> str:
        return self.targets[0][1]

    def account_with(
        self, rules: Sequence[Object], verbs: str = "get patch", revokes: bool = True
    ) -> Account:
        """Without `revokes`, it has only what earlier releases granted."""
        cluster_rules = [target_rule(flag, verbs, [name]) for flag, name in self.targets]
        if revokes:
            rules = [*rules, *REVOCATION_RULES]
            cluster_rules += [target_rule(flag, "list") for flag in KINDS]
        return self.sandbox.account(rules, cluster_rules).via(self.proxy.endpoint)

    @cached_property
    def account(self) -> Account:
        return self.account_with(self.rules)

    def allow(self, *rules: Object) -> None:
        self.rules = [*self.rules, *rules]
        self.__dict__.pop("account", None)

    @property
    def admin(self) -> Account:
        """For input that `rbac` would refuse too."""
        return self.sandbox.admin.via(self.proxy.endpoint)

    def printed_account(
        self, command: str, *extra: object, without: Collection[permissions.Grant] = (), **options: Any
    ) -> Account:
        """Has the roles and bindings that `rbac` prints for this command, applied as a user would."""
        name = f"printed-{secrets.token_hex(4)}"
        documents = permissions.printed(self, command, *extra, name=name, **options)
        permissions.withhold(documents, without)
        rules = repr([(each["metadata"].get("namespace"), each.get("rules")) for each in documents])
        if rules not in self._printed_accounts:
            self._printed_accounts[rules] = self.sandbox.account_from(name, documents).via(
                self.proxy.endpoint
            )
        return self._printed_accounts[rules]

    # Commands.

    def arguments(self, command: str, *extra: object, named: bool = True) -> list[object]:
        defaults: dict[str, object] = {"--settle": "0s", "--timeout": "40s"}
        if command == "run" and self.writes_files:
            defaults["--cert-dir"] = self.cert_dir
        targets = [f"--{flag}={name}" for flag, name in self.targets if named]
        usual = [f"{flag}={value}" for flag, value in defaults.items() if flag not in extra]
        return [command, *self.server, *targets, *usual, *extra]

    def start(self, command: str, *extra: object, named: bool = True, **options: Any) -> Process:
        """Without `named` the targets are left out. The options are those of `Tool.start`."""
        if "account" not in options and self.printed_permissions:
            stdin = options.get("stdin", b"")
            options["account"] = self.printed_account(command, *extra, named=named, stdin=stdin)
        elif "account" not in options:
            options["account"] = self.account
        return self.tool.start(*self.arguments(command, *extra, named=named), **options)

    def command(self, command: str, *extra: object, expect: int | None = 0, **options: Any) -> Result:
        return self.start(command, *extra, **options).finish(expect)

    def run(self, *extra: object, **options: Any) -> Result:
        return self.command("run", *extra, **options)

    def refresh(self, *extra: object, **options: Any) -> Result:
        return self.command("refresh", *extra, **options)

    def status(self, *extra: object, **options: Any) -> Object:
        return json.loads(self.command("status", "--output=json", *extra, **options).out)

    # State.

    @property
    def writes(self) -> list[Request]:
        """Those that could change something."""
        return [request for request in self.proxy.writes if "dryRun=All" not in request.target]

    @property
    def files(self) -> Pair:
        return read_pair(self.cert_dir)

    @property
    def stored(self) -> Pair:
        data = self.sandbox.secret()
        return Pair(data["tls.crt"], data["tls.key"])

    @property
    def record(self) -> Object:
        return json.loads(
            self.sandbox.get("Secret", SECRET)["metadata"]["annotations"]["webhook-init/record"]
        )

    @property
    def revocations(self) -> list[Object]:
        config_map = self.sandbox.find("ConfigMap", REVOCATIONS) or {}
        return [json.loads(entry) for entry in config_map.get("data", {}).values()]

    @property
    def bundles(self) -> list[bytes]:
        return [bundle for flag, name in self.targets for bundle in self.sandbox.bundles(KINDS[flag], name)]

    def trust_in(self, pair: Pair) -> set[bool]:
        """What the bundles say of a server with this pair."""
        return {accepts(bundle, pair, self.sandbox.dns_name) for bundle in set(self.bundles)}

    def trusts(self, *pairs: Pair) -> bool:
        return all(self.trust_in(pair) == {True} for pair in pairs)

    def rejects(self, pair: Pair) -> bool:
        return self.trust_in(pair) == {False}

    def set_bundle(self, bundle: bytes) -> None:
        """In the first entry of the first target, as a deploy tool would."""
        change = [{"op": "add", "path": FIRST_BUNDLE, "value": objects.encode(bundle)}]
        self.sandbox.patch(KINDS[self.targets[0][0]], self.first, change)

    def set_secret_data(self, entries: dict[str, bytes]) -> None:
        data = {name: objects.encode(content) for name, content in entries.items()}
        self.sandbox.patch("Secret", SECRET, {"data": data})

    def secret_data(self, **options: Any) -> dict[str, bytes]:
        """A Secret's entries, made without the product. The options are those of `certs.make`."""
        service, namespace = self.sandbox.service, self.sandbox.namespace
        names = [service, f"{service}.{namespace}", self.sandbox.dns_name]
        names.append(f"{self.sandbox.dns_name}.cluster.local")
        dates = {name: options[name] for name in ("starts", "ends") if name in options}
        ca = certs.make("seeded CA", ca=True, **dates)
        leaf = certs.make("seeded server", **({"names": names, "issuer": ca} | options))
        return {"tls.crt": leaf.cert, "tls.key": leaf.key, "ca.crt": ca.cert}

    def seed(self, entries: dict[str, bytes]) -> Pair:
        """Stores these entries as an earlier run would have, and publishes their CA."""
        self.sandbox.create(objects.secret(SECRET, entries, "kubernetes.io/tls"))
        self.set_bundle(entries["ca.crt"])
        return Pair(entries["tls.crt"], entries["tls.key"])
