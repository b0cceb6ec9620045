"""The RDSS burst source block."""

import math
import time
from fractions import Fraction
from typing import Any

import pmt

from ..core import values
from ..core.errors import InputError
from ..core.settings import takes
from ..rdss.engine import Answer, Engine
from ..rdss.flow import Flow, Piece
from ..rdss.pdu_keys import STOCK_KEYS, is_foreign_key
from ..rdss.settings import SourceSettings
from .runtime.base import ANNOTATION_TAG, WORK_DONE
from .runtime.messages import from_dict, payload_bytes, to_json, to_time
from .runtime.pacing import Pace, sink_lead_s, unread_samples
from .runtime.rendering_source import RenderingSource
from .runtime.time_line import SAMPLE_TAG

_PATIENCE_S = 10
_STEP_S = 0.005  # of a stream that is held to the clock
_BURSTS = pmt.intern("bursts")


class rdss_source(RenderingSource):
    """Sends a burst for each PDU on `bursts`, and answers each on `status`.

    The air interface is a stand-in: the real one is not public. The output is a continuous stream
    or, if `gated`, only the transmissions, tagged tx_sob, tx_time and tx_eob for a UHD sink.
    """

    @takes(SourceSettings)
    def __init__(self, settings: SourceSettings) -> None:
        self._engine: Engine = Engine(settings)
        self._gated, self._waits = settings.gated, settings.wait_for_sender
        self._flow = Flow(self._engine, self._gated, self._waits)
        self._tx_time = Fraction(settings.tx_time_s)
        super().__init__("rdss_source", [self._engine], settings.output_type, settings.latency_s)
        self._began = self._slept_s = 0.0
        self._pace: Pace | None = None
        self._heard = False
        self._promised_s = self._wanted_until_s = 0.0
        self._listen("bursts", self._take_all)

    def command(self, *, until_s: float = 0, end: bool = False) -> None:
        """From any thread, say that the bursts before `until_s` are all sent, or that all are."""
        keys = {"until_s": values.number("until_s", until_s, 0, 1e9)}
        keys["end"] = values.flag("end", end)
        self.to_basic_block()._post(_BURSTS, pmt.to_pmt(keys))

    def _begin(self) -> None:
        self._began = time.monotonic()
        self._engine.warm_up()
        self._pace = None
        super()._begin()
        self._engine.annotations = [] if self._is_recorded else None

    def _end(self) -> None:
        self._demand(math.inf)
        super()._end()

    def _demand(self, until_s: float) -> None:
        """Tell `rdss_traffic` up to what time bursts are worth queueing."""
        if until_s != self._wanted_until_s:
            self._wanted_until_s = until_s
            self._reply("bursts", "demand", {"source": self.alias(), "until_s": until_s})

    def _take_all(self, *messages: Any) -> None:
        """Also take those that wait: GNU Radio's call to a handler costs as much as a burst."""
        for message in messages:
            self._take(message)
        while not self.empty_p(_BURSTS):
            self._take(self.delete_head_nowait(_BURSTS))

    def _take(self, message: Any) -> None:
        self._heard = True
        try:
            if pmt.is_pair(message) and pmt.is_uniform_vector(payload := pmt.cdr(message)):
                keys = self._own_keys(pmt.car(message))
                if pmt.is_u8vector(payload):
                    answer = self._flow.request(payload_bytes(payload), keys)
                else:
                    answer = self._engine.reject(
                        "the payload is not bytes (a u8vector)", keys.get("id")
                    )
            else:
                self._control(from_dict(message))
                return
        except InputError as error:
            answer = self._engine.reject(str(error))
        if answer:
            self._answer(answer)

    def _own_keys(self, metadata: Any) -> dict[str, Any]:
        """Return a PDU's keys, less those of other blocks, which may hold anything."""
        try:
            keys = from_dict(metadata)
            if not any(map(is_foreign_key, keys)):
                return keys
        except InputError:
            if not pmt.is_dict(metadata):
                raise
        own = pmt.make_dict()
        while pmt.is_pair(metadata) and pmt.is_pair(entry := pmt.car(metadata)):
            name, metadata = str(pmt.car(entry)), pmt.cdr(metadata)
            if not is_foreign_key(name):
                own = pmt.dict_add(own, pmt.car(entry), pmt.cdr(entry))
            elif not STOCK_KEYS.fullmatch(name):
                self._warn_once(f"a burst's key '{name}' is not known, and is ignored")
        return from_dict(own if pmt.is_null(metadata) else metadata)

    def _control(self, keys: dict[str, Any]) -> None:
        if not keys or keys.keys() - {"until_s", "end"}:
            raise InputError("it is no PDU, nor a dictionary with until_s or end")
        ends = values.flag("end", keys.get("end", False))
        until_s = values.number("until_s", keys.get("until_s", 0), 0, 1e9)
        self._promised_s = max(self._promised_s, until_s)
        self._flow.promise(until_s)
        if ends:
            self._flow.end()

    def _answer(self, *answers: Answer) -> None:
        is_heard = self._has_listeners("status")
        for answer in answers:
            if is_heard:
                self._publish("status", dict(answer))
            elif (event := answer["event"]) != "sent":
                reason = answer.get("reason", "it was sent at once")
                text = f"burst {answer['id']} was {event}: {reason}"
                self._warn_once(f"{text}; connect `status` to hear of others", event)

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        due = self._await_clock()
        if self.finished():
            # The sender has gone, and GNU Radio ends this block at its next empty return.
            self._take_all()
            due = math.inf
            if self._waits or self._gated:
                self._flow.end()
        self._prepare_outputs(outputs)
        piece = self._flow.fill(outputs[0], due)
        self._tag(piece)
        self._answer(*piece.answers)
        ahead_s = self._engine.cursor / self._engine.settings.samp_rate + 1
        self._demand(ahead_s if self._engine.queued else max(ahead_s, self._promised_s))
        if piece.length == 0 and (self._flow.finished or self._has_idled_out()):
            return WORK_DONE
        return piece.length

    def _await_clock(self) -> float:
        """Return the sample that the stream may reach, so that it does not race its sender."""
        self._slept_s = 0.0
        if self._waits:
            return math.inf
        rate = self._engine.settings.samp_rate
        stream_s = self._engine.cursor / rate
        if self._pace is None:
            lead_s = sink_lead_s(self._supervisor.topology, self.alias())
            # Gated bursts carry their own times, by which any sink but a file will hold them.
            is_free = lead_s is None or (self._gated and lead_s > 0)
            self._pace = Pace(math.inf if is_free else stream_s + (lead_s or 0))
        due_s = self._pace.due_s(stream_s, is_drained=False)
        if self._flow.awaits_clock and due_s < stream_s + _STEP_S:
            began = time.perf_counter()
            time.sleep(_STEP_S)
            self._slept_s = time.perf_counter() - began
            waiting = unread_samples(
                self._supervisor.topology, self.alias(), self.nitems_written(0)
            )
            due_s = self._pace.due_s(stream_s, is_drained=waiting < _STEP_S * rate / 2)
        self._take_all()
        return due_s * rate

    def _note_work(self, samples: int, began: float) -> None:
        super()._note_work(samples, began + (self._slept_s if samples else 0))

    def _has_idled_out(self) -> bool:
        """An idle gate has no samples to count, so its duration runs by the clock."""
        idle_s, duration_s = time.monotonic() - self._began, self._engine.settings.duration_s
        if self._waits and not self._heard and idle_s > _PATIENCE_S:
            self._warn_once("rdss_source is waiting for its sender's first until_s or end message")
        engine = self._engine
        is_idle = self._gated and not self._waits and engine.cursor >= engine.last_end
        return is_idle and duration_s is not None and idle_s > duration_s

    def _tag(self, piece: Piece) -> None:
        if piece.opens:
            tags: dict[str, Any] = {"tx_sob": True}
            if piece.timed_start is not None:
                rate = Fraction(self._engine.settings.samp_rate)
                tags["tx_time"] = to_time(self._tx_time + piece.timed_start / rate)
            self._tag_next(tags)
        if piece.closes:
            self._tag_next({"tx_eob": True}, after=piece.length - 1)
        if not piece.length:
            return
        first, is_first = self._engine.cursor - piece.length, self.nitems_written(0) == 0
        if is_first or piece.opens:
            self._tag_next({SAMPLE_TAG: first})
        if is_first:
            self._tag_description()
        self._tag_annotations(first, piece.length)

    def _tag_annotations(self, first: int, count: int) -> None:
        """A burst rings before it starts, so its start, counted from its tag, may be later."""
        notes = self._engine.annotations or []
        for note in notes:
            after = min(note["core:sample_start"] - first, count - 1)
            note["core:sample_start"] -= first + after
            tagged = {"samp_rate": self._engine.settings.samp_rate, "annotation": note}
            self._tag_next({ANNOTATION_TAG: to_json(tagged)}, after)
        notes.clear()
