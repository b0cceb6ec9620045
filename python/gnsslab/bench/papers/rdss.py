"""The paper's RDSS simulator, on random codes and symbols."""

import cupy
import numpy as np

from ...compute import gpu
from ..figures import checked_db
from ..timing import device_seconds
from . import CHECK_STRIDE, block_count, kernel

# These mirror simulator.cu.
BURST = np.dtype([("chip_step", "u8"), ("phase", "u4"), ("phase_step", "u4"), ("offset", "i8")])
_CODE_CHIPS, _SYMBOL_CHIPS, _SYMBOLS = 32767, 255, 8192
_CHIP_STEP, _TURN = 4.08e6 / 25e6, 2**32


class Problem:
    """Bursts of `count` samples each, which overlap by nine tenths or more."""

    def __init__(self, burst_count: int, count: int) -> None:
        self._burst_count, self._count = burst_count, count
        generator = np.random.default_rng(1)
        bursts = np.zeros(burst_count, BURST)
        bursts["chip_step"] = round(_CHIP_STEP * _TURN)
        bursts["phase"] = generator.integers(_TURN, size=burst_count)
        bursts["phase_step"] = (np.arange(burst_count) % 3 - 1) * _CHIP_STEP % 1 * _TURN
        bursts["offset"] = generator.integers(count // 10, size=burst_count)
        signs = np.array([-1, 1], np.float32)
        levels = generator.choice(signs, (burst_count, _CODE_CHIPS + _SYMBOLS))
        self._inputs = (gpu.upload(bursts), gpu.to_device(levels), np.int32(count))
        self._out = cupy.empty(count + count // 10, np.complex64)

        checked = np.arange(0, len(self._out), CHECK_STRIDE)
        self._expected = np.zeros(len(checked), complex)
        for (chip_step, phase, phase_step, offset), own in zip(
            bursts.tolist(), levels, strict=True
        ):
            inside = (offset <= checked) & (checked < offset + count)
            n = checked[inside] - offset
            chip = chip_step * n // _TURN
            level = own[chip % _CODE_CHIPS] * own[_CODE_CHIPS + chip // _SYMBOL_CHIPS]
            turns = (phase + phase_step * n) % _TURN / _TURN
            self._expected[inside] += level * np.exp(2j * np.pi * turns)

    def with_atomics(self, threads: int, each: int) -> tuple[float, float]:
        """Return the time in seconds, with that to clear the sum, and the error in dB."""
        add = kernel("simulator.cu", "rdss_with_atomics")
        grid = (block_count(self._count, threads, each), self._burst_count)

        def launch() -> None:
            self._out.data.memset_async(0, self._out.nbytes)
            add(grid, (threads,), (*self._inputs, np.int32(each), self._out))

        seconds = device_seconds(launch, 3)
        return seconds, checked_db(self._out[::CHECK_STRIDE].get(), self._expected)
