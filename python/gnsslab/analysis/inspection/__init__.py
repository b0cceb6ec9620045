"""Says what is wrong with a capture, from its samples alone."""
