"""The RDSS traffic block."""

import math
import threading
import time
from typing import Any

import pmt

from ..core.settings import takes
from ..rdss.settings import TrafficSettings
from ..rdss.traffic import requested_bursts
from .runtime.base import Block
from .runtime.messages import from_dict, to_pdu
from .runtime.supervisor import DONE, SYSTEM_PORT

_BURSTS = pmt.intern("bursts")
_STEP_S = 0.05  # of traffic between promises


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
        self._wanted_until_s: dict[str, float] = {}  # by source; infinite once that has ended
        self._news, self._is_stopping = threading.Event(), False
        self._thread: threading.Thread | None = None
        self._listen("demand", self._take_demand)  # sources answer here, with no connection

    def _begin(self) -> None:
        topology = self._supervisor.topology
        fed = [topology.blocks.get(to.target) for to in topology.messages if to[0] == self.alias()]
        sources = [block.alias() for block in fed if block and block.name() == "rdss_source"]
        self._wanted_until_s = dict.fromkeys(sources, self._next.time_s if self._next else 0)
        self._is_stopping = False
        self._thread = threading.Thread(
            target=self._guarded, args=[self._send_all], name="gnsslab-traffic", daemon=True
        )
        self._thread.start()

    def _end(self) -> None:
        self._is_stopping = True
        self._news.set()
        if self._thread:
            self._thread.join()

    def _take_demand(self, message: Any) -> None:
        demand = from_dict(message)
        if demand["source"] in self._wanted_until_s:
            self._wanted_until_s[demand["source"]] = demand["until_s"]
            self._news.set()

    def _send_all(self) -> None:
        clock_origin = time.monotonic() - (self._next.time_s if self._next else 0)
        while self._next:
            self._news.clear()
            if self._is_stopping:
                return
            if self._wanted_until_s:
                is_due = self._next.time_s <= min(self._wanted_until_s.values()) < math.inf
            else:
                ahead_s = self._next.time_s - (time.monotonic() - clock_origin)
                is_due = not self._is_endless or ahead_s < 1
            if is_due:
                self._send_step(self._next.time_s + _STEP_S)
            else:
                self._news.wait(_STEP_S)
        self._publish("bursts", {"end": True})
        self.to_basic_block()._post(SYSTEM_PORT, DONE)

    def _send_step(self, until_s: float) -> None:
        while self._next and self._next.time_s < until_s:
            self.message_port_pub(_BURSTS, to_pdu(self._next.keys, self._next.payload))
            self._next = next(self._requests, None)
        self._publish("bursts", {"until_s": self._next.time_s if self._next else until_s})
