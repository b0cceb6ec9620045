"""Benchmarks. A case is a module whose STEPS each take `Options` and yield `Figure`s."""

USUAL_CASES = (
    "limits",
    "b1",
    "rdss",
    "dpd",
    "acquisition",
    "capacity",
    "scaling",
    "memory",
    "start",
)
CASES = (*USUAL_CASES, "chain", "study")
