"""The simulator's settings, checked one by one and against each other."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ..core import values
from ..core.errors import InputError
from ..core.timescales import parse_time
from ..core.values import Names, Number
from ..geometry.motion import Place
from ..signals.catalogue import B1A, SIGNALS, Signal, parse_satellites, parse_signals
from ..signals.fitting import fit_signals
from . import conditions
from .conditions import CENTURY_S, CN0_RANGE_DBHZ, Tables, parse_tables
from .route import Trajectory, resolved_trajectory

File = str | os.PathLike[str]

DEFAULT_POSITION = (30.0, 114.0, 50.0)
TABLES = ("levels", "outages", "masks", "echoes", "range_errors", "channels")


class Settings:
    """A value of None, or empty text, takes the default. docs/b1-source.md describes each."""

    def __init__(
        self,
        *,
        samp_rate: Number = 75e6,
        center_freq: Number | None = None,
        bandwidth: Number | None = None,
        signals: Names = None,
        satellites: Names = None,
        b1c_satellites: Names = None,
        nav: File | Sequence[File] = (),
        start: str | datetime | None = None,
        offset_s: Number = 0,
        duration_s: Number | None = None,
        position: str | Sequence[Number] = DEFAULT_POSITION,
        trajectory: Trajectory = None,
        mask_deg: Number | None = None,
        ionosphere: str = "broadcast",
        troposphere: str = "saastamoinen",
        clock_offset_s: Number = 0,
        clock_drift_ppm: Number = 0,
        cn0_dbhz: Number = 45,
        b1a_cn0_dbhz: Number | None = None,
        noise: bool = True,
        noise_dbfs: Number | None = None,
        seed: int | str = 0,
        truth_rate_hz: Number = 1,
        muted_satellites: Names = None,
        echoes_on: bool = True,
        gain_by_elevation: Sequence[Sequence[Number]] = (),
        levels: Tables = (),
        outages: Tables = (),
        masks: Tables = (),
        echoes: Tables = (),
        range_errors: Tables = (),
        channels: Tables = (),
    ) -> None:
        self.samp_rate = values.number("samp_rate", samp_rate, 1e6, 1e9)
        self.bandwidth = (
            values.optional_number("bandwidth", bandwidth, 1e6, self.samp_rate) or self.samp_rate
        )
        self.center_freq, self.signals = fit_signals(
            parse_signals(signals, SIGNALS.values()),
            [signal for signal in SIGNALS.values() if signal.system == "C"],
            values.optional_number("center_freq", center_freq, 0),
            self.bandwidth,
        )
        self.satellites = parse_satellites("satellites", satellites)
        self.b1c_satellites = parse_satellites("b1c_satellites", b1c_satellites, "C")
        self.nav = _paths(nav)
        self.start = None if start is None else parse_time("start", start)
        self.offset_s = values.number("offset_s", offset_s, 0, CENTURY_S)
        self.duration_s = values.optional_number(
            "duration_s", duration_s, 1 / self.samp_rate, CENTURY_S
        )
        self.position = _place(position)
        self.trajectory = resolved_trajectory(trajectory)
        self.mask_deg = values.optional_number("mask_deg", mask_deg, -90, 90)
        self.ionosphere = values.choice("ionosphere", ionosphere, ("off", "broadcast"))
        self.troposphere = values.choice("troposphere", troposphere, ("off", "saastamoinen"))
        self.clock_offset_s = values.number("clock_offset_s", clock_offset_s, -1, 1)
        self.clock_drift_ppm = values.number("clock_drift_ppm", clock_drift_ppm, -100, 100)
        self.cn0_dbhz = values.number("cn0_dbhz", cn0_dbhz, *CN0_RANGE_DBHZ)
        self.b1a_cn0_dbhz = values.optional_number("b1a_cn0_dbhz", b1a_cn0_dbhz, *CN0_RANGE_DBHZ)
        self.noise = values.flag("noise", noise)
        self.noise_dbfs = values.optional_number("noise_dbfs", noise_dbfs, -200, 40)
        self.seed = values.whole_number("seed", seed, 0, 2**64 - 1)
        self.truth_rate_hz = values.number("truth_rate_hz", truth_rate_hz, 1e-5, 1000)
        self.muted_satellites = parse_satellites("muted_satellites", muted_satellites)
        self.echoes_on = values.flag("echoes_on", echoes_on)
        self.gain_by_elevation = conditions.parse_gain_by_elevation(gain_by_elevation)
        self.levels = parse_tables("levels", levels, conditions.Level)
        self.outages = parse_tables("outages", outages, conditions.TimedRule)
        self.masks = parse_tables("masks", masks, conditions.Mask)
        self.echoes = parse_tables("echoes", echoes, conditions.Echo)
        self.range_errors = parse_tables("range_errors", range_errors, conditions.RangeError)
        self.channels = parse_tables("channels", channels, conditions.ManualChannel)

    def signal_cn0_dbhz(self, signal: Signal) -> float:
        if signal is B1A and self.b1a_cn0_dbhz is not None:
            return self.b1a_cn0_dbhz
        return self.cn0_dbhz


def _paths(nav: Any) -> tuple[Path, ...]:
    names = [nav] if isinstance(nav, str | os.PathLike) else values.items(nav)
    try:
        return tuple(Path(name).expanduser() for name in names if not values.is_blank(name))
    except TypeError:
        raise InputError(f"nav is {nav!r}; give a file's path, or a list of them") from None


def _place(position: Any) -> Place:
    parts = values.items(position.strip().strip("()[]") if isinstance(position, str) else position)
    if len(parts) != 3:
        raise InputError(
            f"position is {position!r}; give latitude and longitude in degrees and height in "
            "metres, with decimal points, like 30.5,114.3,50"
        )
    return Place(
        values.number("the latitude", parts[0], -90, 90),
        values.number("the longitude", parts[1], -180, 180),
        values.number("the height", parts[2], -1000, 10_000_000),
    )
