"""Sea level: EGM96, from NGA's public-domain grid, at every half degree."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import map_coordinates

from ..core.arrays import Floats

_STEP_DEG = 0.5


def undulation_m(latitude_deg: Floats, longitude_deg: Floats) -> Floats:
    """Return the height of sea level above the ellipsoid, within 0.13 m RMS of the full model."""
    place = np.array([latitude_deg + 90, (longitude_deg + 180) % 360]) / _STEP_DEG
    return map_coordinates(_grid_m(), place, order=1, mode="nearest")


@cache
def _grid_m() -> Floats:
    """Return rows from the south pole, and columns from 180 degrees west to 180 east."""
    with np.load(Path(__file__).parent / "tables" / "egm96_half_degree.npz") as file:
        return np.pad(file["undulation_cm"] / 100, ((0, 0), (0, 1)), "wrap")
