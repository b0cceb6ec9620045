"""Runs what a page of the manual shows. docs/architecture.md describes the marks that it obeys."""

import ast
import json
import re
import shlex
import shutil

import click
from gnuradio.gnsslab.cli import gnsslab
from markdown_it import MarkdownIt

from .commands import forked_python, run
from .companion import isolated_python, offscreen, run_script

OUTSIDE_PROGRAMS = ("gnss-sdr", "rnx2rtkp")
CHANGES_THE_MACHINE = r"(?m)^\s*(sudo|apt|conda|cmake|make|git|\./run)\b|\bpip (un)?install"
RADIO_ADDRESS = re.compile(r"\b(uhd|soapy):\w+=[\w.,=]+")
# The commands run as written, but for their length and the breadth of a search.
SHELL = """
set -e
gnsslab() {
  local words=()
  for word; do
    [[ ${#words[@]} != 0 && ${words[-1]} = --duration && $word =~ ^[1-9][0-9]*$ ]] && word=0.2
    words+=("$word")
  done
  [ "$1" != bench ] || words+=(--quick)
  [ "$1" != acquire ] || words=(acquire --dwell 0.02 "${words[@]:1}")
  [ "$1 $2" != "rdss decode" ] || words+=(--frequency-max 2000)
  python -m gnuradio.gnsslab "${words[@]}"
}
"""


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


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


def run_page(page, examples, folder, program, radio):
    """Run a page's blocks in turn, in that folder, and return what they print."""
    shutil.copytree(examples, folder / "examples")
    printed = ""
    for language, code, marks in code_blocks(page):
        result = bench = None
        if "needs" not in marks and (named := RADIO_ADDRESS.search(code)):
            bench = radio(named[1], lockstep=1)
            code = RADIO_ADDRESS.sub(bench.address, code)
        if "file" in marks:
            (folder / marks["file"]).write_text(code, "utf-8")
        elif language == "json":
            json.loads(code)
        elif "needs" in marks:
            (ast.parse if language == "python" else check_options)(code)
        elif language == "python":
            (folder / "shown").write_text(code, "utf-8")
            result = bench.python("shown") if bench else run_script(folder / "shown", folder)
        elif language in ("sh", "bash"):
            result = _run_commands(code, folder, program, bench)
        if result:
            assert result.returncode == 0, f"{code}\n{result.stdout}\n{result.stderr}"
            printed += result.stdout
    return printed


def _run_commands(code, folder, program, bench):
    assert not re.search(CHANGES_THE_MACHINE, code), f"mark this `needs`:\n{code}"
    commands = {name: [program(name)] for name in OUTSIDE_PROGRAMS if name in code.split()}
    python = isolated_python() if bench else forked_python()
    functions = "".join(
        f'{name}() {{ {shlex.join(words)} "$@"; }}\n'
        for name, words in (commands | {"python": python}).items()
    )
    environment = bench.environment() if bench else offscreen(folder)
    return run(["bash", "-c", functions + SHELL + code], cwd=folder, env=environment)
