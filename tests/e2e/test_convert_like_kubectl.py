"""Generated YAML means the same to kubectl before and after `convert` has rewritten it."""

import json
import random
import subprocess

import pytest
from operator_manifests import INJECT, operator, run_convert, text_of

from harness import need

WORDS = """
    a y Y yes No nO on OFF true True tRue null Null ~ 0 -0 12 +12 -12 1_000 0644 0o17 089 0x1F -0x1f 0b101
    -0b11 0x 0b2 1e3 1E-3 1. .5 -.5 1.10 1.5e+300 1e400 1__0.5 . + +a 12:30 1.2.3 2001-01-02
    2001-01-02T03:04:05Z = a#b a:b 9223372036854775807 9223372036854775808 123456789012345678901234567890
    infinity nan é 😀 /a/b a\\b
"""
SCALARS = WORDS.split()
OTHER_VALUES = [
    "",
    "two words",
    "'it''s'",
    "'no'",
    '"é it\\\'s"',
    '"\\t\\u00e9\\N\\_\\x41/ \\U0001F600"',
    "!!str 12",
    "!!int '12'",
    "!!float 1",
    "!!binary aGk=",
    "!custom 12",
    "! 12",
    "[]",
    "{}",
]
KEYS = ["a", "b", "c", "on", "12", "1.5", "0x10", "'<<'", '"a"', "é", "openAPIV3Schema"]
BLOCK_HEADERS = ["|", "|-", "|+", ">", ">-", ">+"]


class Generator:
    def __init__(self, seed):
        self.dice, self.maps = random.Random(seed), []

    def flow(self, depth):
        shape = self.dice.randrange(3) if depth else 0
        if shape == 0:
            return self.dice.choice([each for each in SCALARS if ":" not in each])
        items = [self.flow(depth - 1) for _ in range(self.dice.randrange(3))]
        if shape == 1:
            return f"[{', '.join(items)}]"
        return "{" + ", ".join(f"{key}: {item}" for key, item in zip(KEYS, items, strict=False)) + "}"

    def value(self, indent, depth):
        """What follows a colon or a dash."""
        inner = " " * (indent + self.dice.choice([1, 2, 2, 4]))
        match self.dice.randrange(9 if depth else 5):
            case 0 | 1:
                return f" {self.dice.choice(SCALARS + OTHER_VALUES)}{self.dice.choice(['', ' # note'])}\n"
            case 2:
                return f" {self.flow(2)}\n"
            case 3:
                header, end = self.dice.choice(BLOCK_HEADERS), self.dice.choice(["", "\n", "# note\n"])
                return f" {header}\n{inner}one\n\n{inner}  # two\n{inner}three: é\n{end}"
            case 4:
                return f" *{self.dice.choice(self.maps)}\n" if self.maps else f" two\n{inner}lines\n"
            case 5:
                return "\n" + "".join(f"{inner}-{self.value(len(inner), depth - 1)}" for _ in range(2))
            case 6 if self.dice.random() < 0.4:
                body = self.mapping(len(inner), depth - 1)
                self.maps.append(f"m{len(self.maps)}")
                return f" &{self.maps[-1]}\n{body}"
        return "\n" + self.mapping(len(inner), depth - 1)

    def mapping(self, indent, depth):
        lines = []
        for key in self.dice.choices(KEYS, k=self.dice.randint(1, 4)):
            lines.append(f"{' ' * indent}{key}:{self.value(indent, depth)}")
            if self.dice.random() < 0.15:
                parents = [f"*{each}" for each in self.maps[-2:]] + ["{a: merged, b: merged}"]
                lines.append(f"{' ' * indent}<<: [{', '.join(parents)}]\n")
        return "".join(lines)


def document(seed):
    return (
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
        f"metadata:\n  name: n{seed}\n  annotations: {{{INJECT}: demo/serving, kept: a}}\n"
        f"spec:\n{Generator(seed).mapping(2, 4)}"
    )


def read_by_kubectl(data, path):
    """The specs by name. Removing an annotation locally is a way to make it print what it has read."""
    path.write_bytes(data)
    command = [need.program("kubectl"), "annotate", "--local", "-f", path, "-o", "json", f"{INJECT}-"]
    text = subprocess.check_output(command, env={"KUBECONFIG": "/dev/null"}, text=True)
    items = json.loads("[" + text.replace("}\n{\n", "},\n{\n") + "]")
    return {each["metadata"]["name"]: each["spec"] for each in items if each["kind"].startswith("Custom")}


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("---\n", "---\n\ufeff").encode(),
        lambda text: text.replace("😀", "a").encode("cp1252"),
    ],
    ids=["UTF-8", "Notepad", "PowerShell", "joined files", "Windows-1252"],
)
def test_an_edited_document_means_to_kubectl_what_it_did_before(tool, tmp_path, save):
    seeds = range(500)
    head = text_of(operator()).removeprefix("---\n")
    saved = save("---\n".join([head, *map(document, seeds)]).removesuffix("\n"))
    converted = run_convert(tool, saved, "--policies=false").out
    assert INJECT not in converted
    before = read_by_kubectl(saved, tmp_path / "before.yaml")
    after = read_by_kubectl(converted.encode(), tmp_path / "after.yaml")
    for seed in seeds:
        # As text, since in Python 1 equals True.
        assert json.dumps(after[f"n{seed}"]) == json.dumps(before[f"n{seed}"]), document(seed)
