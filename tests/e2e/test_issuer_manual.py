"""The commands of docs/issuers.md, as printed and in their order."""

import subprocess
from pathlib import Path

import pytest
from workloads import with_init_container

from harness import certs, manual, need, objects, wait
from harness.api import VALIDATING
from harness.sandbox import Sandbox
from harness.tool import Tool
from harness.webhook import Webhook


@pytest.mark.usefixtures("cert_manager")
def test_every_example_works(sandbox: Sandbox, tool: Tool, webhook: Webhook, tmp_path: Path) -> None:
    sandbox.create(objects.new(VALIDATING, "hook", webhooks=[sandbox.webhook(sandbox.client(webhook.port))]))
    pod = {"metadata": {"labels": {"app": "hook"}}, "spec": with_init_container("run", "--service=hook")}
    spec = {"replicas": 0, "selector": {"matchLabels": {"app": "hook"}}, "template": pod}
    sandbox.create(objects.new("Deployment", "hook", spec=spec))
    root = certs.make("company", ca=True)
    for name, pair in {"ca": root, "server": certs.make("server", [sandbox.dns_name], issuer=root)}.items():
        (tmp_path / f"{name}.pem").write_bytes(pair.cert)
        (tmp_path / f"{name}.key").write_bytes(pair.key)
    (tmp_path / "kubectl").symlink_to(need.program("kubectl"))
    (tmp_path / "webhook-init").symlink_to(tool.path)
    environment = {"PATH": str(tmp_path), "HOME": str(tool.home), "KUBECONFIG": str(sandbox.admin.kubeconfig)}
    script = "".join(manual.blocks("issuers.md", "sh"))

    with subprocess.Popen(["/bin/sh", "-exc", script], cwd=tmp_path, env=environment) as shell:

        def ended_with_rollouts_observed() -> bool:
            generation = sandbox.get("Deployment", "hook")["metadata"]["generation"]
            sandbox.patch("Deployment", "hook", {"status": {"observedGeneration": generation}}, "status")
            return shell.poll() is not None

        wait.until(ended_with_rollouts_observed, "the examples to end", timeout=240)

    assert shell.returncode == 0
    assert sandbox.bundles(VALIDATING, "hook") == [sandbox.secret()["ca.crt"]]
    assert sandbox.api.items("Certificate", sandbox.namespace) == []
