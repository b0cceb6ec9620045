"""Feedback that is late, off frequency, imperfect or narrow, judged at the amplifier's output."""

from functools import cache

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.dpd.coefficients import load_coefficients

from support.feedback_bench import (
    Receiver,
    amplify,
    band_db,
    carrier,
    iterate,
    loop,
    predistorted,
    true_aclr,
    true_nmse,
)
from support.predistortion import RATE

COUNT = 16_384
X = carrier(COUNT)
FAULTY = {"offset_hz": 200e3, "image": 0.0316j, "dc": 0.03}
EVERYTHING = {"ppm": 30, "ratio": 1.5, **FAULTY}


@cache
def with_perfect_feedback(count=COUNT, iterations=3):
    return loop(carrier(count), Receiver(), iterations)[-1].coefficients


def assert_as_good_as_perfect(faults, count=COUNT, iterations=3):
    x = carrier(count)
    results, perfect = (
        loop(x, Receiver(**faults), iterations),
        with_perfect_feedback(count, iterations),
    )
    final = results[-1].coefficients
    assert true_aclr(final, x) < true_aclr(perfect, x) + 3 < -65
    assert true_nmse(final, x) < true_nmse(perfect, x) + 3
    on_air = [None, *(result.coefficients for result in results)]
    for result, before, after in zip(results, on_air, on_air[1:], strict=False):
        for score, model in ((result.before, before), (result.after, after)):
            assert score.aclr_limited_by or abs(score.aclr_db - true_aclr(model, x)) < 2
    return results, (true_aclr(final, x), true_aclr(perfect, x))


def test_every_fault_of_the_feedback_at_once_is_found_and_taken_out():
    (first, *_), _ = assert_as_good_as_perfect(EVERYTHING)
    assert first.before.aclr_limited_by is None
    assert first.clock_error_ppm == pytest.approx(30, abs=0.1)
    assert first.frequency_offset_hz == pytest.approx(200e3 - 30 * 1575.42, abs=2)
    assert (first.receiver_image_db, first.receiver_dc_db) == pytest.approx((-30, -30.5), abs=0.2)
    assert first.before.image_db == pytest.approx(-32.1, abs=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "faults",
    [{"ppm": 30}, {"ratio": 1.5}, FAULTY, {"silence_s": 0.5} | EVERYTHING],
    ids=["clock", "rate", "image", "all"],
)
def test_each_fault_at_full_size(faults, record_property):
    record_property("figures", str(assert_as_good_as_perfect(faults, 65_536, 4)[1]))


@pytest.mark.parametrize("faults", [{"ppm": -50, "wander_deg": 20}, {"ratio": 0.7}], ids=str)
def test_a_slow_and_wandering_clock_or_a_lower_rate_costs_nothing(faults):
    assert_as_good_as_perfect(faults)


def test_either_capture_may_begin_long_before_the_other():
    late = iterate(X, None, Receiver(silence_s=0.02, ratio=1.5))
    assert late.delay_samples == pytest.approx(0.02 * RATE + 137.4, abs=0.2)
    long = np.concatenate([np.resize(carrier(seed=1), 1_200_000), X])
    early = gnsslab.train_dpd(long, Receiver()(amplify(X))[200:], backend="cpu")
    assert early.delay_samples == pytest.approx(137.4 - 1_200_200, abs=0.2)
    assert max(true_aclr(result.coefficients, X) for result in (late, early)) < -63


@pytest.mark.parametrize("narrow", [{"bandwidth": 12e6}, {"ratio": 0.25}], ids=str)
def test_narrow_feedback_trains_and_reports_no_aclr(narrow):
    first = iterate(X, None, Receiver(**narrow))
    stored = load_coefficients(first.coefficients.to_dict())
    second = iterate(X, stored, Receiver(**narrow), 1)
    assert true_aclr(second.coefficients, X) < -65
    for score in (first.before, first.after, second.before, second.after):
        assert np.isnan(score.aclr_db) and score.aclr_limited_by == "bandwidth"
    assert "cannot be measured" in second.notes[0]


def test_a_linear_output_is_not_taken_for_narrow_feedback_unless_that_is_stated():
    z = predistorted(with_perfect_feedback(COUNT, 3), X)
    assert iterate(z, None, Receiver(snr_db=70)).passband == (-0.5, 0.5)
    stated = iterate(X, None, Receiver(offset_hz=2e6), feedback_bandwidth_hz=20e6)
    assert RATE * np.array(stated.passband) == pytest.approx([-12e6, 8e6], abs=10)


def test_a_receiver_tuned_alike_gives_no_image_or_leakage_figure():
    result = iterate(X, None, Receiver(image=0.03))
    assert np.isnan([*result.before[3:5], *result.after[3:5], result.receiver_image_db]).all()
    assert "cannot be told apart" in result.notes[-1]


def test_a_warming_amplifier_is_tracked(record_property):
    receiver, behind = Receiver(snr_db=65), []
    model = loop(X, receiver, 2, saturation=0.9)[-1].coefficients
    for saturation, updates in ((0.8, 2), (0.72, 2), (0.9, 1)):
        afresh = loop(X, receiver, 2, saturation=saturation)[-1].coefficients
        for seed in range(updates):
            result = iterate(X, model, receiver, seed, saturation)
            assert result.accepted and result.coefficients.progress.step == 1
            model = result.coefficients
            behind.append(true_nmse(model, X, saturation) - true_nmse(afresh, X, saturation))
    record_property("figures", str(behind))
    assert max(behind) < 3


def test_no_accepted_update_is_predicted_worse_than_the_limits():
    results = loop(carrier(8192, rms=0.32), Receiver(), 8)
    accepted = [result for result in results if result.accepted]
    assert len(accepted) > 1
    for result in accepted:
        assert result.after.nmse_db <= result.before.nmse_db + 0.25
        assert result.after.aclr_db <= result.before.aclr_db + 1
        assert abs(result.after.power_db) <= 1


@pytest.mark.parametrize("method", ["indirect", "direct"])
def test_the_image_of_an_off_centre_carrier_is_gone_in_three_iterations(method):
    x, model = carrier(center=12e6), None
    for seed in range(3):
        trained = iterate(x, model, Receiver(), seed, method=method).coefficients
        model = load_coefficients(trained.to_dict())
    assert band_db(amplify(predistorted(model, x)), -12e6, 12e6) < -70


def test_one_spread_burst_trains_at_half_a_sample_of_delay():
    source = gnsslab.RdssSimulator(samp_rate=25e6, noise=False, backend="cpu")
    source.add(b"\1" * 5, time_s=1.05e-5, code=0)
    x = source.render(65_536).astype(complex)
    x *= 0.25 / np.std(x)
    late = np.exp(-2j * np.pi * np.fft.fftfreq(len(x)) * 1234.4)
    model = None
    for _ in range(2):
        z = predistorted(model, x)
        y = np.fft.ifft(np.fft.fft(amplify(z)) * late)
        result = gnsslab.train_dpd(z, y, original=x, previous=model, backend="cpu")
        model = result.coefficients
    assert result.delay_samples == pytest.approx(1234.4, abs=0.1)
    assert true_nmse(model, x) < -45


def test_training_takes_the_channel_plan():
    plan = {"channel_width_hz": "9M", "channel_spacing_hz": "12M"}
    x = carrier(65_536)
    result, y = iterate(x, None, Receiver(snr_db=90), **plan), amplify(x)
    assert result.before.aclr_db == pytest.approx(max(band_db(y, 12e6), band_db(y, -12e6)), abs=0.5)


def test_channels_that_the_sample_rate_cuts_short_are_marked():
    score = iterate(X, None, Receiver(), channel_width_hz=24e6).before
    assert score.aclr_db < -45 and score.aclr_limited_by == "bandwidth"
