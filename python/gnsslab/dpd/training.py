"""One iteration of training: align the captures, judge what is in use, and try to better it."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..compute.backends import select_backend
from ..compute.predistort import make_evaluator
from ..core.errors import InputError
from ..core.settings import takes
from .acceptance import review
from .captures import Capture, array_capture, pieces_by_length, rate_ratio
from .cascade import limit_for
from .coefficients import PASS_THROUGH, Coefficients, Score
from .feedback.alignment import Alignment, align
from .feedback.excerpts import matching_excerpts
from .feedback.passband import fill_in, find_passband
from .feedback.refusals import check_samples
from .feedback.search import Match
from .feedback.transmitter_model import WHOLE_BAND, Band
from .fitting import Signal
from .observation import Observation, check_made_by
from .scores import INNER, Scorer
from .selection import ModelSize, compare_sizes
from .settings import TrainerSettings, TrainingSettings
from .shape import SAMPLES_PER_COEFFICIENT, coefficient_count
from .suitability import active_rms, check_level, check_tuning, same_rate
from .updates import Update, Updater

_PIECES_TRIED = 8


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
    A figure that the feedback cannot show is NaN, and `notes` say why.
    """

    coefficients: Coefficients
    accepted: bool
    reason: str
    before: Score
    after: Score | None
    notes: tuple[str, ...]
    delay_samples: float
    gain: complex
    frequency_offset_hz: float | None  # None without a sample rate
    drift_deg: float  # the frequency offset's turn over the samples used
    clock_error_ppm: float  # positive where the receiver's clock is fast
    receiver_image_db: float
    receiver_dc_db: float
    passband: Band  # what the feedback sees, in cycles a sample
    sizes: tuple[ModelSize, ...]  # that automatic orders compared
    signals: Signals = field(repr=False)


class Trainer:
    def __init__(self, settings: TrainerSettings) -> None:
        self._settings, self._shape = settings, settings.shape
        self._evaluator = make_evaluator(select_backend(settings.backend))
        self._plan = settings.channel_plan(settings.samp_rate)
        if (settings.feedback_rate or settings.feedback_bandwidth_hz) and not settings.samp_rate:
            raise InputError("the feedback's rate or bandwidth needs samp_rate, the sent signal's")
        self._sizes: tuple[ModelSize, ...] = ()

    def on_captures(self, original: Capture, sent: Capture, received: Capture) -> Training:
        """Captures may be long: only the parts that hold the same signal are read."""
        ratio = rate_ratio(sent, received)
        parts = matching_excerpts(sent, received, ratio)
        first = sent.start + parts.sent_first
        return self.iterate(
            original.read(first, len(parts.sent)).astype(complex),
            parts.sent,
            parts.received,
            self._settings.previous,
            ratio=ratio,
            match=parts.match,
            skipped=(received.start + parts.received_first) / ratio - first,
        )

    def iterate(
        self,
        original: Signal,
        sent: Signal,
        received: Signal,
        previous: Coefficients | None,
        *,
        ratio: float = 1.0,
        match: Match | None = None,
        skipped: float = 0.0,
        update: bool = True,
    ) -> Training:
        """Without `update`, only check `previous`, and go back if they have made things worse.

        `ratio`, `match` and `skipped` are as for `align`.
        """
        settings, in_use = self._settings, previous or PASS_THROUGH
        check_samples("the original capture", original)
        check_tuning(in_use, settings.samp_rate, settings.center_freq)
        known_delay = settings.delay_samples
        alignment = align(sent[: len(original)], received, known_delay, ratio, match, skipped)
        original, sent = original[alignment.span], sent[alignment.span]
        rms = active_rms(original)
        check_level(in_use, rms)
        check_made_by(self._evaluator, previous, original, sent)
        found, band = self._passband(sent, alignment, in_use)
        seen = self._observe(original, sent, fill_in(sent, alignment.received, band), band, in_use)

        scorer = Scorer(original, self._plan)

        def predicted(model: Coefficients) -> Score:
            return scorer.score(seen.predict(seen.sent_with(model)), limit_for(model, original))

        before = scorer.score(seen.output, limit_for(in_use, original))
        progress, reason = review(previous, before, predicted)
        chosen, after = progress.last_good if reason else in_use, None
        if update and not reason:
            found_limit = min(filter(None, (in_use.limit, seen.safe_limit())), default=None)
            template = Coefficients(self._shape, limit=settings.limit or found_limit, rms=rms)
            outcome = Updater(seen, scorer, template).improve(
                settings.method, progress.step, before
            )
            if isinstance(outcome, Update):
                chosen, after = outcome.coefficients, outcome
            else:
                reason = outcome
        if after is None and settings.limit:
            chosen = replace(chosen, limit=settings.limit)

        def reported(score: Score, output: Signal) -> Score:
            if math.isnan(alignment.receiver_image_db):
                score = score._replace(image_db=math.nan, lo_db=math.nan)
            return scorer.qualified(score, output, seen.noise, band)

        rate = settings.samp_rate or in_use.samp_rate
        scores = reported(before, seen.output), after and reported(after.score, after.output)
        return Training(
            coefficients=replace(
                chosen,
                samp_rate=rate,
                center_freq=settings.center_freq or in_use.center_freq,
                rms=None if chosen.passes_through else rms,
                progress=replace(
                    progress, passband=found, first_leaks=seen.leaks.first if seen.leaks else None
                ),
            ),
            accepted=not reason,
            reason=reason,
            before=scores[0],
            after=scores[1],
            notes=_notes([score for score in scores if score]),
            delay_samples=alignment.delay_samples,
            gain=seen.gain,
            frequency_offset_hz=rate and alignment.cycles_per_sample * rate,
            drift_deg=360 * alignment.cycles_per_sample * len(sent),
            clock_error_ppm=1e6 * alignment.clock_error,
            receiver_image_db=alignment.receiver_image_db,
            receiver_dc_db=alignment.receiver_dc_db,
            passband=band,
            sizes=self._sizes,
            signals=Signals(
                original[INNER], seen.output[INNER], None if after is None else after.output[INNER]
            ),
        )

    def _passband(
        self, sent: Signal, alignment: Alignment, in_use: Coefficients
    ) -> tuple[Band | None, Band]:
        """Return any narrow band that is stated or was found, and the band to train on."""
        settings = self._settings
        found = in_use.progress.passband if in_use.progress else None
        if settings.feedback_bandwidth_hz and settings.samp_rate:
            reach = settings.feedback_bandwidth_hz / settings.samp_rate / 2
            center = -alignment.cycles_per_sample
            found = max(center - reach, -0.5), min(center + reach, 0.5)
        elif in_use.passes_through:
            found = find_passband(sent, alignment.received)
        low, high = found or WHOLE_BAND
        band = max(low, alignment.band[0]), min(high, alignment.band[1])
        if band[1] - band[0] < 0.01:
            raise InputError("the feedback's band holds none of the signal; check its bandwidth")
        return (None if found == WHOLE_BAND else found), band

    def _observe(
        self, original: Signal, sent: Signal, received: Signal, band: Band, in_use: Coefficients
    ) -> Observation:
        size = coefficient_count(self._shape)
        if len(sent) < SAMPLES_PER_COEFFICIENT * size:
            raise InputError(
                f"the captures share {len(sent)} usable samples, and {size} coefficients need "
                f"{SAMPLES_PER_COEFFICIENT * size}; capture more, or choose a smaller model"
            )
        leaks = in_use.progress.first_leaks if in_use.progress else None
        seen = Observation(self._evaluator, self._shape, original, sent, received, band, leaks)
        if not self._settings.has_auto_orders or self._sizes:
            return seen
        self._sizes = tuple(compare_sizes(seen))
        self._shape = next(size.shape for size in self._sizes if size.is_chosen)
        return self._observe(original, sent, received, band, in_use)


def _notes(scores: list[Score]) -> tuple[str, ...]:
    limits = {score.aclr_limited_by for score in scores}
    notes = {
        "ACLR cannot be measured: the adjacent channels lie beyond the feedback's band.": (
            "bandwidth" in limits and math.isnan(scores[0].aclr_db)
        ),
        "ACLR covers only the part of the adjacent channels that the sample rate holds.": (
            "bandwidth" in limits and not math.isnan(scores[0].aclr_db)
        ),
        "ACLR is limited by the feedback's noise; the amplifier's may be lower.": "noise" in limits,
        "The receiver is tuned as the transmitter is, so their image and LO leakage cannot be told "
        "apart, and the sum is cancelled. Tune the receiver off the carrier, by 100 kHz or so.": (
            math.isnan(scores[0].image_db)
        ),
    }
    return tuple(note for note, applies in notes.items() if applies)


def train_on(
    settings: TrainerSettings, original: Capture, sent: Capture, received: Capture
) -> Training:
    """The sent capture's rate and frequency are those of the coefficients."""
    if original.samp_rate and sent.samp_rate and not same_rate(original.samp_rate, sent.samp_rate):
        raise InputError(
            f"the original is at {original.samp_rate / 1e6:.10g} MS/s, and the sent capture at "
            f"{sent.samp_rate / 1e6:.10g}; give the predistorter's own input and output"
        )
    rate = sent.samp_rate or original.samp_rate
    settings = replace(
        settings,
        samp_rate=rate if settings.feedback_rate else rate or received.samp_rate,
        center_freq=settings.center_freq or sent.center_freq or original.center_freq,
    )
    trainer, sent = Trainer(settings), replace(pieces_by_length(sent)[0], samp_rate=rate)
    errors = []
    for piece in pieces_by_length(received)[:_PIECES_TRIED]:
        try:
            return trainer.on_captures(original, sent, piece)
        except InputError as error:
            errors.append(error)
    raise errors[0]


@takes(TrainingSettings)
def train_dpd(settings: TrainingSettings) -> Training:
    """Train a predistorter on what was `sent` into an amplifier and what was `received` from it.

    The feedback may have any delay, gain, phase, frequency offset and length, and a clock and rate
    of its own. For a further iteration, also give the `previous` coefficients and the `original`
    signal that went into them. A capture that is clipped, unrelated or has dropped samples raises
    InputError.
    """
    if settings.previous and settings.original is None:
        raise InputError("previous coefficients need the original signal that went into them")
    rate, given = settings.samp_rate, settings.original
    sent = array_capture("sent", settings.sent, rate)
    original = sent if given is None else array_capture("original", given, rate)
    received = array_capture("received", settings.received, settings.feedback_rate)
    return train_on(settings, original, sent, received)
