"""How ./dev finds the Kubernetes programs. The release site is a directory served on loopback."""

import functools
import hashlib
import io
import os
import platform
import shutil
import subprocess
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import ROOT, VERSION, need

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
BASIC_PROGRAMS = "bash chmod curl dirname gzip ln mkdir mv rm sed sha256sum tar uname"


def script(output):
    return f"#!/bin/sh\necho {output}\n".encode()


def install(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    file.chmod(0o755)


class Machine:
    """Has neither apt nor micromamba nor Kubernetes."""

    def __init__(self, directory, port):
        self.site, self.tools, self.bin = directory / "site", directory / "tools", directory / "bin"
        self.bin.mkdir()
        for name in BASIC_PROGRAMS.split():
            (self.bin / name).symlink_to(need.program(name))
        self.environment = {
            "PATH": str(self.bin),
            "DEV_TOOLS": str(self.tools),
            "KUBERNETES_RELEASES": f"http://127.0.0.1:{port}",
            "HELM_RELEASES": f"http://127.0.0.1:{port}",
        }

    def publish(self, version):
        """Returns the released kube-apiserver."""
        file = self.site / version / "bin/linux" / ARCHITECTURE / "kube-apiserver"
        install(file, script(f"Kubernetes {version}"))
        file.with_suffix(".sha256").write_text(hashlib.sha256(file.read_bytes()).hexdigest())
        (self.site / f"stable-{version[1:].rpartition('.')[0]}.txt").write_text(version)
        return file

    def run(self, commands, **variables):
        return subprocess.run(
            [self.bin / "bash", "-c", f"set -euo pipefail; source .ci/provision.sh; {commands}"],
            cwd=ROOT,
            env=self.environment | variables,
            capture_output=True,
            text=True,
        )

    def api_server(self, version="", **variables):
        return self.run(f"need_kubernetes '{version}' kube-apiserver; kube-apiserver --version", **variables)


@pytest.fixture
def machine(tmp_path):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Machine(tmp_path, server.server_port)
        server.shutdown()


@pytest.mark.parametrize(("asked", "got"), [("", "v1.34.3"), ("1.31", "v1.31.9"), ("v1.31.2", "v1.31.2")])
def test_downloads_the_release_once(machine, asked, got):
    for version in ("v1.34.3", "v1.31.2", "v1.31.9"):
        machine.publish(version)

    first = machine.api_server(asked)
    shutil.rmtree(machine.site)
    second = machine.api_server(asked)

    assert first.stdout == second.stdout == f"Kubernetes {got}\n"
    assert "Downloading" in first.stderr
    assert second.stderr == ""


def test_a_download_with_a_bad_checksum_is_not_kept(machine):
    machine.publish("v1.34.3").write_bytes(script("damaged"))

    result = machine.api_server()

    assert (result.returncode, result.stdout) == (1, "")
    assert "the checksum of" in result.stderr
    assert [file for file in machine.tools.rglob("*") if file.is_file()] == []


def test_a_download_without_a_checksum_is_refused(machine):
    machine.publish("v1.34.3").with_suffix(".sha256").unlink()

    result = machine.api_server()

    assert (result.returncode, result.stdout) == (1, "")
    assert "kube-apiserver.sha256" in result.stderr


def test_an_unknown_release_names_the_other_ways(machine):
    result = machine.api_server("1.99")

    assert result.returncode == 1
    assert "KUBEBUILDER_ASSETS" in result.stderr


def test_a_malformed_version_is_refused(machine):
    result = machine.api_server("../latest")

    assert result.returncode == 1
    assert "not a Kubernetes version" in result.stderr


def test_kubebuilder_assets_come_before_path(machine, tmp_path):
    install(machine.bin / "kube-apiserver", script("Kubernetes v1.30.0"))
    install(tmp_path / "assets/kube-apiserver", script("Kubernetes v1.29.0"))

    assert machine.api_server().stdout == "Kubernetes v1.30.0\n"
    assert machine.api_server(KUBEBUILDER_ASSETS=str(tmp_path / "assets")).stdout == "Kubernetes v1.29.0\n"


def test_a_program_of_another_version_is_passed_over(machine):
    install(machine.bin / "kube-apiserver", script("Kubernetes v1.31.20"))
    machine.publish("v1.31.2")

    assert machine.api_server("1.31").stdout == "Kubernetes v1.31.20\n"
    assert machine.api_server("1.31.2").stdout == "Kubernetes v1.31.2\n"


def test_downloads_helm(machine):
    archive = machine.site / f"helm-v3.19.0-linux-{ARCHITECTURE}.tar.gz"
    machine.site.mkdir()
    with tarfile.open(archive, "w:gz") as tar:
        entry = tarfile.TarInfo(f"linux-{ARCHITECTURE}/helm")
        entry.size, entry.mode, entry.uid = len(script("v3.19.0")), 0o755, os.getuid()
        tar.addfile(entry, io.BytesIO(script("v3.19.0")))
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    archive.with_suffix(".gz.sha256sum").write_text(f"{checksum}  {archive.name}\n")

    assert machine.run("need_helm 3.19.0; helm3").stdout == "v3.19.0\n"


def test_without_apt_it_lists_what_to_install(machine):
    result = machine.run('need_packages "${build_packages[@]}"')

    assert result.returncode == 0
    assert "not Debian or Ubuntu" in result.stderr
    assert "libyaml-dev" in result.stderr


@pytest.fixture
def apt(machine, tmp_path):
    """The real apt, with a database of its own and a dpkg that only records. `new` conflicts with `old`."""
    root = tmp_path / "apt"
    for directory in (
        "etc/apt/preferences.d",
        "var/lib/apt/lists/partial",
        "var/cache/apt/archives/partial",
        "var/log/apt",
    ):
        (root / directory).mkdir(parents=True)
    (root / "any.deb").write_bytes(b"x")
    common = "Version: 1\nArchitecture: all\nMaintainer: tests\nDescription: none\n"
    offered = f"{common}Filename: any.deb\nSize: 1\nSHA256: {hashlib.sha256(b'x').hexdigest()}\n"
    installed = f"{common}Status: install ok installed\n"
    (root / "Packages").write_text(f"Package: new\n{offered}Conflicts: old\n\nPackage: harmless\n{offered}")
    (root / "status").write_text(f"Package: old\n{installed}\nPackage: user\n{installed}Depends: old\n")
    (root / "etc/apt/sources.list").write_text(f"deb [trusted=yes] file:{root} ./\n")
    install(root / "dpkg", f'#!/bin/sh\necho "$@" >>{root}/calls\n'.encode())
    (root / "calls").touch()
    (root / "apt.conf").write_text(
        f'Dir "{root}"; Dir::State::status "{root}/status"; Dir::Bin::dpkg "{root}/dpkg";'
        'APT::Sandbox::User "";'
    )
    for name in ("apt-get", "env", "grep"):
        (machine.bin / name).symlink_to(need.program(name))

    def run(package):
        commands = f'as_root() {{ "$@"; }}; need_packages {package}'
        return machine.run(commands, APT_CONFIG=str(root / "apt.conf")), (root / "calls").read_text()

    return run


def test_it_stops_rather_than_remove_a_package(apt):
    result, dpkg_calls = apt("new")

    assert result.returncode == 1
    assert "installing new would remove these packages, so nothing was changed: user old." in result.stderr
    assert "--remove" not in dpkg_calls
    assert "--unpack" not in dpkg_calls


def test_it_installs_what_conflicts_with_nothing(apt):
    result, dpkg_calls = apt("harmless")

    assert result.returncode == 0, result.stderr
    assert "--unpack" in dpkg_calls


def test_an_unknown_package_is_named(apt):
    result, _ = apt("absent")

    assert result.returncode == 1
    assert "apt cannot install absent" in result.stderr


@pytest.mark.parametrize(("has_buildx", "builder"), [(True, "docker buildx build"), (False, "buildah build")])
def test_the_image_reaches_docker_with_or_without_buildx(machine, has_buildx, builder):
    refusal = "" if has_buildx else '[ "$1" != buildx ] || exit 1'
    install(machine.bin / "docker", f'#!/bin/sh\n{refusal}\necho docker "$@"\n'.encode())
    install(machine.bin / "buildah", script('buildah "$@"'))

    calls = machine.run("bash dev image name:1").stdout.splitlines()

    assert calls[0].startswith(builder)
    assert f"--build-arg VERSION={VERSION} " in calls[0]
    assert calls[1:] == ([] if has_buildx else ["buildah push name:1 docker-daemon:name:1"])
