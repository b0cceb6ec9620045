"""The vehicle, and the motion of each output's antenna."""

import math
from pathlib import Path

import numpy as np

from ..core.errors import InputError, log
from ..geometry import attitude
from ..geometry.live_antenna import LiveAntenna
from ..geometry.live_motion import LiveMotion
from ..geometry.motion import Motion, Place, Standing
from ..io.attitude import read_attitude
from .control import VehicleState
from .route import parse_motion
from .settings import ScenarioSettings

_SAME_LENGTH_S = 0.01


class Antennas:
    def __init__(self, settings: ScenarioSettings) -> None:
        self._settings = settings
        self.vehicle = parse_motion(settings.trajectory, settings.position, settings.layout)
        self.duration_s, self.ending = self.vehicle.duration_s, "the trajectory"
        self.live_vehicle = self.vehicle if isinstance(self.vehicle, LiveMotion) else None
        # The latest, if live.
        self._angles = np.radians(settings.attitude_deg or [0, 0, 0])[:, None]
        self._follows_velocity = not settings.attitude_deg
        self._attitude: attitude.Attitude | None = None
        antennas = dict.fromkeys(output.antenna for output in settings.outputs)
        motions = {antenna: self._motion(*antenna) for antenna in antennas}
        self._by_output = {output.name: motions[output.antenna] for output in settings.outputs}
        self._live_arms = [one for one in motions.values() if isinstance(one, LiveAntenna)]
        for place, state in sorted(enumerate(settings.states, 1), key=lambda s: s[1].known_from_s):
            try:
                self.follow(state, state.known_from_s)
            except InputError as error:
                raise InputError(f"entry {place} of states: {error}") from None

    def of(self, output: str | None) -> Motion:
        """Outputs that share an antenna get the same object."""
        return self.vehicle if output is None else self._by_output[output]

    def follow(self, state: VehicleState, now_s: float) -> None:
        """Take a live state, or raise InputError and change nothing."""
        assert self.live_vehicle
        in_ecef = state.in_ecef()
        self.live_vehicle.add(in_ecef, now_s)
        if state.attitude_deg:
            self._angles, self._follows_velocity = np.radians(state.attitude_deg)[:, None], False
        elif self._follows_velocity and self._live_arms:
            angles, speed = attitude.along(in_ecef.position_m, in_ecef.velocity_m_s)
            self._angles = angles if speed > attitude.SLOWEST_M_S else self._angles
        for antenna in self._live_arms:
            antenna.turn(in_ecef, self._angles, now_s)

    def forget_before(self, time_s: float) -> None:
        assert self.live_vehicle
        self.live_vehicle.forget_before(time_s)
        for antenna in self._live_arms:
            antenna.forget_before(time_s)

    def _motion(self, arm_m: tuple[float, ...], position: tuple[float, ...]) -> Motion:
        if position:
            return Standing(Place(*position))
        if not arm_m:
            return self.vehicle
        if self.live_vehicle:
            if self._settings.attitude_file:
                raise InputError("a live vehicle takes its attitude in its states, and not a file")
            return LiveAntenna(self.live_vehicle, self._angles, arm_m)
        self._attitude = self._attitude or self._planned_attitude()
        return attitude.OnLeverArm(self.vehicle, self._attitude, arm_m)

    def _attitude_from(self, path: Path) -> attitude.Attitude:
        """Like a trajectory, the file ends the run."""
        time_s, angles = read_attitude(path)
        if 0 < time_s[-1] < self.duration_s - _SAME_LENGTH_S:
            if not (math.isinf(self.duration_s) or self._settings.duration_s):
                log.warning("the attitude file ends the run after %.10g s", time_s[-1])
            self.duration_s, self.ending = float(time_s[-1]), "the attitude file"
        return attitude.through_points(time_s, angles)

    def _planned_attitude(self) -> attitude.Attitude:
        settings = self._settings
        if settings.attitude_deg:
            return attitude.fixed(settings.attitude_deg)
        if settings.attitude_file:
            return self._attitude_from(settings.attitude_file)
        if math.isinf(self.vehicle.duration_s):
            shape = settings.trajectory if isinstance(settings.trajectory, dict) else {}
            is_shape = "shape" in shape
            return attitude.along_shape(
                self.vehicle, shape.get("heading_deg", 0) if is_shape else 0
            )
        followed = attitude.along_log(self.vehicle)
        if not followed:
            log.warning(
                "the vehicle never reaches %g m/s, so it faces north; give its attitude",
                attitude.SLOWEST_M_S,
            )
        return followed or attitude.fixed([0, 0, 0])
