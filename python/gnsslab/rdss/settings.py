"""The burst source's settings."""

import math
import os
from pathlib import Path
from typing import Any

from ..core import values
from ..core.errors import InputError
from ..core.values import Number
from .burst_format import read_burst_format
from .frames import BurstFormat

SUBCARRIERS = (-1, 0, 1)
_TOTAL_DBFS = -15.0
_USUAL_BURSTS = 20


def fitting_subcarriers(burst_format: BurstFormat, samp_rate: float) -> tuple[int, ...]:
    """Return those whose band, three quarters of the chip rate either side, is sampled."""
    half_width = 0.75 * burst_format.chip_rate_hz
    spacing = burst_format.subcarrier_spacing_hz
    fitting = tuple(n for n in SUBCARRIERS if abs(n) * spacing + half_width <= samp_rate / 2)
    if not fitting or samp_rate > 1000 * burst_format.chip_rate_hz:
        raise InputError(
            f"samp_rate is {samp_rate:g}; for this chip rate give {2 * half_width:g} to "
            f"{1000 * burst_format.chip_rate_hz:g}"
        )
    return fitting


class Settings:
    """A value of None, or empty text, takes the default. docs/rdss.md describes each."""

    def __init__(
        self,
        *,
        samp_rate: Number = 25e6,
        center_freq: Number = 1615.68e6,
        burst_format: str | os.PathLike[str] | None = None,
        duration_s: Number | None = None,
        cn0_dbhz: Number = 55,
        noise: bool = True,
        noise_dbfs: Number | None = None,
        seed: int | str = 0,
        late: str = "send",
    ) -> None:
        self.samp_rate = values.number("samp_rate", samp_rate, 1e5, 1e9)
        self.center_freq = values.number("center_freq", center_freq, 0)
        self.burst_format = str(Path(burst_format).expanduser().resolve()) if burst_format else None
        self.duration_s = values.optional_number("duration_s", duration_s, 1 / self.samp_rate, 1e9)
        self.cn0_dbhz = values.number("cn0_dbhz", cn0_dbhz, -20, 150)
        self.noise = values.flag("noise", noise)
        usual = 1 + _USUAL_BURSTS * 10 ** (self.cn0_dbhz / 10) / self.samp_rate
        if noise_dbfs is None:
            noise_dbfs = round(_TOTAL_DBFS - 10 * math.log10(usual), 2)
        self.noise_dbfs = values.number("noise_dbfs", noise_dbfs, -200, 40)
        self.seed = values.whole_number("seed", seed, 0, 2**64 - 1)
        self.late = values.choice("late", late, ("send", "drop"))
        self.format = read_burst_format(burst_format)
        self.subcarriers = fitting_subcarriers(self.format, self.samp_rate)

    def resolved(self) -> dict[str, Any]:
        return {
            key: value for key, value in vars(self).items() if key not in ("format", "subcarriers")
        }
