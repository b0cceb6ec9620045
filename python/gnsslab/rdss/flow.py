"""Decides which samples a burst source sends next: all of them, or only transmissions."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .engine import Answer, Engine
from .on_air import RINGING_SAMPLES


class Piece(NamedTuple):
    length: int
    answers: list[Answer]
    opens: bool = False  # a transmission
    closes: bool = False
    timed_start: int | None = None  # of a transmission that is to wait for its time


class Flow:
    def __init__(self, engine: Engine, gated: bool, wait_for_sender: bool) -> None:
        self._engine, self._gated, self._waits = engine, gated, wait_for_sender
        self._promised = 0  # the sender has sent every burst that starts before this sample
        self._sender_ended = self._transmitting = False

    def request(self, payload: bytes, keys: dict[str, Any]) -> Answer | None:
        # While waiting, an untimed burst goes at the last promise, so that runs are reproducible.
        return self._engine.request(payload, keys, self._promised if self._waits else 0)

    def promise(self, until_s: float) -> None:
        self._promised = max(self._promised, math.floor(until_s * self._engine.settings.samp_rate))

    def end(self) -> None:
        self._sender_ended = True

    def _stop(self) -> float:
        """Return the sample at which the stream ends, as far as is known."""
        engine = self._engine
        stop = math.inf if engine.sample_count is None else engine.sample_count
        if self._sender_ended and (self._waits or self._gated or stop == math.inf):
            return min(stop, engine.last_end)
        return stop

    @property
    def finished(self) -> bool:
        return self._engine.cursor >= self._stop()

    @property
    def awaits_clock(self) -> bool:
        """Tell whether the sender may still send a burst for the very next sample."""
        is_free = self._sender_ended or self._engine.cursor < self._promised - RINGING_SAMPLES
        return not (self._waits or is_free)

    def fill(self, out: NDArray[Any], due: float = math.inf) -> Piece:
        """Render what may be sent now, which can be nothing. `due` is the wall clock's sample."""
        engine, limit = self._engine, self._stop()
        if not self._sender_ended:
            known = self._promised if self._waits else max(self._promised, due)
            limit = min(limit, known - RINGING_SAMPLES)
        if self._gated:
            return self._fill_gated(out, limit)
        count = int(max(min(len(out), limit - engine.cursor), 0))
        return Piece(count, engine.render_into(out[:count]))

    def _fill_gated(self, out: NDArray[Any], limit: float) -> Piece:
        engine = self._engine
        opens, timed_start = not self._transmitting, None
        if opens:
            start, timed = engine.next_start() or (math.inf, False)
            if start >= limit:
                if self._waits:
                    engine.cursor = max(engine.cursor, int(limit))
                return Piece(0, [])
            engine.cursor = int(start)
            timed_start = engine.cursor if timed or self._waits else None
            self._transmitting = True

        end = int(min(engine.cursor + len(out), limit))
        # Bursts that overlap or adjoin those on the air extend the transmission.
        answers = engine.begin_bursts(engine.cursor + 1)
        while more := engine.begin_bursts(min(end, engine.busy_until) + 1):
            answers += more
        count = max(min(end, engine.busy_until) - engine.cursor, 0)
        engine.render_into(out[:count])
        closes = count > 0 and (engine.cursor == engine.busy_until or self.finished)
        self._transmitting = not closes
        return Piece(count, answers, opens, closes, timed_start)
