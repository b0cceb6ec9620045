"""The B1C message B-CNAV1, derived from the satellite's D1 set."""

from ..core.arrays import Bits
from ..core.timescales import WEEK_S
from ..geometry.constellation import HOUR_S
from .coding import encode_frame
from .content import Broadcast, Values, almanac_epoch, bcnav1_values
from .layouts import layout

FRAME_S = 18

# Page 3 is left out: Earth orientation is not simulated.
_PAGE_CYCLE = (1, 2, 1, 4)
_REDUCED_FIELDS = ("PRNa", "SatType", "dA", "Omega0", "Phi0", "Health")
_CLOCK_AND_B1C_BAD = 0b11000000
# Integrity flags and accuracy indices as working satellites send them.
_QUALITY: Values = {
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
    ephemeris = broadcast.constellation.set_at(prn, time_s)
    orbit = bcnav1_values(ephemeris) | {"WN": week % 8192, "HOW": hour}

    cycle, place = divmod(index, len(_PAGE_CYCLE))
    page = _PAGE_CYCLE[place]
    # Each satellite starts the almanac elsewhere, so a receiver collects it sooner.
    values = _page(broadcast, page, cycle + prn, time_s) | _QUALITY
    values |= {"PageID": page, "HS": ephemeris.SatH1, "top": orbit["toe"]}

    second_layout, third_layout = layout("C1_SF2"), layout(f"C1_P{page}")
    return encode_frame(
        prn,
        second_of_hour // FRAME_S,
        second_layout.pack(second_layout.to_raw(orbit)),
        third_layout.pack(third_layout.to_raw(values, saturate=True)),
    )


def _page(broadcast: Broadcast, page: int, turn: int, time_s: int) -> Values:
    if page == 1:
        ionosphere = {f"ion{n}": value for n, value in enumerate(broadcast.bdgim, 1)}
        reference = {"A2UTC": 0, "tot": 0, "WNot": time_s // WEEK_S % 8192}
        return ionosphere | broadcast.utc_values(time_s) | reference

    def almanac(position: int) -> Values:
        prns = broadcast.constellation.prns
        prn = prns[position % len(prns)]
        health = 0 if broadcast.is_healthy(prn, time_s) else _CLOCK_AND_B1C_BAD
        return (broadcast.almanac(prn, time_s) or {}) | {"Health": health}

    week, toa = divmod(almanac_epoch(time_s), WEEK_S)
    epoch: Values = {"WNa": week % 8192, "toa": toa}
    if page == 4:
        return almanac(turn) | epoch
    four = [almanac(4 * turn + n) for n in range(4)]
    return epoch | {
        f"{name}_{n}": one[name] for n, one in enumerate(four, 1) for name in _REDUCED_FIELDS
    }
