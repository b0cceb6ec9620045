"""Health flags, message errors and leap seconds, as a decoder of the bits sees them."""

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator, InputError, simulate
from gnuradio.gnsslab.core.timescales import parse_time
from gnuradio.gnsslab.signals.signal import Link
from gnuradio.gnsslab.simulator.scenario import Scenario
from gnuradio.gnsslab.simulator.settings import ScenarioSettings
from gnuradio.gnsslab.systems import SIGNALS

from support import decode
from support.commands import metadata, read_csv
from support.demodulation import demodulate

GPS_START, BEIDOU_START = "2025-01-01T00:00:00 GPST", "2025-01-01T00:00:00 BDT"


def frames(signal, prn, count, **settings):
    """Return the symbols of the frames from the start on."""
    start = settings.pop("start", GPS_START if signal == "L1CA" else BEIDOU_START)
    scenario = Scenario(ScenarioSettings(signals=signal, start=start, **settings))
    signal = SIGNALS[signal]
    broadcast = scenario.messages.broadcast(Link(signal, prn))
    first = int(scenario.start + signal.system.time_scale.offset_s) // signal.frame_s
    step = signal.symbol_periods(prn)
    return [signal.overlay_bits(broadcast, prn, first + n)[0, ::step] for n in range(count)]


def d1(subframe, name):
    return decode.read(name, decode.information_bits(subframe))


def test_faults_reach_the_samples_in_the_subframes_that_were_asked_for():
    faults = {
        "health": {"satellites": "G05", "healthy": False, "alert": True},
        "message_errors": {"bits": 100, "from_s": 5, "until_s": 7},
    }
    begin_s = int(parse_time("start", GPS_START))
    first, second = demodulate("G05", "L1CA", begin_s, 12, **faults).reshape(2, 300)
    assert [decode.lnav(first)[name] for name in ("Health", "Alert")] == [63, 1]
    with pytest.raises(AssertionError):
        decode.lnav(second)  # checks the parity
    second[99] ^= 1
    assert decode.lnav(second)["SFID"] == 2


def test_health_changes_with_the_next_cycle_and_shows_in_the_almanacs():
    health = [
        {"satellites": "G01", "time_s": 10, "healthy": False},
        {"satellites": "G01", "time_s": 60, "healthy": True},
        {"satellites": "G02", "healthy": False},
    ]
    read = [decode.lnav(one) for one in frames("L1CA", 1, 125, health=health)]
    assert [one["Health"] for one in read[:15:5]] == [0, 63, 0]
    assert [one["Health"] for one in read if one.get("SVID") in (2, 3)] == [255, 0]
    assert not any(one["Alert"] for one in read)


def test_health_and_alerts_go_to_each_signal_that_has_the_field():
    health = {"satellites": "C23", "time_s": 1, "healthy": False, "alert": True}
    b1i = frames("B1I", 23, 6, health=health)
    assert [d1(one, "D1_SF1")["SatH1"] for one in b1i[::5]] == [0, 1]
    pages = [decode.bcnav1(one)[3] for one in frames("B1C", 23, 2, health=health)]
    flags = [[page[name] for name in ("HS", "DIF", "SIF", "AIF")] for page in pages]
    assert flags == [[0] * 4, [1] * 4]
    assert decode.bcnav1(frames("B1C", 25, 2, health=health)[1])[3]["HS"] == 0


@pytest.mark.parametrize(
    ("signal", "prn", "read"),
    [
        ("L1CA", 5, decode.lnav),
        ("B1I", 23, lambda bits: d1(bits, "D1_SF1")),
        ("B1C", 23, lambda bits: decode.bcnav1(bits)[2]),
    ],
)
def test_a_field_is_changed_under_good_parity(signal, prn, read):
    errors = [{"field": "a0", "offset": -1e-6}, {"field": "WN", "bits": [0, 3]}]
    true, sent = (read(frames(signal, prn, 1, message_errors=e)[0]) for e in (None, errors))
    assert sent.pop("a0") - true.pop("a0") == pytest.approx(-1e-6, abs=3e-10)
    assert int(sent.pop("WN")) ^ int(true.pop("WN")) == 0b1001
    assert {key for key in true if sent[key] != true[key]} <= {"t_1", "t_2"}


def test_an_error_leaves_the_almanacs_and_the_range_alone():
    errors = {"field": "M0", "offset": 0.01}
    true, sent = (frames("L1CA", 5, 5, message_errors=e) for e in (None, errors))
    assert [n for n in range(5) if not np.array_equal(true[n], sent[n])] == [1]
    true, sent = (
        B1Simulator(signals="L1CA", backend="cpu", message_errors=e).truth() for e in (None, errors)
    )
    assert [row | {"message": "error1"} for row in true] == sent


def test_the_truth_shows_a_fault_from_when_its_bits_arrive():
    simulator = B1Simulator(
        **{"signals": "L1CA", "satellites": "G05", "mask_deg": -90, "samp_rate": 4e6},
        **{"start": GPS_START, "backend": "cpu"},
        health={"time_s": 10, "healthy": False},
        message_errors={"bits": 1, "from_s": 28, "until_s": 32},
    )
    shown = [row["message"] for row in simulator.truth(30 * 4_000_000, 8 * 4_000_000)]
    assert shown == ["ok", *["unhealthy+error1"] * 6, "unhealthy"]


@pytest.mark.parametrize("signal", ["L1CA", "B1C"])
def test_a_leap_second_is_announced_and_then_counted(signal):
    def utc(start):
        sent = frames(
            signal, 23, 125 if signal == "L1CA" else 4, start=start, leap_second="2025-07-01"
        )
        pages = [decode.lnav(one) if signal == "L1CA" else decode.bcnav1(one)[3] for one in sent]
        return [[page[key] for key in ("dtLS", "dtLSF", "DN")] for page in pages if "DN" in page]

    before, monday = (18, 2) if signal == "L1CA" else (4, 1)
    assert utc("2025-06-30T12:00:00")[0] == [before, before + 1, monday]
    assert utc("2025-06-30T23:59:59")[-1] == [before + 1, before + 1, monday]


def test_exports_follow_the_leap_second_and_the_truth_file_has_the_faults(tmp_path):
    simulate(
        **{"output": tmp_path / "leap", "signals": "L1CA", "samp_rate": 2.1e6, "format": "ci8"},
        **{"start": "2025-06-30T23:59:59.9", "duration_s": 1.21, "truth_rate_hz": 5},
        **{"leap_second": "2025-07-01", "export": "track", "health": {"alert": True}},
    )
    times = [row["utc"][11:21] for row in read_csv(tmp_path / "leap.track.csv")]
    assert [times[n] for n in (0, 1, 6)] == ["23:59:59.9", "23:59:60.1", "00:00:00.1"]
    assert {row["message"] for row in read_csv(tmp_path / "leap.truth.csv")} == {"alert"}
    stored = metadata(tmp_path / "leap")["global"]
    assert stored["gnsslab:scenario"]["leap_second"] == "2025-07-01"
    assert stored["gnsslab:ineffective"] == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"message_errors": {"field": "sqrta", "offset": 1}}, "nearest is 'sqrtA'"),
        ({"message_errors": {"field": "a0", "offset": 1e-12}}, "steps of 1.16e-10"),
        ({"message_errors": {"field": "WN", "bits": 13}}, "from 0 to 12"),
        ({"message_errors": {"bits": 301, "satellites": "C23"}}, "from 1 to 300"),
        ({"message_errors": {"offset": 1}}, "needs a field"),
        ({"health": {"satellites": "C23"}}, "changes nothing"),
        ({"leap_second": "2024-07-01"}, "after the start"),
        ({"leap_second": "2025-06-30T23:59:59"}, "the UTC day that follows"),
    ],
)
def test_a_fault_that_cannot_be_sent_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Scenario(ScenarioSettings(signals="B1I", **settings))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"outages": {"satellites": "C19"}}, "in view"),
        ({"health": {"satellites": "C19", "healthy": False}}, "in view"),
        (
            {"echoes": {"satellites": "C24", "delay_m": 9, "from_s": 900}, "duration_s": 1000},
            "in view",
        ),
        ({"levels": {"cn0_dbhz": 30, "time_s": 60}}, "no sample lies"),
        ({"outages": {"from_s": 1, "until_s": 2}, "offset_s": 5}, "no sample lies"),
        ({"range_errors": {"step_m": 5, "signals": "B1C"}}, "no signal of this run"),
        ({"range_errors": {"satellites": "C23"}}, "both 0"),
        ({"health": {"alert": True}}, "no such field"),
        ({"health": {"healthy": False, "time_s": 58}}, "no frame or cycle"),
        ({"message_errors": {"bits": 5, "from_s": 3, "until_s": 4}}, "no frame or cycle"),
        ({"leap_second": "2026-01-01"}, "after the run's end"),
        ({"levels": {"cn0_dbhz": 30, "time_s": 1}, "offset_s": 5}, None),
        ({"outages": {"satellites": "C19", "from_s": 9}, "duration_s": None}, None),
        ({"message_errors": {"bits": 5, "from_s": 1, "until_s": 3}}, None),
    ],
)
def test_a_condition_that_can_have_no_effect_gets_a_warning(settings, reason, caplog):
    scenario = Scenario(ScenarioSettings(**{"signals": "B1I", "duration_s": 60, **settings}))
    assert scenario.ineffective == caplog.messages
    assert [reason in text for text in caplog.messages] == [True] * bool(reason)
