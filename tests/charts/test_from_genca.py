"""A chart that made its certificate with genCA moves to the library, by the steps in the manual."""

import pytest
from rendered import expanded, our_containers

from harness import certs, manual
from harness.api import VALIDATING
from harness.helm import VERSIONS, Helm, add_library

CONFIGURATION = """
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Namespace }}
  labels: {revision: "{{ .Release.Revision }}"}
webhooks:
  - name: shop.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: shop, namespace: {{ .Release.Namespace }} }
      BUNDLE
"""


@pytest.mark.parametrize("program", VERSIONS)
def test_no_upgrade_drops_a_ca_and_a_rollback_works(program, sandbox, tool, tmp_path):
    helm, name, chart = (
        Helm(program, tmp_path, sandbox.admin.kubeconfig),
        sandbox.namespace,
        tmp_path / "shop",
    )
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    library = {"image": {"repository": "a"}, "services": ["shop"], "validating": [name], "layout": "secret"}
    values = {"webhook-init": library | {"policies": {"enabled": False}}}

    def trusted():
        return set(certs.fingerprints(sandbox.bundles(VALIDATING, name)[0]))

    def run_the_job(*flags):
        [(container, _)] = our_containers([sandbox.api.items("Job", name)[0] | {"kind": "Job"}])
        arguments = [each for each in expanded(container)[1:] if not each.startswith("--linger")]
        return tool.run("refresh", *arguments, "--settle=0s", *flags, account=sandbox.admin)

    def deploy():
        helm.run("upgrade", "--install", "shop", chart, "--namespace", name, values=values)

    generated = 'caBundle: {{ (genCA "shop" 365).Cert | b64enc }}'
    (chart / "templates/webhook.yaml").write_text(CONFIGURATION.replace("BUNDLE", generated))
    deploy()
    old = trusted()

    add_library(chart)
    (chart / "templates/webhook-init.yaml").write_text('{{ include "webhook-init.resources" . }}')
    [block] = manual.blocks("migrating.md", "yaml", "Helm's `genCA`")
    include = block.splitlines()[-1].strip().replace('"shop"', ".Release.Namespace")
    (chart / "templates/webhook.yaml").write_text(CONFIGURATION.replace("BUNDLE", include))
    deploy()
    assert trusted() == old

    for flags in ([], ["--force"]):
        run_the_job(*flags)
        before = trusted()
        deploy()
        assert old < before == trusted()

    helm.run("rollback", "shop", "3", "--namespace", name)
    assert old < trusted()
    run_the_job()
    assert trusted() == before
