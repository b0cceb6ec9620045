"""Searches the render kernel's launch shapes on one card."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import cupy
import cupyx
import numpy as np

from ..compute.backends import CudaBackend
from ..compute.gpu import card_name
from ..compute.render.cuda import CudaRenderer
from ..compute.render.plan import RenderPlan, Waveforms
from ..compute.render.tuning import CHOICES, DEFAULTS, Shape, remember, workload
from ..simulator.channels import waveforms
from ..simulator.engine import Engine
from ..simulator.settings import SimulatorSettings
from .b1 import CASE
from .rdss import paper_bursts
from .timing import device_seconds, median_seconds

_SAMPLES = 12_000_000
_CALL_SAMPLES = 1 << 21  # what a block is asked for at a time
_WORTH_IT = 0.98  # a smaller gain may be noise


class Tuned(NamedTuple):
    workload: str
    shape: Shape
    kernel_gain: float  # over the default
    copy_gain: float  # likewise, with the copy to the host


def tune_cards(leader: CudaBackend) -> Iterator[tuple[str, Tuned]]:
    """Tune one card of each model, and keep the results. Yield each with the model's name."""
    cards = (
        one for one in (leader, *leader.helpers, *leader.spares) if isinstance(one, CudaBackend)
    )
    for name, card in {card_name(one.device): one for one in cards}.items():
        for tuned in tune(card):
            remember(name, tuned.workload, tuned.shape)
            yield name, tuned


def tune(backend: CudaBackend) -> Iterator[Tuned]:
    sky = Engine(SimulatorSettings(**CASE, backend="cpu", duration_s=1))
    bursts = paper_bursts("cpu", _SAMPLES).on_air
    for forms, plan in (
        (waveforms(sky.scenario), sky.prepared(0).plan),
        (bursts.waveforms(), bursts.plan(0, _SAMPLES)),
    ):
        with cupy.cuda.Device(backend.device):
            tuned = _search(backend, forms, plan)
        yield tuned


def _search(backend: CudaBackend, forms: Waveforms, plan: RenderPlan) -> Tuned:
    on_device = cupy.zeros(_SAMPLES, np.complex64)
    on_host = cupyx.zeros_pinned(_CALL_SAMPLES, np.complex64)
    expected = np.empty(1 << 16, np.complex64)
    default = DEFAULTS[workload(forms)]
    CudaRenderer(backend, forms, default).render(plan, 0, expected)

    def kernel_s(renderer: Any) -> float:
        return device_seconds(lambda: renderer.launch(plan, 0, _SAMPLES, on_device, 8), 7)

    def copy_s(renderer: Any) -> float:
        return median_seconds(lambda: renderer.render(plan, 0, on_host), 41)

    def best(
        usual: Shape, others: list[Shape], clock: Callable[[Any], float]
    ) -> tuple[Shape, float]:
        times = {}
        for shape in dict.fromkeys([usual, *others]):
            renderer, samples = CudaRenderer(backend, forms, shape), np.zeros_like(expected)
            renderer.render(plan, 0, samples)
            if np.array_equal(samples, expected):
                times[shape] = clock(renderer)
        winner = min(times, key=times.__getitem__)
        winner = winner if times[winner] < _WORTH_IT * times[usual] else usual
        return winner, times[usual] / times[winner]

    shapes = [
        Shape(*pair, default.piece_samples)
        for pair in product(CHOICES["thread_samples"], CHOICES["staged_chips"])
    ]
    shape, kernel_gain = best(default, shapes, kernel_s)
    shapes = [shape._replace(piece_samples=size) for size in CHOICES["piece_samples"]]
    shape, copy_gain = best(shape, shapes, copy_s)
    return Tuned(workload(forms), shape, kernel_gain, copy_gain)
