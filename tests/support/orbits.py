"""Orbit, clock and path delay in float64, straight from the ICD's equations."""

import numpy as np
from gnuradio.gnsslab.geometry.atmosphere import Sight

C, MU, WE, WEEK = 299792458.0, 3.986004418e14, 7.2921150e-5, 604800
CARRIER = {
    "B1I": 1561.098e6,
    "B1C": 1575.42e6,
    "B1A": 1575.42e6,
    "L1CA": 1575.42e6,
    "E1": 1575.42e6,
    **dict.fromkeys(("L5", "E5a", "B2a"), 1176.45e6),
    "B3I": 1268.52e6,
}


def satellite(p, sow, tilted=False):
    """Return position and clock offset from a dict of elements. Missing terms are zero.

    Times are BDT, in every system.
    """
    system = p.get("system") or ("G" if "TGD" in p else "E" if "BGDb" in p else "C")
    mu, we = 3.986005e14 if system == "G" else MU, WE if system == "C" else 7.2921151467e-5

    def get(name):
        return p.get(name, 0.0)

    tk = (sow - p["toe"] % WEEK + WEEK / 2) % WEEK - WEEK / 2
    a0 = p["sqrtA"] ** 2 if "sqrtA" in p else {3: 27906100, 2: 42162200}[p["SatType"]] + p["dA"]
    e = get("e")
    m = p["M0"] + (np.sqrt(mu / a0**3) + get("dn") + get("dnDot") * tk / 2) * tk
    big_e = m
    for _ in range(12):
        big_e = m + e * np.sin(big_e)
    f = np.arctan2(np.sqrt(1 - e * e) * np.sin(big_e), np.cos(big_e) - e) + get("omega")
    s2, c2 = np.sin(2 * f), np.cos(2 * f)
    u = f + get("Cus") * s2 + get("Cuc") * c2
    r = (a0 + get("ADot") * tk) * (1 - e * np.cos(big_e)) + get("Crs") * s2 + get("Crc") * c2
    i = p["i0"] + get("IDOT") * tk + get("Cis") * s2 + get("Cic") * c2
    o = (
        p["Omega0"]
        + (get("OmegaDot") - (0 if tilted else we)) * tk
        - we * ((p["toe"] + 14 * (system != "C")) % WEEK)
    )
    x = r * (np.cos(u) * np.cos(o) - np.sin(u) * np.cos(i) * np.sin(o))
    y = r * (np.cos(u) * np.sin(o) + np.sin(u) * np.cos(i) * np.cos(o))
    z = r * np.sin(u) * np.sin(i)
    if tilted:
        g, b = np.radians(5), WE * tk
        y1, z = y * np.cos(g) - z * np.sin(g), y * np.sin(g) + z * np.cos(g)
        x, y = x * np.cos(b) + y1 * np.sin(b), -x * np.sin(b) + y1 * np.cos(b)
    tc = tk + p["toe"] - p.get("toc", p["toe"])
    clock = get("a0") + get("a1") * tc + get("a2") * tc**2
    return np.array([x, y, z]), clock - 2 * np.sqrt(mu * a0) * e * np.sin(big_e) / C**2


def local_axes(position):
    """Return the antenna's Earth-fixed position, and its east, north and up."""
    lat, lon, height = np.radians(position[0]), np.radians(position[1]), position[2]
    e2 = (2 - 1 / 298.257223563) / 298.257223563
    n = 6378137 / np.sqrt(1 - e2 * np.sin(lat) ** 2)
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    antenna = (n + height) * up - np.array([0, 0, e2 * n * np.sin(lat)])
    return antenna, np.array([east, np.cross(up, east), up])


def ionosphere_m(model, position, azimuth, elevation, sow):
    lat, lon = np.radians(position[:2])
    k = 6378 / (6378 + 375) * np.cos(elevation)
    psi = np.pi / 2 - elevation - np.arcsin(k)
    p = np.arcsin(np.sin(lat) * np.cos(psi) + np.cos(lat) * np.sin(psi) * np.cos(azimuth))
    pierce = lon + np.arcsin(np.sin(psi) * np.sin(azimuth) / np.cos(p))
    q = abs(p) / np.pi
    amplitude = np.maximum(0, sum(a * q**n for n, a in enumerate(model.coefficients[:4])))
    period = np.clip(sum(b * q**n for n, b in enumerate(model.coefficients[4:])), 72000, 172800)
    x = 2 * np.pi * ((sow + 43200 * pierce / np.pi) % 86400 - 50400) / period
    return C * (5e-9 + amplitude * np.where(abs(x) < np.pi / 2, np.cos(x), 0)) / np.sqrt(1 - k * k)


def gps_ionosphere_m(model, position, azimuth, elevation, sow):
    lat, lon, el = position[0] / 180, position[1] / 180, elevation / np.pi
    psi = 0.0137 / (el + 0.11) - 0.022
    p = np.clip(lat + psi * np.cos(azimuth), -0.416, 0.416)
    pierce = lon + psi * np.sin(azimuth) / np.cos(p * np.pi)
    q = p + 0.064 * np.cos((pierce - 1.617) * np.pi)
    amplitude = np.maximum(0, sum(a * q**n for n, a in enumerate(model.coefficients[:4])))
    period = np.maximum(72000, sum(b * q**n for n, b in enumerate(model.coefficients[4:])))
    x = 2 * np.pi * ((sow + 14 + 43200 * pierce) % 86400 - 50400) / period
    shape = np.where(abs(x) < 1.57, 1 - x**2 / 2 + x**4 / 24, 0)
    return C * (5e-9 + amplitude * shape) * (1 + 16 * (0.53 - el) ** 3)


def bdgim_m(model, position, azimuth, elevation, bdt_s):
    """Return the specification's delay, which tests/systems holds to its check table."""
    sight = Sight(*np.radians(position[:2]), azimuth, elevation)
    return model.specified_delay_m(sight, 0, bdt_s)


def troposphere_m(position, elevation):
    lat, h = np.radians(position[0]), position[2]
    pressure = 1013.25 * (1 - 2.2557e-5 * h) ** 5.2568
    t = 288.16 - 6.5e-3 * h
    e = 6.108 * 0.7 * np.exp((17.15 * t - 4684) / (t - 38.45))
    dry = 0.0022768 * pressure / (1 - 0.00266 * np.cos(2 * lat) - 0.00028 * h / 1e3)
    return (dry + 0.002277 * (1255 / t + 0.05) * e) / np.sin(elevation)


def group_delay_s(ephemeris, signal):
    ratio = (CARRIER["L1CA"] / CARRIER["L5"]) ** 2
    if signal in ("B1C", "B1A"):
        return round(ephemeris.TGD1 * 2**34) / 2**34
    if signal == "L5":
        return round(ratio * ephemeris.TGD * 2**35) / 2**35
    if signal == "E5a":
        return ratio * ephemeris.BGDa + ephemeris.BGDb - ephemeris.BGDa
    return vars(ephemeris).get({"L1CA": "TGD", "E1": "BGDb", "B1I": "TGD1"}.get(signal), 0)


def path(ephemeris, signal, position, sow, ionosphere=None, troposphere=False, moved=0):
    """Return code range, carrier range (metres), azimuth and elevation for arrival times.

    `moved` is the antenna's way from `position`, as [east north up, time].
    """
    antenna, axes = local_axes(position)
    flight, gps = np.zeros_like(sow), signal[0] == "L"
    for _ in range(5):
        (x, y, z), clock = satellite(
            vars(ephemeris), sow - flight, signal[0] == "B" and not 5 < ephemeris.prn < 59
        )
        a = WE * flight
        turned = np.array([x * np.cos(a) + y * np.sin(a), y * np.cos(a) - x * np.sin(a), z])
        sight = turned - antenna[:, None] - axes.T @ (moved + np.zeros((3, 1)))
        flight = np.linalg.norm(sight, axis=0) / C
    east, north, up = axes @ sight
    azimuth, elevation = np.arctan2(east, north), np.arcsin(up / (flight * C))
    neutral = C * (flight - clock + group_delay_s(ephemeris, signal))
    if troposphere:
        neutral = neutral + troposphere_m(position, elevation)
    model, valid_at = (gps_ionosphere_m, "L1CA") if gps else (ionosphere_m, "B1I")
    if ionosphere and ionosphere.name == "bdgim":
        week = round((ephemeris.toe - np.mean(sow)) / WEEK)
        model, valid_at, sow = bdgim_m, "B1C", sow + week * WEEK
    iono = model(ionosphere, position, azimuth, elevation, sow) if ionosphere else 0
    iono = iono * (CARRIER[valid_at] / CARRIER[signal]) ** 2
    return neutral + iono, neutral - iono, azimuth, elevation
