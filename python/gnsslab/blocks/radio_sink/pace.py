"""Finds underruns from a radio's progress against the clock, where its driver reports none."""

import math

_DRIFT = 200e-6  # more than a radio's clock and a PC's differ by
_WINDOW_S = 0.5
_JITTER_S = 0.03


class Pace:
    """Follows the lead: the signal that the radio has taken, less the time since it began.

    The lead is highest when the radio's FIFO is full, and less by the FIFO's depth when that is
    empty. An underrun loses time, so the lead never regains its old peak.
    """

    def __init__(self) -> None:
        self._full_s = self._depth_s = self._full_at_s = 0.0
        self._window_at_s, self._window_peak_s = 0.0, -math.inf
        self._is_dry, self._starved_at_s = False, math.inf  # the latter in signal taken

    def has_underrun(self, now_s: float, taken_s: float, is_starved: bool) -> bool:
        """Take the time since the first sample. Return True once for each gap in the signal.

        `is_starved` says that the radio has taken every sample there is.
        """
        lead_s, drift_s = taken_s - now_s, _DRIFT * (now_s - self._full_at_s)
        if lead_s > self._full_s - drift_s:
            self._depth_s += max(0, lead_s - self._full_s - drift_s)
            self._full_s, self._full_at_s = lead_s, now_s
        self._window_peak_s = max(self._window_peak_s, lead_s)

        was_dry, has_lost_time = self._is_dry, False
        if is_starved:  # only now is `taken_s` exact: it lags while the driver is in a call
            self._window_at_s, self._window_peak_s = now_s, -math.inf
            if lead_s < self._full_s - drift_s - self._depth_s:
                self._full_s, self._full_at_s = lead_s + self._depth_s, now_s
                was_dry &= taken_s <= self._starved_at_s  # or it has played more since
                self._is_dry, has_lost_time, self._starved_at_s = True, True, taken_s
        elif now_s - self._window_at_s > _WINDOW_S:
            has_lost_time = self._window_peak_s < self._full_s - drift_s - _JITTER_S
            if has_lost_time:
                self._full_s, self._full_at_s = self._window_peak_s, now_s
            self._window_at_s, self._window_peak_s, self._is_dry = now_s, -math.inf, has_lost_time
        return has_lost_time and not was_dry
