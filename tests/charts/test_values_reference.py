"""The library's values.yaml is the reference for its values, so each needs a comment."""

import re

import yaml

from harness import ROOT

LIBRARY = ROOT / "charts/webhook-init"


def unexplained(text, node=None):
    """The keys with no comment on the line above. A block of keys needs none, as its members have theirs."""
    lines = text.splitlines()
    for key, value in (node or yaml.compose(text)).value:
        if isinstance(value, yaml.MappingNode) and not value.flow_style:
            yield from unexplained(text, value)
        elif not re.match(r" *# [^-]", lines[key.start_mark.line - 1]):
            yield key.value


def test_every_value_has_a_comment():
    assert list(unexplained((LIBRARY / "values.yaml").read_text())) == []


def test_a_value_without_a_comment_is_noticed():
    assert list(unexplained("# A.\na: 1\nb: {}\nc:\n  # D.\n  d: 1\n  e: []\n")) == ["b", "e"]


def test_the_manual_names_every_public_template():
    sources = "".join(file.read_text() for file in (LIBRARY / "templates").iterdir())
    templates = set(re.findall(r'define "webhook-init\.(\w+)"', sources))
    listed = set(re.findall(r"`(?:webhook-init\.)?(\w+)`", (ROOT / "docs/values.md").read_text()))
    assert templates and templates - listed == set()
