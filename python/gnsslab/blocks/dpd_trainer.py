"""The predistortion trainer block."""

import time
from typing import Any

import numpy as np
import pmt

from ..compute.backends import select_backend
from ..core.settings import takes
from ..dpd.coefficients import Coefficients
from ..dpd.live import LiveTrainer
from ..dpd.settings import LiveTrainerSettings
from .runtime.base import WORK_DONE, Block
from .runtime.polynomial import CHANGE_TAG
from .runtime.time_line import Span

_ORIGINAL, _SENT, _RECEIVED = range(3)
_STALL_S = 10  # of no feedback at all, once everything has been sent


class dpd_trainer(Block):
    """Trains an `aph_dpd` while the flowgraph runs. Inputs: original, sent and received.

    The feedback may lag by up to a second, at a rate and on a clock of its own. Connect the
    `coefficients` output to the predistorter, and give its file, if it has one, as `previous`.
    `status` reports every capture. See docs/predistortion.md.
    """

    _ports_needing_end = (_ORIGINAL, _SENT)
    _ports_needing_room = (_RECEIVED,)

    @takes(LiveTrainerSettings)
    def __init__(self, settings: LiveTrainerSettings) -> None:
        select_backend(settings.backend)  # so that a missing GPU is refused now
        self._path, self._live = settings.path, LiveTrainer(settings, self._report)
        super().__init__("dpd_trainer", [np.complex64] * 3, None)
        self._sent = self._follow(settings.samp_rate, settings.center_freq, port=_SENT)
        self._received = self._follow(settings.feedback_rate, port=_RECEIVED, needs_rate=False)
        self._enlarge_input(1 << 21)
        # GNU Radio ends a sink as soon as an ended input is empty. With a history none ever is.
        self.set_history(2)
        self.set_max_noutput_items(2)
        for port in ("coefficients", "status"):
            self.message_port_register_out(pmt.intern(port))

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        """Wake for either side. The scheduler asks about two items, and failing that about one.

        If the last answer asks for more of an input that is closed, this block is ended there and
        then, with its feedback still on the way. So it asks for nothing until it has looked.
        """
        sent, received, nothing = [2, 2, 1], [1, 1, 2], [1, 1, 1]
        if self._has_sent_all:
            return received if self._awaits_feedback() else nothing
        if noutput_items > 1:
            return received
        return nothing if self._closed_among(self._emptied) else sent

    def _closed_among(self, ports: set[int]) -> set[int]:
        return {port for port in ports if self._supervisor.topology.is_closed(self.alias(), port)}

    def _awaits_feedback(self) -> bool:
        return self._live.awaits_feedback and time.monotonic() < self._last_arrival + _STALL_S

    def _begin(self) -> None:
        self._live.restart()
        self._last_sent: Span | None = None
        self._last_feedback: Span | None = None
        self._unanswered, self._last_arrival = 0, time.monotonic()
        self._emptied = {_ORIGINAL, _SENT}
        self._closed: set[int] = set()
        self._has_sent_all = False

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        original, sent, received = (stream[1:] for stream in inputs)
        count = min(len(original), len(sent))
        if count or len(received):
            self._last_arrival = time.monotonic()
        if len(received):
            self._last_feedback = self._received.span(len(received))
            self._describe()
        self._take_sent(original, sent[:count])
        self._take_received(received)
        self._emptied = {port for port in (_ORIGINAL, _SENT) if len(inputs[port]) - 1 == count}
        if self._closed & self._emptied and not self._has_sent_all:
            self._has_sent_all = True
            self._live.end_sent()
        # This call's samples may be older than the end, but the next call's are not.
        self._closed = set() if count else self._closed_among(self._emptied)
        if self._has_sent_all and not self._awaits_feedback():
            return WORK_DONE
        return 0  # each input is consumed at its own pace

    def _take_sent(self, original: Any, sent: Any) -> None:
        done, read = 0, self.nitems_read(_SENT)
        while done < len(sent):
            self._last_sent = span = self._sent.span(len(sent) - done)
            self._describe()
            tags = self.get_tags_in_range(_SENT, read + done, read + done + span.length, CHANGE_TAG)
            part, changes = slice(done, done + span.length), [t.offset - read - done for t in tags]
            self._live.add_sent(span.position, original[part], sent[part], span.begins, changes)
            self._sent.advance(span.length)
            done += span.length
        for port in (_ORIGINAL, _SENT):
            self.consume(port, done)
        self._unanswered += done
        tracker = self._live.tracker
        if tracker and self._unanswered * tracker.ratio > tracker.longest_delay:
            self._warn_once("dpd_trainer gets no feedback, and waits for it; check the receiver")

    def _describe(self) -> None:
        """Pass on what the streams' tags have said."""
        rate, span, feedback = self._sent.samp_rate, self._last_sent, self._last_feedback
        if not (rate and span):
            return
        self._live.tune(rate, self._sent.center_freq, self._received.samp_rate)
        tracker, sent = self._live.tracker, span.segment
        if tracker and feedback and sent.is_transmission:
            sent_s, received_s = sent.radio_time_s, feedback.segment.radio_time_s
            if sent_s is not None and received_s is not None:
                later = float(sent_s - received_s) * rate * tracker.ratio
                same = feedback.segment.position + later
                tracker.take_time_tags(sent.position, same, feedback.position)

    def _take_received(self, received: Any) -> None:
        done = 0
        while done < len(received):
            self._last_feedback = span = self._received.span(len(received) - done)
            self._live.add_received(span.position, received[done:][: span.length], span.begins)
            self._received.advance(span.length)
            done, self._unanswered = done + span.length, 0
        self.consume(_RECEIVED, done)

    def _end(self) -> None:
        self._live.finish()

    def _report(self, status: dict[str, Any], coefficients: Coefficients | None) -> None:
        if coefficients:
            self._publish("coefficients", coefficients.to_dict())
            if self._path:
                coefficients.save(self._path)
        self._publish("status", status)
