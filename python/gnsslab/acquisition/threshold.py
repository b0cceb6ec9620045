"""The threshold that noise alone passes, somewhere on a satellite's grid, with probability pfa."""

import math
from functools import lru_cache
from typing import NamedTuple

from scipy.optimize import brentq


class Noise(NamedTuple):
    """A cell's power is a weighted sum of exponential variables, one a component and period."""

    lags: float
    dopplers: int
    periods: int
    weights: tuple[float, ...]
    # The squared correlation between neighbouring cells, along each axis.
    lag_likeness: float
    doppler_likeness: float

    def dispersion(self) -> float:
        """Return variance over squared mean."""
        return sum(w * w for w in self.weights) / sum(self.weights) ** 2 / self.periods


@lru_cache(maxsize=4096)
def threshold(noise: Noise, pfa: float, dispersion: float = 0.0, real_share: float = 0.0) -> float:
    """Return the threshold as a multiple of the mean power.

    All of a measured `dispersion` beyond that of noise is put down to one steady interferer, which
    gives the longest tail. `real_share` of the mean comes from an interferer that is in phase with
    the replica, whose correlation has one degree of freedom where noise has two.
    """
    terms = [(weight, float(noise.periods)) for weight in noise.weights]
    if real_share:
        # It adds to the noise in one of the sum's real dimensions.
        steady = noise.periods * sum(noise.weights) * real_share / (1 - real_share)
        terms[0] = (noise.weights[0], noise.periods - 0.5)
        terms.append((noise.weights[0] + 2 * steady, 0.5))
    elif dispersion > noise.dispersion():
        # The weight k at which (variance + k^2) / (mean + k)^2 equals the dispersion.
        root = math.sqrt(dispersion - (1 - dispersion) * noise.dispersion())
        terms.append(
            (noise.periods * sum(noise.weights) * (dispersion + root) / (1 - dispersion), 1.0)
        )
        # Cross-correlation is only roughly Gaussian, so its tail is given room where it prevails.
        pfa *= 1e-4**dispersion

    def level(tilt: float) -> float:
        return sum(count * weight / (1 - weight * tilt) for weight, count in terms)

    def excess(tilt: float) -> float:
        # The saddle-point (Lugannani-Rice) tail, in its form for far tails.
        u = level(tilt)
        cumulant = -sum(count * math.log1p(-weight * tilt) for weight, count in terms)
        curvature = sum(count * (weight / (1 - weight * tilt)) ** 2 for weight, count in terms)
        w = math.sqrt(2 * (tilt * u - cumulant))
        log_tail = -w * w / 2 - math.log(math.sqrt(2 * math.pi * (curvature * tilt**2 + 1)))
        # Neighbouring cells pass together; count each cluster once. Along the Doppler axis,
        # which has ends, the first cell always starts one.
        step = tilt * math.sqrt(math.sqrt(curvature * sum(n * x * x for x, n in terms))) / 2
        by_lag, by_doppler = (
            math.erf(step * math.sqrt(1 - likeness))
            for likeness in (noise.lag_likeness, noise.doppler_likeness)
        )
        clusters = noise.lags * by_lag * (1 + (noise.dopplers - 1) * by_doppler)
        return log_tail + math.log(max(clusters, 2) / -math.log1p(-pfa))

    steepest = 1 / max(weight for weight, _ in terms)
    mild = 0.5 / math.sqrt(sum(count * weight**2 for weight, count in terms))
    tilt = brentq(excess, mild, steepest * (1 - 1e-9)) if excess(mild) > 0 else mild
    return level(tilt) / level(0)
