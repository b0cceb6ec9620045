"""Chooses the parts of two long captures that hold the same signal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ..captures import Capture
from ..fitting import Signal
from .refusals import MIN_SAMPLES, check_finite, check_modulated, check_samples
from .search import MAX_DELAY_S, MAX_USED_SAMPLES, UNRELATED, Match, Search, strongest

_EXCERPT_SAMPLES = 1 << 20
_PROBE_SAMPLES = 1 << 15
_LEAST_REACH = 1 << 26  # searched whatever the sample rate, and where that is not known


class Excerpts(NamedTuple):
    sent: Signal
    received: Signal
    sent_first: int  # where they begin in their captures
    received_first: int
    match: Match


def matching_excerpts(sent: Capture, received: Capture, ratio: float) -> Excerpts:
    """`ratio` is the feedback's sample rate over the sent signal's."""
    for sent_first, received_first in _beginnings(sent, received, ratio):
        into = sent.read(sent_first, _EXCERPT_SAMPLES).astype(complex)
        out_of = received.read(received_first, int(_EXCERPT_SAMPLES * ratio)).astype(complex)
        check_finite("the sent capture", into, sent_first)
        check_finite("the received capture", out_of, received_first)
        if len(into) == sent.sample_count:
            check_samples("the sent capture", into)
            check_modulated(into)
        if len(out_of) == received.sample_count:
            check_samples("the received capture", out_of)
        if match := Search(into, ratio).nearest(out_of):
            return Excerpts(into, out_of, sent_first, received_first, match)
    raise InputError(UNRELATED)


def _beginnings(sent: Capture, received: Capture, ratio: float) -> Iterator[tuple[int, int]]:
    """Try the starts, and then look for the start of each capture further on in the other."""
    yield 0, 0
    yield from _places(sent, received, ratio)
    yield from (places[::-1] for places in _places(received, sent, 1 / ratio))


def _places(early: Capture, late: Capture, ratio: float) -> Iterator[tuple[int, int]]:
    if max(early.sample_count, late.sample_count / ratio) <= _EXCERPT_SAMPLES:
        return
    if early.sample_count < MIN_SAMPLES:
        return
    start = early.read(0, 4 * _EXCERPT_SAMPLES)
    used = strongest(start, 0, len(start))
    power = np.abs(start[used]) ** 2
    length = min(_PROBE_SAMPLES, len(power) // 2)
    first = used.start + min(int(np.argmax(power > power.mean())), len(power) - length)
    search = Search(start[first : first + length].astype(complex), ratio)
    reach = max(_LEAST_REACH, MAX_DELAY_S * (late.samp_rate or 0)) + first * ratio
    for begin in range(0, min(late.sample_count, int(reach) + 1), MAX_USED_SAMPLES):
        if match := search.first(late.read(begin, MAX_USED_SAMPLES + search.length)):
            yield first, max(begin + int(match.position - ratio * match.anchor), 0)
            return
