"""Small navigation files of invented but realistic satellites."""

from dataclasses import replace
from datetime import datetime, timedelta

from gnuradio.gnsslab.geometry.constellation import NominalConstellation
from gnuradio.gnsslab.systems import SystemSettings
from gnuradio.gnsslab.systems.beidou import BEIDOU
from gnuradio.gnsslab.systems.gps import GPS, GpsEphemeris

START = "2024-05-05T06:10:00 BDT"
TOE = 957 * 604800 + 6 * 3600
GPS_TOE = TOE - 14
ALPHA = (2.0489e-08, 1.4901e-07, -1.1325e-06, 1.6689e-06)
BETA = (1.2698e05, -1.6384e05, 1.0486e06, -6.5536e05)
BEIDOU_SKY = NominalConstellation(BEIDOU.nominal_orbits(SystemSettings()))
GPS_SKY = NominalConstellation(GPS.nominal_orbits(SystemSettings()))


def invented_beidou(prn, toe=TOE, **changes):
    nominal = BEIDOU_SKY.ephemeris_at(prn, TOE)
    terms = {"e": 0.003, "omega": 0.7, "M0": nominal.M0 - 0.7, "dn": 3.5e-9, "OmegaDot": -6.7e-9}
    terms |= {"IDOT": 2e-10, "Cuc": -4e-6, "Cus": 9e-6, "Crc": 180.0, "Crs": -85.0}
    terms |= {"Cic": 5e-8, "Cis": -3e-8, "a0": -6e-4, "a1": 2e-11, "a2": 1e-18}
    terms |= {"TGD1": 1.23e-8, "TGD2": -4e-9}
    return replace(replace(nominal, **terms).moved_to(toe), **changes).quantised()


def invented_gps(prn, toe=GPS_TOE, **changes):
    nominal = GPS_SKY.ephemeris_at(prn, GPS_TOE)
    terms = {"e": 0.012, "omega": 0.7, "M0": nominal.M0 - 0.7, "dn": 4.5e-9, "OmegaDot": -8e-9}
    terms |= {"IDOT": 2e-10, "Cuc": -4e-6, "Cus": 9e-6, "Crc": 180.0, "Crs": -85.0}
    terms |= {"Cic": 5e-8, "Cis": -3e-8, "a0": 4e-4, "a1": -1e-11, "a2": 2**-55}
    terms |= {"TGD": -1.1e-8, "IODE": 77, "IODC": 333}
    return replace(replace(nominal, **terms).moved_to(toe), **changes).quantised()


def _numbers(values):
    return "".join(f"{value:19.12E}" for value in values)


def _epoch(seconds):
    return f"{datetime(2006, 1, 1) + timedelta(seconds=seconds):%Y %m %d %H %M %S}"


def letter(ephemeris):
    return "G" if isinstance(ephemeris, GpsEphemeris) else "C"


def record(s, version=3):
    gps = letter(s) == "G"
    week, toe = divmod(s.toe + gps * (1356 * 604800 + 14), 604800)
    rows = [
        (s.IODE if gps else s.AODE, s.Crs, s.dn, s.M0),
        (s.Cuc, s.e, s.Cus, s.sqrtA),
        (toe, s.Cic, s.Omega0, s.Cis),
        (s.i0, s.Crc, s.omega, s.OmegaDot),
        (s.IDOT, 0, week, 0),
        (2, s.health, *((s.TGD, s.IODC) if gps else (s.TGD1, s.TGD2))),
        (toe, 4 if gps else s.AODC),
    ]
    name, epoch = f"{letter(s)}{s.prn:02d}", _epoch(s.toc + 14 * gps)
    message = "LNAV" if gps else "D1" if 5 < s.prn < 59 else "D2"
    opening, indent = f"> EPH {name} {message}\n" * (version == 4) + f"{name} {epoch}", "    "
    if version == 2:
        opening, indent = f"{s.prn:2d} {epoch[2:].replace(' 0', '  ')}.0", "   "
    first = f"{opening}{_numbers((s.a0, s.a1, s.a2))}\n"
    return first + "".join(f"{indent}{_numbers(row)}\n" for row in rows)


def rinex(sets, version=3, ionosphere=True):
    number = {2: 2.11, 3: 3.04, 4: 4}[version]
    text = f"{number:9.2f}{'':11}{'N: GNSS NAV DATA':20}{'M: MIXED':20}RINEX VERSION / TYPE\n"
    systems = sorted({letter(one) for one in sets}) if ionosphere else []
    for system in systems:
        for label, values in (("ALPHA", ALPHA), ("BETA", BETA)):
            numbers = "".join(f"{value:12.4E}" for value in values)
            prefix = ("GPS" if system == "G" else "BDS") + label[0]
            lines = {
                2: f"  {numbers:58}ION {label}\n",
                3: f"{prefix} {numbers:55}IONOSPHERIC CORR\n",
            }
            text += lines.get(version, "")
    text += f"{'':60}END OF HEADER\n"
    for system in systems * (version == 4):
        text += "> ION G01 LNAV\n" if system == "G" else "> ION C19 D1D2\n"
        text += f"    {_epoch(TOE)}{_numbers(ALPHA[:3])}\n"
        text += f"    {_numbers(ALPHA[3:] + BETA[:3])}\n    {_numbers(BETA[3:])}\n"
    return text + "".join(record(one, version) for one in sets)


def write(folder, sets, name="sky.rnx", **options):
    path = folder / name
    path.write_text(rinex(sets, **options))
    return path


def whole_sky(folder):
    return write(folder, [invented_beidou(prn) for prn in BEIDOU_SKY.prns])
