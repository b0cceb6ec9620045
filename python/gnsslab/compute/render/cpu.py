"""Rendering on the CPU."""

from typing import Any

from numpy.typing import NDArray

from .. import _render
from ..backends import CpuBackend
from .plan import Renderer, RenderPlan, Waveforms
from .tables import Layout, lay_out_tables

LAYOUT = Layout(_render.STEP_SAMPLES, cache_bytes=1 << 19, interleaved=False)


class CpuRenderer(Renderer):
    def __init__(self, backend: CpuBackend, waveforms: Waveforms) -> None:
        self._backend, self._waveforms = backend, waveforms
        self._pulses, self._tables = lay_out_tables(waveforms, LAYOUT)

    def render(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> int:
        return _render.render(
            channels=plan.channels,
            segment_samples=plan.segment_samples,
            plan_start=plan.first_sample,
            pulses=self._pulses,
            tables=self._tables,
            codes=self._waveforms.codes,
            overlays=plan.overlays,
            noise_rms=self._waveforms.noise_rms,
            seed=self._waveforms.seed,
            first=first,
            out=out,
            lanes=self._backend.lanes,
            threads=self._backend.threads,
        )
