"""The simulator's settings, checked one by one and against each other."""

import copy
import hashlib
import os
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timezone
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

from ..compute.settings import LatencySettings, RenderSettings
from ..core import values
from ..core.errors import InputError, log
from ..core.settings import (
    Choice,
    FileName,
    Flag,
    Number,
    OptionalFile,
    OptionalNumber,
    OptionalWhole,
    Setting,
    Whole,
    as_given,
    choice,
    file,
    flag,
    number,
    whole,
)
from ..core.timescales import DAY_S, calendar_time, format_bdt, parse_calendar, parse_time
from ..geometry.motion import Place
from ..io.formats import FORMATS, STREAM_TYPES
from ..io.live_input import MOST_ENTRIES
from ..signals.signal import CN0_RANGE_DBHZ, Signal
from ..systems import SIGNALS, SystemSettings, ionosphere_names
from . import conditions
from .conditions import (
    CENTURY_S,
    OutputNames,
    Satellites,
    Signals,
    Tables,
    Vector,
    output_names,
    satellite_list,
    signal_list,
    tables,
    vector,
)
from .control import Command, StoredState
from .outputs import (
    BAND_KEYS,
    MOST_OUTPUTS,
    Output,
    check_distinct,
    check_output_names,
    fitted_band,
)
from .route import LayoutSettings, Trajectory, is_live, parse_position, resolved_trajectory
from .scenario_file import with_scenario

S = TypeVar("S", bound="ScenarioSettings")

_AT_OUTPUTS = ("levels", "outages", "masks", "echoes", "range_errors", "commands")

EXPORTS = ("rinex", "track", "nmea")
ExportList = Setting[str | Sequence[str] | None, list[str]]


def export_list() -> ExportList:
    return Setting(
        None,
        "Write the truth in these formats too.",
        lambda name, value: [values.choice(name, one, EXPORTS) for one in values.items(value)],
        metavar=",".join(EXPORTS),
        store=None,
    )


def _parse_paths(name: str, given: Any) -> tuple[Path, ...]:
    names = [given] if isinstance(given, str | os.PathLike) else values.items(given)
    return tuple(values.path(name, one) for one in names if not values.is_blank(one))


def _parse_start(name: str, start: Any) -> Fraction | None:
    if str(start).strip().lower() == "now":
        start = datetime.now(timezone.utc).replace(microsecond=0)
    return None if start is None else parse_time(name, start)


def _parse_midnight(name: str, day: Any) -> int | None:
    if day is None:
        return None
    seconds, scale = parse_calendar(name, day)
    if seconds % DAY_S or scale in ("BDT", "GPST"):
        raise InputError(f"{name} is {day!r}; give the UTC day that follows it, like 2025-07-01")
    return int(seconds)


class ScenarioSettings(LayoutSettings, SystemSettings):
    """What decides the samples, and so is stored with them."""

    samp_rate: Number = number(75e6, "Sample rate.", "Hz", 1e6, 1e9, option="--rate")
    center_freq: Number = number(
        None,
        "The radio frequency at 0 Hz.",
        "Hz",
        0,
        unset="the highest carrier",
        option="--center",
    )
    bandwidth: Number = number(None, "The signals' band.", "Hz", 1e6, 1e9, unset="the sample rate")
    signals: Signals = signal_list(
        "The signals to send. B1A is a stand-in.",
        unset="the BeiDou ones that fit",
        metavar=",".join(SIGNALS),
    )
    satellites: Satellites = satellite_list(
        "The satellites to send: one by one, in ranges, or whole systems.",
        unset="the healthy ones in view",
        metavar="C19,G01-G12,Galileo",
    )
    nav: Setting[FileName | Sequence[FileName] | None, tuple[Path, ...]] = Setting(
        None,
        "RINEX 2 to 4 navigation files, plain or gzipped.",
        _parse_paths,
        unset="a built-in sky",
        store=lambda paths: [str(path.resolve()) for path in paths],
    )
    start: Setting[str | datetime | None, Fraction | None] = Setting(
        None,
        "ISO 8601; UTC unless ' BDT' or ' GPST' follows. now takes the PC's clock.",
        _parse_start,
        unset="the trajectory's date, or early in the files",
        metavar="TIME",
        store=lambda start: None if start is None else format_bdt(start),
    )
    offset_s: Number = number(0, "Begin this long after the start.", "s", 0, CENTURY_S)
    duration_s: OptionalNumber = number(
        None, "The length of the run.", "s", 0, CENTURY_S, unset="the trajectory's"
    )
    position: Setting[str | Sequence[float | str] | None, Place] = Setting(
        (30.0, 114.0, 50.0),
        "Latitude and longitude in degrees, and metres above the ellipsoid.",
        parse_position,
        metavar="LAT,LON,H",
        store=list,
    )
    trajectory: Setting[Trajectory, str | dict[str, Any] | None] = Setting(
        None,
        "A log, a table, live, or a shape from position like circle,speed_m_s=30,radius_m=500.",
        lambda name, value: resolved_trajectory(value),
        unset="standing still",
        metavar="FILE|SHAPE",
    )
    attitude_deg: Vector = vector(
        "The vehicle's heading, pitch and roll, which turn the outputs' lever arms.",
        "deg",
        0,
        720,
        unset="along its velocity",
        metavar="H,P,R",
    )
    attitude_file: OptionalFile = file(
        None, "In place of that, a table of time_s, heading_deg, pitch_deg and roll_deg."
    )
    outputs: Tables[Output] = tables(Output, "Streams of several bands or antennas.", MOST_OUTPUTS)
    only_outputs: OutputNames = output_names(
        "Make these of the scenario's outputs, in this order.", option="--only", metavar="NAMES"
    )
    mask_deg: OptionalNumber = number(
        None, "The lowest elevation.", "deg", -90, 90, unset="5; none in orbit"
    )
    ionosphere: Choice = choice(
        "broadcast",
        "broadcast delays each signal by its own message's model; a model's name forces that one.",
        ("off", "broadcast", *ionosphere_names()),
    )
    troposphere: Choice = choice(
        "saastamoinen", "The troposphere's model.", ("off", "saastamoinen")
    )
    clock_offset_s: Number = number(0, "The receiver's clock is this far ahead.", "s", -1, 1)
    clock_drift_ppm: Number = number(0, "And it runs this much too fast.", "ppm", -100, 100)
    cn0_dbhz: Number = number(45, "C/N0 of each signal.", "dB-Hz", *CN0_RANGE_DBHZ)
    noise: Flag = flag(True, "Add noise. The signals' levels are the same without it.")
    noise_dbfs: OptionalNumber = number(
        None, "Noise power.", "dBFS", -200, 40, unset="a total of -15 dBFS", option="--noise-dbfs"
    )
    seed: Whole = whole(0, "The noise's seed.", 0, 2**64 - 1)
    truth_rate_hz: Number = number(1, "Truth epochs a second.", "Hz", 1e-5, 1000)
    muted_satellites: Satellites = satellite_list("Silent until a command unmutes them.", option="")
    echoes_on: Flag = flag(True, "Echoes are on until a command switches them.", option="")
    gain_by_elevation: Setting[Sequence[Sequence[float]] | None, list[list[float]]] = Setting(
        None,
        "The antenna's pattern: pairs of degrees and dB.",
        conditions.parse_gain_by_elevation,
        option="",
    )
    levels: Tables[conditions.Level] = tables(conditions.Level, "Changes of C/N0.")
    outages: Tables[conditions.Outage] = tables(conditions.Outage, "Times without signal.")
    masks: Tables[conditions.Mask] = tables(conditions.Mask, "Walls that hide direct paths.")
    echoes: Tables[conditions.Echo] = tables(conditions.Echo, "Delayed copies of signals.")
    range_errors: Tables[conditions.RangeError] = tables(conditions.RangeError, "Steps and ramps.")
    health: Tables[conditions.Health] = tables(conditions.Health, "Flags in the messages.")
    message_errors: Tables[conditions.MessageError] = tables(
        conditions.MessageError, "Wrong bits and fields in the messages."
    )
    leap_second: Setting[str | date | None, int | None] = Setting(
        None,
        "Insert a leap second just before this UTC day begins.",
        _parse_midnight,
        metavar="DATE",
        store=lambda second: None if second is None else f"{calendar_time(second):%Y-%m-%d}",
    )
    channels: Tables[conditions.ManualChannel] = tables(
        conditions.ManualChannel, "Satellites with no orbit."
    )
    commands: Tables[Command] = tables(
        Command, "Commands, as `control` takes them.", MOST_ENTRIES["commands"]
    )
    states: Tables[StoredState] = tables(
        StoredState, "The states of a live trajectory.", MOST_ENTRIES["states"]
    )

    def __post_init__(self) -> None:
        self._check_outputs()
        given = {key: getattr(self, key) for key in BAND_KEYS}
        if self.outputs:
            self._resolve(outputs=tuple(one.fitted(given, self.samp_rate) for one in self.outputs))
            for key, value in given.items():
                if value and all(getattr(one, key) != value for one in self.outputs):
                    log.warning("%s has no effect, since each output has its own", key)
            self._tune_to(self.chosen_outputs[0])
        else:
            self._resolve(**fitted_band(**given, samp_rate=self.samp_rate))
        values.optional_number("duration_s", self.duration_s, 1 / self.samp_rate, CENTURY_S)
        if self.states and not is_live(self.trajectory):
            raise InputError('states move the antenna only with trajectory="live"; give that')

    def _check_outputs(self) -> None:
        check_distinct(self.outputs)
        check_output_names(self.only_outputs, self.outputs, "only_outputs")
        for key in _AT_OUTPUTS:
            for place, entry in enumerate(getattr(self, key), 1):
                check_output_names(entry.outputs, self.outputs, f"entry {place} of {key}")
        if self.attitude_deg and self.attitude_file:
            raise InputError("attitude_deg and attitude_file are both given; give one")

    def _tune_to(self, output: Output) -> None:
        self._resolve(
            **{key: getattr(output, key) for key in BAND_KEYS},
            **{
                key: tuple(one.at(output.name) for one in getattr(self, key)) for key in _AT_OUTPUTS
            },
        )

    def for_output(self: S, output: Output) -> S:
        """Return the settings that make one output alone."""
        alone = copy.copy(self)
        alone._resolve(only_outputs=(output.name,))
        alone._tune_to(output)
        return alone

    @property
    def chosen_outputs(self) -> list[Output]:
        """The band and the conditions in these settings are those of the first."""
        by_name = {output.name: output for output in self.outputs}
        return [by_name[name] for name in self.only_outputs or by_name]

    @property
    def output_name(self) -> str | None:
        return self.chosen_outputs[0].name if self.outputs else None

    @property
    def every_signal(self) -> tuple[Signal, ...]:
        """Those of all the outputs, chosen or not."""
        sent = {*self.signals, *(signal for output in self.outputs for signal in output.signals)}
        return tuple(signal for signal in SIGNALS.values() if signal in sent)

    @property
    def noise_seed(self) -> int:
        """An output's noise goes by its name, so that adding another changes nothing."""
        if not self.outputs:
            return self.seed
        digest = hashlib.sha256(f"{self.seed} {self.output_name}".encode()).digest()
        return int.from_bytes(digest[:8], "little")

    def own_cn0_dbhz(self, signal: Signal) -> float | None:
        """Return the level of a signal that has been given one apart from `cn0_dbhz`."""
        return getattr(self, signal.level_setting) if signal.level_setting else None


class SimulatorSettings(ScenarioSettings, RenderSettings):
    scenario: OptionalFile = file(
        None, "TOML, or a recording's .sigmf-meta. What else is given overrides it.", store=None
    )

    @classmethod
    def from_keywords(cls: type[S], given: Mapping[str, Any]) -> S:
        values.check_names(given, cls.described(), "setting")
        in_files = {*SourceSettings.described(), *RecordingSettings.described()} - {"scenario"}
        return cls(**with_scenario(given, in_files, cls.described()))


class SourceSettings(SimulatorSettings, LatencySettings):
    output_type: Choice = choice("complex", "The stream's type.", STREAM_TYPES, store=None)
    tx_time_s: OptionalNumber = number(
        None, "The radio's time for the first sample.", "s", 0, 2**53, store=None
    )
    output_count: OptionalWhole = whole(
        None,
        "The ports that the flowgraph connects. A scenario with another number is refused.",
        1,
        MOST_OUTPUTS,
        unset="any",
        store=None,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        names = [output.name for output in self.chosen_outputs]
        if self.output_count not in (None, len(names) or 1):
            made = f"{len(names)} ({', '.join(names)})" if names else "one"
            raise InputError(
                f"output_count is {self.output_count}, but the scenario makes {made}; give that "
                "number"
            )


class RecordingSettings(SimulatorSettings):
    output: Setting[FileName | None, FileName | None] = Setting(
        None,
        "The recording's name, or - for the samples alone, on standard output.",
        as_given,
        option="-o --output",
        metavar="NAME",
        store=None,
    )
    format: Choice = choice("cf32", "How samples are stored.", FORMATS, store=None)
    export: ExportList = export_list()
