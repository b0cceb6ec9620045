"""Trains on running streams. Taking a capture is a copy; the rest happens on another thread."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import partial
from threading import Thread
from typing import Any

import numpy as np

from ..compute.predistort.plan import Samples
from ..core.cancellation import Cancelled
from ..core.errors import InputError, log
from .coefficients import Coefficients
from .settings import LiveTrainerSettings
from .training import Trainer, Training

Report = Callable[[dict[str, Any], Coefficients | None], None]


class LiveTrainer:
    """Captures, trains, waits until the result is in use, and repeats.

    `report` gets a status and any coefficients to put in use, on the training thread. After the
    last iteration one more capture checks its result. With `iterations` 0 there is no last.
    """

    def __init__(self, settings: LiveTrainerSettings, report: Report) -> None:
        self._trainer, self._in_use, self._report = Trainer(settings), settings.previous, report
        self._length, self._iterations = settings.capture_samples, settings.iterations
        self._completed = 0
        self._last_refusal = ""
        self.is_finished = False
        self._awaits_change = False
        self._job: Thread | None = None
        self._error: Exception | None = None
        self._sample = 0
        self._plan_capture(0)

    def _plan_capture(self, earliest: int) -> None:
        # By then, feedback of the longest delay that can be found has caught up with any change.
        self._start = earliest + self._length // 2
        self._captures = np.empty((3, self._length), np.complex64)

    def feed(self, streams: Sequence[Samples], changes: Sequence[int]) -> None:
        """Take equal lengths of original, sent and received, and where coefficients changed."""
        first, count = self._sample, len(streams[0])
        self._sample += count
        if changes:
            self._awaits_change = False
        if self._job and self._job.is_alive():
            return
        self.wait()
        if changes:
            self._plan_capture(first + max(changes))
        if self.is_finished or self._awaits_change:
            return
        begin, end = max(self._start, first), min(self._start + self._length, self._sample)
        if begin < end:
            for capture, stream in zip(self._captures, streams, strict=True):
                piece = stream[begin - first : end - first]
                capture[begin - self._start : end - self._start] = piece
        if end == self._start + self._length:
            # The context carries cancellation. A daemon does not hold up an interrupted run.
            job = partial(copy_context().run, self._try_training)
            self._job = Thread(target=job, name="gnsslab-trainer", daemon=True)
            self._job.start()

    def wait(self) -> None:
        """Wait for any training under way, and raise what it raised."""
        job, self._job = self._job, None
        if job:
            job.join()
            error, self._error = self._error, None
            if error:
                raise error
            self._plan_capture(self._sample)

    def _try_training(self) -> None:
        try:
            self._train(self._captures, self._start)
        except Cancelled:
            pass  # a restart takes a new capture
        except Exception as error:
            self._error = error

    def _train(self, captures: Samples, sample: int) -> None:
        is_check = 0 < self._iterations == self._completed
        status: dict[str, Any] = {"sample": sample, "iteration": self._completed + (not is_check)}
        original, sent, received = captures.astype(complex)
        try:
            result = self._trainer.iterate(
                original, sent, received, self._in_use, update=not is_check
            )
        except InputError as error:
            kind = str(error).partition(":")[0]
            if kind != self._last_refusal:
                log.warning("dpd_trainer refused a capture, and will try again: %s", error)
            self._last_refusal = kind
            self._report(status | {"event": "refused", "reason": str(error)}, None)
            return
        self._in_use, self._last_refusal = result.coefficients, ""
        self._completed += 1
        self.is_finished = is_check
        event = "finished" if is_check else "accepted" if result.accepted else "kept"
        self._awaits_change = True
        self._report(status | {"event": event} | _figures(result), result.coefficients)


def _figures(result: Training) -> dict[str, Any]:
    return result.before._asdict() | {
        "reason": result.reason,
        "delay_samples": result.delay_samples,
        "gain": result.gain,
        "frequency_offset_hz": result.frequency_offset_hz,
    }
