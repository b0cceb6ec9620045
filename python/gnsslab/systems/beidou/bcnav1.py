"""The B1C message B-CNAV1, derived from the satellite's D1 ephemeris."""

from ...core.arrays import Bits
from ...core.timescales import HOUR_S, WEEK_S
from ...signals.layouts import Values
from ...signals.system import Broadcast
from .coding import encode_frame
from .ephemeris import almanac, bcnav1_values, layout
from .ionosphere import Bdgim

FRAME_S = 18

# Page 3 is left out: Earth orientation is not simulated.
_PAGE_CYCLE = (1, 2, 1, 4)
_REDUCED_FIELDS = ("PRNa", "SatType", "dA", "Omega0", "Phi0", "Health")
_CLOCK_AND_B1C_BAD = 0b11000000
# Integrity flags and accuracy indices as working satellites send them.
QUALITY: Values = {
    **dict.fromkeys(("DIF", "SIF", "AIF", "SISMAI", "SISAIoe"), 0),
    "SISAIocb": -2,
    "SISAIoc1": 7,
    "SISAIoc2": 7,
}


def frame(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 1800 symbols that leave the satellite from BDT 18 * index."""
    time_s = index * FRAME_S
    week, second = divmod(time_s, WEEK_S)
    hour, second_of_hour = divmod(second, HOUR_S)
    ephemeris = broadcast.constellation.ephemeris_at(prn, time_s)
    orbit = bcnav1_values(ephemeris) | {"WN": week % 8192, "HOW": hour}

    cycle, place = divmod(index, len(_PAGE_CYCLE))
    page = _PAGE_CYCLE[place]
    # Each satellite starts the almanac elsewhere, so a receiver collects it sooner.
    values = page_values(broadcast, page, cycle + prn, time_s)
    own = QUALITY | {"PageID": page, "HS": ephemeris.health, "top": orbit["toe"]}
    parts = (values | own, None) if page == 1 else (own, values)
    return encode_frame(
        prn,
        second_of_hour // FRAME_S,
        broadcast.pack(layout("C1_SF2"), time_s, orbit),
        broadcast.pack(layout(f"C1_P{page}"), time_s, *parts),
    )


def page_values(broadcast: Broadcast, page: int, turn: int, time_s: int) -> Values:
    """Return the ionosphere and UTC (page 1), four reduced almanacs (2) or one whole one (4)."""
    if page == 1:
        ionosphere = broadcast.ionospheres[Bdgim].values()
        reference = {"A2UTC": 0, "tot": 0, "WNot": time_s // WEEK_S % 8192}
        return ionosphere | broadcast.utc_values(time_s, 0) | reference

    def entry(position: int) -> Values:
        prns = broadcast.constellation.prns
        prn = prns[position % len(prns)]
        health = _CLOCK_AND_B1C_BAD * broadcast.constellation.ephemeris_at(prn, time_s).health
        return (almanac(broadcast, prn, time_s) or {}) | {"Health": health}

    week, toa = divmod(broadcast.almanac_epoch(time_s), WEEK_S)
    epoch: Values = {"WNa": week % 8192, "toa": toa}
    if page == 4:
        return entry(turn) | epoch
    four = [entry(4 * turn + n) for n in range(4)]
    return epoch | {
        f"{name}_{n}": one[name] for n, one in enumerate(four, 1) for name in _REDUCED_FIELDS
    }
