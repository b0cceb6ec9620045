"""Watches a radio as it takes samples: for stalls, underruns and late bursts."""

import time
from collections.abc import Callable
from typing import Any

import pmt

from ...core.errors import InputError
from .drivers import Radio
from .pace import Pace

_STALL_S = 2.0


class Monitor:
    """It tells what it sees through `status` and `warn`. Its counts run on over restarts."""

    def __init__(
        self, radio: Radio, latency_s: float, status: Callable[..., None], warn: Callable[..., None]
    ) -> None:
        self._radio, self._latency_s, self._status, self._warn = radio, latency_s, status, warn
        self.underruns = self.late_bursts = 0
        self.restart()

    def restart(self) -> None:
        self.taken = 0  # samples, as last seen
        self._pace, self._first_at = Pace(), 0.0
        self._looked_at = self._reported_at = time.monotonic()
        self._stalled_s, self._least_ready_s = 0.0, self._latency_s
        self._burst_has_underrun = False

    def note_burst(self) -> None:
        self._first_at = self._first_at or time.monotonic()
        self._burst_has_underrun = False

    def follow(self, taken: int, is_overdue: bool) -> None:
        """Take the radio's count of samples, and end the run if that has stalled."""
        now = time.monotonic()
        # Time for which this process was stopped is not held against the radio.
        waited_s = self._stalled_s + min(now - self._looked_at, 0.2)
        self._stalled_s = waited_s if is_overdue and taken == self.taken else 0
        if self._stalled_s > _STALL_S:
            raise InputError(f"{self._radio.name} takes no more samples; check its connection")
        if taken > self.taken:
            self.warn_of_underruns()
        self.taken, self._looked_at = taken, now

    def judge(self, released: int, samp_rate: float, is_flowing: bool, has_ended: bool) -> None:
        """Set that count against the samples `released`. `is_flowing` is false between bursts."""
        now, is_starved = self._looked_at, self.taken == released
        is_judged = not self._radio.has_status and not (is_starved and has_ended)
        taken_s = self.taken / samp_rate
        if is_judged and self._pace.has_underrun(now - self._first_at, taken_s, is_starved):
            self._note_underrun()
        if is_flowing and not has_ended:
            self._least_ready_s = min(self._least_ready_s, (released - self.taken) / samp_rate)
        if now - self._reported_at > 1:
            self._status("progress", ready_s=self._least_ready_s)
            self._reported_at, self._least_ready_s = now, self._latency_s

    def take_report(self, message: Any) -> None:
        """Take one of UHD's asynchronous messages."""
        codes = pmt.dict_ref(pmt.cdr(message), pmt.intern("event_code"), pmt.PMT_NIL)
        names = {str(pmt.nth(n, codes)) for n in range(pmt.length(codes))}
        if "time_error" in names:
            if self._burst_has_underrun:
                return  # gr-uhd times every packet of a timed burst, so those after a hole are late
            self.late_bursts += 1
            self._status("late")
            self._warn(f"a burst reached {self._radio.name} too late for its time")
        elif names - {"burst_ack"}:  # a packet lost on the way leaves the same hole
            self._note_underrun()

    def _note_underrun(self) -> None:
        self.underruns += 1
        self._burst_has_underrun = True
        self._status("underrun")

    def warn_of_underruns(self) -> None:
        """Not at once: a radio that has failed runs dry too, and that is the news then."""
        if self.underruns:
            self._warn(
                f"{self._radio.name} ran out of samples, so a receiver will lose lock; lower the "
                "rate or the load"
            )
