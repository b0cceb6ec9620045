"""Pictures of the figures."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure as Picture

from .figures import REAL_TIME, Curves, Figure


def pictures(figures: Sequence[tuple[str, Figure]], machine: str) -> Iterator[tuple[str, Any]]:
    """Yield a file's name and a picture for each set of curves, and for the real-time margins."""
    for _, figure in figures:
        if figure.curves:
            title = figure.curves.title
            yield re.sub(r"\W+", "_", title.lower()), _curves(figure.curves, f"{title}\n{machine}")
    if margins := {f"{case}: {f.name}": f.value for case, f in figures if f.unit == REAL_TIME}:
        yield "real_time", _margins(margins, machine)


def _curves(curves: Curves, title: str) -> Any:
    picture = Picture(figsize=(8, 4.5), layout="constrained")
    axes = picture.add_subplot(xlabel=curves.x_label, ylabel=curves.y_label)
    axes.set_title(title, fontsize="medium")
    if len(curves.series) > 4:  # a sweep, whose order should show
        axes.set_prop_cycle(color=colormaps["viridis"](np.linspace(0, 0.9, len(curves.series))))
    for label, values in curves.series.items():
        axes.plot(curves.x, values, ".-", label=label, linewidth=1)
    axes.set_xscale("log" if "x" in curves.logarithmic else "linear")
    if "y" in curves.logarithmic:
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, 1.1 * max(map(max, curves.series.values())))
    axes.grid(alpha=0.3, which="both")
    if len(curves.series) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return picture


def _margins(margins: dict[str, float], machine: str) -> Any:
    picture = Picture(figsize=(9, 1.2 + 0.4 * len(margins)), layout="constrained")
    axes = picture.add_subplot(xlabel=REAL_TIME, xscale="log")
    speeds = list(margins.values())
    colours = ["C0" if speed >= 1 else "C3" for speed in speeds]
    axes.bar_label(axes.barh(list(margins), speeds, color=colours), fmt="%.3g", padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlim(min(0.1, min(speeds) / 2), max(10, 2 * max(speeds)))
    axes.set_title(machine, fontsize="medium")
    axes.invert_yaxis()
    return picture
