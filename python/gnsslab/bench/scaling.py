"""Ten times the work should take at most ten times as long."""

from collections.abc import Callable
from typing import Any

from . import b1, rdss
from .figures import Figure, Figures, Options
from .memory import Watch


def _growth(options: Options, name: str, seconds: Callable[[Any], float], size: float) -> Figure:
    times, peaks = [], []
    for factor in (1, 10):
        with Watch(options) as watch:
            times.append(seconds(factor * size))
        peaks.append(max(watch.host_mib))
    note = f"{times[0]:.2f} to {times[1]:.2f} s; host memory {peaks[0]:.0f} to {peaks[1]:.0f} MiB"
    return Figure(name, times[1] / times[0], "times as long", note)


def _b1(options: Options) -> Figures:
    duration_s = options.size(6, 0.3, 0.0002)
    yield _growth(
        options,
        "B1, ten times the duration",
        lambda seconds: b1.block_time(options, seconds, **b1.CASE).wall_s,
        duration_s,
    )
    yield _growth(
        options,
        "B1, 3 to 30 satellites",
        lambda count: b1.block_time(options, 3 * duration_s, **b1.sky(count)).wall_s,
        3,
    )

    def with_antennas(count: int) -> float:
        outputs = [{"name": f"a{n}", "lever_arm_m": [n, 0, 0]} for n in range(count)]
        return b1.block_time(options, duration_s, **b1.CASE, outputs=outputs).wall_s

    yield _growth(options, "B1, 1 to 10 outputs", with_antennas, 1)


def _rdss(options: Options) -> Figures:
    at_once, duration_s = options.size((100, 2), (4, 3), (1, 0.3))
    yield _growth(
        options,
        f"RDSS, {at_once} to {10 * at_once} bursts at once",
        lambda count: duration_s / rdss.port_speed(options, count, duration_s)[0],
        at_once,
    )


STEPS = (_b1, _rdss)
