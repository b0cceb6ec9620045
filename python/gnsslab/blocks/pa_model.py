"""The amplifier model block."""

from ..core.settings import takes
from ..dpd.amplifiers import amplifier_stages
from ..dpd.cascade import Cascade
from ..dpd.settings import AmplifierSettings
from .runtime.polynomial import PolynomialBlock


class pa_model(PolynomialBlock):
    """A transmitter to try predistortion on, complex in and out.

    By default it is the WARP board's polynomial behind a modulator with I/Q imbalance and LO
    leakage, and with `memory` a short filter either side. Given the `sent` and `received` captures
    of a real one, it is a model fitted to them. See docs/predistortion.md.
    """

    @takes(AmplifierSettings)
    def __init__(self, settings: AmplifierSettings) -> None:
        cascade = Cascade(amplifier_stages(settings))
        super().__init__("pa_model", cascade, settings.backend, settings.threads)
