"""Finds the steps to which a file's numbers were rounded, from the numbers themselves."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats

_DEGREE_M = 111_320.0
_EXAMINED = 20_000


class Resolution(NamedTuple):
    """The steps to which the points were rounded."""

    position_m: float
    height_m: float | None  # where heights were written apart from the rest


def resolution(coordinates: Floats, is_ecef: bool) -> Resolution:
    """Digits on the page would mislead: spreadsheets drop zeros, and converters add them."""
    if is_ecef:
        return Resolution(_decimal_step(coordinates.ravel("F"), range(7)), None)
    angles, height_m = _some(coordinates[:2].ravel()), coordinates[2]
    step_deg = _decimal_step(angles, range(12))
    # Minutes of arc, as NMEA has them, may since have been written as degrees.
    for digits in range(9):
        grid_deg = 10.0**-digits / 60
        slack_deg = 0.51 * step_deg + 1e-12
        if grid_deg > 10 * slack_deg and _fits(angles, grid_deg, slack_deg):
            step_deg = grid_deg
            break
    return Resolution(step_deg * _DEGREE_M, _decimal_step(height_m[~np.isnan(height_m)], range(7)))


def evened_times(time_s: Floats, ecef: Floats) -> Floats:
    """Undo the rounding of a steady rate's times (8 Hz to 0.12, 0.25), if the motion agrees."""
    step_s = np.diff(time_s)
    tick_s = _decimal_step(time_s, range(7))
    if len(time_s) < 20 or not tick_s:
        return time_s
    usual = np.abs(step_s - np.median(step_s)) < 1.5 * tick_s
    if not usual.any() or np.ptp(step_s[usual]) < tick_s / 2:
        return time_s
    counts = np.cumsum(np.rint(np.diff(time_s, prepend=0) / step_s[usual].mean()).clip(1)) - 1
    even_s = counts * np.polyfit(counts, time_s, 1)[0]
    fits = np.ptp(even_s - time_s) < 1.1 * tick_s
    return even_s if fits and _roughness(even_s, ecef) < _roughness(time_s, ecef) else time_s


def _roughness(time_s: Floats, ecef: Floats) -> float:
    return float(np.abs(np.diff(np.diff(ecef) / np.diff(time_s))).sum())


def _some(values: Floats) -> Floats:
    if len(values) <= _EXAMINED:
        return values
    return values[np.random.default_rng(0).integers(len(values), size=_EXAMINED)]


def _decimal_step(values: Floats, digits: range) -> float:
    """Return the largest power of ten that divides every value, or else 0."""
    values = _some(values)
    slack = 1e-15 * max(np.abs(values).max(initial=0), 100)
    return next((10.0**-n for n in digits if _fits(values, 10.0**-n, slack)), 0.0)


def _fits(values: Floats, step: float, slack: float) -> bool:
    return bool((np.abs(values - np.rint(values / step) * step) <= slack).all())
