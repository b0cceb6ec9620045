"""The pictures of a training iteration."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..io.plots import save_plot
from .scores import spectrum
from .training import Training

_POINTS_A_LEVEL = 250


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
        x, y = np.abs(original[shown]), measure(signal[shown], original[shown])
        axes.plot(x, y, f"{colour}.", markersize=1.5, alpha=0.4, label=label)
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
