"""Follows a few satellites' codes through a capture. Lost samples move them all at once."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...acquisition.engine import Engine, NoSignalError
from ...acquisition.signal_search import AcquisitionResult
from ...core.arrays import Floats
from ...io.playback import Recording
from .survey import Sky, satellites_in

_WINDOW_S = 0.04
_INTERVAL_WINDOWS = 250  # after which the satellites are chosen again
_MOST_SATELLITES = 4
_LEAST_STEP_CHIPS = 0.08
_CELL_S = 5e-4  # in which a gap is placed


class Gap(NamedTuple):
    sample: int  # in the whole file
    lost_samples: float  # less any whole code periods


class Rates(NamedTuple):
    """How fast each satellite's delay grows, as a fraction, by its code and by its carrier."""

    code: Floats
    carrier: Floats
    sigma: float  # of the code's


class Followed(NamedTuple):
    gaps: list[Gap]
    length_s: float
    rates: Rates | None


def follow(piece: Recording, sky: Sky, advance: Callable[[int], object]) -> Iterator[Followed]:
    """Yield the results of each interval of a continuous recording."""
    size = round(max(_WINDOW_S, 4 * sky.signal.period_s) * piece.known_rate())
    count = piece.sample_count // size
    firsts = np.linspace(0, piece.sample_count - size, count + 1).astype(int)
    edges = np.linspace(0, count, math.ceil(count / _INTERVAL_WINDOWS) + 1).astype(int)
    for begin, end in pairwise(edges) if count >= 3 else ():
        satellites = sky.satellites
        if len(edges) > 2:
            satellites = satellites_in(piece, sky.engine, firsts[begin], firsts[end] + size)
        if satellites:
            follower = _Follower(piece, sky, satellites[:_MOST_SATELLITES], size)
            yield follower.run(firsts[begin : end + 1].tolist())
        advance(int(firsts[end] - firsts[begin]))


class _Fix(NamedTuple):
    """By satellite, with NaN for one that was not seen. Times count from the piece's start."""

    first: int
    time_s: float
    delay_s: Floats  # of the code, less whole periods
    doppler_hz: Floats


class _Follower:
    def __init__(
        self, piece: Recording, sky: Sky, satellites: list[AcquisitionResult], size: int
    ) -> None:
        self._piece, self._size, self._rate, self._signal = (
            piece,
            size,
            piece.known_rate(),
            sky.signal,
        )
        reach_hz = min(max(abs(row["doppler_hz"]) for row in satellites) + 1500, 100e3)
        settings = replace(
            sky.engine.settings,
            signals=sky.signal.name,
            satellites=[row["satellite"] for row in satellites],
            doppler_max_hz=reach_hz,
            dwell_s=size / self._rate,
        )
        self._engine = Engine(settings, warns=False)
        self._search = self._engine.searches[sky.signal.name]
        count = len(self._search.prns)
        self._last = [(0.0, 0.0, 0.0)] * count  # time, delay and Doppler
        self._usual_snr = np.full(count, np.inf)

    def run(self, firsts: list[int]) -> Followed:
        fixes = []
        for first in firsts:
            with suppress(NoSignalError):
                fixes.append(self._fix(first))
        fixes = [fix for fix in fixes if not np.isnan(fix.delay_s).all()]
        length_s = len(fixes) / len(firsts) * (firsts[-1] + self._size - firsts[0]) / self._rate
        return Followed([], 0, None) if len(fixes) < 4 else self._steps(fixes, length_s)

    def _fix(self, first: int) -> _Fix:
        samples, search = self._piece.read(first, self._size), self._search
        window, grid = self._engine.window(samples), search.grid
        baseband, start_s = search.baseband(window), first / self._rate + window.start_s
        half_s = len(baseband) / grid.rate / 2
        noise = float(np.vdot(baseband, baseband).real) / len(baseband) / grid.lags

        def measure(n: int, offset_s: float, doppler_hz: float) -> tuple[float, float, float]:
            lag = offset_s % grid.period_s * grid.rate
            peak = search.refine(baseband, search.prns[n], lag, doppler_hz)
            offset_s = peak.lag / grid.rate
            delay_s = start_s + offset_s - (half_s - offset_s) * peak.doppler_hz / grid.carrier_hz
            return delay_s % grid.period_s, peak.doppler_hz, peak.power / max(noise, 1e-30) - 1

        found = np.array(
            [
                measure(n, delay_s - (start_s - time_s) * hz / grid.carrier_hz - start_s, hz)
                for n, (time_s, delay_s, hz) in enumerate(self._last)
            ]
        )
        is_seen = found[:, 2] > 0.5 * self._usual_snr
        if 2 * is_seen.sum() <= len(is_seen):
            for n, row in enumerate(self._engine.search(samples)):
                is_seen[n] = row["detected"]
                if is_seen[n]:
                    found[n] = measure(n, row["code_offset_s"] - window.start_s, row["doppler_hz"])
                    self._usual_snr[n] = max(found[n, 2], 3)
        for n in np.flatnonzero(is_seen):
            self._last[n] = (start_s + half_s, found[n, 0], found[n, 1])
        found[~is_seen] = np.nan
        return _Fix(first, start_s + half_s, found[:, 0], found[:, 1])

    def _wrapped(self, delays_s: Floats) -> Floats:
        period_s = self._signal.period_s
        return np.ma.array((delays_s + period_s / 2) % period_s - period_s / 2)

    def _steps(self, fixes: list[_Fix], length_s: float) -> Followed:
        """Find the steps that the satellites' delays share, and their rates between the steps."""
        _, times_s, delays_s, dopplers_hz = (
            np.ma.masked_invalid(column) for column in zip(*fixes, strict=True)
        )
        spans_s = np.diff(times_s)[:, None]
        by_carrier = -(dopplers_hz[1:] + dopplers_hz[:-1]) / 2 / self._signal.carrier_hz
        apart_s = self._wrapped(delays_s[1:] - delays_s[:-1] - by_carrier * spans_s)
        usual = np.ma.median(apart_s / spans_s, axis=0)
        jumps_s = apart_s - usual * spans_s
        # A step of half a period may wrap either way.
        leading_s = jumps_s.max(axis=1)
        steps_s = leading_s + np.ma.median(self._wrapped(jumps_s - leading_s[:, None]), axis=1)
        if not steps_s.count():
            return Followed([], 0, None)
        chip_s = 1 / self._signal.chip_rate_hz
        limit_s = max(_LEAST_STEP_CHIPS * chip_s, 8 * np.ma.median(abs(steps_s)))
        steps_s = steps_s.filled(0)
        is_step = np.abs(steps_s) > limit_s

        # A step of under two chips inside a window is shared between two differences.
        is_small = is_step & (np.abs(steps_s) < 2 * chip_s)
        goes_on = np.append(is_small[1:] & is_small[:-1], False)
        gaps, begin, rates = [], None, (by_carrier.mean(axis=0) + usual).filled(0)
        for n in np.flatnonzero(is_step):
            begin = n if begin is None else begin
            if not goes_on[n]:
                lost_s, place = (
                    -steps_s[begin : n + 1].sum(),
                    self._place(fixes[begin], fixes[n + 1], rates),
                )
                if abs(lost_s) > max(limit_s, 0.5 / self._rate):
                    gaps.append(Gap(place, float(lost_s % self._signal.period_s * self._rate)))
                begin = None

        calm_s = np.ma.array(apart_s, mask=np.ma.getmaskarray(apart_s) | is_step[:, None])
        totals_s = (spans_s * ~calm_s.mask).sum(axis=0)
        kept = np.asarray(calm_s.count(axis=0) >= 3)
        if not kept.any():
            return Followed(gaps, length_s, None)
        carrier = np.asarray(by_carrier.mean(axis=0)[kept])
        code = carrier + np.asarray(calm_s.sum(axis=0)[kept] / totals_s[kept])
        scatter_s = max(float(calm_s.std(axis=0)[kept].max()), 0.02 * chip_s)
        sigma = scatter_s * math.sqrt(1 + is_step.sum()) / float(totals_s[kept].min())
        return Followed(gaps, length_s, Rates(code, carrier, sigma))

    def _place(self, before: _Fix, after: _Fix, rates: Floats) -> int:
        """Return the sample at which the power leaves the old delays for the new."""
        count, grid = after.first + self._size - before.first, self._search.grid
        if count > 5 * self._size:  # nothing was seen between them
            return self._piece.start + before.first + self._size
        window = self._engine.window(self._piece.read(before.first, count))
        baseband, cell = self._search.baseband(window), round(_CELL_S * grid.rate)
        cells = baseband[: len(baseband) // cell * cell].reshape(-1, cell)
        start_s = before.first / self._rate + window.start_s
        times_s = start_s + np.arange(cells.size).reshape(cells.shape) / grid.rate
        lead = np.zeros(len(cells))
        for n in np.flatnonzero(~np.isnan(before.delay_s + after.delay_s)):
            replica = self._search.replica(self._search.prns[n])
            still = cells * np.exp(-2j * np.pi * before.doppler_hz[n] / grid.rate * np.arange(cell))
            for fix, sign in (before, 1), (after, -1):
                sent_s = times_s - fix.delay_s[n] - rates[n] * (times_s - fix.time_s)
                code = replica[np.rint(sent_s * grid.rate).astype(int) % grid.lags]
                lead += sign * np.abs((still * code).sum(axis=1)) ** 2
        last_s = start_s + (np.cumsum(lead).argmax() + 1) * cell / grid.rate
        return self._piece.start + round(last_s * self._rate)
