"""When a radio should play what it is given. Times are those of `time.monotonic`."""

import time
from collections import deque
from fractions import Fraction

from ...core.errors import log

_LEAD_S = 0.25  # from the start to time zero of timed bursts
_ALIGNING_S = 0.1
_LAST_REPORT_S = 0.2  # UHD's may lag by 0.1 s
_CLOCK_ERROR = 1e-4
_LONG_WAIT_S = 60


class Timetable:
    """For one run. With `radio_time`, the times of bursts are on the radio's own clock."""

    def __init__(self, radio_time: bool) -> None:
        self._began_at = time.monotonic()
        self.played_at = self._began_at  # when the last sample that was added leaves
        self._radio_time = radio_time
        self._time_zero: Fraction | None = None  # on the radio's clock
        self._due: deque[tuple[int, float]] = deque()  # by when so many samples have left

    @property
    def margin_s(self) -> float:
        """How much later than `played_at` the radio may be, with its report."""
        return _LAST_REPORT_S + _CLOCK_ERROR * (self.played_at - self._began_at)

    def time_burst(self, time_s: Fraction | None, radio_s: Fraction) -> Fraction:
        """Return when a burst begins on the radio's clock, which reads `radio_s` now.

        One with no time of its own follows the last, late enough for channels to begin together.
        """
        now = time.monotonic()
        if time_s is None:
            self.played_at = max(self.played_at, now) + _ALIGNING_S
            return radio_s + Fraction(self.played_at - now)
        if self._time_zero is None:
            # Time zero is the start, or later if that would make the first burst late.
            lead_s = Fraction(_LEAD_S) - min(Fraction(now - self._began_at), time_s)
            self._time_zero = Fraction() if self._radio_time else radio_s + lead_s
            if (wait_s := self._time_zero + time_s - radio_s) > _LONG_WAIT_S:
                log.warning("radio_sink waits %.0f s for the first tx_time", wait_s)
        due = self._time_zero + time_s
        self.played_at = max(self.played_at, now + float(due - radio_s))
        return due

    def add(self, length_s: float, total: int) -> None:
        """Note more signal, which brings the count of samples to `total`."""
        self.played_at = max(self.played_at, time.monotonic()) + length_s
        self._due.append((total, self.played_at))

    def is_overdue(self, taken: int) -> bool:
        """Say whether more than `taken` samples should have left by now."""
        while self._due and self._due[0][0] <= taken:
            self._due.popleft()
        return bool(self._due) and time.monotonic() > self._due[0][1]
