"""Scenarios with several outputs."""

HIGH, LOW = {"name": "high", "signals": "L1CA,E1,B1C"}, {"name": "low", "signals": "L5,E5a,B2a"}
TWO_BANDS = {
    "samp_rate": 12.5e6,
    "satellites": "G01,G10,E11,C23",
    "backend": "cpu",
    "outputs": [HIGH, LOW],
}
TWO_BANDS_TOML = """
samp_rate = 12.5e6
satellites = "G01,G10,E11,C23"

[[outputs]]
name = "high"
signals = "L1CA,E1,B1C"

[[outputs]]
name = "low"
signals = "L5,E5a,B2a"
"""
