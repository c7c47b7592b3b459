"""What a release says of itself: its version, its libraries' licences, and the actions that build it."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from harness import ROOT, VERSION


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ("webhook-init/Chart.yaml", ["version"]),
        ("webhook-init/Chart.yaml", ["appVersion"]),
        ("helm-plugin/plugin.yaml", ["version"]),
        ("example/Chart.yaml", ["version"]),
        ("example/Chart.yaml", ["appVersion"]),
        ("example/Chart.yaml", ["dependencies", 0, "version"]),
        ("example/values.yaml", ["image", "tag"]),
    ],
)
def test_each_chart_repeats_the_version_in_meson_build(file, path):
    value = yaml.safe_load((ROOT / "charts" / file).read_text())
    for key in path:
        value = value[key]
    assert value == VERSION


def test_the_binary_prints_that_version(tool):
    assert tool.run("version").out.splitlines()[0] == VERSION


def add_licences(*names):
    document = {"packages": [{"name": name, "licenseDeclared": "NOASSERTION"} for name in names]}
    command = [sys.executable, ROOT / ".ci/sbom_licenses.py"]
    return subprocess.run(command, input=json.dumps(document), capture_output=True, text=True)


def test_each_library_in_the_image_has_a_licence_for_the_sbom():
    libraries = re.search(r"for name in ([^;]*);", (ROOT / "Dockerfile").read_text())[1]
    done = add_licences(*libraries.replace("\\", "").split())

    assert done.returncode == 0, done.stderr
    licences = {each["name"]: each["licenseDeclared"] for each in json.loads(done.stdout)["packages"]}
    assert (licences["libssl3t64"], licences["libyaml-0-2"]) == ("Apache-2.0", "MIT")


def test_a_library_with_no_known_licence_stops_the_release():
    done = add_licences("libc6", "libnew")
    assert (done.returncode, done.stdout) == (1, "")
    assert "add the licence of libnew" in done.stderr


def test_the_workflow_pins_each_action_by_commit():
    actions = re.findall(r"uses: (.*)", (ROOT / ".github/workflows/ci.yaml").read_text())
    assert actions
    assert [each for each in actions if not re.fullmatch(r"\S+@[0-9a-f]{40} # v[\d.]+", each)] == []
