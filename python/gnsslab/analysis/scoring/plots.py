"""A score as a picture."""

from typing import Any

import numpy as np
import pymap3d
from matplotlib.figure import Figure

from ...geometry.motion import geodetic
from .fixes import Fixes
from .ranges import Ranges
from .settings import ScoreSettings
from .truth import Truth

_DOTS = {"marker": ".", "markersize": 3, "linestyle": "none"}


def score_figure(title: str, truth: Truth, found: Fixes | Ranges, limits: ScoreSettings) -> Figure:
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    figure.suptitle(title.replace("$", r"\$"))
    if isinstance(found, Ranges):
        _plot_ranges(figure, truth, found, limits)
    else:
        _plot_fixes(figure, truth, found, limits)
    return figure


def _against_time(axes: Any, truth: Truth, label: str, limit: float | None, signs: Any) -> None:
    for n, outage in enumerate(truth.outages):
        axes.axvspan(*outage, color="0.85", label=None if n else "outage")
    for n, sign in enumerate(signs if limit is not None else ()):
        axes.axhline(sign * limit, color="tab:red", lw=1, ls="--", label=None if n else "limit")
    axes.axhline(0, color="black", lw=0.5)
    axes.set(ylabel=label, xlim=(truth.first_s, truth.end_s))
    axes.grid(alpha=0.3)


def _plot_fixes(figure: Figure, truth: Truth, fixes: Fixes, limits: ScoreSettings) -> None:
    left, right = figure.subfigures(1, 2, width_ratios=(2, 1))
    panels = [
        ("Horizontal error (m)", fixes.horizontal_m, limits.max_horizontal_m, [1]),
        ("Vertical error (m)", fixes.error_m[2], limits.max_vertical_m, [1, -1]),
        ("Speed error (m/s)", fixes.speed_error_m_s, limits.max_speed_error_m_s, [1, -1]),
    ]
    rows = left.subplots(3, sharex=True)
    for axes, (label, errors, limit, signs) in zip(rows, panels, strict=True):
        _against_time(axes, truth, label, limit, signs)
        axes.plot(fixes.time_s, errors, **_DOTS)
        if np.isnan(errors).all():
            axes.text(0.5, 0.6, "not in the log", ha="center", transform=axes.transAxes)
    if rows[0].get_legend_handles_labels()[0]:
        rows[0].legend(loc="upper left")
    rows[-1].set_xlabel("Time since the start (s)")

    track_axes, error_axes = right.subplots(2)
    time_s = np.linspace(truth.first_s, truth.end_s, 1000)
    origin = geodetic(truth.position(time_s[:1]))[:, 0]
    track_axes.plot(*pymap3d.ecef2enu(*truth.position(time_s), *origin)[:2], "k", lw=1)
    track_axes.plot(0, 0, "k+", markersize=10, zorder=3)
    if len(fixes.time_s):
        true = np.array(pymap3d.ecef2enu(*truth.position(fixes.time_s), *origin))
        track_axes.plot(*(true + fixes.error_m)[:2], **_DOTS)
    error_axes.plot(*fixes.error_m[:2], **_DOTS)
    error_axes.plot(0, 0, "k+", markersize=10)
    for axes, title in (track_axes, "Fixes on the true track"), (error_axes, "Horizontal error"):
        axes.set(title=title, xlabel="East (m)", ylabel="North (m)")
        axes.set_aspect("equal", "datalim")
        axes.grid(alpha=0.3)


def _plot_ranges(figure: Figure, truth: Truth, ranges: Ranges, limits: ScoreSettings) -> None:
    range_axes, level_axes = figure.subplots(2, sharex=True)
    _against_time(range_axes, truth, "Range error (m)", limits.max_range_error_m, [1, -1])
    _against_time(level_axes, truth, "C/N0 error (dB)", limits.max_cn0_error_db, [1, -1])
    for n, (names, (time_s, range_m, cn0_db)) in enumerate(ranges.errors.items()):
        style = _DOTS | {"color": f"C{n % 10}", "marker": "ox^s+v"[n // 10 % 6]}
        range_axes.plot(time_s, range_m, **style, label=" ".join(names))
        level_axes.plot(time_s, cn0_db, **style)
    if ranges.errors:
        columns = len(ranges.errors) // 16 + 1
        range_axes.legend(loc="upper left", bbox_to_anchor=(1, 1), ncol=columns, fontsize=8)
    level_axes.set_xlabel("Time since the start (s)")
