"""A smooth path through points, which neither swings out nor runs backwards between them."""

import numpy as np
from numpy.polynomial import Polynomial
from scipy.interpolate import BPoly, BSpline, make_interp_spline
from scipy.ndimage import binary_dilation, binary_opening

from ..core.arrays import Floats

SPARSE_S = 1.5  # points further apart than this say little of the velocity at each
_HARMLESS_SWING_M = 2.0
_HARMLESS_RETREAT_M = 0.005
_BRAKING_M_S2 = 8.0
_MOST_REFITS = 6


class PathSpline:
    """A quintic spline through [3, n] points, which keeps its acceleration beyond the ends."""

    def __init__(self, time_s: Floats, smoothed: Floats, logged: Floats) -> None:
        """Where smoothing has made sparse points turn back, those that were logged serve."""
        is_sparse = np.diff(time_s) > SPARSE_S
        turns = [_turn(np.diff(ecef.T, axis=0)) for ecef in (smoothed, logged)]
        self.is_held = bool(
            ((turns[0] < -1e-6) & (turns[1] > -1e-6) & (is_sparse[1:] | is_sparse[:-1])).any()
        )
        ecef = logged if self.is_held else smoothed
        self._origin = ecef[:, :1].copy()
        self._ends_s = time_s[0], time_s[-1]
        self._spline = _spline(time_s, (ecef - self._origin).T)
        if len(time_s) > 2 and is_sparse.any() and (held := _held(self._spline, time_s)):
            self._spline, self.is_held = held, True

    def __call__(self, time_s: Floats) -> Floats:
        within_s = np.clip(time_s, *self._ends_s)
        path = self._spline(within_s).T
        if (beyond_s := time_s - within_s).any():
            speed, push = (self._spline(within_s, order).T for order in (1, 2))
            path += beyond_s * (speed + beyond_s / 2 * push)
        return self._origin + path


def _turn(chords: Floats) -> Floats:
    return (chords[1:] * chords[:-1]).sum(axis=1)


def _held(spline: BSpline, logged_s: Floats) -> BPoly | None:
    """Return a path that does not run backwards, or None if the spline does not.

    At each end of an interval in which it does, acceleration becomes 0, and speed the harmonic
    mean of the chords' speeds: at most twice either, with which a quintic is monotonic.
    """
    time_s = np.unique(spline.t)
    point, velocity, push = (spline(time_s, order) for order in range(3))
    step_s, chord = np.diff(time_s)[:, None], np.diff(point, axis=0)
    length_m = np.linalg.norm(chord, axis=1, keepdims=True)
    ahead = chord / np.where(length_m > _HARMLESS_RETREAT_M, length_m, np.inf)
    speed, way = (np.pad(x, ((1, 1), (0, 0)), "edge") for x in (length_m / step_s, ahead))
    safe = (way[1:] + way[:-1]) * speed[1:] * speed[:-1] / (speed[1:] + speed[:-1]).clip(1e-9)
    # Where the next chord or the last points the other way, the log itself turns back.
    around = np.pad(chord, ((1, 1), (0, 0)))
    back_m = -np.minimum((around[2:] * ahead).sum(axis=1), (around[:-2] * ahead).sum(axis=1))
    allowed_m = _HARMLESS_RETREAT_M + 0.5 * back_m.clip(0)
    is_dense = binary_opening(np.diff(logged_s) <= SPARSE_S, np.ones(8))
    is_dense = is_dense[np.searchsorted(logged_s, time_s[:-1], "right") - 1]
    # Where dense points end at speed, as before a gap, the antenna needs room to brake.
    is_braking = np.pad(np.diff(is_dense), 1) & (np.linalg.norm(velocity - safe, axis=1) > 2)
    is_free = ~binary_dilation(is_braking, iterations=3)
    can_be_held = is_free[1:] & is_free[:-1] & ~is_dense

    path, x = None, np.linspace(0, 1, 33)
    while True:
        moves = np.diff((path or spline)(time_s[:-1, None] + x * step_s), axis=1)
        retreat_m = np.where(
            length_m > _HARMLESS_RETREAT_M,
            (-(moves * ahead[:, None]).sum(axis=2)).clip(0),
            np.linalg.norm(moves, axis=2),
        ).sum(axis=1)
        is_wrong = (retreat_m > allowed_m) & can_be_held
        if not (ends := (np.append(is_wrong, False) | np.append(False, is_wrong)) & is_free).any():
            return path
        velocity[ends], push[ends], is_free[ends] = safe[ends], 0, False
        first, last = (
            [
                point[k],
                point[k] + h * velocity[k] / 5,
                point[k] + h * (0.4 * velocity[k] + h * push[k] / 20),
            ]
            for k, h in ((slice(-1), step_s), (slice(1, None), -step_s))
        )
        path = BPoly(np.array(first + last[::-1]), time_s)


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
