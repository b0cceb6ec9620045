"""Training on the simulated transmitter, scored on signals that it has not seen."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from gnuradio import gnsslab

from support.predistortion import (
    RATE,
    band_power,
    closed_loop,
    evaluate,
    feedback,
    lte,
    score,
    transmit,
)

AWKWARD = {"delay": 137.37, "gain": 0.3 * np.exp(1.1j), "offset_hz": 200}
SHORT = slice(20_000)  # of a test signal, where the result does not need it all


@cache
def plain_loop(carriers, backend):
    return closed_loop(lte(carriers), backend=backend)


def final_score(results, carriers=1, rms=0.22, **options):
    return score(results[-1].coefficients, lte(carriers, rms, seed=1), carriers, **options)


@pytest.mark.parametrize(("carriers", "centres"), [(1, [0]), (2, [-5e6, 5e6])])
def test_the_test_signals_are_clean_and_have_the_stated_peaks(carriers, centres):
    x = gnsslab.dpd_test_signal(carriers, rms=0.1, seed=3)
    assert len(x) == 70144
    assert np.sqrt(np.mean(np.abs(x) ** 2)) == pytest.approx(0.1, rel=1e-5)
    assert 8 < 20 * np.log10(np.abs(x).max() / 0.1) < 8.8
    power = band_power(np.roll(x, 30_000))  # the seam is in the middle
    inside = sum(power(centre, 9.9e6 if carriers == 1 else 3.1e6) for centre in centres)
    assert 1 - inside / power(0, RATE) < 1e-9


@pytest.mark.parametrize(("carriers", "spurious"), [(1, -70), (2, -72)])
def test_the_default_model_linearises_through_any_feedback(carriers, spurious, record_property):
    plain = final_score(plain_loop(carriers, "cpu"), carriers)
    results = closed_loop(lte(carriers), channel=AWKWARD, samp_rate=RATE)
    awkward = final_score(results, carriers)
    record_property("figures", str((plain, awkward)))
    for figures in (plain, awkward):
        assert figures.spurious <= spurious
        assert figures.nmse <= -62
        assert max(figures.image, figures.lo) <= -80
        assert abs(figures.power) <= 0.2
    assert awkward[:2] == pytest.approx(plain[:2], abs=1)
    for result in results:
        assert result.accepted
        assert result.delay_samples == pytest.approx(137.37, abs=0.0005)
        assert result.frequency_offset_hz == pytest.approx(200, abs=0.2)


@pytest.mark.parametrize("channel", [None, AWKWARD])
def test_higher_orders_go_further(channel, record_property):
    figures = final_score(closed_loop(lte(), channel=channel, orders=(9, 5)))
    record_property("figures", str(figures))
    assert figures.spurious <= -85


@pytest.mark.parametrize("rms", [0.30, 0.34, 0.40])
def test_overdrive_stays_better_than_no_predistortion(rms, record_property):
    results, x = closed_loop(lte(rms=rms)[SHORT], 10), lte(rms=rms, seed=1)
    figures, without = score(results[-1].coefficients, x), score(None, x)
    record_property("figures", str((without, figures)))
    assert figures.spurious <= without.spurious - 1.5
    assert figures.nmse < without.nmse
    assert 0.7 < results[-1].coefficients.limit < 0.775  # the amplifier's output peaks at 0.775


def test_noisy_feedback_gets_the_direct_update():
    channel = {"snr_db": 20}
    assert final_score(closed_loop(lte(), channel=channel)).nmse < -52
    assert final_score(closed_loop(lte()[SHORT], 2, channel, method="indirect")).nmse > -35


def test_lead_taps_shift_nothing():
    results = closed_loop(lte(2)[SHORT], method="direct", lead=2)
    assert results[-1].coefficients.latency_samples == 2
    assert final_score(results, 2).nmse < -62  # 0.002 sample would prevent this


def test_taps_undo_an_amplifier_with_memory():
    def amplifier(z):
        return transmit(z, memory=True)

    results = closed_loop(lte()[SHORT], amplifier=amplifier, delay_samples=0)
    figures = final_score(results, amplifier=amplifier)
    assert figures.spurious < -67
    assert figures.nmse < -58


def test_the_table_predicts_the_next_capture(backend):
    first, second, _ = plain_loop(1, backend)
    assert first.before.nmse_db == pytest.approx(score(None, lte()).nmse, abs=0.1)
    assert first.before.aclr_db == pytest.approx(score(None, lte()).spurious, abs=0.6)
    assert first.after[:3] == pytest.approx(second.before[:3], abs=0.6)


def test_the_feedback_may_change_gain_and_phase_between_iterations():
    x, previous, z = lte()[SHORT], None, lte()[SHORT]
    for seed, gain in enumerate([1, 3e4j, -0.002]):
        y = feedback(transmit(z), seed, gain=gain, delay=-seed * 20.4)
        result = gnsslab.train_dpd(z, y, original=x, previous=previous, backend="cpu")
        assert result.gain / gain == pytest.approx(np.vdot(x, transmit(x)) / np.vdot(x, x), 2e-3)
        previous = result.coefficients
        z = evaluate(previous.to_dict(), x)
    figures = final_score([result])
    assert figures.nmse < -62
    assert abs(figures.power) < 0.05


@pytest.mark.parametrize("carriers", [1, 2])
@pytest.mark.parametrize(
    ("sent", "received", "delay", "offset_hz"),
    [
        (slice(None), slice(20_000, 45_000), 0.5, 0),
        (slice(30_000, 50_000), slice(None), -3.25, -250e3),
        (slice(0, 4000), slice(0, 6000), 1000.75, 5e3),
    ],
)
def test_captures_of_unequal_length_are_aligned(carriers, sent, received, delay, offset_hz):
    x = lte(carriers)
    y = feedback(transmit(x), delay=delay, offset_hz=offset_hz)
    result = gnsslab.train_dpd(x[sent], y[received], backend="cpu")
    expected = delay + (sent.start or 0) - (received.start or 0)
    assert result.delay_samples == pytest.approx(expected, abs=0.0005)
    assert result.after.nmse_db < -48


@pytest.mark.parametrize(("spoil", "reason"), [(0.1, "output power"), (None, "NMSE")])
def test_coefficients_that_prove_bad_give_way_to_the_last_good(spoil, reason):
    x = lte()[SHORT]
    first, second = (result.coefficients for result in closed_loop(x, 2))
    if spoil:  # a weak output has a fine ACLR
        bad = replace(second, branches=[replace(b, taps=spoil * b.taps) for b in second.branches])
    else:
        bad = replace(second, constant=0.02)
    z = evaluate(bad.to_dict(), x)
    result = gnsslab.train_dpd(z, feedback(transmit(z)), original=x, previous=bad, backend="cpu")
    assert not result.accepted
    assert reason in result.reason
    assert result.coefficients.to_dict()["branches"] == first.to_dict()["branches"]

    z = evaluate(result.coefficients.to_dict(), x)
    y = feedback(transmit(z))
    again = gnsslab.train_dpd(z, y, original=x, previous=result.coefficients, backend="cpu")
    assert again.accepted


def test_an_update_that_would_do_harm_is_not_taken():
    x, good = lte(), plain_loop(1, "cpu")[1].coefficients
    z = evaluate(good.to_dict(), x)
    too_small = {"orders": (1, 0), "taps": 1, "backend": "cpu"}
    result = gnsslab.train_dpd(z, feedback(transmit(z)), original=x, previous=good, **too_small)
    assert not result.accepted
    assert result.coefficients.to_dict()["branches"] == good.to_dict()["branches"]


def test_b1c_is_cleaner_and_keeps_its_code_delay(record_property):
    rate, count = 75e6, 300_000
    frequency = np.fft.fftfreq(count, 1 / rate)
    mask = 0.5 + 0.5 * np.cos(np.pi * np.clip((np.abs(frequency) - 11.5e6) / 0.5e6, 0, 1))

    def render(first, **settings):
        simulator = gnsslab.B1Simulator(signals="B1C", backend="cpu", **settings)
        masked = np.fft.ifft(np.fft.fft(simulator.render(first, count)) * mask)
        return 0.18 * masked / np.std(masked)

    def regrowth(y):
        power = band_power(y, rate)
        return 10 * np.log10((power(0, 2 * rate) - power(0, 26e6)) / power(0, 24e6))

    model = closed_loop(render(0)[:50_000], channel=AWKWARD)[-1].coefficients
    x = render(count)
    y = transmit(gnsslab.Predistorter(model, backend="cpu").process(x).astype(complex))
    fall_db = regrowth(transmit(x)) - regrowth(y)

    def code_delay_m(signal, replica):
        cross = np.fft.fft(signal) * np.fft.fft(replica).conj()
        early, prompt, late = (
            abs(np.sum(cross * np.exp(2j * np.pi * frequency * d))) for d in (-1e-9, 0, 1e-9)
        )
        return 0.299792458 * (early - late) / (2 * (early - 2 * prompt + late))

    # The noise is part of the signal, so it moves both estimates alike.
    replicas = [render(count, noise=False, satellites=name) for name in ("C23", "C38")]
    moved_m = max(abs(code_delay_m(y, r) - code_delay_m(x, r)) for r in replicas)
    record_property("figures", str((regrowth(transmit(x)), regrowth(y), moved_m)))
    assert fall_db >= 15
    assert moved_m < 0.01
