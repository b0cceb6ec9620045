"""The findings as a picture."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .checks import FAIL, INCONCLUSIVE, PASS, QUANTITIES, Findings
from .spectrum import LEVEL_EDGES

_COLOURS = {PASS: "tab:green", INCONCLUSIVE: "tab:gray", FAIL: "tab:red"}


def findings_figure(findings: Findings) -> Figure:
    figure = Figure(figsize=(11, 10), layout="constrained")
    figure.suptitle(
        f"{findings.recorded.recording.path.name}: {findings.verdict}".replace("$", r"\$")
    )
    spectrum_axes, level_axes, *error_axes = np.ravel(figure.subplots(3, 2))
    for spectrum in findings.spectra[:1]:
        mhz, expected = (
            (findings.recorded.center_freq + spectrum.hz) / 1e6,
            spectrum.signals + spectrum.white,
        )
        for density, label in (spectrum.measured, "measured"), (expected, "from the truth"):
            spectrum_axes.plot(
                mhz, 10 * np.log10(np.maximum(density, 1e-7 * expected.max())), label=label, lw=1
            )
        spectrum_axes.legend()
    spectrum_axes.ticklabel_format(useOffset=False)
    spectrum_axes.set(title="Spectrum", xlabel="MHz", ylabel="dBFS/Hz")

    histogram = findings.levels.histogram
    level_axes.stairs(histogram / max(histogram.sum(), 1), LEVEL_EDGES, fill=True)
    for edge in (-1, 1):
        level_axes.axvline(edge, color="black", ls=":")
    level_axes.set(
        title="I and Q", xlabel="full scale", ylabel="share", yscale="log", ylim=(1e-6, 1)
    )
    for axes, key in zip(error_axes, QUANTITIES, strict=True):
        _plot_errors(axes, findings, key)
    return figure


def _plot_errors(axes: Any, findings: Findings, key: str) -> None:
    links = list(dict.fromkeys(one.link for one in findings.measurements))
    times = sorted({one.time_s for one in findings.measurements})
    for one in findings.measurements:
        x = links.index(one.link) + 0.6 * ((times.index(one.time_s) + 0.5) / len(times) - 0.5)
        estimate, colour = one.estimates.get(key), _COLOURS[findings.judge(one, key)]
        if estimate and math.isfinite(estimate.sigma):
            axes.errorbar(
                x, estimate.error, findings.limit(key, estimate), fmt="o", ms=3, color=colour
            )
        else:
            axes.plot(x, 0, "x", color=colour)
    name, unit = QUANTITIES[key][:2]
    labels = [f"{link.satellite} {link.signal.name}" for link in links]
    axes.axhline(0, color="black", lw=0.5)
    axes.set_xticks(
        range(len(links)),
        labels,
        rotation=90 * (len(links) > 6),
        fontsize=7 if len(links) > 20 else 9,
    )
    axes.set(title=f"Error of {name}", ylabel=unit, xlim=(-0.6, max(len(links), 1) - 0.4))
