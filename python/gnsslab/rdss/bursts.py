"""A request for a burst, checked against the source's settings."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from ..core import values
from ..core.errors import InputError
from ..io.table import read_rows
from .settings import DEFAULT_CN0_DBHZ, BandSettings, BurstKeys

_KEYS = BurstKeys.described()
_DEFAULTS = vars(BurstKeys())
_DECIMAL_KEYS = {name: key.limits for name, key in _KEYS.items() if key.unit}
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


def make_burst(
    band: BandSettings, payload: bytes, keys: Mapping[str, Any], cn0_dbhz: float
) -> Burst:
    """`cn0_dbhz` serves a burst without its own."""
    values.check_names(keys, _KEYS, "key")
    if "time_s" in keys and "sample" in keys:
        raise InputError("it has both time_s and sample; give one")
    given = {**_DEFAULTS, **keys}
    for name, value in keys.items():
        # Thousands of bursts may come in a second, so a float in range skips the call.
        span = _DECIMAL_KEYS.get(name)
        if not (span and type(value) is float and span[0] <= value <= span[1]):
            given[name] = _KEYS[name].check(name, value)
    sample, fraction = -1, 0.0
    if given["time_s"] is not None:
        # Through its shortest decimal form, so that 0.1 s falls exactly on a sample.
        time_s = Decimal(repr(given["time_s"]))
        (a, b), (c, d) = time_s.as_integer_ratio(), band.samp_rate.as_integer_ratio()
        sample, fraction = a * c // (b * d), a * c % (b * d) / (b * d)
    elif given["sample"] is not None:
        sample, fraction = int(given["sample"]), given["sample"] % 1

    burst_format, subcarrier, raw = band.air_interface, given["subcarrier"], given["raw_symbols"]
    if subcarrier not in band.fitting_subcarriers:
        raise InputError(
            f"subcarrier {subcarrier} does not fit in the sampled band; raise the rate"
        )
    most = burst_format.most_symbols if raw else burst_format.most_payload_bytes
    if not 1 <= len(payload) <= most:
        raise InputError(f"the payload has {len(payload)} bytes; give 1 to {most}")
    if raw and payload.translate(None, b"\0\1"):
        raise InputError("raw symbols must be bytes of 0 or 1")
    return Burst(
        sample=sample,
        fraction=fraction,
        subcarrier=subcarrier,
        frequency_offset_hz=given["frequency_offset_hz"],
        frequency_drift_hz_s=given["frequency_drift_hz_s"],
        phase_rad=given["phase_rad"],
        cn0_dbhz=cn0_dbhz if given["cn0_dbhz"] is None else given["cn0_dbhz"],
        code=values.whole_number("code", given["code"], 0, len(burst_format.codes) - 1),
        raw_symbols=raw,
        payload=payload,
        symbol_count=len(payload) if raw else burst_format.symbol_count(len(payload)),
    )


class Scheduled(NamedTuple):
    burst: Burst
    line_number: int
    keys: dict[str, Any]  # as a PDU would carry them


def read_schedule(
    path: Path, band: BandSettings, cn0_dbhz: float = DEFAULT_CN0_DBHZ
) -> list[Scheduled]:
    """Return a schedule's bursts in order of time. Without a column of times, all start at 0."""
    schedule = []
    rows = read_rows(path, "schedule", "payload", (*_KEYS, "payload"), _DECIMAL_KEYS)
    for line_number, cells in rows:
        try:
            payload = _payload(cells.pop("payload", ""))
            keys: dict[str, Any] = {name: _cell(name, text) for name, text in cells.items() if text}
            if not keys.keys() & _TIME_KEYS:
                if cells.keys() & _TIME_KEYS:
                    raise InputError("its time is empty; give one, or 0 for the start")
                keys["sample"] = 0
            burst = make_burst(band, payload, keys, cn0_dbhz)
            schedule.append(Scheduled(burst, line_number, keys))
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
