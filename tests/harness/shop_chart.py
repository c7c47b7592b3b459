"""The smallest chart with a webhook, for the moves that docs/migrating.md describes."""

from pathlib import Path

from harness import certs, manual
from harness.api import VALIDATING, Object
from harness.helm import Helm
from harness.sandbox import Sandbox

_CONFIGURATION = """
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Namespace }}
  METADATA
webhooks:
  - name: shop.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: shop, namespace: {{ .Release.Namespace }} }
      BUNDLE
"""
RESOURCES = '{{ include "webhook-init.resources" . }}'


def kept_bundle() -> str:
    """The manual's line for a clientConfig that used to have a caBundle."""
    [block] = manual.blocks("migrating.md", "yaml", "Helm's `genCA`")
    return block.splitlines()[-1].strip().replace('"shop"', ".Release.Namespace")


class ShopChart:
    def __init__(self, program: str, sandbox: Sandbox, directory: Path):
        self.helm = Helm(program, directory, sandbox.admin.kubeconfig)
        self.path = directory / "shop"
        self.library_values: Object = {
            "image": {"repository": "a"},
            "services": ["shop"],
            "validating": [sandbox.namespace],
            "policies": {"enabled": False},
        }
        self._sandbox = sandbox
        (self.path / "templates").mkdir(parents=True)
        (self.path / "Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")

    def deploy(self, metadata: str, bundle: str, tls: str = "", values: Object | None = None) -> None:
        """With these lines in the configuration, and `tls` as a template of its own."""
        configuration = _CONFIGURATION.replace("METADATA", metadata).replace("BUNDLE", bundle)
        (self.path / "templates/webhook.yaml").write_text(configuration)
        (self.path / "templates/tls.yaml").write_text(tls)
        self.helm.run(
            "upgrade", "--install", "shop", self.path, "--namespace", self._sandbox.namespace, values=values
        )

    def trusted(self) -> set[str]:
        return set(certs.fingerprints(self._sandbox.bundles(VALIDATING, self._sandbox.namespace)[0]))
