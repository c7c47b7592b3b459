"""The directory. Most of this needs no cluster."""

import os
import stat

import pytest
from namespaces import after_mounting, as_another_user
from trust import accepts

from harness import certs, need
from harness.webhook import read_pair

NAMES = {"tls.crt", "tls.key", "ca.crt"}


def works(directory, name="localhost"):
    return accepts((directory / "ca.crt").read_bytes(), read_pair(directory), name)


def listing(directory):
    """All but the link `..data` and the directory that it points at."""
    return set(os.listdir(directory)) - {"..data", os.readlink(directory / "..data")}


def modes(directory):
    return {name: stat.S_IMODE((directory / name).stat().st_mode) for name in [*NAMES, "..data", "."]}


def test_a_directory_alone_needs_no_cluster_whatever_the_kubeconfig(tool, tmp_path):
    (tmp_path / "kubeconfig").write_text("{ not YAML")
    directory = tmp_path / "new/certs"
    tool.run("run", "--cert-dir", directory, env={"KUBECONFIG": str(tmp_path / "kubeconfig")})
    assert works(directory)
    assert listing(directory) == NAMES
    assert certs.names(read_pair(directory).cert) == {"localhost"}


@pytest.mark.parametrize("umask", [0o000, 0o077, 0o777], ids=oct)
def test_modes_hold_under_any_umask(tool, tmp_path, umask):
    directory = tmp_path / "certs"
    tool.run("run", "--cert-dir", directory, umask=umask, under=as_another_user())
    assert modes(directory) == {
        "tls.crt": 0o644,
        "tls.key": 0o640,
        "ca.crt": 0o644,
        "..data": 0o755,
        ".": 0o755,
    }


def test_a_new_key_mode_applies_without_a_new_key(tool, tmp_path):
    tool.run("run", "--cert-dir", tmp_path)
    before = read_pair(tmp_path)
    tool.run("run", "--cert-dir", tmp_path, "--key-mode", "0600")
    assert (read_pair(tmp_path), modes(tmp_path)["tls.key"]) == (before, 0o600)


def test_a_renewal_swaps_one_link(tool, tmp_path):
    def links():
        return {name: (os.readlink(tmp_path / name), (tmp_path / name).lstat().st_ino) for name in NAMES}

    tool.run("run", "--cert-dir", tmp_path)
    before, old = links(), read_pair(tmp_path)
    tool.run("refresh", "--force", "--cert-dir", tmp_path)

    assert links() == before
    assert all(target == f"..data/{name}" for name, (target, _) in before.items())
    assert read_pair(tmp_path).key != old.key
    assert works(tmp_path)
    assert listing(tmp_path) == NAMES


def test_simultaneous_runs_on_one_directory_issue_once(tool, tmp_path):
    processes = [tool.start("run", "--cert-dir", tmp_path) for _ in range(8)]
    assert sum("issued a new certificate" in process.finish().err for process in processes) == 1
    assert works(tmp_path)


def test_a_run_that_dies_while_writing_shows_no_file_and_its_leftovers_get_cleared(tool, tmp_path):
    (tmp_path / "theirs").write_text("kept")
    # An RSA key is longer than this limit and its certificate shorter, so the run dies between the two.
    limited = (need.program("prlimit"), "--fsize=1500", "--core=0")
    tool.run("run", "--cert-dir", tmp_path, "--key-type", "rsa-2048", under=limited, expect=None)
    assert not any((tmp_path / name).exists() for name in NAMES)
    assert list(tmp_path.glob("..*/tls.crt")), "it left half of its work behind"

    tool.run("run", "--cert-dir", tmp_path)
    assert listing(tmp_path) == NAMES | {"theirs"}


def test_plain_files_are_adopted(tool, tmp_path):
    ca = certs.make("CA", ca=True)
    pair = certs.make("server", ["localhost"], issuer=ca)
    for name, content in {"tls.crt": pair.cert, "tls.key": pair.key, "ca.crt": ca.cert}.items():
        (tmp_path / name).write_bytes(content)
    tool.run("run", "--cert-dir", tmp_path)
    assert read_pair(tmp_path) == pair
    assert listing(tmp_path) == NAMES


@pytest.mark.parametrize("name", sorted(NAMES))
def test_a_damaged_file_is_fixed(tool, tmp_path, name):
    tool.run("run", "--cert-dir", tmp_path)
    os.truncate(tmp_path / name, 100)
    tool.run("run", "--cert-dir", tmp_path)
    assert works(tmp_path)


def test_damaged_files_are_restored_from_the_secret(live, proxy):
    (live.cert_dir / "tls.key").unlink()
    (live.cert_dir / "tls.crt").write_text("damaged")
    live.run()
    assert (live.files, proxy.writes) == (live.stored, [])


@pytest.mark.parametrize("cause", ["permissions", "read-only mount", "file"])
def test_an_unwritable_directory_fails_before_any_write_to_the_api(fresh, proxy, cause):
    under = as_another_user()
    if cause == "file":
        fresh.cert_dir.touch()
    else:
        fresh.cert_dir.mkdir(0o555)
    if cause == "read-only mount":
        under = after_mounting('mount -t tmpfs -o ro none "$1"', fresh.cert_dir)
    assert f"cannot write {fresh.cert_dir}" in fresh.run(under=under, expect=1).err
    assert proxy.writes == []


def test_a_full_disk_is_named(tool, tmp_path):
    small = after_mounting('mount -t tmpfs -o size=4k none "$1"', tmp_path)
    assert "No space left" in tool.run("run", "--cert-dir", tmp_path, under=small, expect=1).err


def test_an_assigned_uid_with_no_home_on_a_read_only_root_works(fresh):
    fresh.cert_dir.mkdir()
    read_only = after_mounting('mount --bind "$1" "$1"; mount -o remount,bind,ro /', fresh.cert_dir)
    fresh.run(in_pod=True, under=read_only + as_another_user(), env={"HOME": None}, cwd="/")
    assert fresh.trusts(fresh.files)
