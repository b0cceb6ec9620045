"""Judges recordings."""
