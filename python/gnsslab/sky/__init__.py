"""Time scales, orbits and the atmosphere: what delays each signal."""
