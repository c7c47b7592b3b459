"""A chart that used cert-manager moves to the library, by the steps in docs/migrating.md."""

import pytest
import yaml

from harness import certs, manual, wait
from harness.api import VALIDATING
from harness.helm import VERSIONS, Helm, add_library, merged

CONFIGURATION = """
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Namespace }}
  ANNOTATIONS
webhooks:
  - name: shop.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: shop, namespace: {{ .Release.Namespace }} }
      BUNDLE
"""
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
    helm, name = Helm(program, tmp_path, sandbox.admin.kubeconfig), sandbox.namespace
    chart = tmp_path / "shop"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")

    def trusted():
        return set(certs.fingerprints(sandbox.bundles(VALIDATING, name)[0]))

    def deploy(annotations, bundle, tls, values=None):
        configuration = CONFIGURATION.replace("ANNOTATIONS", annotations).replace("BUNDLE", bundle)
        (chart / "templates/webhook.yaml").write_text(configuration)
        (chart / "templates/tls.yaml").write_text(tls)
        helm.run("upgrade", "--install", "shop", chart, "--namespace", name, values=values)

    deploy(INJECT, placeholder, CERTIFICATE)
    old = wait.until(trusted, "cainjector to fill the caBundle")

    add_library(chart)
    [block] = manual.blocks("migrating.md", "yaml", "cert-manager")
    library = {"image": {"repository": "a"}, "services": ["shop"], "validating": [name]}
    values = merged({"webhook-init": library | {"policies": {"enabled": False}}}, yaml.safe_load(block))
    [clients] = manual.blocks("migrating.md", "yaml", "Helm's `genCA`")
    include = clients.splitlines()[-1].strip().replace('"shop"', ".Release.Namespace")
    deploy("", include if placeholder else "", '{{ include "webhook-init.resources" . }}', values)
    assert trusted() == old
    assert sandbox.api.items("Certificate", name) == []

    [job] = sandbox.api.items("Job", name)
    arguments = job["spec"]["template"]["spec"]["containers"][0]["args"]
    tool.run(*(each for each in arguments if not each.startswith("--linger")), account=sandbox.admin)
    both = old | set(certs.fingerprints(sandbox.secret("shop-webhook-tls")["ca.crt"]))
    assert trusted() == both != old

    force = ["--force-conflicts"] if placeholder and program == "helm4" else []
    helm.run("rollback", "shop", "1", "--namespace", name, *force)
    needed = old if placeholder else both
    wait.until(lambda: trusted() >= needed, "cert-manager's CA to be trusted")
    assert sandbox.find("Certificate", "shop")
