"""Chooses a model's size by how well each inverts the amplifier on samples that it has not seen."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.cancellation import check_cancelled
from .coefficients import Branch
from .fitting import RIDGE, Signal, gram_matrix
from .observation import Observation
from .scores import INNER, decibels
from .shape import SAMPLES_PER_COEFFICIENT, Shape, coefficient_count, model_shape

_ORDERS = ((3, 1), (5, 1), (5, 3), (7, 1), (7, 3), (7, 5), (9, 3), (9, 5))
_TAPS_AND_LEADS = ((1, 0), (3, 0), (3, 1), (5, 0), (5, 2), (9, 2), (15, 4), (23, 6), (31, 8))
_GMPS = ((), (2, 1, 3, 1), (4, 3, 9, 3))
_CONJUGATE_TAPS = 5  # in a longer model, the conjugate branches get one tap
_MOST_SAMPLES = 1 << 16
_HELD_OUT = 5  # one block in so many
_BLOCK_SAMPLES = 200
_DB_A_DOUBLING = 0.35
_BELOW_NOISE_DB = 15.0
_NEEDLESS_DB = -70.0
_WORTH_SHOWING_DB = 0.5


class ModelSize(NamedTuple):
    """The first four are the settings that give this model."""

    orders: tuple[int, int]
    taps: tuple[int, ...]
    lead: int
    gmp: tuple[int, ...]
    coefficients: int
    nmse_db: float  # of the amplifier's inverse, on held-out samples
    is_chosen: bool = False

    @property
    def shape(self) -> Shape:
        return model_shape(self.orders, self.taps, self.lead, self.gmp)


def compare_sizes(seen: Observation) -> list[ModelSize]:
    """Return the steps up in size that buy something, with the one chosen marked.

    Each doubling in size must pay, and an error far below the noise of the feedback does not.
    """
    # With noise in it, a long filter would win by removing the noise.
    sizes = _ever_better(seen.sent[INNER], seen.without_white_noise())
    unseen_db = max(decibels(seen.noise_ratio) - _BELOW_NOISE_DB, _NEEDLESS_DB)
    chosen = min(
        sizes,
        key=lambda one: max(one.nmse_db, unseen_db) + _DB_A_DOUBLING * math.log2(one.coefficients),
    )
    steps: list[ModelSize] = []
    for size in sizes:
        if size is chosen or not steps or size.nmse_db < steps[-1].nmse_db - _WORTH_SHOWING_DB:
            steps.append(size._replace(is_chosen=size is chosen))
    return steps


def _ever_better(sent: Signal, output: Signal) -> list[ModelSize]:
    """Every model is part of the largest, so the samples are gone through only once."""
    first = int(np.argmax(np.abs(sent))) - _MOST_SAMPLES // 2
    first = max(min(first, len(sent) - _MOST_SAMPLES), 0)
    sent, output = (signal[first : first + _MOST_SAMPLES] for signal in (sent, output))
    most = len(sent) // (2 * SAMPLES_PER_COEFFICIENT)
    candidates = sorted(
        (size for size in _candidates() if size.coefficients <= most),
        key=lambda size: size.coefficients,
    )
    terms = sorted({term for size in candidates for term in _terms(size.shape)})
    columns = {term: n for n, term in enumerate(terms)}
    held_out = np.arange(len(sent)) // _BLOCK_SAMPLES % _HELD_OUT == _HELD_OUT // 2
    fitted, tested = (
        gram_matrix(_shape_of(terms), output, sent, usable) for usable in (~held_out, held_out)
    )
    norms = np.sqrt(fitted.diagonal().real)
    fitted, tested = (gram / np.outer(norms, norms) for gram in (fitted, tested))

    sizes: list[ModelSize] = []
    for size in candidates:
        check_cancelled()
        own = [*(columns[term] for term in _terms(size.shape)), len(terms)]  # and the constant
        gram = fitted[np.ix_(own, own)] + RIDGE * np.eye(len(own))
        own, values = [*own, -1], np.append(np.linalg.solve(gram, fitted[own, -1]), -1)
        error = (values.conj() @ tested[np.ix_(own, own)] @ values).real / tested[-1, -1].real
        if not sizes or decibels(error) < sizes[-1].nmse_db:
            sizes.append(size._replace(nmse_db=decibels(error)))
    return sizes


def _candidates() -> Iterator[ModelSize]:
    for (main, conjugate), (taps, lead), gmp in itertools.product(_ORDERS, _TAPS_AND_LEADS, _GMPS):
        if gmp and (gmp[2] > taps or conjugate > 1):
            continue
        counts: tuple[int, ...] = (taps,)
        if taps > _CONJUGATE_TAPS:
            main_branches = main if gmp else (main + 1) // 2
            counts = (taps,) * main_branches + (1,) * ((conjugate + 1) // 2)
        count = coefficient_count(model_shape((main, conjugate), counts, lead, gmp))
        yield ModelSize((main, conjugate), counts, lead, gmp, count, math.nan)


_Term = tuple[int, bool, int, int]  # order, conjugate, envelope lag and delay


def _terms(shape: Shape) -> list[_Term]:
    return [
        (branch.order, branch.conjugate, branch.envelope_lag, k - branch.lead)
        for branch in shape
        for k in range(len(branch.taps))
    ]


def _shape_of(terms: list[_Term]) -> Shape:
    """Each branch's delays must be sorted, and have no holes."""
    branches = []
    for (order, conjugate, lag), own in itertools.groupby(terms, lambda term: term[:3]):
        delays = [term[3] for term in own]
        branches.append(Branch(order, np.zeros(len(delays), complex), conjugate, lag, -delays[0]))
    return tuple(branches)
