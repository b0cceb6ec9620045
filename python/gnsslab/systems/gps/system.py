"""GPS as a system."""

from ...core.tables import read_table
from ...core.timescales import GPST
from ...geometry.constellation import circular_orbits
from ...signals.system import RinexFormat, RinexIonosphere, System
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
