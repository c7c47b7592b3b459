"""Backs objects up and restores them, as Velero or `kubectl get -o yaml` and `kubectl create` do."""

from hook_release import KINDS, SECRET, Release

from harness.api import Object


def back_up(release: Release, secret: str = SECRET) -> dict[str, Object]:
    """The Secret, and each target by its flag."""
    targets = {flag: release.sandbox.get(KINDS[flag], name) for flag, name in release.targets}
    return {"Secret": release.sandbox.get("Secret", secret)} | targets


def restore(release: Release, *items: Object) -> None:
    for item in items:
        metadata = {
            key: value for key, value in item["metadata"].items() if key in ("name", "labels", "annotations")
        }
        release.sandbox.delete(item["kind"], metadata["name"])
        release.sandbox.create(item | {"metadata": metadata})
