"""The tables that gnsslab dpd prints."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..dpd.measurement import Measurement
from ..dpd.training import Training

_ROWS = {
    "aclr_db": "ACLR",
    "nmse_db": "NMSE",
    "image_db": "image",
    "lo_db": "LO leakage",
    "power_db": "output power",
}
_FEEDBACK = (
    *("delay_samples", "frequency_offset_hz", "clock_error_ppm"),
    *("receiver_image_db", "receiver_dc_db"),
)


def training_json(result: Training) -> str:
    def known(figures: dict[str, Any]) -> dict[str, Any]:
        return {
            k: None if isinstance(v, float) and math.isnan(v) else v for k, v in figures.items()
        }

    fields = {key: getattr(result, key) for key in ("accepted", "reason", "notes", *_FEEDBACK)}
    scores = {"before": result.before, "after": result.after}
    fields |= {key: score and known(score._asdict()) for key, score in scores.items()}
    return json.dumps(known(fields) | {"sizes": [s._asdict() for s in result.sizes]}, indent=1)


def training_table(result: Training) -> str:
    lines = [
        *_feedback(result),
        f"{len(result.signals.original):,} samples used. Both columns include feedback noise.",
        "",
        *_sizes(result),
        f"{'dB':14}{'before':>12}{'after':>13}",
        f"{'':14}{'(measured)':>12}{'(predicted)':>13}",
    ]
    for key, name in _ROWS.items():
        before, after = (getattr(score, key, None) for score in (result.before, result.after))
        row = f"{name:14}{_cell(before):>12}{_cell(after):>13}"
        limit = key == "aclr_db" and (result.after or result.before).aclr_limited_by
        lines.append(f"{row}  limited by {limit}" if limit else row)
    return "\n".join([*lines, "", *result.notes, *_remarks(result)]).rstrip()


def _feedback(result: Training) -> Iterator[str]:
    gain, rate = result.gain, result.coefficients.samp_rate
    offset = f"{_rounded(result.drift_deg, 2):+.2f} deg over the capture"
    if result.frequency_offset_hz is not None:
        offset = f"{_rounded(result.frequency_offset_hz, 1):+.1f} Hz"
    yield (
        f"Feedback: delay {_rounded(result.delay_samples, 4):.4f} samples, gain "
        f"{20 * np.log10(abs(gain)):+.2f} dB, phase {np.angle(gain, deg=True):+.1f} deg, "
        f"frequency offset {offset}, clock {_rounded(result.clock_error_ppm, 1):+.1f} ppm."
    )
    if not math.isnan(result.receiver_image_db):
        yield (
            f"The receiver's own image ({result.receiver_image_db:.1f} dB) and DC "
            f"({result.receiver_dc_db:.1f} dB) are taken out."
        )
    if result.passband != (-0.5, 0.5):
        low, high = (edge * (rate / 1e6 if rate else 1) for edge in result.passband)
        unit = "MHz" if rate else "cycles a sample"
        yield f"It is used from {low:+.3g} to {high:+.3g} {unit}; a model stands in for the rest."


def _sizes(result: Training) -> Iterator[str]:
    if not result.sizes:
        return
    yield "  coefficients  held-out NMSE  step buys  options"
    for size, smaller in zip(result.sizes, (None, *result.sizes), strict=False):
        given = {"orders": size.orders, "taps": size.taps, "lead": (size.lead,), "gmp": size.gmp}
        words = (f"--{key} {','.join(map(str, n))}" for key, n in given.items() if any(n))
        bought = _cell(smaller.nmse_db - size.nmse_db if smaller else None)
        mark = "*" if size.is_chosen else " "
        yield f"{mark} {size.coefficients:12}{size.nmse_db:15.1f}{bought:>11}  {' '.join(words)}"
    yield "* is chosen. The figures are in dB, for the amplifier's inverse.\n"


def _remarks(result: Training) -> Iterator[str]:
    model = result.coefficients
    if model.latency_samples:
        yield f"Lead taps add {model.latency_samples} samples of latency, and no shift."
    if model.limit:
        yield f"The output is limited to {model.limit:.4g}."
    peak = np.abs(result.signals.original).max()
    if model.envelope_limit and peak > model.envelope_limit:
        excess_db = 20 * np.log10(peak / model.envelope_limit)
        yield (
            f"The signal's peaks ask for {excess_db:.1f} dB more than the amplifier was seen to "
            "give; lower the drive for a better result."
        )


def measurement_table(found: Measurement) -> str:
    carriers = ", ".join(f"{_rounded(center / 1e6, 3):+g}" for center in found["carriers_hz"])
    lines = [
        f"{found['samples']:,} samples at {found['power_dbfs']:.1f} dBFS, with a PAPR of "
        f"{found['papr_db']:.2f} dB.",
        f"Channels are {found['channel_width_hz'] / 1e6:.4g} MHz wide, with the signal at "
        f"{carriers} MHz.",
        "\nadjacent (MHz)  ACLR (dB)",
    ]
    for channel in found["adjacent"]:
        row = f"{channel['center_hz'] / 1e6:+14.3f}{_cell(channel['aclr_db']):>11}"
        limit = channel["limited_by"]
        lines.append(f"{row}  limited by the capture's {limit}" if limit else row)
    lines.append("\nshare of samples  above the mean by (dB)")
    lines += [f"{100 * p['probability']:15g}%{p['above_mean_db']:24.2f}" for p in found["ccdf"]]
    if compared := found["comparison"]:
        lines += [
            f"\nNMSE {compared['nmse_db']:.1f} dB, and EVM {compared['evm_percent']:.3g}% within "
            f"the channel, after a delay of {_rounded(compared['delay_samples'], 3):.3f} samples, "
            f"{_rounded(compared['frequency_offset_hz'], 1):+.1f} Hz and "
            f"{_rounded(compared['clock_error_ppm'], 1):+.1f} ppm.",
            "\namplitude  AM/AM (dB)  AM/PM (deg)",
            *(
                f"{p['amplitude']:9.3g}{_rounded(p['gain_db'], 2):+12.2f}"
                f"{_rounded(p['phase_deg'], 2):+13.2f}"
                for p in compared["curves"]
            ),
        ]
    return "\n".join(lines)


def _rounded(value: float, digits: int) -> float:
    return round(value, digits) + 0.0  # never -0


def _cell(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{_rounded(value, 1):.1f}"
