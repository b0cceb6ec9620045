"""Acquisition, on arrays."""

import math
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..compute.backends import CpuBackend, select_backend
from ..compute.search.extent import largest_and_mean
from ..core.errors import InputError, log
from ..core.settings import takes
from ..core.values import choice
from .levelling import silences
from .settings import Settings
from .signal_search import AcquisitionResult, SignalSearch, Window

SHORTEST_S = 1e-4


class NoSignalError(InputError):
    """The samples hold nothing that could be searched."""


class Surface(NamedTuple):
    power: NDArray[np.float32]  # [doppler, code offset]: the squared amplitude that fits there
    doppler_hz: NDArray[np.float64]
    code_offset_s: NDArray[np.float64]


def _warn_once(warned: set[str], text: str, topic: str = "") -> None:
    if (topic or text) not in warned:
        warned.add(topic or text)
        log.warning("%s", text)


class Engine:
    def __init__(self, settings: Settings, warns: bool = True) -> None:
        self.settings = settings
        self.warn_once: Callable[..., None] = (
            partial(_warn_once, set()) if warns else lambda *_: None
        )
        self.backend = select_backend(settings.backend, settings.threads)
        self._host = CpuBackend(settings.threads or 0)
        self._searches: dict[str, SignalSearch] = {}

    @property
    def searches(self) -> dict[str, SignalSearch]:
        self._searches = self._searches or {
            signal.name: SignalSearch(self.settings, signal, self.backend, self.warn_once)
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

    def search(self, samples: ArrayLike, start_s: float = 0) -> list[AcquisitionResult]:
        """Code offsets count from `start_s` before the first sample."""
        window = self.window(self._one_dwell(samples), start_s)
        duration_s = len(window.samples) / self.settings.samp_rate
        for signal in self.settings.prns:
            if duration_s < 0.99 * signal.period_s:
                self.warn_once(
                    f"{duration_s * 1e3:.3g} ms is less than a code period of {signal.name} "
                    f"({signal.period_s * 1e3:g} ms), so only strong signals can be found"
                )
        searches = list(self.searches.values())
        if len(searches) > 1:
            window = window._replace(samples=searches[0].correlator.hold(window.samples))
        results = [row for search in searches for row in search.search(window)]
        self._check_range([row for row in results if row["detected"]])
        return results

    def _check_range(self, found: list[AcquisitionResult]) -> None:
        for row in found:
            grid = self.searches[row["signal"]].grid
            if abs(row["doppler_hz"]) > grid.doppler_hz[-1] + grid.doppler_step_hz / 2:
                self.warn_once(
                    f"{row['satellite']} is at {row['doppler_hz']:.0f} Hz, beyond the "
                    f"{grid.doppler_max_hz:g} Hz searched, so others may be missed; widen "
                    "doppler_max_hz (--doppler-max)",
                    "range",
                )

    def surface(
        self, samples: ArrayLike, signal: str, satellite: str, start_s: float = 0
    ) -> Surface:
        search = self.searches[choice("signal", signal, self.searches)]
        prns = {search.signal.system.satellite_name(prn): prn for prn in search.prns}
        power = search.surface(
            self.window(self._one_dwell(samples), start_s),
            prns[choice("satellite", satellite, prns)],
        )
        return Surface(
            power, search.grid.doppler_hz, np.arange(search.grid.lags) / search.grid.rate
        )

    def _one_dwell(self, given: ArrayLike) -> NDArray[Any]:
        samples = np.asarray(given)
        if samples.ndim != 1 or samples.dtype.kind not in "cfiu":
            raise InputError("the samples must be one row of complex or real numbers")
        return samples[: self.settings.window_samples]

    def window(self, samples: NDArray[Any], start_s: float = 0) -> Window:
        """Check and prepare samples, however many."""
        if len(samples) < round(SHORTEST_S * self.settings.samp_rate):
            raise NoSignalError(
                f"{len(samples)} samples are too few to search; give 0.1 ms or more"
            )
        dtype = np.complex64 if samples.dtype.kind == "c" else np.float32
        samples = np.ascontiguousarray(samples, dtype)
        largest, mean = largest_and_mean(samples, self._host)
        if not math.isfinite(largest):
            finite = np.isfinite(samples)
            if not finite.any():
                raise NoSignalError("every sample is NaN or infinite; check the format")
            self.warn_once("some samples are NaN or infinite and were left out; check the format")
            return self.window(
                np.where(
                    finite, samples, samples[finite].mean(dtype=np.result_type(samples, float))
                ),
                start_s,
            )
        if samples[0] == samples[-1] and (samples == samples[0]).all():
            held = "the same value" if largest else "zero"
            raise NoSignalError(f"every sample is {held}; check the source and the format")
        gain = 1 / min(max(largest, 1e-30), 1e30)
        if silent := silences(samples, self.settings.samp_rate):
            return self._without_silence(samples, silent, gain, start_s)
        return Window(samples, mean, gain, start_s)

    def _without_silence(
        self, samples: NDArray[Any], silent: list[tuple[int, int]], gain: float, start_s: float
    ) -> Window:
        """Cut it off the ends. Within, it becomes exact zeros, whatever the others' mean."""
        rate, is_live = self.settings.samp_rate, np.ones(len(samples), bool)
        for first, end in silent:
            is_live[first:end] = False
        live = samples[is_live]
        if len(live) < round(SHORTEST_S * rate):
            raise NoSignalError("nearly all the samples are silent; check the source")
        self.warn_once(
            f"{(len(samples) - len(live)) / rate * 1e3:.3g} ms of the window's "
            f"{len(samples) / rate * 1e3:.3g} ms are silent, and were left out",
            "silence",
        )
        mean = samples.dtype.type(live.mean(dtype=np.result_type(live, float)))
        first, end = int(is_live.argmax()), len(samples) - int(is_live[::-1].argmax())
        centred = np.where(is_live, samples - mean, 0)[first:end]
        return Window(centred, 0, gain, start_s + first / rate)


class Acquirer:
    """Finds GPS, Galileo and BeiDou satellites in arrays, without GNU Radio.

    Each method uses the first `dwell_s` of the samples, or all of them where there are fewer.
    """

    @takes(Settings)
    def __init__(self, settings: Settings) -> None:
        self._engine, self._lock = Engine(settings), threading.Lock()

    def __reduce__(self) -> tuple[Callable[[], "Acquirer"], tuple[()]]:
        """Another process gets the settings, and makes its own replicas and kernels."""
        settings = self._engine.settings
        keywords = {name: getattr(settings, name) for name in settings.described()}
        keywords["signals"] = [signal.name for signal in settings.prns]
        return partial(type(self), **keywords), ()

    def search(self, samples: ArrayLike) -> list[AcquisitionResult]:
        """Return a result for each signal and satellite searched, detected or not."""
        with self._lock:
            return self._engine.search(samples)

    def surface(self, samples: ArrayLike, signal: str, satellite: str) -> Surface:
        """Return one satellite's `power`, with its axes `doppler_hz` and `code_offset_s`."""
        with self._lock:
            return self._engine.surface(samples, signal, satellite)
