"""Both back ends against the paper's equation in float64."""

from functools import reduce

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.compute.backends import available_simd, select_backend
from gnuradio.gnsslab.compute.predistort import make_evaluator
from gnuradio.gnsslab.dpd.cascade import Cascade
from gnuradio.gnsslab.dpd.coefficients import load_coefficients

from support.measure import error_db
from support.predistortion import evaluate, noise, random_model

MODELS = {
    "the paper's": random_model(),
    "one tap": random_model(1, 0, taps=1),
    "conjugate above main": random_model(3, 7, taps=6),
    "taps by branch": random_model(7, 3, taps=[11, 4, 1, 7, 2, 9], lead=3),
    "64 taps": random_model(9, 5, taps=64),
    "all lead": random_model(5, 3, taps=64, lead=63, lags=(-16, 16)),
    "no lead": random_model(2, 1, taps=64, lags=(16,)),
    "cross terms": random_model(7, 1, taps=9, lead=2, lags=(-3, -1, 2)),
    "high orders": random_model(21, 11, taps=3),
    "both limits": random_model(limit=0.4) | {"envelope_limit": 0.35},
}


@pytest.mark.parametrize("name", MODELS)
def test_the_output_is_the_equation(backend, name, record_property):
    x = noise(10_007)
    error = error_db(
        gnsslab.Predistorter(MODELS[name], backend=backend).process(x), evaluate(MODELS[name], x)
    )
    record_property("error_db", float(error))
    assert error < -120


@pytest.mark.parametrize("simd", available_simd())
def test_every_instruction_set_gives_the_equation(monkeypatch, simd):
    monkeypatch.setenv("GNSSLAB_SIMD", simd)
    x = noise(3001)
    for model in MODELS.values():
        out = gnsslab.Predistorter(model, backend="cpu").process(x)
        assert error_db(out, evaluate(model, x)) < -120


@pytest.mark.parametrize("name", ["the paper's", "all lead", "cross terms", "both limits"])
@pytest.mark.parametrize("chunk", [1, 7, 513, 1153, 131071])
def test_no_bit_depends_on_the_chunk_size(backend, name, chunk):
    x = noise(min(300 * chunk, 2 * chunk + 2500))
    whole, pieces = (gnsslab.Predistorter(MODELS[name], backend=backend) for _ in range(2))
    out = [pieces.process(x[n : n + chunk], more=True) for n in range(0, len(x), chunk)]
    assert sum(map(len, out)) == len(x) - pieces.latency_samples
    assert np.array_equal(np.concatenate([*out, pieces.process(x[:0])]), whole.process(x))
    assert pieces.limited_samples == whole.limited_samples


def test_a_long_signal_is_right_across_threads_and_streams(backend):
    model, x = random_model(3, 1, taps=3, lead=1, limit=0.3), noise(2_200_003)
    predistorter = gnsslab.Predistorter(model, backend=backend, threads=3)
    out, unlimited = predistorter.process(x), evaluate(model | {"limit": None}, x, False)
    magnitude = np.abs(unlimited)
    assert np.abs(out - unlimited / np.maximum(magnitude / 0.3, 1)).max() < 1e-6
    assert np.abs(out.astype(complex)).max() <= 0.3
    assert (magnitude > 0.300001).sum() <= predistorter.limited_samples
    assert (magnitude > 0.299999).sum() >= predistorter.limited_samples > 1000


@pytest.mark.parametrize(("first", "count"), [(0, 1_100_000), (3, 10), (500, 1_099_400)])
def test_models_in_series_give_any_part_of_their_output(backend, first, count):
    stages = [
        random_model(3, 1, taps=7, lead=4, seed=1),
        random_model(1, 0, taps=2, limit=0.3),
        random_model(3, 0, taps=6, lead=2, lags=(-1,), seed=2),
    ]
    x, out = noise(1_100_000), np.empty(count, np.complex64)
    cascade = Cascade([load_coefficients(stage) for stage in stages])
    cascade.apply_into(make_evaluator(select_backend(backend)), x, first, out)
    for begin in {0, max(count - 600, 0), *range((1 << 19) - 300, count, 1 << 19)}:  # the seams
        low = max(first + begin - 100, 0)
        expected = reduce(lambda z, stage: evaluate(stage, z, False), stages, x[low:][:800])
        part = out[begin : begin + 600]
        assert error_db(part, expected[first + begin - low :][: len(part)]) < -115


def test_the_limiter_lets_nothing_out_that_is_not_finite(backend):
    x = noise(5000)
    x[[100, 2000, 4000]] = np.nan, np.inf, 1e30
    out = gnsslab.Predistorter(random_model(limit=0.5), backend=backend).process(x)
    assert np.all(np.abs(out) <= 0.5)


def test_without_coefficients_samples_pass_unchanged(backend):
    x = noise(5000)
    assert np.array_equal(gnsslab.Predistorter(backend=backend).process(x), x)


def test_a_finished_signal_leaves_no_history(backend):
    predistorter, x = gnsslab.Predistorter(MODELS["cross terms"], backend=backend), noise(100)
    assert np.array_equal(predistorter.process(x), predistorter.process(x))
    assert predistorter.latency_samples == 2 + 3
