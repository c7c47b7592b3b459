"""Applies what `webhook-init policies` prints, as a user would, and waits until it acts."""

from __future__ import annotations

from hook_release import KINDS, Release

from harness import need, objects, policies, wait
from harness.account import Account
from harness.api import Object, Reply, path
from harness.reapply import manifest_of, replace


def printed(
    release: Release, *options: str, command: str = "refresh", flags: tuple[object, ...] = ()
) -> list[Object]:
    arguments = [*release.arguments(command, *flags), "--namespace", release.sandbox.namespace]
    text = release.tool.run("policies", *options, *arguments).out
    return objects.from_yaml(text)


def version_of(release: Release, kind: str) -> str:
    return policies.served_version(release.sandbox.api, kind) or need.skip(f"this Kubernetes has no {kind}")


def keep(release: Release, *options: str, flags: tuple[object, ...] = ()) -> None:
    """The first target must have its bundle."""
    version = version_of(release, policies.MUTATING_POLICY)
    documents = printed(release, "--only=keep", f"--api-version={version}", *options, flags=flags)
    # The last one to be created is the one that is awaited.
    policies.create(release.sandbox.api, reversed(documents))
    flag, name = release.targets[0]
    emptied = manifest_of(release.sandbox.get(KINDS[flag], name))
    wait.until(
        lambda: any(objects.bundles(replace(release.sandbox.api, emptied, "?dryRun=All"))),
        "the policy to act",
        30,
    )


def attempt(account: Account, kind: str, name: str, change: Object | list[Object]) -> Reply:
    """A dry run of a patch. A list is a JSON Patch."""
    style = "json" if isinstance(change, list) else "merge"
    where = path(kind, name, account.namespace) + "?dryRun=All"
    return account.api.request("PATCH", where, change, {"Content-Type": f"application/{style}-patch+json"})


def create_by_name(account: Account, item: Object) -> Reply:
    """A dry run of a server-side apply."""
    where = path(item["kind"], item["metadata"]["name"], account.namespace) + "?dryRun=All&fieldManager=thief"
    return account.api.request("PATCH", where, item, {"Content-Type": "application/apply-patch+yaml"})


def is_refused(reply: Reply) -> bool:
    """By a rule of the guard, and not by an error in its CEL or by something else."""
    return reply.status == 403 and "webhook-init's account may" in reply.json()["message"]


def guarded(release: Release, *flags: object, command: str = "refresh") -> Account:
    """An account with the printed permissions, under the printed guard. The first target must exist."""
    version_of(release, policies.VALIDATING_POLICY)
    account = release.printed_account(command, *flags)
    options = ("--only=guard", f"--service-account={account.name}")
    policies.create(release.sandbox.api, printed(release, *options, command=command, flags=flags))
    flag, name = release.targets[0]
    probe = {"metadata": {"finalizers": ["example.com/probe"]}}
    wait.until(lambda: not attempt(account, KINDS[flag], name, probe).ok, "the guard to act", 30)
    return account
