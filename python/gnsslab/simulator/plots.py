"""Pictures of a simulated sky and its spectrum."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import fft

from ..io.plots import save_plot
from ..systems import SIGNALS

_BINS = 2048

Rows = list[dict[str, Any]]


def sky_plot(rows: Rows, title: str, path: Path) -> None:
    figure = Figure(figsize=(5.5, 6), layout="constrained")
    axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    groups: dict[str, Rows] = {}
    for row in {row["satellite"]: row for row in rows}.values():
        signals = ", ".join(r["signal"] for r in rows if r["satellite"] == row["satellite"])
        groups.setdefault(signals, []).append(row)
    for signals, members in groups.items():
        points = [(np.radians(r["azimuth_deg"]), 90 - r["elevation_deg"]) for r in members]
        axes.scatter(*zip(*points, strict=True), s=70, label=signals, zorder=3)
        for row, point in zip(members, points, strict=True):
            axes.annotate(row["satellite"], point, (6, 5), textcoords="offset points")
    axes.set_thetagrids(range(0, 360, 90), list("NESW"))
    axes.set_rgrids([30, 60, 90], ["60°", "30°", ""], angle=0, color="grey")
    axes.set_ylim(0, 90)
    figure.suptitle(title)  # the layout leaves too little room for a polar plot's own
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.06), ncol=len(groups), frameon=False)
    save_plot(figure, path)


def spectrum_plot(samples: NDArray[Any], rows: Rows, settings: dict[str, Any], path: Path) -> None:
    """Plot the spectrum of noise-free samples over that of unfiltered random codes."""
    rate, center = settings["samp_rate"], settings["center_freq"]
    # Not scipy.signal's welch: importing that takes longer than the whole plot.
    window = np.hanning(_BINS).astype(np.float32)
    spectra = fft.fft(samples[: len(samples) // _BINS * _BINS].reshape(-1, _BINS) * window)
    power = np.mean(np.abs(spectra) ** 2, axis=0) / (rate * np.sum(window**2))
    offsets, measured = fft.fftshift([fft.fftfreq(_BINS, 1 / rate), power], axes=1)
    noise_density = 10 ** (settings["noise_dbfs"] / 10) / rate
    theory = sum(
        10 ** (row["cn0_dbhz"] / 10)
        * SIGNALS[row["signal"]].power_density(offsets + center - SIGNALS[row["signal"]].carrier_hz)
        for row in rows
    )

    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.add_subplot()
    megahertz = (center + offsets) / 1e6
    axes.axvspan(
        *((center + side * 0.4 * rate) / 1e6 for side in (-1, 1)), color="0.95", label="flat band"
    )
    axes.plot(megahertz, 10 * np.log10(theory + 1e-12), "C1", linewidth=3.5, label="theory")
    axes.plot(
        megahertz, 10 * np.log10(measured / noise_density), "C0", linewidth=1, label="samples"
    )
    axes.set(
        title=f"{', '.join(settings['signals'])} at {rate / 1e6:g} MS/s, noise off",
        xlabel="Frequency (MHz)",
        ylabel="Power density over the noise floor (dB)",
        xlim=megahertz[[0, -1]],
        ylim=(-45, 0),
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    save_plot(figure, path)
