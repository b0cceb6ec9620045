"""The sum of band-limited spread-spectrum channels and noise."""

from ..backends import Backend, CpuBackend
from .cpu import CpuRenderer
from .plan import Renderer, Waveforms


def make_renderer(backend: Backend, waveforms: Waveforms) -> Renderer:
    if isinstance(backend, CpuBackend):
        return CpuRenderer(backend, waveforms)
    from .cuda import CudaRenderer

    return CudaRenderer(backend, waveforms)
