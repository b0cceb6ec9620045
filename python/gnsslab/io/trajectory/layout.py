"""The columns that a table of points may have, and what the user can state about it."""

from typing import NamedTuple

from ..columns import ANGLE_UNITS, TIME_UNITS, Quantity, Stated, Vocabulary

SEA_LEVEL = "msl|amsl|asl|sea|orthometric|geoid|egm96"
ELLIPSOID = "hae|ellipsoid|ellipsoidal|ell|wgs84"
IN_WEEK = "tow|itow|sow|gms"
SCALES = "utc|gmt|gps|gpst|bdt"
EPOCHS = {"unix": "1970-01-01", "gps": "1980-01-06 GPST", "spreadsheet": "1899-12-30"}

_SOURCE = "gps|gnss|osd|field|pos|position|location|in"
_SPELLING = f"{SCALES}|local|yy|dd|mm|hh|ss|sss|iso|8601"
_TIMES = f"t|time|stamp|elapsed|unix|epoch|utc|gpst|bdt|sec|secs|second|seconds|millis|{IN_WEEK}"
_HEIGHTS = "h|hgt|hae|height|alt|altitude|ele|elev|elevation|msl|amsl"
_SIDE = "s|w|sign|min|minutes|hem|hemi|dir|direction|ref|indicator|gps"
_ANGLES = ANGLE_UNITS | {"e7": 1e-7, "ddmm|dddmm": 1}
_LENGTHS = {"m|meter|meters|metre|metres": 1, "km": 1e3, "cm": 0.01, "mm": 1e-3, "ft|feet": 0.3048}
_SPEEDS = {"s|mps": 1, "h|kmh|kph": 1 / 3.6, "kn|kt|knots": 1852 / 3600, "mph": 0.44704}
POINT_COLUMNS = Vocabulary(
    {
        "week": Quantity("week|gwk|wn|gpsw", f"{SCALES}|number"),
        "date": Quantity("date|day", _SPELLING),
        "time": Quantity(_TIMES, f"{_SPELLING}|{_SOURCE}|date|since|of|week|fly|boot", TIME_UNITS),
        "fraction": Quantity("ms|msec|millisecond|nsec|nsecs|nanosec", "", TIME_UNITS),
        "hour": Quantity("hour", SCALES),
        "zone": Quantity("zone|tz|timescale|timesystem", "time"),
        "latitude": Quantity("lat|latitude", f"{_SOURCE}|wgs84|north", _ANGLES),
        "longitude": Quantity("lon|long|lng|longitude", f"{_SOURCE}|wgs84|east", _ANGLES),
        "hemisphere": Quantity("hemisphere|ns|ew|n|e|lat|latitude|lon|longitude", _SIDE),
        "geoid": Quantity("geoid|undulation", "height|sep|separation", _LENGTHS),
        "height": Quantity(_HEIGHTS, f"{_SOURCE}|{SEA_LEVEL}|{ELLIPSOID}|above|level", _LENGTHS),
        **{axis: Quantity(axis, "ecef|pos", _LENGTHS) for axis in "xyz"},
        "speed": Quantity("speed|spd|sog", f"{_SOURCE}|ground|m|km", _SPEEDS),
        **{part: Quantity(part, "m", _SPEEDS) for part in ("ve", "vn")},
        "fix": Quantity("fix|valid", "type"),
    },
    [{"latitude", "longitude"}, set("xyz")],
    "trajectory_columns",
    "time_s=1,latitude_deg=2,longitude_deg=3,height_m=4",
)


class LoggedRun(NamedTuple):
    """The run that a receiver under test logged. Its wrong fixes are kept, and estimates not."""

    start_s: int  # BDT, which dates times of day and of the week
    leap_midnights_s: tuple[int, ...]


class Layout(NamedTuple):
    columns: Stated | None = None
    time_scale: str | None = None  # UTC, GPST, BDT, or a time zone like +08:00
    epoch: str | None = None  # a date and time, or one of EPOCHS
    run: LoggedRun | None = None
