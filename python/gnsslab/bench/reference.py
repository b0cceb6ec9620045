"""What the kernels should give, in float64 and without their tables."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from ..compute.render.plan import Renderer, RenderPlan, Waveforms
from ..dpd.coefficients import Coefficients
from .figures import WrongResultError, checked_db

CHECKED_SAMPLES = 256
_WORST_DB = -66


def random_samples(count: int, seed: int = 0) -> NDArray[np.complex64]:
    parts = np.random.default_rng(seed).standard_normal(2 * count, np.float32)
    return (np.float32(0.15) * parts).view(np.complex64)


def rendering_error_db(
    samples: NDArray[Any], renderer: Renderer, waveforms: Waveforms, plan: RenderPlan, first: int
) -> float:
    """Check samples of one tile. The noise is taken off first, or it would hide the signals."""
    noise = np.empty(len(samples), np.complex64)
    renderer.render(replace(plan, channels=plan.channels[:, :0]), first, noise)
    if not math.isclose(np.std(noise), waveforms.noise_rms, rel_tol=0.25):
        raise WrongResultError("the noise does not have the power that was asked for")
    return checked_db(
        samples - noise, _signals(waveforms, plan, first, len(samples)), worst_db=_WORST_DB
    )


def _signals(waveforms: Waveforms, plan: RenderPlan, first: int, count: int) -> NDArray[Any]:
    total, index = np.zeros(count, complex), np.arange(count)
    for channel in plan.channels[(first - plan.first_sample) // plan.segment_samples]:
        n = first - channel["first_sample"] + index
        if not channel["amplitude"] or n[-1] < 0 or first >= channel["end_sample"]:
            continue
        pulse, code_length, symbol_chips = waveforms.spreadings[channel["pulse"]]
        chips = polyval(n, channel["code_chips"]) + pulse.filter_samples / 2 / pulse.chip_samples
        level = channel["amplitude"] * np.exp(channel["growth"] * n)
        carrier = level * np.exp(2j * np.pi * polyval(n, channel["carrier_cycles"]))
        for age in range(math.ceil(pulse.length / pulse.chip_samples)):
            chip = np.floor(chips).astype(int) - age
            byte = waveforms.codes[channel["code_start"] + chip % code_length]
            byte ^= plan.overlays[channel["overlay_start"] + chip // symbol_chips]
            shapes = pulse.at((chips - chip) * pulse.chip_samples)
            total += carrier * shapes[byte >> 1, index] * (1 - 2.0 * (byte & 1))
    return total


def predistorted(model: Coefficients, samples: NDArray[Any]) -> NDArray[Any]:
    x = samples.astype(complex)
    total = np.full(len(x), model.constant, complex)
    for branch in model.branches:
        term = (x.conj() if branch.conjugate else x) * np.abs(x) ** (branch.order - 1)
        total += np.convolve(term, branch.taps)[: len(x)]
    return total
