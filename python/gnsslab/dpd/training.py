"""One iteration of training: align the captures, judge what is in use, and try to better it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..compute.backends import select_backend
from ..compute.predistort import make_evaluator
from ..core.cancellation import check_cancelled
from ..core.errors import InputError
from ..core.settings import takes
from .acceptance import SMALLEST_STEP, objection_to, review
from .alignment import align
from .captures import as_complex
from .cascade import Cascade
from .coefficients import LIMIT_RANGE, PASS_THROUGH, Coefficients, Score
from .fitting import Signal, fit, values_of, with_values
from .observation import Observation, limited
from .refusals import check_samples
from .scores import INNER
from .settings import SAMPLES_PER_COEFFICIENT, TrainerSettings, TrainingSettings
from .shape import coefficient_count


class Signals(NamedTuple):
    """Aligned, and scaled so that a perfect output equals the original."""

    original: Signal
    before: Signal
    after: Signal | None


@dataclass(frozen=True, eq=False)
class Training:
    """The result of an iteration. `coefficients` are the ones to use next, accepted or not.

    `before` is measured on the capture. `after` is predicted, through a model fitted to the
    capture and with its noise; it is None where no update was accepted, and `reason` says why.
    """

    coefficients: Coefficients
    accepted: bool
    reason: str
    before: Score
    after: Score | None
    delay_samples: float
    gain: complex
    frequency_offset_hz: float | None  # None without a sample rate
    drift_deg: float  # the frequency offset's turn over the samples used
    signals: Signals = field(repr=False)


class Trainer:
    def __init__(self, settings: TrainerSettings) -> None:
        self._settings, self._shape = settings, settings.shape
        self._evaluator = make_evaluator(select_backend(settings.backend))

    def iterate(
        self,
        original: Signal,
        sent: Signal,
        received: Signal,
        previous: Coefficients | None,
        *,
        update: bool = True,
    ) -> Training:
        """Without `update`, only check `previous`, and go back if they have made things worse."""
        for role, samples in {"sent": sent, "original": original}.items():
            check_samples(f"the {role} capture", samples)
        alignment = align(sent[: len(original)], received, self._settings.delay_samples)
        original, sent = original[alignment.span], sent[alignment.span]
        count, size = len(sent), coefficient_count(self._shape)
        if count < SAMPLES_PER_COEFFICIENT * size:
            raise InputError(
                f"the captures share {count} usable samples, and {size} coefficients need "
                f"{SAMPLES_PER_COEFFICIENT * size}; capture more, or choose a smaller model"
            )
        seen = Observation(self._evaluator, self._shape, original, sent, alignment.received)
        seen.check_made_by(previous)

        in_use = previous or PASS_THROUGH
        fixed = self._settings.limit
        limit = fixed or min(filter(None, (in_use.limit, seen.safe_limit())), default=None)
        scorer = seen.scorer(in_use.limit)
        before = scorer.score(seen.output)
        progress, reason = review(previous, before)
        chosen, after = progress.last_good if reason else in_use, None
        if update and not reason:
            improved, after, reason = self._improve(seen, limit, progress.step)
            chosen = improved or chosen
        if after is None and fixed:
            chosen = replace(chosen, limit=fixed)

        rate = self._settings.samp_rate or in_use.samp_rate
        return Training(
            coefficients=replace(chosen, samp_rate=rate, progress=progress),
            accepted=not reason,
            reason=reason,
            before=before,
            after=None if after is None else scorer.score(after),
            delay_samples=alignment.delay_samples,
            gain=seen.gain,
            frequency_offset_hz=rate and alignment.cycles_per_sample * rate,
            drift_deg=360 * alignment.cycles_per_sample * len(sent),
            signals=Signals(
                original[INNER], seen.output[INNER], None if after is None else after[INNER]
            ),
        )

    def _solve(self, seen: Observation, limit: float | None) -> Coefficients:
        # From the limit on the amplifier has no inverse, and those samples would spoil the rest.
        usable = np.abs(seen.sent) < 0.999 * (limit or np.inf)
        # Nothing is known of the inverse beyond the largest output, where a polynomial runs wild.
        reached = float(np.abs(seen.output[usable]).max(initial=LIMIT_RANGE[0]))
        ceiling = reached if np.abs(seen.original).max() > 1.02 * reached else None
        if self._settings.method == "indirect":
            source, target, ridge = seen.output, seen.sent, 0.0
        else:
            source, target, ridge = seen.original, seen.sent + seen.original - seen.output, 1e-5
            usable &= np.abs(source) <= reached
        return fit(
            self._shape, source, target, memory_ridge=ridge, usable=usable, envelope_limit=ceiling
        )

    def _improve(
        self, seen: Observation, limit: float | None, step: float
    ) -> tuple[Coefficients | None, Signal | None, str]:
        """Return the largest share of an update that should help and its output, or why not."""
        shape, scorer = self._shape, seen.scorer(limit)
        new = self._solve(seen, limit)
        # A limit that is new must not count against the update.
        baseline = scorer.score(seen.predict(limited(seen.sent, limit)))
        current, objections, ceiling = None, [], new.envelope_limit
        while step >= SMALLEST_STEP:
            check_cancelled()
            values = values_of(new)
            if step < 1:
                current = current or fit(shape, seen.original, seen.sent, envelope_limit=ceiling)
                values = step * values + (1 - step) * values_of(current)
            candidate = replace(with_values(shape, values), limit=limit, envelope_limit=ceiling)
            output = seen.predict(Cascade([candidate]).apply(self._evaluator, seen.original))
            objection = objection_to(scorer.score(output), baseline)
            if not objection:
                return candidate, output, ""
            objections.append(objection)
            step /= 2
        return None, None, f"the update is predicted to make things worse: {objections[0]}"


@takes(TrainingSettings)
def train_dpd(settings: TrainingSettings) -> Training:
    """Train a predistorter on what was `sent` into an amplifier and what was `received` from it.

    The feedback may have any delay, gain, phase, frequency offset and length. For a further
    iteration, also give the `previous` coefficients and the `original` signal that went into them.
    A capture that is clipped, unrelated or has dropped samples raises InputError.
    """
    sent, received, original = settings.sent, settings.received, settings.original
    if settings.previous and original is None:
        raise InputError("previous coefficients need the original signal that went into them")
    given = {"original": sent if original is None else original, "sent": sent, "received": received}
    before, into, out_of = (
        as_complex(f"the {name} capture", samples).astype(np.complex128)
        for name, samples in given.items()
    )
    return Trainer(settings).iterate(before, into, out_of, settings.previous)
