"""A scenario's outputs: the streams of its bands and antennas."""

import copy
import re
from collections.abc import Sequence
from typing import Any

from ..core import values
from ..core.errors import InputError
from ..core.settings import REQUIRED, OptionalNumber, Setting, number
from ..signals.fitting import fit_signals
from ..signals.signal import Signal
from ..systems import SIGNALS
from .conditions import Entry, Signals, Vector, signal_list, vector
from .route import optional_position

MOST_OUTPUTS = 32
BAND_KEYS = ("signals", "center_freq", "bandwidth")
_LONGEST_ARM_M = 200


def _parse_name(key: str, name: Any) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]{1,32}", name):
        raise InputError(
            f"{key} is {name!r}; it goes into file names, so give up to 32 letters, digits, - and _"
        )
    return name


def fitted_band(
    signals: tuple[Signal, ...],
    center_freq: float | None,
    bandwidth: float | None,
    samp_rate: float,
) -> dict[str, Any]:
    """Return the BAND_KEYS, with none left open."""
    bandwidth = values.number("bandwidth", bandwidth or samp_rate, 1e6, samp_rate)
    usual = [signal for signal in SIGNALS.values() if signal.is_default]
    center_freq, signals = fit_signals(signals, usual, center_freq, bandwidth)
    return {"signals": signals, "center_freq": center_freq, "bandwidth": bandwidth}


class Output(Entry):
    name: Setting[str, str] = Setting(REQUIRED, "Its files are NAME.name.*.", _parse_name)
    signals: Signals = signal_list("Those that it carries.", unset="the scenario's")
    center_freq: OptionalNumber = number(
        None, "The radio frequency at 0 Hz.", "Hz", 0, unset="the middle of its carriers"
    )
    bandwidth: OptionalNumber = number(
        None, "The signals' band.", "Hz", 1e6, 1e9, unset="the scenario's"
    )
    lever_arm_m: Vector = vector(
        "From the vehicle's position to its antenna: forward, right and down.",
        "m",
        0,
        _LONGEST_ARM_M,
    )
    position: Vector = optional_position("Of an antenna that stands apart, as a base station does")

    def __post_init__(self) -> None:
        if self.position and self.lever_arm_m:
            raise InputError("it has both lever_arm_m and position; give one")

    @property
    def antenna(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Equal for outputs that share one: its lever arm and its own position, or nothing."""
        arm = tuple(self.lever_arm_m or ())
        return arm if any(arm) else (), tuple(self.position or ())

    def fitted(self, usual: dict[str, Any], samp_rate: float) -> "Output":
        """Return it with its band settled. `usual` has the scenario's BAND_KEYS, as given."""
        signals = self.signals or usual["signals"]
        center_freq = self.center_freq
        if center_freq is None and not self.signals:
            center_freq = usual["center_freq"]
        if center_freq is None and signals:
            carriers = [signal.carrier_hz for signal in signals]
            center_freq = (min(carriers) + max(carriers)) / 2
        try:
            band = fitted_band(
                signals, center_freq, self.bandwidth or usual["bandwidth"], samp_rate
            )
        except InputError as error:
            raise InputError(f"output '{self.name}': {error}") from None
        settled = copy.copy(self)
        settled._resolve(**band)
        return settled


def check_output_names(names: Sequence[str], outputs: Sequence[Output], user: str) -> None:
    known = [output.name for output in outputs]
    for name in names:
        if name not in known:
            has = f"its outputs are {', '.join(known)}" if known else "it has no [[outputs]]"
            raise InputError(f"{user} names the output '{name}', which the scenario lacks; {has}")


def check_distinct(outputs: Sequence[Output]) -> None:
    seen = set()
    for output in outputs:
        if output.name.casefold() in seen:  # some file systems ignore the case
            raise InputError(f"two outputs are named '{output.name}'; give each its own name")
        seen.add(output.name.casefold())
