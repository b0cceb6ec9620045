"""Galileo and its signals."""

import math
from functools import partial

from ...core.tables import read_table
from ...core.timescales import GPST
from ...geometry.constellation import circular_orbits
from ...signals.layouts import layouts_named
from ...signals.message_faults import MessageFields
from ...signals.signal import Component, Replica, Signal, square_wave
from ...signals.system import RinexFormat, RinexIonosphere, System
from . import codes, fnav, inav
from .ephemeris import GST, UNHEALTHY, GalileoEphemeris, from_rinex
from .ionosphere import Ntcm

GALILEO = System(
    letter="E",
    name="Galileo",
    prns=range(1, 37),
    time_scale=GST,
    nominal_orbits=lambda _: circular_orbits(
        GalileoEphemeris, read_table(__file__, "galileo_nominal")
    ),
    lender=lambda prn: 1,
    ionospheres=(Ntcm((160.75, 0.3711, 0.009064)),),  # as broadcast on 2023-03-12
    rinex=RinexFormat(
        messages=("INAV",),
        issue_field="IODnav",
        last_fields=("source", "week", "spare", "sisa_m", "health", "BGDa", "BGDb", "sent"),
        may_be_blank=(),
        unread={"spare": 0},
        weeks=GPST,
        ephemeris=from_rinex,
        ionospheres={Ntcm: RinexIonosphere("IFNV", ("GAL ",))},
        utc_message="IFNV",
        utc_label="GAUT",
        file_hint="RINEX 3 or 4, with _MN or _EN in its name",
    ),
)

# CBOC(6,1,1/11), for a component with half the power.
_BOC_1_1 = math.sqrt(10 / 22) * square_wave(2, 12)
_BOC_6_1 = math.sqrt(1 / 22) * square_wave(12, 12)

E1 = Signal(
    name="E1",
    system=GALILEO,
    carrier_hz=1_575_420_000,
    chip_rate_hz=1_023_000,
    code_length=4092,
    half_width_hz=1.5e6,
    components=(
        Component(code=codes.e1_data, slots=_BOC_1_1 + _BOC_6_1, message=inav.frame),
        Component(
            code=codes.e1_pilot,
            slots=-(_BOC_1_1 - _BOC_6_1),
            message=None,
            secondary_code=codes.e1_secondary,
        ),
    ),
    frame_s=inav.FRAME_S,
    symbol_periods=lambda prn: 1,
    fields=MessageFields(
        partial(layouts_named, __file__, "IN"),
        GalileoEphemeris.cycle_s,
        unhealthy=UNHEALTHY,
        alert_flags=("E1BDVS",),
    ),
    group_delay_s=lambda ephemeris: ephemeris.BGDb,
    ionosphere=Ntcm,
    senders=None,
    # Only the BOC(1,1) parts: the rest lies outside the usual search band.
    replica=Replica(slots=(1, -1), shares=(10 / 22, 10 / 22), lags=16384),
    rinex_code="1C",  # the pilot's
)

# Plain QPSK stands in for the lower sideband of AltBOC(15,10), since E5b is not sent.
E5A = Signal(
    name="E5a",
    system=GALILEO,
    carrier_hz=1_176_450_000,
    chip_rate_hz=10_230_000,
    code_length=10230,
    half_width_hz=5e6,
    components=(
        Component(
            code=codes.e5a_data,
            slots=math.sqrt(1 / 2) * square_wave(1, 1),
            message=fnav.page,
            secondary_code=codes.e5a_data_secondary,
        ),
        Component(
            code=codes.e5a_pilot,
            slots=1j * math.sqrt(1 / 2) * square_wave(1, 1),
            message=None,
            secondary_code=codes.e5a_pilot_secondary,
        ),
    ),
    frame_s=fnav.PAGE_S,
    symbol_periods=lambda prn: 20,
    fields=MessageFields(
        partial(layouts_named, __file__, "FN"),
        fnav.CYCLE_S,
        unhealthy=UNHEALTHY,
        alert_flags=("E5aDVS",),
    ),
    group_delay_s=fnav.group_delay_s,
    ionosphere=Ntcm,
    senders=None,
    replica=Replica(slots=(1,), shares=(1 / 2, 1 / 2), lags=16384),
    rinex_code="5Q",  # the pilot's
)

SIGNALS = (E1, E5A)
