"""The faults that the samples' statistics show."""

import math
from collections.abc import Iterator
from itertools import pairwise

from ...io.playback import RAW_FORMATS, Recording
from .results import Finding, finding
from .statistics import Statistics

_LEAST_SPUR, _LEAST_DC = 1e-4, 10**-3.6  # of the noise in the band
_MOST_CLIPPED = 0.002
_MOST_IMAGE = 0.025  # |E x^2| / E |x|^2, which 0.22 dB or 1.4 degrees give
_DEAD = 0.01  # of the other channel's power
_FEWEST_STEPS = 0.45  # RMS
OVERFLOW_REMEDY = "Record at a lower rate, with fewer bits, or to a faster disk."


def decibels(power: float) -> float | None:
    return 10 * math.log10(power) if power > 0 else None


def wrong_format(likelier: str) -> Finding:
    remedy = f"Read it with --format {likelier}, and tell your receiver the same."
    if likelier not in RAW_FORMATS:
        remedy = f"Swap the bytes of each value, or give {likelier} as its SigMF core:datatype."
    return finding("format", f"The bytes look like {likelier}, not the format given.", remedy)


def clipped_share(statistics: Statistics) -> float:
    """Return the share of samples piled up at the extremes, beyond what few bits put there."""
    rails, levels = statistics.rails, statistics.levels or math.inf
    is_piled = rails.parts > 1.5 * rails.parts_next or 0.99 < rails.size < 1.01
    if levels < 17:  # an AGC keeps a third of two-bit values in the outer levels
        is_piled = levels > 3.5 and rails.parts > 1.5 * rails.parts_next
    return rails.samples / statistics.count if is_piled and rails.samples > 20 else 0.0


def imbalance(statistics: Statistics) -> tuple[float, float] | None:
    """Return Q's gain over I's in decibels, and its lean towards I in degrees."""
    (in_phase, cross), (_, quadrature) = statistics.covariance
    if min(in_phase, quadrature) <= _DEAD * max(in_phase, quadrature):
        return None
    lean = min(max(cross / math.sqrt(in_phase * quadrature), -1), 1)
    return 10 * math.log10(quadrature / in_phase), math.degrees(math.asin(lean))


def level_findings(statistics: Statistics) -> Iterator[Finding]:
    if statistics.not_finite:
        yield finding(
            "format",
            f"{statistics.not_finite:,} values are NaN, infinite or huge.",
            "Check the format, and what wrote the file.",
            statistics.not_finite,
            "values",
        )
    if not statistics.power:
        yield finding(
            "dead_channel",
            "Every sample has the same value.",
            "Check that the radio was streaming, and the format.",
        )
        return
    if (share := clipped_share(statistics)) > _MOST_CLIPPED:
        yield finding(
            "clipping",
            f"{100 * share:.3g}% of the samples are clipped, at {statistics.rails.size:.3g} of "
            "full scale.",
            "Lower the gain, or add attenuation.",
            100 * share,
            "%",
        )
    if (steps := coarse_steps(statistics)) is not None:
        yield finding(
            "format",
            f"The samples span only {steps:.2g} steps RMS, so rounding erases the signals.",
            "Raise the gain, or record more bits. Check that an active antenna has power.",
            steps,
            "steps",
        )
    if (dc := dc_power(statistics)) > max(_LEAST_DC, 25 / statistics.count):
        yield finding(
            "dc",
            f"There is a DC offset, {10 * math.log10(dc):+.1f} dB from the noise in the band.",
            "Turn on the radio's DC correction, tune beside the carrier, or subtract the mean.",
            decibels(dc),
            "dB",
        )


def coarse_steps(statistics: Statistics) -> float | None:
    """Return the RMS in steps, if it is too few. One bit's two levels give 0.5."""
    steps = math.sqrt(statistics.covariance.diagonal().max()) / statistics.step
    return steps if 0 < steps < _FEWEST_STEPS else None


def dc_power(statistics: Statistics) -> float:
    return float(statistics.mean @ statistics.mean) / (statistics.noise_power or math.inf)


def channel_findings(statistics: Statistics, real_share: float) -> Iterator[Finding]:
    """`real_share` of the power is in signals at 0 Hz, which need not fill I and Q alike."""
    (in_phase, cross), (_, quadrature) = statistics.covariance
    image = math.hypot(in_phase - quadrature, 2 * cross) / (statistics.power or math.inf)
    if image < max(_MOST_IMAGE, 8 / math.sqrt(statistics.count)) + real_share:
        return
    if errors := imbalance(statistics):
        gain_db, phase_deg = errors
        rejection = image / (1 + math.sqrt(max(1 - image**2, 0)))
        yield finding(
            "iq_imbalance",
            f"Q's gain is {gain_db:+.2f} dB from I's and its phase is {phase_deg:+.1f} degrees "
            f"out, which leaves an image at {20 * math.log10(rejection):.0f} dB.",
            "Turn on the radio's I/Q correction, or calibrate it.",
            20 * math.log10(rejection),
            "dB",
        )
    else:
        yield finding(
            "dead_channel",
            f"{'I' if in_phase < quadrature else 'Q'} is dead, so every signal has an image at "
            "the opposite frequency.",
            "Check that channel's path. If the samples are real, store them in a real format.",
        )


def spur_findings(statistics: Statistics, center_freq: float | None) -> Iterator[Finding]:
    for hz, power in statistics.spurs:
        if (share := power / statistics.noise_power) > _LEAST_SPUR:
            where = f" ({(center_freq + hz) / 1e6:.6f} MHz)" if center_freq else ""
            yield finding(
                "spur",
                f"There is a spur {hz / 1e3:+.3f} kHz from the centre{where}, "
                f"{10 * math.log10(share):+.1f} dB from the noise in the band.",
                "Retune: a spur that moves with the centre is the radio's own. Otherwise shield "
                "or move clocks and USB 3 cables, or use the receiver's notch filter.",
                decibels(share),
                "dB",
                offset_hz=hz,
            )


def stated_gaps(recording: Recording) -> Iterator[Finding]:
    for before, after in pairwise(recording.segments):
        lost, time_s = (
            after.position - before.position_of(after.start),
            after.start / recording.known_rate(),
        )
        if (lost or after.follows_unknown_gap) and not after.is_transmission:
            yield finding(
                "gap",
                f"The metadata says that {f'{lost:,}' if lost else 'some'} samples are missing "
                f"at {time_s:.4f} s.",
                OVERFLOW_REMEDY,
                lost or None,
                "samples",
                time_s=time_s,
            )


def silence_findings(statistics: Statistics) -> Iterator[Finding]:
    if statistics.power and coarse_steps(statistics) is None:
        for first, end in statistics.silences:
            yield finding(
                "gap",
                f"{end - first:,} samples are silent, from {first / statistics.rate:.4f} s.",
                OVERFLOW_REMEDY if first else "Start the receiver after them.",
                end - first,
                "samples",
                time_s=first / statistics.rate,
            )
