"""The faults that only satellites show: lost samples, the sign of Q, and the clock."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .following import Gap, Rates
from .results import Finding, finding
from .sample_findings import OVERFLOW_REMEDY
from .survey import Sky

# The Dopplers that a slow antenna sees, as a share of the carrier.
_ORBIT_RMS_PPM, _ORBIT_MOST_PPM = 1.6, 3.5
_MOST_APART_PPM = 1


class Clock(NamedTuple):
    ppm: float  # positive if the receiver's oscillator is fast
    sigma_ppm: float
    is_off: bool  # beyond what the orbits explain


def is_mirrored(rates: Rates) -> bool:
    """Conjugating the samples turns the carriers' Dopplers round, and not the codes'."""
    code, carrier = rates.code, rates.carrier
    if carrier.std() > 3 * rates.sigma:  # their differences are free of any clock error
        code, carrier = code - code.mean(), carrier - carrier.mean()
    as_given, as_mirrored = (math.sqrt(np.mean((code - s * carrier) ** 2)) for s in (1, -1))
    return as_given > max(3 * as_mirrored, 5 * rates.sigma)


def mirror_finding(is_real: bool, is_conjugated: bool) -> Finding:
    if is_real:
        detail = "The spectrum is mirrored: the mixer's frequency is on the carrier's other side."
        return finding("format", detail, "Give that frequency as --center.")
    return finding(
        "format",
        "I and Q are swapped, or Q has the other sign: the carriers' Dopplers oppose the codes'.",
        f"Read it {'without' if is_conjugated else 'with'} --conjugate, and tell your receiver "
        "the same.",
    )


def clock_of(sky: Sky, sign: int) -> Clock | None:
    """Return None where the Dopplers lie too far apart for a slow antenna."""
    ppm = (
        np.array([-sign * row["doppler_hz"] for row in sky.satellites])
        / sky.signal.carrier_hz
        * 1e6
    )
    if np.ptp(ppm) > 2 * _ORBIT_MOST_PPM:
        return None
    is_off = np.abs(ppm).max() > _ORBIT_MOST_PPM and abs(ppm.mean()) > _ORBIT_RMS_PPM
    return Clock(float(ppm.mean()), _ORBIT_RMS_PPM / math.sqrt(len(ppm)), bool(is_off))


def clock_findings(
    sky: Sky, clock: Clock | None, rates: Rates | None, sign: int
) -> Iterator[Finding]:
    if clock and clock.is_off:
        shift_hz = -clock.ppm * 1e-6 * sky.signal.carrier_hz
        yield finding(
            "clock",
            f"The oscillator is {clock.ppm:+.1f} +/- {clock.sigma_ppm:.1f} ppm out, which moves "
            f"every Doppler by {shift_hz:+.0f} Hz, unless the antenna is very fast.",
            f"Use a better reference, or search to {abs(shift_hz) / 1e3 + 7:.0f} kHz of Doppler.",
            clock.ppm,
            "ppm",
        )
    if rates:
        apart_ppm = float(np.mean(rates.code - sign * rates.carrier)) * 1e6
        if abs(apart_ppm) > max(_MOST_APART_PPM, 6e6 * rates.sigma):
            yield finding(
                "clock",
                f"The sample clock is {apart_ppm:+.2f} ppm from the tuner's, so codes drift from "
                "their carriers.",
                "Check the sample rate and the centre frequency that the radio really gave.",
                apart_ppm,
                "ppm",
            )


def gap_finding(gap: Gap, period_s: float, rate: float) -> Finding:
    lost, time_s = round(gap.lost_samples), gap.sample / rate
    return finding(
        "gap",
        f"{lost:,} samples are missing at {time_s:.4f} s, give or take whole code periods of "
        f"{period_s * rate:,.10g}.",
        OVERFLOW_REMEDY,
        lost,
        "samples",
        time_s=time_s,
    )


def real_share(sky: Sky, center_freq: float, rate: float) -> float:
    """Return a bound on the share of the power that is in satellites which stay at 0 Hz."""
    offset_hz = sky.signal.carrier_hz - center_freq
    snrs = [(10 ** (row["cn0_dbhz"] / 10) / rate, row["doppler_hz"]) for row in sky.satellites]
    still = sum(snr for snr, hz in snrs if abs(offset_hz + hz) < 10)
    return 1.3 * still / (1 + sum(snr for snr, _ in snrs))
