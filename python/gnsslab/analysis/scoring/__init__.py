"""Scores a receiver's own output against the truth of the run that it was given."""
