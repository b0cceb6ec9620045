"""Rendering on the CPU."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _render
from ..backends import CpuBackend
from .plan import Renderer, RenderPlan, Waveforms
from .triples import Triples

# Mirrors Pulse in lib/cpu/render.h.
PULSE = np.dtype(
    [
        ("length", "f8"),
        ("origin", "i4"),
        ("row_stride", "i4"),
        ("shape_stride", "i4"),
        ("imaginary_stride", "i4"),
        ("phases_log2", "i4"),
        ("taps", "i4"),
        ("code_length", "i4"),
        ("symbol_chips", "i4"),
    ],
    align=True,
)


class CpuRenderer(Renderer):
    def __init__(self, backend: CpuBackend, waveforms: Waveforms) -> None:
        self._triples = Triples(waveforms)
        self._backend, self._waveforms = backend, self._triples.waveforms
        self._pulses, self._tables = _lay_out_tables(self._waveforms, backend.lanes)

    def render(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> int:
        return _render.render(
            channels=self._triples.of(plan).channels,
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


def _lay_out_tables(waveforms: Waveforms, lanes: int) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """Return PULSE records, and their tables as [shape, part, row, sample]."""
    records, tables = [], []
    size = 0
    for pulse, *lengths in waveforms.spreadings:
        taps = math.ceil((pulse.length + lanes - 1) / pulse.chip_samples)
        # Every vector reads all its taps, so zeros lie wherever one can fall outside the pulse.
        # The zeros before one row are also those after the last.
        gap = max(math.ceil(taps * pulse.chip_samples - pulse.length), lanes) + 2
        phases = 1 << pulse.phases_log2
        samples = np.arange(-gap, math.ceil(pulse.length) + 1)
        rows = pulse.nodes(samples + np.arange(phases + 1)[:, None] / phases)
        parts = np.stack([rows.real] if pulse.is_real else [rows.real, rows.imag], axis=1)
        imaginary_stride = 0 if pulse.is_real else parts[0, 0].size
        strides = (len(samples), parts[0].size, imaginary_stride)
        records.append((pulse.length, size + gap, *strides, pulse.phases_log2, taps, *lengths))
        tables += [parts.ravel(), np.zeros(gap)]
        size += parts.size + gap
    return np.array(records, PULSE), np.concatenate(tables).astype(np.float32)
