"""BeiDou as a system."""

from ...core.timescales import BDT
from ...signals.system import RinexFormat, RinexIonosphere, System
from .built_in_sky import nominal_orbits
from .ephemeris import from_rinex, is_geo
from .ionosphere import Bdgim, BeidouKlobuchar

# As broadcast on 2023-03-12.
_ALPHA = (4.470348e-08, 3.501773e-07, -2.622604e-06, 3.695488e-06)
_BETA = (104448.0, 98304.0, 65536.0, 131072.0)
_BDGIM = (35.5, 2.0, 12.0, 13.375, -17.25, 1.125, 1.0, 3.0, 0.375)

BEIDOU = System(
    letter="C",
    name="BeiDou",
    prns=range(1, 64),
    time_scale=BDT,
    nominal_orbits=nominal_orbits,
    lender=lambda prn: 59 if is_geo(prn) else 19,
    ionospheres=(BeidouKlobuchar(_ALPHA + _BETA), Bdgim(_BDGIM)),
    rinex=RinexFormat(
        messages=("D1", "D2"),
        last_fields=("spare", "week", "spare", "ura", "health", "TGD1", "TGD2", "sent", "AODC"),
        issue_field="AODE",
        may_be_blank=("TGD2", "AODC"),
        unread={"spare": 0},
        weeks=BDT,
        ephemeris=from_rinex,
        ionospheres={
            BeidouKlobuchar: RinexIonosphere("D1D2", ("BDSA", "BDSB")),
            Bdgim: RinexIonosphere("CNVX"),
        },
        utc_message="D1D2",
        utc_label="BDUT",
        file_hint="RINEX 3 or 4, with _MN or _CN in its name",
    ),
)
