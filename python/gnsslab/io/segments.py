"""Where a stream or a recording has gaps and retunes, and how SigMF's captures say so."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.timescales import format_utc, parse_time
from ..core.values import number, optional_number, whole_number

RX_TIME_KEY, _TX_TIME_KEY = "gnsslab:rx_time", "gnsslab:tx_time"
_UNKNOWN_GAP_KEY = "gnsslab:unknown_gap"
_DATETIME_STEP_S = 1e-6


class Segment(NamedTuple):
    """Continuous samples at one frequency. They run to the next segment's start."""

    start: int = 0  # among the samples that arrived
    position: int = 0  # on the time line, which counts lost samples too
    center_freq: float | None = None
    radio_time_s: Fraction | None = None
    follows_unknown_gap: bool = False  # and so `position` counts none of it
    is_transmission: bool = False  # timed or gated for sending, so a gap before it is meant

    def position_of(self, sample: int) -> int:
        return self.position + sample - self.start

    def is_continued_by(self, later: "Segment") -> bool:
        return (
            later.position == self.position_of(later.start)
            and later.center_freq == self.center_freq
            and not later.follows_unknown_gap
        )


def to_capture(
    segment: Segment, first_datetime: str | None, samp_rate: float | None
) -> dict[str, Any]:
    """Return SigMF's capture. `first_datetime` is the time at position 0."""
    capture: dict[str, Any] = {"core:sample_start": segment.start}
    if segment.start or segment.position:
        capture["core:global_index"] = segment.position
    if segment.center_freq is not None:
        capture["core:frequency"] = segment.center_freq
    if segment.follows_unknown_gap:
        capture[_UNKNOWN_GAP_KEY] = True
    elif first_datetime and not segment.position:
        capture["core:datetime"] = first_datetime
    elif first_datetime and samp_rate:
        since_s = segment.position / Fraction(samp_rate)
        capture["core:datetime"] = format_utc(parse_time("the time", first_datetime) + since_s)
    if segment.radio_time_s is not None:
        whole, fraction = divmod(segment.radio_time_s, 1)
        capture[_TX_TIME_KEY if segment.is_transmission else RX_TIME_KEY] = [whole, float(fraction)]
    return capture


def from_captures(
    captures: Sequence[Mapping[str, Any]], starts: Sequence[int], samp_rate: float | None
) -> list[Segment]:
    """Return a segment for each capture, given the index of each one's first sample."""
    segments: list[Segment] = []
    dated: tuple[int, Fraction] | None = None  # the last position that has a date
    for capture, start in zip(captures, starts, strict=True):
        last = segments[-1] if segments else Segment()
        expected = position = last.position_of(start)
        date_s = _date_s(capture)
        if "core:global_index" in capture:
            position = whole_number("core:global_index", capture["core:global_index"], 0, 2**63)
        elif dated and date_s is not None and samp_rate:
            by_date = dated[0] + round((date_s - dated[1]) * Fraction(samp_rate))
            position = (
                by_date if abs(by_date - expected) > _DATETIME_STEP_S * samp_rate else position
            )
        is_unknown = bool(segments) and (position < expected or _UNKNOWN_GAP_KEY in capture)
        position = expected if segments and position < expected else position
        dated = dated if date_s is None else (position, date_s)
        frequency = capture.get("core:frequency", last.center_freq)
        segments.append(
            Segment(
                start,
                position,
                optional_number("core:frequency", frequency, 0),
                _radio_time_s(capture.get(RX_TIME_KEY) or capture.get(_TX_TIME_KEY)),
                is_unknown,
                _TX_TIME_KEY in capture,
            )
        )
    return segments


def joined(segments: Sequence[Segment], sample_count: int) -> tuple[Segment, ...]:
    """Leave out the segments that are empty, and those that continue the one before."""
    kept: list[Segment] = []
    ends = [*(segment.start for segment in segments[1:]), sample_count]
    for segment, end in zip(segments, ends, strict=True):
        is_empty = segment.start >= min(end, sample_count)
        if not is_empty and not (kept and kept[-1].is_continued_by(segment)):
            kept.append(segment)
    return tuple(kept)


def _date_s(capture: Mapping[str, Any]) -> Fraction | None:
    try:
        return parse_time("core:datetime", str(capture["core:datetime"]))
    except (InputError, KeyError):  # a recorder whose clock was never set
        return None


def _radio_time_s(parts: Any) -> Fraction | None:
    if not isinstance(parts, list):
        return None
    return sum((Fraction(number("the radio's time", part, 0)) for part in parts), Fraction())
