"""The findings as text and JSON."""

import math
from collections import defaultdict
from pathlib import Path
from typing import TypedDict, cast
from urllib.parse import quote

from ...core.errors import writing_to
from ...io.markdown import markdown_table
from .checks import FAIL, INCONCLUSIVE, PASS, QUANTITIES, Findings
from .link import Estimate, Measurement

FORMAT_VERSION = 1
_COARSE = "the measurement is too coarse to pass; it needs a longer dwell or a stronger signal"
_MEANINGS = {
    PASS: "the samples hold what the truth file says, within the uncertainties",
    INCONCLUSIVE: "nothing disagrees with the truth file, but some checks could not decide",
    FAIL: "the samples do not hold what the truth file says",
}


class CheckResult(TypedDict):
    name: str
    verdict: str
    detail: str
    signal: str | None
    error: float | None  # measured less true
    sigma: float | None
    unit: str | None


class QuantityResult(TypedDict):
    verdict: str
    error: float | None
    sigma: float | None


class MeasurementResult(TypedDict):
    time_s: float
    satellite: str
    signal: str
    dwell_s: float
    note: str
    code_delay_ns: QuantityResult
    carrier_phase_cycles: QuantityResult
    doppler_hz: QuantityResult
    cn0_db: QuantityResult


class Verification(TypedDict):
    format_version: int
    verdict: str  # pass, inconclusive or fail
    checks: list[CheckResult]
    measurements: list[MeasurementResult]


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
    return "\n".join([markdown_table(rows), *(["".join(notes)] if notes else []), verdict])


def as_json(findings: Findings) -> Verification:
    return {
        "format_version": FORMAT_VERSION,
        "verdict": findings.verdict,
        "checks": [cast(CheckResult, dict(vars(check))) for check in findings.checks],
        "measurements": [_measurement_result(findings, one) for one in findings.measurements],
    }


def _measurement_result(findings: Findings, one: Measurement) -> MeasurementResult:
    def result(key: str) -> QuantityResult:
        error, sigma = map(float, found) if (found := _finite(one, key)) else (None, None)
        return {"verdict": findings.judge(one, key), "error": error, "sigma": sigma}

    return {
        "time_s": one.time_s,
        "satellite": one.link.satellite,
        "signal": one.link.signal.name,
        "dwell_s": one.length_s,
        "note": one.doubt,
        "code_delay_ns": result("code_delay_ns"),
        "carrier_phase_cycles": result("carrier_phase_cycles"),
        "doppler_hz": result("doppler_hz"),
        "cn0_db": result("cn0_db"),
    }


def _finite(one: Measurement, key: str) -> Estimate | None:
    estimate = one.estimates.get(key)
    return estimate if estimate and math.isfinite(estimate.sigma) else None


def write_report(findings: Findings, stem: str) -> None:
    from .plots import findings_figure  # Matplotlib is slow to import

    text_path, picture_path = Path(f"{stem}.md"), Path(f"{stem}.png")
    rows = [["Epoch (s)", "Signal", "Dwell (s)"]]
    rows[0] += [f"{quantity.name} ({quantity.unit})" for quantity in QUANTITIES.values()]
    for one in findings.measurements:
        cells = [
            f"{one.time_s:g}",
            f"{one.link.satellite} {one.link.signal.name}",
            f"{one.length_s:g}",
        ]
        for key in QUANTITIES:
            estimate, verdict = _finite(one, key), findings.judge(one, key)
            value = _with_sigma(estimate) if estimate else ""
            cells.append(value if verdict == PASS else f"{value} {verdict}".strip())
        rows.append(cells)
    recorded = findings.recorded
    length_s = recorded.recording.sample_count / recorded.samp_rate
    text = (
        f"# Verification of {recorded.recording.path.name}\n\n"
        f"{length_s:g} s at {recorded.samp_rate / 1e6:g} MS/s, centred on "
        f"{recorded.center_freq / 1e6:.10g} MHz. Signals were measured over "
        f"{sum(window.length_s for window in findings.windows):.3g} s of it.\n\n"
        f"{summary(findings)}\n\n![Spectrum, levels and errors]({quote(picture_path.name)})\n\n"
        f"Errors are measured less true, +/- one standard deviation. One fails beyond "
        f"{findings.sigmas:.1f} deviations, with a small allowance for the method; the bars show "
        f"that limit.\n\n{markdown_table(rows)}"
    )
    with writing_to(text_path):
        text_path.write_text(text, "utf-8", "replace")
    with writing_to(picture_path):
        findings_figure(findings).savefig(picture_path, dpi=100)


def _with_sigma(estimate: Estimate) -> str:
    digits = min(max(1 - math.floor(math.log10(max(estimate.sigma, 1e-9))), 0), 4)
    return f"{estimate.error:+.{digits}f} +/- {max(estimate.sigma, 1e-4):.{digits}f}"
