"""What a run was told while it went on, on its way into the recording's scenario."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import log
from .provenance import SCENARIO_KEY

LOST_KEY = "gnsslab:live_input_lost"
# By the scenario's key. More would not fit in a metadata file that can be read again.
MOST_ENTRIES = {"commands": 50_000, "states": 400_000}
_MOST_UNRECORDED = 10_000  # for a recording that begins later

Entry = tuple[str, str]  # a key, and one of its tables as JSON, which costs the collector nothing


class LiveInput:
    """The entries in the order of their arrival; or none, once any has been lost."""

    def __init__(self, is_recorded: bool = True) -> None:
        self.is_recorded, self.is_lost = is_recorded, False
        self.entries: list[Entry] = []
        self._counts = dict.fromkeys(MOST_ENTRIES, 0)

    def add(self, key: str, table: Mapping[str, Any]) -> None:
        if self.is_lost:
            return
        self._counts[key] += 1
        self.entries.append((key, json.dumps(table)))
        if self._counts[key] > (MOST_ENTRIES[key] if self.is_recorded else _MOST_UNRECORDED):
            self.entries, self.is_lost = [], True

    def since(self, first: int) -> dict[str, Any]:
        """Return, as JSON, what `extend` takes."""
        return {"first": first, "entries": self.entries[first:], "is_lost": self.is_lost}

    def extend(self, first: int, entries: Sequence[Sequence[str]], is_lost: bool) -> None:
        if not self.is_lost and (is_lost or first > len(self.entries)):
            self.entries, self.is_lost = [], True
            log.warning(
                "some live commands or states are lost or too many to store, so the metadata "
                "cannot make this run again; its samples and truth are whole"
            )
        if not self.is_lost:
            self.entries[first:] = [(key, text) for key, text in entries]

    def stored_in(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return SigMF's global object, with the entries after those that its scenario has."""
        if self.is_lost:
            return {**fields, LOST_KEY: True}
        if not self.entries or SCENARIO_KEY not in fields:
            return dict(fields)
        scenario = dict(fields[SCENARIO_KEY])
        for key in MOST_ENTRIES:
            added = [json.loads(text) for kind, text in self.entries if kind == key]
            scenario[key] = [*scenario.get(key, ()), *added]
        return {**fields, SCENARIO_KEY: scenario}
