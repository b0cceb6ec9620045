"""The pictures that commands save."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.signal import welch

from ..acquisition.engine import Surface
from ..errors import InputError, writing_to
from ..signals.catalogue import SIGNALS

Rows = list[dict[str, Any]]


def check_path(path: Path) -> None:
    """Refuse a picture's name before the work, not after it."""
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"the plot '{path}' must end in .png, .pdf or .svg")
    if not path.parent.is_dir():
        raise InputError(f"the folder '{path.parent}' does not exist; create it, or plot elsewhere")


def save(figure: Figure, path: Path) -> None:
    with writing_to(path):
        figure.savefig(path, dpi=110)


def place_text(settings: dict[str, Any]) -> str:
    latitude, longitude, _ = settings["position"]
    return f"{abs(latitude):g}°{'NS'[latitude < 0]} {abs(longitude):g}°{'EW'[longitude < 0]}"


def sky_plot(rows: Rows, settings: dict[str, Any], path: Path) -> None:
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
    axes.set(ylim=(0, 90), title=f"{place_text(settings)}, {settings['start']}")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.06), ncol=len(groups), frameon=False)
    save(figure, path)


def spectrum_plot(samples: NDArray[Any], rows: Rows, settings: dict[str, Any], path: Path) -> None:
    """Plot the spectrum of noise-free samples over that of unfiltered random codes."""
    rate, center = settings["samp_rate"], settings["center_freq"]
    spectrum = welch(samples, rate, nperseg=2048, return_onesided=False, detrend=False)
    offsets, measured = np.fft.fftshift(spectrum, axes=1)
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
    save(figure, path)


def acquisition_plot(results: Rows, best: dict[str, Any], surface: Surface, path: Path) -> None:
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
    save(figure, path)
