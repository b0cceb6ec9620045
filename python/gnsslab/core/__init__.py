"""Errors, value checks, settings and time scales: what every other package builds on."""
