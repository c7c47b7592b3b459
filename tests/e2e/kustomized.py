"""A project under the Component that `convert` wrote for it, as `kubectl kustomize` builds it."""

import subprocess

import yaml
from operator_manifests import run_convert, text_of

from harness import need, objects


class KustomizeError(Exception):
    pass


def kustomize(directory, resources, **fields):
    directory.mkdir(exist_ok=True)
    (directory / "project.yaml").write_text(text_of(resources))
    (directory / "kustomization.yaml").write_text(yaml.safe_dump({"resources": ["project.yaml"], **fields}))
    command = [need.program("kubectl"), "kustomize", directory]
    done = subprocess.run(command, env={"HOME": str(directory)}, capture_output=True, text=True)
    if done.returncode != 0:
        raise KustomizeError(done.stderr)
    return objects.from_yaml(done.stdout)


def helm_release(namespace="demo", **spec):
    metadata = {"name": "hook", "namespace": namespace}
    return {
        "apiVersion": "helm.toolkit.fluxcd.io/v2",
        "kind": "HelmRelease",
        "metadata": metadata,
        "spec": spec,
    }


class Component:
    """With a `release`, the patches reach the project as Flux's helm-controller applies them."""

    def __init__(self, tool, directory, project, *flags, release=None, namespace="demo"):
        self._root, self._release = directory, release
        self.directory = directory / "webhook-init"
        if release:
            (directory / "release.yaml").write_text(text_of([release]))
            flags += (f"--helm-release={directory / 'release.yaml'}",)
        result = run_convert(
            tool, project, f"--component={self.directory}", *flags, namespace=None if release else namespace
        )
        assert result.out == ""

    def build(self, project, **fields):
        """Our objects, and this version of the project."""
        built = kustomize(
            self._root, [self._release] if self._release else project, components=["webhook-init"], **fields
        )
        if not self._release:
            return built
        (release,) = [each for each in built if each["kind"] == "HelmRelease"]
        built.remove(release)
        for renderer in release["spec"]["postRenderers"]:
            project = kustomize(self._root / "post-renderer", project, **renderer["kustomize"])
        return built + project
