"""The search for one signal's satellites in one window."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, TypedDict

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..compute.backends import Backend, CudaBackend
from ..compute.search import make_correlator
from ..compute.search.correlator import Samples
from ..compute.search.grid import Grid
from ..compute.search.peaks import Peak, refine, strongest_doppler_hz, subtract
from ..core.cancellation import check_cancelled
from ..signals.signal import Signal
from . import interference, strong_signals
from .levelling import even_out
from .replicas import Replicas
from .settings import Settings, replicas
from .spurs import Spur, remove_spurs
from .threshold import Noise, threshold

# Under the strongest signal: where its cross-correlation can reach, and where what is left of
# that after subtraction can.
_CROSS_CORRELATION_LEVEL = 10**-1.5
_RESIDUE_LEVEL = 10**-3.5
_FILTERED_RESIDUE_LEVEL = 10**-4.5  # where the front end's response was fitted too
_MOST_RIPPLE, _RIPPLE_SHOWS_PERIODS = 1.5, 30  # with that many, it shows as dispersion
_EDGE_CYCLES = 2  # in a period: so near the range's end, a peak may be a side lobe of one beyond


class AcquisitionResult(TypedDict):
    signal: str
    satellite: str
    detected: bool  # if not, the rest describes the highest peak, which is noise
    code_offset_s: float  # from the first sample to the next start of a code period
    doppler_hz: float
    cn0_dbhz: float


class Window(NamedTuple):
    samples: NDArray[Any]
    mean: complex
    gain: float  # keeps any input's powers within float32
    start_s: float = 0  # the silence that was left out before the samples


class Verdict(NamedTuple):
    detected: bool
    above_noise: bool  # though perhaps not above what cross-correlation gives
    peak: Peak
    floor: float  # the mean power of a cell, for one period of the first component


def _grid(settings: Settings, signal: Signal) -> Grid:
    lags, substeps = replicas()[signal].lags, 1
    if settings.search_rate:
        lags = 2 * round(settings.search_rate * signal.period_s / 2)
    if settings.doppler_step_hz:
        substeps = math.ceil((1 - 1e-9) / (2 * signal.period_s * settings.doppler_step_hz))
    return Grid(signal.period_s, lags, signal.carrier_hz, substeps, settings.doppler_max_hz)


class SignalSearch:
    def __init__(
        self, settings: Settings, signal: Signal, backend: Backend, warn: Callable[[str, str], None]
    ) -> None:
        """`warn` takes a text and its topic."""
        self.signal, self._settings, self._backend, self._warn = signal, settings, backend, warn
        self.prns = settings.prns[signal]
        self.grid = _grid(settings, signal)
        self._offset_hz = signal.carrier_hz - settings.center_freq
        at_own_rate = settings.search_rate == settings.samp_rate and self._offset_hz == 0
        self._replicas = Replicas(signal, self.grid.lags, settings.b1c_data, at_own_rate)
        self.correlator = make_correlator(backend, self.grid, self._replicas.weighted(self.prns))
        half = settings.samp_rate / 2
        self._lines = self._replicas.line_powers(-half - self._offset_hz, half - self._offset_hz)
        in_band, shares = float(self._lines.sum()), self._replicas.shares
        # What a unit of the first component's power adds to another satellite's floor.
        self._crosstalk = sum(shares) / shares[0] * float(self._lines @ self._lines) / in_band**2
        self._cn0_per_snr = 1 / (signal.period_s * shares[0] * in_band)
        self._names = [signal.system.satellite_name(prn) for prn in self.prns]
        self._strong = strong_signals.StrongSignals(signal.carrier_hz, self.grid.rate)

    def baseband(self, window: Window) -> Samples:
        """Return the window at the search's rate and carrier, without its spurs."""
        baseband = self.correlator.baseband(
            window.samples, self._settings.samp_rate, self._offset_hz, window.mean, window.gain
        )
        self._report(remove_spurs(baseband, self.grid.rate))
        return baseband

    def search(self, window: Window) -> list[AcquisitionResult]:
        baseband = self.baseband(window)
        removed, removed_power = self._remove_strong_signals(baseband)
        spread, live_share = even_out(baseband)
        if spread > 4 and not removed_power and live_share == 1:
            self._warn(
                f"the level changes by {10 * math.log10(spread):.0f} dB within the window, which "
                "was evened out; if the radio was still settling, search later samples",
                "level",
            )
        real_share = self._strong.residue_share
        if self.grid.whole_periods(len(baseband)) <= 1:  # with more, what is steady shows itself
            real_share = max(real_share, self._strong.unknown_share)
        verdicts = self._decide(baseband, range(len(self.prns)), real_share)
        for index, verdict in verdicts.items():
            if index in removed or verdict.peak.power < _FILTERED_RESIDUE_LEVEL * removed_power:
                verdicts[index] = verdict._replace(detected=False, above_noise=False)
        strongest = max((v.peak.power for v in verdicts.values() if v.detected), default=0.0)
        sure = {
            i: v.peak
            for i, v in verdicts.items()
            if v.detected and v.peak.power > _CROSS_CORRELATION_LEVEL * strongest
        }
        uncertain = [i for i, v in verdicts.items() if v.above_noise and i not in sure]
        if sure and uncertain:
            # Without the strong signals, a weak one stands out and their cross-correlation is gone.
            for index in sorted(sure, key=lambda index: -sure[index].power):
                check_cancelled()
                subtract(baseband, self._replicas.of(self.prns[index]), self.grid, sure[index])
            for index, verdict in self._decide(baseband, uncertain, real_share).items():
                real = verdict.detected and verdict.peak.power > _RESIDUE_LEVEL * strongest
                verdicts[index] = verdict._replace(detected=real, floor=verdicts[index].floor)
        return self._results(verdicts, removed, window.start_s, live_share)

    def _remove_strong_signals(self, baseband: Samples) -> tuple[dict[int, Peak], float]:
        """Return the peaks of those that are searched, by index, and the power of all."""
        peaks, powers, grid = dict[int, Peak](), [0.0], self.grid
        for strong in self._strong.find(baseband):
            (signal, prn), start_s, doppler_hz = strong
            if signal is self.signal and prn in self.prns and self.prns.index(prn) not in peaks:
                period = grid.lags * (1 - doppler_hz / signal.carrier_hz)
                peak = self.refine(baseband, prn, start_s * grid.rate % period, doppler_hz)
                peaks[self.prns.index(prn)] = peak
            before = np.vdot(baseband, baseband).real
            strong_signals.subtract(baseband, grid.rate, strong)
            powers.append(float(before - np.vdot(baseband, baseband).real) / len(baseband))
        if len(powers) > 1:
            self._report(remove_spurs(baseband, grid.rate))  # those that the signals hid
        return peaks, sum(powers)

    def _report(self, spurs: list[Spur]) -> None:
        # What shows at the band's very edge has leaked in from beyond it.
        if spurs := [spur for spur in spurs if abs(spur.offset_hz) < 0.49 * self.grid.rate]:
            hz = self.signal.carrier_hz + spurs[0].offset_hz
            others = f", and {len(spurs) - 1} weaker" * (len(spurs) > 1)
            self._warn(
                f"removed a spur at {hz / 1e6:.4f} MHz, {10 * math.log10(spurs[0].power):+.0f} dB "
                f"from the noise in the band of {self.signal.name}{others}; `gnsslab inspect` says "
                "more",
                f"spurs at {self.signal.carrier_hz}",
            )

    def warm_up(self) -> None:
        if isinstance(self._backend, CudaBackend):
            samples = np.random.default_rng(0).standard_normal(
                self._settings.window_samples, np.float32
            )
            self.search(Window(samples, 0, 1))

    def surface(self, window: Window, prn: int) -> NDArray[np.float32]:
        baseband = self.baseband(window)
        plain, *flipped = self.correlator.surfaces(baseband, self.prns.index(prn))
        # Near lag 0 the two are alike, so a sign change has to show clearly.
        power = flipped[0] if flipped and flipped[0].max() > 1.2 * plain.max() else plain
        power = np.roll(power, round(window.start_s * self.grid.rate), axis=1)
        return power / max(self.grid.whole_periods(len(baseband)), 1) / window.gain**2

    def _decide(
        self, baseband: Samples, indices: range | list[int], real_share: float
    ) -> dict[int, Verdict]:
        grid, pfa = self.grid, self._settings.pfa
        wait_for_stats = self.correlator.search(baseband, np.array(indices, np.int32))
        periods = grid.whole_periods(len(baseband))
        covered = min(len(baseband) / grid.lags, 1)
        noise = self._noise(baseband, periods, covered)
        plain = threshold(noise, pfa)
        stats = wait_for_stats()

        # Each Doppler row has a floor of its own: a spur raises some rows and not others.
        means = np.maximum(stats["sum"] / grid.lags, 1e-30)
        ratios = stats["peak"] / means
        columns = ratios.argmax(axis=1)
        best = (np.arange(len(stats)), columns)
        terms = noise.periods * sum(noise.weights)
        floors = interference.median(means) / (terms * covered)
        powers = stats["peak"][best] / (terms * covered**2)

        verdicts, ripple = {}, cache(partial(self._replicas.chip_ripple, baseband))
        lists = (ratios[best], stats["lag"][best], grid.doppler_hz[columns], powers, floors)
        for row, (ratio, lag, doppler_hz, power, floor) in enumerate(
            zip(*(a.tolist() for a in lists), strict=True)
        ):
            index = indices[row]
            detected = above_noise = ratio > plain
            if above_noise and periods > 1:
                dispersion = interference.dispersion(stats[row], columns[row], grid.lags, noise)
                detected = ratio > threshold(noise, pfa, dispersion)
            if detected and (real_share or periods <= 1):
                # One period's cells are too scattered to show their dispersion.
                share = interference.row_excess(stats[row], columns[row], grid.lags, noise)
                share = round(min(share + real_share, 0.99), 3)
                detected = ratio > threshold(noise, pfa, real_share=share)
            if detected and ratio < _MOST_RIPPLE * plain and periods < _RIPPLE_SHOWS_PERIODS:
                # Twice over: a chance peak between two codes comes back in every search.
                detected = ratio > plain * (1 + 2 * ripple())
            if detected:
                peak = self._measure(baseband, self.prns[index], lag, doppler_hz)
            else:
                peak = Peak(lag, doppler_hz, power, 1 / covered)
            verdicts[index] = Verdict(detected, above_noise, peak, floor)
        return verdicts

    def _measure(self, baseband: Samples, prn: int, lag: int, doppler_hz: float) -> Peak:
        grid, peak = self.grid, self.refine(baseband, prn, lag, doppler_hz)
        if (grid.doppler_max_hz - abs(doppler_hz)) * grid.period_s < _EDGE_CYCLES:
            true_hz = strongest_doppler_hz(baseband, self.replica(prn), grid, peak)
            if true_hz != peak.doppler_hz:
                beyond = self.refine(baseband, prn, lag, true_hz)
                return max(peak, beyond, key=lambda one: one.power)
        return peak

    def replica(self, prn: int) -> NDArray[np.float32]:
        """Return one period of the component that is measured."""
        return np.asarray(self._replicas.of(prn)[0])

    def refine(self, baseband: Samples, prn: int, lag: float, doppler_hz: float) -> Peak:
        """Return the peak within 2.5 lags, and a cycle a period, of that place."""
        check_cancelled()
        grid = self.grid
        return refine(baseband, self.replica(prn), grid, round(lag) % grid.lags, doppler_hz)

    def _noise(self, baseband: Samples, periods: int, covered: float) -> Noise:
        grid, weights = self.grid, self._replicas.weights
        # The front end's bandwidth, with the replica's, sets how alike neighbouring lags are.
        powers = np.abs(scipy.fft.fft(baseband[: grid.lags], grid.lags)) ** 2 * self._lines
        lag_likeness = abs(powers @ self._replicas.one_lag / max(powers.sum(), 1e-30)) ** 2
        doppler_likeness = np.sinc(covered * grid.doppler_step_hz * grid.period_s) ** 2
        # A lone period is tried with and without a sign change, which differ at most lags.
        signs = 1 if periods else (1 + 0.8 * covered) ** len(weights)
        return Noise(
            grid.lags * signs,
            len(grid.doppler_hz),
            max(periods, 1),
            weights,
            min(round(float(lag_likeness), 2), 0.99),
            min(float(doppler_likeness), 1 - 1e-6),
        )

    def _results(
        self,
        verdicts: dict[int, Verdict],
        removed: dict[int, Peak],
        start_s: float,
        live_share: float,
    ) -> list[AcquisitionResult]:
        lags, rate = self.grid.lags, self.grid.rate
        # The signals that were found raise every floor by their cross-correlation.
        found = sum(
            v.peak.power - v.floor * v.peak.noise_share for v in verdicts.values() if v.detected
        )
        crosstalk = found * self._crosstalk
        results: list[AcquisitionResult] = []
        for index, (detected, _, peak, floor) in verdicts.items():
            detected, peak = detected or index in removed, removed.get(index, peak)
            noise = max(floor - crosstalk, floor / 100)
            snr = max(peak.power / noise - peak.noise_share, 1e-3) / live_share
            lag = peak.lag + start_s * rate * (1 + peak.doppler_hz / self.signal.carrier_hz)
            results.append(
                {
                    "signal": self.signal.name,
                    "satellite": self._names[index],
                    "detected": bool(detected),
                    "code_offset_s": lag % lags / rate,
                    "doppler_hz": peak.doppler_hz,
                    "cn0_dbhz": 10 * math.log10(snr * self._cn0_per_snr),
                }
            )
        return results
