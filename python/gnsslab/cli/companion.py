"""gnsslab companion."""

import os
import shutil
import sys
from pathlib import Path

import click

from ..core.errors import InputError, log
from . import installation
from .installation import BLOCK_FILES, EXAMPLES, PACKAGE


@click.command()
@click.argument("flowgraphs", nargs=-1, metavar="[FLOWGRAPH]...")
@click.option("--register", is_flag=True, help="Only register the blocks: open no window.")
@click.option("--unregister", is_flag=True, help="Take the blocks out of Companion again.")
def companion(flowgraphs: tuple[str, ...], register: bool, unregister: bool) -> None:
    """Register the blocks with GNU Radio Companion, and open it with this Python.

    FLOWGRAPH is a .grc file, or an example's name, such as b1_live. An example is copied into the
    current folder first, unless it is there already.
    """
    if register + unregister + bool(flowgraphs) > 1:
        raise click.UsageError("give only one of --register, --unregister and flowgraphs")
    try:
        own, searched = installation.block_folders()
        program = installation.companion_program()
    except InputError as error:
        raise InputError(f"Companion cannot be found ({error}); run `gnsslab doctor`") from None
    try:
        files = [_find_or_copy(name) for name in flowgraphs]
        for path in own.glob(BLOCK_FILES):
            path.unlink()
        if not unregister:
            _register(own, [folder for folder in searched if folder != own])
    except OSError as error:
        raise InputError(f"'{error.filename}' cannot be written: {error.strerror}") from None
    if register or unregister:
        return
    if not program:
        raise InputError("gnuradio-companion is not installed; run `gnsslab doctor`")
    # Companion runs flowgraphs with its own interpreter, so that must be ours.
    os.execve(
        sys.executable, [sys.executable, *map(str, [program, *files])], installation.environment()
    )


def _register(own: Path, others: list[Path]) -> None:
    """Copies, not links: Companion reports a link that an uninstall has left dangling."""
    for name, other in installation.unlike_blocks(others).items():
        if other:
            log.warning("Companion will load '%s' from another version; remove it", other)
        else:
            own.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(PACKAGE / "grc" / name, own / name)


def _find_or_copy(name: str) -> Path:
    if Path(name).is_file():
        return Path(name).absolute()
    examples = {path.stem: path for path in sorted(EXAMPLES.glob("*.grc"))}
    example = examples.get(name.removesuffix(".grc"))
    if not example:
        raise InputError(f"'{name}' is no file, nor one of the examples: {', '.join(examples)}")
    copy = Path.cwd() / example.name
    return copy if copy.exists() else Path(shutil.copyfile(example, copy))
