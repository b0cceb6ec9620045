"""Measures one signal of one satellite in one window."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from ...core.arrays import Floats
from ...core.constants import LIGHT_M_S
from ...signals.signal import Link
from .matching import match
from .replica import Complexes, Replica
from .sweep import CELL_S, Course, Sweep
from .tracking import LEAST_SYMBOL_SNR, Noise, Prompts, Track, first_loss, follow
from .truth import Epoch, RecordedRun, Row, Window

_FEWEST_CELLS = 20
_FIRST_LOOK_CELLS = 40
_NEAR_M = 2900  # an echo this close has much the same symbols at the same time
_LOOSEST_CYCLES = 0.04  # beyond this, the fit of the carrier is no longer linear
_UNSTEADY = "it changes within {:.2g} s of the epoch, and the scenario does not say why"
_DB = 20 / math.log(10)


class Estimate(NamedTuple):
    error: float  # measured less true
    sigma: float


@dataclass
class Measurement:
    link: Link
    time_s: float
    cn0_dbhz: float  # true
    length_s: float = 0
    estimates: dict[str, Estimate] = field(default_factory=dict)
    is_missing: bool = False
    doubt: str = ""  # why it cannot pass


def measure_link(run: RecordedRun, window: Window, link: Link) -> Measurement:
    return LinkInWindow(run, window, link, Replica(link, run)).measure()


class LinkInWindow:
    """The strongest path, together with the paths near it."""

    def __init__(self, run: RecordedRun, window: Window, link: Link, replica: Replica) -> None:
        self._run, self._window, self._link = run, window, link
        paths = window.epoch[link]
        self._path = max(paths, key=lambda path: (paths[path].cn0_dbhz, -path))
        self._row = row = paths[self._path]
        self._near = [
            r for r in paths.values() if abs(r.pseudorange_m - row.pseudorange_m) < _NEAR_M
        ]
        self._replica = replica
        self._amplitude = math.sqrt(run.power(row.cn0_dbhz))
        self._symbol_cells = link.signal.symbol_periods(link.prn) * round(
            link.signal.period_s / CELL_S
        )

        self._calm_s = run.calm(link, row.time_s)
        self._fading_db_s = run.fading_db_s(link, row.time_s)
        self._later = self._neighbours(window.after)
        self._course = Course(self._foreseen_cycles(), self._divergence().error)
        self._length_s = min(window.length_s, self._calm_s[1] - row.time_s)
        self._result = Measurement(link, row.time_s, row.cn0_dbhz)

    def measure(self) -> Measurement:
        result, sweep = self._result, self._sweep(self._course)
        cells = sweep.cells_within(self._length_s)
        noise = self._noise(cells)
        if cells < _FEWEST_CELLS:
            result.doubt = "the recording ends, or the scenario changes, too soon after the epoch"
        elif self._is_missing(sweep, min(cells, _FIRST_LOOK_CELLS), noise):
            pass
        elif noise.white * LEAST_SYMBOL_SNR > self._symbol_cells * self._weakest_share():
            result.doubt = "it is too weak, beside the noise and the other signals, to follow"
        elif math.isinf(self._unscheduled_change_db()):
            result.doubt = "it is switched before the next epoch, at a time that is not recorded"
        else:
            self._follow(sweep, cells)
        return result

    def first_loss_s(self) -> float | None:
        """Return by when after the epoch it is gone: inf if never, None if too weak to tell."""
        sweep = self._sweep(self._course)
        cells = sweep.cells_within(self._window.length_s)
        if not cells:
            return math.inf
        values, after_s, _, expected = self._prompts(sweep, cells)
        lost = first_loss(values[-1], expected, self._noise(cells).white)
        return None if lost is None else float(np.append(after_s, math.inf)[lost])

    def _follow(self, sweep: Sweep, cells: int) -> None:
        """Halve the span until one smooth carrier and level fit it."""
        is_moving, result = self._run.is_moving, self._result
        prompts, may_slip = self._prompts(sweep, cells), is_moving
        while cells >= _FEWEST_CELLS:
            course, part, noise = self._course, prompts.first(cells), self._noise(cells)
            track = follow(part, noise, math.inf if is_moving else 5)
            if not isinstance(track, str) and np.ptp(track.cycles(part.after_s)) > 2:
                # So far from the course, the prompts have lost some of the signal: take them again.
                course = _corrected(course, track)
                part = self._prompts(self._sweep(course), cells)
                track = follow(part, noise, 5)
            if not isinstance(track, str):
                if track.phase_sigma_cycles > _LOOSEST_CYCLES:
                    break
                course = _corrected(course, track)
                is_far = abs(self._doppler_error_hz(course)) > 3.5 * track.doppler_sigma_hz + 1
                if not (may_slip and is_far):
                    self._estimate(track, part, course)
                    return
                may_slip = False  # hard motion can hide half a cycle; a true error will stay
            elif not result.doubt and self._is_surprise(track, part, noise):
                result.doubt = _UNSTEADY.format(cells * CELL_S)
            cells = cells // 2 // sweep.period_cells * sweep.period_cells
        result.doubt = result.doubt or "it is too brief, weak or unsteady to follow"

    def _is_surprise(self, misfit: str, prompts: Prompts, noise: Noise) -> bool:
        """Tell a fault in the samples from motion, weakness or a change that the truth allows."""
        cells = len(prompts.after_s)
        if self._may_change() or self._fading_db_s > 1 or cells < 8 * self._symbol_cells:
            return False
        spare = np.abs(prompts.values[-1]) ** 2 - np.abs(prompts.expected) ** 2
        blocks = spare[: cells // 16 * 16].reshape(-1, 16).mean(axis=1)
        sigma = math.sqrt((noise.white**2 + 2 * noise.white) / 8)
        if (blocks[:-2] - blocks[2:] > max(0.7, 5 * sigma)).any():
            return True  # it vanishes
        return misfit == "level" or (misfit == "carrier" and not self._run.is_moving)

    def _sweep(self, course: Course) -> Sweep:
        return Sweep(self._run, self._replica, self._row, self._window.first_sample, course)

    def _neighbours(self, epochs: list[Epoch]) -> list[Row]:
        """Return this path's rows, as far as they follow each other with no change between."""
        rows, slack_s = [], 0.5 / self._run.samp_rate
        for epoch in epochs:
            row = epoch.get(self._link, {}).get(self._path)
            if not row or not self._calm_s[0] <= row.time_s + slack_s < self._calm_s[1]:
                break
            rows.append(row)
        return rows

    def _foreseen_cycles(self) -> Callable[[Floats], Floats]:
        row = self._row
        # Beyond the last epoch the Doppler is held, and the fit finds the rest.
        last = (self._later or [row])[-1]
        knots = [(r.time_s, r.carrier_cycles, r.doppler_hz) for r in (row, *self._later)]
        knots.append(
            (last.time_s + 100, last.carrier_cycles - 100 * last.doppler_hz, last.doppler_hz)
        )
        time_s, cycles, doppler_hz = np.array(knots).T
        if not (np.diff(time_s) > 0).all() or np.abs(doppler_hz).max() > 1e6:
            return lambda after_s: 0 * after_s
        return CubicHermiteSpline(time_s - row.time_s, cycles - row.carrier_cycles, -doppler_hz)

    def _divergence(self) -> Estimate:
        """Return how fast the code leaves the carrier in m/s."""
        row, run = self._row, self._run
        for other in self._later[-1:] or self._neighbours(self._window.before):
            carrier_m = (other.carrier_cycles - row.carrier_cycles) * LIGHT_M_S
            apart_m = (
                other.pseudorange_m - row.pseudorange_m - carrier_m / self._link.signal.carrier_hz
            )
            return Estimate(apart_m / (other.time_s - row.time_s or math.inf), 0)
        ionosphere_m_s = abs(row.ionosphere_m) * (3e-2 if self._is_fast() else 1e-3)
        return Estimate(run.divergence_m_s(self._link, self._path, row.time_s), ionosphere_m_s)

    def _is_fast(self) -> bool:
        rows = (row for paths in self._window.epoch.values() for row in paths.values())
        return self._run.is_moving and any(abs(row.doppler_hz) > 8000 for row in rows)

    def _unscheduled_change_db(self) -> float:
        """Return how far the next epoch differs with no cause in the scenario, such as a mask."""
        if not self._window.after:
            return 0
        ours, next_epoch = self._window.epoch[self._link], self._window.after[0]
        theirs = next_epoch.get(self._link, {})
        next_s = next(row.time_s for paths in next_epoch.values() for row in paths.values())
        if self._calm_s[1] <= next_s + 0.5 / self._run.samp_rate:
            return 0
        if ours.keys() != theirs.keys():
            return math.inf
        return 0 if self._fading_db_s else abs(theirs[self._path].cn0_dbhz - self._row.cn0_dbhz)

    def _may_change(self) -> bool:
        return self._unscheduled_change_db() > 0 or self._run.may_set(self._row)

    def _weakest_share(self) -> float:
        return float(self._replica.powers.min() / self._replica.powers[-1])

    def _noise(self, cells: int) -> Noise:
        """Foresee the noise of the last component's prompts."""
        run, signal, row = self._run, self._link.signal, self._row
        ours = self._amplitude**2 * max(self._replica.powers[-1], 1e-12)
        cell_chips = signal.chip_rate_hz * CELL_S
        white = run.white_power / (run.samp_rate * CELL_S) / ours
        white += (1e-2 + len(signal.components) - 1) / cell_chips
        # A table's steps make the prompts wander a little, and more beside an echo.
        drifting, steady = (1e-4 if len(self._near) > 1 else 1e-6), 0.0
        for link, paths in self._window.epoch.items():
            for other in paths.values():
                if link == self._link and other in self._near:
                    continue
                share = run.power(other.cn0_dbhz) / ours
                if link.signal is not signal:
                    is_beside = link.signal.half_width_hz < 2e6 and signal.half_width_hz < 2e6
                    is_beside &= link.signal.carrier_hz == signal.carrier_hz
                    white += share / cell_chips * (0.3 if is_beside else 0.01)
                    continue
                white += share / cell_chips * 2 / 3
                # Two codes stay in step where their Dopplers differ by a harmonic of the period.
                beat = (other.doppler_hz - row.doppler_hz) * signal.period_s
                beat_hz = abs(beat - round(beat)) / signal.period_s
                leak = share / signal.code_length
                drifting += leak * (1 if beat_hz < 60 or run.is_moving else 0.1)
                steady += leak * (beat_hz * cells * CELL_S < 4)
        return Noise(white, drifting, steady)

    def _echo_gains(self, after_s: Floats) -> Complexes:
        """Return [path, cell]: each near path's mean amplitude, as a share of the strongest's."""
        row, gains = self._row, []
        for other in self._near:
            hz = other.doppler_hz - row.doppler_hz
            cycles = row.carrier_cycles - other.carrier_cycles + hz * after_s
            size = 10 ** ((other.cn0_dbhz - row.cn0_dbhz) / 20) * np.sinc(hz * CELL_S)
            gains.append(size * np.exp(2j * np.pi * cycles))
        return np.array(gains)

    def _echo_delays_s(self) -> list[float]:
        return [(other.pseudorange_m - self._row.pseudorange_m) / LIGHT_M_S for other in self._near]

    def _prompts(self, sweep: Sweep, cells: int, conjugate: bool = False) -> Prompts:
        values = sweep.prompts(cells, conjugate) / self._amplitude * self._overlay(sweep, cells)
        after_s = sweep.arrival_s(np.arange(cells) + 0.5)
        symbol = (sweep.first_cell % self._symbol_cells + np.arange(cells)) // self._symbol_cells
        peaks = [self._replica.correlation(delay_s) for delay_s in self._echo_delays_s()]
        return Prompts(values, after_s, symbol, peaks @ self._echo_gains(after_s))

    def _overlay(self, sweep: Sweep, cells: int) -> Floats:
        """Return the secondary codes' levels, as [component, cell]."""
        signal, prn = self._link
        first = sweep.first_cell // sweep.period_cells + signal.periods_before_bdt
        bits = signal.secondary_bits(prn, first, math.ceil(cells / sweep.period_cells))
        return 1.0 - 2 * np.repeat(bits, sweep.period_cells, axis=1)[:, :cells]

    def _is_missing(self, sweep: Sweep, cells: int, noise: Noise) -> bool:
        """Look at the power alone, which no error of frequency under 200 Hz can hide."""

        def shortfall(conjugate: bool) -> float:
            values, _, _, expected = self._prompts(sweep, cells, conjugate)
            wanted = float(np.mean(np.abs(expected) ** 2))
            spread = math.sqrt((noise.white**2 + wanted * noise.white) / cells)
            found = float(np.mean(np.abs(values[-1]) ** 2)) - noise.white
            return (0.4 * wanted - found) / spread

        if not shortfall(False) > 4 or self._fading_db_s > 50:
            return False
        result = self._result
        result.is_missing = not self._may_change()
        result.doubt = "it is not where the truth puts it, or is over 4 dB too weak"
        if shortfall(True) < 0:
            result.is_missing, result.doubt = True, "the samples are conjugated (I - jQ)"
        return True

    def _doppler_error_hz(self, course: Course) -> float:
        first, second = course.carrier_cycles(np.array([0, 1e-7]))
        return float(first - second) / 1e-7 - self._row.doppler_hz

    def _estimate(self, track: Track, prompts: Prompts, course: Course) -> None:
        replica, cells, result = self._replica, len(prompts.after_s), self._result
        sweep = self._sweep(course)
        signs = track.signs * self._overlay(sweep, cells)
        piles = (signs[0] != signs[-1]).astype(int)
        del replica.tables  # 100 MB at 75 MS/s
        folds, late_s = sweep.fold(signs[-1], piles)

        gains = self._amplitude * track.level * self._echo_gains(prompts.after_s)
        turns = [replica.turns(delay_s) for delay_s in self._echo_delays_s()]
        models = []
        for pile in range(len(folds)):
            alone = replica.spectra[-1] + (1 - 2 * pile) * replica.spectra[:-1].sum(axis=0)
            weights = gains[:, piles == pile].sum(axis=1).tolist()
            models.append(alone * sum(w * turn for w, turn in zip(weights, turns, strict=True)))
        found = match(replica, folds, models, np.bincount(piles).tolist())

        carrier_hz, change_db = replica.signal.carrier_hz, self._unscheduled_change_db()
        unaided_m = self._divergence().sigma * prompts.after_s.mean()
        aiding_s = track.phase_sigma_cycles / carrier_hz
        delay_sigma_s = math.hypot(found.delay_sigma_s, unaided_m / LIGHT_M_S, aiding_s)
        # The symbols' signs are unknown, so the phase is known only to half a cycle.
        cycles = (0.25 - found.phase_rad / math.tau) % 0.5 - 0.25
        cycles_sigma = math.hypot(track.phase_sigma_cycles, found.amplitude_sigma / math.tau)
        level_sigma_db = _DB * max(track.level_sigma, found.amplitude_sigma)
        result.length_s = cells * CELL_S
        result.estimates = {
            "code_delay_ns": Estimate(1e9 * (found.delay_s - late_s), 1e9 * delay_sigma_s),
            "carrier_phase_cycles": Estimate(cycles, cycles_sigma),
            "doppler_hz": Estimate(self._doppler_error_hz(course), track.doppler_sigma_hz),
            "cn0_db": Estimate(_DB * math.log(abs(found.amplitude)), level_sigma_db + change_db),
        }


def _corrected(course: Course, track: Track) -> Course:
    lead, at_epoch = track.cycles, track.cycles(0)
    return course._replace(carrier_cycles=lambda t: course.carrier_cycles(t) - (lead(t) - at_epoch))
