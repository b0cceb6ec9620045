"""The line of figures under the plots."""

import math
from collections.abc import Iterator

import pymap3d

from .plot import MISSED
from .readings import COUNTS, Fix, Health


def status_line(last_two: tuple[Fix, ...], health: Health) -> str:
    """Return rich text, with what harms a transmission in red. It breaks only between figures."""
    figures = [*_antenna(last_two)]
    if (factor := health.real_time_factor) is not None:
        figures.append(_figure("Margin", f"{factor:.2f} times real time", factor < 1))
    for key in COUNTS:
        if (count := health.counts.get(key)) is not None:
            figures.append(_figure(key.replace("_", " ").capitalize(), f"{count:,.0f}", count > 0))
    return " &nbsp; ".join(figures)


def _antenna(last_two: tuple[Fix, ...]) -> Iterator[str]:
    if not last_two:
        return
    (before_s, before), (time_s, place) = last_two[0], last_two[-1]
    latitude, longitude, height_m = place
    yield _figure("Time", f"{time_s:.1f} s")
    north, east = "NS"[latitude < 0], "EW"[longitude < 0]
    yield _figure(
        "Antenna", f"{abs(latitude):.5f}° {north}, {abs(longitude):.5f}° {east}, {height_m:.0f} m"
    )
    if time_s > before_s and place != before:
        moved_m = math.dist(pymap3d.geodetic2ecef(*before), pymap3d.geodetic2ecef(*place))
        yield _figure("Speed", f"{moved_m / (time_s - before_s):.1f} m/s")


def _figure(name: str, value: str, is_bad: bool = False) -> str:
    colour = f"color: {MISSED.name()};" * is_bad
    return f'<span style="white-space: nowrap; {colour}">{name} <b>{value}</b></span>'
