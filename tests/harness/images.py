"""Builds images with buildah, in a store of their own, and reads the archives."""

from __future__ import annotations

import gzip
import io
import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, need
from harness.api import Object
from harness.daemons import run


@dataclass(frozen=True)
class Image:
    name: str
    archive: Path

    @property
    def config(self) -> Object:
        return json.loads(self._read(self._manifest["Config"]))

    @property
    def size(self) -> int:
        return sum(len(layer) for layer in self._layers)

    @property
    def compressed_size(self) -> int:
        return sum(len(gzip.compress(layer, compresslevel=6)) for layer in self._layers)

    def unpack(self, directory: Path) -> None:
        for layer in self._layers:
            with tarfile.open(fileobj=io.BytesIO(layer)) as files:
                files.extractall(directory)

    @property
    def _manifest(self) -> Object:
        return json.loads(self._read("manifest.json"))[0]

    @property
    def _layers(self) -> list[bytes]:
        return [self._read(name) for name in self._manifest["Layers"]]

    def _read(self, name: str) -> bytes:
        with tarfile.open(self.archive) as archive:
            member = archive.extractfile(name)
            assert member
            return member.read()


class Builder:
    """Never pulls, so it needs no registry."""

    def __init__(self, directory: Path, storage_driver: str = "vfs"):
        need.root("build images")
        self._directory = directory
        settings = directory / "storage.conf"
        roots = f'graphroot = "{directory}/store"\nrunroot = "{directory}/run"\n'
        settings.write_text(f'[storage]\ndriver = "{storage_driver}"\n{roots}')
        # For any buildah that is to use this store.
        self.environment = {"CONTAINERS_STORAGE_CONF": str(settings)}

    def from_directory(self, name: str, files: Path, *entrypoint: str) -> str:
        container = self._buildah("from", "scratch").strip()
        self._buildah("copy", container, files, "/")
        self._buildah("config", "--entrypoint", json.dumps(entrypoint), container)
        self._buildah("commit", "--rm", container, f"localhost/{name}:test")
        return f"localhost/{name}:test"

    def from_dockerfile(self, target: str, *flags: str) -> str:
        name = f"localhost/{target}:test"
        self._buildah(
            "build", "--pull-never", "--network=host", "--target", target, "--tag", name, *flags, ROOT
        )
        return name

    def save(self, name: str) -> Image:
        archive = self._directory / f"{Path(name).name.partition(':')[0]}.tar"
        self._buildah("push", name, f"docker-archive:{archive}:{name}")
        return Image(name, archive)

    def _buildah(self, *arguments: object) -> str:
        variables = (f"{name}={value}" for name, value in self.environment.items())
        return run("env", *variables, need.program("buildah"), *arguments)
