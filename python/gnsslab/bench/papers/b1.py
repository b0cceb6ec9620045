"""The paper's B1 simulator, on random codes."""

from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ...compute import gpu
from ..figures import checked_db
from ..timing import device_seconds
from . import CHECK_STRIDE, block_count, kernel

# These mirror simulator.cu.
SATELLITE = np.dtype([("chip", "u8", 2), ("phase", "u4", 2), ("b1i_phase", "u4", 2)])
_CODE_CHIPS = (2046, 10230, 10230, 20460, 20460)
_SAMP_RATE, _TURN = 75e6, 2**32


class Problem:
    """Each method returns its time in seconds and its error in dB."""

    def __init__(self, channels: int, count: int) -> None:
        self.channels, self.count = channels, count
        generator = np.random.default_rng(1)
        satellites = np.zeros(channels, SATELLITE)
        doppler_hz = generator.uniform(-4e3, 4e3, channels)
        satellites["chip"][:, 0] = generator.integers(10230 * _TURN, size=channels)
        satellites["chip"][:, 1] = (1.023e6 + doppler_hz / 1540) / _SAMP_RATE * _TURN
        for name, hertz in (("phase", doppler_hz), ("b1i_phase", doppler_hz - 14.322e6)):
            satellites[name][:, 0] = generator.integers(_TURN, size=channels)
            satellites[name][:, 1] = hertz / _SAMP_RATE % 1 * _TURN
        codes = generator.choice(np.array([-1, 1], np.float32), (channels, sum(_CODE_CHIPS)))
        n = np.arange(count)[::-CHECK_STRIDE][::-1]
        self._checked = slice(int(n[0]), None, CHECK_STRIDE)
        self._expected = np.sum(
            [_signal(*one, n) for one in zip(satellites, codes, strict=True)], 0
        )
        self._inputs = (gpu.upload(satellites), np.int32(channels), gpu.to_device(codes))
        self._out = cupy.empty(count, np.complex64)

    def in_registers(self, threads: int, each: int) -> tuple[float, float]:
        return self._time("b1_in_registers", (threads,), each)

    def by_reduction(self, rows: int, each: int) -> tuple[float, float]:
        return self._time("b1_by_reduction", (32, rows), each)

    def active_warps(self, threads: int) -> int:
        """Return how many a multiprocessor holds, with blocks of that size."""
        function = kernel("simulator.cu", "b1_in_registers").kernel.ptr
        blocks = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(
            function, threads, self.channels * SATELLITE.itemsize
        )
        return int(blocks) * threads // 32

    def _time(self, name: str, block: tuple[int, ...], each: int) -> tuple[float, float]:
        launch, grid = kernel("simulator.cu", name), (block_count(self.count, block[0], each),)
        arguments = (*self._inputs, np.int32(self.count), np.int32(each), self._out)
        shared = self.channels * SATELLITE.itemsize
        self._out.data.memset_async(0, self._out.nbytes)
        seconds = device_seconds(lambda: launch(grid, block, arguments, shared_mem=shared), 5)
        return seconds, checked_db(self._out[self._checked].get(), self._expected)


def _signal(satellite: Any, codes: NDArray[Any], n: NDArray[Any]) -> NDArray[Any]:
    """Equation 4, in float64."""
    chips, cycles, b1i_cycles = (
        (int(start) + int(step) * n) / _TURN for start, step in satellite.tolist()
    )
    b1i, b1c_data, b1c_pilot, b1a_data, b1a_pilot = (
        code[(chips * speed).astype(int) % len(code)]
        for code, speed in zip(
            np.split(codes, np.cumsum(_CODE_CHIPS[:-1])), (2, 1, 1, 2, 2), strict=True
        )
    )
    boc = {m: 1 - 2 * (np.floor(2 * m * chips) % 2) for m in (1, 6, 14)}
    b1c = b1c_data * boc[1] / 2 + b1c_pilot * (boc[6] / 11**0.5 + 1j * boc[1] * (29 / 44) ** 0.5)
    b1a = (b1a_data + 1j * b1a_pilot) * boc[14] * np.exp(1j * np.pi / 4) / 2**0.5
    return np.asarray(
        (b1a + b1c) * np.exp(2j * np.pi * cycles) + b1i * np.exp(2j * np.pi * b1i_cycles)
    )
