"""Ranging codes, modulations and band-limited pulses."""
