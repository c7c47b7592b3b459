from collections.abc import Iterator
from pathlib import Path

import cert_manager_stand_in
import pytest
from cert_manager_stand_in import CertManager
from converted_operator import Operator
from hook_release import Release

from harness import policies
from harness.api import Api
from harness.proxy import Proxy
from harness.sandbox import Sandbox
from harness.tool import Tool
from harness.webhook import Webhook


@pytest.fixture
def bare(sandbox: Sandbox, tool: Tool, webhook: Webhook, proxy: Proxy, tmp_path: Path) -> Release:
    """No target yet."""
    return Release(sandbox, tool, webhook, proxy, tmp_path / "certs")


@pytest.fixture
def fresh(bare: Release) -> Release:
    """One validating configuration, before the first run."""
    bare.add("validating")
    return bare


@pytest.fixture
def live(fresh: Release) -> Release:
    """After the first run, with a server on its files and nothing in the proxy's record."""
    fresh.run()
    fresh.webhook.serve(fresh.cert_dir)
    fresh.proxy.reset()
    return fresh


@pytest.fixture
def release(fresh: Release) -> Release:
    """As `fresh`, and each command has exactly the permissions that `rbac` prints for it."""
    fresh.printed_permissions = True
    return fresh


@pytest.fixture(scope="module")
def cert_manager_crds(api: Api) -> Iterator[None]:
    with cert_manager_stand_in.definitions(api):
        yield


@pytest.fixture
def cert_manager(cert_manager_crds: None, sandbox: Sandbox) -> Iterator[CertManager]:
    with CertManager(sandbox.api, sandbox.namespace) as running:
        yield running
    for issuer in sandbox.api.items("ClusterIssuer"):
        sandbox.delete("ClusterIssuer", issuer["metadata"]["name"])


@pytest.fixture
def without_policies_afterwards(sandbox: Sandbox) -> Iterator[None]:
    yield
    policies.delete(sandbox.api, sandbox.namespace)


@pytest.fixture
def operator(sandbox, tool, webhook):
    yield Operator(sandbox, tool, webhook.port)
    policies.delete(sandbox.api, sandbox.namespace)
