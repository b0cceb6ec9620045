"""Models of a transmitter, each as the stages of a cascade."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from .captures import open_capture, pieces_by_length, rate_ratio
from .coefficients import PASS_THROUGH, Branch, Coefficients
from .feedback.alignment import align
from .feedback.excerpts import matching_excerpts
from .feedback.passband import fill_in
from .fitting import Signal, fit
from .scores import gain_between
from .settings import AmplifierSettings
from .shape import Shape, coefficient_count, model_shape

# The WARP v3 board's amplifier, by order: Li et al., "Mobile GPU Accelerated Digital Predistortion
# on a Software-defined Mobile Transmitter", section III.C.
_WARP = {1: 0.9490 - 0.0197j, 3: 0.4885 + 0.1071j, 5: -1.0156 - 0.0474j}
_MEMORY_BEFORE = np.array([0.9, 0.15 - 0.05j, -0.05])
_MEMORY_AFTER = np.array([0.95, 0.1j])
# For measured amplifiers, largest first.
FITTED_SHAPES = (
    model_shape((7, 1), [31] * 7 + [1], 8, gmp=(4, 3, 9, 3)),
    model_shape((7, 3), 9, 2),
    model_shape((5, 1), 3, 1),
)
# Enough to keep a fitted model tame on signals wider than those it has seen.
_FITTED_RIDGE = 1e-5


def amplifier_stages(settings: AmplifierSettings) -> list[Coefficients]:
    if settings.sent and settings.received:
        return amplifier_from_files(settings.sent, settings.received)
    if settings.sent or settings.received:
        raise InputError("a fitted amplifier needs two captures; give both sent and received")
    return _warp_amplifier(settings)


def _warp_amplifier(settings: AmplifierSettings) -> list[Coefficients]:
    """Return a modulator and the polynomial; with `memory`, a short filter either side of it."""
    imbalance = settings.iq_gain * np.exp(1j * np.radians(settings.iq_phase_deg))
    before, after = (_MEMORY_BEFORE, _MEMORY_AFTER) if settings.memory else (np.ones(1), np.ones(1))
    modulator = (
        Branch(1, before * (1 + imbalance) / 2),
        Branch(1, before * (1 - imbalance) / 2, conjugate=True),
    )
    polynomial = tuple(Branch(order, after * value) for order, value in _WARP.items())
    return [Coefficients(modulator, settings.lo_leakage * before.sum()), Coefficients(polynomial)]


def fit_amplifier(
    shape: Shape, sent: Signal, received: Signal, reach: float = 1
) -> list[Coefficients]:
    """Return a model of aligned captures. It saturates at `reach` times their largest input."""
    limiter = replace(PASS_THROUGH, limit=reach * float(np.abs(sent).max()))
    return [limiter, fit(shape, sent, received, memory_ridge=_FITTED_RIDGE)]


def amplifier_from_files(sent_file: Path, received_file: Path) -> list[Coefficients]:
    """Return the largest model that the captures support, with no delay and a mean gain of 1."""
    into, out_of = (pieces_by_length(open_capture(name))[0] for name in (sent_file, received_file))
    ratio = rate_ratio(into, out_of)
    parts = matching_excerpts(into, out_of, ratio)
    alignment = align(parts.sent, parts.received, None, ratio, parts.match)
    sent = parts.sent[alignment.span]
    received = fill_in(sent, alignment.received, alignment.band)
    fitting = (shape for shape in FITTED_SHAPES if 40 * coefficient_count(shape) <= len(sent))
    shape = next(fitting, FITTED_SHAPES[-1])
    return fit_amplifier(shape, sent, received / gain_between(sent, received))
