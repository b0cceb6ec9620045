"""The settings of the predistorter, its trainer, the amplifier model and the test signal."""

import numbers
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from functools import cached_property, partial
from typing import Any

from numpy.typing import ArrayLike

from ..compute.settings import BackendSettings, ComputeSettings, LatencySettings
from ..core.errors import InputError
from ..core.settings import (
    REQUIRED,
    Choice,
    Flag,
    Number,
    OptionalFile,
    OptionalNumber,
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
from .coefficients import (
    LIMIT_RANGE,
    MAX_ORDER,
    MAX_TAPS,
    Coefficients,
    CoefficientSource,
    load_coefficients,
    writable_path,
)
from .refusals import MIN_SAMPLES
from .shape import Shape, coefficient_count, model_shape

Counts = Setting[int | str | Sequence[int] | None, tuple[int, ...]]
Capture = Setting[ArrayLike | None, Any]
_capture: Callable[..., Capture] = partial(Setting, check=as_given, metavar="FILE")
SAMPLES_PER_COEFFICIENT = 8
_MOST_CAPTURED = 1 << 24


def _counts(low: int, high: int) -> Callable[[str, Any], tuple[int, ...]]:
    return lambda name, given: tuple(whole_number(name, n, low, high) for n in items(given))


def _amplitude(name: str, value: Any) -> Any:
    if not (isinstance(value, numbers.Complex) and abs(complex(value)) <= 1):
        raise InputError(f"{name} is {value!r}; give a complex amplitude, like 0.01+0.02j")
    return value


class RateSettings(Settings):
    samp_rate: OptionalNumber = number(
        None, "Sample rate, where no file or tag states it.", "Hz", 1, option="--rate"
    )


class CaptureSettings(RateSettings):
    format: Setting[str | None, str | None] = Setting(
        None, "Of raw input. Other files need none.", as_given, metavar="cf32|ci16|ci8|cu8"
    )


class PredistorterSettings(ComputeSettings, kw_only=False):
    coefficients: Setting[CoefficientSource, Coefficients] = Setting(
        None,
        "A file, its contents as a dictionary, or those of `train_dpd`.",
        lambda _, source: load_coefficients(source),
        unset="samples pass through",
    )


class PredistorterBlockSettings(PredistorterSettings, RateSettings, LatencySettings):
    def __post_init__(self) -> None:
        if self.latency_s and not self.samp_rate:
            raise InputError("latency_s needs samp_rate, to be turned into samples")


class FilePredistorterSettings(ComputeSettings, CaptureSettings):
    pass


class TrainerSettings(RateSettings, BackendSettings):
    previous: Setting[CoefficientSource, Coefficients | None] = Setting(
        None,
        "The coefficients that turned the original into the sent.",
        lambda _, source: None if source is None else load_coefficients(source),
        metavar="COEFFS.json",
    )
    method: Choice = choice("indirect", "direct suits noisy feedback.", ("indirect", "direct"))
    orders: Counts = Setting(
        (5, 3), "The highest odd main and conjugate orders.", _counts(0, MAX_ORDER), metavar="P,Q"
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

    def __post_init__(self) -> None:
        self._resolve(shape=self.shape)  # which checks the counts against each other

    @cached_property
    def shape(self) -> Shape:
        return model_shape(self.orders, self.taps, self.lead, self.gmp)


class TrainingSettings(TrainerSettings, kw_only=False):
    sent: Capture = _capture(REQUIRED, "What went into the amplifier.")
    received: Capture = _capture(REQUIRED, "The feedback from its output.")
    _: KW_ONLY
    original: Capture = _capture(None, "The signal before predistortion.", unset="sent")


class FileTrainingSettings(TrainingSettings, CaptureSettings):
    """The captures are files' names."""


class LiveTrainerSettings(TrainerSettings):
    iterations: Whole = whole(3, "How many updates to make; 0 for no end.", 0, 2**31)
    capture_samples: Whole = whole(1 << 16, "A capture's length.", 2 * MIN_SAMPLES, _MOST_CAPTURED)
    path: OptionalFile = Setting(
        None, "Where to save each result.", lambda _, name: name and writable_path(name)
    )

    def __post_init__(self) -> None:
        fewest = 2 * SAMPLES_PER_COEFFICIENT * coefficient_count(self.shape)
        whole_number("capture_samples", self.capture_samples, fewest, _MOST_CAPTURED)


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
