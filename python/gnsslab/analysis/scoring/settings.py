"""The settings of a score: its limits, what the log does not say, and its outputs."""

from collections.abc import Mapping
from datetime import date

from ...core.settings import FileName, OptionalFile, OptionalNumber, Setting, Settings, file, number
from ...io.columns import Stated
from ...simulator.route import LayoutSettings
from ..reports import report_stem

_LAYOUT = LayoutSettings.described()


def _limit(help: str, unit: str, option: str | None = None) -> OptionalNumber:
    return number(None, help, unit, 0, unset="no limit", option=option)


class ScoreSettings(Settings):
    max_ttff_s: OptionalNumber = _limit("The longest time to first fix.", "s")
    max_horizontal_m: OptionalNumber = _limit("For the 95th percentile of the error.", "m")
    max_vertical_m: OptionalNumber = _limit("For the 95th percentile of the error.", "m")
    max_speed_error_m_s: OptionalNumber = _limit("For the 95th percentile, over the ground.", "m/s")
    max_reacquisition_s: OptionalNumber = _limit("The longest wait for a fix after an outage.", "s")
    min_availability: OptionalNumber = number(
        None, "The least share of the time with a fix.", "", 0, 1, unset="no limit", metavar="F"
    )
    max_range_error_m: OptionalNumber = _limit("RINEX: for each signal's 95th percentile.", "m")
    max_cn0_error_db: OptionalNumber = _limit("RINEX: for each signal's 95th percentile.", "dB")
    interval_s: OptionalNumber = number(
        None, "How often the receiver should log a fix.", "s", 1e-4, unset="as the log shows"
    )
    columns: Setting[str | Mapping[str, str | int] | None, Stated | None] = Setting(
        None,
        "What the log's columns hold, and in which units, like time_us=timestamp,msl_ft=4.",
        _LAYOUT["trajectory_columns"].check,
        unset="as its header says",
        metavar="LIST",
    )
    time_scale: Setting[str | None, str | None] = Setting(
        None,
        "The clock of the log's times: UTC, GPST, BDT, or a time zone like +08:00.",
        _LAYOUT["trajectory_time_scale"].check,
        unset="as it says, or UTC",
        metavar="SCALE",
    )
    epoch: Setting[str | date | None, str | None] = Setting(
        None,
        "From when the log's times count: a date and time, unix, gps or spreadsheet.",
        _LAYOUT["trajectory_epoch"].check,
        unset="as it says, or the run's start",
        metavar="TIME",
    )
    junit: OptionalFile = file(None, "Write the checks as JUnit XML.")
    output: Setting[FileName | None, str | None] = Setting(
        None,
        "The report's name, less .md and .png.",
        report_stem,
        unset="NAME.score; in Python, no report",
        option="-o --output",
        metavar="REPORT",
    )
