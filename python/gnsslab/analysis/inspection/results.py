"""What an inspection returns, and `--json` prints."""

from typing import TypedDict

from ...acquisition.signal_search import AcquisitionResult

FORMAT_VERSION = 1


class Finding(TypedDict):
    kind: str  # spur, gap, clipping, dc, iq_imbalance, dead_channel, format or clock
    detail: str
    remedy: str
    size: float | None
    unit: str | None
    time_s: float | None  # of a gap, in the file
    offset_hz: float | None  # of a spur, from the centre


class Measurements(TypedDict):
    """None where it does not apply, or could not be measured."""

    duration_s: float
    level_dbfs: float | None
    peak_dbfs: float | None
    bits_in_use: float | None
    clipped_share: float
    dc_db: float | None  # over the noise in the band
    iq_gain_db: float | None  # Q over I
    iq_phase_deg: float | None
    clock_ppm: float | None  # positive if the receiver's is fast
    clock_sigma_ppm: float | None
    followed_s: float  # for how long satellites were followed, to look for lost samples


class Inspection(TypedDict):
    format_version: int
    findings: list[Finding]
    measurements: Measurements
    satellites: list[AcquisitionResult]
    notes: list[str]  # what could not be checked


def finding(
    kind: str,
    detail: str,
    remedy: str,
    size: float | None = None,
    unit: str | None = None,
    *,
    time_s: float | None = None,
    offset_hz: float | None = None,
) -> Finding:
    return {
        "kind": kind,
        "detail": detail,
        "remedy": remedy,
        "size": None if size is None else float(size),
        "unit": unit,
        "time_s": time_s,
        "offset_hz": offset_hz,
    }
