"""Verification, from a recording to its results and report."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...core import values
from ...core.files import check_output
from ...core.settings import FileName, takes
from ...io.playback import open_recording
from .checks import FAIL, Check, Findings, check_clipping, check_signals, check_spectrum
from .continuity import check_continuity
from .link import Measurement, measure_link
from .report import Verification, as_json, write_report
from .settings import Settings
from .spectrum import measure_spectrum, scan_levels
from .truth import RecordedRun, TruthFile

_BUDGET_SAMPLES = 6e8  # times signals


@takes(Settings)
def verify(name: FileName, settings: Settings) -> Verification:
    """Measure a recording against its truth file, and return what `gnsslab verify --json` prints.

    A recording that fails is no error: read the result's `verdict`.
    """
    findings = verify_recording(name, settings)
    if settings.output:
        write_report(findings, settings.output)
    return as_json(findings)


def verify_recording(
    name: FileName,
    settings: Settings,
    progress: Callable[..., Iterable[Measurement]] = lambda results, total: results,
) -> Findings:
    path = str(values.path("name", name)).removesuffix(".truth.csv")
    recorded = RecordedRun(open_recording(path))
    for suffix in (".md", ".png") if settings.output else ():
        check_output(Path(f"{settings.output}{suffix}"), [recorded.recording.path])
    truth = TruthFile(Path(f"{recording_stem(recorded)}.truth.csv"), recorded)
    findings = Findings(recorded, scan_levels(recorded.recording))
    findings.checks.append(check_clipping(findings.levels))
    if findings.levels.not_finite:
        return findings

    affordable_s = _BUDGET_SAMPLES / (truth.most_rows * recorded.samp_rate)
    dwell_s = settings.dwell_s or min(max(affordable_s, 0.25), 1)
    findings.windows = truth.windows(settings.windows, dwell_s)
    if findings.steps < 0.6:
        detail = f"I and Q span {findings.steps:.2g} steps RMS; raise noise_dbfs, or use cf32"
        findings.checks.append(Check("rounding", FAIL, detail))
        return findings
    findings.spectra = [s for w in findings.windows if (s := measure_spectrum(recorded, w))]
    jobs = [
        (recorded, window, link)
        for window in findings.windows
        for link in sorted(window.epoch, key=lambda link: (link.signal.name, link.prn))
    ]
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 4))
    try:
        results = pool.map(lambda job: measure_link(*job), jobs)
        findings.measurements = list(progress(results, total=len(jobs)))
    finally:
        pool.shutdown(cancel_futures=True)
    findings.checks += check_spectrum(findings) + check_signals(findings)
    findings.checks.append(check_continuity(findings, truth))
    return findings


def recording_stem(recorded: RecordedRun) -> str:
    return str(recorded.recording.path).removesuffix(".sigmf-data")
