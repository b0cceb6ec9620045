"""The settings of the burst source, of a burst, of traffic and of the receiver."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..compute.settings import ComputeSettings, LatencySettings, RenderSettings
from ..core import values
from ..core.errors import InputError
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
from ..io.columns import TIME_UNITS, Quantity, Stated, Vocabulary
from ..io.formats import FORMATS, STREAM_TYPES
from .burst_format import read_burst_format
from .frames import BurstFormat

Indices = Setting[int | str | Sequence[int | str] | None, Any]
Range = Setting[float | str | Sequence[float] | None, tuple[float, float]]
DEFAULT_CN0_DBHZ = 55.0
MOST_CLOCK_ERROR_PPM = 50
_CN0_DBHZ = (-20, 150)
_TOTAL_DBFS = -15.0
_SPARE_DB = 2  # above that total, noise still clips one sample in a billion
_USUAL_BURSTS = 20


class BandSettings(Settings):
    samp_rate: Number = number(25e6, "Sample rate.", "Hz", 1e5, 1e9, option="--rate")
    burst_format: OptionalFile = file(None, "Codes and framing, in TOML.", unset="the built-in one")

    def __post_init__(self) -> None:
        chip_rate = self.air_interface.chip_rate_hz
        if not self.fitting_subcarriers or self.samp_rate > 1000 * chip_rate:
            raise InputError(
                f"samp_rate is {self.samp_rate:g}; for this chip rate give {1.5 * chip_rate:g} to "
                f"{1000 * chip_rate:g}"
            )

    @cached_property
    def air_interface(self) -> BurstFormat:
        return read_burst_format(self.burst_format)

    @cached_property
    def fitting_subcarriers(self) -> tuple[int, ...]:
        """Those whose band, three quarters of the chip rate either side, is sampled."""
        half_width = 0.75 * self.air_interface.chip_rate_hz
        spacing = self.air_interface.subcarrier_spacing_hz
        return tuple(n for n in (-1, 0, 1) if abs(n) * spacing + half_width <= self.samp_rate / 2)


class SimulatorSettings(BandSettings, RenderSettings):
    center_freq: Number = number(
        1615.68e6, "Subcarrier 0, which lies at 0 Hz.", "Hz", 0, option="--center"
    )
    duration_s: OptionalNumber = number(None, "Length.", "s", 0, 1e9, unset="to the last burst")
    cn0_dbhz: Number = number(DEFAULT_CN0_DBHZ, "Unless a burst has its own.", "dB-Hz", *_CN0_DBHZ)
    noise: Flag = flag(True, "Add noise. The bursts' levels are the same without it.")
    noise_dbfs: Number = number(
        None, "Noise power.", "dBFS", -200, 40, unset="room for 20 bursts", option="--noise-dbfs"
    )
    seed: Whole = whole(0, "Of the noise.", 0, 2**64 - 1)
    late: Choice = choice("send", "What to do with a late burst.", ("send", "drop"), option="")

    def __post_init__(self) -> None:
        super().__post_init__()
        values.optional_number("duration_s", self.duration_s, 1 / self.samp_rate, 1e9)
        if self.noise_dbfs is None:
            self._resolve(noise_dbfs=self._noise_for(_USUAL_BURSTS * 10 ** (self.cn0_dbhz / 10)))

    def _noise_for(self, cn0_hz: float) -> float:
        """Return the noise level that leaves room for bursts whose C/N0 add up to that."""
        return round(_TOTAL_DBFS - 10 * math.log10(1 + cn0_hz / self.samp_rate), 2)


class SourceSettings(SimulatorSettings, LatencySettings):
    output_type: Choice = choice("complex", "The stream's items.", STREAM_TYPES)
    gated: Flag = flag(False, "Put out only the transmissions, tagged for a UHD sink.")
    wait_for_sender: Flag = flag(False, "Never pass the latest until_s message.")
    tx_time_s: Number = number(0, "When gated, the radio's time at the stream's start.", "s", 0)


class BurstKeys(Settings):
    """The keys of a PDU, and the columns of a schedule."""

    id: Setting[object, object] = Setting(None, "Its name.", as_given, unset="a running number")
    time_s: OptionalNumber = number(None, "Its start.", "s", 0, 1e9, unset="as soon as possible")
    sample: OptionalNumber = number(None, "Its start, in place of time_s.", "samples", 0, 2**53)
    frequency_offset_hz: Number = number(0.0, "Of the carrier, at the start.", "Hz", -1e5, 1e5)
    frequency_drift_hz_s: Number = number(0.0, "Of the carrier.", "Hz/s", -1e4, 1e4)
    clock_error_ppm: Number = number(
        0.0, "It moves chips and carrier.", "ppm", -MOST_CLOCK_ERROR_PPM, MOST_CLOCK_ERROR_PPM
    )
    phase_rad: Number = number(0.0, "Of the carrier, at the start.", "rad", -1e6, 1e6)
    cn0_dbhz: OptionalNumber = number(None, "C/N0.", "dB-Hz", *_CN0_DBHZ, unset="the source's")
    subcarrier: Whole = whole(0, "Times the format's spacing.", -1, 1)
    code: Whole = Setting(0, "An index into the format's codes.", as_given)
    raw_symbols: Flag = flag(False, "The payload is symbols, a byte of 0 or 1 each.")


class BurstSettings(BurstKeys, kw_only=False):
    payload: Setting[bytes | bytearray, Any] = Setting(REQUIRED, "What it carries.", as_given)


def _column(key: str) -> Quantity:
    """A column has its key's name, however that is spaced. A row of units may repeat its unit."""
    letters, unit = " ?".join(key.replace("_", "")), key.split("_")[-1]
    return Quantity(f"{letters}( {unit})?$", None)


SCHEDULE_COLUMNS = Vocabulary(
    {key: _column(key) for key in BurstSettings.described()}
    | {"time_s": Quantity("time", "", TIME_UNITS)},
    [{"payload"}],
    "schedule_columns",
    "time_ms=1,payload=2",
    text_roles=("id", "payload"),
)


class ScheduleSettings(Settings):
    schedule_columns: Setting[str | Mapping[str, str | int] | None, Stated | None] = Setting(
        None,
        "What a schedule's columns hold, like time_ms=start,payload=3.",
        SCHEDULE_COLUMNS.check,
        unset="as its header says",
        option="--columns",
        metavar="LIST",
        store=None,
    )


class RecordingSettings(ScheduleSettings, SimulatorSettings):
    format: Choice = choice("cf32", "Of the samples.", FORMATS)
    noise_dbfs: Number = number(
        None, "Noise power.", "dBFS", -200, 40, unset="room for the bursts", option="--noise-dbfs"
    )

    def __post_init__(self) -> None:
        self._resolve(_has_own_noise=self.noise_dbfs is not None)
        super().__post_init__()

    def with_room_for(self, cn0_hz: float) -> "RecordingSettings":
        """Return these settings, with less noise if bursts of that total C/N0 would clip."""
        noise_dbfs = self._noise_for(cn0_hz)
        if vars(self)["_has_own_noise"] or noise_dbfs > self.noise_dbfs - _SPARE_DB:
            return self
        return replace(self, noise_dbfs=noise_dbfs)


def _range(name: str, value: Any) -> tuple[float, float]:
    ends = [values.number(name, end) for end in values.items(value)]
    if len(ends) not in (1, 2):
        raise InputError(f"{name} is {value!r}; give one value, or the lowest and the highest")
    return min(ends), max(ends)


class TrafficSettings(ScheduleSettings, BandSettings):
    schedule: OptionalFile = file(None, "Bursts to send, in CSV.", unset="Poisson traffic")
    duration_s: OptionalNumber = number(None, "No burst starts later.", "s", 0, 1e9, unset="no end")
    bursts_per_s: Number = number(
        20,
        "The mean rate of Poisson traffic.",
        "1/s",
        1e-3,
        1e5,
        option="--bursts-per-s",
        metavar="N",
    )
    terminals: Whole = whole(100, "How many share the traffic.", 1, 1_000_000)
    payload_bytes: Range = Setting(
        (20, 100), "The shortest and longest payload.", _range, metavar="LOW,HIGH"
    )
    cn0_dbhz: Range = Setting(
        (52, 55), "The lowest and highest C/N0.", _range, unit="dB-Hz", metavar="LOW,HIGH"
    )
    frequency_max_hz: Number = number(2000, "The largest frequency offset.", "Hz", 0, 1e5)
    clock_error_max_ppm: OptionalNumber = number(
        None, "The largest clock error.", "ppm", 0, MOST_CLOCK_ERROR_PPM, unset="right clocks"
    )
    seed: Whole = whole(0, "Of the traffic.", 0, 2**64 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        for level in self.cn0_dbhz:
            values.number("cn0_dbhz", level, *_CN0_DBHZ)


class RandomScheduleSettings(TrafficSettings):
    duration_s: OptionalNumber = number(1, "No burst starts later.", "s", 0, 1e9)


class ReceiverSettings(BandSettings, ComputeSettings):
    codes: Indices = Setting(None, "Fewer are faster.", as_given, unset="all", metavar="0,1,2")
    subcarriers: Indices = Setting(
        None, "Fewer are faster.", as_given, unset="those that fit", metavar="-1,0,1"
    )
    frequency_max_hz: Number = number(
        35e3, "The largest frequency offset. Less is faster.", "Hz", 0, 2e5
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._resolve(
            subcarriers=_chosen("subcarriers", self.subcarriers, self.fitting_subcarriers),
            codes=_chosen("codes", self.codes, range(len(self.air_interface.codes))),
        )


class DecodingSettings(ReceiverSettings, kw_only=False):
    samples: Setting[Any, Any] = Setting(REQUIRED, "One row of I + jQ, at any scale.", as_given)


LOG_COLUMNS = Vocabulary(
    {
        "payload": Quantity("payload", "hex"),
        "time_s": Quantity("time", "start|arrival", TIME_UNITS),
        "subcarrier": _column("subcarrier"),
        "code": _column("code"),
        "crc_ok": Quantity("crc", "ok"),
    },
    [{"payload"}],
    "log_columns",
    "time_ms=1,payload=2",
    text_roles=("payload", "crc_ok"),
)


class ScoreSettings(Settings):
    log_columns: Setting[str | Mapping[str, str | int] | None, Stated | None] = Setting(
        None,
        "What the log's columns hold, like time_ms=toa,payload=3.",
        LOG_COLUMNS.check,
        unset="as its header says",
        option="--columns",
        metavar="LIST",
    )
    own_clock: Flag = flag(False, "The log's times have an origin of their own: take that off.")
    max_loss: OptionalNumber = number(None, "The share of bursts that may be lost.", "", 0, 1)
    max_false: OptionalWhole = whole(None, "Reports of bursts that were not sent.", 0, 10**9)
    max_duplicates: OptionalWhole = whole(None, "Further reports of one burst.", 0, 10**9)
    max_timing_error_s: OptionalNumber = number(None, "At the 95th percentile.", "s", 0)
    plot: OptionalFile = file(None, "Draw loss and timing in a PNG, PDF or SVG file.")


def _chosen(name: str, named: Any, options: Sequence[int]) -> tuple[int, ...]:
    limits = options[0], options[-1]
    chosen = {values.whole_number(f"one of the {name}", n, *limits) for n in values.items(named)}
    return tuple(sorted(chosen or options))
