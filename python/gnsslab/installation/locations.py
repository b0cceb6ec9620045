"""Where this copy of the module is, and where GNU Radio looks for it."""

import subprocess
import sys
from pathlib import Path

from ..core.errors import InputError

PACKAGE = Path(__file__).parents[1]
SITE_FOLDER = PACKAGE.parents[1]
EXAMPLES = PACKAGE / "examples"
BLOCK_FILES = "gnsslab_*.block.yml"

# Companion's own answer, since it differs between versions. The first line is the user's folder.
_ASK_COMPANION = """
from gnuradio import gr
from gnuradio.grc.core.Config import Config
config = Config.__new__(Config)
config._gr_prefs, config.install_prefix = gr.prefs(), gr.prefix()
print(config.hier_block_lib_dir, *config.block_paths, sep="\\n")
"""


def ask_python(code: str) -> str:
    """Return what a fresh interpreter prints. Raises InputError with its last line if it fails."""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd="/")
    if result.returncode:
        raise InputError(f"status {result.returncode}\n{result.stderr}".strip().splitlines()[-1])
    return result.stdout.strip()


def python_finds_this_copy() -> bool:
    code = "from importlib.util import find_spec; print(find_spec('gnuradio.gnsslab').origin)"
    try:
        return Path(ask_python(code)).resolve().parent == PACKAGE.resolve()
    except InputError:
        return False


def block_folders() -> tuple[Path, list[Path]]:
    """Return the user's folder of blocks, and all that Companion reads, in its order."""
    own, *searched = map(Path, ask_python(_ASK_COMPANION).splitlines())
    return own, searched


def unlike_blocks(folders: list[Path]) -> dict[str, Path | None]:
    """Return the definitions that Companion would miss, or take from another version."""
    loaded = {path.name: path for folder in folders for path in folder.rglob(BLOCK_FILES)}
    return {
        ours.name: theirs
        for ours in (PACKAGE / "grc").glob(BLOCK_FILES)
        if not (theirs := loaded.get(ours.name))
        or not theirs.exists()
        or theirs.read_bytes() != ours.read_bytes()
    }
