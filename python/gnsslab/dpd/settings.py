"""The settings of the predistorter, its trainer, the amplifier model and the test signal."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY
from functools import cached_property, partial
from typing import Any

from numpy.typing import ArrayLike

from ..compute.settings import BackendSettings, ComputeSettings, LatencySettings
from ..core import values
from ..core.errors import InputError, log
from ..core.settings import (
    REQUIRED,
    Choice,
    Flag,
    Number,
    OptionalFile,
    OptionalNumber,
    OptionalWhole,
    Setting,
    Settings,
    Whole,
    as_given,
    choice,
    file,
    flag,
    number,
    whole,
)
from ..core.values import items, whole_number
from ..io.columns import Stated
from ..io.iq_text import IQ_COLUMNS
from .coefficients import (
    LIMIT_RANGE,
    MAX_ORDER,
    MAX_TAPS,
    Coefficients,
    CoefficientSource,
    load_coefficients,
    writable_path,
)
from .feedback.refusals import MIN_SAMPLES
from .scores import ChannelPlan
from .shape import SAMPLES_PER_COEFFICIENT, Shape, coefficient_count, model_shape
from .suitability import check_tuning

Counts = Setting[int | str | Sequence[int] | None, tuple[int, ...]]
Frequencies = Setting[float | str | Sequence[float | str] | None, tuple[float, ...]]
Capture = Setting[ArrayLike | None, Any]
_capture: Callable[..., Capture] = partial(Setting, check=as_given, metavar="FILE")
_MOST_CAPTURED = 1 << 24


def _counts(low: int, high: int) -> Callable[[str, Any], tuple[int, ...]]:
    return lambda name, given: tuple(whole_number(name, n, low, high) for n in items(given))


def _orders(name: str, given: Any) -> Any:
    is_auto = isinstance(given, str) and given.strip().lower() == "auto"
    return "auto" if is_auto else _counts(0, MAX_ORDER)(name, given)


def _frequencies(low: float) -> Callable[[str, Any], tuple[float, ...]]:
    return lambda name, given: tuple(values.number(name, one, low) for one in items(given))


def _amplitude(name: str, value: Any) -> Any:
    if not (isinstance(value, numbers.Complex) and abs(complex(value)) <= 1):
        raise InputError(f"{name} is {value!r}; give a complex amplitude, like 0.01+0.02j")
    return value


class RateSettings(Settings):
    samp_rate: OptionalNumber = number(
        None, "Sample rate, where no file or tag states it.", "Hz", 1, option="--rate"
    )
    center_freq: OptionalNumber = number(
        None, "The radio frequency at 0 Hz, likewise.", "Hz", 0, option="--center"
    )


class ChannelSettings(Settings):
    channel_width_hz: OptionalNumber = number(
        None, "Of each channel.", "Hz", 1, unset="the band with 99% of the power"
    )
    channel_spacing_hz: Frequencies = Setting(
        None,
        "From the outermost carriers to each adjacent channel.",
        _frequencies(1),
        unit="Hz",
        unset="10/9 of the width",
        metavar="HZ,...",
    )
    carriers_hz: Frequencies = Setting(
        None,
        "The centre of each carrier, from 0 Hz.",
        _frequencies(-math.inf),
        unit="Hz",
        unset="one, amid the signal",
        metavar="HZ,...",
    )

    def channel_plan(self, samp_rate: float | None) -> ChannelPlan:
        width, spacings, centers = self.channel_width_hz, self.channel_spacing_hz, self.carriers_hz
        if not (width or spacings or centers):
            return ChannelPlan()
        if not samp_rate:
            raise InputError("a channel plan in Hz needs the sample rate; give it, like 61.44M")
        if len(centers) > 1 and not width:
            raise InputError("several carriers need channel_width_hz, the width of each")
        if max(map(abs, centers), default=0) + (width or 0) / 2 > samp_rate / 2:
            raise InputError(
                f"a channel lies beyond the {samp_rate / 2e6:.10g} MHz either side that the sample "
                "rate holds; give carriers_hz from the centre of the signal, and check the width"
            )
        if width and min(spacings, default=width) < width:
            raise InputError("channel_spacing_hz is less than channel_width_hz, so they overlap")
        return ChannelPlan(
            width and width / samp_rate,
            tuple(one / samp_rate for one in spacings),
            tuple(one / samp_rate for one in centers),
        )


class CaptureSettings(RateSettings):
    format: Setting[str | None, str | None] = Setting(
        None, "Of raw input. Other files need none.", as_given, metavar="cf32|ci16|ci8|cu8"
    )
    columns: Setting[str | Mapping[str, str | int] | None, Stated | None] = Setting(
        None, "Which columns of text are I and Q, like i=2,q=3.", IQ_COLUMNS.check, metavar="LIST"
    )

    def at_rate(self, samp_rate: float | None) -> "CaptureSettings":
        """Return the settings for the other side's capture, which has a tuning of its own."""
        return CaptureSettings(format=self.format, columns=self.columns, samp_rate=samp_rate)


class PredistorterSettings(ComputeSettings, RateSettings, kw_only=False):
    coefficients: Setting[CoefficientSource, Coefficients] = Setting(
        None,
        "A file, its contents as a dictionary, or those of `train_dpd`.",
        lambda _, source: load_coefficients(source),
        unset="samples pass through",
    )

    def __post_init__(self) -> None:
        check_tuning(self.coefficients, self.samp_rate, self.center_freq)


class PredistorterBlockSettings(PredistorterSettings, LatencySettings):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.latency_s and not self.samp_rate:
            raise InputError("latency_s needs samp_rate, to be turned into samples")


class FilePredistorterSettings(ComputeSettings, CaptureSettings):
    pass


class TrainerSettings(RateSettings, ChannelSettings, BackendSettings):
    feedback_rate: OptionalNumber = number(
        None,
        "The feedback's sample rate, where no file or tag states it.",
        "Hz",
        1,
        unset="the same",
    )
    previous: Setting[CoefficientSource, Coefficients | None] = Setting(
        None,
        "The coefficients that turned the original into the sent.",
        lambda _, source: None if source is None else load_coefficients(source),
        metavar="COEFFS.json",
    )
    method: Choice = choice(
        "auto", "auto takes whichever is predicted to do better.", ("auto", "indirect", "direct")
    )
    orders: Counts = Setting(
        (5, 3),
        "The highest odd main and conjugate orders. auto also chooses taps, lead and gmp.",
        _orders,
        metavar="P,Q|auto",
    )
    taps: Counts = Setting(
        5, "Taps a branch, or a count for each.", _counts(1, MAX_TAPS), metavar="N"
    )
    lead: Whole = whole(0, "How many of the taps act on later samples.", 0, MAX_TAPS - 1)
    gmp: Counts = Setting(
        None, "Even orders and cross terms.", _counts(0, MAX_TAPS), metavar="POWERS,LAGS,TAPS,LEAD"
    )
    limit: OptionalNumber = number(
        None, "Largest output.", "amplitude", *LIMIT_RANGE, unset="where the amplifier saturates"
    )
    delay_samples: OptionalNumber = number(
        None, "The feedback's delay; 0 for aligned captures.", "samples", unset="found"
    )
    feedback_bandwidth_hz: OptionalNumber = number(
        None, "The width over which the feedback is flat, about its centre.", "Hz", 1, unset="found"
    )

    def __post_init__(self) -> None:
        self._resolve(shape=self.shape)  # which checks the counts against each other
        if self.has_auto_orders and (self.taps, self.lead, self.gmp) != ((5,), 0, ()):
            log.warning("with orders auto, taps, lead and gmp have no effect")

    @property
    def has_auto_orders(self) -> bool:
        return isinstance(self.orders, str)

    @cached_property
    def shape(self) -> Shape:
        """With automatic orders, the shape of the first look at a capture."""
        if self.has_auto_orders:
            return model_shape()
        return model_shape(self.orders, self.taps, self.lead, self.gmp)


class TrainingSettings(TrainerSettings, kw_only=False):
    sent: Capture = _capture(REQUIRED, "What went into the amplifier.")
    received: Capture = _capture(REQUIRED, "The feedback from its output.")
    _: KW_ONLY
    original: Capture = _capture(None, "The signal before predistortion.", unset="sent")


class FileTrainingSettings(TrainingSettings, CaptureSettings):
    """The captures are files' names."""


class MeasurementSettings(CaptureSettings, ChannelSettings):
    reference: OptionalFile = file(None, "The signal that FILE should be a copy of.")
    reference_rate: OptionalNumber = number(
        None, "Its sample rate, where its file does not state it.", "Hz", 1, unset="the same"
    )


class ExportSettings(CaptureSettings):
    bits: OptionalWhole = whole(
        None, "Round to signed integers of this length.", 4, 32, unset="floating point"
    )
    signal: OptionalFile = file(
        None, "What to measure the loss from rounding on.", unset="the test signal"
    )


class LiveTrainerSettings(TrainerSettings):
    iterations: Whole = whole(3, "How many updates to make; 0 for no end.", 0, 2**31)
    capture_samples: Whole = whole(1 << 16, "A capture's length.", 2 * MIN_SAMPLES, _MOST_CAPTURED)
    path: OptionalFile = Setting(
        None, "Where to save each result.", lambda _, name: name and writable_path(name)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.previous:
            check_tuning(self.previous, self.samp_rate, self.center_freq)
        whole_number("capture_samples", self.capture_samples, self.fewest_samples, _MOST_CAPTURED)
        if self.samp_rate:
            self.channel_plan(self.samp_rate)

    @property
    def fewest_samples(self) -> int:
        return 2 * max(SAMPLES_PER_COEFFICIENT * coefficient_count(self.shape), MIN_SAMPLES)


class AmplifierSettings(ComputeSettings):
    iq_gain: Number = number(1.05, "The modulator's ratio of Q gain to I gain.", "", 0.1, 10)
    iq_phase_deg: Number = number(3.0, "The modulator's phase error.", "degrees", -90, 90)
    lo_leakage: Setting[complex | None, complex] = Setting(
        0.006 + 0.004j, "A complex amplitude, of magnitude 1 at most.", _amplitude
    )
    memory: Flag = flag(False, "Add a short filter either side of the polynomial.")
    sent: OptionalFile = file(None, "A capture of a real amplifier's input, to fit the model to.")
    received: OptionalFile = file(None, "A capture of its output.")


class StimulusSettings(Settings, kw_only=False):
    carriers: Whole = whole(1, "One 10 MHz LTE channel, or two of 3 MHz, 10 MHz apart.", 1, 2)
    _: KW_ONLY
    rms: Number = number(0.22, "RMS level.", "amplitude", 1e-6, 1e6)
    seed: Whole = whole(0, "Of the data.", 0, 2**64 - 1)
