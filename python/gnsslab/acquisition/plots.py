"""The picture of a search."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..io.plots import save_plot
from .engine import Surface
from .signal_search import AcquisitionResult


def acquisition_plot(
    results: list[AcquisitionResult], best: AcquisitionResult, surface: Surface, path: Path
) -> None:
    """Plot C/N0 by satellite for each signal, over one satellite's search surface."""
    signals = list(dict.fromkeys(row["signal"] for row in results))
    figure = Figure(figsize=(11, 2 * len(signals) + 3.5), layout="constrained")
    *bar_axes, bottom = figure.subplots(len(signals) + 1, height_ratios=[1] * len(signals) + [2])
    levels = [row["cn0_dbhz"] for row in results]
    for axes, signal in zip(bar_axes, signals, strict=True):
        rows = [row for row in results if row["signal"] == signal]
        names = [row["satellite"] for row in rows]
        colours = ["C0" if row["detected"] else "0.8" for row in rows]
        axes.bar(names, [row["cn0_dbhz"] for row in rows], color=colours)
        axes.set(ylabel="C/N0 (dB-Hz)", ylim=(min(levels) - 5, max(levels) + 3), xmargin=0.005)
        axes.set_title(
            f"{signal}: found in blue; in grey, the highest peak of the others", loc="left"
        )
        axes.tick_params("x", labelrotation=90, labelsize=8)

    # A peak is one cell in thousands, so each pixel shows the highest of those that it covers.
    starts = np.linspace(0, len(surface.code_offset_s), 250, endpoint=False).astype(int)
    power_db = 10 * np.log10(
        np.maximum.reduceat(surface.power, starts, axis=1) / surface.power.mean() + 1e-6
    )
    image = bottom.pcolormesh(
        surface.code_offset_s[starts] * 1e3, surface.doppler_hz, power_db, shading="nearest"
    )
    bottom.plot(best["code_offset_s"] * 1e3, best["doppler_hz"], "o", ms=22, mfc="none", mec="w")
    bottom.set(xlabel="Code offset (ms)", ylabel="Doppler (Hz)")
    bottom.set_title(f"Search surface of {best['satellite']} {best['signal']}", loc="left")
    figure.colorbar(image, label="Power over the mean (dB)", pad=0.01)
    save_plot(figure, path)
