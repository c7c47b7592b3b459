"""One node serves all of pytest's workers, so the process that starts them also starts it."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from converted_release import ConvertedRelease
from release import Release
from single_node import single_node

from harness import ROOT, helm, need
from harness.account import Account
from harness.api import Endpoint
from harness.daemons import run
from harness.images import Builder, Image
from harness.tool import binary

# What a worker needs to know of the node, as plain values that can be sent to it.
NODE = pytest.StashKey[dict]()


def build_images(directory):
    """The Dockerfile's final stages, around binaries that are already built. tests/image runs the others."""
    builder = Builder(directory)

    def holding(program, name):
        (directory / name / "out").mkdir(parents=True)
        shutil.copy(program, directory / name / "out" / name)
        return directory / name

    run("meson", "setup", directory / "server", ROOT / "tests/server", "-Dwerror=true")
    run("ninja", "-C", directory / "server")
    server = holding(directory / "server/example-webhook", "example-webhook")
    product = holding(binary(), "webhook-init")
    busybox = holding(need.program("busybox"), "busybox")
    names = [
        builder.from_directory("pause", busybox / "out", "/busybox", "sleep", "1d"),
        builder.from_dockerfile("webhook-init", f"--build-context=build={product}"),
        builder.from_dockerfile("example-webhook", f"--build-context=example-webhook-build={server}"),
    ]
    if peer := os.environ.get("PEER"):
        names.append(builder.from_directory("certgen", holding(peer, "certgen") / "out", "/certgen"))
    return [builder.save(name) for name in names]


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    config = session.config
    if hasattr(config, "workerinput"):
        config.stash[NODE] = config.workerinput["node"]
        return
    config.stash[NODE] = {}
    if os.environ.get("PRIVATE_NODE") != "true":
        return
    running = ExitStack()
    config.add_cleanup(running.close)
    images = build_images(Path(tempfile.mkdtemp(dir="/run/tests")))
    admin = running.enter_context(
        single_node(Path(tempfile.mkdtemp(dir="/run/tests")), images[0], images[1:])
    )
    config.stash[NODE] = {
        "images": [(each.name, str(each.archive)) for each in images],
        "endpoint": (admin.endpoint.host, admin.endpoint.port, admin.endpoint.ca),
        "token": admin.token,
    }


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """pytest-xdist calls a worker a node."""
    node.workerinput["node"] = node.config.stash.get(NODE, {})


@pytest.fixture(scope="session")
def node(pytestconfig):
    return pytestconfig.stash.get(NODE, {}) or need.skip("the node tests start with tests/node/run, as root")


@pytest.fixture(scope="session")
def images(node):
    return [Image(name, Path(archive)) for name, archive in node["images"]]


@pytest.fixture(scope="session")
def admin(node, tmp_path_factory):
    return Account(
        "admin", "default", Endpoint(*node["endpoint"]), node["token"], tmp_path_factory.mktemp("admin")
    )


@pytest.fixture(params=helm.VERSIONS)
def release(request, admin, tmp_path):
    with Release(admin, helm.Helm(request.param, tmp_path, admin.kubeconfig), tmp_path) as fresh:
        yield fresh


@pytest.fixture
def release_of(admin, tmp_path):
    """Makes a release that is not installed yet: of a layout of the library, or "converted"."""
    with ExitStack() as releases:

        def make(way, program=helm.VERSIONS[0]):
            directory = Path(tempfile.mkdtemp(dir=tmp_path))
            kind = ConvertedRelease if way == "converted" else Release
            made = releases.enter_context(
                kind(admin, helm.Helm(program, directory, admin.kubeconfig), directory)
            )
            made.configure({} if way == "converted" else {"layout": way})
            return made

        yield make
