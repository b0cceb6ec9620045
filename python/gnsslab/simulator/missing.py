"""Says, before a run, which satellites it will lack for want of an ephemeris."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ..core.errors import log
from ..geometry.constellation import Constellation
from ..geometry.motion import Motion
from ..geometry.propagation import Sky

_STEP_S = 120
_MOST_STEPS = 2000
_MOST_TIMES = 4


def warn_of_missing_ephemerides(sky: Sky, motion: Motion, first: Fraction, last: Fraction) -> None:
    """Name those that would be in view, going by their nearest ephemeris."""
    begin, end = math.floor(first), math.floor(last)
    gaps = [
        (prn, sky.constellation.ephemeris_at(prn, gap.start), gap)
        for prn in sky.prns
        for gap in _gaps(sky.constellation, prn, begin, end)
    ]
    gaps = [entry for entry in gaps if entry[0] in sky.kept_if_unhealthy or not entry[1].health]
    if not gaps:
        return
    step_s = max(_STEP_S, (end - begin) // _MOST_STEPS)
    times = np.unique([*range(begin, end, step_s), *(gap.start for _, _, gap in gaps)])
    in_view = sky.would_be_in_view(motion, [one for _, one, _ in gaps], begin, times - float(begin))

    names = {link.prn: link.satellite for link in sky.links}
    by_time = defaultdict(list)
    for (prn, _, gap), seen in zip(gaps, in_view, strict=True):
        if (missed := times[seen & (times >= gap.start) & (times < gap.stop)]).size:
            by_time[int(missed[0])].append(names[prn])
    time_scale = gaps[0][1].time_scale
    parts = [f"{','.join(by_time[one])} from {time_scale.format(one)}" for one in sorted(by_time)]
    if later := sorted({name for one in sorted(by_time)[_MOST_TIMES:] for name in by_time[one]}):
        parts[_MOST_TIMES:] = [f"and later {','.join(later)}"]
    if parts:
        log.warning(
            "in view but not sent, for want of an ephemeris: %s; add a file for that time",
            "; ".join(parts),
        )


def _gaps(constellation: Constellation, prn: int, begin: int, end: int) -> Iterator[range]:
    for span in constellation.spans(prn, begin, end):
        if span.begin > begin:
            yield range(begin, span.begin)
        begin = span.end
    if begin <= end:
        yield range(begin, end + 1)
