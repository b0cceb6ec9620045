"""Trains on running streams. Taking a capture is a copy; the rest happens on another thread."""

from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from threading import Thread
from typing import Any

import numpy as np

from ..compute.predistort.plan import Samples
from ..core.cancellation import Cancelled, check_cancelled
from ..core.errors import InputError, log
from .coefficients import Coefficients
from .feedback.buffer import FeedbackBuffer
from .feedback.refusals import check_modulated, check_samples
from .feedback.tracking import FeedbackTracker
from .settings import LiveTrainerSettings
from .training import Trainer, Training

Report = Callable[[dict[str, Any], Coefficients | None], None]
# Kept from before a capture begins, since the feedback may reach the trainer a little sooner.
_EARLIER_FEEDBACK = 1 << 20


@dataclass
class _Capture:
    position: int
    sample: int  # as the predistorter counts
    signals: Samples  # original and sent
    count: int = 0


class LiveTrainer:
    """Captures, finds the feedback, trains, waits until the result is in use, and repeats.

    `report` gets a status and any coefficients to put in use, on the training thread. After the
    last iteration one more capture checks its result. With `iterations` 0 there is no last.
    Positions are on each stream's own time line.
    """

    def __init__(self, settings: LiveTrainerSettings, report: Report) -> None:
        self._settings, self._in_use, self._report = settings, settings.previous, report
        self._completed = self._sample = self._captures_begun = 0
        self._last_refusal = ""
        self._is_finished = self._awaits_change = False
        self._job: Thread | None = None
        self._error: Exception | None = None
        self._trainer: Trainer | None = None
        self.restart()

    def restart(self) -> None:
        """Forget all timing: the streams begin again."""
        self.tracker: FeedbackTracker | None = None
        self._capture: _Capture | None = None
        self._buffer: FeedbackBuffer | None = None
        self._received: int | None = None
        self._earliest, self._peak, self._awaits_change = 0, 0.0, False

    @property
    def awaits_feedback(self) -> bool:
        return bool(self._job and self._buffer and self._buffer.is_filling)

    def tune(
        self, samp_rate: float, center_freq: float | None, feedback_rate: float | None
    ) -> None:
        """Say what the streams are, before giving what was sent."""
        settings = self._settings
        is_new = (samp_rate, center_freq) != (settings.samp_rate, settings.center_freq)
        if not self._trainer or (is_new and not self._is_training()):
            self._settings = replace(settings, samp_rate=samp_rate, center_freq=center_freq)
            self._trainer = Trainer(self._settings)
        self.tracker = self.tracker or FeedbackTracker(samp_rate)
        self.tracker.ratio = (feedback_rate or samp_rate) / samp_rate

    def add_received(self, position: int, samples: Samples, follows_gap: bool) -> None:
        if self._received is None:  # only now are its position and rate known
            self._buffer = self._buffer or FeedbackBuffer(position)
            self._buffer.drop_before(position)
            self._reserve_feedback(position)
        self._received = position + len(samples)
        if self._buffer:
            self._buffer.add(position, samples, follows_gap)
            if not self._capture:
                self._buffer.drop_before(position - _EARLIER_FEEDBACK)

    def add_sent(
        self, position: int, original: Samples, sent: Samples, follows_gap: bool, changes: list[int]
    ) -> None:
        """`changes` are the indices at which other coefficients begin."""
        assert self.tracker is not None
        sample, self._sample = self._sample, self._sample + len(sent)
        if changes:
            self._awaits_change = False
            self._earliest = position + max(changes) + self._settings.capture_samples // 2
            self.tracker.note_change(position + max(changes))
        if self._is_training():
            return
        if self._capture and (changes or follows_gap):
            if not changes and self._capture.count >= self._settings.fewest_samples:
                self._start_training(self._capture)
                return
            self._capture = self._buffer = None
        if self._is_finished or self._awaits_change:
            self._buffer = None
            return
        first = 0 if self._capture else self._begin_capture(position, sample, original)
        if capture := self._capture:
            for kept, stream in zip(capture.signals, (original, sent), strict=True):
                piece = stream[first : first + len(kept) - capture.count]
                kept[capture.count : capture.count + len(piece)] = piece
            capture.count += len(piece)
            if capture.count == self._settings.capture_samples:
                self._start_training(capture)

    def end_sent(self) -> None:
        """Nothing more will be sent, so train on a capture that is short but long enough."""
        capture = None if self._is_training() else self._capture
        if capture and capture.count >= self._settings.fewest_samples:
            self._start_training(capture)

    def finish(self) -> None:
        """Let any training under way end with the feedback that it has, and raise its fault."""
        if self._buffer:
            self._buffer.close()
        if self._job:
            self._job.join()
        self._is_training()
        if not (self._completed or self._last_refusal):
            check_cancelled()
            log.warning(
                "dpd_trainer has trained nothing: its streams ended before it had %d samples of "
                "signal and their feedback; send for longer, and check the receiver",
                self._settings.fewest_samples,
            )

    def _is_training(self) -> bool:
        if self._job and not self._job.is_alive():
            self._job = self._capture = self._buffer = None
            error, self._error = self._error, None
            if error:
                raise error
        return self._job is not None

    def _begin_capture(self, position: int, sample: int, original: Samples) -> int:
        """Begin where the signal is on, if it is time. Return the index of that sample."""
        assert self.tracker is not None
        tracker, length, now = self.tracker, self._settings.capture_samples, self._received or 0
        if not tracker.is_settled(now):
            self._buffer = None
            return 0
        buffer = self._buffer = self._buffer or FeedbackBuffer(now)
        first = max(self._earliest - position, 0)
        if window := tracker.window(position, length):
            first = max(first, int((buffer.begin - window[0]) / tracker.ratio) + 2)
        levels = np.abs(original[first:])
        self._peak = max(0.9 * self._peak, float(np.nanmax(levels, initial=0)))
        if not (is_on := levels > self._peak / 4).any():
            return 0
        first += int(np.argmax(is_on))
        self._capture = _Capture(position + first, sample + first, np.empty((2, length), "c8"))
        self._captures_begun += 1
        self._reserve_feedback(now)
        return first

    def _reserve_feedback(self, now: int) -> None:
        tracker, buffer, length = self.tracker, self._buffer, self._settings.capture_samples
        if not (tracker and buffer and self._capture):
            return
        if window := tracker.window(self._capture.position, length):
            buffer.drop_before(window[0])
        buffer.end = window[1] if window else now + tracker.longest_delay + length * tracker.ratio

    def _start_training(self, capture: _Capture) -> None:
        assert self._buffer is not None
        # The context carries cancellation. A daemon does not hold up an interrupted run.
        job = partial(copy_context().run, self._try_training, capture, self._buffer)
        self._job = Thread(target=job, name="gnsslab-trainer", daemon=True)
        self._job.start()

    def _try_training(self, capture: _Capture, buffer: FeedbackBuffer) -> None:
        is_check = 0 < self._settings.iterations == self._completed
        status = {"sample": capture.sample, "iteration": self._completed + (not is_check)}
        try:
            try:
                if result := self._train(capture, buffer, is_check):
                    self._put_in_use(result, status, is_check)
            except InputError as error:
                self._refuse(error, status)
        except Cancelled:
            pass  # a restart takes a new capture
        except Exception as error:
            self._error = error
        finally:
            buffer.close()

    def _train(self, capture: _Capture, buffer: FeedbackBuffer, is_check: bool) -> Training | None:
        assert self.tracker is not None and self._trainer is not None
        original, sent = capture.signals[:, : capture.count].astype(complex)
        check_samples("the sent capture", sent)
        check_modulated(sent)
        found = self.tracker.find(capture.position, sent, buffer, self._captures_begun == 1)
        buffer.close()
        return found and self._trainer.iterate(
            original,
            sent,
            found.received,
            self._in_use,
            ratio=self.tracker.ratio,
            match=found.match,
            skipped=found.first / self.tracker.ratio - capture.position,
            update=not is_check,
        )

    def _refuse(self, error: InputError, status: dict[str, Any]) -> None:
        kind = str(error).partition(":")[0]
        if kind != self._last_refusal:
            log.warning("dpd_trainer refused a capture, and will try again: %s", error)
        self._last_refusal = kind
        self._report(status | {"event": "refused", "reason": str(error)}, None)

    def _put_in_use(self, result: Training, status: dict[str, Any], is_check: bool) -> None:
        self._in_use, self._last_refusal = result.coefficients, ""
        self._completed += 1
        self._is_finished, self._awaits_change = is_check, True
        event = "finished" if is_check else "accepted" if result.accepted else "kept"
        self._report(status | {"event": event} | _figures(result), result.coefficients)


def _figures(result: Training) -> dict[str, Any]:
    return result.before._asdict() | {
        "reason": result.reason,
        "notes": " ".join(result.notes),
        "delay_samples": result.delay_samples,
        "gain": result.gain,
        "frequency_offset_hz": result.frequency_offset_hz,
        "clock_error_ppm": result.clock_error_ppm,
        "receiver_image_db": result.receiver_image_db,
        "receiver_dc_db": result.receiver_dc_db,
    }
