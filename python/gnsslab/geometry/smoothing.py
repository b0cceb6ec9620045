"""Takes the rounding out of logged positions, and leaves the manoeuvres in."""

import numpy as np
from scipy.linalg import solveh_banded

from ..core.arrays import Floats

_LONGEST_S = 2.0
_MOST_POINTS = 48  # in one smoothing time: beyond it the equations are ill-conditioned


def smooth(time_s: Floats, points: Floats, allowed_m: float) -> Floats:
    """Return points [n, axes] of least jerk that could have been rounded to those given.

    Least squares with a penalty on jerk. Near a point from which the fit strays further than
    `allowed_m`, it fades into a less smooth fit.
    """
    if len(time_s) < 4 or allowed_m == 0:
        return points
    jerk = _ThirdDifferences(time_s)
    spacing_s = float(np.median(np.diff(time_s)))
    smoothing_s = min(_LONGEST_S, _MOST_POINTS * spacing_s)
    smoothed, share_left = points.copy(), np.ones(len(time_s))
    while smoothing_s > spacing_s / 4 and share_left.any():
        shift = jerk.shift(points - points[0], smoothing_s)
        strays_s = time_s[np.linalg.norm(shift, axis=1) > allowed_m]
        share = share_left * _away_from(strays_s / smoothing_s, time_s / smoothing_s)
        smoothed -= share[:, None] * shift
        share_left -= share
        smoothing_s /= 1.6
    return smoothed


def _away_from(strays: Floats, times: Floats) -> Floats:
    """Return 0 within one unit of a stray, rising smoothly to 1 at five."""
    after = np.searchsorted(strays, times)
    bounds = np.concatenate([[-np.inf], strays, [np.inf]])
    x = np.clip((np.array([times - bounds[after], bounds[after + 1] - times]) - 1) / 4, 0, 1)
    return np.prod(x**3 * (10 - 15 * x + 6 * x**2), axis=0)


class _ThirdDifferences:
    """The matrix D that gives the jerk of each four points in a row, by its diagonals."""

    def __init__(self, time_s: Floats) -> None:
        self._rows = rows = len(time_s) - 3
        t = [time_s[k : k + rows] for k in range(4)]
        self._diagonals = d = [
            6 / np.prod([t[k] - t[j] for j in range(4) if j != k], axis=0) for k in range(4)
        ]
        self._gram = np.zeros((4, rows))  # D D', lower bands
        for band in range(min(4, rows)):
            for k in range(band, 4):
                self._gram[band, : rows - band] += d[k][: rows - band] * d[k - band][band:]

    def shift(self, points: Floats, smoothing_s: float) -> Floats:
        """Return the r that minimises |r|^2 + |smoothing^3 D (points - r)|^2 (Reinsch's form)."""
        bands = self._gram[: self._rows].copy()
        bands[0] += np.maximum(smoothing_s**-6, 1e-13 * bands[0])
        spans = [(d[:, None], slice(k, k + self._rows)) for k, d in enumerate(self._diagonals)]
        jerk = sum(d * points[span] for d, span in spans)
        forces = solveh_banded(bands, jerk, lower=True, check_finite=False)
        shift = np.zeros_like(points)
        for d, span in spans:
            shift[span] += d * forces
        return shift
