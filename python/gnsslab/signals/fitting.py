"""Which signals fit in a band."""

from collections.abc import Collection

from ..core.errors import InputError
from .signal import Signal


def fit_signals(
    named: tuple[Signal, ...],
    candidates: Collection[Signal],
    center_freq: float | None,
    bandwidth: float,
    is_real: bool = False,
) -> tuple[float, tuple[Signal, ...]]:
    """Return the centre frequency, and the named signals or else the candidates that fit."""
    if center_freq is None:
        center_freq = float(max(signal.carrier_hz for signal in named or candidates))

    def problem(signal: Signal) -> str | None:
        offset = abs(signal.carrier_hz - center_freq)
        needed = 2 * (offset + signal.half_width_hz)
        if needed > bandwidth:
            return f"at this centre it needs a sample rate and bandwidth of {needed / 1e6:g} MHz"
        if is_real and offset < signal.half_width_hz:
            return (
                "real samples need an IF, so give the carrier less the IF as the centre frequency"
            )
        return None

    band = f"a band of {bandwidth / 1e6:g} MHz around {center_freq / 1e6:.10g} MHz"
    fitting = named or tuple(signal for signal in candidates if not problem(signal))
    nearest = min(candidates, key=lambda s: abs(s.carrier_hz - center_freq) + s.half_width_hz)
    for signal in fitting or (nearest,):
        if problem(signal):
            what = f"{signal.name}, at {signal.carrier_hz / 1e6:.10g} MHz"
            cause = (
                f"{what}, does not fit in {band}"
                if named
                else f"no signal fits in {band}, not even {what}"
            )
            advice = "" if is_real else _better_centre(named, bandwidth)
            raise InputError(f"{cause}; {problem(signal)}{advice}")
    return center_freq, fitting


def _better_centre(signals: tuple[Signal, ...], bandwidth: float) -> str:
    edges = [s.carrier_hz + side * s.half_width_hz for s in signals for side in (-1, 1)]
    if not edges or max(edges) - min(edges) > bandwidth:
        return ""
    return f", but a centre of {(min(edges) + max(edges)) / 2e6:.10g} MHz would do"
