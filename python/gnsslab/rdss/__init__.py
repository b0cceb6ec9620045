"""RDSS-style bursts: their source, traffic and a reference receiver."""
