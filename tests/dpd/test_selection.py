"""Automatic orders."""

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.dpd.captures import open_capture

from support.measure import error_db
from support.predistortion import closed_loop, lte, score


def test_an_amplifier_without_memory_gets_a_small_model(record_property):
    first, second = closed_loop(lte()[:3000], 2, orders="auto")
    (chosen,) = (size for size in first.sizes if size.is_chosen)
    record_property("figures", str(chosen))
    assert chosen.coefficients < 16
    assert np.diff([size.coefficients for size in first.sizes]).min() > 0
    assert np.diff([size.nmse_db for size in first.sizes]).max() < 0
    assert score(second.coefficients, lte(seed=1)).spurious < -68


@pytest.mark.slow
@pytest.mark.parametrize(("name", "large_gmp"), [("DPA_200MHz", -38.8), ("APA_200MHz", -44.2)])
def test_a_real_amplifier_gets_as_good_a_model_as_any(outside, name, large_gmp, record_property):
    x, y, test_x, test_y = (
        open_capture(outside(f"data/amplifiers/{name}") / f"{part}.csv").samples
        for part in ("train_input", "train_output", "test_input", "test_output")
    )
    # The reference has no limiter, and takes the captures as aligned.
    result = gnsslab.train_dpd(x, y, orders="auto", delay_samples=0, limit=10, backend="cpu")
    inverse = gnsslab.Predistorter(result.coefficients, backend="cpu").process(test_y / result.gain)
    figure = error_db(inverse[50:-50], test_x[50:-50])
    record_property("figures", f"{figure:.2f} {result.sizes}")
    assert figure < large_gmp + 0.5
