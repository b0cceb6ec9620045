"""Measures a capture of a transmitter: ACLR, PAPR and CCDF, and its errors against a reference."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import numpy as np
from scipy import fft

from ..core.errors import InputError
from .captures import Capture, open_capture, pieces_by_length, rate_ratio
from .feedback.alignment import align
from .feedback.excerpts import matching_excerpts
from .feedback.refusals import check_finite, check_samples
from .fitting import Signal
from .scores import (
    INNER,
    NOISE_SHARE,
    Channels,
    Floats,
    decibels,
    energy,
    gain_between,
    segment_length,
    spectrum,
)
from .settings import MeasurementSettings

_CHUNK_SAMPLES = 1 << 20
_LEVELS_DB = np.arange(-4000, 6001) / 100  # of a sample's power over the mean
_PROBABILITIES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
_CURVE_POINTS = 16


class AdjacentChannel(TypedDict):
    center_hz: float
    aclr_db: float | None  # None beyond the capture's band
    limited_by: str | None  # the capture's "noise" or "bandwidth"


class CcdfPoint(TypedDict):
    probability: float
    above_mean_db: float


class CurvePoint(TypedDict):
    amplitude: float  # of the reference
    gain_db: float  # AM/AM and AM/PM, beside the mean gain
    phase_deg: float


class Comparison(TypedDict):
    nmse_db: float
    evm_percent: float  # within the carriers' channels
    delay_samples: float
    frequency_offset_hz: float
    clock_error_ppm: float
    curves: list[CurvePoint]


class Measurement(TypedDict):
    samples: int
    power_dbfs: float
    papr_db: float
    ccdf: list[CcdfPoint]
    channel_width_hz: float
    carriers_hz: list[float]
    aclr_db: float | None  # the worst
    adjacent: list[AdjacentChannel]
    comparison: Comparison | None


class Traces(NamedTuple):
    """What is plotted."""

    frequency_hz: Floats
    density: Floats
    levels_db: Floats
    exceeding: Floats
    reference: Signal | None = None
    output: Signal | None = None


def measure_file(file: str, settings: MeasurementSettings) -> tuple[Measurement, Traces]:
    capture, reference = pieces_by_length(open_capture(file, settings))[0], None
    if settings.reference:
        reference = open_capture(settings.reference, settings.at_rate(settings.reference_rate))
    rate = capture.samp_rate or (reference.samp_rate if reference else None)
    if not rate:
        raise InputError(f"the sample rate of '{file}' is not known; give it, as in --rate 61.44M")
    plan = settings.channel_plan(rate)
    comparison: Comparison | None = None
    signals: tuple[Signal | None, Signal | None] = None, None
    if reference:
        comparison, signals = _compare(pieces_by_length(reference)[0], capture, settings, rate)
    frequency, density, power = _spectrum_and_power(capture)
    if comparison:  # the plan is about the signal's centre, wherever the receiver was tuned
        offset = comparison["frequency_offset_hz"] / rate
        plan = plan._replace(centers=tuple(center + offset for center in plan.centers))
    channels = Channels(plan, frequency, density)
    adjacent = _adjacent(channels, density, rate)
    exceeding, peak = _exceeding(capture, power)
    ccdf = [
        CcdfPoint(probability=share, above_mean_db=float(_LEVELS_DB[np.argmax(exceeding <= share)]))
        for share in _PROBABILITIES
        if share * capture.sample_count >= 5
    ]
    measurement = Measurement(
        samples=capture.sample_count,
        power_dbfs=decibels(power),
        papr_db=decibels(peak / power),
        ccdf=ccdf,
        channel_width_hz=channels.width * rate,
        carriers_hz=[center * rate for center in channels.centers],
        aclr_db=max((c["aclr_db"] for c in adjacent if c["aclr_db"] is not None), default=None),
        adjacent=adjacent,
        comparison=comparison,
    )
    return measurement, Traces(frequency * rate, density, _LEVELS_DB, exceeding, *signals)


def _chunks(capture: Capture) -> Iterator[Signal]:
    for first in range(0, capture.sample_count, _CHUNK_SAMPLES):
        chunk = capture.read(first, _CHUNK_SAMPLES)
        check_finite(f"'{capture.path}'", chunk, first)
        yield chunk.astype(complex)


def _spectrum_and_power(capture: Capture) -> tuple[Floats, Floats, float]:
    length = segment_length(max(capture.sample_count, 8))
    density, total = np.zeros(length), 0.0
    for chunk in _chunks(capture):
        if len(chunk) == capture.sample_count:
            check_samples(f"'{capture.path}'", chunk)
        total += energy(chunk)
        if len(chunk) >= length:
            frequency, own = spectrum(chunk, length)
            density += own * len(chunk) / capture.sample_count
    if not density.any():
        raise InputError(f"'{capture.path}' is silent; check the cables, the gain and the file")
    return frequency, density, total / capture.sample_count


def _exceeding(capture: Capture, mean_power: float) -> tuple[Floats, float]:
    """Return the share of samples above each level, and the peak power."""
    counts, peak = np.zeros(len(_LEVELS_DB) + 1), 0.0
    for chunk in _chunks(capture):
        power = chunk.real**2 + chunk.imag**2
        steps = np.ceil(100 * (10 * np.log10(power / mean_power + 1e-30) - _LEVELS_DB[0]))
        counts += np.bincount(steps.clip(0, len(_LEVELS_DB)).astype(int), minlength=len(counts))
        peak = max(peak, float(power.max()))
    return 1 - np.cumsum(counts)[:-1] / capture.sample_count, peak


def _adjacent(channels: Channels, density: Floats, rate: float) -> list[AdjacentChannel]:
    leakage, floor = channels.leakage(density), np.quantile(density, 0.2)
    own, found = density[channels.own].mean(), []
    for center in channels.adjacent:
        figure, limit = None, "bandwidth"
        if channels.share_within(center) >= 0.9:
            figure = decibels(leakage[center])
            limit = "noise" if floor > NOISE_SHARE * leakage[center] * own else ""
        found.append(
            AdjacentChannel(center_hz=center * rate, aclr_db=figure, limited_by=limit or None)
        )
    return found


def _compare(
    reference: Capture, capture: Capture, settings: MeasurementSettings, rate: float
) -> tuple[Comparison, tuple[Signal, Signal]]:
    ratio = rate_ratio(reference, capture)
    parts = matching_excerpts(reference, capture, ratio)
    alignment = align(parts.sent, parts.received, None, ratio, parts.match)
    wanted = parts.sent[alignment.span][INNER]
    output = alignment.received[INNER] / gain_between(wanted, alignment.received[INNER])

    frequency, density = spectrum(wanted)
    own = Channels(settings.channel_plan(rate / ratio), frequency, density).own
    is_inside = np.interp(fft.fftfreq(len(wanted)), frequency, own) > 0.5
    error, signal = (fft.fft(one)[is_inside] for one in (output - wanted, wanted))
    comparison = Comparison(
        nmse_db=decibels(energy(output - wanted) / energy(wanted)),
        evm_percent=100 * math.sqrt(energy(error) / energy(signal)),
        delay_samples=alignment.delay_samples + parts.received_first / ratio - parts.sent_first,
        frequency_offset_hz=alignment.cycles_per_sample * rate / ratio,
        clock_error_ppm=1e6 * alignment.clock_error,
        curves=list(_curves(wanted, output)),
    )
    return comparison, (wanted, output)


def _curves(wanted: Signal, output: Signal) -> Iterator[CurvePoint]:
    amplitudes = np.abs(wanted)
    steps = (amplitudes / amplitudes.max() * _CURVE_POINTS).astype(int).clip(0, _CURVE_POINTS - 1)
    for step in range(_CURVE_POINTS):
        inside = (steps == step) & (amplitudes > 0)
        if inside.sum() >= 4:
            gain = gain_between(wanted[inside], output[inside])
            yield CurvePoint(
                amplitude=math.sqrt(energy(wanted[inside]) / inside.sum()),
                gain_db=decibels(abs(gain) ** 2),
                phase_deg=float(np.angle(gain, deg=True)),
            )
