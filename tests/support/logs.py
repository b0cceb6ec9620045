"""Runs without samples, and receivers' logs of them with known errors, made from the equations."""

import json
from datetime import datetime, timedelta
from functools import reduce
from operator import xor

import numpy as np
import pymap3d
from gnuradio import gnsslab

from .commands import metadata
from .orbits import local_axes

PLACE = (48.0, 11.5, 560.0)
GEOID_M = 45.7  # EGM96 there, to a few decimetres
START = datetime(2025, 1, 1, 0, 10)  # UTC, which GPS time is 18 s ahead of
SPEED_M_S, RADIUS_M = 30, 500


def make_run(name, duration_s=100, stopped_s=None, **settings):
    """Leave the metadata of a circle, as a run that kept no samples does."""
    circle = {"shape": "circle", "speed_m_s": SPEED_M_S, "radius_m": RADIUS_M}
    usual = {"signals": "L1CA", "samp_rate": 2.6e6, "start": START, "position": PLACE}
    settings = usual | {"trajectory": circle, "backend": "cpu"} | settings
    gnsslab.simulate(output=name, duration_s=1e-3, **settings)
    name.with_suffix(".sigmf-data").unlink()
    described = metadata(name)
    described["global"]["gnsslab:scenario"]["duration_s"] = duration_s
    described["global"]["gnsslab:ineffective"] = []  # in so short a run, every condition was
    described["global"]["gnsslab:data_bytes"] = 8 * round(
        (stopped_s or duration_s) * settings["samp_rate"]
    )
    name.with_suffix(".sigmf-meta").write_text(json.dumps(described))
    return name


def fixes(time_s, error_m=(0, 0, 0), late_s=0.0):
    """Return ECEF [n, 3] on the circle `late_s` before, plus errors east, north and up."""
    angle = SPEED_M_S / RADIUS_M * (np.asarray(time_s, float) - late_s)
    origin, axes = local_axes(PLACE)
    local = RADIUS_M * np.c_[1 - np.cos(angle), np.sin(angle), 0 * angle]
    return origin + (local + error_m) @ axes


def _points(time_s, ecef, start):
    places = np.transpose(pymap3d.ecef2geodetic(*ecef.T)).reshape(-1, 3)
    return [
        (start + timedelta(seconds=float(after_s)), *place)
        for after_s, place in zip(time_s, places, strict=True)
    ]


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def nmea(time_s, ecef, speed_m_s=SPEED_M_S, start=START, quality=1, kinds="GGA RMC"):
    text = ""
    for time, latitude, longitude, height in _points(time_s, ecef, start):
        clock = f"{time:%H%M%S.%f}"[:-3]
        where = ",".join(
            f"{int(angle):0{width}d}{angle % 1 * 60:010.7f},{side}"
            for angle, width, side in ((latitude, 2, "N"), (longitude, 3, "E"))
        )
        bodies = {
            "GGA": f"{where},{quality},08,1.0,{height - 47:.3f},M,47.0,M,,",
            "RMC": f"A,{where},{speed_m_s * 3600 / 1852:.4f},0,{time:%d%m%y},,,"
            + "AE"[quality == 6],
        }
        text += "".join(sentence(f"GP{kind},{clock},{bodies[kind]}") for kind in kinds.split())
    return text


def rtklib(time_s, ecef, start=START):
    head = "%  GPST                  latitude(deg) longitude(deg)  height(m)   Q  ns\n"
    return head + "".join(
        f"{time:%Y/%m/%d %H:%M:%S.%f}"[:-3] + f" {a:14.9f} {b:14.9f} {h:10.4f}   5   8\n"
        for time, a, b, h in _points(time_s, ecef, start + timedelta(seconds=18))
    )


def gpx(time_s, ecef, geoid="<geoidheight>47</geoidheight>", below_m=47):
    points = "".join(
        f'<trkpt lat="{a:.9f}" lon="{b:.9f}"><ele>{h - below_m:.3f}</ele>'
        f"<time>{time.isoformat()}Z</time>{geoid}</trkpt>\n"
        for time, a, b, h in _points(time_s, ecef, START)
    )
    return f'<?xml version="1.0"?>\n<gpx><trk><trkseg>\n{points}</trkseg></trk></gpx>\n'


def table(time_s, ecef, column="time_s", first_s=0):
    rows = (f"{first_s + t:.3f},{x:.4f},{y:.4f},{z:.4f}\n" for t, (x, y, z) in zip(time_s, ecef))  # noqa: B905
    return f"{column},x_m,y_m,z_m\n" + "".join(rows)
