"""What the README and docs/ show runs, and gives what they say."""

import re
from itertools import pairwise

import pytest

from support.companion import ROOT
from support.manual import run_page, tokens

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES)
def test_what_a_page_shows_runs(page, tmp_path, program):
    printed = run_page(ROOT / page, ROOT / "examples", tmp_path, program)
    print(printed)


def anchors(page):
    titles = [text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    parts = (part for token in tokens(ROOT / page) for part in token.children or ())
    targets = (part.attrGet("href") or part.attrGet("src") or "" for part in parts)
    return [target for target in targets if target and "://" not in target]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= set(links("README.md"))
