"""The predistorter block."""

from typing import Any

import pmt

from ..core.errors import InputError, describe, log
from ..core.settings import takes
from ..core.values import whole_number
from ..dpd.cascade import Cascade
from ..dpd.coefficients import CoefficientSource, load_coefficients
from ..dpd.settings import PredistorterBlockSettings
from .runtime.polynomial import PolynomialBlock
from .runtime.real_time import buffer_samples


class aph_dpd(PolynomialBlock):
    """Predistorts complex samples. Without `coefficients` it passes them through.

    Output n belongs to input n and tags keep their places; history restarts at `tx_sob`. The
    `coefficients` port takes a file's path, its contents as a dictionary, or either of those as
    {"coefficients": ..., "sample": n}. Their first sample is tagged `dpd_coefficients`.
    `status` reports the real-time margin, at `samp_rate` or the stream's tagged rate.
    See docs/predistortion.md.
    """

    @takes(PredistorterBlockSettings)
    def __init__(self, settings: PredistorterBlockSettings) -> None:
        self._samp_rate = rate = settings.samp_rate
        buffer = buffer_samples(rate, settings.latency_s) if rate and settings.latency_s else None
        stages = [settings.coefficients]
        super().__init__("aph_dpd", stages, settings.backend, settings.threads, buffer)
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
            self._schedule.change(Cascade([load_coefficients(coefficients)]), at)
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

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        if self.nitems_read(0) == 0:
            samp_rate = self._samp_rate or self._first_tags("rx_rate").get("rx_rate")
            if isinstance(samp_rate, float) and samp_rate > 0:
                self._watch_margin(samp_rate)
        return super()._process(inputs, outputs)

    def _end(self) -> None:
        super()._end()
        if self.limited_samples:
            log.warning("aph_dpd limited %s samples", f"{self.limited_samples:,}")


def _warn_of(error: Exception) -> None:
    log.warning("aph_dpd keeps its coefficients: %s", describe(error))
