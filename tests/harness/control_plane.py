"""A real etcd and real API servers, with RBAC on."""

from __future__ import annotations

import secrets
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from harness import certs, need
from harness.api import Api, Endpoint
from harness.daemons import Daemon, free_port, run


@cache
def _mutating_policy_flags() -> tuple[str, ...]:
    """Kubernetes 1.34 and 1.35 serve MutatingAdmissionPolicy only when asked to."""
    if run(need.program("kube-apiserver"), "--version").split(".")[1] not in ("34", "35"):
        return ()
    return (
        "--feature-gates=MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
    )


class ControlPlane:
    """`ca` signs the serving certificate, and the API servers accept client certificates from it."""

    api: Api

    def __init__(self, directory: Path, extra_names: Sequence[str] = (), flags: Sequence[str] = ()):
        self.directory = directory
        self.ca = certs.make("test cluster", ca=True)
        self.serving = certs.make(
            "kube-apiserver", ["localhost", "127.0.0.1", "::1", *extra_names], issuer=self.ca
        )
        self._flags = flags
        self._token = secrets.token_hex(16)
        self._etcd_port = free_port()
        self._running = ExitStack()

    def __enter__(self) -> ControlPlane:
        (self.directory / "ca.crt").write_bytes(self.ca.cert)
        (self.directory / "serving.crt").write_bytes(self.serving.cert)
        (self.directory / "serving.key").write_bytes(self.serving.key)
        (self.directory / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        with ExitStack() as starting:
            starting.enter_context(self._etcd())
            self.api = starting.enter_context(self.api_server(flags=self._flags))
            self._running = starting.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @contextmanager
    def api_server(self, host: str = "127.0.0.1", flags: Sequence[str] = ()) -> Iterator[Api]:
        """One more API server on the same etcd; `host` may be ::1. Later flags override earlier ones."""
        api = Api(Endpoint(host, free_port(), self.ca.cert), self._token)
        logs = self.directory / str(api.endpoint.port)
        logs.mkdir()
        server = Daemon(
            logs,
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            f"--bind-address={host}",
            f"--secure-port={api.endpoint.port}",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--cert-dir={logs}",
            f"--tls-cert-file={self.directory}/serving.crt",
            f"--tls-private-key-file={self.directory}/serving.key",
            f"--client-ca-file={self.directory}/ca.crt",
            f"--token-auth-file={self.directory}/tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://localhost",
            f"--service-account-key-file={self.directory}/serving.crt",
            f"--service-account-signing-key-file={self.directory}/serving.key",
            *_mutating_policy_flags(),
            *flags,
        )
        try:
            server.wait_until(lambda: api.request("GET", "/readyz").ok and api.find("Namespace", "default"))
            yield api
        finally:
            server.stop()

    @contextmanager
    def _etcd(self) -> Iterator[None]:
        clients, peers = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{free_port()}"
        etcd = Daemon(
            self.directory,
            "etcd",
            f"--data-dir={self.directory}/etcd",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
            "--unsafe-no-fsync",
        )
        try:
            etcd.wait_until(self._etcd_listens)
            yield
        finally:
            etcd.stop()

    def _etcd_listens(self) -> bool:
        with socket.create_connection(("127.0.0.1", self._etcd_port)):
            return True
