"""The orbit that a receiver decodes is the one that shapes the range, and the one in the file."""

import numpy as np
import pytest
from gnuradio.gnsslab.geometry.constellation import RecordedConstellation
from gnuradio.gnsslab.geometry.ephemeris import Orbits
from gnuradio.gnsslab.io.rinex import read_navigation
from gnuradio.gnsslab.signals.system import Broadcast
from gnuradio.gnsslab.systems.beidou import BEIDOU, bcnav1
from gnuradio.gnsslab.systems.galileo import GALILEO, inav
from gnuradio.gnsslab.systems.gps import GPS, lnav

from support import decode, navfiles
from support.navfiles import GPS_TOE, TOE, invented_beidou, invented_gps
from support.orbits import WEEK, C, satellite

AFTER_S = np.array([-1800.0, 0, 3600])


def decoded(system, ephemeris):
    """Yield the elements in each message that carries it, and whether their frame is tilted."""
    models = {type(model): model for model in system.ionospheres}
    broadcast = Broadcast(system, RecordedConstellation([ephemeris]), models, (0.0, 0.0))
    prn, time_s = ephemeris.prn, (ephemeris.toe + system.time_scale.offset_s) // 30 * 30
    if system is GALILEO:
        frames = [inav.frame(broadcast, prn, time_s // 2 + n) for n in (0, 1, 2, 10, 11, 12)]
        pages = [np.r_[frames[n][250:], frames[n + 1][:250]] for n in (0, 1, 3, 4)]
        read = {key: value for page in pages for key, value in decode.inav(page).items()}
        yield read | {"toe": read["toe"] - 14, "toc": read["toc"] - 14, "system": "E"}, False
        return
    if system is GPS:
        one, two, three = (
            decode.lnav(lnav.subframe(broadcast, prn, time_s // 6 + n)) for n in range(3)
        )
        yield one | two | three | {"toe": two["toe"] - 14, "toc": one["toc"] - 14}, False
        return
    yield decode.d1_or_d2(broadcast, prn, time_s), not 5 < prn < 59
    if 5 < prn < 59:
        yield decode.bcnav1(bcnav1.frame(broadcast, prn, time_s // 18))[2], False


def worst_error_m(system, sent, meant):
    positions, clocks = Orbits([meant]).states(meant.toe, AFTER_S)
    return max(
        np.linalg.norm(position - positions[:, 0], axis=0).max() + C * np.abs(clock - clocks).max()
        for elements, is_tilted in decoded(system, sent)
        for position, clock in [satellite(elements, meant.toe % WEEK + AFTER_S, is_tilted)]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "systems"),
    [
        ("BRD400DLR_S_20230710000_01D_MN.rnx.gz", [BEIDOU, GPS, GALILEO]),
        ("ESBC00DNK_R_20201770000_01D_MN.rnx.gz", [BEIDOU, GPS, GALILEO]),
        ("2024_09_20_10_17_06.nav.gz", [BEIDOU, GPS, GALILEO]),
        ("AMEL00NLD_R_20210010000_01D_MN.rnx", [BEIDOU]),
    ],
)
def test_every_real_record_is_broadcast_as_it_is_applied(outside, name, systems, record_property):
    files = read_navigation([outside(f"data/nav/{name}")], systems).values()
    errors_m = [worst_error_m(f.system, one, one) for f in files for one in f.ephemerides]
    record_property("error_m", float(max(errors_m)))
    assert max(errors_m) < 0.05


@pytest.mark.parametrize(
    ("system", "toe", "toc"),
    [
        (GPS, GPS_TOE + 8, GPS_TOE + 8),
        (GPS, GPS_TOE + 1800, GPS_TOE + 5),
        (GPS, 958 * WEEK - 14 - 7, 958 * WEEK - 14 - 7),
        (BEIDOU, TOE + 4, TOE + 4),
    ],
)
def test_times_between_the_message_s_steps_do_not_move_the_satellite(tmp_path, system, toe, toc):
    written = (invented_gps(5) if system is GPS else invented_beidou(23)).moved_to(toe, toc)
    (navigation,) = read_navigation([navfiles.write(tmp_path, [written])], [system]).values()
    (read,) = navigation.ephemerides
    assert worst_error_m(system, read, read) < 0.05
    assert worst_error_m(system, read, written) < 0.2  # the fields' own steps
