"""A score as text, as a page with plots, and as JUnit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from ...core.errors import writing_to
from ...io.markdown import markdown_table
from .results import Score

_SIZES = ("median", "p95", "worst")
_ERRORS = {"horizontal": "m", "vertical": "m", "speed": "m_s"}


def summary(score: Score) -> str:
    parts = [_signals(score)] if score["signals"] else [*_fixes(score)] if score["fixes"] else []
    rows = [[one["name"], _verdict(one["passed"]), one["detail"]] for one in score["checks"]]
    parts.append(markdown_table([["Check", "Verdict", "Detail"], *rows]))
    if score["notes"]:
        parts.append("".join(f"- {note}\n" for note in score["notes"]))
    failed = ", ".join(one["name"] for one in score["checks"] if not one["passed"])
    has_limits = any(one["limit"] is not None for one in score["checks"])
    passed = "every limit is met" if has_limits else "no limit was set"
    return "\n".join([*parts, f"FAIL: {failed}." if failed else f"PASS: {passed}."])


def _verdict(passed: bool) -> str:
    return "pass" if passed else "fail"


def _cell(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.2f}"


def _fixes(score: Score) -> list[str]:
    figures: Mapping[str, Any] = score
    lines = [
        f"First fix after {score['ttff_s']:.2f} s of {score['duration_s']:.2f} s, and "
        f"{score['availability']:.1%} availability from then on.\n"
    ]
    for one in score["outages"]:
        wait = "no fix" if one["reacquisition_s"] is None else f"{one['reacquisition_s']:.2f} s"
        span = f"{one['from_s']:.2f} s to {one['until_s']:.2f} s"
        lines.append(f"Reacquisition after the outage from {span}: {wait}.\n")
    rows = [
        [f"{name} ({unit.replace('_', '/')})"]
        + [_cell(figures[f"{name}_{size}_{unit}"]) for size in _SIZES]
        for name, unit in _ERRORS.items()
    ]
    return ["".join(lines), markdown_table([["Error", "Median", "95%", "Worst"], *rows])]


def _signals(score: Score) -> str:
    rows = [
        ["Signal", "Epochs", "Range mean (m)", "95%", "Worst", "C/N0 mean (dB)", "95%", "Worst"]
    ]
    signals: Sequence[Mapping[str, Any]] = score["signals"]
    for one in signals:
        rows.append([f"{one['satellite']} {one['signal']}", str(one["epochs"])])
        for name, unit in ("range", "m"), ("cn0", "db"):
            rows[-1].append(_cell(one[f"{name}_mean_{unit}"], "+"))
            rows[-1] += [_cell(one[f"{name}_{size}_{unit}"]) for size in _SIZES[1:]]
    return markdown_table(rows)


def write_page(score: Score, title: str, path: Path, picture: Path) -> None:
    text = (
        f"# {title}\n\n{summary(score)}\n\n![Errors against time]({quote(picture.name)})\n\n"
        "Errors are logged less true. Limits on them apply to the 95th percentile of their size.\n"
    )
    with writing_to(path):
        path.write_text(text, "utf-8", "replace")


def write_junit(score: Score, name: str, path: Path) -> None:
    name, checks = _printable(name), score["checks"]
    counts = {"tests": len(checks), "failures": sum(not one["passed"] for one in checks)}
    suites = ElementTree.Element("testsuites")
    attributes = {"name": name, "errors": "0"} | {key: str(n) for key, n in counts.items()}
    suite = ElementTree.SubElement(suites, "testsuite", attributes)
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=check["name"])
        if not check["passed"]:
            ElementTree.SubElement(case, "failure", message=_printable(check["detail"]))
    ElementTree.SubElement(suite, "system-out").text = _printable(summary(score))
    ElementTree.indent(suites)
    with writing_to(path):
        ElementTree.ElementTree(suites).write(path, "utf-8", xml_declaration=True)


def _printable(text: str) -> str:
    """XML has no way to hold control characters."""
    return "".join(one if one.isprintable() or one == "\n" else "?" for one in text)
