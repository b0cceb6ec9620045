"""The picture of a capture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...core.arrays import Floats
from ...io.playback import Recording
from ...io.plots import save_plot
from .results import Finding
from .statistics import Statistics


def inspection_plot(
    recording: Recording, statistics: Statistics, findings: list[Finding], path: Path
) -> None:
    figure = Figure(figsize=(11, 7), layout="constrained")
    figure.suptitle(recording.path.name.replace("$", r"\$"))
    top, levels, power = figure.subplot_mosaic("AA;BC").values()

    hz, density = statistics.density(4096)
    shown, density_db = (hz >= 0) | (not recording.is_real), _decibels(density)
    top.plot(hz[shown] / 1e6, density_db[shown], lw=0.7)
    if spurs := [one["offset_hz"] for one in findings if one["offset_hz"] is not None]:
        bins = np.abs(np.subtract.outer(spurs, hz)).argmin(axis=1)
        top.plot(hz[bins] / 1e6, density_db[bins], "o", mfc="none", color="C3", label="spur")
        top.legend()
    centre = f"{recording.center_freq / 1e6:.10g} MHz" if recording.center_freq else "the centre"
    top.set(title="Spectrum", xlabel=f"MHz from {centre}", ylabel="dBFS/Hz", xmargin=0)

    if statistics.histogram.any():
        edges = statistics.level_edges
        for name, counts in zip("IQ", statistics.histogram, strict=False):
            levels.stairs(counts / counts.sum(), edges, label=name)
        reach = 1.15 * statistics.rails.size + edges[1] - edges[0]
        levels.set(yscale="log", xlim=(-reach, reach), ylim=(1e-5, 1))
        levels.legend()
    levels.set(title="Histogram", xlabel="Value (full scale is 1)", ylabel="Share")

    time_s, powers = statistics.power_by_time()
    power.plot(time_s, _decibels(powers), lw=0.7)
    low, high = power.get_ylim()
    spare = max(3 - (high - low), 0) / 2  # a steady level should look steady
    power.set(title="Power", xlabel="Time (s)", ylabel="dBFS", ylim=(low - spare, high + spare))
    if gaps := [one["time_s"] for one in findings if one["time_s"] is not None]:
        power.vlines(gaps, low - spare, high + spare, "C3", ":", label="gap")
        power.legend()
    save_plot(figure, path)


def _decibels(powers: Floats) -> Floats:
    return 10 * np.log10(np.maximum(powers, max(1e-9 * powers.max(), 1e-30)))
