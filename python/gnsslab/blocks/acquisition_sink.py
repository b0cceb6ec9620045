"""The acquisition sink block."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..acquisition.engine import Engine, NoSignalError
from ..acquisition.settings import Settings
from ..compute.backends import select_backend
from ..core.errors import InputError, log
from ..core.settings import OptionalNumber, Setting, flag, number, takes
from .runtime.messages import to_pmt
from .runtime.reporting_sink import ReportingSink, StreamSettings
from .runtime.windows import StreamWindow, Tuning, WindowPlan

_HIGHEST_RATE = 1e9


class SinkSettings(StreamSettings, Settings):
    samp_rate: OptionalNumber = number(  # type: ignore[assignment]
        None, "Sample rate.", "Hz", 1e6, _HIGHEST_RATE, unset="from the stream's tags"
    )
    center_freq: OptionalNumber = number(  # type: ignore[assignment]
        None,
        "The radio frequency at 0 Hz.",
        "Hz",
        0,
        unset="from the stream's tags, or else the signals' carrier",
    )
    interval_s: OptionalNumber = number(
        None, "The time between searches; 0 searches every window.", "s", 0, unset="search once"
    )
    live: Setting[bool | None, bool | None] = flag(
        None,
        "Skip windows rather than hold the stream back. False misses nothing.",
        unset="only for a radio",
    )

    def __post_init__(self) -> None:
        if self.interval_s and self.interval_s < self.dwell_s:
            raise InputError(
                f"interval_s is {self.interval_s:g}, less than dwell_s; give {self.dwell_s:g} or "
                "more, or 0 for every window"
            )

    def before_stream(self) -> Settings:
        return self.settled(Settings, samp_rate=self.samp_rate or _HIGHEST_RATE)


class acquisition_sink(ReportingSink):
    """Searches a stream for GPS, Galileo and BeiDou satellites.

    Input: `complex`, or `float` at an IF. Output on `results`: a dictionary for each signal and
    satellite searched. No search spans a gap or a retune.
    """

    @takes(SinkSettings)
    def __init__(self, settings: SinkSettings) -> None:
        item = np.dtype(np.complex64 if settings.input_type == "complex" else np.float32)
        tuning = settings.samp_rate, settings.center_freq
        super().__init__(
            "acquisition_sink", item, "results", _Searches(settings), *tuning, settings.live
        )


class _Searches:
    def __init__(self, settings: SinkSettings) -> None:
        self._settings = settings
        self._fitted: dict[Tuning, Settings | None] = {}
        self._engine: tuple[Settings, Engine] | None = None
        # Whatever is wrong at any rate shows now, and so do a compiler's errors.
        first = settings.before_stream()
        if settings.samp_rate:
            self._engine_for(first).warm_up()
        else:
            select_backend(settings.backend, settings.threads)

    def _at(self, tuning: Tuning) -> Settings:
        found = {"samp_rate": tuning.samp_rate, "center_freq": tuning.center_freq}
        return self._settings.settled(Settings, **found)

    def _engine_for(self, settings: Settings) -> Engine:
        held = self._engine and self._engine[0]
        tuning = settings.samp_rate, settings.center_freq
        if not (self._engine and held and (held.samp_rate, held.center_freq) == tuning):
            self._release()
            self._engine = settings, Engine(settings)
        return self._engine[1]

    def _release(self) -> None:
        if self._engine:
            self._engine[1].release()

    def plan(self, tuning: Tuning) -> WindowPlan:
        if tuning not in self._fitted:
            try:
                self._fitted[tuning] = self._at(tuning)
            except InputError as error:
                if not self._fitted:
                    raise
                log.warning("the stream is retuned, and is not searched there: %s", error)
                self._fitted[tuning] = None
        fitted, interval_s = self._fitted[tuning], self._settings.interval_s
        if fitted is None:
            return WindowPlan(0, None, 1)
        length = fitted.window_samples
        spacing = None if interval_s is None else max(round(interval_s * tuning.samp_rate), length)
        period = math.ceil(max(signal.period_s for signal in fitted.prns) * tuning.samp_rate)
        return WindowPlan(length, spacing, period)

    def report(self, windows: Iterable[StreamWindow]) -> Iterator[Any]:
        try:
            for window in windows:
                settings = self._fitted[window.tuning]
                assert settings is not None
                engine = self._engine_for(settings)
                try:
                    results = engine.search(window.samples)
                except NoSignalError as error:
                    engine.warn_once(f"a window was not searched: {error}")
                    continue
                where = {"sample": window.position, "skipped_samples": window.skipped_samples}
                for result in results:
                    yield to_pmt({**result, **where})
        finally:
            self._release()
