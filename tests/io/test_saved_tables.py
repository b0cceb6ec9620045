"""Seeded property tests of schedules, codes and I,Q text: saved any way, and damaged."""

import csv
import random
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab import InputError
from gnuradio.gnsslab.io.iq_text import read_iq_text
from gnuradio.gnsslab.io.table import read_table
from gnuradio.gnsslab.io.text import read_lines
from gnuradio.gnsslab.rdss.code_file import read_codes
from gnuradio.gnsslab.rdss.schedule import read_schedule
from gnuradio.gnsslab.rdss.settings import SCHEDULE_COLUMNS, BandSettings, TrafficSettings

from support.saving import as_people_save, damaged

SETTINGS = BandSettings()


def saved_schedule(path, rng):
    bursts = [
        {
            "id": rng.choice(["007", "=1+1", 'a "b"; c, d', "two\nlines", "北斗", "1,5"]),
            "time_s": Decimal(10_000 * n + rng.randrange(10_000)) * Decimal("0.0001"),
            "frequency_offset_hz": rng.uniform(-2000, 2000),
            "payload": rng.randbytes(rng.randint(1, 20)).hex(),
            "remarks": rng.choice(["", "weak"]),
        }
        for n in range(rng.randint(1, 8))
    ]
    names = rng.sample(list(bursts[0]), 5)
    rows = [[burst[name] for name in names] for burst in rng.sample(bursts, len(bursts))]
    as_people_save(path, names, rows, rng)
    return [(b["id"], float(b["time_s"]), b["frequency_offset_hz"], b["payload"]) for b in bursts]


def schedule(path):
    return [
        (keys["id"], keys["time_s"], keys["frequency_offset_hz"], burst.payload.hex())
        for burst, _, keys in read_schedule(path, SETTINGS)
    ]


def saved_codes(path, rng):
    length = rng.randint(3, 40)
    codes = [[1, *(rng.randrange(2) for _ in range(length))] for _ in range(rng.randint(1, 5))]
    levels = rng.choice([(0, 1), (1, -1), (1.0, -1.0), (0.0, 1.0), ("1e0", "-1.00E+00")])
    as_people_save(path, None, [[levels[chip] for chip in code] for code in codes], rng)
    return codes


def saved_samples(path, rng):
    scale = 10.0 ** rng.randint(-8, 4)
    samples = [complex(rng.gauss(0, scale), rng.gauss(0, scale)) for _ in range(rng.randint(3, 30))]
    header, rows = rng.choice(
        [
            (None, [(z.real, z.imag) for z in samples]),
            (["real", "imag"], [(z.real, z.imag) for z in samples]),
            (["time", "q (v)", "i (v)"], [(n / 8, z.imag, z.real) for n, z in enumerate(samples)]),
        ]
    )
    as_people_save(path, header, rows, rng)
    return samples


KINDS = {
    "schedule": (saved_schedule, schedule),
    "codes": (saved_codes, lambda path: read_codes(path).tolist()),
    "iq": (saved_samples, lambda path: read_iq_text(path).tolist()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, kind):
    save, read = KINDS[kind]
    for seed in range(200):
        expected = save(tmp_path / "t", random.Random(seed))
        assert read(tmp_path / "t") == expected, seed


@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_finite_values_or_an_input_error(tmp_path, kind):
    path, results = tmp_path / "t", []
    for rng in map(random.Random, range(300)):
        KINDS[kind][0](path, rng)
        path.write_bytes(damaged(path.read_bytes(), rng))
        with suppress(InputError):
            if kind == "schedule":
                results.append([row.burst[:7] for row in read_schedule(path, SETTINGS)])
            else:
                results.append(KINDS[kind][1](path))
    assert 0 < len(results) < 300
    assert all(np.isfinite(result).all() for result in results)


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("codes", "#DIV/0!,1,0,1\n1,0,0,1", "line 1.*not '#DIV/0!'"),
        ("codes", "1,0,,1", "empty cell"),
        ("codes", "1;0,5;1", "only 0 and 1"),
        ("codes", "1,0,1.5", "only 0 and 1"),
        ("schedule", "time_s;payload\n1.500;aa", "line 2.*decimals or thousands"),
        ("schedule", "time_s,payload\n1,aa\n,bb", "line 3.*time is empty"),
        ("schedule", "start,payload\n0.1,ff\n0.3,ee", '--columns "time_s=start"'),
        ("schedule", "time,payload\n100,ff", '--columns "time_ms=time"'),
        ("iq", "Magnitude,Phase\n1,90\n0.5,45", "line 1: 'Magnitude,Phase' is not I and Q"),
        ("iq", "# abs angle(rad)\n1 0.5\n0.5 0.25", "line 1.* is not I and Q"),
        ("iq", "Time (s);Volts\n0;0,5\n1;0,25", "line 1.* is not I and Q"),
        ("iq", "Q,data\n1,2", "line 1.* is not I and Q"),
        ("iq", 'time,I,Q\n0,24,-826\n1,"3,882","3,020"', "line 3.*decimals or thousands"),
        ("schedule", "time_s,cn0,payload\n1,50,aa", "nearest is 'cn0_dbhz'"),
        ("schedule", "time_s,sub_carier,payload\n1,1,aa", "nearest is 'subcarrier'"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, kind, text, cause):
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError, match=cause):
        KINDS[kind][1](tmp_path / "t")


def test_an_unknown_column_is_named_in_a_warning(tmp_path, caplog):
    (tmp_path / "t").write_text("time_s;Remarks;payload\n1.500;x;aa\n0.25;y;bb")
    assert [row.keys["time_s"] for row in read_schedule(tmp_path / "t", SETTINGS)] == [0.25, 1.5]
    assert "ignored: Remarks" in caplog.text


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("start,payload\n0.10,ff\n0.30,ee", "time_s=start"),
        ("Time (ms),payload\n100,ff\n300,ee", None),
        ("time,payload\nus,\n100000,ff\n300000,ee", None),
        ("100,ff\n300,ee", {"time_ms": 1, "payload": 2}),
        ("id,When,Data\n#1,100,ff\n#2,300,ee", "time_ms=when, payload=Data"),
    ],
)
def test_a_schedule_has_the_times_that_its_header_or_its_user_states(tmp_path, text, columns):
    (tmp_path / "t").write_text(text)
    stated = TrafficSettings(schedule_columns=columns).schedule_columns
    rows = read_schedule(tmp_path / "t", SETTINGS, columns=stated)
    assert [row.burst[:2] for row in rows] == [(2_500_000, 0), (7_500_000, 0)]


def test_stated_columns_of_iq_text_are_taken(tmp_path):
    (tmp_path / "t").write_text("n,ch1,ch2\n0,0.5,-1\n1,2,3")
    assert read_iq_text(tmp_path / "t", {"i": "ch2", "q": "2"}).tolist() == [-1 + 0.5j, 3 + 2j]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["é,1", "time (µs);Höhe [°]\n0;1,5", "1\N{EN DASH}1,2", "1,0"])
def test_short_text_keeps_its_characters(tmp_path, text, encoding):
    (tmp_path / "t").write_bytes(text.encode(encoding))
    assert read_lines(tmp_path / "t", "file", 1 << 20) == text.split("\n")


def test_the_traffic_block_refuses_a_schedule_without_bursts(tmp_path):
    (tmp_path / "t").write_text("time_s,payload\n")
    with pytest.raises(InputError, match="no bursts"):
        gnsslab.rdss_traffic(schedule=tmp_path / "t")


def test_a_long_cell_is_read_and_the_process_keeps_its_csv_limit():
    found, cell = csv.field_size_limit(), "ab" * 100_000
    table = read_table(["time_s,payload\n", f"0,{cell}\n"], SCHEDULE_COLUMNS, {})
    assert [table.cells[1][0] for _ in table.chunks()] == [cell]
    assert csv.field_size_limit() == found < len(cell)
