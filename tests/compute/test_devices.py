import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator, InputError
from gnuradio.gnsslab.compute.render.multi_device import MultiDeviceRenderer
from gnuradio.gnsslab.compute.render.plan import Renderer, RenderPlan


@pytest.mark.parametrize("format", ["cf32", "ci8"])
def test_two_workers_give_the_bits_of_one(backend, format):
    settings = {"satellites": "C23,C38", "noise_dbfs": -6, "backend": backend}
    one, two = B1Simulator(**settings), B1Simulator(**settings, devices=[0, 0])
    assert len(two._simulation.engines[0].renderer.members) == 2
    for count in (1, 1_500_001):
        assert np.array_equal(one.render(77, count, format), two.render(77, count, format))
    assert one.clipped_samples == two.clipped_samples > 0


def test_a_card_that_is_not_there_is_named(backend):
    with pytest.raises(InputError, match=r"no GPU 63|a device is 'x'"):
        B1Simulator(backend=backend, devices="0,63" if backend == "cuda" else "0,x")


class Cards:
    """Stand-ins whose work takes time on a clock of their own."""

    def __init__(self, samples_per_s):
        self.samples_per_s, self.now = samples_per_s, 0.0

    def maker(self, number):
        cards = self

        class Card(Renderer):
            def render(self, plan, first, out):
                out[:] = number
                cards.now += len(out) / cards.samples_per_s * (number == 0)
                return 0

        return Card

    def renderer(self):
        return MultiDeviceRenderer(
            [self.maker(0)], [self.maker(1), self.maker(2)], 1e6, lambda: self.now
        )


@pytest.mark.parametrize(("speed", "used"), [(2e6, 1), (0.7e6, 2), (0.1e6, 3)])
def test_spare_cards_join_only_as_real_time_needs_them(speed, used):
    renderer, out = Cards(speed).renderer(), np.zeros(600, np.complex64)
    plan = RenderPlan(0, 1 << 18, np.zeros((1, 0)), np.zeros(0))
    renderer.warm_up(plan, 0)
    renderer.render(plan, 0, out)
    assert np.array_equal(out, np.repeat(np.arange(used), 600 // used))


def test_a_spare_joins_when_the_load_grows():
    cards = Cards(2e6)
    renderer, out = cards.renderer(), np.zeros(100_000, np.complex64)
    for speed, used in ((2e6, 1), (0.7e6, 2)):
        cards.samples_per_s = speed
        for _ in range(40):
            renderer.render(None, 0, out)
        assert len(renderer.members) == used
