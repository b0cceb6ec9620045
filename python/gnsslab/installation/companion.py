"""Registers the blocks with GNU Radio Companion, and opens it."""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import InputError, log, writing_to
from . import locations
from .locations import BLOCK_FILES, EXAMPLES, PACKAGE, SITE_FOLDER


def set_registered(is_wanted: bool) -> None:
    """Copies, not links: Companion reports a link that an uninstall has left dangling."""
    try:
        own, searched = locations.block_folders()
    except InputError as error:
        raise InputError(f"Companion cannot be found ({error}); run `gnsslab doctor`") from None
    others = [folder for folder in searched if folder != own]
    with writing_to(own):
        for path in own.glob(BLOCK_FILES):
            path.unlink()
        for name, other in locations.unlike_blocks(others).items() if is_wanted else ():
            if other:
                log.warning("Companion will load '%s' from another version; remove it", other)
            else:
                own.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(PACKAGE / "grc" / name, own / name)


def open_companion(flowgraphs: Iterable[str]) -> None:
    """Replace this process with Companion, which runs flowgraphs with its own interpreter."""
    files = [_find_or_copy(name) for name in flowgraphs]
    set_registered(True)
    prefix = locations.ask_python("from gnuradio import gr; print(gr.prefix())")
    program = Path(prefix, "bin", "gnuradio-companion")
    if not program.exists():
        raise InputError("gnuradio-companion is not installed; run `gnsslab doctor`")
    environment = dict(os.environ)
    if not locations.python_finds_this_copy():
        folders = filter(None, [str(SITE_FOLDER), os.environ.get("PYTHONPATH")])
        environment["PYTHONPATH"] = os.pathsep.join(folders)
    os.execve(sys.executable, [sys.executable, *map(str, [program, *files])], environment)


def _find_or_copy(name: str) -> Path:
    if Path(name).is_file():
        return Path(name).absolute()
    examples = {path.stem: path for path in sorted(EXAMPLES.glob("*.grc"))}
    example = examples.get(name.removesuffix(".grc"))
    if not example:
        raise InputError(f"'{name}' is no file, nor one of the examples: {', '.join(examples)}")
    copy = Path.cwd() / example.name
    with writing_to(copy):
        return copy if copy.exists() else Path(shutil.copyfile(example, copy))
