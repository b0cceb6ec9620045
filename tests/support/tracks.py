"""Writes trajectory files as loggers do, sharing no code with the product."""

from datetime import datetime, timedelta
from functools import reduce

import numpy as np
import pymap3d

HOME = (30.0, 114.0, 50.0)
NOON = datetime(2025, 1, 31, 12)


def places(east, north, up=0.0, home=HOME):
    """Return [3, n] degrees and heights, for distances along the ground and a climb."""
    latitude, longitude, _ = pymap3d.enu2geodetic(east, north, 0 * east, *home)
    return np.array([latitude, longitude, home[2] + up + 0 * east])


def ecef(place):
    return np.array(pymap3d.geodetic2ecef(*place))


def sentence(body):
    return f"${body}*{reduce(lambda total, c: total ^ c, body.encode(), 0):02X}"


def nmea(time_s, place, start=NOON, decimals=4, talker="GP", separation_m=-13.4, kinds="GGA RMC"):
    def angle(value, width, sides):
        whole, minutes = divmod(round(abs(value) * 60 * 10**decimals), 60 * 10**decimals)
        digits = f"{minutes / 10**decimals:0{decimals + 3}.{decimals}f}"
        return f"{whole:0{width}d}{digits},{sides[value < 0]}"

    for t, (latitude, longitude, height_m) in zip(time_s.tolist(), place.T.tolist(), strict=True):
        now = start + timedelta(seconds=round(t, 2))
        clock = f"{now:%H%M%S.%f}"[:9]
        where = f"{angle(latitude, 2, 'NS')},{angle(longitude, 3, 'EW')}"
        altitude = f"{height_m - separation_m:.1f}"
        bodies = {
            "GGA": f"{clock},{where},1,09,0.9,{altitude},M,{separation_m},M,,",
            "GNS": f"{clock},{where},AN,09,0.9,{altitude},{separation_m},,",
            "RMC": f"{clock},A,{where},58.3,45.0,{now:%d%m%y},,,A",
            "GLL": f"{where},{clock},A,A",
            "ZDA": f"{clock},{now:%d,%m,%Y},00,00",
        }
        yield from (sentence(f"{talker}{kind},{bodies[kind]}") for kind in kinds.split())


def gpx(time_s, place, start=NOON):
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<gpx version="1.1" creator="test" xmlns="http://www.topografix.com/GPX/1/1">'
    yield "<metadata><time>2030-01-01T00:00:00Z</time></metadata><trk><trkseg>"
    for t, (latitude, longitude, height_m) in zip(time_s.tolist(), place.T.tolist(), strict=True):
        now = (start + timedelta(seconds=t)).isoformat(timespec="milliseconds")
        yield f'  <trkpt lat="{latitude:.9f}" lon="{longitude:.9f}">'
        yield f"    <ele>{height_m:.4f}</ele>\n    <time>{now}Z</time>\n  </trkpt>"
    yield "</trkseg></trk></gpx>"


def table(time_s, place, start=None):
    yield "time,latitude_deg,longitude_deg,height_m"
    for t, (latitude, longitude, height_m) in zip(time_s.tolist(), place.T.tolist(), strict=True):
        time = (start + timedelta(seconds=t)).isoformat() if start else f"{t:.4f}"
        yield f"{time},{latitude:.9f},{longitude:.9f},{height_m:.4f}"


def headerless(time_s, place):
    for t, (x, y, z) in zip(time_s.tolist(), ecef(place).T.tolist(), strict=True):
        yield f"{t:5.1f},{x:12.3f},{y:12.3f},{z:12.3f}"


def save(path, lines):
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path
