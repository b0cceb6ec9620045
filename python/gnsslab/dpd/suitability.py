"""Refuses coefficients that were trained for another signal than the one at hand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute._predistort import rms_while_on
from ..core.errors import InputError
from .coefficients import Coefficients

# A weaker signal does no harm to a polynomial, so it may be further from the trained level.
_MOST_ABOVE, _MOST_BELOW = 4, 30


def same_rate(one: float, other: float) -> bool:
    return abs(one / other - 1) <= 1e-6


def check_tuning(model: Coefficients, samp_rate: float | None, center_freq: float | None) -> None:
    """What either side does not know is not checked."""
    if model.samp_rate and samp_rate and not same_rate(model.samp_rate, samp_rate):
        raise InputError(
            f"the coefficients were trained at {model.samp_rate / 1e6:.10g} MS/s, and the signal "
            f"is at {samp_rate / 1e6:.10g} MS/s; train at that rate, or resample the signal"
        )
    rate, trained = samp_rate or model.samp_rate, model.center_freq
    if rate and trained and center_freq and abs(center_freq - trained) > rate / 2:
        raise InputError(
            f"the coefficients were trained at {trained / 1e6:.10g} MHz, and the signal is at "
            f"{center_freq / 1e6:.10g} MHz; train at that frequency"
        )


def active_rms(samples: NDArray[Any], most: int = 1 << 16) -> float:
    """Return the RMS of up to `most` evenly spread samples, less the pauses between bursts."""
    return rms_while_on(np.ascontiguousarray(samples[:: len(samples) // most | 1], np.complex64))


def check_level(model: Coefficients, rms: float, is_whole: bool = True) -> None:
    """A piece of a signal may be a pause. It is too weak only beside a level in counts."""
    if not (model.rms and rms):
        return
    is_weak = rms < model.rms / _MOST_BELOW and (is_whole or rms < 0.7 < 10 < model.rms)
    if is_weak or rms > _MOST_ABOVE * model.rms:
        raise InputError(
            f"the coefficients were trained on a signal of RMS {model.rms:.4g}, and this one is on "
            f"another scale, at {rms:.4g}; scale it as the captures were, or train on this scale"
        )
