"""Captures and settings that must not be trained on, and some that look as if."""

from functools import cache

import numpy as np
import pytest
from gnuradio import gnsslab

from support.predistortion import feedback, lte, noise, random_model, transmit

COUNT = 30_000


@cache
def captures(carriers=1, rms=0.22, snr_db=50):
    x = lte(carriers, rms)
    return x[:COUNT], feedback(transmit(x), snr_db=snr_db, delay=12.3, gain=1j)[:COUNT]


def clip(y, rail):
    return np.clip(y.real, -rail, rail) + 1j * np.clip(y.imag, -rail, rail)


def without(y, first, count):
    return np.delete(y, slice(first, first + count))


DAMAGE = {
    "rails": (lambda y: clip(y, 0.42), "clipped"),
    "8-bit rails": (lambda y: np.round(clip(y * 300, 127)), "clipped"),
    "magnitude": (lambda y: y / np.maximum(np.abs(y) / 0.45, 1), "clipped"),
    "100 lost": (lambda y: without(y, 15_000, 100), "dropped samples"),
    "1 lost": (lambda y: without(y, 15_000, 1), "dropped samples"),
    "1 lost early": (lambda y: without(y, 1500, 1), "dropped samples"),
    "lost at the end": (lambda y: without(y, 29_000, 364), "dropped samples"),
    "many gaps": (lambda y: y[np.arange(COUNT) % 7000 > 300], "dropped samples"),
    "zeros": (lambda y: np.where(np.arange(COUNT) // 200 == 40, 0, y), "dropped samples"),
    "another signal": (lambda y: transmit(lte(seed=1)), "unrelated"),
    "noise": (lambda y: noise(COUNT), "unrelated"),
    "I and Q swapped": (lambda y: y.imag + 1j * y.real, "mirrored"),
    "silence": (lambda y: 0 * y, "silent"),
    "NaN": (lambda y: np.where(np.arange(COUNT) == 77, np.nan, y), "sample 77"),
    "short": (lambda y: y[:500], "500 samples"),
    "real": (lambda y: y.real, "complex samples"),
}


@pytest.mark.parametrize("carriers", [1, 2])
@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_capture_is_refused_with_the_reason(name, carriers):
    damage, reason = DAMAGE[name]
    sent, received = captures(carriers)
    with pytest.raises(gnsslab.InputError, match=reason):
        gnsslab.train_dpd(sent, damage(received), backend="cpu")


def test_a_tone_is_refused():
    tone = 0.3 * np.exp(0.1j * np.arange(COUNT))
    with pytest.raises(gnsslab.InputError, match="constant envelope"):
        gnsslab.train_dpd(tone, feedback(transmit(tone)), backend="cpu")


def test_sound_captures_that_look_odd_are_accepted():
    sent, received = captures()
    burst = np.pad(sent, 20_000)
    for x, y in (
        (sent, np.round(received * 100)),  # seven bits
        (np.tile(sent[:2000], 12), np.tile(transmit(sent[:2000]), 12)),  # ties at every level
        (burst, feedback(transmit(burst), delay=5.5)),
        (1e4 * sent, 1e-4 * received),
        captures(rms=0.4),
        captures(snr_db=15),
    ):
        result = gnsslab.train_dpd(x, y, method="direct", backend="cpu")
        assert result.accepted
        assert result.after.nmse_db < result.before.nmse_db


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"orders": (4, 3)}, "odd"),
        ({"orders": 5}, "like 5,3"),
        ({"taps": 65}, "1 to 64"),
        ({"taps": (5, 5)}, "each of the 5 branches"),
        ({"lead": 5}, "0 to 4"),
        ({"gmp": "3,2"}, "POWERS,LAGS,TAPS,LEAD"),
        ({"gmp": "15,16,64,0"}, "can be trained"),
        ({"limit": 0}, "limit"),
        ({"method": "lms"}, "indirect, direct"),
        ({"tap": 3}, "no setting 'tap'"),
        ({"delay_samples": 500}, "captures show 12.30"),
        ({"previous": random_model()}, "need the original"),
        ({"previous": random_model(), "original": lte()}, "not the original through"),
        ({"original": lte(seed=1)}, "not the original"),
    ],
)
def test_bad_settings_are_refused(settings, reason):
    with pytest.raises(gnsslab.InputError, match=reason):
        gnsslab.train_dpd(*captures(), **settings, backend="cpu")
