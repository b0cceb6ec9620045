"""Least squares for memory polynomials, in float64."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.cancellation import check_cancelled
from .coefficients import Coefficients
from .shape import Shape, coefficient_count

Signal = NDArray[np.complex128]
_BLOCK_SAMPLES = 4096
RIDGE = 1e-9  # on the diagonal of the Gram matrix of unit-norm columns


def fit(
    shape: Shape,
    source: Signal,
    target: Signal,
    *,
    memory_ridge: float = 0,
    usable: NDArray[np.bool_] | None = None,
    envelope_limit: float | None = None,
) -> Coefficients:
    """Return the model of that shape that best turns `source` into `target`.

    Only `usable` samples whose taps all lie inside the signal count. `memory_ridge` pulls the
    model towards one without memory or image, in whatever the signal leaves open.
    """
    size = coefficient_count(shape)
    gram = gram_matrix(shape, source, target, usable, envelope_limit)
    norms = np.sqrt(gram.diagonal().real[:size])
    norms[norms == 0] = 1
    is_pulled = [
        bool(branch.envelope_lag) or branch.conjugate or k != branch.lead
        for branch in shape
        for k in range(len(branch.taps))
    ]
    ridge = RIDGE + memory_ridge * np.array([*is_pulled, False])
    scaled = gram[:size, :size] / np.outer(norms, norms) + np.diag(ridge)
    values = np.linalg.solve(scaled, gram[:size, size] / norms) / norms
    return replace(with_values(shape, values), envelope_limit=envelope_limit)


def gram_matrix(
    shape: Shape,
    source: Signal,
    target: Signal,
    usable: NDArray[np.bool_] | None = None,
    envelope_limit: float | None = None,
) -> Signal:
    """Return the inner products of the model's terms, its constant and, last, the target."""
    size = coefficient_count(shape)
    # As real rows, the product is symmetric and BLAS does half the work.
    products = np.zeros((2 * size + 2, 2 * size + 2))
    for span, rows in _basis_blocks(shape, source, envelope_limit):
        check_cancelled()
        rows[-1] = target[span]
        chosen = rows if usable is None else rows[:, usable[span]]
        parts = np.concatenate([chosen.real, chosen.imag])
        products += parts @ parts.T
    (rr, ri), (ir, ii) = (np.hsplit(half, 2) for half in np.vsplit(products, 2))
    return rr + ii + 1j * (ri - ir)


def evaluate(model: Coefficients, signal: Signal) -> Signal:
    """Return the output in float64. It is zero at the ends, where taps reach outside the signal."""
    output, values = np.zeros(len(signal), complex), values_of(model)
    for span, rows in _basis_blocks(model.branches, signal, model.envelope_limit):
        output[span] = values @ rows[:-1]
    return limited(output, model.limit)


def limited(signal: Signal, limit: float | None) -> Signal:
    return signal / np.maximum(np.abs(signal) / limit, 1) if limit else signal


def values_of(model: Coefficients) -> Signal:
    """Return the taps, branch by branch, and then the constant."""
    return np.concatenate([*(branch.taps for branch in model.branches), [model.constant]])


def with_values(shape: Shape, values: NDArray[Any]) -> Coefficients:
    *taps, constant = np.split(values, np.cumsum([len(branch.taps) for branch in shape]))
    branches = (replace(branch, taps=own) for branch, own in zip(shape, taps, strict=True))
    return Coefficients(tuple(branches), complex(constant[0]))


def _basis_blocks(
    shape: Shape, signal: Signal, envelope_limit: float | None
) -> Iterator[tuple[slice, Signal]]:
    """Yield samples' indices and their basis: a row a coefficient, and one to spare."""
    past = max(len(b.taps) - 1 - b.lead + max(b.envelope_lag, 0) for b in shape)
    stop = len(signal) - Coefficients(shape).latency_samples
    envelope = np.minimum(np.abs(signal), envelope_limit or np.inf)
    for begin in range(past, stop, _BLOCK_SAMPLES):
        count = min(_BLOCK_SAMPLES, stop - begin)
        rows = np.ones((coefficient_count(shape) + 1, count), complex)
        row = 0
        for branch in shape:
            memory, lag = len(branch.taps) - 1, branch.envelope_lag
            low, high = begin + branch.lead - memory, begin + branch.lead + count
            term = signal[low:high] * envelope[low - lag : high - lag] ** (branch.order - 1)
            term = term.conj() if branch.conjugate else term
            for start in range(memory, -1, -1):
                rows[row] = term[start : start + count]
                row += 1
        yield slice(begin, begin + count), rows
