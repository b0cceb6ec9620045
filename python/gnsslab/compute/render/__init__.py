"""The sum of band-limited spread-spectrum channels and noise."""

from functools import partial

from ..backends import Backend, CpuBackend
from .cpu import CpuRenderer
from .multi_device import MultiDeviceRenderer
from .plan import Renderer, Waveforms


def make_renderer(backend: Backend, waveforms: Waveforms, samp_rate: float) -> Renderer:
    """The back end's spare devices join in if the others cannot keep up with `samp_rate`."""
    if not (backend.helpers or backend.spares):
        return _on_one(backend, waveforms)
    makers = [partial(_on_one, one, waveforms) for one in (backend, *backend.helpers)]
    return MultiDeviceRenderer(
        makers, [partial(_on_one, one, waveforms) for one in backend.spares], samp_rate
    )


def _on_one(backend: Backend, waveforms: Waveforms) -> Renderer:
    if isinstance(backend, CpuBackend):
        return CpuRenderer(backend, waveforms)
    from .cuda import CudaRenderer

    return CudaRenderer(backend, waveforms)
