"""A request for a burst, checked against the source's settings."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from ..core import values
from ..core.errors import InputError
from ..io.table import read_rows
from .settings import Settings

_DECIMAL_KEYS = (
    "time_s",
    "sample",
    "frequency_offset_hz",
    "frequency_drift_hz_s",
    "phase_rad",
    "cn0_dbhz",
)
KEYS = ("id", *_DECIMAL_KEYS, "subcarrier", "code", "raw_symbols")
_TIME_KEYS = {"time_s", "sample"}
_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Burst(NamedTuple):
    """Bursts are summed in the order in which these sort, so arrival order changes no bit."""

    sample: int  # the start is this plus `fraction`; -1 while it has none
    fraction: float
    subcarrier: int
    frequency_offset_hz: float
    frequency_drift_hz_s: float
    phase_rad: float
    cn0_dbhz: float
    code: int
    raw_symbols: bool
    payload: bytes
    symbol_count: int


def make_burst(settings: Settings, payload: bytes, keys: Mapping[str, Any]) -> Burst:
    values.check_names(keys, KEYS, "key")
    burst_format = settings.format
    if "time_s" in keys and "sample" in keys:
        raise InputError("it has both time_s and sample; give one")
    sample, fraction = -1, 0.0
    if "time_s" in keys:
        # Through its shortest decimal form, so that 0.1 s falls exactly on a sample.
        time_s = Decimal(repr(values.number("time_s", keys["time_s"], 0, 1e9)))
        (a, b), (c, d) = time_s.as_integer_ratio(), settings.samp_rate.as_integer_ratio()
        sample, fraction = a * c // (b * d), a * c % (b * d) / (b * d)
    elif "sample" in keys:
        exact = values.number("sample", keys["sample"], 0, 2**53)
        sample, fraction = int(exact), exact % 1

    subcarrier = values.whole_number("subcarrier", keys.get("subcarrier", 0), -1, 1)
    if subcarrier not in settings.subcarriers:
        raise InputError(
            f"subcarrier {subcarrier} does not fit in the sampled band; raise the rate"
        )
    raw = values.flag("raw_symbols", keys.get("raw_symbols", False))
    most = burst_format.most_symbols if raw else burst_format.most_payload_bytes
    if not 1 <= len(payload) <= most:
        raise InputError(f"the payload has {len(payload)} bytes; give 1 to {most}")
    if raw and payload.translate(None, b"\0\1"):
        raise InputError("raw symbols must be bytes of 0 or 1")

    def number(name: str, default: float, low: float, high: float) -> float:
        return values.number(name, keys[name], low, high) if name in keys else default

    return Burst(
        sample=sample,
        fraction=fraction,
        subcarrier=subcarrier,
        frequency_offset_hz=number("frequency_offset_hz", 0.0, -1e5, 1e5),
        frequency_drift_hz_s=number("frequency_drift_hz_s", 0.0, -1e4, 1e4),
        phase_rad=number("phase_rad", 0.0, -1e6, 1e6),
        cn0_dbhz=number("cn0_dbhz", settings.cn0_dbhz, -20, 150),
        code=values.whole_number("code", keys.get("code", 0), 0, len(burst_format.codes) - 1),
        raw_symbols=raw,
        payload=payload,
        symbol_count=len(payload) if raw else burst_format.symbol_count(len(payload)),
    )


class Scheduled(NamedTuple):
    burst: Burst
    line_number: int
    keys: dict[str, Any]  # as a PDU would carry them


def read_schedule(path: Path, settings: Settings) -> list[Scheduled]:
    """Return a schedule's bursts in order of time. Without a column of times, all start at 0."""
    schedule = []
    for line_number, cells in read_rows(
        path, "schedule", "payload", (*KEYS, "payload"), _DECIMAL_KEYS
    ):
        try:
            payload = _payload(cells.pop("payload", ""))
            keys: dict[str, Any] = {name: _cell(name, text) for name, text in cells.items() if text}
            if not keys.keys() & _TIME_KEYS:
                if cells.keys() & _TIME_KEYS:
                    raise InputError("its time is empty; give one, or 0 for the start")
                keys["sample"] = 0
            schedule.append(Scheduled(make_burst(settings, payload, keys), line_number, keys))
        except InputError as error:
            raise InputError(f"line {line_number} of schedule '{path}': {error}") from None
    if not schedule:
        raise InputError(f"schedule '{path}' has no bursts; add a row under its header")
    return sorted(schedule)


def _cell(name: str, text: str) -> Any:
    if name == "raw_symbols":
        return _WORDS.get(text.lower(), text)
    return text if name == "id" else values.number(name, text)


def _payload(text: str) -> bytes:
    try:
        return bytes.fromhex(text.lower().removeprefix("0x"))
    except ValueError:
        raise InputError(
            f"the payload '{text[:40]}' is not hex with two digits a byte; in a spreadsheet, "
            "format that column as text"
        ) from None
