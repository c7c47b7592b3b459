"""What `webhook-init rbac` prints, and the proof that none of it is spare."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml

from harness.api import APISERVICE, CRD, MUTATING, VALIDATING, Object

if TYPE_CHECKING:
    from hook_release import Release

# Nearly every command is preceded by `rbac`, and libyaml reads its output ten times as fast.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TARGET_RESOURCES = {kind.lower() + "s" for kind in (VALIDATING, MUTATING, CRD, APISERVICE)}
REVOCATIONS = "webhook-init-revocations"


class Grant(NamedTuple):
    """One verb of one rule."""

    resource: str
    verb: str
    names: list[str]


def printed(
    release: Release, command: str, *flags: object, name: str = "any", named: bool = True, **options: Any
) -> list[Object]:
    """The roles and bindings that let the ServiceAccount `name` run this command."""
    arguments = [*release.arguments(command, *flags, named=named), "--namespace", release.sandbox.namespace]
    text = release.tool.run("rbac", "--service-account", name, *arguments, **options).out
    return [document for document in yaml.load_all(text, _LOADER) if document]


def grants(documents: list[Object]) -> list[Grant]:
    rules = [rule for document in documents for rule in document.get("rules", [])]
    return [_grant(rule, verb) for rule in rules for verb in rule["verbs"]]


def withhold(documents: list[Object], withheld: Collection[Grant]) -> None:
    for role in (document for document in documents if "rules" in document):
        for rule in role["rules"]:
            rule["verbs"] = [verb for verb in rule["verbs"] if _grant(rule, verb) not in withheld]
        role["rules"] = [rule for rule in role["rules"] if rule["verbs"]]


def assert_each_verb_is_needed(
    release: Release, command: str, *flags: object, prepare: Callable[[], object] = lambda: None
) -> list[Grant]:
    """Runs the command once without each printed verb, and returns them. `prepare` precedes each run."""
    needed = [grant for grant in grants(printed(release, command, *flags)) if not _is_optional(grant, flags)]
    assert needed
    for grant in needed:
        prepare()
        account = release.printed_account(command, *flags, without=[grant])
        error = release.command(command, *flags, account=account, expect=1).err.splitlines()[-1]
        assert f'resources: ["{grant.resource}"]' in error, (grant, error)
        assert f'verbs: ["{grant.verb}"]' in error, (grant, error)
    return needed


def _is_optional(grant: Grant, flags: Collection[object]) -> bool:
    """Whether a command can succeed without it. The tests of each feature use these verbs."""
    if grant.verb == "list" and grant.resource in _TARGET_RESOURCES:
        return not any(str(flag).startswith("--selector") for flag in flags)
    if grant.resource == "services":
        return grant.verb == "list"
    return "admissionpolic" in grant.resource or grant.resource in (
        "events",
        "configmaps",
        "namespaces",
        "repairs",
    )


def _grant(rule: Object, verb: str) -> Grant:
    return Grant(rule["resources"][0], verb, rule.get("resourceNames", []))
