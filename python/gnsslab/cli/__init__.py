"""The gnsslab command."""

import ast
import logging
import os
import signal
import sys
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from types import FrameType

import click

from ..core.errors import FlowgraphError, InputError, describe, log
from ..version import VERSION


class _Commands(click.Group):
    """A command lives in the module of its own name, which is imported only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_listed().commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _listed().format_commands(ctx, formatter)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f".{name}", __name__), name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise BrokenPipeError from None  # with its errno, click would make it status 1


def _listed() -> click.Group:
    """Return the commands' names and help, read without importing the engines' libraries."""
    commands = [
        click.Command(path.stem, help=ast.get_docstring(node))
        for path in sorted(Path(__file__).parent.glob("*.py"))
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.FunctionDef) and node.name == path.stem
    ]
    return click.Group(commands=commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="gnsslab")
def gnsslab() -> None:
    """A GNSS signal test bench, for files and cabled or shielded set-ups."""


def _interrupt(number: int, frame: FrameType | None) -> None:
    print(f"\ngnsslab: stopped by {signal.Signals(number).name}", file=sys.stderr)
    sys.exit(128 + number)


class _AboveProgress(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm = sys.modules.get("tqdm")  # imported only by commands that show a bar
        with tqdm.tqdm.external_write_mode(sys.stderr) if tqdm else nullcontext():
            super().emit(record)


def main() -> None:
    # Before NumPy loads. Its idle threads would spin for 2**28 cycles, on cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    handler = _AboveProgress()
    handler.setFormatter(logging.Formatter("gnsslab: warning: %(message)s"))
    log.addHandler(handler)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        gnsslab(sys.argv[1:] or ["--help"], prog_name="gnsslab", standalone_mode=False)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it at exit
        if isinstance(error, BrokenPipeError):
            sys.exit(128 + signal.SIGPIPE)
        print(f"gnsslab: error: {error}", file=sys.stderr)
        sys.exit(2)
    except FlowgraphError as error:
        sys.exit(str(error))
    except ImportError as error:
        sys.exit(f"gnsslab: error: {describe(error)}; `gnsslab doctor` says how to mend that")
    except (InputError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else error
        print(f"gnsslab: error: {message}", file=sys.stderr)
        sys.exit(2)
