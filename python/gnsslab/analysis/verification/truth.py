"""What a recording should hold: its metadata, and its truth at the epochs to be measured."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.constants import LIGHT_M_S
from ...core.errors import InputError, log
from ...core.values import number
from ...geometry.propagation import GROUND_MASK_DEG
from ...io.playback import Recording
from ...io.text import open_text
from ...signals.signal import Link
from ...simulator.conditions import Ramp, Rule
from ...simulator.control import Command
from ...simulator.settings import ScenarioSettings
from ...simulator.stored import stored_settings
from ...systems import SIGNALS

_MOST_TRUTH_BYTES = 64 << 30
_WIDEST_RAMP_DB = 100
_INTERVAL_S = 1


class Row(NamedTuple):
    time_s: float
    pseudorange_m: float
    carrier_cycles: float
    doppler_hz: float
    cn0_dbhz: float
    elevation_deg: float
    ionosphere_m: float


Epoch = dict[Link, dict[int, Row]]  # by link and path


class RecordedRun:
    """The metadata's account of a run of the GNSS source."""

    def __init__(self, recording: Recording) -> None:
        try:
            keys = stored_settings(recording.fields, recording.path)
        except InputError as error:
            raise InputError(
                f"{error}, so there is nothing to measure it against; try gnsslab acquire"
            ) from None
        try:
            self._settings = settings = ScenarioSettings.from_keywords(keys)
            if settings.start is None or settings.noise_dbfs is None or recording.is_real:
                raise InputError("it needs a start, a noise level and complex samples")
        except InputError as error:
            raise InputError(
                f"the scenario in the metadata of '{recording.path}' is damaged ({error})"
            ) from None
        self.recording, self.start, self.has_noise = recording, settings.start, settings.noise
        self.step = 0 if recording.part.kind == "f" else 1 / np.iinfo(recording.part).max
        self.samp_rate, self.center_freq = settings.samp_rate, settings.center_freq
        self.bandwidth, self.noise_power = settings.bandwidth, 10 ** (settings.noise_dbfs / 10)
        self.epoch_samples = math.ceil(settings.samp_rate / settings.truth_rate_hz) + 1  # at most
        self._commands = [
            (_time_of(one, settings), one) for one in settings.commands if not one.is_elsewhere
        ]
        self._commands.sort(key=lambda timed: timed[0])
        self._levels: list[tuple[float, Ramp]] = [(one.time_s, one) for one in settings.levels]
        self._levels += self._commands
        self._events = list(_events(settings, self._levels))
        is_on_vehicle = not (settings.outputs and settings.chosen_outputs[0].position)
        is_carried = is_on_vehicle and bool(settings.trajectory or settings.attitude_file)
        self.is_moving = is_carried or any(
            channel.doppler_rate_hz_s for channel in settings.channels
        )
        stated = recording.samp_rate, recording.center_freq
        if stated != (self.samp_rate, self.center_freq):
            raise InputError(
                f"'{recording.path}' has another rate or centre frequency than its scenario, so "
                "the truth does not describe it; record straight from the source"
            )

    def power(self, cn0_dbhz: float) -> float:
        return self.noise_power / self.samp_rate * 10 ** (cn0_dbhz / 10)

    @property
    def white_power(self) -> float:
        """The noise that was added, and that of rounding to integers."""
        return self.noise_power * self.has_noise + self.step**2 / 6

    def time_of(self, row: Row) -> Fraction:
        """Return the seconds since the start, exactly: every epoch falls on a sample."""
        return round(row.time_s * self.samp_rate) / Fraction(self.samp_rate)

    def calm(self, link: Link, time_s: float) -> tuple[float, float]:
        """Return the times of the scenario's last change to a link, and of its next."""
        times = [at for at, rule in self._events if rule.applies_to(link)]
        now_s = time_s + 0.5 / self.samp_rate
        return (
            max((at for at in times if at <= now_s), default=-math.inf),
            min((at for at in times if at > now_s), default=math.inf),
        )

    def may_be_empty(self, sample: int) -> bool:
        """Whether an outage or a mute can be why the truth has no rows at a recorded sample."""
        time_s = self._settings.offset_s + sample / self.samp_rate
        muted = [bool(self._settings.muted_satellites)]
        for at, command in self._commands:
            if at <= time_s and command.mute is not None:
                is_for_all = not (command.satellites or command.signals)
                muted = [command.mute] if is_for_all else [*muted, command.mute]
        return any(muted) or any(
            outage.from_s <= time_s < (outage.until_s or math.inf)
            for outage in self._settings.outages
            if not outage.is_elsewhere
        )

    def may_set(self, row: Row) -> bool:
        mask_deg = self._settings.mask_deg
        lowest_deg = GROUND_MASK_DEG if mask_deg is None else mask_deg
        has_walls = any(not mask.is_elsewhere for mask in self._settings.masks)
        return has_walls or row.elevation_deg < lowest_deg + 0.2

    def fading_db_s(self, link: Link, time_s: float) -> float:
        """Return a bound on how fast the scenario may be changing a level."""
        ramps_s = [
            level.ramp_s
            for at, level in self._levels
            if level.ramp_s and level.applies_to(link) and -1e-6 < time_s - at < level.ramp_s
        ]
        has_pattern = bool(self._settings.gain_by_elevation)
        return _WIDEST_RAMP_DB / min(ramps_s, default=math.inf) + has_pattern

    def divergence_m_s(self, link: Link, path: int, time_s: float) -> float:
        """Return how fast an echo's Doppler and range errors draw the code from the carrier."""
        echoes = dict(enumerate(self._settings.echoes, 1))
        echo_hz = echoes[path].doppler_hz if path in echoes else 0
        return echo_hz * LIGHT_M_S / link.signal.carrier_hz + sum(
            error.rate_m_s
            for error in self._settings.range_errors
            if error.code_only and error.applies_to(link)
            if error.from_s <= time_s + 0.5 / self.samp_rate < (error.until_s or math.inf)
        )


def _time_of(command: Command, settings: ScenarioSettings) -> float:
    if command.sample is None:
        return command.time_s or 0
    return settings.offset_s + command.sample / settings.samp_rate


def _events(
    settings: ScenarioSettings, levels: list[tuple[float, Ramp]]
) -> Iterator[tuple[float, Rule]]:
    for time_s, level in levels:
        yield from ((time_s + after_s, level) for after_s in (0, level.ramp_s))
    for rule in (*settings.outages, *settings.echoes, *settings.range_errors):
        yield from ((at, rule) for at in (rule.from_s, rule.until_s) if at is not None)


@dataclass
class Window:
    """Samples that begin at an epoch."""

    first_sample: int
    length_s: float
    epoch: Epoch
    before: list[Epoch]  # the one before, if there is one
    after: list[Epoch]  # up to the first beyond the window

    @property
    def time_s(self) -> float:
        return next(row.time_s for paths in self.epoch.values() for row in paths.values())


class TruthFile:
    """Read anew for each use, so that a day's truth is never held."""

    def __init__(self, path: Path, run: RecordedRun) -> None:
        self._path, self._run = path, run
        samples, counts = np.unique(
            np.fromiter((sample for sample, _ in self._rows()), np.int64), return_counts=True
        )
        held = samples < run.recording.sample_count
        if not held.any():
            raise InputError(f"truth file '{path}' has no epoch within the recording")
        if not held.all():
            log.warning("the truth goes on beyond the recording's end, so the samples were cut")
        self._samples, self.most_rows = samples[held], int(counts.max())
        # An epoch describes nothing beyond the next gap.
        ends = np.array([piece.start + piece.sample_count for piece in run.recording.pieces()])
        self._ends = ends[np.searchsorted(ends, self._samples, "right")]

    def windows(self, count: int, length_s: float) -> list[Window]:
        """Return up to `count` windows that do not overlap, from the first epoch to the last."""
        rate, samples = self._run.samp_rate, self._samples
        left_s = (self._run.recording.sample_count - samples) / rate
        unbroken_s = (self._ends - samples) / rate
        last = max(int(np.count_nonzero(left_s >= min(length_s, 0.2))) - 1, 0)
        last = min(last, int(np.searchsorted(-left_s, -length_s)))
        chosen = [0]
        for index in np.linspace(0, last, count).round().astype(int).tolist():
            if samples[index] - samples[chosen[-1]] >= length_s * rate - 1:
                chosen.append(index)
        ends = np.searchsorted(samples, samples[chosen] + length_s * rate) + 1
        spans = [samples[max(n - 1, 0) : end].tolist() for n, end in zip(chosen, ends, strict=True)]
        epochs = dict(self._epochs({sample for span in spans for sample in span}))
        return [
            Window(
                first := int(samples[index]),
                min(length_s, float(unbroken_s[index])),
                epochs[first],
                [epochs[sample] for sample in span if sample < first],
                [epochs[sample] for sample in span if sample > first],
            )
            for index, span in zip(chosen, spans, strict=True)
        ]

    def missing(self) -> list[tuple[int, int]]:
        """Return the spans of samples whose epochs the file lacks, with no outage to say why."""
        step = self._run.epoch_samples
        firsts = np.append(0, np.minimum(self._samples + step, self._ends))
        ends = np.append(self._samples, self._run.recording.sample_count)
        return [
            (int(first), int(end))
            for first, end in zip(firsts[firsts < ends], ends[firsts < ends], strict=True)
            if not all(map(self._run.may_be_empty, range(first, end, step)))
        ]

    def intervals(self) -> Iterator[Window]:
        """Yield windows of a second or more that cover all that the epochs describe."""
        run, total = self._run, self._run.recording.sample_count
        least, held = _INTERVAL_S * run.samp_rate, list[tuple[int, Epoch]]()

        def piece_end(sample: int) -> int:
            return int(self._ends[np.searchsorted(self._samples, sample)])

        def window(end: int) -> Window:
            (first, epoch), *later = held
            length_s = (min(end, piece_end(first)) - first) / run.samp_rate
            return Window(first, length_s, epoch, [], [epoch for _, epoch in later])

        for sample, epoch in self._epochs():
            if sample >= total:
                break
            if held and sample >= min(held[-1][0] + run.epoch_samples + 1, piece_end(held[-1][0])):
                yield window(held[-1][0] + run.epoch_samples)
                held = []
            held.append((sample, epoch))
            if sample - held[0][0] >= least and piece_end(sample) - sample > least / 2:
                yield window(sample)
                held = held[-1:]
        if held:
            yield window(held[-1][0] + run.epoch_samples)

    def _epochs(self, wanted: set[int] | None = None) -> Iterator[tuple[int, Epoch]]:
        for sample, rows in groupby(self._rows(), lambda row: row[0]):
            if wanted is None or sample in wanted:
                epoch: Epoch = {}
                for _, cells in rows:
                    try:
                        link = Link(SIGNALS[cells["signal"]], int(cells["satellite"][1:]))
                        row = Row(*(number(key, cells[key], -1e13, 1e13) for key in Row._fields))
                        if link.prn not in link.signal.system.prns or abs(row.cn0_dbhz) > 400:
                            raise ValueError(f"{link.satellite} at {row.cn0_dbhz:g} dB-Hz")
                        epoch.setdefault(link, {})[int(cells.get("path", 0))] = row
                    except (KeyError, TypeError, ValueError) as error:
                        raise self._damaged(f"at sample {sample}: {error}") from None
                yield sample, epoch

    def _rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        with open_text(self._path, "truth file", _MOST_TRUTH_BYTES) as file:
            rows = csv.DictReader(file)
            sample = 0
            try:
                for cells in rows:
                    if not sample <= (sample := int(cells["sample"])) < 2**62:
                        raise ValueError
                    yield sample, cells
            except (KeyError, TypeError, ValueError, csv.Error):
                raise self._damaged(f"on line {rows.line_num}") from None

    def _damaged(self, where: str) -> InputError:
        return InputError(
            f"truth file '{self._path}' is damaged {where}; use it as the source wrote it"
        )
