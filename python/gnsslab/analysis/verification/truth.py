"""What a recording run to hold: its metadata, and its truth at the epochs to be measured."""

import csv
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.constants import LIGHT_M_S
from ...core.errors import InputError, log
from ...core.timescales import parse_time
from ...core.values import number
from ...geometry.propagation import GROUND_MASK_DEG
from ...io.playback import Recording
from ...io.text import open_text
from ...signals.catalogue import SIGNALS, Link

_MOST_TRUTH_BYTES = 64 << 30
_WIDEST_RAMP_DB = 100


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
    """The metadata's account of a run of the B1 source."""

    def __init__(self, recording: Recording) -> None:
        scenario = recording.fields.get("gnsslab:scenario")
        if not isinstance(scenario, dict) or "start" not in scenario or recording.is_real:
            raise InputError(
                f"'{recording.path}' has no scenario of the B1 source in its metadata, so there is "
                "nothing to measure it against; try gnsslab acquire"
            )
        self.recording, self._scenario = recording, scenario
        self.step = 0 if recording.part.kind == "f" else 1 / np.iinfo(recording.part).max
        try:
            self.samp_rate = number("samp_rate", scenario["samp_rate"], 1e6, 1e9)
            self.center_freq = number("center_freq", scenario["center_freq"])
            self.bandwidth = number("bandwidth", scenario["bandwidth"], 1e6)
            self.noise_power = 10 ** (number("noise_dbfs", scenario["noise_dbfs"], -200, 40) / 10)
            self.has_noise = bool(scenario["noise"])
            self.start = parse_time("start", scenario["start"])
            self._events = list(_events(scenario))
            echoes = enumerate(scenario.get("echoes", ()), 1)
            self._echo_hz = {path: float(echo["doppler_hz"]) for path, echo in echoes}
            self.is_moving = bool(scenario.get("trajectory")) or any(
                channel["doppler_rate_hz_s"] for channel in scenario.get("channels", ())
            )
        except (InputError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"the scenario in the metadata of '{recording.path}' is damaged ({error})"
            ) from None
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
        times = [at for at, rule in self._events if _selects(rule, link)]
        now_s = time_s + 0.5 / self.samp_rate
        return (
            max((at for at in times if at <= now_s), default=-math.inf),
            min((at for at in times if at > now_s), default=math.inf),
        )

    def may_set(self, row: Row) -> bool:
        mask_deg = self._scenario.get("mask_deg")
        lowest_deg = mask_deg if isinstance(mask_deg, int | float) else GROUND_MASK_DEG
        return bool(self._scenario.get("masks")) or row.elevation_deg < lowest_deg + 0.2

    def fading_db_s(self, link: Link, time_s: float) -> float:
        """Return a bound on how fast the scenario may be changing a level."""
        ramps_s = [
            rule["ramp_s"]
            for at, rule in self._events
            if "ramp_s" in rule and at == rule["time_s"] and _selects(rule, link)
            if -1e-6 < time_s - at < rule["ramp_s"]
        ]
        return _WIDEST_RAMP_DB / min(ramps_s, default=math.inf) + bool(
            self._scenario.get("gain_by_elevation")
        )

    def divergence_m_s(self, link: Link, path: int, time_s: float) -> float:
        """Return how fast an echo's Doppler and range errors draw the code from the carrier."""
        echo_hz = self._echo_hz.get(path, 0)
        return echo_hz * LIGHT_M_S / link.signal.carrier_hz + sum(
            rule["rate_m_s"]
            for rule in self._scenario.get("range_errors", ())
            if rule["code_only"] and _selects(rule, link)
            if rule["from_s"] <= time_s + 0.5 / self.samp_rate < (rule.get("until_s") or math.inf)
        )


def _events(scenario: dict[str, Any]) -> Iterator[tuple[float, dict[str, Any]]]:
    for rule in scenario.get("levels", ()):
        yield from ((float(rule["time_s"] + after_s), rule) for after_s in (0, rule["ramp_s"]))
    for name in ("outages", "echoes", "range_errors"):
        for rule in scenario.get(name, ()):
            times = rule["from_s"], rule.get("until_s")
            yield from ((float(at), rule) for at in times if at is not None)


def _selects(rule: Mapping[str, Any], link: Link) -> bool:
    names = (("satellites", link.satellite), ("signals", link.signal.name))
    return all(not rule.get(key) or name in rule[key] for key, name in names)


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
    """Read twice, so that a day's truth is never held."""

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

    def windows(self, count: int, length_s: float) -> list[Window]:
        """Return up to `count` windows that do not overlap, from the first epoch to the last."""
        rate, samples = self._run.samp_rate, self._samples
        left_s = (self._run.recording.sample_count - samples) / rate
        last = max(int(np.count_nonzero(left_s >= min(length_s, 0.2))) - 1, 0)
        last = min(last, int(np.searchsorted(-left_s, -length_s)))
        chosen = [0]
        for index in np.linspace(0, last, count).round().astype(int).tolist():
            if samples[index] - samples[chosen[-1]] >= length_s * rate - 1:
                chosen.append(index)
        ends = np.searchsorted(samples, samples[chosen] + length_s * rate) + 1
        spans = [samples[max(n - 1, 0) : end].tolist() for n, end in zip(chosen, ends, strict=True)]
        epochs = self._epochs({sample for span in spans for sample in span})
        return [
            Window(
                first := int(samples[index]),
                min(length_s, float(left_s[index])),
                epochs[first],
                [epochs[sample] for sample in span if sample < first],
                [epochs[sample] for sample in span if sample > first],
            )
            for index, span in zip(chosen, spans, strict=True)
        ]

    def _epochs(self, samples: set[int]) -> dict[int, Epoch]:
        epochs: dict[int, Epoch] = {sample: {} for sample in samples}
        for sample, cells in self._rows():
            if sample in samples:
                try:
                    link = Link(SIGNALS[cells["signal"]], int(cells["satellite"][1:]))
                    row = Row(*(number(key, cells[key], -1e13, 1e13) for key in Row._fields))
                    if link.prn not in link.signal.prns or abs(row.cn0_dbhz) > 400:
                        raise ValueError(f"{link.satellite} at {row.cn0_dbhz:g} dB-Hz")
                    epochs[sample].setdefault(link, {})[int(cells.get("path", 0))] = row
                except (KeyError, TypeError, ValueError) as error:
                    raise self._damaged(f"at sample {sample}: {error}") from None
        return epochs

    def _rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        with open_text(self._path, "truth file", _MOST_TRUTH_BYTES) as file:
            rows = csv.DictReader(file)
            try:
                for cells in rows:
                    if not 0 <= (sample := int(cells["sample"])) < 2**62:
                        raise ValueError
                    yield sample, cells
            except (KeyError, TypeError, ValueError, csv.Error):
                raise self._damaged(f"on line {rows.line_num}") from None

    def _damaged(self, where: str) -> InputError:
        return InputError(
            f"truth file '{self._path}' is damaged {where}; use it as the source wrote it"
        )
