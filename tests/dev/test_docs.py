"""Keeps the manual's links, its index and its list of reason codes true."""

import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])


def prose(page):
    """The page without its fenced blocks, where `#` starts a comment and not a heading."""
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from headings. A repeated one gets -1, -2 and so on."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    texts = (re.sub(r"\]\([^)]*\)", "", heading) for heading in headings)
    counts = Counter(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts)
    return {f"{name}-{index}" if index else name for name, count in counts.items() for index in range(count)}


def relative_links(page):
    """Each as (file, anchor)."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\(([^)\s]+)\)", text):
        if not re.match(r"[a-z]+:", link):
            name, _, anchor = link.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def broken_links(page):
    return [
        (file.name, anchor)
        for file, anchor in relative_links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    assert broken_links(page) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# Helm's `genCA`\n## Twice\n## Twice\n```sh\n# comment\n[a](in-a-block.md)\n```\n"
        "[a](#helms-genca) [a](page.md#twice-1) [a](https://example.com/a) `[a](in-code.md)`\n"
        "[a](absent.md) [`a`](#comment)\n"
    )
    assert broken_links(page) == [("absent.md", ""), ("page.md", "comment")]


def test_the_readme_lists_every_page():
    listed = {file for file, _ in relative_links(ROOT / "README.md")}
    assert set(DOCS.rglob("*.md")) - listed == set()


def test_the_manual_lists_exactly_the_codes_of_the_source():
    header = (ROOT / "src/base/reason.hpp").read_text()
    codes = re.findall(r'constexpr Reason \w+\{\s*"(\w+)"', header)
    assert len(codes) == header.count("constexpr Reason ") > 0
    section = prose(DOCS / "troubleshooting.md").split("\n## Reason codes\n")[1]
    listed = re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)
    assert sorted(listed) == sorted(codes)
