"""What a run takes while it goes on: commands, and a vehicle's states."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymap3d

from ..core import values
from ..core.errors import InputError
from ..core.settings import (
    REQUIRED,
    Number,
    OptionalNumber,
    OptionalWhole,
    Setting,
    as_given,
    flag,
    number,
    whole,
)
from ..geometry.live_motion import (
    BEFORE_THE_RUN,
    TOP_ACCELERATION_M_S2,
    TOP_SPEED_M_S,
    LiveMotion,
    State,
)
from ..signals.signal import CN0_RANGE_DBHZ
from .conditions import CENTURY_S, Entry, Ramp, Switch
from .route import HEIGHT_RANGE_M, parse_position

Vector = Setting[Sequence[float] | None, list[float] | None]

# From the centre: the lowest height at a pole, and the greatest on the equator.
_RADIUS_RANGE_M = 6_356_752 + HEIGHT_RANGE_M[0], 6_378_137 + HEIGHT_RANGE_M[1]


def _id() -> Setting[object, object]:
    return Setting(None, "Comes back in the answer.", as_given, store=None)


class Command(Ramp):
    cn0_dbhz: OptionalNumber = number(None, "The new level.", "dB-Hz", *CN0_RANGE_DBHZ)
    mute: Switch = flag(None, "Silence the signals, or bring them back.")
    echoes_on: Switch = flag(None, "Switch their echoes.")
    sample: OptionalWhole = whole(None, "When it acts.", 0, 2**61, unset="as soon as it can")
    time_s: OptionalNumber = number(None, "When it acts, in place of sample.", "s", 0, CENTURY_S)
    id: Setting[object, object] = _id()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sample is not None and self.time_s is not None:
            raise InputError("it has both sample and time_s; give one")
        if self.ramp_s and self.cn0_dbhz is None:
            raise InputError("ramp_s goes only with cn0_dbhz")
        if self.cn0_dbhz is None and self.mute is None and self.echoes_on is None:
            raise InputError("it changes nothing; give cn0_dbhz, mute or echoes_on")


def _vector(help: str, unit: str, low: float, high: float, default: Any = None) -> Vector:
    """Describe three numbers, whose length is limited."""

    def parse(name: str, given: Any) -> list[float] | None:
        if given is None:
            return None
        parts = [values.number(name, part) for part in values.items(given)]
        if len(parts) != 3:
            raise InputError(f"{name} has {len(parts)} numbers; give three")
        if not low <= (size := math.hypot(*parts)) <= high:
            raise InputError(f"{name} has a length of {size:.3g}; keep from {low:g} to {high:g}")
        return parts

    return Setting(default, help, parse, unit=unit)


class VehicleState(Entry):
    time_s: Number = number(REQUIRED, "Since the scenario's start.", "s", -CENTURY_S, CENTURY_S)
    ecef_m: Vector = _vector("Where the antenna is.", "m", *_RADIUS_RANGE_M)
    position: Vector = Setting(
        None,
        "In place of ecef_m: latitude and longitude in degrees, and metres above the ellipsoid.",
        lambda name, value: None if value is None else list(parse_position(name, value)),
    )
    velocity_m_s: Vector = _vector(
        "In ECEF; or with position, east, north and up.", "m/s", 0, TOP_SPEED_M_S, REQUIRED
    )
    acceleration_m_s2: Vector = _vector("On the same axes.", "m/s^2", 0, TOP_ACCELERATION_M_S2)
    attitude_deg: Vector = _vector(
        "Heading, pitch and roll. No signal depends on it.", "deg", 0, 720
    )
    id: Setting[object, object] = _id()

    def __post_init__(self) -> None:
        if (self.ecef_m is None) == (self.position is None):
            raise InputError("it needs one of ecef_m and position")

    def in_ecef(self) -> State:
        def turned(vector: Any) -> Any:
            if vector and self.position:
                vector = pymap3d.enu2uvw(*vector, *self.position[:2])
            return vector and np.array(vector)

        place = np.array(self.ecef_m or pymap3d.geodetic2ecef(*self.position or ()))
        return State(self.time_s, place, turned(self.velocity_m_s), turned(self.acceleration_m_s2))


class StoredState(VehicleState):
    arrived_s: OptionalNumber = number(
        None, "From when it was known.", "s", -CENTURY_S, CENTURY_S, unset="before the run"
    )

    @property
    def known_from_s(self) -> float:
        return BEFORE_THE_RUN if self.arrived_s is None else self.arrived_s


def follow_stored(motion: LiveMotion, states: Sequence[StoredState]) -> None:
    for place, state in sorted(enumerate(states, 1), key=lambda one: one[1].known_from_s):
        try:
            motion.add(state.in_ecef(), state.known_from_s)
        except InputError as error:
            raise InputError(f"entry {place} of states: {error}") from None
