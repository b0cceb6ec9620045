"""GPS's signals."""

import math
from functools import partial

from ...signals.layouts import layouts_named
from ...signals.message_faults import MessageFields
from ...signals.signal import Component, Replica, Senders, Signal, square_wave
from . import cnav, codes, lnav
from .ephemeris import GpsEphemeris
from .ionosphere import GpsKlobuchar
from .system import GPS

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

L5 = Signal(
    name="L5",
    system=GPS,
    carrier_hz=1_176_450_000,
    chip_rate_hz=10_230_000,
    code_length=10230,
    half_width_hz=5e6,
    components=(
        Component(
            code=codes.l5_data,
            slots=math.sqrt(1 / 2) * square_wave(1, 1),
            message=cnav.message,
            secondary_code=codes.l5_data_secondary,
        ),
        Component(
            code=codes.l5_pilot,
            slots=-1j * math.sqrt(1 / 2) * square_wave(1, 1),
            message=None,
            secondary_code=codes.l5_pilot_secondary,
        ),
    ),
    frame_s=cnav.MESSAGE_S,
    symbol_periods=lambda prn: 10,
    fields=MessageFields(
        partial(layouts_named, __file__, "CN"),
        cnav.CYCLE_S,
        unhealthy=0b111111,
        alert_flags=("Alert",),
    ),
    group_delay_s=cnav.group_delay_s,
    ionosphere=GpsKlobuchar,
    # No record tells: satellites without L5 send CNAV too, on L2.
    senders=Senders(
        setting="l5_satellites",
        rinex_message=None,
        shows_in=lambda ephemeris: False,
        able=GPS.prns,
        usual=GPS.prns,
    ),
    replica=Replica(slots=(1,), shares=(1 / 2, 1 / 2), lags=16384),
    rinex_code="5Q",  # the pilot's
)

SIGNALS = (L1CA, L5)
