"""What a run refuses or warns of before it goes wrong."""

import re
import tracemalloc
from datetime import datetime, timezone

import pytest
from gnuradio.gnsslab import B1Simulator, InputError
from gnuradio.gnsslab.core.timescales import parse_time
from gnuradio.gnsslab.simulator.control import Command

from support import navfiles
from support.engines import simulation
from support.measure import render
from support.navfiles import TOE, invented_beidou

B1I = {"samp_rate": 4e6, "signals": "B1I"}


def clipped_share(run, command):
    (engine,) = run.engines
    run.control([Command(**command)], 0)
    render(engine, 800_000, 50_000)
    return engine.clipped_samples / 50_000


@pytest.mark.parametrize("timing", [{}, {"time_s": 0.05, "ramp_s": 0.1}])
def test_a_command_that_would_clip_is_rejected_with_a_noise_level_that_works(backend, timing):
    run, loud = simulation(**B1I, backend=backend), {"cn0_dbhz": 70, **timing}
    before = render(run.engines[0], 800_000, 1000)
    with pytest.raises(InputError, match="would clip") as error:
        run.control([Command(**loud)], 0)
    assert (render(run.engines[0], 800_000, 1000) == before).all()
    noise_dbfs = re.search(r"noise_dbfs at (-\d+)", str(error.value))[1]
    assert clipped_share(simulation(**B1I, backend=backend, noise_dbfs=noise_dbfs), loud) == 0


def test_one_loud_satellite_that_stays_within_full_scale_is_obeyed(backend):
    run = simulation(**B1I, backend=backend, noise_dbfs=-30, satellites="C23")
    assert clipped_share(run, {"cn0_dbhz": 92}) == 0  # Gaussian noise as strong would clip 5%


def test_a_stream_that_is_beyond_full_scale_anyway_takes_commands():
    assert clipped_share(simulation(**B1I, backend="cpu", noise_dbfs=0), {"cn0_dbhz": 60}) > 0.3


def test_satellites_in_view_without_an_ephemeris_are_named_before_the_run(tmp_path, caplog):
    ephemerides = [invented_beidou(prn) for prn in (19, 38, 39)] + [invented_beidou(59, TOE + 3600)]
    sky = {"nav": navfiles.write(tmp_path, ephemerides), "start": "2024-05-05T07:59:59 BDT"}
    settings = {**B1I, **sky, "backend": "cpu"}
    leaving = {row["satellite"] for row in B1Simulator(**settings, duration_s=0.5).truth()} - {
        "C59"
    }
    assert 0 < len(leaving) < 3
    assert not caplog.text
    B1Simulator(**settings, duration_s=2)
    assert f"ephemeris: {','.join(sorted(leaving))} from 2024-05-05T08:00:00 BDT;" in caplog.text
    B1Simulator(**settings | {"start": "2024-05-05T04:30:00 BDT"}, duration_s=2)
    assert "ephemeris: C59 from 2024-05-05T04:30:00 BDT;" in caplog.text


def test_the_most_echoes_run_in_bounded_memory_and_more_are_refused():
    settings = {**B1I, "satellites": "C23,C38", "backend": "cpu"}
    echoes = [{"delay_m": n, "gain_db": -40} for n in range(5001)]
    with pytest.raises(InputError, match="10,002 paths at once"):
        B1Simulator(**settings, echoes=echoes)
    tracemalloc.start()
    B1Simulator(**settings, echoes=echoes[1:]).render(0, 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400e6


def test_range_errors_beyond_a_second_are_refused():
    with pytest.raises(InputError, match="range errors add up to"):
        B1Simulator(**B1I, backend="cpu", offset_s=1e8, range_errors={"rate_m_s": 1e4})


def test_start_now_takes_the_clock():
    before = parse_time("start", datetime.now(timezone.utc))
    start = parse_time("start", B1Simulator(**B1I, start="Now", backend="cpu").settings["start"])
    assert before - 1 < start <= parse_time("start", datetime.now(timezone.utc))
