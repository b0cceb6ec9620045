"""Measures a recording against its truth file, without the simulator or its kernels."""
