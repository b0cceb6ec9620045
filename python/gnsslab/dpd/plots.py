"""The pictures of a training iteration and of a measurement."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ..io.plots import save_plot
from .fitting import Signal
from .measurement import Measurement, Traces
from .scores import spectrum
from .training import Training

_POINTS_A_LEVEL = 250


class _Output(NamedTuple):
    label: str
    colour: str
    signal: Signal


def save_plots(result: Training, coefficients: Path) -> list[Path]:
    original, before, after = result.signals
    outputs = [_Output("before, measured", "C3", before)]
    if after is not None:
        outputs.append(_Output("after, predicted", "C0", after))
    stem, paths = str(coefficients).removesuffix(".json"), []
    for name in ("spectrum", "am-am", "am-pm"):
        figure = Figure(figsize=(8, 4.8), layout="constrained")
        axes = figure.add_subplot()
        if name == "spectrum":
            _spectra(axes, result, outputs)
        else:
            (_am_am if name == "am-am" else _am_pm)(axes, original, outputs)
        paths.append(Path(f"{stem}.{name}.png"))
        _save(figure, paths[-1])
    return paths


def save_measurement(measurement: Measurement, traces: Traces, path: Path) -> None:
    rows = 1 if traces.reference is None else 2
    figure = Figure(figsize=(12, 4.4 * rows), layout="constrained")
    axes = figure.subplots(rows, 2).ravel()
    _channels(axes[0], measurement, traces)
    _ccdf(axes[1], measurement, traces)
    if traces.reference is not None and traces.output is not None:
        outputs = [_Output("measured", "C3", traces.output)]
        _am_am(axes[2], traces.reference, outputs)
        _am_pm(axes[3], traces.reference, outputs)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        for handle in axes.legend(loc="best", markerscale=8).get_lines():
            handle.set_alpha(1)
    save_plot(figure, path)


def _spectra(axes: Any, result: Training, outputs: Sequence[_Output]) -> None:
    rate = result.coefficients.samp_rate
    scale = rate / 1e6 if rate else 1
    frequency, original = spectrum(result.signals.original)
    frequency, lowest = frequency * scale, 0.0
    for label, colour, signal in outputs:
        level = 10 * np.log10(spectrum(signal)[1] / original.max() + 1e-30)
        axes.plot(frequency, level, colour, linewidth=0.7, label=label)
        lowest = min(lowest, np.quantile(level, 0.02))
    level = 10 * np.log10(original / original.max() + 1e-30)
    axes.plot(frequency, level, "0.5", linewidth=0.7, label="original", zorder=1)
    label = "beyond the feedback: modelled"
    for low, high in ((-0.5, result.passband[0]), (result.passband[1], 0.5)):
        if high > low:
            axes.axvspan(low * scale, high * scale, color="0.9", zorder=0, label=label)
            label = ""
    axes.set(
        title="Spectrum at the amplifier's output",
        xlabel="Frequency (MHz)" if rate else "Frequency (cycles a sample)",
        ylabel="Power density (dB)",
        xlim=frequency[[0, -1]],
        ylim=(max(lowest - 12, -160), 6),
    )


def _channels(axes: Any, measurement: Measurement, traces: Traces) -> None:
    frequency, reach = traces.frequency_hz / 1e6, measurement["channel_width_hz"] / 2e6
    level = 10 * np.log10(traces.density / traces.density.max() + 1e-16)
    axes.plot(frequency, level, "C3", linewidth=0.7, label="measured")
    adjacent = [channel["center_hz"] for channel in measurement["adjacent"]]
    kinds = ("carriers", "C0", measurement["carriers_hz"]), ("adjacent channels", "0.5", adjacent)
    for label, colour, centers in kinds:
        for n, center in enumerate(np.divide(centers, 1e6)):
            style = {"color": colour, "alpha": 0.15, "label": "" if n else label}
            axes.axvspan(center - reach, center + reach, **style)
    axes.set(title="Spectrum", xlabel="Frequency (MHz)", ylabel="Power density (dB)")
    axes.set(xlim=frequency[[0, -1]])


def _ccdf(axes: Any, measurement: Measurement, traces: Traces) -> None:
    top = max(measurement["papr_db"] + 1, 12)
    shown = (traces.levels_db >= 0) & (traces.levels_db <= top)
    levels = traces.levels_db[shown]
    axes.semilogy(levels, traces.exceeding[shown], "C3", label="measured")
    axes.semilogy(levels, np.exp(-(10 ** (levels / 10))), "0.5", linewidth=0.7, label="Gaussian")
    axes.set(title="CCDF", xlabel="Power above the mean (dB)", ylabel="Share of the samples")
    axes.set(xlim=(0, top), ylim=(1 / measurement["samples"], 1))


def _scatter(axes: Any, original: Signal, outputs: Sequence[_Output], measure: Any) -> None:
    # Common amplitudes are thinned out. The peaks are rare and matter most, so all are drawn.
    levels = (100 * np.abs(original) / np.abs(original).max()).astype(int)
    lots = np.random.default_rng(0).random(len(levels)) * np.bincount(levels)[levels]
    shown = (lots < _POINTS_A_LEVEL) & (original != 0)
    for label, colour, signal in outputs:
        x, y = np.abs(original[shown]), measure(signal[shown], original[shown])
        axes.plot(x, y, f"{colour}.", markersize=1.5, alpha=0.4, label=label)
    axes.set(xlabel="Amplitude of the original signal", xlim=(0, None))


def _am_am(axes: Any, original: Signal, outputs: Sequence[_Output]) -> None:
    _scatter(axes, original, outputs, lambda output, _: np.abs(output))
    axes.axline((0, 0), slope=1, color="0.5", linewidth=0.7, label="linear", zorder=1)
    axes.set(title="AM/AM", ylabel="Output amplitude over the gain", ylim=(0, None))


def _am_pm(axes: Any, original: Signal, outputs: Sequence[_Output]) -> None:
    _scatter(axes, original, outputs, lambda output, wanted: np.angle(output / wanted, deg=True))
    strong = np.abs(original) > 0.5 * np.std(original)
    errors = np.angle(outputs[0].signal[strong] / original[strong], deg=True)
    span = 1.5 * np.quantile(np.abs(errors), 0.995)
    axes.set(title="AM/PM", ylabel="Phase error (degrees)", ylim=(-span - 0.01, span + 0.01))
