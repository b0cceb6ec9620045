"""Reads what GNU Radio's File Meta Sink writes, with its headers inline or in NAME.hdr.

A header is a serialised PMT dictionary of fixed size, followed by one of the stream's other tags.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .segments import Segment
from .stored_samples import Extent, StoredSamples, plain_samples

HEADER_START = rb"[\x07\x09]\x07\x02\x00\x04strt"
_HEADER_BYTES = 149
_MOST_EXTRA_BYTES = 1 << 20
_PARTS = {0: ("i8", 1), 1: ("i16", 2), 2: ("i32", 4), 5: ("f32", 4), 6: ("f64", 8)}
# By PMT's type byte: true, false, int32, double, uint64, a time's tuple, int64.
_VALUES = {0: ">", 1: ">", 3: ">i", 4: ">d", 11: ">Q", 12: ">5xQxd", 13: ">q"}


def open_file_meta(path: Path, headers: Path) -> StoredSamples:
    try:
        return _open(path, headers)
    except (
        LookupError,
        OverflowError,
        TypeError,
        ValueError,
        ZeroDivisionError,
        struct.error,
    ) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"'{headers}' has a damaged file-meta header; record it again") from None


def _open(path: Path, headers: Path) -> StoredSamples:
    extents: list[Extent] = []
    segments: list[Segment] = []
    start, first = 0, b""
    for header, first_byte in _headers(headers, is_inline=headers == path):
        rate, time_s = _value(header, "rx_rate"), _value(header, "rx_time")
        if not start:  # the sink writes its own settings first, and then the stream's tags
            first, extents, segments = header, [], []
        elif rate != _value(first, "rx_rate"):
            raise InputError(f"'{path}' changes its rate at sample {start}; record each rate apart")
        last = segments[-1] if segments else Segment(radio_time_s=time_s)
        by_time = last.position + round((time_s - last.radio_time_s) * Fraction(rate))
        expected = last.position_of(start)
        frequency = _value(header, "rx_freq")
        segments.append(
            Segment(start, max(by_time, expected), frequency, time_s, by_time < expected)
        )
        extents.append(Extent(start, first_byte))
        start += _value(header, "bytes") // _value(header, "size")

    name, part_bytes = _PARTS[_value(first, "type")]
    is_complex = _value(first, "cplx")
    channels = max(_value(first, "size") // (part_bytes * (1 + is_complex)), 1)
    stored = plain_samples(path, "rc"[is_complex] + name, extents, path.stat().st_size, channels)
    return replace(stored, samp_rate=_value(first, "rx_rate"), segments=segments)


def _headers(path: Path, is_inline: bool) -> Iterator[tuple[bytes, int]]:
    """Yield each header, and the byte at which its samples begin."""
    data_bytes, length = 0, -1
    with path.open("rb") as file:
        while len(header := file.read(_HEADER_BYTES)) == _HEADER_BYTES:
            if not re.match(HEADER_START, header):
                if length == 0:  # a sink that was killed never stated the last length
                    return
                raise ValueError
            extra_bytes, length = _value(header, "strt") - _HEADER_BYTES, _value(header, "bytes")
            header += file.read(min(max(extra_bytes, 0), _MOST_EXTRA_BYTES))
            yield header, file.tell() if is_inline else data_bytes
            data_bytes += length
            file.seek(length * is_inline, 1)


def _value(header: bytes, key: str) -> Any:
    entry = b"\x07\x02" + len(key).to_bytes(2, "big") + key.encode()
    if (at := header.find(entry)) < 0:
        return None
    kind = header[at + len(entry)]
    parts = struct.unpack_from(_VALUES[kind], header, at + len(entry) + 1)
    if len(parts) == 2:
        return parts[0] + Fraction(parts[1])
    return parts[0] if parts else kind == 0
