"""A chart that used cert-manager moves to the library, by the steps in docs/migrating.md."""

import pytest
import yaml

from harness import certs, manual, wait
from harness.helm import VERSIONS, add_library, merged
from harness.shop_chart import RESOURCES, ShopChart, kept_bundle

INJECT = "annotations: {cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/shop}"
CERTIFICATE = """
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: shop}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop}
spec:
  dnsNames: [shop.{{ .Release.Namespace }}.svc]
  issuerRef: {kind: Issuer, name: shop}
  secretName: shop-tls
"""


@pytest.mark.usefixtures("cert_manager")
@pytest.mark.parametrize("program", VERSIONS)
@pytest.mark.parametrize("placeholder", ["", "caBundle: Cg=="])
def test_the_old_ca_stays_trusted_and_a_rollback_works(placeholder, program, sandbox, tool, tmp_path):
    shop, name = ShopChart(program, sandbox, tmp_path), sandbox.namespace
    shop.deploy(INJECT, placeholder, CERTIFICATE)
    old = wait.until(shop.trusted, "cainjector to fill the caBundle")

    add_library(shop.path)
    [block] = manual.blocks("migrating.md", "yaml", "cert-manager")
    values = merged({"webhook-init": shop.library_values}, yaml.safe_load(block))
    shop.deploy("", kept_bundle() if placeholder else "", RESOURCES, values)
    assert shop.trusted() == old
    assert sandbox.api.items("Certificate", name) == []

    [job] = sandbox.api.items("Job", name)
    arguments = job["spec"]["template"]["spec"]["containers"][0]["args"]
    tool.run(*(each for each in arguments if not each.startswith("--linger")), account=sandbox.admin)
    both = old | set(certs.fingerprints(sandbox.secret("shop-webhook-tls")["ca.crt"]))
    assert shop.trusted() == both != old

    force = ["--force-conflicts"] if placeholder and program == "helm4" else []
    shop.helm.run("rollback", "shop", "1", "--namespace", name, *force)
    needed = old if placeholder else both
    wait.until(lambda: shop.trusted() >= needed, "cert-manager's CA to be trusted")
    assert sandbox.find("Certificate", "shop")
