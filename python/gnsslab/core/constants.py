"""Physical constants. Each system fits its orbits with values of its own."""

LIGHT_M_S = 299_792_458.0
EARTH_MU = 3.986004418e14
EARTH_RAD_S = 7.2921150e-5
