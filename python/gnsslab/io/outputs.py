"""Takes a name for a new recording, with no harm to another run, an input or a capture."""

import errno
import fcntl
import glob
import json
import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ..core.cancellation import check_cancelled
from ..core.errors import InputError, log
from ..core.files import (
    POLL_S,
    SIGMF_SUFFIXES,
    check_writable,
    is_special_file,
    refuse_overwrite,
    refuse_standard_stream,
)
from .provenance import COMPUTED_KEYS
from .segments import RX_TIME_KEY

SIZE_KEY = "gnsslab:data_bytes"
# Every other file of ours that describes the recording of its name.
SIDE_SUFFIXES = (
    *(".truth.csv", ".truth.obs", ".truth.nav", ".track.csv", ".track.nmea"),
    *(".verify.md", ".verify.png", ".score.md", ".score.png"),
)


def refuse_several_outputs(stem: str) -> None:
    """Tell a user who has left the output's part out of a recording's name."""
    path = Path(stem)
    found = sorted(path.parent.glob(f"{glob.escape(path.name)}.*.sigmf-meta"))
    if found and not Path(f"{stem}.sigmf-meta").exists():
        names = " or ".join(f"'{one.with_suffix('')}'" for one in found)
        raise InputError(f"the recording '{stem}' does not exist; give {names}")


class RecordingName:
    """One writer at a time holds a name, in any process, by a lock on the samples' file."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        refuse_standard_stream(name)
        self.stem = os.path.expanduser(name)  # noqa: PTH111 (a Path would hide a trailing slash)
        for suffix in SIGMF_SUFFIXES:
            self.stem = self.stem.removesuffix(suffix)
        if self.stem.rpartition("/")[2] in ("", ".", ".."):
            raise InputError(f"the recording '{name}' has no name; give one, as in out/sky")
        self.data_path, self.meta_path = map(self.path, SIGMF_SUFFIXES)
        self._held: FileIO | None = None
        self._is_placeholder = False

    def path(self, suffix: str) -> Path:
        return Path(self.stem + suffix)

    def of_output(self, output: str | None) -> str:
        return self.stem if output is None else f"{self.stem}.{output}"

    def of_outputs(self, outputs: list[str]) -> list[str]:
        """Return the stems of a new run's recordings. It has one if it names no outputs."""
        if outputs and self.meta_path.exists():
            log.warning(
                "'%s' stays as an earlier run left it; for this run, name '%s'",
                *(self.stem, self.of_output(outputs[0])),
            )
        return [*map(self.of_output, outputs)] or [self.stem]

    def check(self, inputs: Iterable[str | Path | None]) -> None:
        folder = self.data_path.parent
        if not folder.is_dir():
            raise InputError(f"the folder '{folder}' does not exist; create it, or write elsewhere")
        for path in (self.data_path, self.meta_path, self.path(".truth.csv")):
            check_writable(path)
        refuse_overwrite(map(self.path, SIGMF_SUFFIXES + SIDE_SUFFIXES), inputs)

    def is_replaceable(self) -> bool:
        """Tell whether what is there was computed, and so can be made again."""
        try:
            metadata = json.loads(self.meta_path.read_bytes())
            is_received = any(RX_TIME_KEY in capture for capture in metadata["captures"])
            is_computed = any(key in metadata["global"] for key in COMPUTED_KEYS)
            size = self.data_path.stat().st_size if self.data_path.is_file() else 0
            # Another program may have recorded over the samples, and left the metadata.
            is_intact = size in (0, metadata["global"].get(SIZE_KEY, size))
            return is_computed and is_intact and not is_received
        except (KeyError, OSError, RecursionError, TypeError, ValueError):
            return False

    def claim(self) -> None:
        """Lock the name, and leave what is there as it is."""
        if self._held is None and not is_special_file(self.data_path):
            is_new = not os.path.lexists(self.data_path)
            self._held, self._is_placeholder = _locked(self.data_path), is_new

    def open(self, replace: bool, keep: bool) -> FileIO:
        """Return the samples' file, to append to. With `replace`, it is the name's only file.

        Without `keep`, it serves only as the lock, and goes with that.
        """
        self.claim()
        if replace:
            self._clear()
        self._is_placeholder = self._held is not None and not keep
        self._held = self._held or _open_pipe(self.data_path)
        return self._held

    def release(self) -> None:
        if self._held:
            if self._is_placeholder:
                self.data_path.unlink(missing_ok=True)
            _lock(self._held, fcntl.LOCK_UN)  # a forked child may share the descriptor
            self._held.close()
            self._held = None

    def _clear(self) -> None:
        suffixes = SIGMF_SUFFIXES + SIDE_SUFFIXES
        filled = [end for end in suffixes if self.path(end).is_file()]
        filled = [end for end in filled if self.path(end).stat().st_size]
        is_spent = filled == [".sigmf-meta"] and not self._is_placeholder  # of an empty recording
        if filled and not is_spent and not self.is_replaceable():
            self._move_aside(filled)
        for path in map(self.path, SIDE_SUFFIXES):
            if path.is_file():
                path.unlink()
        if self._held:
            self._held.truncate(0)
            self._held.seek(0)

    def _move_aside(self, suffixes: list[str]) -> None:
        stem = next(
            stem
            for stem in (f"{self.stem}.kept{n}" for n in count(1))
            if not any(os.path.lexists(stem + end) for end in SIGMF_SUFFIXES + SIDE_SUFFIXES)
        )
        for end in suffixes:
            self.path(end).rename(stem + end)
        log.warning(
            "'%s' is not a simulation, so it is kept as '%s'%s",
            *(self.path(suffixes[0]), stem + suffixes[0]),
            ", with the files beside it" * (len(suffixes) > 1),
        )
        if self._held and ".sigmf-data" in suffixes:
            with self._held:
                self._held = _locked(self.data_path)


def _locked(path: Path) -> FileIO:
    file = FileIO(path, "a+")
    if not _lock(file, fcntl.LOCK_EX):
        with file:
            use = "played" if _lock(file, fcntl.LOCK_SH) else "written by another run or block"
        raise InputError(f"'{path}' is being {use}; record under another name")
    if not (path.exists() and os.path.samestat(path.stat(), os.fstat(file.fileno()))):
        file.close()  # the last holder moved it away meanwhile
        return _locked(path)
    return file


def _lock(file: FileIO | BinaryIO, kind: int) -> bool:
    with suppress(OSError):  # some network file systems have no locks
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def _open_pipe(path: Path) -> FileIO:
    """Open a device, or wait for a FIFO's reader, in a way that can be cancelled."""
    while True:
        try:
            return FileIO(os.open(path, os.O_WRONLY | os.O_NONBLOCK), "w")
        except OSError as error:
            if error.errno != errno.ENXIO or not stat.S_ISFIFO(path.stat().st_mode):
                raise
        check_cancelled()
        time.sleep(POLL_S)


def hold_for_playing(path: Path) -> BinaryIO:
    """Until the file that this returns is closed, no recording replaces it, in any process."""
    try:
        held = path.open("rb")
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}") from None
    _lock(held, fcntl.LOCK_SH)
    return held
