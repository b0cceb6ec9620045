"""A SigMF metadata file that grows with its recording, and is valid whenever it is read."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.files import replace_text

Entry = Mapping[str, Any]
_BETWEEN, _END = '],\n"annotations": [', "]}\n"


class MetadataFile:
    """Entries are added in place, since writing it all for each would take ever longer."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._captures = self._annotations = 0  # how many it holds
        self._captures_end = self._room = self._annotations_end = 0  # in bytes

    def replace(
        self, fields: Entry, captures: Sequence[Entry], annotations: Sequence[Entry]
    ) -> None:
        """Write it all in one step, with room for as many captures again."""
        head = f'{{"global": {json.dumps(fields, indent=2)},\n"captures": [{_listed(captures, 0)}'
        room = len(head)
        text = head + " " * room + _BETWEEN + _listed(annotations, 0)
        replace_text(self._path, text + _END)
        self._captures, self._annotations = len(captures), len(annotations)
        self._captures_end, self._room, self._annotations_end = len(head), room, len(text)

    def extend(
        self, fields: Entry, captures: Sequence[Entry], annotations: Sequence[Entry]
    ) -> None:
        """Add the entries that those lists have gained."""
        more = _listed(captures[self._captures :], self._captures)
        if len(more) > self._room:
            self.replace(fields, captures, annotations)
        elif more:
            self._write_at(self._captures_end, more)
            self._captures_end, self._room = self._captures_end + len(more), self._room - len(more)
            self._captures = len(captures)
        if more := _listed(annotations[self._annotations :], self._annotations):
            try:
                self._write_at(self._annotations_end, more + _END)
            except BaseException:
                with suppress(OSError):
                    self._write_at(self._annotations_end, _END)
                    os.truncate(self._path, self._annotations_end + len(_END))
                raise
            self._annotations_end, self._annotations = (
                self._annotations_end + len(more),
                len(annotations),
            )

    def finish(
        self, fields: Entry, captures: Sequence[Entry], annotations: Sequence[Entry]
    ) -> None:
        whole = {"global": fields, "captures": captures, "annotations": annotations}
        try:
            replace_text(self._path, json.dumps(whole, indent=2) + "\n")
        except OSError:  # a full disk has no room for a second copy, but the first has some
            text = json.dumps(whole) + "\n"
            if len(text) > (size := self._path.stat().st_size):
                raise
            self._write_at(0, text.ljust(size))

    def _write_at(self, offset: int, text: str) -> None:
        with self._path.open("r+b") as file:
            file.seek(offset)
            file.write(text.encode())


def _listed(entries: Iterable[Entry], held: int) -> str:
    """The text is ASCII, so its length is its size."""
    return "".join(f"{',' * (n > 0)}\n{json.dumps(one)}" for n, one in enumerate(entries, held))
