"""The table and the pictures of a training iteration."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..io.plots import save_plot
from .scores import spectrum
from .training import Training

_ROWS = {
    "aclr_db": "ACLR",
    "nmse_db": "NMSE",
    "image_db": "image",
    "lo_db": "LO leakage",
    "power_db": "output power",
}
_POINTS_A_LEVEL = 250


def summary(result: Training) -> str:
    model, gain = result.coefficients, result.gain
    offset = f"{_rounded(result.drift_deg, 2):+.2f} deg over the capture"
    if result.frequency_offset_hz is not None:
        offset = f"{_rounded(result.frequency_offset_hz, 1):+.1f} Hz"
    lines = [
        f"Feedback: delay {_rounded(result.delay_samples, 4):.4f} samples, gain "
        f"{20 * np.log10(abs(gain)):+.2f} dB, phase {np.angle(gain, deg=True):+.1f} deg, "
        f"frequency offset {offset}.",
        f"{len(result.signals.original):,} samples used. Both columns include feedback noise.",
        "",
        f"{'dB':14}{'before':>12}{'after':>13}",
        f"{'':14}{'(measured)':>12}{'(predicted)':>13}",
    ]
    for key, name in _ROWS.items():
        before, after = (getattr(score, key, None) for score in (result.before, result.after))
        lines.append(f"{name:14}{_cell(before):>12}{_cell(after):>13}")
    lines.append("")
    if model.latency_samples:
        lines.append(f"Lead taps add {model.latency_samples} samples of latency, and no shift.")
    if model.limit:
        lines.append(f"The output is limited to {model.limit:.4g}.")
    peak = np.abs(result.signals.original).max()
    if model.envelope_limit and peak > model.envelope_limit:
        excess_db = 20 * np.log10(peak / model.envelope_limit)
        lines.append(
            f"The signal's peaks ask for {excess_db:.1f} dB more than the amplifier was seen to "
            "give; lower the drive for a better result."
        )
    return "\n".join(lines).rstrip()


def _rounded(value: float, digits: int) -> float:
    return round(value, digits) + 0.0  # never -0


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{_rounded(value, 1):.1f}"


def save_plots(result: Training, coefficients: Path) -> list[Path]:
    stem = str(coefficients).removesuffix(".json")
    paths = []
    for name, draw in {"spectrum": _spectra, "am-am": _am_am, "am-pm": _am_pm}.items():
        figure = Figure(figsize=(8, 4.8), layout="constrained")
        axes = figure.add_subplot()
        draw(axes, result)
        axes.grid(alpha=0.3)
        for handle in axes.legend(loc="best", markerscale=8).get_lines():
            handle.set_alpha(1)
        paths.append(Path(f"{stem}.{name}.png"))
        save_plot(figure, paths[-1])
    return paths


def _outputs(result: Training) -> list[tuple[str, str, Any]]:
    _, before, after = result.signals
    outputs = [("before, measured", "C3", before), ("after, predicted", "C0", after)]
    return [output for output in outputs if output[2] is not None]


def _spectra(axes: Any, result: Training) -> None:
    rate = result.coefficients.samp_rate
    frequency, original = spectrum(result.signals.original)
    frequency = frequency * (rate / 1e6 if rate else 1)
    lowest = 0.0
    for label, colour, signal in _outputs(result):
        level = 10 * np.log10(spectrum(signal)[1] / original.max() + 1e-30)
        axes.plot(frequency, level, colour, linewidth=0.7, label=label)
        lowest = min(lowest, np.quantile(level, 0.02))
    level = 10 * np.log10(original / original.max() + 1e-30)
    axes.plot(frequency, level, "0.5", linewidth=0.7, label="original", zorder=1)
    axes.set(
        title="Spectrum at the amplifier's output",
        xlabel="Frequency (MHz)" if rate else "Frequency (cycles a sample)",
        ylabel="Power density (dB)",
        xlim=frequency[[0, -1]],
        ylim=(max(lowest - 12, -160), 6),
    )


def _scatter(axes: Any, result: Training, measure: Any) -> None:
    original = result.signals.original
    # Common amplitudes are thinned out. The peaks are rare and matter most, so all are drawn.
    levels = (100 * np.abs(original) / np.abs(original).max()).astype(int)
    lots = np.random.default_rng(0).random(len(levels)) * np.bincount(levels)[levels]
    shown = (lots < _POINTS_A_LEVEL) & (original != 0)
    for label, colour, signal in _outputs(result):
        values = measure(signal[shown], original[shown])
        axes.plot(
            np.abs(original[shown]), values, f"{colour}.", markersize=1.5, alpha=0.4, label=label
        )
    axes.set(xlabel="Amplitude of the original signal", xlim=(0, None))


def _am_am(axes: Any, result: Training) -> None:
    _scatter(axes, result, lambda output, _: np.abs(output))
    axes.axline((0, 0), slope=1, color="0.5", linewidth=0.7, label="linear", zorder=1)
    axes.set(title="AM/AM", ylabel="Output amplitude over the gain", ylim=(0, None))


def _am_pm(axes: Any, result: Training) -> None:
    _scatter(axes, result, lambda output, original: np.angle(output / original, deg=True))
    original, before, _ = result.signals
    strong = np.abs(original) > 0.5 * np.std(original)
    span = 1.5 * np.quantile(np.abs(np.angle(before[strong] / original[strong], deg=True)), 0.995)
    axes.set(title="AM/PM", ylabel="Phase error (degrees)", ylim=(-span - 0.01, span + 0.01))
