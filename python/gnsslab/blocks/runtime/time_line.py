"""Turns a stream's tags into its rate, its frequency and each sample's place in time."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import pmt

from ...core.errors import InputError, log
from ...io.segments import Segment

SAMPLE_TAG = "gnsslab_sample"  # the position, at the tagged rate
GAP_TAG = "gnsslab_gap"  # an unknown number of samples is missing before this one
_KEYS = {"rx_rate", "rx_freq", "rx_time", "tx_time", "tx_sob", SAMPLE_TAG, GAP_TAG}
_RESTART = "restart"
_SAME = 1e-6
_CLOCK_ERROR = 1e-3  # a rate this near to the tagged one corrects a clock, with no resampler


class Span(NamedTuple):
    """The next samples in, as far as they are known to be continuous."""

    length: int
    position: int  # of the first
    begins: bool  # a segment: never join these samples to the ones before
    segment: Segment


class TimeLine:
    """Follows one input of a block. Make it with `Block._follow`.

    An argument overrides a tag, and is taken to describe a block in between: later tags are
    scaled or shifted as the first one was.
    """

    def __init__(
        self,
        name: str,
        read_tags: Callable[[int, int], Iterable[Any]],
        is_resampled: Callable[[], bool | None],
        samp_rate: float | None,
        center_freq: float | None,
        needs_rate: bool,
    ) -> None:
        self.samp_rate, self.center_freq = samp_rate, center_freq
        self.has_two_frequencies = False  # on one sample; the first is taken
        self.ratio = Fraction(1)  # samples here for each one where the stream was tagged
        self._name, self._read_tags, self._is_resampled = name, read_tags, is_resampled
        self._needs_rate = needs_rate
        self._tagged_rate: float | None = None
        self._tagged_freq: float | None = None
        self._segment: Segment | None = None
        self._anchors: dict[str, tuple[int, Fraction]] = {}  # by clock: a position and its seconds
        self._arrived = 0
        self.restart()

    def restart(self) -> None:
        """GNU Radio drops what its buffers hold when a flowgraph stops or is locked."""
        self._offset = self._scanned = 0  # as GNU Radio counts, from the restart
        self._ahead: deque[tuple[int, dict[str, Any]]] = deque([(0, {_RESTART: True})])

    def advance(self, count: int) -> None:
        self._offset, self._arrived = self._offset + count, self._arrived + count

    def span(self, available: int) -> Span:
        """Describe the next of the `available` samples. Take no more than its length."""
        self._scan(self._offset + available)
        if self._segment is None:  # a filter that declares its delay makes the first tags late
            for key in ("rx_rate", "rx_freq"):
                if values := [tags[key] for _, tags in self._ahead if key in tags]:
                    self._ahead[0][1][key] = values[0]
        while self._ahead and self._ahead[0][0] <= self._offset:
            self._apply(self._ahead.popleft()[1])
        assert self._segment is not None
        length = min(available, self._ahead[0][0] - self._offset) if self._ahead else available
        segment = self._segment
        return Span(
            length, segment.position_of(self._arrived), segment.start == self._arrived, segment
        )

    def _scan(self, end: int) -> None:
        if end <= self._scanned:
            return
        for tag in sorted(self._read_tags(self._scanned, end), key=lambda tag: tag.offset):
            if (key := str(tag.key)) in _KEYS and (value := _value(key, tag.value)) is not None:
                if not self._ahead or self._ahead[-1][0] != tag.offset:
                    self._ahead.append((tag.offset, {}))
                first = self._ahead[-1][1].setdefault(key, value)  # a sum of streams has several
                self.has_two_frequencies |= key == "rx_freq" and first != value
        self._scanned = end

    def _apply(self, tags: dict[str, Any]) -> None:
        last, old_rate = self._segment, self.samp_rate
        self._take_rate(tags.get("rx_rate"))
        self._take_frequency(tags.get("rx_freq"))
        expected = last.position_of(self._arrived) if last else 0
        has_new_rate = False
        if last and old_rate and self.samp_rate and self.samp_rate != old_rate:
            has_new_rate, scale = True, self.samp_rate / old_rate
            expected = round(expected * scale)
            self._anchors = {k: (round(at * scale), s) for k, (at, s) in self._anchors.items()}

        radio_time_s, position = tags.get("rx_time", tags.get("tx_time")), None
        rate = Fraction(self._tagged_rate or self.samp_rate or 1)
        if SAMPLE_TAG in tags:
            if last is None:
                self._anchors["source"] = 0, Fraction()
            position = self._place("source", tags[SAMPLE_TAG] / rate, rate, expected)
        elif radio_time_s is not None and self.samp_rate:
            position = self._place("radio", radio_time_s, rate, expected)
        may_follow_gap = bool(tags.keys() - {"rx_rate", "rx_freq"})
        is_unknown = GAP_TAG in tags or (position is None and may_follow_gap)
        segment = Segment(
            self._arrived,
            expected if position is None else position,
            self.center_freq,
            radio_time_s,
            is_unknown and last is not None,
            "tx_sob" in tags or "tx_time" in tags,
        )
        if last and last.center_freq is None:  # learning it late is no retune
            last = last._replace(center_freq=self.center_freq)
        self._segment = (
            last if last and last.is_continued_by(segment) and not has_new_rate else segment
        )

    def _place(self, clock: str, seconds: Fraction, rate: Fraction, expected: int) -> int | None:
        """Return the position at a clock's reading, or None if that cannot be told."""
        is_first = clock not in self._anchors
        anchor, anchor_s = self._anchors.setdefault(clock, (expected, seconds))
        if is_first and self._offset == 0 and self._segment:
            return None
        position = anchor + round((seconds - anchor_s) * rate * self.ratio)
        rounding = 0 if self.ratio == 1 else math.ceil(self.ratio)  # of a resampled tag's offset
        if position < expected - rounding:  # the clock was set back
            self._anchors[clock] = expected, seconds
            return None
        return position if position > expected + rounding else expected

    def _take_rate(self, tagged: float | None) -> None:
        if tagged is None:
            if self.samp_rate is None and self._needs_rate:
                raise InputError("the stream has no rx_rate tag to say its rate; give samp_rate")
            return
        if self.samp_rate is None:
            if self._is_resampled() and self._needs_rate:
                raise InputError(
                    f"the stream is tagged {tagged / 1e6:.10g} MS/s, but a block on its way "
                    "resamples it; give samp_rate"
                )
            self.samp_rate = None if self._is_resampled() else tagged
        elif self._tagged_rate is None:
            self._override_rate(self.samp_rate, tagged)
        elif not math.isclose(tagged, self._tagged_rate, rel_tol=_SAME):
            self.samp_rate *= tagged / self._tagged_rate
        self._tagged_rate = tagged

    def _override_rate(self, given: float, tagged: float) -> None:
        rates = f"samp_rate is {given:.10g}, and the stream is tagged rx_rate {tagged:.10g}"
        if not math.isclose(given, tagged, rel_tol=_CLOCK_ERROR):
            if self._is_resampled() is False:
                raise InputError(f"{rates} with no resampler between; leave samp_rate out")
            self.ratio = Fraction(given) / Fraction(tagged)
        if not math.isclose(given, tagged, rel_tol=_SAME):
            log.warning("%s: %s; it goes by samp_rate", self._name, rates)

    def _take_frequency(self, tagged: float | None) -> None:
        if tagged is None:
            return
        if self.center_freq is None or self.center_freq == self._tagged_freq:
            self.center_freq = tagged
        elif self._tagged_freq is not None:
            self.center_freq += tagged - self._tagged_freq
        elif not math.isclose(tagged, self.center_freq, rel_tol=_SAME):
            log.warning(
                "%s: center_freq is %.10g, and the stream is tagged rx_freq %.10g; it goes by "
                "center_freq",
                *(self._name, self.center_freq, tagged),
            )
        self._tagged_freq = tagged


def _value(key: str, value: Any) -> Any:
    """Return a tag's value, or None if it is not of the kind that its key calls for."""
    if key in (GAP_TAG, "tx_sob"):
        return None if pmt.is_false(value) else True
    if key in ("rx_time", "tx_time"):
        parts: Any = pmt.to_python(value) if pmt.is_tuple(value) else ()
        is_time = len(parts) == 2 and all(_is_number(part) for part in parts)
        return Fraction(parts[0]) + Fraction(parts[1]) if is_time else None
    number: Any = pmt.to_python(value) if pmt.is_number(value) else None
    if not _is_number(number) or number < 0 or (key == "rx_rate" and number == 0):
        return None
    return Fraction(number) if key == SAMPLE_TAG else float(number)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
