"""Models fitted to two real amplifiers (the OpenDPD data sets), scored on their test sets."""

from functools import cache, partial

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.dpd.amplifiers import FITTED_SHAPES, amplifier_from_files, fit_amplifier
from gnuradio.gnsslab.dpd.captures import open_capture
from gnuradio.gnsslab.dpd.fitting import fit
from gnuradio.gnsslab.dpd.shape import model_shape

from support.measure import error_db
from support.predistortion import closed_loop, score

# Forward and post-inverse NMSE in dB from independent float64 code, on the DPA and then the APA.
TABLE = {
    "APH(5,3)": ({}, (-29.9, -29.9), (-31.1, -31.4)),
    "APH(5,3), lead 2": ({"lead": 2}, (-28.9, -29.3), (-30.8, -30.8)),
    "APH(9,3)": ({"orders": (9, 3), "taps": 31}, (-35.0, -35.7), (-37.0, -39.1)),
    "APH(9,3), lead 8": ({"orders": (9, 3), "taps": 31, "lead": 8}, (-35.1, -38.5), (-37.1, -43.8)),
    "small GMP": (
        {"orders": (7, 1), "taps": [15] * 7 + [1], "gmp": (3, 2, 5, 0)},
        (-33.8, -34.1),
        (-37.4, -33.3),
    ),
    "large GMP": (
        {"orders": (7, 1), "taps": [31] * 7 + [1], "lead": 8, "gmp": (4, 3, 9, 3)},
        (-35.4, -38.8),
        (-38.9, -44.2),
    ),
}
NAMES = ("DPA_200MHz", "APA_200MHz")


@cache
def read(folder):
    parts = ("train_input", "train_output", "test_input", "test_output")
    return [open_capture(folder / f"{part}.csv").samples for part in parts]


def through(stages, signal):
    for stage in stages:
        signal = gnsslab.Predistorter(stage, backend="cpu").process(signal)
    return signal.astype(complex)


def nmse(stages, source, target):
    return float(error_db(through(stages, source)[50:-50], target[50:-50]))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", TABLE)
def test_fits_agree_with_the_reference_figures(outside, name, model, record_property):
    # Scaled down, since the reference has no limiter and the DPA's output passes full scale.
    x, y, test_x, test_y = (part / 8 for part in read(outside(f"data/amplifiers/{name}")))
    settings, *expected = TABLE[model]
    shape, gain = model_shape(**settings), np.vdot(x, y) / np.vdot(x, x)
    forward = nmse([fit(shape, x, y)], test_x, test_y)
    inverse = nmse([fit(shape, y / gain, x)], test_y / gain, test_x)
    record_property("figures", f"{forward:.2f} {inverse:.2f}")
    assert (forward, inverse) == pytest.approx(expected[NAMES.index(name)], abs=0.3)


def test_the_fitted_amplifier_beats_the_published_gmp(outside, record_property):
    x, y, test_x, test_y = read(outside("data/amplifiers/APA_200MHz"))
    figure = nmse(fit_amplifier(FITTED_SHAPES[0], x, y), test_x, test_y)
    record_property("figures", f"{figure:.2f}")
    assert figure < -38.66


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", ["APH(5,3)", "APH(9,3), lead 8"])
def test_training_takes_real_captures_and_finds_their_inverse(outside, name, model):
    # Scaled down, since the reference has no limiter and the DPA's output passes full scale.
    x, y, test_x, test_y = (part / 8 for part in read(outside(f"data/amplifiers/{name}")))
    settings, *expected = TABLE[model]
    # The reference has no limiter, and takes the captures as aligned.
    result = gnsslab.train_dpd(x, y, delay_samples=0, limit=10, backend="cpu", **settings)
    assert result.accepted
    inverse = nmse([result.coefficients], test_y / result.gain, test_x)
    assert inverse == pytest.approx(expected[NAMES.index(name)][1], abs=0.3)


@pytest.mark.parametrize("name", NAMES)
def test_the_loop_linearises_a_fitted_amplifier(outside, name, record_property):
    folder = outside(f"data/amplifiers/{name}")
    x, _, test_x, _ = (0.75 * part for part in read(folder))  # so that the peaks stay in reach
    stages = amplifier_from_files(folder / "train_input.csv", folder / "train_output.csv")
    amplifier = partial(through, stages)
    models = [
        closed_loop(x, amplifier=amplifier, delay_samples=0, **settings)[-1].coefficients
        for settings in ({}, TABLE["APH(9,3), lead 8"][0] | {"method": "direct"})
    ]
    without, short, long = (score(m, test_x, amplifier=amplifier).nmse for m in (None, *models))
    record_property("figures", f"{without:.1f} {short:.1f} {long:.1f}")
    assert short < without - 9
    assert long < without - 22
