"""Input at and past the limits of docs/formats.md, under a cap on memory; and a full disk."""

from pathlib import Path

import pytest
from bad_server import MEBIBYTE, memory_cap
from hook_release import Release
from namespaces import after_mounting
from outcomes import assert_admits, read_file, trusted_cas, written_paths
from workloads import rolling

from harness import certs, objects
from harness.tool import Tool

SERVICE = ("--service", "hook", "--namespace", "system")


def doubling(seed: str, levels: int) -> str:
    lines = [f"a{level + 1}: &a{level + 1} [*a{level}, *a{level}]" for level in range(levels)]
    return "\n".join([f"a0: &a0 {seed}", *lines])


PAST_A_LIMIT = {
    "file size": (lambda: "#" + " " * 8 * MEBIBYTE, "8 MiB"),
    "flow nesting": (lambda: "a: " + "[" * 100_000, "64 levels"),
    "block nesting": (lambda: "- " * 100_000, "64 levels"),
    "aliases of values": (lambda: doubling("x", 40), "200000 values"),
    "aliases of text": (lambda: doubling("x" * MEBIBYTE, 12), "16777216 bytes"),
    "alias of itself": (lambda: "a: &a [*a]", ""),
    "values": (lambda: "- x\n" * 200_001, "200000 values"),
    "punctuation": (lambda: "[" + "0," * MEBIBYTE + "0]", "200000 values"),
}


@pytest.mark.parametrize("reader", ["manifests --apply", "status --kubeconfig"])
@pytest.mark.parametrize("excess", PAST_A_LIMIT)
def test_yaml_past_a_limit_is_refused(tool: Tool, tmp_path: Path, reader: str, excess: str) -> None:
    text, limit = PAST_A_LIMIT[excess]
    file = tmp_path / "input.yaml"
    file.write_text(text())
    result = tool.run(*reader.split(), file, *SERVICE, under=memory_cap(), expect=1)
    assert str(file) in result.err and (f"limit of {limit}" if limit else "alias") in result.err
    assert result.out == "" and len(result.err) < 1000


def aliased_configuration(name: str) -> str:
    """About 180,000 values."""
    return (
        f"""
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: {name}}}
webhooks:
- name: a.example.com
  clientConfig: {{url: "https://a.example.com"}}
  sideEffects: None
  admissionReviewVersions: [v1]
  rules:
  - &rule {{apiGroups: [a], apiVersions: [v1], operations: [CREATE], resources: [{"a," * 1000}]}}
"""
        + "  - *rule\n" * 180
    )


def test_the_limits_hold_for_all_manifests_together(tool: Tool, tmp_path: Path) -> None:
    for index in range(20):
        (tmp_path / f"{index:02}.yaml").write_text(aliased_configuration(f"hook-{index}"))
    tool.run("manifests", "--apply", tmp_path / "00.yaml", *SERVICE, under=memory_cap())
    result = tool.run("manifests", "--apply", tmp_path, *SERVICE, under=memory_cap(), expect=1)
    assert str(tmp_path / "01.yaml") in result.err and "limit of 200000 values" in result.err


def test_the_limits_hold_for_all_kubeconfigs_together(tool: Tool, tmp_path: Path) -> None:
    files = [tmp_path / f"config-{index}" for index in range(20)]
    for file in files:
        file.write_text(doubling("x", 15))
    listed = {"KUBECONFIG": ":".join(map(str, files))}
    result = tool.run("status", *SERVICE, env=listed, under=memory_cap(), expect=1)
    assert f"{files[1]}:" in result.err and "limit of 200000 values" in result.err


@pytest.mark.parametrize(
    ("arguments", "filler", "refusal"),
    [
        (600_000, 0, "1.go: its markers bring the input past the limit of 1 MiB"),
        (1, 7 * MEBIBYTE, "4.go brings the input past the limit of 32 MiB"),
    ],
)
def test_the_limits_hold_for_all_go_files_together(
    tool: Tool, tmp_path: Path, arguments: int, filler: int, refusal: str
) -> None:
    for index in range(6):
        marker = "// +kubebuilder:webhooks:path=" + "x" * arguments
        (tmp_path / f"{index}.go").write_text(f"package a\n{marker}\n" + "\n" * filler)
    result = tool.run("manifests", "--markers", tmp_path, *SERVICE, under=memory_cap(), expect=1)
    assert refusal in result.err


def test_other_comments_take_no_memory(tool: Tool, tmp_path: Path) -> None:
    marker = "// +kubebuilder:webhook:type=mutating,name=a.b.c,path=/a,groups=g,resources=r,verbs=*"
    file = tmp_path / "a.go"
    file.write_text(f"package a\n{marker}\n\n/*" + "\n" * 3 * MEBIBYTE + "*/\n")
    assert "name: a.b.c" in tool.run("manifests", "--markers", file, *SERVICE, under=memory_cap()).out


@pytest.mark.parametrize("flag", ["--apply", "--markers", "--kubeconfig", "--issuer external --ca-file"])
def test_a_file_that_never_ends_is_refused(release: Release, flag: str) -> None:
    result = release.run(*flag.split(), "/dev/zero", account=release.admin, under=memory_cap(), expect=1)
    assert "/dev/zero is larger than the limit of 8 MiB" in result.err
    assert written_paths(release) == []


def test_a_ca_file_may_be_utf_16(release: Release, tmp_path: Path) -> None:
    ca = certs.make("issuer", ca=True)
    leaf = certs.make("server", names=[release.sandbox.dns_name], issuer=ca)
    release.sandbox.create(objects.secret("hook-tls", {"tls.crt": leaf.cert, "tls.key": leaf.key}))
    file = tmp_path / "ca.crt"
    file.write_text(ca.cert.decode(), encoding="utf-16")
    release.run("--issuer=external", "--ca-file", file, account=release.admin)
    assert read_file(release, "ca.crt") == ca.cert


def test_too_much_standard_input_is_refused(tool: Tool) -> None:
    given = b" " * (8 * MEBIBYTE + 1)
    result = tool.run("manifests", "--apply", "-", *SERVICE, stdin=given, under=memory_cap(), expect=1)
    assert "standard input is larger than the limit of 8 MiB" in result.err


def test_too_many_files_are_refused(tool: Tool, tmp_path: Path) -> None:
    first = tmp_path / "first.go"
    first.touch()
    for index in range(20_000):
        (tmp_path / f"{index}.go").hardlink_to(first)
    result = tool.run("manifests", "--markers", tmp_path, *SERVICE, under=memory_cap(), expect=1)
    assert "limit of 20000 files" in result.err


def hosts(count: int, prefix: str = "host") -> tuple[str, str]:
    return "--host", ",".join(f"{prefix}-{index}.example.com" for index in range(count))


def test_the_limit_on_names(release: Release) -> None:
    admin = release.sandbox.admin
    assert "limit of 256 names" in release.run(*hosts(253), account=admin, expect=2).err
    release.run(*hosts(252), under=memory_cap())
    assert len(certs.names(read_file(release, "tls.crt"))) == 256
    assert_admits(release)

    # A reissue keeps the stored names, so they count too.
    assert "--force --revoke" in release.run(*hosts(1, "other"), expect=1).err
    release.refresh(*hosts(1, "other"), "--force", "--revoke")
    assert len(certs.names(release.sandbox.secret()["tls.crt"])) == 5


def test_a_full_bundle_is_refused_and_can_be_revoked(release: Release) -> None:
    release.set_bundle(b"".join(certs.make(f"other {index}", ca=True).cert for index in range(256)))
    message = release.run(under=memory_cap(), expect=1).err
    assert "limit of 256 certificates" in message and "--force --revoke" in message
    assert len(trusted_cas(release)) == 256

    release.refresh("--force", "--revoke", rolling(release).flag, under=memory_cap())
    assert len(trusted_cas(release)) == 1


def test_a_bundle_too_long_to_read_is_refused(release: Release) -> None:
    release.set_bundle(b"-----BEGIN CERTIFICATE-----\n" * 4097)
    message = release.run(under=memory_cap(), expect=1).err
    assert "limit of 4096" in message and release.first in message
    assert written_paths(release) == []


def test_a_record_too_long_for_an_annotation_is_refused(release: Release) -> None:
    """The 256 KiB are for all annotations together, so a filler stands in for thousands of targets."""
    secret = objects.secret("hook-tls", {})
    secret["metadata"]["annotations"] = {"filler": "x" * (256 * 1024 - 20)}
    release.sandbox.create(secret)
    message = release.run(under=memory_cap(), expect=1).err
    assert "metadata.annotations: Too long" in message
    assert release.sandbox.secret() == {} and trusted_cas(release) == []


@pytest.mark.parametrize("scarce", ["size=64k", "nr_inodes=32"])
def test_a_full_disk_leaves_the_old_files_whole(tool: Tool, tmp_path: Path, scarce: str) -> None:
    """The disk lives only as long as its mount namespace, so one script does it all and copies the result."""
    (tmp_path / "disk").mkdir()
    fill = "head -c 1M /dev/zero > disk/filler" if "size" in scarce else "touch $(seq -f disk/filler%g 32)"
    script = f"""
        mount -t tmpfs -o {scarce} none disk
        "$1" run --cert-dir disk/certs
        cp -a disk/certs before
        {fill} 2> /dev/null || true
        "$1" run --cert-dir disk/certs --host more.example.com 2> refusal || echo $? > code
        cp -a disk/certs after
        rm disk/filler*"""
    retry = ("run", "--cert-dir", "disk/certs", "--host", "more.example.com")

    assert (
        "wrote"
        in tool.run(*retry, under=after_mounting(script, tool.path), cwd=tmp_path).err.splitlines()[-2]
    )

    def contents(name: str) -> dict[str, bytes]:
        directory = tmp_path / name
        return {
            str(each.relative_to(directory)): each.read_bytes() if each.is_file() else b""
            for each in directory.rglob("*")
        }

    assert (tmp_path / "code").read_text() == "1\n"
    assert "No space left on device" in (tmp_path / "refusal").read_text()
    assert contents("after") == contents("before") and b"PRIVATE KEY" in contents("after")["tls.key"]
