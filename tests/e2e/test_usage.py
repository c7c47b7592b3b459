"""Wrong flags, and the examples in --help."""

import re
import shlex

import pytest
from namespaces import in_pod

from harness import objects
from harness.api import VALIDATING

COMMANDS = [
    "run",
    "refresh",
    "status",
    "rbac",
    "policies",
    "manifests",
    "convert",
    "uninstall",
    "create",
    "patch",
    "version",
]

# One for each stage that can refuse. The first flag of each is the one that the message must name.
WRONG = [
    "run --no-such-flag",
    "run --log-level loud",
    "run --timeout 0s",
    "run --validity soon",
    "refresh --restart hook --force",
    "status --probe localhost",
]


def test_wrong_flags_exit_2_before_anything_is_touched(tool, sandbox, proxy, tmp_path):
    account = sandbox.account().via(proxy.endpoint)
    outcomes = {}
    for line in WRONG:
        proxy.reset()
        directory = tmp_path / str(len(outcomes))
        result = tool.run(
            *line.split(), "--service=hook", "--cert-dir", directory, account=account, expect=None
        )
        named = line.split()[1] in result.err
        outcomes[line] = (result.code, named, result.out, proxy.connections, directory.exists())
    assert outcomes == dict.fromkeys(WRONG, (2, True, "", 0, False))


@pytest.mark.parametrize(
    ("line", "hint"),
    [("", "Usage"), ("renew", "--help"), ("run", "--cert-dir"), ("rbac run", "--service-account")],
)
def test_an_incomplete_command_exits_2_with_a_hint(tool, line, hint):
    assert hint in tool.run(*line.split(), expect=2).err


@pytest.mark.parametrize(
    ("before", "command", "after"),
    [
        ("--dry-run", "run", "--cert-dir certs"),
        ("--cert-dir status --no-secret --dry-run", "run", ""),
        ("--force", "refresh", "--dry-run --cert-dir certs"),
        ("--ignore-missing", "rbac", "--service-account run --service hook --validating hook"),
        ("--patch-mutating", "patch", "--help"),
    ],
)
def test_flags_may_come_before_the_command(tool, tmp_path, before, command, after):
    usual = tool.run(command, *before.split(), *after.split(), cwd=tmp_path)
    early = tool.run(*before.split(), command, *after.split(), cwd=tmp_path)
    assert (early.out, early.err.count("\n")) == (usual.out, usual.err.count("\n"))
    assert early.out or "dry run" in early.err
    assert not (tmp_path / "certs").exists() and not (tmp_path / "status").exists()


def test_a_command_that_reads_as_a_flags_value_gets_one_line(tool):
    [line] = tool.run("--dryrun", "run", expect=2).err.splitlines()
    assert "put it before the flags" in line


def examples(text):
    return [shlex.split(line) for line in re.findall(r"^ +webhook-init (.*)$", text, re.MULTILINE)]


def test_the_example_in_each_commands_help_works(tool, sandbox, api):
    entry = sandbox.webhook(sandbox.client(service="webhook"))
    sandbox.create(objects.new(VALIDATING, "webhook", webhooks=[entry]))
    overview = examples(tool.run("--help").out)
    tool.run(*overview[0])
    (tool.home / "install.yaml").write_text("kind: ConfigMap\n")
    try:
        for command in COMMANDS:
            [example] = examples(tool.run(command, "--help").out)
            assert example[0] == command
            assert example in overview
            tool.run(*example, under=in_pod(sandbox.admin), env=sandbox.admin.pod_environment)
    finally:
        api.delete("Secret", "admission", "default")
