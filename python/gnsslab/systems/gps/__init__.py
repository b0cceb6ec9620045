"""GPS and its signals."""

from functools import partial

from ...core.tables import read_table
from ...core.timescales import GPST
from ...geometry.constellation import circular_orbits
from ...signals.layouts import layouts_named
from ...signals.message_faults import MessageFields
from ...signals.signal import Component, Replica, Signal, square_wave
from ...signals.system import RinexFormat, RinexIonosphere, System
from . import codes, lnav
from .ephemeris import PRNS, GpsEphemeris, from_rinex
from .ionosphere import GpsKlobuchar

# As broadcast on 2023-03-12.
_ALPHA = (2.8871e-08, 7.450581e-09, -1.192093e-07, 0.0)
_BETA = (133120.0, 0.0, -262144.0, 131072.0)

GPS = System(
    letter="G",
    name="GPS",
    prns=PRNS,
    time_scale=GPST,
    nominal_orbits=lambda _: circular_orbits(GpsEphemeris, read_table(__file__, "gps_nominal")),
    lender=lambda prn: 1 if prn < 6 else 6,  # any would do, but stored recordings have these
    ionospheres=(GpsKlobuchar(_ALPHA + _BETA),),
    rinex=RinexFormat(
        messages=("LNAV",),
        issue_field="IODE",
        last_fields=("codes", "week", "flag", "ura", "health", "TGD", "IODC", "sent", "fit"),
        may_be_blank=("IODC",),
        unread={"codes": 1, "flag": 0, "fit": 4},
        weeks=GPST,
        ephemeris=from_rinex,
        ionospheres={GpsKlobuchar: RinexIonosphere("LNAV", ("GPSA", "GPSB"))},
        utc_message="LNAV",
        utc_label="GPUT",
        file_hint="its name has _MN or _GN, or ends like .24n",
    ),
)

L1CA = Signal(
    name="L1CA",
    system=GPS,
    carrier_hz=1_575_420_000,
    chip_rate_hz=1_023_000,
    code_length=1023,
    half_width_hz=1e6,
    components=(Component(code=codes.gps_ca, slots=square_wave(1, 1), message=lnav.subframe),),
    frame_s=lnav.SUBFRAME_S,
    symbol_periods=lambda prn: 20,
    fields=MessageFields(
        partial(layouts_named, __file__, "LN"),
        GpsEphemeris.cycle_s,
        unhealthy=0b111111,
        alert_flags=("Alert",),
    ),
    group_delay_s=lambda ephemeris: ephemeris.TGD,
    ionosphere=GpsKlobuchar,
    senders=None,
    replica=Replica(slots=(1,), shares=(1,), lags=2048),
    rinex_code="1C",
)

SIGNALS = (L1CA,)
