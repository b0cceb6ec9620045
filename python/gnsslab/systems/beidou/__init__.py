"""BeiDou's signals."""

import cmath
import math
from dataclasses import replace
from functools import partial

from ...core.arrays import Bits
from ...signals.layouts import layouts_named
from ...signals.message_faults import MessageFields
from ...signals.signal import Component, Replica, Senders, Signal, square_wave
from ...signals.system import Broadcast
from . import bcnav1, bcnav2, codes, d1d2
from .ephemeris import BeidouEphemeris, is_geo
from .ionosphere import Bdgim, BeidouKlobuchar
from .system import BEIDOU

_BOC_1_1 = square_wave(2, 12)
_QMBOC = math.sqrt(1 / 11) * square_wave(12, 12) + 1j * math.sqrt(29 / 44) * _BOC_1_1
_BOC_14_2 = square_wave(14, 14) * cmath.rect(math.sqrt(1 / 2), math.pi / 4)

_BDS_3 = Senders(
    setting="b1c_satellites",
    rinex_message="CNV1",
    shows_in=lambda ephemeris: ephemeris.TGD1 == ephemeris.TGD2 != 0,  # it has no B2I
    able={prn for prn in BEIDOU.prns if not is_geo(prn)},
    usual={*range(19, 31), *range(32, 56)},  # PRNs that no older satellite has had
)

B1I = Signal(
    name="B1I",
    system=BEIDOU,
    carrier_hz=1_561_098_000,
    chip_rate_hz=2_046_000,
    code_length=2046,
    half_width_hz=1.5e6,
    components=(
        Component(
            code=codes.b1i,
            slots=square_wave(1, 1),
            message=d1d2.symbols,
            secondary_code=codes.d1_secondary,
        ),
    ),
    frame_s=d1d2.D1_SUBFRAME_S,
    symbol_periods=lambda prn: 2 if is_geo(prn) else 20,
    fields=MessageFields(
        partial(layouts_named, __file__, "D"), BeidouEphemeris.cycle_s, unhealthy=1, alert_flags=()
    ),
    group_delay_s=lambda ephemeris: ephemeris.TGD1,
    ionosphere=BeidouKlobuchar,
    senders=None,
    replica=Replica(slots=(1,), shares=(1,), lags=4096),
    rinex_code="2I",
    is_default=True,
)

B1C = Signal(
    name="B1C",
    system=BEIDOU,
    carrier_hz=1_575_420_000,
    chip_rate_hz=1_023_000,
    code_length=10230,
    half_width_hz=1.5e6,
    components=(
        Component(code=codes.b1c_data, slots=_BOC_1_1 / 2, message=bcnav1.frame),
        Component(
            code=codes.b1c_pilot, slots=_QMBOC, message=None, secondary_code=codes.b1c_secondary
        ),
    ),
    frame_s=bcnav1.FRAME_S,
    symbol_periods=lambda prn: 1,
    fields=MessageFields(
        partial(layouts_named, __file__, "C1"),
        bcnav1.FRAME_S,
        unhealthy=1,
        alert_flags=("DIF", "SIF", "AIF"),
    ),
    group_delay_s=lambda ephemeris: ephemeris.TGDB1Cp,
    ionosphere=Bdgim,
    senders=_BDS_3,
    # Only the BOC(1,1) parts: the rest lies outside the usual search band.
    replica=Replica(slots=(1, -1), shares=(11 / 44, 29 / 44), lags=32768),
    rinex_code="1P",  # the pilot's
    is_default=True,
)


def _b1a_symbols(component: int, broadcast: Broadcast, prn: int, frame: int) -> Bits:
    return codes.stand_in(f"B1A symbols {prn} {frame}", 3600).reshape(2, -1)[component]


# A stand-in: the real service's codes and message are not public.
B1A = Signal(
    name="B1A",
    system=BEIDOU,
    carrier_hz=1_575_420_000,
    chip_rate_hz=2_046_000,
    code_length=20460,
    half_width_hz=16.4e6,
    components=(
        Component(code=codes.b1a_data, slots=_BOC_14_2, message=partial(_b1a_symbols, 0)),
        Component(code=codes.b1a_pilot, slots=1j * _BOC_14_2, message=partial(_b1a_symbols, 1)),
    ),
    frame_s=18,
    symbol_periods=lambda prn: 1,
    fields=None,
    group_delay_s=B1C.group_delay_s,
    ionosphere=B1C.ionosphere,
    senders=_BDS_3,
    replica=None,
    rinex_code=None,
    is_default=True,
    level_setting="b1a_cn0_dbhz",
    remark="B1A is a stand-in with random chips.",
)

B2A = Signal(
    name="B2a",
    system=BEIDOU,
    carrier_hz=1_176_450_000,
    chip_rate_hz=10_230_000,
    code_length=10230,
    half_width_hz=5e6,
    components=(
        Component(
            code=codes.b2a_data,
            slots=math.sqrt(1 / 2) * square_wave(1, 1),
            message=bcnav2.frame,
            secondary_code=codes.b2a_data_secondary,
        ),
        Component(
            code=codes.b2a_pilot,
            slots=1j * math.sqrt(1 / 2) * square_wave(1, 1),
            message=None,
            secondary_code=codes.b2a_pilot_secondary,
        ),
    ),
    frame_s=bcnav2.FRAME_S,
    symbol_periods=lambda prn: 5,
    fields=MessageFields(
        partial(layouts_named, __file__, "B2"),
        bcnav2.CYCLE_S,
        unhealthy=1,
        alert_flags=("DIF", "SIF", "AIF"),
    ),
    group_delay_s=lambda ephemeris: 0,  # D1 does not give it, and the messages say 0
    ionosphere=Bdgim,
    senders=_BDS_3,
    replica=Replica(slots=(1,), shares=(1 / 2, 1 / 2), lags=16384),
    rinex_code="5P",  # the pilot's
)

# It carries B1I's message.
B3I = replace(
    B1I,
    name="B3I",
    carrier_hz=1_268_520_000,
    chip_rate_hz=10_230_000,
    code_length=10230,
    half_width_hz=5e6,
    components=(replace(B1I.components[0], code=codes.b3i),),
    group_delay_s=lambda ephemeris: 0,  # the broadcast clock is B3I's
    replica=Replica(slots=(1,), shares=(1,), lags=16384),
    rinex_code="6I",
    is_default=False,
)

SIGNALS = (B1I, B1C, B1A, B2A, B3I)
