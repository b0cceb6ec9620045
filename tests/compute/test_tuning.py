import json

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator
from gnuradio.gnsslab.compute.render import tuning
from gnuradio.gnsslab.compute.render.tuning import DEFAULTS, LONG_CHIPS, SHORT_CHIPS, Shape

from support.commands import succeed

TUNED = Shape(8, 384, 1 << 17)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_a_shape_is_kept_for_its_card_workload_and_kernel(monkeypatch):
    tuning.remember("one card", LONG_CHIPS, TUNED)
    tuning.remember("another", SHORT_CHIPS, TUNED)
    assert tuning.best_shape("one card", LONG_CHIPS) == TUNED
    assert tuning.best_shape("one card", SHORT_CHIPS) == DEFAULTS[SHORT_CHIPS]
    assert tuning.best_shape("another", LONG_CHIPS) == DEFAULTS[LONG_CHIPS]
    monkeypatch.setattr(tuning, "_kernel_version", lambda: "later")
    assert tuning.best_shape("one card", LONG_CHIPS) == DEFAULTS[LONG_CHIPS]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:40],
        lambda text: "[]",
        lambda text: "\0" * 100,
        lambda text: text.replace(": 8,", ": 7,"),
        lambda text: text.replace(": 8,", ": 8.0,"),
        lambda text: text.replace("staged_chips", "chips"),
        lambda text: json.dumps(json.loads(text) | {"shapes": 3}),
    ],
)
def test_a_damaged_cache_is_ignored_and_then_mended(damage):
    tuning.remember("card", LONG_CHIPS, TUNED)
    tuning.cache_path().write_text(damage(tuning.cache_path().read_text()))
    assert tuning.best_shape("card", LONG_CHIPS) == DEFAULTS[LONG_CHIPS]
    tuning.remember("card", LONG_CHIPS, TUNED)
    assert tuning.best_shape("card", LONG_CHIPS) == TUNED


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
@pytest.mark.parametrize("samp_rate", [75e6, 4e6])
def test_the_source_takes_the_cached_shape_and_no_bit_changes(backend, samp_rate):
    from gnuradio.gnsslab.compute.gpu import card_name

    expected = B1Simulator(samp_rate=samp_rate, backend=backend).render(5, 300_000)
    for shape in (TUNED, Shape(32, 4608, 1 << 21)):
        for kind in (LONG_CHIPS, SHORT_CHIPS):
            tuning.remember(card_name(0), kind, shape)
        simulator = B1Simulator(samp_rate=samp_rate, backend=backend, devices=0)
        assert simulator._simulation.engines[0].renderer._shape == shape
        assert np.array_equal(simulator.render(5, 300_000), expected)


def test_the_command_tunes_a_gpu_and_leaves_a_cpu_alone(backend):
    said = succeed("tune", "--backend", backend).stdout
    assert ("nothing to tune" if backend == "cpu" else SHORT_CHIPS) in said
    assert tuning.cache_path().exists() == (backend == "cuda")
