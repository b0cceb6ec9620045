"""Smooth motion through logged points, fitted a piece at a time as a run reaches it."""

from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np
import pymap3d

from ..core.arrays import Floats
from .motion import geodetic
from .noise import noise_m
from .rounding import Resolution, evened_times
from .smoothing import smooth, without_noise
from .spline import SPARSE_S, PathSpline

_PIECE_POINTS = 2048
_MARGIN_POINTS = 256  # fitted beyond a piece's ends, so that its neighbours agree with it
_BLEND_POINTS = 32
_SHORTEST_GAP_S = 30.0
_BRIDGE_STEP_S = 10.0


def _gaps(time_s: Floats) -> np.ndarray:
    """Return the points after which the log pauses for far longer than beside them."""
    step_s = np.diff(time_s)
    return np.flatnonzero((step_s > _SHORTEST_GAP_S) & (step_s > 5 * _beside(step_s)))


def _beside(step_s: Floats) -> Floats:
    padded = np.pad(step_s, 1, constant_values=np.inf)
    return np.minimum(padded[:-2], padded[2:])


class LoggedMotion:
    """Two or more points, whose times rise from 0. Acceleration is continuous."""

    def __init__(
        self,
        time_s: Floats,
        ecef: Floats,
        resolution: Resolution,
        start: Fraction | None,
        corrections: Collection[str] = (),
    ) -> None:
        logged_s, time_s = time_s, evened_times(time_s, ecef)
        noise = noise_m(time_s, ecef, resolution)
        self.duration_s = float(time_s[-1])
        self.start = start
        # What the user should know, each with the point whose {line} it may name.
        self.remarks = list(_remarks(logged_s, ecef, resolution, noise))
        self._corrections = [*corrections, *["the log's noise is smoothed out"] * int(noise.any())]

        unbridged_s, (time_s, ecef) = time_s, _bridged(time_s, ecef)
        noise = np.array([np.interp(time_s, unbridged_s, row) for row in noise], np.float32)
        firsts = np.arange(0, max(len(time_s) - _MARGIN_POINTS, 1), _PIECE_POINTS)
        spans = [
            slice(max(n - _MARGIN_POINTS, 0), n + _PIECE_POINTS + _MARGIN_POINTS) for n in firsts
        ]
        self._firsts_s = time_s[firsts]
        self._blends_s = time_s[firsts[1:] + _BLEND_POINTS] - self._firsts_s[1:]
        self._sparse = [n for n, span in enumerate(spans) if np.diff(time_s[span]).max() > SPARSE_S]

        def fit(index: int) -> PathSpline:
            t, logged = time_s[spans[index]], ecef[:, spans[index]]
            logged = _without_noise(t, logged, noise[:, spans[index]])
            return PathSpline(t, _without_rounding(t, logged, resolution), logged)

        self._piece = lru_cache(4)(fit)

    @cached_property
    def corrections(self) -> tuple[str, ...]:
        is_held = any(self._piece(index).is_held for index in self._sparse)
        return (*sorted(self._corrections), *["the path no longer runs backwards"] * is_held)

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


def _remarks(
    time_s: Floats, ecef: Floats, resolution: Resolution, noise: Floats
) -> Iterator[tuple[str, int]]:
    if len(after := _gaps(time_s)):
        n = after[np.argmax(np.diff(time_s)[after])] + 1
        longest = f"the longest of {time_s[n] - time_s[n - 1]:g} s before line {{line}}"
        yield f"{len(after)} gaps are crossed in a straight line, {longest}", n
    if noise.any():
        ground_m, height_m = np.median(noise[:, noise.any(axis=0)], axis=1)
        sizes = f"{ground_m:.2g} m along the ground and {height_m:.2g} m in height"
        yield f"its noise is smoothed out, about {sizes}", 0
    # Jolts of over 10 g that neither rounding, noise nor the motion around them explains.
    span_s = (time_s[2:] - time_s[:-2]) / 2
    push = np.linalg.norm(np.diff(np.diff(ecef) / np.diff(time_s)), axis=0) / span_s
    around = np.pad(push, 4)
    error_m = max(resolution.position_m, resolution.height_m or 0) + 5 * noise.max(axis=0)[1:-1]
    is_jump = push > 100 + 10 * np.maximum(around[:-8], around[8:]) + 4 * error_m / span_s**2
    if len(push) > 8 and is_jump.any():
        yield "the position jumps near line {line}", int(np.argmax(is_jump)) + 1


def _without_noise(time_s: Floats, ecef: Floats, noise: Floats) -> Floats:
    if not noise.any():
        return ecef
    return _apart(
        ecef,
        lambda ground: without_noise(time_s, ground, noise[0]),
        lambda height: without_noise(time_s, height, noise[1]),
    )


def _without_rounding(time_s: Floats, ecef: Floats, resolution: Resolution) -> Floats:
    # Rounding reaches 0.87 steps in space, 0.71 on the ground, and 1 in altitude plus geoid
    # separation. The rest is room for the fit's own error.
    if resolution.height_m is None:
        return smooth(time_s, ecef.T, 1.1 * resolution.position_m).T
    ground_m, height_m = 0.9 * resolution.position_m, 1.1 * resolution.height_m
    return _apart(
        ecef,
        lambda ground: smooth(time_s, ground, ground_m),
        lambda height: smooth(time_s, height, height_m),
    )


def _apart(
    ecef: Floats, on_ground: Callable[[Floats], Floats], in_height: Callable[[Floats], Floats]
) -> Floats:
    """Smooth each alone: a file may give centimetres along the ground and metres of height."""
    latitude, longitude, height_m = geodetic(ecef)
    ground = np.array(pymap3d.geodetic2ecef(latitude, longitude, 0 * height_m))
    latitude, longitude, _ = geodetic(on_ground(ground.T).T)
    return np.array(pymap3d.geodetic2ecef(latitude, longitude, in_height(height_m[:, None])[:, 0]))


def _bridged(time_s: Floats, ecef: Floats) -> tuple[Floats, Floats]:
    """Add points along the ground across each gap, where a spline would swing far out."""
    after = _gaps(time_s)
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
