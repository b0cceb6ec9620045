"""The predistortion trainer block."""

from typing import Any

import numpy as np
import pmt

from ..compute.backends import select_backend
from ..core.settings import takes
from ..dpd.coefficients import Coefficients
from ..dpd.live import LiveTrainer
from ..dpd.settings import LiveTrainerSettings
from .runtime.base import Block
from .runtime.polynomial import CHANGE_TAG
from .runtime.time_line import Span

_ORIGINAL, _SENT, _RECEIVED = range(3)


class dpd_trainer(Block):
    """Trains an `aph_dpd` while the flowgraph runs. Inputs: original, sent and received.

    The feedback may lag by up to a second, at a rate and on a clock of its own. Connect the
    `coefficients` output to the predistorter, and give its file, if it has one, as `previous`.
    `status` reports every capture. See docs/predistortion.md.
    """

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

        If what the last answer asks for has ended, so does this block.
        """
        sent, received = [2, 2, 1], [1, 1, 2]
        if not self._has_sent_all():
            return received if noutput_items > 1 else sent
        return received if noutput_items == 1 and self._live.awaits_feedback else sent

    def _has_sent_all(self) -> bool:
        topology, port = self._supervisor.topology, (self.alias(), str(_SENT))
        return any(topology.has_ended(edge.source) for edge in topology.streams if edge[2:] == port)

    def _begin(self) -> None:
        self._live.restart()
        self._last_sent: Span | None = None
        self._last_feedback: Span | None = None
        self._unanswered = 0

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        original, sent, received = (stream[1:] for stream in inputs)
        if len(received):
            self._last_feedback = self._received.span(len(received))
            self._describe()
        self._take_sent(original, sent[: len(original)])
        self._take_received(received)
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
