"""What reaches the antenna in a constant interval: direct paths and echoes, with conditions."""

import math
from typing import Any, cast

import numpy as np

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.errors import InputError
from ..geometry.propagation import azimuth_elevation
from ..io.recording import TruthRow
from .geometry import Geometry
from .live_geometry import Displacement
from .scenario import Scenario
from .timeline import ConstantInterval

# The kernels have room for the chips of a signal that is compressed this much.
FASTEST_M_S = 90_000


class Rays:
    """Polynomials are [ray, segment, power], for the segments that the interval touches."""

    def __init__(
        self,
        scenario: Scenario,
        geometry: Geometry,
        interval: ConstantInterval,
        moved: Displacement | None = None,
    ) -> None:
        self._scenario, self.geometry, self._moved = scenario, geometry, moved
        self.first_sample = max(interval.first_sample, geometry.first_sample)
        self.end_sample = int(min(interval.end_sample, geometry.end_sample))
        if moved:
            self.first_sample = max(self.first_sample, moved.first_sample)
            self.end_sample = min(self.end_sample, moved.end_sample)
        size = geometry.segment_samples
        self.segments = np.arange(
            (self.first_sample - geometry.first_sample) // size,
            (self.end_sample - 1 - geometry.first_sample) // size + 1,
        )
        self.starts = geometry.first_sample + self.segments * size

        self._choose(interval)
        links = geometry.link_indices[self.rows]
        self.carrier_hz = np.array([one.signal.carrier_hz for one in geometry.links])[self.rows]
        self.code_m, self.carrier_m = self._of(geometry.code_m), self._of(geometry.carrier_m)
        self.cn0_dbhz = self._of(geometry.gain_db)
        slope = interval.state.slope(self.first_sample)[links, None]
        to_go = self.starts - interval.state.ramp_end[links, None]
        self.cn0_dbhz[..., 0] += interval.state.final_dbhz[links, None] + slope * to_go
        self.cn0_dbhz[..., 1] += slope

        for error, selected in interval.range_errors:
            line = self._line(error.from_s, error.step_m, error.rate_m_s)
            self.code_m[selected[links], :, :2] += line
            if not error.code_only:
                self.carrier_m[selected[links], :, :2] += line
        for number, echo, _ in interval.echoes:
            mine = self.paths == number
            cycles = self._line(echo.from_s, echo.phase_rad / math.tau, echo.doppler_hz)
            self.code_m[mine, :, 0] += echo.delay_m
            self.carrier_m[mine, :, :2] -= cycles * (LIGHT_M_S / self.carrier_hz[mine, None, None])
            self.cn0_dbhz[mine, :, 0] += echo.gain_db
        self.too_fast = self._first_too_fast()
        if moved:  # after that check, which takes a cubic to hold for its whole segment
            self.code_m[:, 0] += moved.range_m[self.rows]
            self.carrier_m[:, 0] += moved.range_m[self.rows]

    def _choose(self, interval: ConstantInterval) -> None:
        """Find each ray's row of the geometry, its path's number, and when it is on."""
        geometry, links = self.geometry, self.geometry.link_indices
        sounding = ~interval.silent[links, None]
        on_air = geometry.on_air[:, self.segments] & sounding
        numbers = np.array([0, *(number for number, _, _ in interval.echoes)])
        on = np.stack(
            [
                geometry.in_sight[:, self.segments] & sounding,
                *(on_air & selected[links, None] for _, _, selected in interval.echoes),
            ],
            axis=1,
        )
        self.rows, columns = np.nonzero(on.any(axis=2))
        self.paths, self.on = numbers[columns], on[self.rows, columns]

    def _of(self, polynomials: Floats) -> Floats:
        return polynomials[self.rows[:, None], self.segments]

    def _line(self, from_s: float, value: float, rate: float) -> Floats:
        samp_rate = self._scenario.settings.samp_rate
        since_s = (self.starts - self._scenario.sample_at(from_s)) / samp_rate
        return np.stack(np.broadcast_arrays(value + rate * since_s, rate / samp_rate), axis=-1)

    def _first_too_fast(self) -> float:
        size = float(self.geometry.segment_samples)
        per_sample = np.abs(self.code_m[..., 1:]) @ (np.arange(1, 4) * size ** np.arange(3))
        steady = per_sample * self._scenario.settings.samp_rate <= FASTEST_M_S
        return min(self.starts[(self.on & ~steady).any(axis=0)].tolist(), default=math.inf)

    def check_speed(self, end_sample: int) -> None:
        """Refuse to reach a sample at which a range changes faster than the kernels can follow."""
        if end_sample > self.too_fast:
            raise InputError(
                f"{self.too_fast / self._scenario.settings.samp_rate:.1f} s after the start a "
                f"range changes by more than {FASTEST_M_S // 1000} km/s; look for a jump in the "
                "trajectory, or lower the Doppler and its rate"
            )

    def truth(self, sample: int) -> list[TruthRow]:
        """Return a row for each ray that is on, from the polynomials that the kernels follow."""
        geometry, samp_rate = self.geometry, self._scenario.settings.samp_rate
        segment, within = divmod(sample - int(self.starts[0]), geometry.segment_samples)
        on = self.on[:, segment]
        ours, direct = (on, segment), (self.rows[on], self.segments[segment])

        def at(polynomials: Floats) -> Any:
            value = polynomials[..., -1]
            for power in reversed(range(polynomials.shape[-1] - 1)):
                value = polynomials[..., power] + value * within
            return value

        per_m = self.carrier_hz[on] / LIGHT_M_S
        azimuth, elevation = np.degrees(
            azimuth_elevation(at(geometry.direction[:, direct[0], direct[1]]))
        )
        columns = {
            "pseudorange_m": at(self.code_m[ours]),
            "carrier_cycles": at(self.carrier_m[ours]) * per_m,
            "doppler_hz": -at(self.carrier_m[ours][:, 1:] * (1, 2, 3)) * per_m * samp_rate,
            "cn0_dbhz": at(self.cn0_dbhz[ours]),
            "azimuth_deg": azimuth,
            "elevation_deg": elevation,
            "ionosphere_m": at(geometry.ionosphere_m[direct]),
            "troposphere_m": at(geometry.troposphere_m[direct]),
            "path": self.paths[on],
        }
        if self._moved:
            columns["troposphere_m"] += at(self._moved.troposphere_m[direct[0]])
        epoch = {"time_s": sample / samp_rate, "sample": sample - self._scenario.first_sample}
        links = [geometry.links[row] for row in direct[0]]
        rows: list[dict[str, Any]] = [
            epoch
            | {"satellite": link.satellite, "signal": link.signal.name}
            | dict(zip(columns, numbers, strict=True))
            for link, *numbers in zip(links, *(c.tolist() for c in columns.values()), strict=True)
        ]
        bdt_s, messages = float(self._scenario.time_of(sample)), self._scenario.messages
        for row, link in zip(rows, links, strict=True):
            row["message"] = messages.truth(link, bdt_s - row["pseudorange_m"] / LIGHT_M_S)
        return cast(list[TruthRow], rows)
