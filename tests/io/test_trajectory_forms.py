"""Random drives, written as loggers, phones and drones write them, and read back or refused."""

import json
import random
import zipfile
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.core.errors import InputError
from gnuradio.gnsslab.core.timescales import parse_time
from gnuradio.gnsslab.geometry.motion import geodetic
from gnuradio.gnsslab.io.trajectory import Layout, read_points, read_trajectory
from gnuradio.gnsslab.simulator.route import LayoutSettings

from support import commands, tracks
from support.tracks import GPS_EPOCH, UNIX_EPOCH, since


def random_drive(rng):
    """Any hemisphere, often across the equator, the meridian, midnight and the end of a week."""
    home = rng.choice([1e-4, rng.uniform(-80, 80)]), rng.choice([-1e-4, rng.uniform(-179, 179)])
    time_s = np.arange(30) * rng.choice([0.2, 1])
    east, north = (rng.choice([-1, 1]) * rng.uniform(5, 20) * time_s + time_s**2 / 9 for _ in "en")
    start = datetime(2018, 1, 6) + timedelta(weeks=rng.randrange(400))
    start += timedelta(seconds=rng.choice([86_380.25, 86_398, rng.randrange(600_000)]))
    return time_s, tracks.places(east, north, time_s / 3, (*home, rng.uniform(0, 3000))), start


@pytest.fixture
def read(tmp_path):
    def motion(lines, **stated):
        path = tracks.save(tmp_path / "t", [lines] if isinstance(lines, str) else lines)
        layout = LayoutSettings(**{f"trajectory_{key}": stated[key] for key in stated}).layout
        return read_trajectory(path, 77, layout)

    return motion


def assert_is(motion, time_s, place, start):
    assert motion.duration_s == pytest.approx(time_s[-1], abs=1e-3)
    assert (motion.start is None) == (start is None)
    assert not start or abs(motion.start - parse_time("", start)) < 1e-3
    assert np.linalg.norm(motion.ecef(time_s) - tracks.ecef(place), axis=0).max() < 0.01


def nmea_without_separation(time_s, place, start):
    return tracks.nmea(time_s, tracks.above_sea(place), start, 8, separation_m="")


LOGS = {
    "nmea": partial(tracks.nmea, decimals=8),
    "nmea without separation": nmea_without_separation,
    "gpx": tracks.gpx,
    "kml track": tracks.kml,
    "kml placemarks": partial(tracks.kml, as_placemarks=True),
    "gnss logger": tracks.gnss_logger,
}
LOGS |= {
    f"rtklib {form} {scale} {weeks=} {joint!r}": partial(
        tracks.rtklib, scale=scale, weeks=weeks, form=form, joint=joint
    )
    for form in ("deg", "dms", "ecef", "geoid")
    for weeks in (False, True)
    for scale, joint in (("GPST", " "), ("UTC", ","))
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_log_gives_its_drive(read, kind, caplog):
    for rng in map(random.Random, range(6)):
        drive = random_drive(rng)
        assert_is(read(LOGS[kind](*drive)), *drive)
    assert not caplog.text


def unix(now, per_s):
    return round(since(UNIX_EPOCH, now) * 1000) * per_s // 1000


def gps_week(now, per_s=1):
    week, tow_s = divmod(since(GPS_EPOCH, now, 18), 604_800)
    return f"{week:.0f},{tow_s * per_s:.3f}"


def shifted(now, **by):
    return now + timedelta(**by)


# Each: the header, a row's cells for its moment and elapsed time, and what the user must state.
DATED = [
    ("UnixTimeMillis", lambda now, t: unix(now, 1000), {}),
    ("UNIXTIMEMILLIS", lambda now, t: unix(now, 1000), {}),
    ("timestamp", lambda now, t: unix(now, 10**9), {}),
    ("timestamp,time_utc_usec", lambda now, t: f"{45e6 + t * 1e6:.0f},{unix(now, 10**6)}", {}),
    ("millisSinceGpsEpoch", lambda now, t: round(1000 * since(GPS_EPOCH, now, 18)), {}),
    ("GPS week,GPS TOW (s)", lambda now, t: gps_week(now), {}),
    ("TimeUS,GWk,GMS", lambda now, t: f"{t * 1e6:.0f},{gps_week(now, 1000)}", {}),
    ("time(millisecond),datetime(utc)", lambda now, t: f"{t * 1000:.0f},{now}", {}),
    ("time (GPST)", lambda now, t: shifted(now, seconds=18), {}),
    ("date (mm/dd/yyyy),time", lambda now, t: f"{now:%m/%d/%Y,%H:%M:%S.%f}", {}),
    ("DATE,TIME,MS", lambda now, t: f"{now:%Y/%m/%d,%H:%M:%S},{now.microsecond // 1000}", {}),
    ("LOCAL TIME,UTC TIME", lambda now, t: f"{shifted(now, hours=8)},{now}", {}),
    ("local time", lambda now, t: shifted(now, hours=-3.5), {"time_scale": "-03:30"}),
    ("time", lambda now, t: shifted(now, seconds=4), {"time_scale": "bdt"}),
    ("gps_time", lambda now, t: since(GPS_EPOCH, now, 18), {"epoch": "GPS"}),
    ("t", lambda now, t: since(datetime(2018, 1, 1), now), {"epoch": "2018-01-01"}),
    (
        "DATE,TIME",
        lambda now, t: f"{now:%y%m%d},{float(f'{now:%H%M%S.%f}'):.3f}",
        {"columns": "date_yymmdd=DATE,time_hhmmss=TIME"},
    ),
    (
        "Zeit",
        lambda now, t: since(datetime(1899, 12, 30), now) / 86_400,
        {"columns": {"time_days": "Zeit"}, "epoch": "spreadsheet"},
    ),
]
UNDATED = [
    ("TimeUS", lambda now, t: round(1.2e9 / 2 + t * 1e6), {}),
    ("OSD.flyTime [s]", lambda now, t: t, {}),
    ("time (min)", lambda now, t: t / 60, {}),
    ("tow", lambda now, t: gps_week(now).split(",")[1], {}),
    ("time", lambda now, t: f"{now:%H:%M:%S.%f}", {}),
    ("timestamp", lambda now, t: round(45e6 + t * 1e6), {"columns": "time_us=1"}),
]


def lettered(spelling):
    def cells(latitude, longitude):
        for value, sides in (latitude, "NS"), (longitude, "EW"):
            whole, minutes, seconds = tracks.sexagesimal(value)
            ddmm = 100 * whole + minutes + seconds / 60
            yield spelling.format(abs(value), whole, minutes, seconds, ddmm, side=sides[value < 0])

    return cells


ANGLES = [
    ("LatitudeDegrees,LongitudeDegrees", lambda *both: both),
    ("latDeg,lngDeg", lambda *both: both),
    ("lat (rad),lon (rad)", lambda *both: np.radians(both).tolist()),
    ("LATITUDE,N/S,LONGITUDE,E/W", lettered("{0:.9f},{side}")),
    ("lat,a,lon,b", lettered("{0:.9f},{side}")),
    ("lat_ddmm,lat_dir,lon_ddmm,lon_dir", lettered("{4:.8f},{side}")),
    ("Lat,Lng", lettered("{0:.9f}{side}")),
    ("OSD.latitude,OSD.longitude", lettered("{side} {1}°{2}'{3:.5f}")),
]
HEIGHTS = [
    ("heightAboveWgs84EllipsoidM", lambda above, sea: above),
    ("height (cm)", lambda above, sea: 100 * above),
    ("ele", lambda above, sea: above - sea),
    ("altitude_above_seaLevel(feet),height_sonar(feet)", lambda h, sea: f"{(h - sea) / 0.3048},3"),
    ("hMSL (mm)", lambda above, sea: 1000 * (above - sea)),
    ("alt,alt_ellipsoid", lambda above, sea: f"{above - 9},{above}"),
    ("alt,geoid", lambda above, sea: f"{above - 9},9"),
]


@pytest.mark.parametrize("form", DATED + UNDATED, ids=lambda form: form[0])
def test_a_table_gives_its_drive_in_any_units(read, form, caplog):
    times, time_cells, stated = form
    for seed, (angles, angle_cells) in enumerate(ANGLES):
        rng = random.Random(f"{times}{seed}")
        (heights, height_cells), (time_s, place, start) = rng.choice(HEIGHTS), random_drive(rng)
        lines = [f"{times},{angles},{heights},heading"]
        points = zip(
            time_s, tracks.rows(time_s, place, start), tracks.sea_level_m(place), strict=True
        )
        for t, (now, *where, height_m), sea_m in points:
            cells = time_cells(now, t), *angle_cells(*where), height_cells(height_m, sea_m), "S"
            lines.append(",".join(map(str, cells)))
        assert_is(read(lines, **stated), time_s, place, start if form in DATED else None)
    assert not caplog.text


def moving(header, *times):
    return [f"{header},lat,lon,h"] + [f"{t},30,114.000{n},50" for n, t in enumerate(times)]


@pytest.mark.parametrize(
    ("lines", "remedy"),
    [
        (moving("timestamp", 45_000_000, 45_200_000, 45_400_000), "time_us=timestamp"),
        (moving("timestamp", 1_245_000_000, 1_245_200_000), "time_us=timestamp"),
        (moving("time", 0, 100, 200), "time_ms=time"),
        ("time,lat,lon\n0,30,114\n10,30,114.000002", "time_ms=time"),
        ("t,lat,lon,direction\n0,30,114,W", "may give the longitude's hemisphere"),
        (moving("time", 20240501112059, 20240501112100), "not seconds"),
        (moving("time", 1_500_000_000_000, 1_501_000_000_000), "not seconds"),
        (moving("time", "00:00", "00:01"), "hours or minutes"),
        (moving("time,lat_sign", "0,-"), "part of an angle"),
        ("t,lat_deg,lat_min,lon_deg,lon_min\n0,30,27,114,3", "'lat_min' is part of an angle"),
        ("t,lat_e7,lon_e7,alt\n0,300000000,1140000000,50000", "height_mm=alt"),
        (moving("time", 112058, 112059, 112100), "time_hhmmss=time"),
        (moving("time", 58, 59, 100, 101), "time_hhmmss=time"),
        (moving("DATE,TIME", "240501,112001", "240501,112002"), "time_hhmmss=TIME"),
        (moving("time", 45413.47222, 45413.47292), "time_days=time"),
        (moving("date,time", "24/05/13,11:20:00"), "date_ddmmyy=date"),
        (moving("date,time", "240501,11:20:00"), "date_ddmmyy=date"),
        (moving("local time", "2024-05-01 11:20:00"), "--time-scale"),
        (moving("time,tz", "2024-05-01 11:20:00,CET"), "--time-scale"),
        (moving("hour,min,sec", "11,20,0"), "no time in one column"),
        (moving("time,ms", "11:20:00,45000"), "time_ms=ms"),
        (moving("time,alt_unit", "0,ft"), "'alt_unit' gives a unit"),
        (moving("time,side,n", "0,S,1"), "hemisphere_latitude=side"),
        ("t,lat,N/S,lon\n0,33,S,70\n1,33,,70", "line 3: the latitude has no hemisphere"),
        ("t,lat,lon\n0,33.5E,70.5N", "lat is '33.5E'"),
        ("t,lat,lon\n0,3327.0,7039.6", "lat_ddmm="),
        ("t,lat,lon,h\ns,deg,deg,yd\n0,30,114,5", "line 2: 'yd' is no unit"),
        ("2312 300000.0 -2248000.0 5050000.0 3170000.0", "no header names its 5 columns"),
        ("%  GPST  e-baseline(m) n-baseline(m) u-baseline(m)\n2312 3 1 2 3", "no WGS84"),
        ("<kml><Placemark><LineString><coordinates/></LineString></Placemark></kml>", "times"),
        ("<kml><Track><when>2024-05-01</when></Track></kml>", "as many times as places"),
    ],
)
def test_what_could_mean_two_things_is_refused_with_its_remedy(read, lines, remedy):
    with pytest.raises(InputError, match=remedy):
        read(lines)


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"columns": "time_s=tick"}, "names tick, but its columns are time, lat"),
        ({"columns": "time_years=time"}, "has 'time_years=time'"),
        ({"columns": 3}, "give a name that a header could have"),
        ({"time_scale": "Paris"}, "give UTC, GPST"),
        ({"epoch": "excel"}, "choose from unix"),
        ({"epoch": "unix"}, "it has dates"),
    ],
)
def test_a_statement_that_does_not_fit_is_refused(read, stated, cause):
    with pytest.raises(InputError, match=cause):
        read(moving("time", "2024-05-01T11:20:00"), **stated)


def height_m(motion):
    return geodetic(motion.ecef(np.zeros(1)))[2, 0]


def test_a_standing_antenna_may_have_sparse_unix_times(read):
    lines = "timestamp,lat_e7,lon_e7,h_mm\n1738324800,3e8,114e7,5000\n1738324860,3e8,114e7,5000"
    assert_is(read(lines), np.array([0.0, 60]), np.array([[30], [114], [5.0]]), tracks.NOON)


def test_a_row_of_units_counts(read):
    motion = read("time,lat,lon,height\nms,deg,deg,ft\n0,30,114,100\n500,30,114,100")
    assert (motion.duration_s, height_m(motion)) == pytest.approx((0.5, 30.48))


def test_a_bare_altitude_is_above_the_ellipsoid_and_the_run_says_so(read, caplog):
    london = "t,lat,lon,altitude\n0,51.5,-0.13,20\n1,51.5,-0.13,20"
    assert (height_m(read(london)), read(london).corrections) == (pytest.approx(20), ())
    assert "'altitude' is taken as above the ellipsoid" in caplog.text
    motion = read(london, columns="msl_m=altitude")
    assert height_m(motion) == pytest.approx(66, abs=0.1) and "geoid" in motion.corrections[0]


@pytest.mark.parametrize("mode", ["clampToGround", "relativeToGround"])
def test_kml_heights_over_the_terrain_are_not_known(read, mode):
    coord = f"<coord>114 30 {0 if 'clamp' in mode else 2}</coord>"
    track = f"<Track><altitudeMode>{mode}</altitudeMode><when>2024-05-01</when>{coord}</Track>"
    assert height_m(read(f"<kml>{track}</kml>")) == pytest.approx(77)


def test_google_earths_archive_is_opened(tmp_path):
    drive = random_drive(random.Random(1))
    with zipfile.ZipFile(tmp_path / "t.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("files/icon.png", "")
        archive.writestr("doc.kml", "\n".join(tracks.kml(*drive)))
    assert_is(read_trajectory(tmp_path / "t.kmz", 0), *drive)


@pytest.mark.parametrize("write", [LOGS["nmea"], tracks.gpx, tracks.table])
@pytest.mark.parametrize(
    ("late_s", "north_deg"), [(0.3, 0), (-3e7, 0), (-40_000, 0), (1e9, 0), (-1, 0.05), (-1, -40)]
)
def test_a_bad_first_fix_does_not_cost_the_log(read, write, late_s, north_deg, caplog):
    time_s = np.arange(8.0)
    place = tracks.places(9 * time_s, 4 * time_s)
    stale = np.hstack([place[:, :1] + [[north_deg], [0], [0]], place])
    assert_is(
        read(write(np.append(late_s, time_s), stale, tracks.NOON)), time_s, place, tracks.NOON
    )
    assert "that the rest do not follow are skipped: 1" in caplog.text


def test_zeros_before_the_first_fix_are_skipped(read):
    motion = read(["t,lat,lon,h", *(f"{t},{30 * (t > 49)},{114 * (t > 49)},5" for t in range(53))])
    assert motion.duration_s == 2


@pytest.mark.parametrize("write", [LOGS["nmea"], tracks.gnss_logger])
def test_points_have_the_speed_that_was_logged(tmp_path, write):
    path = tracks.save(tmp_path / "t", write(*random_drive(random.Random(2))))
    speeds = read_points(path, Layout(), "log", with_speed=True).speed_m_s
    assert speeds == pytest.approx(np.full(30, 30), abs=0.01)


def test_arrays_and_what_was_stated_are_stored_with_a_recording(tmp_path):
    time_s, place, _ = random_drive(random.Random(3))
    start = datetime(2025, 1, 1, 0, 10)
    stamps = np.datetime64(start) + (time_s * 1000).astype("timedelta64[ms]")
    for given in (
        {"trajectory": {"utc": stamps, "lat": place[0], "lon": place[1], "height_m": place[2]}},
        {"trajectory": np.vstack([time_s, tracks.ecef(place)]).T, "trajectory_epoch": start},
        {
            "trajectory": np.vstack([place[::-1], time_s * 1000]).T.tolist(),
            "trajectory_columns": {"h": 1, "lon": 2, "lat": 3, "time_ms": 4},
            "trajectory_epoch": start,
        },
    ):
        gnsslab.simulate(
            output=tmp_path / "a", duration_s=0.01, signals="L1CA", samp_rate=2e6, **given
        )
        stored = json.loads((tmp_path / "a.sigmf-meta").read_text())["global"]["gnsslab:scenario"]
        assert_is(gnsslab.B1Simulator(**stored)._simulation.scenario.motion, time_s, place, start)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"t": [0, 1], "lat": [30, 30], "lon": [114]}, "differ in length"),
        (np.zeros(4), "rows are not all of one length"),
        (np.zeros((250_001, 4)), "save it as CSV"),
        ({"t": [0, 1], "north": [0, 1], "east": [0, 1], "up": [0, 0]}, "no header names"),
    ],
)
def test_bad_arrays_name_their_cause(arrays, cause):
    with pytest.raises(InputError, match=cause):
        gnsslab.B1Simulator(trajectory=arrays)


def test_options_and_scenarios_state_a_layout_alike(tmp_path):
    tracks.save(tmp_path / "t.csv", moving("tick", 5000, 5020))
    (tmp_path / "s.toml").write_text(
        "trajectory = 't.csv'\ntrajectory_columns = { time_ms = 'tick' }\n"
        "trajectory_epoch = 2025-01-01T00:10:00\ntrajectory_time_scale = 'BDT'\n"
    )
    stated = "--columns", "time_ms=tick", "--epoch", "2025-01-01T00:10:00", "--time-scale", "BDT"
    for options in (
        ("--scenario", tmp_path / "s.toml"),
        ("--trajectory", tmp_path / "t.csv", *stated),
    ):
        commands.succeed("simulate", "-o", tmp_path / "a", "--rate", "4M", *options)
        stored = json.loads((tmp_path / "a.sigmf-meta").read_text())["global"]["gnsslab:scenario"]
        assert (stored["start"], stored["duration_s"]) == ("2025-01-01T00:10:05 BDT", 0.02)
