"""The commands of docs/installing.md and docs/migrating.md, as printed and in order."""

import manifests
import yaml
from workloads import with_volume

from harness import manual, objects
from harness.api import MUTATING, VALIDATING


def run_commands(page, sandbox, tool):
    lines = "".join(manual.blocks(page, "sh")).replace("\\\n", "").splitlines()
    commands = [line.split()[1:] for line in lines if line.startswith("webhook-init ")]
    assert commands
    for command in commands:
        tool.run(*command, "--settle=10ms", account=sandbox.admin)


def write_go_example(tool):
    (tool.home / "webhook.go").write_text("package hook\n\n" + manual.blocks("installing.md", "go")[0])


def test_installing(release, sandbox, tool):
    name = "validating-webhook-configuration"
    configuration = objects.new(VALIDATING, name, webhooks=[manifests.webhook(release, "a")])
    file = tool.home / "config/webhook/manifests.yaml"
    file.parent.mkdir(parents=True)
    file.write_text(yaml.safe_dump(configuration))
    sandbox.create(objects.crd("shop.example.com", None, "orders"))
    sandbox.create(objects.new(MUTATING, "shop-legacy"))
    write_go_example(tool)

    run_commands("installing.md", sandbox, tool)

    assert sandbox.find(VALIDATING, f"dev-{name}")
    gone = [
        (VALIDATING, f"shop-{name}"),
        (MUTATING, "shop-legacy"),
        ("Service", "shop"),
        ("Secret", "shop-tls"),
    ]
    assert not any(sandbox.find(*each) for each in gone)


def test_markers(tool):
    write_go_example(tool)
    [command] = manual.blocks("installing.md", "sh", "Markers")
    [output] = manual.blocks("installing.md", "yaml", "Markers")

    assert tool.run(*command.split()[1:]).out == output


def test_migrating(sandbox, tool):
    sandbox.create(
        objects.new(VALIDATING, "shop", webhooks=[sandbox.webhook(sandbox.client(service="shop"))])
    )
    sandbox.create(objects.secret("shop-webhook-certs", {}))
    pods = {
        "metadata": {"labels": {"app": "shop"}},
        "spec": with_volume(secret={"secretName": "shop-webhook-cert"}),
    }
    spec = {"replicas": 0, "selector": {"matchLabels": {"app": "shop"}}, "template": pods}
    sandbox.create(objects.new("Deployment", "shop", spec=spec))
    # No controller runs here to report the rollout.
    sandbox.patch("Deployment", "shop", {"status": {"observedGeneration": 99}}, "status")

    run_commands("migrating.md", sandbox, tool)

    assert set(sandbox.secret("shop-webhook-certs")) == {"server-cert.pem", "server-key.pem", "ca-cert.pem"}
