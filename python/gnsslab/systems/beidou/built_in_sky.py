"""The designed BDS-3 constellation, on circular orbits."""

import math
from dataclasses import dataclass, fields
from typing import Any

from ...core.tables import read_table
from ...core.timescales import WEEK_S
from ...geometry.constellation import circular_orbits
from ...geometry.ephemeris import Ephemeris
from .ephemeris import BeidouEphemeris, is_geo, turned_plane


@dataclass(frozen=True, kw_only=True)
class _Geo(BeidouEphemeris):
    """Its elements hold it still above its slot, about which an inclined plane makes it swing."""

    inclination_rad: float
    node_rad: float  # the longitude of that plane's node when BDT began

    def reissued_at(self, toe: int) -> Any:
        node = (self.node_rad - self.earth_rad_s * toe) % math.tau
        from_node = self.Omega0 + self.M0 - node
        inclined, still = (
            turned_plane(-self.tilt_rad, node, inclination, from_node)
            for inclination in (self.inclination_rad, 0)
        )
        turn, rise, advance = (a - b for a, b in zip(inclined, still, strict=True))
        own = {field.name: getattr(self, field.name) for field in fields(BeidouEphemeris)}
        own |= {"toe": toe, "toc": toe, "i0": self.i0 + rise, "M0": self.M0 + advance}
        own["Omega0"] += self.earth_rad_s * (toe % WEEK_S) + turn
        return BeidouEphemeris(**own)


def nominal_orbits(settings: Any) -> list[Ephemeris]:
    inclination_rad = math.radians(settings.geo_inclination_deg)
    return [
        # Nodes a third of a turn apart keep the three Dopplers apart.
        _Geo(**vars(one), inclination_rad=inclination_rad, node_rad=one.prn * math.tau / 3)
        if is_geo(one.prn)
        else one
        for one in circular_orbits(BeidouEphemeris, read_table(__file__, "bds3_nominal"))
    ]
