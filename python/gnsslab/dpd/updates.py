"""Works out better coefficients from what a capture shows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.cancellation import check_cancelled
from .acceptance import SMALLEST_STEP, objection_to
from .cascade import limit_for
from .coefficients import LIMIT_RANGE, Coefficients, Score
from .fitting import Signal, fit, values_of, with_values
from .observation import Observation
from .scores import Scorer, energy
from .shape import Shape

_NOISY_FEEDBACK = 1e-3  # noise over signal, from where it biases the indirect method


class Update(NamedTuple):
    coefficients: Coefficients
    output: Signal  # predicted
    score: Score


class Updater:
    """`template` has the model's shape, its limit and its signal's level."""

    def __init__(self, seen: Observation, scorer: Scorer, template: Coefficients) -> None:
        self._seen, self._scorer, self._template = seen, scorer, template
        self._shape: Shape = template.branches
        self._limit = limit_for(template, seen.original)

    def improve(self, method: str, step: float, baseline: Score) -> Update | str:
        """Return the largest share of an update that should help, or why none would."""
        seen, objection = self._seen, ""
        solutions = [self._solve(one) for one in self._methods(method)]
        current = None
        while step >= SMALLEST_STEP:
            if step < 1 and current is None:
                ceiling = solutions[0].envelope_limit
                current = fit(self._shape, seen.original, seen.sent, envelope_limit=ceiling)
            updates = [self._try(new, current, step) for new in solutions]
            updates.sort(key=lambda one: one.score.nmse_db + np.nan_to_num(one.score.aclr_db))
            for update in updates:
                if not objection_to(update.score, baseline):
                    return update
            objection = objection or objection_to(updates[0].score, baseline)
            step /= 2
        return f"the update is predicted to make things worse: {objection}"

    def _methods(self, method: str) -> tuple[str, ...]:
        """From an uncorrected amplifier and clean feedback, the inverse is the longer stride."""
        if method != "auto":
            return (method,)
        seen = self._seen
        # A BPSK signal is its own image, so the inverse would tell them apart by the distortion.
        if abs(np.sum(seen.original**2)) > 0.5 * energy(seen.original):
            return ("direct",)
        if seen.noise_ratio < _NOISY_FEEDBACK and np.array_equal(seen.sent, seen.original):
            return ("indirect",)
        return ("indirect", "direct")

    def _solve(self, method: str) -> Coefficients:
        seen = self._seen
        sent, output = seen.sent, seen.output
        # From the limit on the amplifier has no inverse, and those samples would spoil the rest.
        usable = np.abs(sent) < 0.999 * (self._limit or np.inf)
        # Nothing is known of the inverse beyond the largest output, where a polynomial runs wild.
        reached = float(np.abs(output[usable]).max(initial=LIMIT_RANGE[0]))
        ceiling = reached if np.abs(seen.original).max() > 1.02 * reached else None
        if seen.leaks:
            sent, output = seen.leaks.cancelled(sent, output)
        if method == "indirect":
            source, target, ridge = output, sent, 0.0
        else:
            source, target, ridge = seen.original, sent + seen.original - output, 1e-5
            usable &= np.abs(source) <= reached
        return fit(
            self._shape, source, target, memory_ridge=ridge, usable=usable, envelope_limit=ceiling
        )

    def _try(self, new: Coefficients, current: Coefficients | None, step: float) -> Update:
        check_cancelled()
        values = values_of(new)
        if current:
            values = step * values + (1 - step) * values_of(current)
        mixed = with_values(self._shape, values)
        candidate = replace(
            self._template,
            branches=mixed.branches,
            constant=mixed.constant,
            envelope_limit=new.envelope_limit,
        )
        output = self._seen.predict(self._seen.sent_with(candidate))
        return Update(candidate, output, self._scorer.score(output, self._limit))
