"""How many satellites and bursts this machine holds in real time, at the user's sample rate."""

import math
from collections.abc import Callable

from ..core.errors import InputError
from ..rdss.settings import BandSettings
from . import b1, rdss
from .figures import Figure, Figures, Options

SPARE = 1.25  # times real time: a fifth of the time is left for the rest of a flowgraph
_MOST_BURSTS = 20_000


def most_held(
    speed_with: Callable[[int], float], start: int, most: int, tries: int
) -> tuple[int, float]:
    """Return the largest load that was seen to run fast enough, and its speed; or 0 and 1's."""
    speeds: dict[int, float] = {}
    load = start
    while True:
        speeds[load] = speed_with(load)
        held = max((n for n in speeds if speeds[n] >= SPARE), default=0)
        too_many = min((n for n in speeds if n > held), default=most + 1)
        if too_many == held + 1 or (held and len(speeds) >= tries):
            return held, speeds[held or 1]
        # Time is near a straight line in the load. Aim a little short, so that the run counts.
        if held and too_many in speeds:
            share = (1 / SPARE - 1 / speeds[held]) / (1 / speeds[too_many] - 1 / speeds[held])
            aim = held + share * (too_many - held)
        else:
            aim = load * speeds[load] / SPARE
        load = min(max(math.floor(0.97 * aim), held + 1), too_many - 1)


def _note(held: int, speed: float) -> str:
    return f"at {speed:.3g} times real time" if held else f"one runs at {speed:.2g} times real time"


def _satellites(options: Options) -> Figures:
    rate, duration_s = options.samp_rate or 75e6, options.size(10, 2, 0.002)
    error_db = b1.block_error_db(options, samp_rate=rate, **b1.CASE)

    def speed_with(count: int) -> float:
        settings = {"samp_rate": rate, **b1.sky(count)}
        return duration_s / b1.block_time(options, duration_s, **settings).wall_s

    held, speed = most_held(speed_with, b1.SATELLITES, len(b1.PRNS), options.size(4, 4, 1))
    note = _note(held, speed) + "; that is the whole built-in sky" * (held == len(b1.PRNS))
    name = f"BeiDou satellites at {rate / 1e6:g} MS/s, all signals that fit"
    yield Figure(name, held, "satellites", note, error_db)


def _bursts(options: Options) -> Figures:
    rate = options.samp_rate or rdss.SAMP_RATE
    name = f"RDSS bursts of 500 ms at {rate / 1e6:g} MS/s"
    try:
        BandSettings(samp_rate=rate)
    except InputError:
        yield Figure(name, 0, "at once", "a burst does not fit in this band")
        return
    error_db, duration_s, on_air = rdss.port_error_db(options, rate), options.size(2, 4, 0.3), {}

    def speed_with(count: int) -> float:
        speed, on_air[count] = rdss.port_speed(options, count, duration_s, rate)
        return speed

    start, tries = options.size((1500, 3), (30, 3), (2, 1))
    held, speed = most_held(speed_with, start, _MOST_BURSTS, tries)
    yield Figure(name, round(on_air.get(held, 0)), "at once", _note(held, speed), error_db)


STEPS = (_satellites, _bursts)
