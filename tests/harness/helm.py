"""Helm 3 or 4, with no access to the user's settings or cluster."""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import ROOT, need
from harness.api import Object
from harness.daemons import FEWER_COLLECTIONS
from harness.objects import from_yaml

VERSIONS = ["helm4", "helm3"]
AS_IN_A_CLUSTER = ("--api-versions=batch/v1/Job",)


def copy_example(directory: Path) -> Path:
    """The example chart with its dependency in place, as after `helm dependency update`."""
    chart = directory / "example"
    shutil.copytree(ROOT / "charts/example", chart, ignore=shutil.ignore_patterns("charts", "Chart.lock"))
    add_library(chart)
    return chart


def add_library(chart: Path) -> None:
    shutil.copytree(ROOT / "charts/webhook-init", chart / "charts/webhook-init")


def merged(base: Object, change: Object) -> Object:
    """Lays values over others, as Helm does."""
    return base | {
        key: merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in change.items()
    }


class HelmError(Exception):
    pass


class Helm:
    def __init__(self, program: str, home: Path, kubeconfig: Path | None = None):
        self.program = need.program(program)
        self._takes_plugins = program == "helm4"
        self._home = home
        self._environment = FEWER_COLLECTIONS | {
            "HOME": str(home),
            "KUBECONFIG": str(kubeconfig or home / "no-cluster"),
        }

    def run(self, *arguments: object, values: Object | None = None) -> str:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".json", dir=self._home) as file:
            # Helm reads it as YAML, which has no surrogate pairs.
            json.dump(values, file, ensure_ascii=False)
            file.flush()
            command = [self.program, *map(str, arguments), *(["--values", file.name] if values else [])]
            done = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        if done.returncode != 0:
            raise HelmError(f"{' '.join(command)}\n{done.stdout}\n{done.stderr}")
        return done.stdout

    def post_renderer(self, program: Path, *flags: str) -> list[str]:
        """The flags that pass a release through `convert`, as docs/convert.md gives them for this version."""
        directory = self._home / "bin"
        if not directory.exists():
            directory.mkdir()
            (directory / "webhook-init").symlink_to(program)
            self._environment["PATH"] = str(directory)
            if self._takes_plugins:
                self.run("plugin", "install", ROOT / "charts/helm-plugin")
        arguments = flags if self._takes_plugins else ("convert", *flags)
        return ["--post-renderer=webhook-init", *(f"--post-renderer-args={each}" for each in arguments)]

    def template(
        self,
        chart: Path,
        values: Object | None = None,
        release: str = "hook",
        namespace: str = "demo",
        flags: Sequence[str] = AS_IN_A_CLUSTER,
    ) -> list[Object]:
        """What an install renders. With no flags, what a plain `helm template` does."""
        text = self.run("template", release, chart, "--namespace", namespace, *flags, values=values)
        return from_yaml(text)
