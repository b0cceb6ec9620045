"""Writes trajectory files as loggers do, sharing no code with the product."""

from datetime import datetime, timedelta
from functools import reduce
from pathlib import Path

import numpy as np
import pymap3d
from gnuradio import gnsslab
from scipy.interpolate import RegularGridInterpolator

HOME = (30.0, 114.0, 50.0)
NOON = datetime(2025, 1, 31, 12)
UNIX_EPOCH, GPS_EPOCH = datetime(1970, 1, 1), datetime(1980, 1, 6)


def places(east, north, up=0.0, home=HOME):
    """Return [3, n] degrees and heights, for distances along the ground and a climb."""
    latitude, longitude, _ = pymap3d.enu2geodetic(east, north, 0 * east, *home)
    return np.array([latitude, longitude, home[2] + up + 0 * east])


def ecef(place):
    return np.array(pymap3d.geodetic2ecef(*place))


def sea_level_m(place):
    grid = np.load(Path(gnsslab.__file__).parent / "geometry/tables/egm96_half_degree.npz")
    axes = np.arange(361) / 2 - 90, np.arange(720) / 2 - 180
    return RegularGridInterpolator(axes, grid["undulation_cm"] / 100)(place[:2].T)


def above_sea(place):
    return np.array([*place[:2], place[2] - sea_level_m(place)])


def rows(time_s, place, start=NOON):
    for t, point in zip(time_s.tolist(), place.T.tolist(), strict=True):
        yield start + timedelta(seconds=t), *point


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
        altitude = f"{height_m - (separation_m or 0):.{1 if decimals < 8 else 3}f}"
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
    for now, latitude, longitude, height_m in rows(time_s, above_sea(place), start):
        now = now.isoformat(timespec="milliseconds")
        yield f'  <trkpt lat="{latitude:.9f}" lon="{longitude:.9f}">'
        yield f"    <ele>{height_m:.4f}</ele>\n    <time>{now}Z</time>\n  </trkpt>"
    yield "</trkseg></trk></gpx>"


def kml(time_s, place, start=NOON, as_placemarks=False):
    yield '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">'
    view = "<LookAt><gx:TimeStamp><when>2030-01-01T00:00:00Z</when></gx:TimeStamp></LookAt>"
    yield f"<Document><Placemark>{view}<Point><coordinates>1,2,3</coordinates></Point></Placemark>"
    points = [
        (f"<when>{now.isoformat()}Z</when>", f"{longitude:.9f} {latitude:.9f} {height_m:.4f}")
        for now, latitude, longitude, height_m in rows(time_s, above_sea(place), start)
    ]
    mode = "<altitudeMode>absolute</altitudeMode>"
    if as_placemarks:
        for when, where in points:
            point = f"<Point>{mode}<coordinates>{where.replace(' ', ',')}</coordinates></Point>"
            yield f"<Placemark><TimeStamp>{when}</TimeStamp>{view}{point}</Placemark>"
    else:
        yield f"<Placemark><gx:Track>{mode}"
        yield from (when for when, _ in points)
        yield from (f"<gx:coord>{where}</gx:coord>" for _, where in points)
        yield "</gx:Track></Placemark>"
    yield "</Document></kml>"


def since(epoch, now, leap_s=0):
    return (now - epoch).total_seconds() + leap_s


def sexagesimal(degrees):
    minutes, seconds = divmod(round(abs(degrees) * 3600, 5), 60)
    return int(minutes // 60), int(minutes % 60), seconds


def rtklib(time_s, place, start=NOON, scale="GPST", weeks=False, form="deg", joint=" "):
    """`form` is deg, dms, ecef or geoid. Times are right from 2017."""
    datum = "geodetic" if form == "geoid" else "ellipsoidal"
    unit = "(d'\")" if form == "dms" else "(deg)"
    names = [f"latitude{unit}", f"longitude{unit}", "height(m)"]
    if form == "ecef":
        names, place = [f"{axis}-ecef(m)" for axis in "xyz"], ecef(place)
    yield from ("% program   : RTKPOST", "% obs start : 2030/01/01 00:00:00.0 GPST", "%")
    yield f"% (lat/lon/height=WGS84/{datum},Q=1:fix,2:float,ns=# of satellites)"
    yield joint.join([f"%  {scale:20}", *names, "  Q", " ns", " sdn(m)", " age(s)", " ratio"])
    for now, *point in rows(time_s, above_sea(place) if form == "geoid" else place, start):
        now += timedelta(seconds=18 * (scale == "GPST"))
        week, tow_s = divmod(since(GPS_EPOCH, now), 604_800)
        time = f"{week:4.0f}{joint}{tow_s:10.3f}" if weeks else f"{now:%Y/%m/%d %H:%M:%S.%f}"[:-3]
        cells = [
            f"{value:14.{4 if form == 'ecef' or n == 2 else 9}f}" for n, value in enumerate(point)
        ]
        for n in range(2 * (form == "dms")):
            whole, minutes, seconds = sexagesimal(point[n])
            cells[n] = joint.join(
                [f"{'-' * (point[n] < 0)}{whole}", f"{minutes:02}", f"{seconds:08.5f}"]
            )
        yield joint.join([time, *cells, "  1", "  9", "  0.0100", "  0.00", "   9.9"])


def gnss_logger(time_s, place, start=NOON):
    yield from ("# Version: v3.0.5.6", "# Raw,utcTimeMillis,TimeNanos,Svid", "#")
    yield "# Fix,Provider,LatitudeDegrees,LongitudeDegrees,AltitudeMeters,SpeedMps,UnixTimeMillis"
    yield f"NMEA,{sentence('GPGGA,120000.00,0100.0,N,00100.0,E,1,09,0.9,5,M,0,M,,')},0"
    for now, latitude, longitude, height_m in rows(time_s, place, start):
        ms = round(1000 * since(UNIX_EPOCH, now))
        yield f"Fix,NLP,{latitude + 0.01:.4f},{longitude:.4f},,,{ms - 7}"
        yield f"Fix,GPS,{latitude:.9f},{longitude:.9f},{height_m:.4f},30.0,{ms}"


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
