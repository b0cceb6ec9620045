"""The search for one signal's satellites in one window."""

import math
from typing import Any, NamedTuple, TypedDict

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..compute.backends import Backend, CudaBackend
from ..compute.search import make_correlator
from ..compute.search.correlator import Samples
from ..compute.search.grid import Grid
from ..compute.search.peaks import Peak, refine, subtract
from ..core.cancellation import check_cancelled
from ..signals.signal import Signal
from . import interference
from .levelling import even_out
from .replicas import Replicas
from .settings import Settings, replicas
from .threshold import Noise, threshold

# Under the strongest signal: where its cross-correlation can reach, and where what is left of
# that after subtraction can.
_CROSS_CORRELATION_LEVEL = 10**-1.5
_RESIDUE_LEVEL = 10**-3.5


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
    def __init__(self, settings: Settings, signal: Signal, backend: Backend) -> None:
        self.signal, self._settings, self._backend = signal, settings, backend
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

    def _baseband(self, window: Window) -> Samples:
        rate = self._settings.samp_rate
        return self.correlator.baseband(window.samples, rate, self._offset_hz, *window[1:])

    def search(self, window: Window) -> list[AcquisitionResult]:
        baseband = self._baseband(window)
        even_out(baseband)
        verdicts = self._decide(baseband, range(len(self.prns)))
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
            for index, verdict in self._decide(baseband, uncertain).items():
                real = verdict.detected and verdict.peak.power > _RESIDUE_LEVEL * strongest
                verdicts[index] = verdict._replace(detected=real, floor=verdicts[index].floor)
        return self._results(verdicts)

    def warm_up(self) -> None:
        if isinstance(self._backend, CudaBackend):
            samples = np.random.default_rng(0).standard_normal(
                self._settings.window_samples, np.float32
            )
            self.search(Window(samples, 0, 1))

    def surface(self, window: Window, prn: int) -> NDArray[np.float32]:
        baseband = self._baseband(window)
        plain, *flipped = self.correlator.surfaces(baseband, self.prns.index(prn))
        # Near lag 0 the two are alike, so a sign change has to show clearly.
        power = flipped[0] if flipped and flipped[0].max() > 1.2 * plain.max() else plain
        return power / max(self.grid.whole_periods(len(baseband)), 1) / window.gain**2

    def _decide(self, baseband: Samples, indices: range | list[int]) -> dict[int, Verdict]:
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

        verdicts = {}
        lists = (ratios[best], stats["lag"][best], grid.doppler_hz[columns], powers, floors)
        for row, (ratio, lag, doppler_hz, power, floor) in enumerate(
            zip(*(a.tolist() for a in lists), strict=True)
        ):
            index = indices[row]
            detected = above_noise = ratio > plain
            if above_noise and periods > 1:
                dispersion = interference.dispersion(stats[row], columns[row], grid.lags, noise)
                detected = ratio > threshold(noise, pfa, dispersion)
            if detected:
                check_cancelled()
                peak = refine(
                    baseband, self._replicas.of(self.prns[index])[0], grid, lag, doppler_hz
                )
            else:
                peak = Peak(lag, doppler_hz, power, 1 / covered)
            verdicts[index] = Verdict(detected, above_noise, peak, floor)
        return verdicts

    def _noise(self, baseband: Samples, periods: int, covered: float) -> Noise:
        grid, weights = self.grid, self._replicas.weights
        # The front end's bandwidth, with the replica's, sets how alike neighbouring lags are.
        powers = np.abs(scipy.fft.fft(baseband[: grid.lags], grid.lags)) ** 2 * self._lines
        lag_likeness = abs(powers @ self._replicas.one_lag / max(powers.sum(), 1e-30)) ** 2
        doppler_likeness = np.sinc(covered * grid.doppler_step_hz * grid.period_s) ** 2
        # A lone period is tried with and without a sign change, which differ at most lags.
        signs = 1 if periods else (1 + 0.8 * covered) ** len(weights)
        return Noise(
            grid.lags * len(grid.doppler_hz) * signs,
            max(periods, 1),
            weights,
            min(round(float(lag_likeness), 2), 0.99),
            min(float(doppler_likeness), 1 - 1e-6),
        )

    def _results(self, verdicts: dict[int, Verdict]) -> list[AcquisitionResult]:
        lags, rate = self.grid.lags, self.grid.rate
        # The signals that were found raise every floor by their cross-correlation.
        found = sum(
            v.peak.power - v.floor * v.peak.noise_share for v in verdicts.values() if v.detected
        )
        crosstalk = found * self._crosstalk
        results: list[AcquisitionResult] = []
        for index, (detected, _, peak, floor) in verdicts.items():
            noise = max(floor - crosstalk, floor / 100)
            snr = max(peak.power / noise - peak.noise_share, 1e-3)
            results.append(
                {
                    "signal": self.signal.name,
                    "satellite": self._names[index],
                    "detected": detected,
                    "code_offset_s": peak.lag % lags / rate,
                    "doppler_hz": peak.doppler_hz,
                    "cn0_dbhz": 10 * math.log10(snr * self._cn0_per_snr),
                }
            )
        return results
