"""A release of a chart that expects cert-manager, which Helm passes through `convert`."""

import yaml
from release import Release

from harness import ROOT, helm, need, policies
from harness.tool import binary


class ConvertedRelease(Release):
    cron_job = "serving-cert-webhook-init"
    replicas = 1

    def __init__(self, admin, program, directory, quiet=False):
        if admin.api.minor_version() < 28:
            need.skip("this Kubernetes has no match conditions")
        super().__init__(admin, program, directory, quiet)
        self.chart = ROOT / "tests/charts/operator"
        self._options = self.values["webhook-init"] | {"image": {"pullPolicy": "Never"}}
        self._file = directory / "jobs.yaml"
        self.values = {"group": self.group, "exemptServer": True, "podsIn": [self.namespace, self.clients]}
        # As a user would, who knows what the cluster serves.
        served = policies.served_version(self.api, policies.MUTATING_POLICY)
        self.configure({"policies": {"apiVersion": served or ""}})

    def configure(self, options):
        self._options = helm.merged(self._options, options)

    def set_validity(self, validity):
        self.values["duration"] = validity

    def set_reloading(self, reloads):
        self.values["reloads"] = reloads

    def deploy_flags(self):
        self._file.write_text(yaml.safe_dump(self._options))
        return self.helm.post_renderer(
            binary(),
            "--image=localhost/webhook-init:test",
            f"--namespace={self.namespace}",
            f"--kube-version=1.{self.api.minor_version()}",
            f"--values={self._file}",
        )
