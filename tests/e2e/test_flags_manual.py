"""The manual and each command's --help list the same flags."""

import re

from harness import ROOT

# docs/commands.md leaves the flags of these commands to another page.
ELSEWHERE = dict.fromkeys(["create", "patch", "version"], "migrating.md")


def page(name):
    return (ROOT / "docs" / name).read_text()


def flags_in_tables(name):
    return set(re.findall(r"`(--[a-z-]+)", "".join(re.findall(r"^\|.*", page(name), re.MULTILINE))))


def flags_by_command(tool):
    commands = re.findall(r"^  ([a-z-]+)  +\S", tool.run("--help").out, re.MULTILINE)
    assert {"run", *ELSEWHERE} <= set(commands)
    return {
        command: set(re.findall(r"^  (?:-n,)?(--[a-z-]+)", tool.run(command, "--help").out, re.MULTILINE))
        for command in commands
    }


def test_every_command_and_flag_is_in_the_manual(tool):
    for command, flags in flags_by_command(tool).items():
        name = ELSEWHERE.get(command, "commands.md")
        assert f"`{command}`" in page("commands.md")
        assert name == "commands.md" or f"]({name})" in page("commands.md")
        assert flags, f"found no flags in `{command} --help`"
        assert flags - {"--help"} - flags_in_tables(name) == set(), f"docs/{name} lacks flags of `{command}`"


def test_the_manual_lists_no_flag_that_is_gone(tool):
    assert flags_in_tables("commands.md") - set().union(*flags_by_command(tool).values()) == set()
