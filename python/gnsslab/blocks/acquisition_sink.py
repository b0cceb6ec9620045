"""The acquisition sink block."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..acquisition.engine import Engine, NoSignalError
from ..core.errors import InputError
from ..core.values import flag, optional_number
from .runtime.messages import to_pmt
from .runtime.reporting_sink import ReportingSink
from .runtime.windows import WindowQueue


class acquisition_sink(ReportingSink):
    """Searches a stream for GPS L1 C/A, BeiDou B1I and B1C satellites.

    Input: `complex`, or `float` at an IF. Output on `results`: a dictionary for each signal and
    satellite searched. It searches once or, with `interval_s`, again and again (0: every window).
    With `live` it skips windows rather than hold the stream back; without, it misses nothing.

    Settings: samp_rate, center_freq, input_type, signals, satellites, doppler_max_hz,
    doppler_step_hz, dwell_s, pfa, b1c_data, search_rate, backend, threads. See docs/acquisition.md.
    """

    def __init__(
        self, *, interval_s: float | str | None = None, live: bool = True, **settings: Any
    ) -> None:
        engine = Engine(**settings)
        windows = _window_queue(
            engine, optional_number("interval_s", interval_s, 0), flag("live", live)
        )
        item = np.dtype(np.complex64 if engine.settings.input_type == "complex" else np.float32)
        engine.warm_up()
        expected = {"rx_rate": engine.settings.samp_rate, "rx_freq": engine.settings.center_freq}
        report = partial(_search_all, engine, windows)
        super().__init__("acquisition_sink", item, expected, windows, "results", report)


def _window_queue(engine: Engine, interval_s: float | None, live: bool) -> WindowQueue:
    settings = engine.settings
    spacing = None
    if interval_s is not None:
        spacing = round(interval_s * settings.samp_rate) or settings.window_samples
        if spacing < settings.window_samples:
            raise InputError(
                f"interval_s is {interval_s:g}, less than dwell_s; give {settings.dwell_s:g} or "
                "more, or 0 for every window"
            )
    period = math.ceil(max(signal.period_s for signal in settings.prns) * settings.samp_rate)
    return WindowQueue(settings.window_samples, spacing, period, live)


def _search_all(engine: Engine, windows: WindowQueue) -> Iterator[Any]:
    try:
        for sample, samples, skipped_samples in windows:
            try:
                results = engine.search(samples)
            except NoSignalError as error:
                engine.warn_once(f"a window was not searched: {error}")
                continue
            for result in results:
                yield to_pmt(result | {"sample": sample, "skipped_samples": skipped_samples})
    finally:
        engine.release()
