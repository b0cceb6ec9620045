"""The truth in the field's formats, written beside a recording as it grows."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from io import FileIO
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from ..core.errors import InputError, writing_to
from ..core.files import append_whole, check_writable
from ..geometry.constellation import Span
from ..geometry.motion import velocity_m_s
from ..io import rinex_output, track
from ..io.outputs import RecordingName
from ..io.recording import RecordingWriter, TruthRow
from ..signals.system import System
from .past_run import PastRun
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
        self._paths = export_paths(kinds, recording.name)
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
        if self._begun:
            _write_tracks(self._paths, self._scenario, range(self._epochs))

    def _write_recorded(self) -> None:
        while self._waiting and self._waiting[0][0] < self._recording.samples_written:
            sample, rows = self._waiting.popleft()
            self._epochs += 1
            if self._rinex:
                self._rinex.add(self._scenario.first_sample + sample, rows)


def export_paths(kinds: list[str], name: RecordingName) -> dict[str, list[Path]]:
    paths = {kind: list(map(name.path, _SUFFIXES[kind])) for kind in kinds}
    for path in chain(*paths.values()):
        check_writable(path)
    return paths


def export_past_run(kinds: list[str], run: PastRun) -> None:
    """Write what `Exports` would have, from the metadata and the truth file."""
    scenario, paths = run.scenario, export_paths(kinds, run.name)
    epochs = scenario.epochs_among(run.samples.start - scenario.first_sample, len(run.samples))
    _write_tracks(paths, scenario, epochs)
    if "rinex" in paths:
        logged = groupby(run.truth_rows(), lambda row: scenario.sample_at(row["time_s"]))
        with closing(_Rinex(scenario, *paths["rinex"])) as rinex:
            at, rows = next(logged, (math.inf, iter(())))
            for epoch in epochs:
                sample = scenario.first_sample + scenario.epoch_sample(epoch)
                while at < sample:
                    at, rows = next(logged, (math.inf, iter(())))
                rinex.add(sample, list(rows) if at == sample else [])


def _write_tracks(paths: dict[str, list[Path]], scenario: Scenario, epochs: range) -> None:
    def pieces() -> Iterator[track.Piece]:
        for first in range(0, len(epochs), _PIECE_EPOCHS):
            samples = np.array([*map(scenario.epoch_sample, epochs[first : first + _PIECE_EPOCHS])])
            clock_s = (scenario.first_sample + samples) / scenario.settings.samp_rate
            time_s = scenario.true_time_s(clock_s)
            yield time_s, scenario.motion.ecef(time_s), velocity_m_s(scenario.motion, time_s)

    for kind, write in _TRACK_WRITERS.items():
        if kind in paths:
            write(paths[kind][0], scenario.start, pieces(), scenario.leap_midnights_s)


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
