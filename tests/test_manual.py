"""Runs what the README and docs/ show. docs/architecture.md describes the marks that it obeys."""

import ast
import json
import re
import shlex
import shutil
import sys
from itertools import pairwise

import click
import pytest
from gnuradio.gnsslab.cli import gnsslab
from markdown_it import MarkdownIt

from support.commands import run
from support.companion import ROOT, offscreen, run_script

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
CHANGES_THE_MACHINE = r"(?m)^\s*(sudo|apt|conda|cmake|make|git|\./run)\b|\bpip (un)?install"
# The commands run as written, but for their length.
SHELL = """
set -e
python() { "$PYTHON" "$@"; }
gnsslab() {
  local words=()
  for word; do
    [[ ${#words[@]} != 0 && ${words[-1]} = --duration && $word =~ ^[1-9][0-9]*$ ]] && word=0.2
    words+=("$word")
  done
  [ "$1" != bench ] || words+=(--quick)
  python -m gnuradio.gnsslab "${words[@]}"
}
"""


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text("utf-8"))


def code_blocks(page):
    """Yield each block's language and text, and the marks just above it."""
    marks = {}
    for token in tokens(page):
        if token.type == "html_block":
            marks |= dict(re.findall(r"<!-- (\w+): (.*?) -->", token.content, re.DOTALL))
            if "run" in marks:
                yield "sh", marks.pop("run"), {}
        elif token.type in ("fence", "code_block"):
            has_commands = re.search(r"(?m)^gnsslab ", token.content)
            yield token.info or ("sh" if has_commands else "text"), token.content, marks
            marks = {}


def check_options(code):
    """For what cannot be run: see that each command and option exists."""
    for line in re.findall(r"(?m)^gnsslab (.*)", code.replace("\\\n", " ")):
        command, words = gnsslab, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        command.make_context("gnsslab", words)


@pytest.mark.parametrize("page", PAGES)
def test_what_a_page_shows_runs(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for language, code, marks in code_blocks(page):
        result = None
        if "file" in marks:
            (tmp_path / marks["file"]).write_text(code, "utf-8")
        elif language == "json":
            json.loads(code)
        elif "needs" in marks:
            (ast.parse if language == "python" else check_options)(code)
        elif language == "python":
            (tmp_path / "shown").write_text(code, "utf-8")
            result = run_script(tmp_path / "shown", tmp_path)
        elif language in ("sh", "bash"):
            assert not re.search(CHANGES_THE_MACHINE, code), f"mark this `needs`:\n{code}"
            environment = offscreen(tmp_path, PYTHON=sys.executable)
            result = run(["bash", "-c", SHELL + code], cwd=tmp_path, env=environment)
        assert not result or result.returncode == 0, f"{code}\n{result.stdout}\n{result.stderr}"


def anchors(page):
    titles = [text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    parts = (part for token in tokens(page) for part in token.children or ())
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
