import gzip
import random
from collections import Counter
from dataclasses import replace

import pytest
from gnuradio.gnsslab import InputError
from gnuradio.gnsslab.geometry.constellation import Span
from gnuradio.gnsslab.io import rinex, rinex_output
from gnuradio.gnsslab.systems import systems

from support import navfiles
from support.navfiles import GPS_TOE, invented_beidou, invented_gps

SETS = [invented_beidou(prn) for prn in (19, 38, 59)]
GPS_SETS = [invented_gps(1), invented_gps(17, health=60), invented_gps(32)]
KINDS = [("C", 3), ("C", 4), ("G", 2), ("G", 3), ("G", 4)]
BY_SYSTEM = {"C": SETS, "G": GPS_SETS}
TEXT = navfiles.rinex(SETS)
LINES = TEXT.splitlines(keepends=True)


def read_systems(paths, letters):
    return rinex.read_navigation(paths, [systems()[letter] for letter in letters])


def read_navigation(paths, system="C"):
    return read_systems(paths, system)[system]


def read(folder, content, system="C"):
    path = folder / "my sky.rnx"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_navigation([path], system)


@pytest.mark.parametrize(("system", "version"), KINDS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("E+", "D+").replace("E-", "d-"),
        lambda text: text.replace("\n", "   \n\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("TYPE\n", f"TYPE\n{'Zürich…':60}COMMENT\n").encode("cp1252"),
        lambda text: text + text,
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, caplog, system, version, save):
    sets = GPS_SETS if version == 2 else SETS + GPS_SETS
    navigation = read(tmp_path, save(navfiles.rinex(sets, version)), system)
    assert set(navigation.ephemerides) == set(BY_SYSTEM[system])
    assert navigation.ionospheres[0][1].coefficients[:4] == pytest.approx(navfiles.ALPHA, rel=1e-4)
    assert navigation.ionospheres[0][1].coefficients[4:] == pytest.approx(navfiles.BETA, rel=1e-4)
    assert not caplog.text


def test_several_files_are_joined(tmp_path):
    paths = [navfiles.write(tmp_path, [one], f"{one.prn}.rnx") for one in SETS]
    assert read_navigation(paths).ephemerides == SETS


@pytest.mark.parametrize(
    ("name", "beidou", "gps"),
    [
        ("BRD400DLR_S_20230710000_01D_MN.rnx.gz", 893 + 168, 428),
        ("ESBC00DNK_R_20201770000_01D_MN.rnx.gz", 357, 257),
        ("2024_09_20_10_17_06.nav.gz", 46, 28),
        ("AMEL00NLD_R_20210010000_01D_MN.rnx", 2, 0),
    ],
)
def test_real_files_are_read_whole(outside, caplog, name, beidou, gps):
    found = read_systems([outside(f"data/nav/{name}")], "CG" if gps else "C")
    assert [len(one.ephemerides) for one in found.values()] == [beidou, gps][: 1 + bool(gps)]
    assert not caplog.text


def test_rinex_4_gives_corrections_and_the_b1c_satellites(merged_nav):
    navigation = read_navigation([merged_nav])
    assert navigation.senders["CNV1"] == {*range(19, 31), *range(32, 47)}
    assert Counter(one.name for _, one in navigation.ionospheres) == {"klobuchar": 15, "bdgim": 12}
    assert navigation.utc_offset[0][1] == (1.862645149231e-09, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html>\n<html>Log in</html>", "HTML page"),
        (bytes(range(256)), "no RINEX header"),
        (b"PK\x03\x04", "zip archive"),
        (TEXT.replace("N: GNSS NAV DATA", "OBSERVATION DATA"), "observation file"),
        (TEXT.replace("3.04", "2.11").replace("N: GNSS", "G: GNSS"), "RINEX 2 for GLONASS"),
        (TEXT.replace("\nC", "\nG"), "only GPS"),
        ("".join(LINES[:2]), "cut off inside its header"),
        ("".join(LINES[:4]), "no records"),
        ("".join(LINES[:-3]), "cut off in the record at line 21"),
        (TEXT[:-9], "cut off in the record at line 21"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-40], "cut off"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-8] + bytes(8), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(tmp_path, content)
    assert "my sky.rnx" in str(error.value)


def test_missing_and_oversized_files_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not exist"):
        read_navigation([tmp_path / "none.rnx"])
    monkeypatch.setattr(rinex, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="more than 1 MiB"):
        read(tmp_path, gzip.compress(bytes(2 << 20)))


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (navfiles.record(SETS[1]).replace("E-09", "X-09", 1), "not a number"),
        ("".join(LINES[12:17]), "5 lines"),
        (navfiles.record(SETS[1]).replace(" 05 05 ", " 13 05 "), "not a date"),
        (navfiles.record(replace(SETS[1], sqrtA=5153.6)), "no BeiDou satellite"),
        (navfiles.record(replace(SETS[1], e=0.4)), "no BeiDou satellite"),
        (navfiles.record(replace(SETS[1], i0=0.01)), "no BeiDou satellite"),
        (navfiles.record(replace(SETS[1], Crc=1e5)), "Crc"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_one_bad_record_is_skipped_with_a_warning(tmp_path, caplog, record, cause):
    navigation = read(tmp_path, "".join([*LINES[:12], record, *LINES[20:]]))
    assert navigation.ephemerides == [SETS[0], SETS[2]]
    (warning,) = caplog.messages
    assert all(part in warning for part in ("C38", "line 13", cause))


@pytest.mark.parametrize(("system", "version"), KINDS)
def test_random_damage_is_read_or_refused_but_never_crashes(tmp_path, system, version):
    generator, outcomes = random.Random(1), set()
    for _ in range(400):
        text = list(navfiles.rinex(BY_SYSTEM[system], version))
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(text))
            text[at : at + generator.randint(0, 30)] = generator.choice(["", *"9E-. \n>C²"])
        try:
            outcomes.add(len(read(tmp_path, "".join(text), system).ephemerides))
        except InputError:
            outcomes.add("refused")
    assert {"refused", 2} <= outcomes


@pytest.mark.parametrize("change", [{"Crs": -185.0}, {"a0": 4.002e-4}, {"omega": 0.70001}])
def test_a_record_that_disagrees_with_its_neighbours_draws_a_warning(tmp_path, caplog, change):
    sets = [invented_gps(5, GPS_TOE + 7200 * n) for n in (-1, 0, 1)]
    read(tmp_path, navfiles.rinex(sets), "G")
    assert not caplog.text
    sets[1] = invented_gps(5, **change)
    assert read(tmp_path, navfiles.rinex(sets), "G").ephemerides == sets
    assert caplog.messages
    assert all("G05" in text and "2024-05-05T06:00:00 GPST" in text for text in caplog.messages)


def test_a_missing_system_is_named_with_the_way_out(tmp_path):
    paths = [navfiles.write(tmp_path, GPS_SETS, version=2), navfiles.write(tmp_path, SETS, "c.rnx")]
    with pytest.raises(InputError, match=r"no usable BeiDou .* only GPS; .* L1CA alone"):
        read_systems(paths[:1], "CG")
    with pytest.raises(InputError, match=r"no usable GPS .* only BeiDou"):
        read_systems(paths[1:], "CG")
    both = read_systems(paths, "CG")
    assert (both["C"].ephemerides, both["G"].ephemerides) == (SETS, GPS_SETS)


def random_set(generator, system):
    one = generator.choice(BY_SYSTEM[system])
    toe = one.toe + 3600 * generator.randrange(-160_000, 400_000)
    angles = {name: generator.uniform(-3.14, 3.14) for name in ("M0", "omega", "Omega0")}
    small = ("dn", "OmegaDot", "IDOT", "Cuc", "Cus", "Crc", "Crs", "Cic", "Cis", "a0", "a1")
    small += ("TGD" if system == "G" else "TGD1",)
    terms = {name: getattr(one, name) * generator.uniform(-1.2, 1.2) for name in small}
    return replace(
        one, toe=toe, toc=toe, e=generator.uniform(0, 0.03), **angles, **terms
    ).quantised()


@pytest.mark.parametrize(("system", "version"), KINDS)
def test_random_sets_of_any_week_read_back_exactly(tmp_path, system, version):
    generator = random.Random(version)
    sets = [random_set(generator, system) for _ in range(200)]
    assert read(tmp_path, navfiles.rinex(sets, version), system).ephemerides == sets


@pytest.mark.parametrize("system", "CG")
def test_the_records_that_we_write_read_back_exactly(tmp_path, system):
    generator = random.Random(5)
    sets = [replace(random_set(generator, system), ura_index=n % 16) for n in range(200)]
    records = [
        rinex_output.navigation_record(systems()[system], Span(one, one.toe, one.toe + 1))
        for one in sets
    ]
    assert read(tmp_path, navfiles.rinex([]) + "".join(records), system).ephemerides == sets
