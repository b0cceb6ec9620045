"""The acquisition sink block."""

import math
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from ..acquisition.engine import Engine, NoSignalError
from ..acquisition.windows import WindowQueue
from ..errors import InputError
from ..values import flag, optional_number
from .base import WORK_DONE, Block

_NAME = "acquisition_sink"


class acquisition_sink(gr.hier_block2):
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
        super().__init__(_NAME, gr.io_signature(1, 1, item.itemsize), gr.io_signature(0, 0, 0))
        collector, searcher = _Collector(engine, windows, item), _Searcher(engine, windows)
        self.message_port_register_hier_out("results")
        self.connect(self, collector)
        self.msg_connect(collector, "windows", searcher, "windows")
        self.msg_connect(searcher, "results", self, "results")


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


class _Collector(Block):
    def __init__(self, engine: Engine, windows: WindowQueue, item: np.dtype[Any]) -> None:
        super().__init__(_NAME, [item], None)
        self._engine, self._windows = engine, windows
        self._enlarge_input()
        self.message_port_register_out(pmt.intern("windows"))

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        if self.nitems_read(0) == 0:
            self._check_tags()
        self._windows.feed(inputs[0])
        return WORK_DONE if self._windows.abandoned else len(inputs[0])

    def _end(self) -> None:
        self._windows.finish()

    def _check_tags(self) -> None:
        rate = self._engine.settings.samp_rate
        tagged = self._first_tags("rx_rate").get("rx_rate")
        if isinstance(tagged, float) and not math.isclose(tagged, rate, rel_tol=1e-6):
            self._engine.warn_once(
                f"the stream is tagged {tagged:g} samples a second, but samp_rate is {rate:g}"
            )


class _Searcher(Block):
    """Searches inside one long message handler, on a thread of the flowgraph's own.

    The flowgraph therefore cannot end before the last result is out, which it would if a plain
    block searched in `stop`.
    """

    def __init__(self, engine: Engine, windows: WindowQueue) -> None:
        super().__init__(_NAME, None, None)
        self._engine, self._windows = engine, windows
        self._listen("windows", self._search_all)
        self.message_port_register_out(pmt.intern("results"))
        engine.warm_up()

    def _begin(self) -> None:
        self.to_basic_block()._post(pmt.intern("windows"), pmt.PMT_T)

    def _search_all(self, _: Any) -> None:
        try:
            for sample, samples, skipped_samples in self._windows:
                try:
                    results = self._engine.search(samples)
                except NoSignalError as error:
                    self._engine.warn_once(f"a window was not searched: {error}")
                    continue
                for result in results:
                    self._publish(
                        "results", result | {"sample": sample, "skipped_samples": skipped_samples}
                    )
        except BaseException:
            self._windows.abandon()
            raise

    def _end(self) -> None:
        self._engine.release()
