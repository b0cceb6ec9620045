"""The findings as text, JSON and a picture."""

import math
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from matplotlib.figure import Figure

from ...core.errors import InputError
from .checks import FAIL, INCONCLUSIVE, PASS, QUANTITIES, Findings
from .link import Estimate
from .spectrum import LEVEL_EDGES

FORMAT_VERSION = 1
_COLOURS = {PASS: "tab:green", INCONCLUSIVE: "tab:gray", FAIL: "tab:red"}
_COARSE = "the measurement is too coarse to pass; it needs a longer dwell or a stronger signal"
_MEANINGS = {
    PASS: "the samples hold what the truth file says, within the uncertainties",
    INCONCLUSIVE: "nothing disagrees with the truth file, but some checks could not decide",
    FAIL: "the samples do not hold what the truth file says",
}


def summary(findings: Findings) -> str:
    rows = [["Check", "Verdict", "Measured - true", "Detail"]]
    for check in findings.checks:
        value = ""
        if check.error is not None and check.sigma is not None:
            value = f"{_with_sigma(Estimate(check.error, check.sigma))} {check.unit}"
        rows.append(
            [f"{check.signal or ''} {check.name}".strip(), check.verdict, value, check.detail]
        )
    by_doubt = defaultdict(list)
    for one in findings.measurements:
        is_coarse = any(findings.judge(one, key) == INCONCLUSIVE for key in QUANTITIES)
        if doubt := one.doubt or _COARSE * is_coarse:
            by_doubt[doubt].append(
                f"{one.link.satellite} {one.link.signal.name} at {one.time_s:g} s"
            )
    notes = [
        f"- {', '.join(names[:3])}{f' and {len(names) - 3} more' * (len(names) > 3)}: {doubt}.\n"
        for doubt, names in by_doubt.items()
    ]
    verdict = f"{findings.verdict.upper()}: {_MEANINGS[findings.verdict]}."
    return "\n".join([_table(rows), *(["".join(notes)] if notes else []), verdict])


def as_json(findings: Findings) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "verdict": findings.verdict,
        "checks": [asdict(check) for check in findings.checks],
        "measurements": [
            {
                "time_s": one.time_s,
                "satellite": one.link.satellite,
                "signal": one.link.signal.name,
                "dwell_s": one.length_s,
                "note": one.doubt,
                **{
                    key: {"verdict": findings.judge(one, key), "error": None, "sigma": None}
                    | _finite(one.estimates.get(key))
                    for key in QUANTITIES
                },
            }
            for one in findings.measurements
        ],
    }


def _finite(estimate: Estimate | None) -> dict[str, float]:
    return estimate._asdict() if estimate and math.isfinite(estimate.sigma) else {}


def write_report(findings: Findings, text_path: Path, picture_path: Path) -> None:
    rows = [["Epoch (s)", "Signal", "Dwell (s)"]]
    rows[0] += [f"{quantity.name} ({quantity.unit})" for quantity in QUANTITIES.values()]
    for one in findings.measurements:
        cells = [
            f"{one.time_s:g}",
            f"{one.link.satellite} {one.link.signal.name}",
            f"{one.length_s:g}",
        ]
        for key in QUANTITIES:
            estimate, verdict = one.estimates.get(key), findings.judge(one, key)
            value = _with_sigma(estimate) if estimate and _finite(estimate) else ""
            cells.append(value if verdict == PASS else f"{value} {verdict}".strip())
        rows.append(cells)
    run = findings.run
    length_s = run.recording.sample_count / run.samp_rate
    text = (
        f"# Verification of {run.recording.path.name}\n\n"
        f"{length_s:g} s at {run.samp_rate / 1e6:g} MS/s, centred on "
        f"{run.center_freq / 1e6:.10g} MHz. Signals were measured over "
        f"{sum(window.length_s for window in findings.windows):.3g} s of it.\n\n"
        f"{summary(findings)}\n\n![Spectrum, levels and errors]({quote(picture_path.name)})\n\n"
        f"Errors are measured less true, +/- one standard deviation. One fails beyond "
        f"{findings.sigmas:.1f} deviations, with a small allowance for the method; the bars show "
        f"that limit.\n\n{_table(rows)}"
    )
    try:
        text_path.write_text(text, "utf-8", "replace")
        _picture(findings).savefig(picture_path, dpi=100)
    except OSError as error:
        raise InputError(
            f"'{error.filename or text_path}' cannot be written: {error.strerror}"
        ) from None


def _with_sigma(estimate: Estimate) -> str:
    digits = min(max(1 - math.floor(math.log10(max(estimate.sigma, 1e-9))), 0), 4)
    return f"{estimate.error:+.{digits}f} +/- {max(estimate.sigma, 1e-4):.{digits}f}"


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)


def _picture(findings: Findings) -> Figure:
    figure = Figure(figsize=(11, 10), layout="constrained")
    figure.suptitle(f"{findings.run.recording.path.name}: {findings.verdict}".replace("$", r"\$"))
    spectrum_axes, level_axes, *error_axes = np.ravel(figure.subplots(3, 2))
    for spectrum in findings.spectra[:1]:
        mhz, foreseen = (
            (findings.run.center_freq + spectrum.hz) / 1e6,
            spectrum.signals + spectrum.white,
        )
        for density, label in (spectrum.measured, "measured"), (foreseen, "from the truth"):
            spectrum_axes.plot(
                mhz, 10 * np.log10(np.maximum(density, 1e-7 * foreseen.max())), label=label, lw=1
            )
        spectrum_axes.legend()
    spectrum_axes.ticklabel_format(useOffset=False)
    spectrum_axes.set(title="Spectrum", xlabel="MHz", ylabel="dBFS/Hz")

    histogram = findings.levels.histogram
    level_axes.stairs(histogram / max(histogram.sum(), 1), LEVEL_EDGES, fill=True)
    for edge in (-1, 1):
        level_axes.axvline(edge, color="black", ls=":")
    level_axes.set(
        title="I and Q", xlabel="full scale", ylabel="share", yscale="log", ylim=(1e-6, 1)
    )
    for axes, key in zip(error_axes, QUANTITIES, strict=True):
        _plot_errors(axes, findings, key)
    return figure


def _plot_errors(axes: Any, findings: Findings, key: str) -> None:
    links = list(dict.fromkeys(one.link for one in findings.measurements))
    times = sorted({one.time_s for one in findings.measurements})
    for one in findings.measurements:
        x = links.index(one.link) + 0.6 * ((times.index(one.time_s) + 0.5) / len(times) - 0.5)
        estimate, colour = one.estimates.get(key), _COLOURS[findings.judge(one, key)]
        if estimate and _finite(estimate):
            axes.errorbar(
                x, estimate.error, findings.limit(key, estimate), fmt="o", ms=3, color=colour
            )
        else:
            axes.plot(x, 0, "x", color=colour)
    name, unit = QUANTITIES[key][:2]
    labels = [f"{link.satellite} {link.signal.name}" for link in links]
    axes.axhline(0, color="black", lw=0.5)
    axes.set_xticks(
        range(len(links)),
        labels,
        rotation=90 * (len(links) > 6),
        fontsize=7 if len(links) > 20 else 9,
    )
    axes.set(title=f"Error of {name}", ylabel=unit, xlim=(-0.6, max(len(links), 1) - 0.4))
