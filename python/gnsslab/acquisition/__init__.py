"""Acquisition: samples in, the satellites that they hold out."""
