import json

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator, InputError
from gnuradio.gnsslab.compute.backends import cuda_problem

from support import navfiles
from support.navfiles import invented_beidou


def simulator(**settings):
    return B1Simulator(**{"backend": "cpu", **settings})


@pytest.mark.parametrize(
    ("settings", "signals", "center"),
    [
        ({}, ["B1I", "B1C", "B1A"], 1575.42e6),
        ({"samp_rate": "32M"}, ["B1I", "B1C"], 1575.42e6),
        ({"samp_rate": "5e6"}, ["B1C"], 1575.42e6),
        ({"bandwidth": "20000k"}, ["B1C"], 1575.42e6),
        ({"samp_rate": 5e6, "signals": "b1i"}, ["B1I"], 1561.098e6),
        ({"samp_rate": 5e6, "center_freq": "1.561098G"}, ["B1I"], 1561.098e6),
    ],
)
def test_default_signals_and_centre(settings, signals, center):
    resolved = simulator(**settings).settings
    assert (resolved["signals"], resolved["center_freq"]) == (signals, center)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"satellites": "C00"}, "1 to 63"),
        ({"satellites": [64]}, "1 to 63"),
        ({"satellites": "C05"}, "built-in sky holds no C05"),
        ({"satellites": "C59", "signals": "B1C"}, "only B1I or B3I comes from C59"),
        ({"satellites": "C19", "duration_s": 1}, "no satellite is in view"),
        ({"b1c_satellites": "C59"}, "no GEO"),
        ({"position": "114,30,50"}, "latitude is 114"),
        ({"position": (30, 181, 0)}, "longitude is 181"),
        ({"position": "30,5,114,3,50"}, "decimal points"),
        ({"signals": "B2I"}, "choose from B1I"),
        ({"signals": "B1I,B1C", "samp_rate": 5e6}, "B1I.*does not fit.*31.644 MHz"),
        ({"signals": "B1I,L1CA", "samp_rate": 20e6}, "centre of 1568.009 MHz would do"),
        ({"center_freq": 1e9}, "no signal fits"),
        ({"samp_rate": float("nan")}, "samp_rate is nan"),
        ({"bandwidth": 80e6}, "bandwidth is 8e"),
        ({"duration_s": 0}, "duration_s is 0"),
        ({"offset_s": -1}, "offset_s is -1"),
        ({"seed": 1.5}, "whole number"),
        ({"noise": "no"}, "True or False"),
        ({"backend": "gpu"}, "auto, cuda, cpu"),
        ({"sample_rate": 5e6}, "nearest is 'samp_rate'"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        simulator(**settings)


@pytest.mark.parametrize(
    "settings", [{"start": "2024-05-06"}, {"duration_s": 7000}, {"offset_s": 7000}]
)
def test_a_time_outside_the_file_names_its_span(tmp_path, settings):
    with pytest.raises(InputError, match="2024-05-05T04:00:00 BDT to 2024-05-05T08:00:00 BDT"):
        simulator(nav=navfiles.whole_sky(tmp_path), **settings)


def test_cuda_by_name_never_falls_back():
    if not cuda_problem():
        pytest.skip("this machine has a GPU")
    with pytest.raises(InputError, match="cuda back end cannot run"):
        simulator(backend="cuda")


def test_a_file_without_ionosphere_gets_built_in_coefficients_and_a_warning(tmp_path, caplog):
    path = navfiles.write(tmp_path, [invented_beidou(38)], ionosphere=False)
    assert simulator(nav=path, mask_deg=-90).truth()[0]["ionosphere_m"] > 1.5
    assert "no BeiDou ionosphere coefficients" in caplog.text


def test_b1c_comes_from_the_satellites_that_send_it(merged_nav):
    def senders(**settings):
        rows = simulator(nav=merged_nav, mask_deg=-90, **settings).truth()
        return {int(row["satellite"][1:]) for row in rows if row["signal"] == "B1C"}

    assert senders() == {*range(19, 31), *range(32, 47)} - {35}  # C35 is unhealthy then
    assert senders(b1c_satellites="C06,C19") == {6, 19}


def test_b1a_has_a_level_of_its_own():
    plain, weak = (
        simulator(signals="B1A", noise=False, noise_dbfs=-15, b1a_cn0_dbhz=level).render(0, 1000)
        for level in (None, 25)
    )
    assert np.allclose(weak * 10, plain, atol=1e-6)


def test_resolved_settings_make_the_same_samples(tmp_path):
    first = simulator(nav=navfiles.whole_sky(tmp_path), samp_rate="33.3M", offset_s=2, seed=9)
    again = simulator(**json.loads(json.dumps(first.settings)))
    assert first.render(0, 9000).tobytes() == again.render(0, 9000).tobytes()
