"""Sphinx's settings for `./run docs`. The README is the site's front page and its contents."""

import re
import shutil
import sys
from pathlib import Path
from typing import Any

from gnuradio import gnsslab
from pygments.lexers.special import TextLexer

sys.path.insert(0, str(Path(__file__).parent))
from reference import expand

project = html_title = "gr-gnsslab"
release = gnsslab.__version__
extensions = ["myst_parser"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**"]
exclude_patterns = [".*", "build"]
myst_heading_anchors = 4  # the anchors that a git host makes
smartquotes = False  # they would turn an option's -- into a dash
highlight_language = "none"
html_theme = "furo"
html_show_copyright = html_copy_source = html_use_index = False
html_static_path = ["manual.css"]
html_css_files = ["manual.css"]


def _sidebar(readme: str) -> str:
    """Return a hidden table of contents for each heading under the README's `Manual`."""
    parts = readme.partition("\n## Manual\n")[2].split("\n### ")[1:]
    trees = []
    for part in parts:
        caption = part.partition("\n")[0]
        pages = "\n".join(re.findall(r"(?m)^\| \[.*?\]\((.*?)\.md\)", part))
        trees.append(f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n")
    return "".join(trees)


def _complete(app: Any, name: str, source: list[str]) -> None:
    source[0] = source[0] + _sidebar(source[0]) if name == root_doc else expand(source[0])


def _add_index(app: Any, error: Exception | None) -> None:
    if not error:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", _complete)
    app.connect("build-finished", _add_index)
