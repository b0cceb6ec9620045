"""What the samples show without any code: their spectrum, their noise and their clipping."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, signal

from ...core.arrays import Floats
from ...io.playback import Recording
from .replica import filter_gain
from .truth import RecordedRun, Window

_BINS = 1024
_BANDS = 32
_SPAN_S = 0.1
_SILENT_PARTS = 512
_PIECE_SAMPLES = 1 << 20
LEVEL_EDGES = np.linspace(-1.28, 1.28, 65)


@dataclass
class Spectrum:
    """Power in a hertz, with full scale at 1, in bins from the band's lower edge."""

    hz: Floats
    measured: Floats
    signals: Floats
    doubt: Floats  # the standard deviation of `signals`, were it off in a whole band
    white: float
    samples: int

    def bands(self) -> tuple[Floats, Floats, Floats]:
        """Return each band's measured and foreseen density, and the deviation to be expected."""
        measured, signals, doubt = (
            column.reshape(_BANDS, -1).mean(axis=1)
            for column in (self.measured, self.signals, self.doubt)
        )
        foreseen = signals + self.white
        # Half-overlapped Hann windows waste a tenth of the samples.
        return measured, foreseen, np.hypot(foreseen * np.sqrt(1.15 * _BANDS / self.samples), doubt)


def measure_spectrum(run: RecordedRun, window: Window) -> Spectrum | None:
    rate, time_s = run.samp_rate, window.time_s
    calm_s = min(run.calm(link, time_s)[1] for link in window.epoch) - time_s
    span_s = min(_SPAN_S, window.length_s, calm_s)
    samples = run.recording.read(window.first_sample, min(int(span_s * rate), 1 << 22))
    if span_s < 0.01:
        return None
    _, measured = signal.welch(samples, rate, nperseg=_BINS, return_onesided=False, detrend=False)
    hz = fft.fftshift(fft.fftfreq(_BINS, 1 / rate))

    signals, doubt = np.zeros(_BINS), np.zeros(_BINS)
    for link, paths in window.epoch.items():
        powers = np.array([run.power(row.cn0_dbhz) for row in paths.values()])
        doppler_hz = next(iter(paths.values())).doppler_hz
        offset_hz = link.signal.carrier_hz - run.center_freq
        shape = sum(
            link.signal.power_density(f - offset_hz) * filter_gain(f, run.bandwidth) ** 2
            for f in (hz - doppler_hz + alias for alias in (-rate, 0, rate))
        )
        # A code has lines of uneven height, an echo makes ripples, and levels may be on the move.
        lines = rate / _BANDS * link.signal.period_s
        ripple = np.sqrt(powers).sum() ** 2 - powers.sum()
        fade = 10 ** (run.fading_db_s(link, time_s) * span_s / 20) - 1
        switch = any(epoch.get(link, {}).keys() != paths.keys() for epoch in window.after[:1])
        signals += powers.sum() * shape
        doubt += (powers.sum() * (0.04 + 0.7 / np.sqrt(lines) + fade + switch) + ripple) * shape
    doubt += 1e-4 * signals.max()  # the filter's stop band
    white = run.white_power / rate
    return Spectrum(hz, fft.fftshift(measured).astype(float), signals, doubt, white, len(samples))


@dataclass
class Levels:
    """Of I and Q, over the whole recording."""

    parts: int
    not_finite: int
    clipped: int
    beyond_full_scale: int  # in floats, which keep them
    histogram: Floats
    first_silent_sample: int | None = None


def scan_levels(recording: Recording) -> Levels:
    levels = Levels(0, 0, 0, 0, np.zeros(len(LEVEL_EDGES) - 1))
    for first in range(0, recording.sample_count, _PIECE_SAMPLES):
        parts = recording.read(first, _PIECE_SAMPLES).view(np.float32)
        levels.parts += len(parts)
        odd = np.abs(parts[~(np.abs(parts) < 1)])
        levels.not_finite += int(np.count_nonzero(~(odd < 1e12)))
        beyond = int(np.count_nonzero(odd > 1)) if recording.part.kind == "f" else 0
        levels.beyond_full_scale += beyond
        levels.clipped += int(np.count_nonzero(odd >= 1)) - beyond
        levels.histogram += np.histogram(parts[:50_000], LEVEL_EDGES)[0]
        blocks = parts[: len(parts) // _SILENT_PARTS * _SILENT_PARTS].reshape(-1, _SILENT_PARTS)
        if levels.first_silent_sample is None and not (is_live := blocks.any(axis=1)).all():
            levels.first_silent_sample = first + int(is_live.argmin()) * _SILENT_PARTS // 2
    return levels
