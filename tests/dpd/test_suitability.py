"""Coefficients are applied only to the kind of signal that they were trained on."""

from functools import cache

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr

from support.commands import gnsslab as command
from support.measure import error_db
from support.predistortion import RATE, evaluate, lte, random_model

X = lte(rms=0.2)[:8000]
CPU = {"backend": "cpu"}


@cache
def trained(scale=1):
    y = X - 0.15 * X * abs(X) ** 2 + 0.004
    tuning = {"samp_rate": RATE, "center_freq": 1575.42e6}
    return gnsslab.train_dpd(scale * X, scale * y, **tuning, **CPU).coefficients


def through(block, samples, at=0, **tags):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    tags = [
        gr.python_to_tag((at, pmt.intern(k), pmt.to_pmt(v), pmt.PMT_F)) for k, v in tags.items()
    ]
    graph.connect(blocks.vector_source_c(samples, False, 1, tags), block, sink)
    gnsslab.run_flowgraph(graph)
    return np.array(sink.data())


def test_another_rate_is_refused_wherever_coefficients_are_used(tmp_path):
    both = r"trained at 61\.44 MS/s, and the signal is at 5 MS/s"
    for use in (
        lambda: gnsslab.Predistorter(trained(), samp_rate=5e6, **CPU),
        lambda: gnsslab.aph_dpd(trained(), samp_rate=5e6, **CPU),
        lambda: gnsslab.aph_dpd(samp_rate=5e6, **CPU).set_coefficients(trained()),
        lambda: gnsslab.dpd_trainer(previous=trained(), samp_rate=5e6, **CPU),
        lambda: gnsslab.train_dpd(X, X, original=X, previous=trained(), samp_rate=5e6, **CPU),
    ):
        with pytest.raises(gnsslab.InputError, match=both):
            use()
    with pytest.raises(gnsslab.FlowgraphError, match=both):
        through(gnsslab.aph_dpd(trained(), **CPU), X, rx_rate=5e6)
    trained().save(tmp_path / "dpd.json")
    np.save(tmp_path / "x.npy", X)
    result = command("dpd", "apply", "dpd.json", "x.npy", "--rate", "5M", "-o", "out", cwd=tmp_path)
    assert result.returncode == 2 and "61.44 MS/s" in result.stderr
    assert not list(tmp_path.glob("out*"))


def test_the_block_goes_by_tags_and_asks_where_there_are_none():
    out = through(gnsslab.aph_dpd(trained(), **CPU), X, rx_rate=RATE, rx_freq=1575.42e6)
    assert error_db(out, evaluate(trained().to_dict(), X)) < -120
    with pytest.raises(gnsslab.FlowgraphError, match="give samp_rate"):
        through(gnsslab.aph_dpd(trained(), **CPU), X)
    with pytest.raises(gnsslab.FlowgraphError, match=r"1575\.42 MHz, and the signal is at 1176"):
        through(gnsslab.aph_dpd(trained(), samp_rate=RATE, **CPU), X, 5000, rx_freq=1176.45e6)


@pytest.mark.parametrize(("trained_on", "given"), [(32767, 1), (1, 32767), (1, 5)])
def test_a_signal_on_another_scale_is_refused(trained_on, given):
    with pytest.raises(gnsslab.InputError, match="another scale"):
        gnsslab.Predistorter(trained(trained_on), **CPU).process(given * X)
    with pytest.raises(gnsslab.FlowgraphError, match="another scale"):
        through(gnsslab.aph_dpd(trained(trained_on), samp_rate=RATE, **CPU), given * X)


def test_pauses_and_back_off_are_not_another_scale():
    bursts = np.concatenate([1e-4 * np.tile(X, 20), 0.2 * X])
    whole = gnsslab.Predistorter(trained(), **CPU).process(bursts)
    block = gnsslab.aph_dpd(trained(), samp_rate=RATE, **CPU)
    block.set_max_noutput_items(4096)
    assert np.array_equal(through(block, bursts), whole)


@pytest.mark.parametrize("limit", [None, 5])
@pytest.mark.parametrize("knows_level", [True, False])
def test_what_is_within_full_scale_stays_within_it(backend, knows_level, limit):
    model, x = trained().to_dict() | {"limit": limit}, 0.999 * X / abs(X).max()
    if not knows_level:
        del model["rms"]
    assert abs(evaluate(model, x, full_scale=False)).max() > 1.02
    on_arrays = gnsslab.Predistorter(model, backend=backend).process(x)
    for out in (on_arrays, through(gnsslab.aph_dpd(model, samp_rate=RATE, backend=backend), x)):
        assert 0.9999 < abs(out).max() <= 1
        assert error_db(out, evaluate(model, x)) < -120


@pytest.mark.parametrize("scale", [5, 32767])
@pytest.mark.parametrize("knows_level", [True, False])
def test_signals_on_a_larger_scale_are_not_limited(scale, knows_level):
    model = trained(scale).to_dict()
    if not knows_level:
        del model["rms"]
    out = gnsslab.Predistorter(model, **CPU).process(scale * X)
    assert error_db(out, evaluate(model, scale * X, full_scale=False)) < -120


def test_a_capture_is_not_replaced_by_coefficients(tmp_path):
    np.save(tmp_path / "capture.npy", X)
    with pytest.raises(gnsslab.InputError, match="is kept"):
        gnsslab.dpd_trainer(path=tmp_path / "capture.npy", previous=random_model())
    assert np.array_equal(np.load(tmp_path / "capture.npy"), X)
