"""Underruns, judged from a model radio's progress alone."""

import numpy as np
import pytest
from gnuradio.gnsslab.blocks.radio_sink.pace import Pace


def found(fifo_s, seconds, ppm=0, starved=(0, 0), stuck=(0, 0), packet_s=0.016, every_s=np.inf):
    """Return the underruns found, and the true ones. In `stuck`, the driver takes nothing."""
    pace, taken_s, played_s, now_s, was_dry = Pace(), 0.0, 0.0, 0.0, False
    counts = [0, 0]
    for step_s in np.random.default_rng(1).uniform(0.002, 0.012, round(seconds / 0.007)):
        is_starved = starved[0] < now_s % every_s < starved[1]
        if not is_starved and not stuck[0] < now_s < stuck[1]:
            taken_s += (played_s + fifo_s - taken_s) // packet_s * packet_s
        counts[0] += pace.has_underrun(now_s, taken_s, is_starved)
        now_s, played_s = now_s + step_s, played_s + step_s * (1 + 1e-6 * ppm)
        is_dry = played_s > taken_s
        counts[1] += is_dry and not was_dry
        played_s, was_dry = min(played_s, taken_s), is_dry
    return counts


@pytest.mark.parametrize("ppm", [-100, 100])
def test_clocks_that_drift_apart_by_more_than_the_fifo_make_no_underrun(ppm):
    assert found(0.05, 900, ppm) == [0, 0]
    assert found(0.05, 900, ppm, starved=(890, 890.1)) == [1, 1]


@pytest.mark.parametrize("cause", ["starved", "stuck"])
@pytest.mark.parametrize(
    ("fifo_s", "pause_s", "count"), [(0.5, 0.4, 0), (0.5, 0.6, 1), (0.05, 2, 1)]
)
def test_only_a_pause_longer_than_the_fifo_is_an_underrun(cause, fifo_s, pause_s, count):
    assert found(fifo_s, 10, **{cause: (3.2, 3.2 + pause_s)}) == [count, count]


def test_each_gap_in_a_spell_of_them_is_counted():
    assert found(0.05, 3, starved=(0.1, 0.3), every_s=0.3) == [10, 10]
