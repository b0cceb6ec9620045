"""The simulator's settings that are about GPS alone."""

from ...core.settings import Setting, Settings
from ...core.values import Names
from ...signals.names import parse_satellites
from .system import GPS


class GpsSettings(Settings):
    l5_satellites: Setting[Names, tuple[str, ...]] = Setting(
        None,
        "The satellites that send L5. Of the real ones, those before Block IIF do not.",
        lambda name, value: parse_satellites(name, value, [GPS]),
        unset="all",
        metavar="G01,G03",
        store=list,
    )
