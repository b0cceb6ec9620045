"""Orbits, the atmosphere and motion: what delays each signal. No system is named here."""
