"""The limits that keep a scenario's memory bounded."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.errors import InputError
from ..signals.signal import Link
from .conditions import Echo
from .settings import ScenarioSettings

MOST_ECHO_PATHS = 10_000


def echo_sums(echoes: Sequence[Echo], links: Sequence[Link], weights: Sequence[float]) -> Floats:
    """Return [time, link]: the summed weights of a link's echoes, after each start or end."""
    steps = []
    for echo, weight in zip(echoes, weights, strict=True):
        step = echo.selects(links) * weight
        until_s = np.inf if echo.until_s is None else echo.until_s
        steps += [((echo.from_s, 1), step), ((until_s, 0), -step)]
    steps.sort(key=lambda step: step[0])
    return np.cumsum([np.zeros(len(links)), *(step for _, step in steps)], axis=0)


def check_echo_count(settings: ScenarioSettings, links: Sequence[Link]) -> None:
    paths = int(echo_sums(settings.echoes, links, [1] * len(settings.echoes)).sum(axis=1).max())
    if paths > MOST_ECHO_PATHS:
        raise InputError(
            f"the echoes make {paths:,} paths at once, one for each signal of each satellite that "
            f"they apply to; keep to {MOST_ECHO_PATHS:,}, by naming satellites or signals"
        )


def longest_detour_m(settings: ScenarioSettings, first_sample: int, end_sample: int) -> float:
    """Bound what echoes and range errors add to a range, or take from it, in those samples."""
    first_s, end_s = first_sample / settings.samp_rate, end_sample / settings.samp_rate
    errors_m = sum(
        abs(one.step_m) + abs(one.rate_m_s) * (min(end_s, one.until_s or end_s) - one.from_s + 1)
        for one in settings.range_errors
        if one.from_s < end_s and (one.until_s is None or one.until_s >= first_s)
    )
    if errors_m > LIGHT_M_S:
        raise InputError(
            f"by {end_s:.0f} s the range errors add up to {errors_m / 1e3:,.0f} km; keep their sum "
            "under 299,792 km, which is a second"
        )
    return max((echo.delay_m for echo in settings.echoes), default=0) + errors_m
