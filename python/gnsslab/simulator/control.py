"""What a run takes while it goes on: commands, and a vehicle's states."""

from typing import Any

import numpy as np
import pymap3d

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
    State,
)
from ..signals.signal import CN0_RANGE_DBHZ
from .conditions import CENTURY_S, Entry, Ramp, Switch, Vector, vector
from .route import HEIGHT_RANGE_M, optional_position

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


class VehicleState(Entry):
    time_s: Number = number(REQUIRED, "Since the scenario's start.", "s", -CENTURY_S, CENTURY_S)
    ecef_m: Vector = vector("Where the antenna is.", "m", *_RADIUS_RANGE_M)
    position: Vector = optional_position("In place of ecef_m")
    velocity_m_s: Vector = vector(
        "In ECEF; or with position, east, north and up.", "m/s", 0, TOP_SPEED_M_S, REQUIRED
    )
    acceleration_m_s2: Vector = vector("On the same axes.", "m/s^2", 0, TOP_ACCELERATION_M_S2)
    attitude_deg: Vector = vector(
        "Heading, pitch and roll, which turn the lever arms.", "deg", 0, 720
    )
    id: Setting[object, object] = _id()

    def __post_init__(self) -> None:
        if (self.ecef_m is None) == (self.position is None):
            raise InputError("it needs one of ecef_m and position")

    def in_ecef(self) -> State:
        def turned(parts: Any) -> Any:
            if parts and self.position:
                parts = pymap3d.enu2uvw(*parts, *self.position[:2])
            return parts and np.array(parts)

        place = np.array(self.ecef_m or pymap3d.geodetic2ecef(*self.position or ()))
        return State(self.time_s, place, turned(self.velocity_m_s), turned(self.acceleration_m_s2))


class StoredState(VehicleState):
    arrived_s: OptionalNumber = number(
        None, "From when it was known.", "s", -CENTURY_S, CENTURY_S, unset="before the run"
    )

    @property
    def known_from_s(self) -> float:
        return BEFORE_THE_RUN if self.arrived_s is None else self.arrived_s
