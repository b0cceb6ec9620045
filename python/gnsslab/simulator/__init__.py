"""The B1 simulator: a scenario in, samples and their truth out."""
