"""Acquisition, on arrays."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..compute.backends import select_backend
from ..core.errors import InputError, log
from ..core.settings import takes
from ..core.values import choice
from .settings import Settings
from .signal_search import AcquisitionResult, SignalSearch, Window

SHORTEST_S = 1e-4


class NoSignalError(InputError):
    """The samples hold nothing that could be searched."""


class Surface(NamedTuple):
    power: NDArray[np.float32]  # [doppler, code offset]: the squared amplitude that fits there
    doppler_hz: NDArray[np.float64]
    code_offset_s: NDArray[np.float64]


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.backend = select_backend(settings.backend, settings.threads)
        self._searches: dict[str, SignalSearch] = {}
        self._warned: set[str] = set()

    @property
    def searches(self) -> dict[str, SignalSearch]:
        self._searches = self._searches or {
            signal.name: SignalSearch(self.settings, signal, self.backend)
            for signal in self.settings.prns
        }
        return self._searches

    def warm_up(self) -> None:
        """Make the replicas and compile the kernels, so that the first search is like the rest."""
        for search in self.searches.values():
            search.warm_up()

    def release(self) -> None:
        """Free the replicas and the back end's memory. They come back when needed."""
        self._searches = {}

    def search(self, samples: ArrayLike) -> list[AcquisitionResult]:
        window = self._window(samples)
        duration_s = len(window.samples) / self.settings.samp_rate
        for signal in self.settings.prns:
            if duration_s < 0.99 * signal.period_s:
                self.warn_once(
                    f"{duration_s * 1e3:.3g} ms is less than a code period of {signal.name} "
                    f"({signal.period_s * 1e3:g} ms), so only strong signals can be found"
                )
        return [row for search in self.searches.values() for row in search.search(window)]

    def surface(self, samples: ArrayLike, signal: str, satellite: str) -> Surface:
        search = self.searches[choice("signal", signal, self.searches)]
        prns = {search.signal.system.satellite_name(prn): prn for prn in search.prns}
        power = search.surface(self._window(samples), prns[choice("satellite", satellite, prns)])
        return Surface(
            power, search.grid.doppler_hz, np.arange(search.grid.lags) / search.grid.rate
        )

    def warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            log.warning("%s", text)

    def _window(self, given: ArrayLike) -> Window:
        samples = np.asarray(given)
        if samples.ndim != 1 or samples.dtype.kind not in "cfiu":
            raise InputError("the samples must be one row of complex or real numbers")
        if len(samples) < round(SHORTEST_S * self.settings.samp_rate):
            raise NoSignalError(
                f"{len(samples)} samples are too few to search; give 0.1 ms or more"
            )
        dtype = np.complex64 if samples.dtype.kind == "c" else np.float32
        samples = np.ascontiguousarray(samples[: self.settings.window_samples], dtype)
        parts = samples.view(np.float32)
        largest = max(float(parts.max()), -float(parts.min()))
        if not math.isfinite(largest):
            finite = np.isfinite(samples)
            if not finite.any():
                raise NoSignalError("every sample is NaN or infinite; check the format")
            self.warn_once("some samples are NaN or infinite and were left out; check the format")
            return self._window(np.where(finite, samples, samples[finite].mean(dtype=complex)))
        if samples[0] == samples[-1] and (samples == samples[0]).all():
            held = "the same value" if largest else "zero"
            raise NoSignalError(f"every sample is {held}; check the source and the format")
        mean = samples.mean() if largest < 1e25 else samples.mean(dtype=complex)
        return Window(samples, mean.item(), 1 / max(largest, 1e-30))


class Acquirer:
    """Finds GPS L1 C/A, BeiDou B1I and B1C satellites in arrays, without GNU Radio.

    Each method uses the first `dwell_s` of the samples, or all of them where there are fewer.
    """

    @takes(Settings)
    def __init__(self, settings: Settings) -> None:
        self._engine = Engine(settings)

    def search(self, samples: ArrayLike) -> list[AcquisitionResult]:
        """Return a result for each signal and satellite searched, detected or not."""
        return self._engine.search(samples)

    def surface(self, samples: ArrayLike, signal: str, satellite: str) -> Surface:
        """Return one satellite's `power`, with its axes `doppler_hz` and `code_offset_s`."""
        return self._engine.surface(samples, signal, satellite)
