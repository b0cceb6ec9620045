"""What the live view has been told. Message handlers write it, and Qt's thread reads it."""

import time
from typing import Any, NamedTuple

import pmt

from ...core import values
from ...geometry.motion import Place
from ..runtime.messages import from_dict

_MOST_TRACK_POINTS = 2000
_MARGIN_KEPT_S = 1.5  # each block reports once a second
COUNTS = ("clipped_samples", "underruns", "late_bursts")


class Level(NamedTuple):
    signal: str
    satellite: str
    azimuth_deg: float = 0
    elevation_deg: float = 0
    true_dbhz: float | None = None
    acquired_dbhz: float | None = None
    is_searched: bool = False


class Fix(NamedTuple):
    time_s: float
    place: Place


class Satellites:
    """The latest epoch of the truth, and the latest search for each signal of each satellite."""

    def __init__(self) -> None:
        self._rows: Any = None  # left as a PMT, as most epochs are never shown
        self._truth: dict[tuple[str, str], Level] = {}
        self._results: dict[tuple[str, str], float | None] = {}

    @property
    def has_truth(self) -> bool:
        return self._rows is not None

    def take_epoch(self, message: Any) -> None:
        rows = _entry(message, "signals")
        if not pmt.is_vector(rows):
            raise KeyError("signals")
        self._rows = rows

    def take_result(self, message: Any) -> None:
        result = from_dict(message)
        found = values.number("cn0_dbhz", result["cn0_dbhz"]) if result["detected"] else None
        self._results[str(result["signal"]), str(result["satellite"])] = found

    def read_epoch(self) -> None:
        """Echoes are left out. Of a signal that several outputs have, the first one's counts."""
        if (vector := self._rows) is not None:
            rows = (from_dict(pmt.vector_ref(vector, n)) for n in range(pmt.length(vector)))
            levels = [_true_level(row) for row in rows if not row.get("path")]
            self._truth = {(level.signal, level.satellite): level for level in reversed(levels)}

    def levels(self) -> list[Level]:
        results = self._results.copy()
        found = {key: Level(*key) for key, level in results.items() if level is not None}
        return [
            level._replace(is_searched=key in results, acquired_dbhz=results.get(key))
            for key, level in sorted((found | self._truth).items())
        ]


class Track:
    """Where the antenna has been. A long track keeps every second point, then every fourth..."""

    def __init__(self) -> None:
        self.last_two: tuple[Fix, ...] = ()
        self._kept: list[Place] = []
        self._epochs, self._stride = 0, 1

    def take_epoch(self, message: Any) -> None:
        position = _entry(message, "position")
        if pmt.is_null(position):
            return
        fix = Fix(
            values.number("time_s", pmt.to_python(_entry(message, "time_s"))),
            Place(*(values.number("position", one) for one in pmt.to_python(position))),
        )
        if self.last_two and fix.place == self.last_two[-1].place:
            self.last_two = self.last_two[-1], fix
            return
        self.last_two = (*self.last_two[-1:], fix)
        if self._epochs % self._stride == 0:
            self._kept.append(fix.place)
        self._epochs += 1
        if len(self._kept) > _MOST_TRACK_POINTS:
            self._kept, self._stride = self._kept[::2], 2 * self._stride

    def places(self) -> list[Place]:
        return [*self._kept, *(fix.place for fix in self.last_two[-1:])]


class Health:
    """The worst that any block has reported on its `status` port."""

    def __init__(self) -> None:
        self.counts: dict[str, float] = {}
        self._margins: list[tuple[float, float]] = []

    def take_status(self, message: Any) -> None:
        status = from_dict(message)
        if status["event"] == "margin":
            now, factor = time.monotonic(), values.number("margin", status["real_time_factor"])
            recent = [report for report in self._margins if now - report[0] < _MARGIN_KEPT_S]
            self._margins = [*recent, (now, factor)]
        for key in status.keys() & COUNTS:
            self.counts[key] = max(self.counts.get(key, 0), values.number(key, status[key]))

    @property
    def real_time_factor(self) -> float | None:
        return min((factor for _, factor in self._margins), default=None)


def _entry(message: Any, key: str) -> Any:
    return pmt.dict_ref(message, pmt.intern(key), pmt.PMT_NIL)


def _true_level(row: dict[str, Any]) -> Level:
    azimuth, elevation, cn0 = (
        values.number(key, row[key]) for key in ("azimuth_deg", "elevation_deg", "cn0_dbhz")
    )
    return Level(str(row["signal"]), str(row["satellite"]), azimuth, elevation, cn0)
