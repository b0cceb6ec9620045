"""A picture of a scenario's sky through the run."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..geometry.propagation import azimuth_elevation
from ..io.plots import save_plot
from .sky import SkySummary, SkySurvey


def survey_plot(survey: SkySurvey, summary: SkySummary, path: Path) -> None:
    # Places are fixed, since an automatic layout would draw everything twice.
    figure = Figure(figsize=(11, 5.5))
    figure.suptitle(f"The sky from {summary['start']}")
    azimuth, elevation = azimuth_elevation(survey.direction)
    elevation = np.where(survey.in_sight, np.degrees(elevation), np.nan)
    seen = np.flatnonzero(survey.in_sight.any(axis=1))
    names = [name for n, name in enumerate(survey.rows) if n in seen]
    letters = sorted({name[0] for name in names})
    colours = [f"C{letters.index(name[0])}" for name in names]

    polar = figure.add_axes(
        (0.03, 0.07, 0.4, 0.8), projection="polar", theta_offset=np.pi / 2, theta_direction=-1
    )
    for wall in survey.scenario.settings.masks:
        width_deg = (wall.to_deg - wall.from_deg) % 360 or 360
        around = np.radians(wall.from_deg + np.linspace(0, width_deg, 90))
        polar.fill_between(around, 90 - wall.elevation_deg, 180, color="0.85", lw=0)
    for n, name, colour in zip(seen, names, colours, strict=True):
        first = int(np.argmax(survey.in_sight[n]))
        polar.plot(azimuth[n], 90 - elevation[n], "o-", c=colour, lw=1, ms=5, markevery=[first])
        place = azimuth[n, first], 90 - elevation[n, first]
        polar.annotate(name, place, (4, 4), textcoords="offset points", fontsize=8)
    polar.set_thetagrids(range(0, 360, 90), list("NESW"))
    lowest = np.nanmin(elevation, initial=0)
    horizon = "0°" if lowest < -5 else ""  # at the rim it would run into the N
    polar.set_rgrids([30, 60, 90], ["60°", "30°", horizon], angle=0, color="grey")
    polar.set_ylim(0, 90 - lowest)

    high, low = figure.add_axes((0.52, 0.44, 0.42, 0.45)), figure.add_axes((0.52, 0.1, 0.42, 0.28))
    for n, colour in zip(seen, colours, strict=True):
        high.plot(survey.time_s, elevation[n], colour, lw=1)
    high.set(ylabel="Elevation (degrees)", xlim=survey.time_s[[0, -1]], xticklabels=[])
    _plot_dilution(low, survey, summary)
    for axes in high, low:
        axes.grid(alpha=0.3)
    save_plot(figure, path)


def _plot_dilution(axes: Any, survey: SkySurvey, summary: SkySummary) -> None:
    epochs: list[Any] = summary["epochs"]
    for name, colour in ("pdop", "C3"), ("hdop", "C2"), ("vdop", "C4"):
        values = np.array([epoch[name] for epoch in epochs], float)
        axes.plot(survey.time_s, values, colour, lw=1, label=name.upper())
    top = min(1.4 * max((epoch["pdop"] or 1 for epoch in epochs), default=1), 20)
    axes.set(xlabel="Time since the start (s)", xlim=survey.time_s[[0, -1]], ylim=(0, top))
    axes.set_ylabel("DOP")
    count = axes.twinx()
    counts = [epoch["satellites"] for epoch in epochs]
    # Dashed, and scaled to lie above PDOP, so that neither line hides the other.
    count.step(survey.time_s, counts, "0.4", ls="--", lw=1, where="mid", label="Satellites")
    lines = [*axes.get_lines(), *count.get_lines()]
    axes.legend(handles=lines, loc="upper left", ncol=4, fontsize=8, frameon=False)
    count.set_ylabel("Satellites", color="0.4")
    count.set_ylim(0, 1.25 * max(*counts, 1))
    count.yaxis.get_major_locator().set_params(integer=True)
