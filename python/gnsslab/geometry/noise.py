"""Finds how noisy a log is, from differences of so high an order that motion cancels in them."""

import math

import numpy as np
from scipy.ndimage import median_filter

from ..core.arrays import Floats
from .rounding import Resolution

_FEWEST_POINTS = 12
_BLOCK_POINTS = 128  # the noise may change along a log, as when RTK loses its fix
_LONGEST_STEP_S = 2.5  # sparser points may be waypoints, and their noise gives little acceleration
_HARMLESS_M, _HARMLESS_M_S2 = 0.001, 0.02
_POLAR_SQUARED = 1 - 0.00669438  # WGS84's polar radius over its equatorial one, squared
# Quantiles, and those of the length of unit noise on two axes and on one.
_QUANTILES = 0.1, 0.5, 0.9, 0.97
_UNIT_NOISE = np.array([[0.459, 1.177, 2.146, 2.648], [0.1257, 0.6745, 1.645, 2.170]])


def noise_m(time_s: Floats, ecef: Floats, resolution: Resolution) -> Floats:
    """Return [2, n] standard deviations: on each axis along the ground, and in height.

    They are 0 where the log is clean, or holds no more than its rounding.
    """
    if len(time_s) < _FEWEST_POINTS:
        return np.zeros((2, len(time_s)))
    size = min(_BLOCK_POINTS, len(time_s))
    firsts = np.linspace(0, len(time_s) - size, -(-len(time_s) // size)).astype(int)
    height_m = resolution.position_m if resolution.height_m is None else resolution.height_m
    steps_m = np.array([[resolution.position_m], [height_m]])
    found = []
    for some in np.split(firsts, range(64, len(firsts), 64)):
        rows = some[:, None] + np.arange(size)
        found.append(_block_noise_m(time_s[rows], ecef[:, rows], steps_m))
    blocks = median_filter(np.hstack(found), (1, 3), mode="nearest")
    return np.array([np.interp(time_s, time_s[firsts + size // 2], row) for row in blocks])


def _block_noise_m(time_s: Floats, ecef: Floats, steps_m: Floats) -> Floats:
    """White noise gives the same estimate at every order and quantile, and motion does not."""
    (_, middle_2, _, top_2), (low_4, middle_4, _, _), (low, middle, high, _) = (
        _estimates_m(time_s, ecef, order) for order in (2, 4, 8)
    )
    noise, least = np.minimum(middle_4, np.maximum(middle, high)), np.minimum(middle, high)
    step_s = np.median(np.diff(time_s), axis=1)
    matters = (
        (least > 0.45 * steps_m)  # rounding alone gives 0.29 steps
        & (least > np.maximum(_HARMLESS_M, _HARMLESS_M_S2 * step_s**2))
        & (least > 0.2 * top_2)  # or it may be the trace that a sudden manoeuvre leaves
        & (step_s <= _LONGEST_STEP_S)
    )
    is_noise = (
        (middle > np.minimum(0.6 * middle_4, 0.45 * middle_2))  # a turn shrinks with the order
        & (np.minimum(low_4, low) > 0.2 * least)  # a clean log is clean between its manoeuvres
    )
    return noise * matters * (is_noise & matters).any(axis=0)


def _estimates_m(time_s: Floats, ecef: Floats, order: int) -> Floats:
    """Return [quantiles, 2, blocks]: the noise that each quantile of the differences implies."""
    count = time_s.shape[1] - order
    t = [time_s[:, k : k + count] for k in range(order + 1)]
    weights = np.array([1 / math.prod(a - b for b in t if b is not a) for a in t])
    weights /= np.linalg.norm(weights, axis=0)
    first = ecef[..., :count]
    moves = [ecef[..., k : k + count] - first for k in range(order + 1)]
    difference = sum(weight * move for weight, move in zip(weights, moves, strict=True))
    up = first / np.array([1, 1, _POLAR_SQUARED])[:, None, None]
    up /= np.linalg.norm(up, axis=0)
    height = (difference * up).sum(axis=0)
    lengths = np.array([np.linalg.norm(difference - height * up, axis=0), np.abs(height)])
    # A receiver that is standing may repeat its fix, which says nothing of its noise under way.
    is_moving = moves[order // 2].any(axis=0) & (moves[-1] != moves[order // 2]).any(axis=0)
    lengths = np.sort(np.where(is_moving, lengths, np.inf), axis=2)
    ranks = np.ceil(np.multiply.outer(_QUANTILES, is_moving.sum(axis=1) - 1)).astype(int)
    found = np.take_along_axis(lengths[None], ranks[:, None, :, None], axis=3)[..., 0]
    return np.where(is_moving.sum(axis=1) > 3, found / _UNIT_NOISE.T[..., None], 0)
