"""Scoring, from a run and a log to the result and its reports."""

from contextlib import suppress
from pathlib import Path

from ...core import errors, values
from ...core.files import check_output
from ...core.settings import FileName, takes
from ...io.plots import save_plot
from ...io.rinex_observations import is_rinex
from ...io.text import EmptyFile
from ...simulator.past_run import PastRun
from .fixes import Fixes, compare_fixes
from .ranges import Ranges, compare_ranges
from .report import write_junit, write_page
from .results import Score, make_score
from .settings import ScoreSettings
from .truth import Truth


@takes(ScoreSettings)
def score(name: FileName, log: FileName, settings: ScoreSettings) -> Score:
    """Compare a receiver's `log` with the truth of the run `name`, like `gnsslab score --json`.

    The log is NMEA, RTKLIB's .pos, GPX, a table, or RINEX observations. A receiver that fails is
    no error: read the result's `passed`.
    """
    return score_run(PastRun(name), values.path("log", log), settings, settings.output)


def score_run(run: PastRun, log: Path, settings: ScoreSettings, report_stem: str | None) -> Score:
    report = [Path(f"{report_stem}.{ending}") for ending in ("md", "png") if report_stem]
    for path in filter(None, [settings.junit, *report]):
        check_output(path, [log, run.truth_path, *run.input_paths])
    truth = Truth(run)
    found = _compare(log, truth, settings)
    result, name = make_score(truth, found, settings), Path(run.name.stem).name
    if settings.junit:
        write_junit(result, name, settings.junit)
    if report:
        from .plots import score_figure  # Matplotlib is slow to import

        title = f"{log.name} against {name}: {'pass' if result['passed'] else 'fail'}"
        write_page(result, title, *report)
        save_plot(score_figure(title, truth, found, settings), report[1])
    return result


def _compare(log: Path, truth: Truth, settings: ScoreSettings) -> Fixes | Ranges:
    with suppress(EmptyFile):
        if is_rinex(log, "log"):
            if settings.columns or settings.time_scale or settings.epoch or settings.interval_s:
                errors.log.warning("columns, time_scale, epoch and interval_s do nothing for RINEX")
            return compare_ranges(log, truth)
        return compare_fixes(log, truth, settings)
    return Fixes()
