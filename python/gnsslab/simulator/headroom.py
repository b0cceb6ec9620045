"""The noise level that leaves room for a scenario's signals at their loudest."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from ..core.arrays import Floats
from ..signals.signal import Link
from .settings import ScenarioSettings

_TOTAL_DBFS = -15.0
_USUAL_SATELLITES = 12


def usual_noise_dbfs(
    settings: ScenarioSettings, links: Sequence[Link], first_dbhz: Floats, in_view: Collection[str]
) -> float:
    peak_dbhz = first_dbhz
    for level in settings.levels:
        peak_dbhz = np.where(level.selects(links), peak_dbhz.clip(level.cn0_dbhz), peak_dbhz)
    gain_db = max((gain for _, gain in settings.gain_by_elevation), default=0)
    peak_hz = 10 ** ((peak_dbhz + gain_db) / 10) * (1 + _loudest_echoes(settings, links))
    total_hz = 0.0
    for signal in settings.signals:
        count = max(sum(name[0] == signal.system.letter for name in in_view), _USUAL_SATELLITES)
        ours = np.sort(peak_hz[[link.signal is signal for link in links]])
        total_hz += ours.sum() if settings.satellites else ours[-count:].sum()
    return round(_TOTAL_DBFS - 10 * math.log10(1 + total_hz / settings.samp_rate), 2)


def _loudest_echoes(settings: ScenarioSettings, links: Sequence[Link]) -> Floats:
    """Return the most power that each link's echoes have at one time, against its own."""
    steps = []
    for echo in settings.echoes:
        power = echo.selects(links) * 10 ** (echo.gain_db / 10)
        until_s = math.inf if echo.until_s is None else echo.until_s
        steps += [((echo.from_s, 1), power), ((until_s, 0), -power)]
    steps.sort(key=lambda step: step[0])
    return np.cumsum([np.zeros(len(links)), *(power for _, power in steps)], axis=0).max(axis=0)
