"""Takes rounding and noise out of logged positions, and leaves the manoeuvres in."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ..core.arrays import Floats

_LONGEST_S = 2.0
_LONGEST_NOISY_S = 4.0
_MOST_POINTS = 48  # in one smoothing time: beyond it the equations are ill-conditioned
_QUIET_M_S2 = 0.15  # RMS: noise is smoothed at least to this, unless a manoeuvre is beyond doubt
_LIKELY, _BEYOND_DOUBT = 3.5, 9.0  # standard deviations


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


def without_noise(time_s: Floats, points: Floats, noise_m: Floats) -> Floats:
    """Return the smoothest points [n, axes] that white noise could have turned into those given.

    A fit holds wherever it agrees with all that are less smooth, within the noise that is left in
    each (Lepski's method), and moves the points by no more than the noise explains. Elsewhere it
    fades into the next. The more noise that one would leave in, the plainer the misfit must be.
    """
    if not noise_m.any():
        return points
    jerk = _ThirdDifferences(time_s)
    spacing_s = float(np.median(np.diff(time_s)))
    widths = min(_LONGEST_NOISY_S / spacing_s, _MOST_POINTS) / 1.6 ** np.arange(12)  # in points
    widths = widths[widths > 1 / 4]
    shifts = np.array(
        [*(jerk.shift(points - points[0], w * spacing_s) for w in widths), 0 * points]
    )
    push = np.gradient(np.gradient(points - shifts[:2][-1], time_s, axis=0), time_s, axis=0)
    push_m_s2 = maximum_filter1d(np.linalg.norm(push, axis=1), round(widths[0]) + 1)

    # Of white noise's power, a fit of width w keeps 5/(18 w), and more at the log's ends. In its
    # acceleration it keeps 1/(18 w^5), which matters as it nears the motion's own.
    finer = np.append(widths[1:], 1 / 4)[:, None]
    from_end = np.minimum(time_s - time_s[0], time_s[-1] - time_s) / spacing_s
    left_m = noise_m * np.sqrt(5 / 18 / finer * (1 + 6 * np.exp(-2 * from_end / finer))).clip(max=1)
    shaking = noise_m / np.sqrt(18 * finer**5) / spacing_s**2 / (_QUIET_M_S2 + push_m_s2 / 2)
    allowed_m = np.where(shaking < 1, _LIKELY, _BEYOND_DOUBT) * left_m

    smoothed, share_left = points.copy(), np.ones(len(time_s))
    for n, width in enumerate(widths):
        strays = (np.linalg.norm(shifts[n + 1 :] - shifts[n], axis=2) > allowed_m[n:]).any(axis=0)
        # By Stein's estimate of risk, a fit that moves points by more is worse than none.
        harmless = 2 * min(points.shape[1], 2) * noise_m**2 * max(1 - 1 / (3 * width), 0.1)
        moved = uniform_filter1d((shifts[n] ** 2).sum(axis=1), 7 + round(2 * width))
        strays |= moved > harmless * np.maximum(shaking[n], 1) ** 2
        scale_s = width * spacing_s
        share = share_left * _away_from(time_s[strays] / scale_s, time_s / scale_s)
        smoothed -= share[:, None] * shifts[n]
        share_left -= share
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
