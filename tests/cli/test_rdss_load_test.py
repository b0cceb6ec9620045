"""gnsslab rdss traffic and rdss score."""

import json
import random

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.rdss.metadata import SentBurst, read_sent_bursts
from gnuradio.gnsslab.rdss.receiver_log import Report, read_log
from gnuradio.gnsslab.rdss.schedule import read_schedule
from gnuradio.gnsslab.rdss.scoring import score_reports
from gnuradio.gnsslab.rdss.settings import ScoreSettings, TrafficSettings
from gnuradio.gnsslab.rdss.traffic import requested_bursts

from support import commands
from support.saving import as_people_save

TRAFFIC = {"samp_rate": 6.4e6, "duration_s": 0.1, "bursts_per_s": 120, "terminals": 2}
TRAFFIC |= {"payload_bytes": 4, "frequency_max_hz": 100, "clock_error_max_ppm": 1}
OPTIONS = "--rate 6.4M --duration 0.1 --bursts-per-s 120 --terminals 2 --payload-bytes 4"
OPTIONS += " --frequency-max 100 --clock-error-max 1"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("load")
    commands.succeed("rdss", "traffic", "-o", folder / "s.csv", *OPTIONS.split())
    commands.succeed("rdss", "simulate", folder / "s.csv", "-o", folder / "run", "--rate", "6.4M")
    return folder


def test_the_schedule_is_the_traffic_that_the_block_sends(load):
    settings = TrafficSettings(**TRAFFIC)
    written = [(row.burst.payload, row.keys) for row in read_schedule(load / "s.csv", settings)]
    sent = [(p, keys | {"id": str(keys["id"])}) for _, p, keys in requested_bursts(settings)]
    assert written == sent and len(sent) > 5
    assert len({keys["clock_error_ppm"] for _, keys in sent}) == 2


def test_our_receiver_scores_full_marks_from_each_form_of_its_log(load):
    decode = ("rdss", "decode", load / "run", "--codes", "0,1", "--frequency-max", 2000)
    (load / "log.txt").write_text(commands.succeed(*decode, "-o", load / "log.csv").stdout)
    (load / "log.json").write_text(commands.succeed(*decode, "--json").stdout)
    limits = ["--max-loss", 0, "--max-false", 0, "--max-duplicates", 0, "--max-timing-error", 2e-8]
    for log, more in (("log.txt", []), ("log.json", []), ("log.csv", ["--plot", load / "p.png"])):
        result = commands.succeed(
            "rdss", "score", load / "run", load / log, *limits, *more, "--json"
        )
        score = json.loads(result.stdout)
        assert score["received"] == score["sent"] > 5 and score["passed"]
    assert (load / "p.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("limit", "status", "said"),
    [
        ((), 0, "received 1,"),
        (("--max-false", 0), 0, "PASS: every limit is met."),
        (("--max-loss", 0.5), 1, "FAIL: beyond max_loss"),
        (("--max-timing-error", 1), 3, "UNDECIDED"),
    ],
)
def test_the_status_follows_the_limits(load, tmp_path, limit, status, said):
    first = read_sent_bursts(load / "run.sigmf-meta")[0]
    (tmp_path / "log.csv").write_text(f"payload\n{first.payload.hex()}\n")
    result = commands.gnsslab("rdss", "score", load / "run", tmp_path / "log.csv", *limit)
    assert result.returncode == status and said in result.stdout
    assert ("PASS" in result.stdout) == ("PASS" in said)


def burst(time_s, payload, code=0, cn0_dbhz=50.0, is_whole=True):
    return SentBurst(time_s, 0.03, 0, code, cn0_dbhz, payload, f"{time_s:g}", is_whole)


@pytest.mark.parametrize("seed", range(6))
def test_planted_losses_false_bursts_and_duplicates_are_counted_exactly(tmp_path, seed):
    rng, origin_s = random.Random(seed), 1000 * (seed % 2)
    # One in three carries the same payload.
    payloads = [rng.choice([b"same", rng.randbytes(8), rng.randbytes(9)]) for _ in range(300)]
    sent = [burst(0.002 * n, payload, n % 4) for n, payload in enumerate(payloads)]
    lost = rng.sample(sent, rng.randint(1, 30))
    kept = [one for one in sent if one not in lost]
    twice = rng.choices(kept, k=rng.randint(1, 30))
    false = [burst(rng.random(), rng.randbytes(7)) for _ in range(rng.randint(1, 30))]
    false.append(burst(5, payloads[0]))
    rows = [
        [(b.time_s + origin_s) * 1e3 + 1e-4, b.payload.hex(), "ok"] for b in kept + twice + false
    ]
    rows += [[3.5, "00", "bad"]] * 2
    rng.shuffle(rows)
    as_people_save(tmp_path / "log.csv", ["time_ms", "payload", "crc"], rows, rng)
    settings = ScoreSettings(own_clock=bool(origin_s))
    score = score_reports(sent, read_log(tmp_path / "log.csv"), settings).score
    counts = [score[key] for key in ("lost", "false", "duplicates", "crc_failures")]
    assert counts == [len(lost), len(false), len(twice), 2]
    assert set(score["lost_ids"]) == {one.id for one in lost}
    assert score["time_offset_s"] == pytest.approx(origin_s + 1e-7, abs=1e-9)
    assert score["timing_error_p95_s"] == pytest.approx(0 if origin_s else 1e-7, abs=1e-9)


def test_loss_is_divided_by_load_and_level_and_a_cut_burst_is_not_counted():
    sent = [burst(0, b"a"), *(burst(1, b"b", code, 44.5) for code in range(3))]
    sent.append(burst(2, b"c", is_whole=False))
    reports = [Report(b"a", True, 0, 1, 0), *[Report(b"b", True, 1, np.nan, np.nan)] * 2]
    score = score_reports(sent, reports, ScoreSettings()).score
    assert [list(one.values()) for one in score["loss_by_load"]] == [[1, 2, 1, 0], [3, 4, 3, 1]]
    assert [list(one.values()) for one in score["loss_by_cn0"]] == [[44, 45, 3, 1], [50, 51, 1, 0]]
    assert (score["sent"], score["mislabelled"], score["duplicates"]) == (4, 1, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,payload\n1,aa\n", "'time' has no unit"),
        ("time_s,payload\n1,aa\n2,1.2E+11\n", "line 3: the payload"),
        ("time_s,payload\n,aa\n", "line 2: its payload or its time"),
        ("payload,crc\naa,perhaps\n", "line 2: crc_ok"),
        ("time_s,data\n1,aa\n", "payload"),
        ('[{"time_s": 1}]', "payload in hex"),
        (' [ {"time_s": 1} ]', "payload in hex"),
        ('[\n {"payload": "aa"},', "line 2"),
    ],
)
def test_a_log_that_is_unclear_is_refused(tmp_path, text, cause):
    (tmp_path / "log").write_text(text)
    with pytest.raises(gnsslab.InputError, match=cause):
        read_log(tmp_path / "log")


def test_a_schedule_of_strong_bursts_does_not_clip(tmp_path):
    (tmp_path / "s.csv").write_text("time_s,cn0_dbhz,code,payload\n0,85,0,aa\n0.01,85,1,bb\n")
    commands.succeed("rdss", "simulate", tmp_path / "s.csv", "-o", tmp_path / "r", "--rate", "8M")
    assert 0.2 < np.abs(np.fromfile(tmp_path / "r.sigmf-data", np.float32)).max() < 0.7


def test_decode_takes_the_burst_format_from_the_recording(tmp_path):
    (tmp_path / "s.csv").write_text("payload\nc0ffee\n")
    (tmp_path / "f.toml").write_text("chip_rate_hz = 1.024e6\ncodes.count = 1\n")
    made = ("-o", tmp_path / "r", "--rate", "2M", "--burst-format", tmp_path / "f.toml")
    commands.succeed("rdss", "simulate", tmp_path / "s.csv", *made)
    assert "ok   c0ffee" in commands.succeed("rdss", "decode", tmp_path / "r").stdout
    (tmp_path / "f.toml").write_text("chip_rate_hz = 1.0e6\n")
    assert "has changed" in commands.gnsslab("rdss", "decode", tmp_path / "r").stderr
    (tmp_path / "f.toml").unlink()
    assert "is missing" in commands.gnsslab("rdss", "decode", tmp_path / "r").stderr
