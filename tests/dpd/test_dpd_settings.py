"""How the predistortion engines and blocks are called, and how their long work is cancelled."""

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.core.cancellation import Cancelled, cancel_when
from gnuradio.gnsslab.dpd.feedback.alignment import align
from gnuradio.gnsslab.dpd.fitting import fit
from gnuradio.gnsslab.dpd.shape import model_shape

from support.predistortion import lte, transmit


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("Predistorter", "coefficient", "coefficients"),
        ("aph_dpd", "latency", "latency_s"),
        ("dpd_trainer", "iteration", "iterations"),
        ("pa_model", "lo_leak", "lo_leakage"),
        ("dpd_test_signal", "carrier", "carriers"),
    ],
)
def test_a_misspelt_keyword_gets_a_suggestion(name, typed, meant):
    with pytest.raises(gnsslab.InputError, match=f"nearest is '{meant}'"):
        getattr(gnsslab, name)(**{typed: 1})


def test_leading_arguments_may_be_given_by_position_or_by_name():
    x = lte()[:5000]
    by_position = gnsslab.train_dpd(x, transmit(x), backend="cpu").coefficients
    by_name = gnsslab.train_dpd(received=transmit(x), sent=x, backend="cpu").coefficients
    assert np.array_equal(
        gnsslab.Predistorter(by_position, backend="cpu").process(x),
        gnsslab.Predistorter(coefficients=by_name, backend="cpu").process(x),
    )
    with pytest.raises(TypeError, match="sent"):
        gnsslab.train_dpd(x, x, sent=x)


def test_a_capture_must_be_long_enough_for_its_model():
    with pytest.raises(gnsslab.InputError, match=r"capture_samples is 2000.*from 5136"):
        gnsslab.dpd_trainer(taps=64, capture_samples=2000)


@pytest.mark.parametrize(
    "work", [align, lambda x, y: fit(model_shape(), x, y)], ids=["align", "fit"]
)
def test_long_work_can_be_cancelled(work):
    x = lte()[:5000]
    with pytest.raises(Cancelled), cancel_when(lambda: True):
        work(x, transmit(x))
