"""Trajectory files: each kind, as people save them, and the true track's writers."""

import gzip
import random
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest
from gnuradio.gnsslab.core.errors import InputError
from gnuradio.gnsslab.core.timescales import parse_time
from gnuradio.gnsslab.geometry.motion import Line, Place, velocity_m_s
from gnuradio.gnsslab.io import trajectory
from gnuradio.gnsslab.io.track import write_track_csv, write_track_nmea
from gnuradio.gnsslab.simulator.route import parse_motion

from support import tracks
from support.saving import as_people_save, damaged, save_text

TIME_S = np.arange(30) / 2
DRIVE = tracks.places(20 * TIME_S, -15 * TIME_S + TIME_S**2, TIME_S / 5, (-33.9, -70.7, 520))
NOON = parse_time("", "2025-01-31T12:00:00")
WRITERS = {
    "nmea": lambda: tracks.nmea(TIME_S, DRIVE, decimals=7),
    "gpx": lambda: tracks.gpx(TIME_S, DRIVE),
    "kml": lambda: tracks.kml(TIME_S, DRIVE),
    "android": lambda: tracks.gnss_logger(TIME_S, DRIVE),
    "rtklib": lambda: tracks.rtklib(TIME_S, DRIVE),
    "dated": lambda: tracks.table(TIME_S, DRIVE, tracks.NOON),
    "seconds": lambda: tracks.table(TIME_S + 100, DRIVE),
    "headerless": lambda: tracks.headerless(TIME_S, DRIVE),
}
HEADER = "time,lat,lon,height\n"


@pytest.fixture
def read(tmp_path):
    def motion(content):
        if not isinstance(content, type(tmp_path)):
            content = tracks.save(
                tmp_path / "t", [content] if isinstance(content, str) else content
            )
        return parse_motion(content, Place(0, 0, 77))

    return motion


def assert_is_the_drive(motion, start=NOON, within_m=0.002):
    assert (motion.start, motion.duration_s) == (start, TIME_S[-1])
    assert np.abs(motion.ecef(TIME_S) - tracks.ecef(DRIVE)).max() < within_m


@pytest.mark.parametrize("kind", WRITERS)
def test_each_kind_gives_the_same_drive_in_any_encoding(read, tmp_path, kind, caplog):
    text = "\n".join(WRITERS[kind]())
    start = None if kind in ("seconds", "headerless") else NOON
    for rng in map(random.Random, range(12)):
        spelled = rng.choice([str, str.lower])(rng.choice(["", "Test drive\n\n"]) + text)
        assert_is_the_drive(read(save_text(tmp_path / "t", spelled, rng)), start)
    assert not caplog.text


@pytest.mark.parametrize("seed", range(60))
def test_a_table_gives_the_same_drive_however_it_is_saved(read, tmp_path, seed):
    rng = random.Random(seed)
    names, numbers, decimals = rng.choice(
        [
            (["lat", "lon", "alt"], DRIVE, 9),
            (["Latitude (deg)", "Longitude [°]", "Height (ft)"], DRIVE / [[1], [1], [0.3048]], 9),
            (["x_m", "y_m", "z_m"], tracks.ecef(DRIVE), 4),
            (["ecef x (km)", "ecef y (km)", "ecef z (km)"], tracks.ecef(DRIVE) / 1000, 7),
        ]
    )
    columns = {
        name: [round(Decimal(value), decimals) for value in column]
        for name, column in zip(names, numbers.tolist(), strict=True)
    }
    spelling = rng.choice(
        [
            *("%Y-%m-%d %H:%M:%S.%f", "%d.%m.%Y %H:%M:%S,%f", "%m/%d/%Y %I:%M:%S.%f %p"),
            *("%d-%b-%y %H:%M:%S.%f UTC", "%B %d, %Y %H:%M:%S.%f", "%Y%m%dT%H%M%S.%fZ"),
            *("%Y/%m/%d 20:%M:%S.%f+08:00", "apart", "unix"),
        ]
    )
    moments = [tracks.NOON + timedelta(seconds=t) for t in TIME_S]
    if spelling == "apart":
        columns["date"] = [f"{moment:%d/%m/%Y}" for moment in moments]
        columns["time"] = [f"{moment:%H:%M:%S.%f}" for moment in moments]
    elif spelling == "unix":
        columns["timestamp"] = (1738324800 + TIME_S).tolist()
    else:
        columns["time"] = [moment.strftime(spelling) for moment in moments]
    columns["remarks"] = [rng.choice(["", "left, then right", 'a "b"']) for _ in TIME_S]
    order = rng.sample(list(columns), len(columns))
    rows = zip(*(columns[name] for name in order), strict=True)
    assert_is_the_drive(read(as_people_save(tmp_path / "t.csv", order, rows, rng)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", WRITERS)
def test_a_damaged_file_gives_finite_motion_or_a_clear_error(read, tmp_path, kind):
    intact, refused = "\n".join(WRITERS[kind]()).encode(), 0
    for rng in map(random.Random, range(120)):
        (tmp_path / "t").write_bytes(damaged(intact, rng))
        try:
            motion = read(tmp_path / "t")
        except InputError as error:
            assert "trajectory '" in str(error)
            refused += 1
            continue
        if kind == "nmea":  # checksums keep every wrong point out
            first_s = float((motion.start or NOON) - NOON)
            assert (
                np.abs(
                    motion.ecef(np.zeros(1))[:, 0] - tracks.ecef(DRIVE)[:, round(2 * first_s)]
                ).max()
                < 500
            )
        assert np.isfinite(motion.ecef(TIME_S)).all()
    assert refused < 120 or kind == "kml"  # which is nearly all markup


def test_a_rough_nmea_log_gives_the_drive(read, caplog):
    eve = datetime(2024, 12, 31, 23, 59, 55)
    ours = list(tracks.nmea(TIME_S, DRIVE, eve, 7, "GN", kinds="GGA RMC"))
    others = tracks.nmea(TIME_S, DRIVE + np.array([[1e-4], [0], [9]]), eve, 7, "BD", kinds="GGA")
    lines = ["0.5,3,N*11", tracks.sentence("GNRMC,235950.00,V,,,,,,,060180,,,N")]
    for epoch, other in enumerate(others):
        gga, rmc = ours[2 * epoch : 2 * epoch + 2]
        if epoch == 4:
            gga = gga.replace(",335", ",345")
        if epoch in (9, 10, 11):
            gga = tracks.sentence(f"GNGGA,{gga[7:16]},0000.0,N,00000.0,E,0,00,99.9,0.0,M,0.0,M,,")
        lines += [other, f"[{epoch}] {gga}", tracks.sentence("GPGSV,1,1,00"), "\xb5b\x01", rmc]
    assert_is_the_drive(read([*lines, ours[0][:30]]), parse_time("", eve))
    assert "2 damaged sentences or bad checksums are skipped, the first on line 24" in caplog.text


@pytest.mark.parametrize(
    ("kinds", "is_dated"), [("GGA", False), ("GNS ZDA", True), ("RMC GGA", True)]
)
def test_nmea_crosses_midnight_with_or_without_dates(read, kinds, is_dated):
    eve = datetime(2024, 2, 28, 23, 59, 53)
    motion = read(tracks.nmea(TIME_S, DRIVE, eve, 7, kinds=kinds))
    assert_is_the_drive(motion, parse_time("", eve) if is_dated else None)


def test_nmea_dates_carry_a_pause_of_days(read):
    time_s = np.array([0, 1, 2, 200_000, 200_001.0])
    assert read(tracks.nmea(time_s, DRIVE[:, :5])).duration_s == 200_001


@pytest.mark.parametrize("kinds", ["RMC", "GLL"])
def test_without_heights_that_of_the_position_serves(read, kinds, caplog):
    motion = read(tracks.nmea(TIME_S, DRIVE, decimals=7, kinds=kinds))
    assert np.abs(motion.ecef(TIME_S) - tracks.ecef([*DRIVE[:2], 77])).max() < 0.002
    assert "has no heights" in caplog.text


def test_gpx_from_gpxpy_is_read_with_its_geoid_and_segments(read):
    gpx = pytest.importorskip("gpxpy.gpx")
    document, track = gpx.GPX(), gpx.GPXTrack()
    document.waypoints.append(gpx.GPXWaypoint(1, 2, 3, tracks.NOON))
    document.tracks.append(track)
    for n, (latitude, longitude, height_m) in enumerate(DRIVE.T.tolist()):
        if n % 20 == 0:
            track.segments.append(gpx.GPXTrackSegment())
        time = tracks.NOON + timedelta(seconds=TIME_S[n])
        point = gpx.GPXTrackPoint(latitude, longitude, height_m - 25, time)
        point.geoid_height = 25
        track.segments[-1].points.append(point)
    assert_is_the_drive(read(document.to_xml()))


@pytest.mark.parametrize(
    ("name", "stamp", "expected"),
    [
        ("gpst", "2025-01-31 12:00:0", "2025-01-31T12:00:00 GPST"),
        ("time (BDT)", "2025-01-31 12:00:0", "2025-01-31T12:00:00 BDT"),
        ("time", "01.02.2025 12:00:0", "2025-02-01T12:00:00"),
        ("time_ms", "173832480000", "2025-01-31T12:00:00"),
    ],
)
def test_the_first_time_dates_the_motion(read, name, stamp, expected):
    motion = read(f"{name},lat,lon,h\n{stamp}0,30,114,5\n{stamp}1,30,114,5")
    assert motion.start == parse_time("", expected)
    assert motion.duration_s == (0.001 if name == "time_ms" else 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER, "no points"),
        (HEADER + "01/02/2025 12:00:00,30,114,5", "line 2: .* its day or its month first"),
        (HEADER + "0,30,114,5\n2,30,114,5\n1,30,114,5", "line 4: time runs backwards"),
        (HEADER + "0,30,114,5\n,30,114,5", "line 3: the point has no time"),
        (HEADER + "0,30,114,5\n#REF!,30,114,5", "line 3: time is '#REF!'"),
        (HEADER + "0,30,114,5\n1,1,1,5", "line 3: .* 20 km/s"),
        (HEADER + "0,114,30,5", "latitude from -90 to 90"),
        (HEADER + "0,30,5,114,3,50", "semicolons"),
        (HEADER + "0,30,114,5\n0,30.001,114,5", "the same time"),
        (HEADER + "0,30,114,5\n1e9,30,114,5", "366 days"),
        ("time;lat;lon;h\n0;30,5;114,25;1.500", "h is 1.500, whose '.' may mark"),
        ("lat,lon,h\n30,114,5", "names no time"),
        ("t,lat,lon,alt,height\n0,30,114,5,6", "'alt' and 'height' both"),
        ("t,x,y,z\n0,1,2,3", "ECEF in metres"),
        ("t,east,north,up\n0,1,2,3", "nor a header"),
        ("Dear reader", "no header"),
        (tracks.sentence("GPGGA,120000.00,,,,,0,00,,,M,,M,,"), "no points with a fix"),
        ('<gpx><trk><trkpt lat="1" lon="2"/></trk></gpx>', "whose points have times"),
        ("<gpx>\n<trk><trkseg>", "line 3: the XML is broken or cut off"),
        ('<?xml version="1.0"?><!DOCTYPE g [<!ENTITY a "b">]><gpx/>', "entities"),
    ],
)
def test_a_bad_file_names_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_files_beyond_the_limits_are_refused(read, tmp_path, monkeypatch):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(trajectory.MOST_BYTES + 1)
    with pytest.raises(InputError, match="more than 2048 MiB"):
        read(tmp_path / "huge")
    monkeypatch.setattr(trajectory.points, "MOST_POINTS", 20)
    with pytest.raises(InputError, match="more than 20 points"):
        read(WRITERS["nmea"]())
    monkeypatch.setattr(trajectory, "MOST_BYTES", 1 << 20)
    (tmp_path / "packed").write_bytes(gzip.compress(b"0" * (2 << 20)))
    with pytest.raises(InputError, match="more than 1 MiB"):
        read(tmp_path / "packed")


def pieces(motion, time_s):
    return ((t, motion.ecef(t), velocity_m_s(motion, t)) for t in np.array_split(time_s, 3))


@pytest.mark.parametrize("write", [write_track_csv, write_track_nmea])
@pytest.mark.parametrize("height_m", [50, 36e6])
def test_a_written_track_reads_back_through_a_leap_second(read, tmp_path, write, height_m):
    line, time_s = Line(Place(-10, 179.99, height_m), 300, 80, 5), np.arange(5000) / 50
    start = parse_time("", "2016-12-31T23:59:50.25")
    write(tmp_path / "track", start, pieces(line, time_s + 2))
    motion = read(tmp_path / "track")
    assert (motion.start, motion.duration_s) == (start + 2, time_s[-1])
    assert np.abs(motion.ecef(time_s) - line.ecef(time_s + 2)).max() < 0.002


def test_pynmeagps_reads_the_written_sentences(tmp_path):
    pynmeagps = pytest.importorskip("pynmeagps")
    line = Line(Place(-33.9, -70.7, 520), 30, 250)
    write_track_nmea(tmp_path / "t", NOON, pieces(line, TIME_S))
    lines = (tmp_path / "t").read_bytes().splitlines(keepends=True)
    parsed = [pynmeagps.NMEAReader.parse(text, validate=pynmeagps.VALCKSUM) for text in lines]
    place = np.array([(gga.lat, gga.lon, gga.alt + gga.sep) for gga in parsed[::2]]).T
    assert np.abs(tracks.ecef(place) - line.ecef(TIME_S)).max() < 0.001
    rmc = parsed[3]
    assert datetime.combine(rmc.date, rmc.time) == tracks.NOON + timedelta(seconds=0.5)
    assert parsed[0].sep == pytest.approx(tracks.sea_level_m(place)[0], abs=0.005)
    assert (rmc.spd * 1852 / 3600, rmc.cog) == pytest.approx((30, 250), abs=0.01)
    assert max(map(len, lines)) <= 82
