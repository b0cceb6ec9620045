"""The predistorter block."""

import time
from typing import Any

import pmt

from ..core.errors import InputError, describe, log
from ..core.settings import takes
from ..core.values import whole_number
from ..dpd.cascade import predistorting
from ..dpd.coefficients import Coefficients, CoefficientSource, load_coefficients
from ..dpd.settings import PredistorterBlockSettings
from ..dpd.suitability import active_rms, check_level, check_tuning
from .runtime.polynomial import PAST, PolynomialBlock
from .runtime.real_time import buffer_samples

_LEVEL_SAMPLES = 1024  # of each call
_LEVEL_AGE_S = 0.1  # at most, while it is kept only to check new coefficients against


class aph_dpd(PolynomialBlock):
    """Predistorts complex samples. Without `coefficients` it passes them through.

    Output n belongs to input n and tags keep their places; history restarts at `tx_sob`. The
    `coefficients` port takes a file's path, its contents as a dictionary, or either of those as
    {"coefficients": ..., "sample": n}. Their first sample is tagged `dpd_coefficients`.
    Coefficients of another sample rate, frequency or scale than the stream's are refused.
    `status` reports the real-time margin. See docs/predistortion.md.
    """

    @takes(PredistorterBlockSettings)
    def __init__(self, settings: PredistorterBlockSettings) -> None:
        rate, model = settings.samp_rate, settings.coefficients
        buffer = buffer_samples(rate, settings.latency_s) if rate and settings.latency_s else None
        cascade = predistorting(model)
        super().__init__("aph_dpd", cascade, settings.backend, settings.threads, buffer)
        self._line = self._follow(rate, settings.center_freq, needs_rate=bool(model.samp_rate))
        self._rms, self._level_due = 0.0, 0.0  # of the latest input, and when to take it again
        self.message_port_register_out(pmt.intern("status"))
        self._listen("coefficients", self._on_coefficients)

    @property
    def latency_samples(self) -> int:
        """How many later inputs an output waits for, with the coefficients now in use."""
        return self._schedule.cascade.future

    @property
    def limited_samples(self) -> int:
        """How many outputs the limiter has held down."""
        return self._schedule.limited_samples

    def set_coefficients(
        self, coefficients: CoefficientSource, sample: int | None = None, *, strict: bool = True
    ) -> None:
        """Use new coefficients from `sample` of the stream on, or else as soon as possible.

        Bad ones leave the old in use, and raise InputError or, if not `strict`, give a warning.
        """
        try:
            at = None if sample is None else whole_number("sample", sample, 0, 2**62)
            model = load_coefficients(coefficients)
            self._check(model)
            self._schedule.change(predistorting(model), at)
        except InputError as error:
            if strict:
                raise
            _warn_of(error)

    def _on_coefficients(self, message: Any) -> None:
        try:
            content, sample = pmt.to_python(message), None
            if isinstance(content, dict):
                sample = content.pop("sample", None)
                content = content.get("coefficients", content)
            if not isinstance(content, dict | str) or not content:
                raise InputError("the message is neither a file's path nor its contents")
            self.set_coefficients(content, sample)
        except Exception as error:  # pmt raises many kinds for what it cannot convert
            _warn_of(error)

    def _check(self, model: Coefficients) -> None:
        rate = self._line.samp_rate or self._schedule.cascade.stages[0].samp_rate
        check_tuning(model, rate, self._line.center_freq)
        check_level(model, self._rms, is_whole=False)

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        span = self._line.span(len(inputs[0]) - PAST)
        if not self._margin and self._line.samp_rate:
            self._watch_margin(self._line.samp_rate)
        if self._schedule.cascade.stages[0].samp_rate:  # so that a retune is seen in time
            outputs = [outputs[0][: span.length]]
        count = super()._process(inputs, outputs)
        model, now = self._schedule.cascade.stages[0], time.monotonic()
        if model.rms or now >= self._level_due:
            self._rms, self._level_due = active_rms(inputs[0], _LEVEL_SAMPLES), now + _LEVEL_AGE_S
        self._check(model)  # a refusal here lets none of them out
        return count

    def _end(self) -> None:
        super()._end()
        if self.limited_samples:
            log.warning("aph_dpd limited %s samples", f"{self.limited_samples:,}")


def _warn_of(error: Exception) -> None:
    log.warning("aph_dpd keeps its coefficients: %s", describe(error))
