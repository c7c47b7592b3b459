"""A chart that made its certificate with genCA moves to the library, by the steps in the manual."""

import pytest
from rendered import expanded, our_containers

from harness.helm import VERSIONS, add_library
from harness.shop_chart import RESOURCES, ShopChart, kept_bundle

CHANGES = 'labels: {revision: "{{ .Release.Revision }}"}'


@pytest.mark.parametrize("program", VERSIONS)
def test_no_upgrade_drops_a_ca_and_a_rollback_works(program, sandbox, tool, tmp_path):
    shop, name = ShopChart(program, sandbox, tmp_path), sandbox.namespace
    values = {"webhook-init": shop.library_values | {"layout": "secret"}}

    def run_the_job(*flags):
        [(container, _)] = our_containers([sandbox.api.items("Job", name)[0] | {"kind": "Job"}])
        arguments = [each for each in expanded(container)[1:] if not each.startswith("--linger")]
        return tool.run("refresh", *arguments, "--settle=0s", *flags, account=sandbox.admin)

    shop.deploy(CHANGES, 'caBundle: {{ (genCA "shop" 365).Cert | b64enc }}')
    old = shop.trusted()

    add_library(shop.path)
    shop.deploy(CHANGES, kept_bundle(), RESOURCES, values)
    assert shop.trusted() == old

    for flags in ([], ["--force"]):
        run_the_job(*flags)
        before = shop.trusted()
        shop.deploy(CHANGES, kept_bundle(), RESOURCES, values)
        assert old < before == shop.trusted()

    shop.helm.run("rollback", "shop", "3", "--namespace", name)
    assert old < shop.trusted()
    run_the_job()
    assert shop.trusted() == before
