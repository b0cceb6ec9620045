"""The settings of a verification."""

from ...core import settings
from ...core.settings import FileName, OptionalNumber, Setting, Whole, number, whole
from ..reports import report_stem


class Settings(settings.Settings):
    windows: Whole = whole(3, "Epochs to measure at.", 1, 10_000)
    dwell_s: OptionalNumber = number(
        None, "The time measured after each.", "s", 0.03, 10, unset="0.25 to 1"
    )
    output: Setting[FileName | None, str | None] = Setting(
        None,
        "The report's name, less .md and .png.",
        report_stem,
        unset="NAME.verify; in Python, no report",
        option="-o --output",
        metavar="REPORT",
    )
