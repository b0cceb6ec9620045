"""The search for one signal's satellites in one window."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from ..compute.backends import Backend
from ..compute.search import make_correlator
from ..compute.search.correlator import Resampling, Samples
from ..compute.search.grid import Grid
from ..compute.search.peaks import Cell, Peak, refine, subtract
from ..core.cancellation import check_cancelled
from ..signals.signal import Signal
from . import strong_signals
from .detection import Correlation, Detector, Verdict
from .levelling import even_out
from .replicas import Replicas
from .settings import Settings, replicas
from .spurs import Spur, remove_spurs

# Under the strongest signal: where its cross-correlation can reach, and where what is left of
# that after subtraction can.
_CROSS_CORRELATION_LEVEL = 10**-1.5
_RESIDUE_LEVEL = 10**-3.5
_FILTERED_RESIDUE_LEVEL = 10**-4.5  # where the front end's response was fitted too


class AcquisitionResult(TypedDict):
    signal: str
    satellite: str
    detected: bool  # if not, the rest describes the highest peak, which is noise
    code_offset_s: float  # from the first sample to the next start of a code period
    doppler_hz: float
    cn0_dbhz: float


class Window(NamedTuple):
    samples: Any  # in the host's memory, or as a correlator holds them
    mean: complex
    gain: float  # keeps any input's powers within float32
    start_s: float = 0  # the silence that was left out before the samples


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
        self.signal, self._settings, self._warn = signal, settings, warn
        self.prns = settings.prns[signal]
        self.grid = _grid(settings, signal)
        self._offset_hz = signal.carrier_hz - settings.center_freq
        at_own_rate = settings.search_rate == settings.samp_rate and self._offset_hz == 0
        self._replicas = Replicas(signal, self.grid.lags, settings.b1c_data, at_own_rate)
        self.correlator = make_correlator(backend, self.grid, self._replicas.weighted(self.prns))
        half = settings.samp_rate / 2
        lines = self._replicas.line_powers(-half - self._offset_hz, half - self._offset_hz)
        self._detector = Detector(self.correlator, self._replicas, lines, settings.pfa)
        in_band, shares = float(lines.sum()), self._replicas.shares
        # What a unit of the first component's power adds to another satellite's floor.
        self._crosstalk = sum(shares) / shares[0] * float(lines @ lines) / in_band**2
        self._cn0_per_snr = 1 / (signal.period_s * shares[0] * in_band)
        self._names = [signal.system.satellite_name(prn) for prn in self.prns]
        self._strong = strong_signals.StrongSignals(signal.carrier_hz, self.grid.rate)
        self._was_clean = True  # the last window needed nothing removed or levelled

    def _resampling(self, window: Window) -> Resampling:
        return Resampling(self._settings.samp_rate, self._offset_hz, window.mean, window.gain)

    def baseband(self, window: Window) -> Samples:
        """Return the window at the search's rate and carrier, without its spurs."""
        held = self.correlator.baseband(window.samples, self._resampling(window))
        baseband = self.correlator.fetch(held)()
        self._report(remove_spurs(baseband, self.grid.rate))
        return baseband

    def search(self, window: Window) -> list[AcquisitionResult]:
        correlator, job, everyone = self.correlator, self._resampling(window), range(len(self.prns))
        # Most windows are clean, so a GPU begins on one while the host checks that it is.
        if self._was_clean and correlator.is_asynchronous:
            held, wait_for_baseband, wait_for_stats = correlator.begin(window.samples, job)
            started = Correlation(held, everyone, wait_for_stats)
        else:
            held, started = correlator.baseband(window.samples, job), None
            wait_for_baseband = correlator.fetch(held)
        baseband = wait_for_baseband()
        self._report(spurs := remove_spurs(baseband, self.grid.rate))
        removed, powers = self._remove_strong_signals(baseband)
        spread, live_share = even_out(baseband)
        self._was_clean = not (spurs or powers) and spread == live_share == 1
        if started and not self._was_clean:
            started.wait_for_stats()  # or they would be written to memory that has been freed
        if not (started and self._was_clean):
            started = self._detector.start(held if self._was_clean else baseband, everyone)
        if spread > 4 and not powers and live_share == 1:
            self._warn(
                f"the level changes by {10 * math.log10(spread):.0f} dB within the window, which "
                "was evened out; if the radio was still settling, search later samples",
                "level",
            )
        real_share = self._strong.residue_share
        if self.grid.whole_periods(len(baseband)) <= 1:  # with more, what is steady shows itself
            real_share = max(real_share, self._strong.unknown_share)
        verdicts = self._detector.decide(baseband, started, real_share)
        residue = _FILTERED_RESIDUE_LEVEL * sum(powers)
        for index, verdict in verdicts.items():
            if index in removed or verdict.peak.power < residue:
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
            started = self._detector.start(baseband, uncertain)
            for index, verdict in self._detector.decide(baseband, started, real_share).items():
                real = verdict.detected and verdict.peak.power > _RESIDUE_LEVEL * strongest
                verdicts[index] = verdict._replace(detected=real, floor=verdicts[index].floor)
        return self._results(verdicts, removed, window.start_s, live_share)

    def _remove_strong_signals(self, baseband: Samples) -> tuple[dict[int, Peak], list[float]]:
        """Return the peaks of those that are searched, by index, and the power of each found."""
        peaks, powers, grid = dict[int, Peak](), list[float](), self.grid
        for strong in self._strong.find(baseband):
            (signal, prn), start_s, doppler_hz = strong
            if signal is self.signal and prn in self.prns and self.prns.index(prn) not in peaks:
                period = grid.lags * (1 - doppler_hz / signal.carrier_hz)
                peak = self.refine(baseband, prn, start_s * grid.rate % period, doppler_hz)
                peaks[self.prns.index(prn)] = peak
            before = np.vdot(baseband, baseband).real
            strong_signals.subtract(baseband, grid.rate, strong)
            powers.append(float(before - np.vdot(baseband, baseband).real) / len(baseband))
        if powers:
            self._report(remove_spurs(baseband, grid.rate))  # those that the signals hid
        return peaks, powers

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
        if self.correlator.is_asynchronous:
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

    def replica(self, prn: int) -> NDArray[np.float32]:
        """Return one period of the component that is measured."""
        return np.asarray(self._replicas.of(prn)[0])

    def refine(self, baseband: Samples, prn: int, lag: float, doppler_hz: float) -> Peak:
        """Return the peak within 2.5 lags, and a cycle a period, of that place."""
        check_cancelled()
        return refine(self.correlator, baseband, [Cell(self.prns.index(prn), lag, doppler_hz)])[0]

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
