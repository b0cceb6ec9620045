"""What all systems share: their descriptions, code generators, error coding and pulses."""
