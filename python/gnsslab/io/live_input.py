"""What a run was told while it went on, on its way into the recording's scenario.

A metadata file can grow only by annotations, so until the recording is closed each entry is one
of those. Whoever reads the file then, as after a crash, finds them in the scenario all the same.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import log
from .provenance import SCENARIO_KEY

LOST_KEY = "gnsslab:live_input_lost"
_ENTRY_KEY = "gnsslab:live_input"
# By the scenario's key. More would not fit in a metadata file that can be read again.
MOST_ENTRIES = {"commands": 50_000, "states": 400_000}
_MOST_UNRECORDED = 10_000  # for a recording that begins later
_LOST = json.dumps(None)


class LiveInput:
    """A source's entries in the order of their arrival, or none once there are too many.

    Each is JSON text, which costs the garbage collector nothing.
    """

    def __init__(self) -> None:
        self.is_recorded = False
        self.entries: list[str] = []
        self.count = 0
        self._counts = dict.fromkeys(MOST_ENTRIES, 0)

    def add(self, key: str, table: Mapping[str, Any]) -> None:
        if len(self.entries) == self.count:
            self.entries.append(json.dumps([key, table]))
            self.count += 1
            self._counts[key] += 1
            if self._counts[key] > (MOST_ENTRIES[key] if self.is_recorded else _MOST_UNRECORDED):
                self.entries = []

    def since(self, first: int) -> tuple[int, list[str]]:
        """Return where the entries from `first` on end, and those of them that are held."""
        end = self.count
        return end, self.entries[first:end]


class LiveNotes:
    """Turns what `LiveInput.since` returns into annotations. Entries may be repeated, or lost."""

    def __init__(self) -> None:
        self._count: int | None = 0

    def take(self, end: int, entries: Sequence[str], sample: int) -> list[dict[str, Any]]:
        if self._count is None or end <= self._count:
            return []
        if end - len(entries) > self._count:
            self._count, entries = None, [_LOST]
            log.warning(
                "some live commands or states are lost or too many to store, so the metadata "
                "cannot make this run again; its samples and truth are whole"
            )
        else:
            self._count, entries = end, entries[self._count - end :]
        return [{"core:sample_start": sample, _ENTRY_KEY: entry} for entry in entries]


def is_live_input(annotation: Mapping[str, Any]) -> bool:
    return _ENTRY_KEY in annotation


def with_live_input(
    fields: Mapping[str, Any], annotations: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """Return SigMF's global object, with those entries after the ones that its scenario has."""
    texts = [note[_ENTRY_KEY] for note in annotations if is_live_input(note)]
    if _LOST in texts:
        return {**fields, LOST_KEY: True}
    if not texts or SCENARIO_KEY not in fields:
        return dict(fields)
    scenario = {**fields[SCENARIO_KEY]}
    lists = {key: [*scenario.get(key, ())] for key in MOST_ENTRIES}
    for key, table in map(json.loads, texts):
        lists[key].append(table)
    return {**fields, SCENARIO_KEY: scenario | lists}
