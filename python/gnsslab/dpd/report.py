"""The table of a training iteration."""

import numpy as np

from .training import Training

_ROWS = {
    "aclr_db": "ACLR",
    "nmse_db": "NMSE",
    "image_db": "image",
    "lo_db": "LO leakage",
    "power_db": "output power",
}


def summary(result: Training) -> str:
    model, gain = result.coefficients, result.gain
    offset = f"{_rounded(result.drift_deg, 2):+.2f} deg over the capture"
    if result.frequency_offset_hz is not None:
        offset = f"{_rounded(result.frequency_offset_hz, 1):+.1f} Hz"
    lines = [
        f"Feedback: delay {_rounded(result.delay_samples, 4):.4f} samples, gain "
        f"{20 * np.log10(abs(gain)):+.2f} dB, phase {np.angle(gain, deg=True):+.1f} deg, "
        f"frequency offset {offset}.",
        f"{len(result.signals.original):,} samples used. Both columns include feedback noise.",
        "",
        f"{'dB':14}{'before':>12}{'after':>13}",
        f"{'':14}{'(measured)':>12}{'(predicted)':>13}",
    ]
    for key, name in _ROWS.items():
        before, after = (getattr(score, key, None) for score in (result.before, result.after))
        lines.append(f"{name:14}{_cell(before):>12}{_cell(after):>13}")
    lines.append("")
    if model.latency_samples:
        lines.append(f"Lead taps add {model.latency_samples} samples of latency, and no shift.")
    if model.limit:
        lines.append(f"The output is limited to {model.limit:.4g}.")
    peak = np.abs(result.signals.original).max()
    if model.envelope_limit and peak > model.envelope_limit:
        excess_db = 20 * np.log10(peak / model.envelope_limit)
        lines.append(
            f"The signal's peaks ask for {excess_db:.1f} dB more than the amplifier was seen to "
            "give; lower the drive for a better result."
        )
    return "\n".join(lines).rstrip()


def _rounded(value: float, digits: int) -> float:
    return round(value, digits) + 0.0  # never -0


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{_rounded(value, 1):.1f}"
