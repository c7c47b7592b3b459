"""`./dev release`, on a base made by debootstrap so that nothing is pulled. ./dev cross runs this."""

import json
import os
import shutil
import subprocess
import tarfile
import tempfile

import pytest

from harness import ROOT, VERSION, certs, need
from harness.api import CRD, VALIDATING
from harness.daemons import Daemon, free_port, run
from harness.images import Builder
from harness.objects import rule
from harness.tool import Tool

ARCHITECTURE = os.environ.get("IMAGE_ARCHITECTURE", "arm64")
EMULATOR = {"arm64": "qemu-aarch64", "amd64": "qemu-x86_64"}[ARCHITECTURE]
NAME = f"webhook-init-{VERSION}-linux-{ARCHITECTURE}"


def storage_driver():
    """vfs works everywhere, but copies the whole toolchain for each stage."""
    filesystem = run("stat", "--file-system", "--format=%T", tempfile.gettempdir()).strip()
    return "overlay" if filesystem in ("ext2/ext3", "xfs") else "vfs"


class Release:
    def __init__(self, directory):
        self.builder = Builder(directory, storage_driver())
        self.files = directory / "dist"
        self.environment = os.environ | self.builder.environment
        self.environment |= {
            "ARCHITECTURES": ARCHITECTURE,
            "RELEASE_DIRECTORY": str(self.files),
            "ALLOW_DIRTY": "true",
        }

    def run(self, *command, expect=0, **variables):
        done = subprocess.run(command, env=self.environment | variables, capture_output=True, text=True)
        assert done.returncode == expect, done.stderr[-5000:]
        return done


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    directory = tmp_path_factory.mktemp("release")
    made = Release(directory)
    try:
        run("debootstrap", "--variant=minbase", "trixie", directory / "debian")
        made.run(
            ROOT / "dev", "release", BASE_IMAGE=made.builder.from_directory("debian", directory / "debian")
        )
        yield made
    finally:
        # Gigabytes, which pytest would keep for three runs.
        for bulk in ("debian", "store"):
            shutil.rmtree(directory / bulk, ignore_errors=True)


@pytest.fixture(scope="module")
def image(release):
    return release.builder.save(f"localhost/webhook-init-release:{VERSION}-{ARCHITECTURE}")


@pytest.fixture(scope="module")
def files(image, tmp_path_factory):
    directory = tmp_path_factory.mktemp("files")
    image.unpack(directory)
    return directory


@pytest.fixture
def registry(tmp_path):
    """Returns its address. Its certificate is tmp_path/ca.crt."""
    pair, address = certs.make("registry", ["127.0.0.1"], ca=True), f"127.0.0.1:{free_port()}"
    (tmp_path / "ca.crt").write_bytes(pair.cert)
    (tmp_path / "key").write_bytes(pair.key)
    tls = {"certificate": str(tmp_path / "ca.crt"), "key": str(tmp_path / "key")}
    settings = {"version": "0.1", "storage": {"inmemory": {}}, "http": {"addr": address, "tls": tls}}
    (tmp_path / "registry.yaml").write_text(json.dumps(settings))
    server = Daemon(tmp_path, "docker-registry", "serve", tmp_path / "registry.yaml")
    try:
        server.wait_until(lambda: "listening on" in server.last_words())
        yield address
    finally:
        server.stop()


def test_is_small(image):
    print(f"{ARCHITECTURE}: {image.size} bytes, {image.compressed_size} compressed")
    assert image.size <= 12_000_000
    assert image.compressed_size <= 5_000_000


def test_starts_the_binary_without_root(image):
    assert image.config["architecture"] == ARCHITECTURE
    config = image.config["config"]
    assert (config["User"], config["Entrypoint"]) == ("65532:65532", ["/webhook-init"])
    assert config["Labels"]["org.opencontainers.image.version"] == VERSION


def test_holds_only_the_binary_the_licences_and_the_package_records(files):
    assert {each.name for each in files.iterdir()} == {"webhook-init", "licenses", "etc", "var"}
    assert {each.name for each in (files / "licenses").iterdir()} >= {"webhook-init", "libc6", "libssl3t64"}


def test_the_binary_names_its_commit_and_the_openssl_that_a_scanner_finds(release, files):
    version, build, openssl = run(EMULATOR, files / "webhook-init", "version").splitlines()
    assert version == VERSION
    assert build.startswith(f"build {run('git', '-C', ROOT, 'rev-parse', 'HEAD').strip()}")
    assert openssl.startswith("OpenSSL 3.5.")

    packages = json.loads((release.files / f"{NAME}.spdx.json").read_text())["packages"]
    urls = {each["name"]: each["externalRefs"][-1]["referenceLocator"] for each in packages}
    assert urls["libssl3t64"].startswith(f"pkg:deb/debian/libssl3t64@{openssl.split()[1]}-")
    for name, source in (("libssl3t64", "openssl"), ("libc6", "glibc")):
        assert f"arch={ARCHITECTURE}&distro=debian-13" in urls[name]
        assert f"upstream={source}" in urls[name]


def test_the_sbom_declares_a_licence_for_the_image_and_each_library(release):
    packages = json.loads((release.files / f"{NAME}.spdx.json").read_text())["packages"]
    licences = {each["name"]: each["licenseDeclared"] for each in packages}
    assert licences["webhook-init"] == licences["libssl3t64"] == "Apache-2.0"
    assert (licences["libc6"], licences["zlib1g"]) == ("LGPL-2.1-or-later", "Zlib")
    assert "NOASSERTION" not in licences.values()


def test_the_files_match_their_checksums_and_the_archive_holds_the_images_binary(release, files):
    checked = subprocess.check_output(["sha256sum", "-c", "SHA256SUMS"], cwd=release.files, text=True)
    names = {f"{NAME}.tar.gz", f"{NAME}.spdx.json", f"webhook-init-{VERSION}.tgz"}
    assert set(checked.splitlines()) == {f"{name}: OK" for name in names}
    with tarfile.open(release.files / f"{NAME}.tar.gz") as archive:
        assert archive.extractfile(f"{NAME}/webhook-init").read() == (files / "webhook-init").read_bytes()
        assert archive.getmember(f"{NAME}/webhook-init").mode == 0o755
        assert f"{NAME}/helm-plugin/plugin.yaml" in archive.getnames()


def test_a_tag_of_another_version_is_refused_before_anything_is_built(release):
    assert "meson.build has the version" in release.run(ROOT / "dev", "release", "v99.0.0", expect=1).stderr
    assert (release.files / "SHA256SUMS").exists()


def test_it_pushes_and_signs_the_image_and_the_chart(release, registry, tmp_path):
    trust = {"SSL_CERT_FILE": str(tmp_path / "ca.crt"), "COSIGN_PASSWORD": "", "HOME": str(tmp_path)}
    release.run("cosign", "generate-key-pair", f"--output-key-prefix={tmp_path}/cosign", **trust)
    offline = f"--key={tmp_path}/cosign.key --use-signing-config=false"
    offline += " --tlog-upload=false --new-bundle-format=false"

    digest = release.run(
        ROOT / "dev", "release", "publish", f"{registry}/team", COSIGN_FLAGS=offline, **trust
    ).stdout

    verify = (
        "cosign",
        "verify",
        f"--key={tmp_path}/cosign.pub",
        "--insecure-ignore-tlog",
        "--new-bundle-format=false",
    )
    assert digest.strip() in release.run(*verify, f"{registry}/team/webhook-init:{VERSION}", **trust).stdout
    release.run(*verify, f"{registry}/team/charts/webhook-init:{VERSION}", **trust)


def test_makes_and_renews_a_trusted_certificate(files, sandbox, webhook, scratch, tmp_path):
    configuration, crd = sandbox.validating(webhook.port), sandbox.crd(webhook.port)
    account = sandbox.account(
        [rule("", "secrets", "get create patch", ["hook-tls"])],
        [
            rule("admissionregistration.k8s.io", f"{VALIDATING.lower()}s", "get patch", [configuration]),
            rule("apiextensions.k8s.io", f"{CRD.lower()}s", "get patch", [crd]),
        ],
    )
    flags = ("--service=hook", f"--validating={configuration}", f"--crd={crd}", "--settle=10ms")
    emulated = {"account": account, "in_pod": True, "under": (need.program(EMULATOR),)}

    with Tool(scratch, files / "webhook-init") as tool:
        tool.run("run", *flags, "--cert-dir", tmp_path, **emulated)
        webhook.serve(tmp_path)
        sandbox.await_admitted()
        first = sandbox.secret()["tls.crt"]

        tool.run("refresh", *flags, "--force", "--key-type=rsa-2048", **emulated)
        tool.run("run", *flags, "--cert-dir", tmp_path, **emulated)
        assert (tmp_path / "tls.crt").read_bytes() == sandbox.secret()["tls.crt"] != first
        webhook.serve(tmp_path)
        sandbox.await_admitted()
        assert sandbox.convert(crd).ok
