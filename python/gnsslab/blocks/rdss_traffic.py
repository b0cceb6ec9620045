"""The RDSS traffic block."""

import threading
import time

import pmt

from ..core.settings import takes
from ..rdss.settings import TrafficSettings
from ..rdss.traffic import requested_bursts
from .rdss_source import rdss_source
from .runtime.base import Block
from .runtime.messages import to_pdu

_BURSTS = pmt.intern("bursts")
_STEP_S = 0.05  # of traffic between promises
_POLL_S = 0.005
_GRACE_S = 0.3  # in which a stopped source shows whether the whole flowgraph is pausing


class rdss_traffic(Block):
    """Sends timed PDUs on `bursts`: seeded Poisson traffic, or the rows of a `schedule` file.

    It also sends the until_s and end messages for `wait_for_sender`, and keeps about a second
    ahead of the `rdss_source` that it feeds. Give it that source's `samp_rate` and `burst_format`.
    """

    @takes(TrafficSettings)
    def __init__(self, settings: TrafficSettings) -> None:
        self._requests = requested_bursts(settings)
        self._is_endless = not settings.schedule and settings.duration_s is None
        super().__init__("rdss_traffic", None, None)
        self.message_port_register_out(_BURSTS)
        self._next = next(self._requests, None)
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def _begin(self) -> None:
        self._stopping.clear()
        self._thread = threading.Thread(target=self._run, name="gnsslab-traffic", daemon=True)
        self._thread.start()

    def _end(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        self._guarded(self._send_all)
        if not self._stopping.is_set():
            # A block with only message ports keeps its flowgraph alive until it is told this.
            self.to_basic_block()._post(
                pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1))
            )

    def _send_all(self) -> None:
        sources = [block for block in self._listeners("bursts") if isinstance(block, rdss_source)]
        clock_origin = time.monotonic() - (self._next.time_s if self._next else 0)

        def is_due(time_s: float) -> bool:
            if not sources:
                return not self._is_endless or time_s < time.monotonic() - clock_origin + 1
            return all(source._has_stopped or source._is_ready_for(time_s) for source in sources)

        def sources_ended() -> bool:
            return bool(sources) and all(source._has_stopped for source in sources)

        while self._next and not self._stopping.is_set():
            if sources_ended():
                if self._stopping.wait(_GRACE_S) or sources_ended():
                    return
            elif not is_due(self._next.time_s):
                self._stopping.wait(_POLL_S)
            else:
                self._send_step(self._next.time_s + _STEP_S)
        if not self._next:
            self._publish("bursts", {"end": True})

    def _send_step(self, until_s: float) -> None:
        while self._next and self._next.time_s < until_s:
            self.message_port_pub(_BURSTS, to_pdu(self._next.keys, self._next.payload))
            self._next = next(self._requests, None)
        self._publish("bursts", {"until_s": self._next.time_s if self._next else until_s})
