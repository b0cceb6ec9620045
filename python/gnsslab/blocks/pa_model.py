"""The amplifier model block."""

import os

from ..core.values import is_blank
from ..dpd.amplifiers import amplifier_from_files, warp_amplifier
from .runtime.polynomial import PolynomialBlock

File = str | os.PathLike[str]


class pa_model(PolynomialBlock):
    """A transmitter to try predistortion on, complex in and out.

    By default it is the WARP board's polynomial behind a modulator with I/Q imbalance and LO
    leakage, and with `memory` a short filter either side. Given the `sent` and `received` captures
    of a real one, it is a model fitted to them. See docs/predistortion.md.
    """

    def __init__(
        self,
        *,
        iq_gain: float = 1.05,
        iq_phase_deg: float = 3.0,
        lo_leakage: complex = 0.006 + 0.004j,
        memory: bool = False,
        sent: File = "",
        received: File = "",
        backend: str = "auto",
        threads: int | None = None,
    ) -> None:
        if is_blank(sent) and is_blank(received):
            stages = warp_amplifier(iq_gain, iq_phase_deg, lo_leakage, memory)
        else:
            stages = amplifier_from_files(sent, received)
        super().__init__("pa_model", stages, backend, threads)
