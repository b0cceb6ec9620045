"""Smooth motion through logged points, fitted a piece at a time as a run reaches it."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pymap3d
from numpy.polynomial import Polynomial
from scipy.interpolate import BSpline, make_interp_spline

from ..core.arrays import Floats
from .motion import geodetic
from .smoothing import smooth

_PIECE_POINTS = 2048
_MARGIN_POINTS = 256  # fitted beyond a piece's ends, so that its neighbours agree with it
_BLEND_POINTS = 32
_SHORTEST_GAP_S = 30.0
_BRIDGE_STEP_S = 10.0
_HARMLESS_SWING_M = 2.0
_BRAKING_M_S2 = 8.0
_MOST_REFITS = 6


class Resolution(NamedTuple):
    """The steps to which the points were rounded."""

    position_m: float
    height_m: float | None  # where heights were written apart from the rest


def gaps(time_s: Floats) -> np.ndarray:
    """Return the points after which the log pauses for far longer than beside them."""
    step_s = np.diff(time_s)
    return np.flatnonzero((step_s > _SHORTEST_GAP_S) & (step_s > 5 * _beside(step_s)))


def _beside(step_s: Floats) -> Floats:
    padded = np.pad(step_s, 1, constant_values=np.inf)
    return np.minimum(padded[:-2], padded[2:])


class LoggedMotion:
    """Two or more points, whose times rise from 0. Jerk is continuous between the ends."""

    def __init__(
        self, time_s: Floats, ecef: Floats, resolution: Resolution, start: Fraction | None
    ) -> None:
        self.duration_s = float(time_s[-1])
        self.start = start
        time_s, ecef = _bridged(time_s, ecef)
        firsts = np.arange(0, max(len(time_s) - _MARGIN_POINTS, 1), _PIECE_POINTS)
        self._firsts_s = time_s[firsts]
        self._blends_s = time_s[firsts[1:] + _BLEND_POINTS] - self._firsts_s[1:]

        def fit(index: int) -> Callable[[Floats], Floats]:
            first = firsts[index]
            span = slice(max(first - _MARGIN_POINTS, 0), first + _PIECE_POINTS + _MARGIN_POINTS)
            return _Piece(time_s[span], _smoothed(time_s[span], ecef[:, span], resolution))

        self._piece = lru_cache(4)(fit)

    def ecef(self, time_s: Floats) -> Floats:
        out = np.empty((3, len(time_s)))
        pieces = np.searchsorted(self._firsts_s[1:], time_s, "right")
        for index in np.unique(pieces).tolist():
            inside = pieces == index
            t = time_s[inside]
            path = self._piece(index)(t)
            if index:
                x = (t - self._firsts_s[index]) / self._blends_s[index - 1]
                if (early := x < 1).any():
                    x = x[early]
                    left = 1 - x**4 * (35 - 84 * x + 70 * x**2 - 20 * x**3)
                    path[:, early] += left * (self._piece(index - 1)(t[early]) - path[:, early])
            out[:, inside] = path
        return out


class _Piece:
    """A quintic spline, which keeps its acceleration beyond the ends."""

    def __init__(self, time_s: Floats, ecef: Floats) -> None:
        self._origin = ecef[:, :1].copy()
        self._ends_s = time_s[0], time_s[-1]
        self._spline = _spline(time_s, (ecef - self._origin).T)

    def __call__(self, time_s: Floats) -> Floats:
        within_s = np.clip(time_s, *self._ends_s)
        path = self._spline(within_s).T
        if (beyond_s := time_s - within_s).any():
            speed, push = (self._spline(within_s, order).T for order in (1, 2))
            path += beyond_s * (speed + beyond_s / 2 * push)
        return self._origin + path


def _spline(time_s: Floats, points: Floats) -> BSpline:
    """Interpolate, with points added on the chords from which the spline would swing out."""
    if len(time_s) == 2:
        return make_interp_spline(time_s, points, k=1)
    ends = _end_terms(time_s, points), _end_terms(time_s[::-1], points[::-1])
    for _ in range(_MOST_REFITS):
        spline = make_interp_spline(time_s, points, k=5, bc_type=ends)
        step_s, chord = np.diff(time_s), np.diff(points, axis=0)
        swing_m = np.max(
            [
                np.linalg.norm(spline(time_s[:-1] + x * step_s) - points[:-1] - x * chord, axis=1)
                for x in (0.25, 0.5, 0.75)
            ],
            axis=0,
        )
        # A circle with four points to the turn swings by 0.21 of a chord, and braking needs room.
        braking_m = (spline(time_s, 1) ** 2).sum(axis=1) / (2 * _BRAKING_M_S2)
        room_m = 0.4 * np.linalg.norm(chord, axis=1) + np.maximum(braking_m[:-1], braking_m[1:])
        wide = np.flatnonzero(swing_m > room_m + _HARMLESS_SWING_M)
        if not len(wide):
            break
        time_s = np.insert(time_s, wide + 1, time_s[wide] + step_s[wide] / 2)
        points = np.insert(points, wide + 1, points[wide] + chord[wide] / 2, axis=0)
    return spline


def _end_terms(time_s: Floats, points: Floats) -> list[tuple[int, Floats]]:
    """Return the third and fourth derivatives at the first point: 0, unless they stand out."""
    if len(time_s) > 7:
        t, axes = time_s[:8] - time_s[0], points[:8].T
        quintics, parabolas = ([Polynomial.fit(t, axis, k) for axis in axes] for k in (5, 2))
        fine, coarse = (
            np.abs([fit(t) for fit in fits] - axes).max() for fits in (quintics, parabolas)
        )
        if fine < coarse / 1000:
            return [(k, np.array([fit.deriv(k)(0) for fit in quintics])) for k in (3, 4)]
    return [(k, np.zeros(3)) for k in (3, 4)]


def _smoothed(time_s: Floats, ecef: Floats, resolution: Resolution) -> Floats:
    # Rounding reaches 0.87 steps in space, 0.71 on the ground, and 1 in altitude plus geoid
    # separation. The rest is room for the fit's own error.
    if resolution.height_m is None:
        return smooth(time_s, ecef.T, 1.1 * resolution.position_m).T
    # Apart, since a file may give centimetres along the ground and whole metres of height.
    latitude, longitude, height_m = geodetic(ecef)
    ground = np.array(pymap3d.geodetic2ecef(latitude, longitude, 0 * height_m))
    latitude, longitude, _ = geodetic(smooth(time_s, ground.T, 0.9 * resolution.position_m).T)
    height_m = smooth(time_s, height_m[:, None], 1.1 * resolution.height_m)[:, 0]
    return np.array(pymap3d.geodetic2ecef(latitude, longitude, height_m))


def _bridged(time_s: Floats, ecef: Floats) -> tuple[Floats, Floats]:
    """Add points along the ground across each gap, where a spline would swing far out."""
    after = gaps(time_s)
    if not len(after):
        return time_s, ecef
    step_s = np.diff(time_s)
    steps = np.ceil(step_s / np.maximum(_beside(step_s), _BRIDGE_STEP_S))[after].astype(int)
    before = np.repeat(after, steps - 1)
    part = np.concatenate([np.arange(1, count) / count for count in steps])
    old, new = ecef[:, before], ecef[:, before + 1]
    latitude, longitude, _ = geodetic(old + part * (new - old))
    height_m = (1 - part) * geodetic(old)[2] + part * geodetic(new)[2]
    added = np.array(pymap3d.geodetic2ecef(latitude, longitude, height_m))
    return (
        np.insert(time_s, before + 1, time_s[before] + part * step_s[before]),
        np.insert(ecef, before + 1, added, axis=1),
    )
