"""The noise level that leaves room for a scenario's signals at their loudest."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from ..core.arrays import Floats
from ..signals.signal import Link
from .limits import echo_sums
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
    powers = [10 ** (echo.gain_db / 10) for echo in settings.echoes]
    loudest_echoes = echo_sums(settings.echoes, links, powers).max(axis=0)
    peak_hz = 10 ** ((peak_dbhz + gain_db) / 10) * (1 + loudest_echoes)
    total_hz, are_named = 0.0, settings.satellites and not settings.satellites.groups
    for signal in settings.signals:
        count = max(sum(name[0] == signal.system.letter for name in in_view), _USUAL_SATELLITES)
        ours = np.sort(peak_hz[[link.signal is signal for link in links]])
        total_hz += ours.sum() if are_named else ours[-count:].sum()
    return roomy_noise_dbfs(total_hz, settings.samp_rate)


def roomy_noise_dbfs(total_cn0_hz: float, samp_rate: float) -> float:
    return round(_TOTAL_DBFS - 10 * math.log10(1 + total_cn0_hz / samp_rate), 2)
