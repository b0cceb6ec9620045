"""The truth in the field's formats, written beside a recording as it grows."""

import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from io import FileIO
from pathlib import Path

import numpy as np

from ..core.errors import InputError, writing_to
from ..core.files import append_whole, check_writable
from ..geometry.constellation import Span
from ..geometry.motion import velocity_m_s
from ..io import rinex_output, track
from ..io.recording import RecordingWriter, TruthRow
from ..signals.system import System
from .scenario import Scenario

Rows = list[TruthRow]

_SUFFIXES = {
    "rinex": (".truth.obs", ".truth.nav"),
    "track": (".track.csv",),
    "nmea": (".track.nmea",),
}
_TRACK_WRITERS = {"track": track.write_track_csv, "nmea": track.write_track_nmea}
_PIECE_EPOCHS = 4096


class Exports:
    """Holds the epochs that the recording holds. No file is touched before the first."""

    def __init__(self, kinds: list[str], scenario: Scenario, recording: RecordingWriter) -> None:
        self._scenario, self._recording = scenario, recording
        self._paths = {kind: list(map(recording.name.path, _SUFFIXES[kind])) for kind in kinds}
        for paths in self._paths.values():
            for path in paths:
                check_writable(path)
        self._rinex = _Rinex(scenario, *self._paths["rinex"]) if "rinex" in kinds else None
        self._waiting: deque[tuple[int, Rows]] = deque()
        self._begun = False
        self._epochs = 0

    def add(self, sample: int, rows: Rows) -> None:
        """Take an epoch of `Engine.epochs`, before its samples are recorded."""
        self._begun = True
        self._write_recorded()
        self._waiting.append((sample, rows))

    def close(self) -> None:
        try:
            self._write_recorded()
        finally:
            if self._rinex:
                self._rinex.close()
        for kind, write in _TRACK_WRITERS.items():
            if self._begun and kind in self._paths:
                write(
                    self._paths[kind][0],
                    self._scenario.start,
                    self._track(),
                    self._scenario.leap_midnights_s,
                )

    def _write_recorded(self) -> None:
        while self._waiting and self._waiting[0][0] < self._recording.samples_written:
            sample, rows = self._waiting.popleft()
            self._epochs += 1
            if self._rinex:
                self._rinex.add(self._scenario.first_sample + sample, rows)

    def _track(self) -> Iterator[track.Piece]:
        scenario, settings = self._scenario, self._scenario.settings
        for first in range(0, self._epochs, _PIECE_EPOCHS):
            epochs = range(first, min(first + _PIECE_EPOCHS, self._epochs))
            samples = np.array([scenario.epoch_sample(epoch) for epoch in epochs])
            time_s = scenario.true_time_s((scenario.first_sample + samples) / settings.samp_rate)
            yield time_s, scenario.motion.ecef(time_s), velocity_m_s(scenario.motion, time_s)


class _Rinex:
    def __init__(self, scenario: Scenario, observations: Path, navigation: Path) -> None:
        signals = scenario.settings.signals
        self._exported = [signal.name for signal in signals if signal.rinex_code]
        if not self._exported:
            problem = f"{signals[0].name} has no RINEX code, so add another signal."
            raise InputError(f"{problem} {signals[0].remark}".strip())
        self._scenario = scenario
        self._paths = observations, navigation
        self._files: dict[Path, FileIO] = {}
        self._observations = rinex_output.Observations(signals)
        self._spans: dict[str, Span] = {}
        # Manual channels follow no ephemeris.
        self._orbiting = {link.satellite for link in scenario.sky_links}

    def add(self, sample: int, rows: Rows) -> None:
        scenario, (observations, navigation) = self._scenario, self._paths
        bdt_s = scenario.time_of(sample)
        true_s = scenario.true_time_s(np.array([sample / scenario.settings.samp_rate]))
        whole_s = math.floor(scenario.start + Fraction(true_s[0]))
        if not self._files:
            interval_s = 1 / scenario.settings.truth_rate_hz
            place = scenario.motion.ecef(true_s)[:, 0].tolist()
            self._write(observations, self._observations.header(bdt_s, interval_s, place))
            self._write(
                navigation, rinex_output.navigation_header([*scenario.broadcasts.values()], whole_s)
            )
        direct = [row for row in rows if row["path"] == 0 and row["signal"] in self._exported]
        for system, span in self._new_spans({row["satellite"] for row in direct}, whole_s):
            self._write(navigation, rinex_output.navigation_record(system, span))
        self._write(observations, self._observations.epoch(bdt_s, direct))

    def _new_spans(self, satellites: set[str], bdt_s: int) -> Iterator[tuple[System, Span]]:
        for name in sorted(satellites & self._orbiting):
            if name not in self._spans or bdt_s >= self._spans[name].end:
                broadcast = self._scenario.broadcasts[name[0]]
                for span in broadcast.constellation.spans(int(name[1:]), bdt_s, bdt_s):
                    self._spans[name] = span
                    yield broadcast.system, span

    def _write(self, path: Path, text: str) -> None:
        with writing_to(path):
            if path not in self._files:
                self._files[path] = FileIO(path, "w")
            append_whole(self._files[path], memoryview(text.encode()), len(text))

    def close(self) -> None:
        for file in self._files.values():
            file.close()
