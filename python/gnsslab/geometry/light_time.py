"""Where satellites appear to an antenna: where they were when the signal left them."""

import numpy as np
from numpy.polynomial import chebyshev

from ..core.arrays import Floats
from ..core.constants import EARTH_RAD_S, LIGHT_M_S
from .ephemeris import Orbits, turn_about_z

# Over this span, a polynomial through so many nodes misses an orbit by under 0.1 micrometre.
SHORT_SPAN_S = 31.0
_NODES = chebyshev.chebpts1(6)
_FROM_NODES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).T
_SLOPE = chebyshev.chebder(np.eye(len(_NODES)), axis=1)


def lines_of_sight(
    orbits: Orbits, antenna: Floats, whole_s: int, after_s: Floats
) -> tuple[Floats, Floats]:
    """Return the vectors to the satellites as [xyz, row, time], and their clock offsets.

    The signals arrive `after_s` (rising) after BDT `whole_s`.
    """
    is_dense = len(after_s) > 2 * len(_NODES) and 0 < after_s[-1] - after_s[0] <= SHORT_SPAN_S
    return (_interpolated if is_dense else _solved)(orbits, antenna, whole_s, after_s)


def length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("i...,i...->...", vectors, vectors))


def _solved(
    orbits: Orbits, antenna: Floats, whole_s: int, after_s: Floats
) -> tuple[Floats, Floats]:
    flight_s = np.full((1, 1), 0.1)
    for _ in range(3):  # each pass gains five digits
        (x, y, z), clock_s = orbits.states(whole_s, after_s - flight_s)
        sight = np.array([*turn_about_z(x, y, EARTH_RAD_S * flight_s), z]) - antenna[:, None]
        flight_s = length(sight) / LIGHT_M_S
    return sight, clock_s


def _interpolated(
    orbits: Orbits, antenna: Floats, whole_s: int, after_s: Floats
) -> tuple[Floats, Floats]:
    """Solve at a few times for a fixed point, then move to each time and the antenna's place."""
    middle_s, half_s = (after_s[-1] + after_s[0]) / 2, (after_s[-1] - after_s[0]) / 2
    point = antenna[:, len(after_s) // 2, None]
    at_nodes, clock_s = _solved(orbits, point, whole_s, middle_s + half_s * _NODES)
    solved = np.concatenate([at_nodes, [clock_s]])
    terms = (solved - solved[..., :1]) @ _FROM_NODES  # the difference keeps the digits
    basis = chebyshev.chebvander((after_s - middle_s) / half_s, len(_NODES) - 1).T
    followed = solved[..., :1] + np.einsum("ijk,kt->ijt", terms, basis)
    sight, clock_s = followed[:3], followed[3]
    if (antenna == point).all():
        return sight, clock_s

    # A signal that goes further left earlier, and the Earth has turned further since.
    x, y, _ = sight + point[:, None]
    velocity = np.einsum("ijk,kt->ijt", terms[:3] @ _SLOPE / half_s, basis[:-1])
    velocity[:2] += EARTH_RAD_S * np.array([-y, x])
    moved = sight - (antenna - point)[:, None]
    return moved - velocity * ((length(moved) - length(sight)) / LIGHT_M_S), clock_s
