"""The acquisition sink block."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..acquisition.engine import Engine, NoSignalError
from ..acquisition.settings import Settings
from ..core.errors import InputError
from ..core.settings import Flag, OptionalNumber, flag, number, takes
from .runtime.messages import to_pmt
from .runtime.reporting_sink import ReportingSink
from .runtime.windows import WindowQueue


class SinkSettings(Settings):
    interval_s: OptionalNumber = number(
        None, "The time between searches; 0 searches every window.", "s", 0, unset="search once"
    )
    live: Flag = flag(True, "Skip windows rather than hold the stream back. False misses nothing.")


class acquisition_sink(ReportingSink):
    """Searches a stream for GPS L1 C/A, BeiDou B1I and B1C satellites.

    Input: `complex`, or `float` at an IF. Output on `results`: a dictionary for each signal and
    satellite searched.
    """

    @takes(SinkSettings)
    def __init__(self, settings: SinkSettings) -> None:
        engine, windows = Engine(settings), _window_queue(settings)
        item = np.dtype(np.complex64 if settings.input_type == "complex" else np.float32)
        engine.warm_up()
        expected = {"rx_rate": settings.samp_rate, "rx_freq": settings.center_freq}
        report = partial(_search_all, engine, windows)
        super().__init__("acquisition_sink", item, expected, windows, "results", report)


def _window_queue(settings: SinkSettings) -> WindowQueue:
    interval_s, spacing = settings.interval_s, None
    if interval_s is not None:
        spacing = round(interval_s * settings.samp_rate) or settings.window_samples
        if spacing < settings.window_samples:
            raise InputError(
                f"interval_s is {interval_s:g}, less than dwell_s; give {settings.dwell_s:g} or "
                "more, or 0 for every window"
            )
    period = math.ceil(max(signal.period_s for signal in settings.prns) * settings.samp_rate)
    return WindowQueue(settings.window_samples, spacing, period, settings.live)


def _search_all(engine: Engine, windows: WindowQueue) -> Iterator[Any]:
    try:
        for sample, samples, skipped_samples in windows:
            try:
                results = engine.search(samples)
            except NoSignalError as error:
                engine.warn_once(f"a window was not searched: {error}")
                continue
            for result in results:
                yield to_pmt({**result, "sample": sample, "skipped_samples": skipped_samples})
    finally:
        engine.release()
