"""A request for a burst, checked against the source's settings."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from ..core import values
from ..core.errors import InputError
from .settings import BandSettings, BurstKeys

_KEYS = BurstKeys.described()
_DEFAULTS = vars(BurstKeys())
_DECIMAL_KEYS = {name: key.limits for name, key in _KEYS.items() if key.unit}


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
    clock_error_ppm: float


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
        clock_error_ppm=given["clock_error_ppm"],
    )
