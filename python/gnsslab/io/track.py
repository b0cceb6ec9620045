"""Writes the antenna's true track as CSV or NMEA, a piece at a time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from functools import reduce
from itertools import chain
from operator import xor
from pathlib import Path

import numpy as np
import pymap3d

from ..core.arrays import Floats
from ..core.errors import writing_to
from ..core.timescales import LEAP_MIDNIGHTS_S, calendar_time, leap_seconds
from ..geometry.geoid import undulation_m
from ..geometry.motion import geodetic

# Seconds after the start [n], ECEF position in m [3, n] and ECEF velocity in m/s [3, n].
Piece = tuple[Floats, Floats, Floats]

_CSV_HEADER = "time_s,utc,latitude_deg,longitude_deg,height_m,x_m,y_m,z_m,vx_m_s,vy_m_s,vz_m_s\n"
_KNOT_M_S = 1852 / 3600


def write_track_csv(
    path: Path,
    start: Fraction,
    pieces: Iterable[Piece],
    leap_midnights_s: Sequence[int] = LEAP_MIDNIGHTS_S,
) -> None:
    """Write a row for each point. `start` is the BDT from which the pieces' times count."""

    def rows(time_s: Floats, ecef: Floats, velocity: Floats) -> Iterator[str]:
        table = np.vstack([time_s, *geodetic(ecef), ecef, velocity]).T.tolist()
        for after_s, latitude, longitude, *metric in table:
            minute, seconds = _utc(start, after_s, 9, leap_midnights_s)
            yield (
                f"{after_s:.9f},{minute:%Y-%m-%dT%H:%M}:{seconds}Z,{latitude:.10f},"
                f"{longitude:.10f},{','.join(f'{value:.5f}' for value in metric)}\n"
            )

    _write(path, chain([_CSV_HEADER], (row for piece in pieces for row in rows(*piece))))


def write_track_nmea(
    path: Path,
    start: Fraction,
    pieces: Iterable[Piece],
    leap_midnights_s: Sequence[int] = LEAP_MIDNIGHTS_S,
) -> None:
    """Write GGA and RMC for each point, with altitude above sea level, as a receiver does."""

    def sentences(time_s: Floats, ecef: Floats, velocity: Floats) -> Iterator[str]:
        place = geodetic(ecef)
        east, north, _ = pymap3d.ecef2enuv(*velocity, *place[:2])
        table = np.vstack(
            [time_s, *place, undulation_m(*place[:2]).round(2), east, north]
        ).T.tolist()
        for after_s, latitude, longitude, height_m, separation_m, east, north in table:
            minute, seconds = _utc(start, after_s, 6, leap_midnights_s)
            clock = f"{minute:%H%M}{seconds}"
            where = f"{_angle(latitude, 2, 'NS')},{_angle(longitude, 3, 'EW')}"
            knots = round(math.hypot(east, north) / _KNOT_M_S, 3)
            course = round(math.degrees(math.atan2(east, north)), 2) % 360 if knots else 0
            heights = f"{height_m - separation_m:.3f},M,{separation_m:.2f},M"
            # Satellites and HDOP are nominal: some readers lose their place at an empty field.
            yield _sentence(f"GNGGA,{clock},{where},1,12,1.0,{heights},,")
            yield _sentence(f"GNRMC,{clock},A,{where},{knots:.3f},{course:.2f},{minute:%d%m%y},,,A")

    _write(path, (line for piece in pieces for line in sentences(*piece)))


def _utc(
    start: Fraction, after_s: float, decimals: int, leap_midnights_s: Sequence[int]
) -> tuple[datetime, str]:
    """Return the minute, and its seconds as text, which reach 60 in a leap second."""
    whole_s, fraction = divmod(round((start + Fraction(after_s)) * 10**decimals), 10**decimals)
    leaps = leap_seconds(whole_s, leap_midnights_s)
    in_leap = leap_seconds(whole_s + 1, leap_midnights_s) - leaps
    minutes, second = divmod(whole_s - leaps - in_leap, 60)
    digits = f"{fraction:0{decimals}d}".rstrip("0").ljust(2, "0")
    return calendar_time(60 * minutes), f"{second + in_leap:02d}.{digits}"


def _angle(degrees: float, width: int, sides: str) -> str:
    whole, minutes_e7 = divmod(round(abs(degrees) * 60e7), 60 * 10**7)
    return f"{whole:0{width}d}{minutes_e7 / 1e7:010.7f},{sides[degrees < 0]}"


def _sentence(body: str) -> str:
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def _write(path: Path, lines: Iterable[str]) -> None:
    with writing_to(path), path.open("w", encoding="ascii", newline="") as file:
        file.writelines(lines)
