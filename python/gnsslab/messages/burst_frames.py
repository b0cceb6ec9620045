"""A burst's symbols: sync head, then length, payload and CRC under a convolutional code."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..signals.codes import Bits
from .layouts import to_bits


def _to_int(bits: Bits) -> int:
    return int.from_bytes(np.packbits(bits).tobytes(), "big") >> (-len(bits) % 8)


@dataclass(frozen=True)
class Crc:
    bits: int  # 0, or 8 and more
    polynomial: int
    initial: int

    def _shift_in(self, register: int, value: int, count: int) -> int:
        for position in reversed(range(count)):
            feedback = (register >> (self.bits - 1) ^ value >> position) & 1
            register = (register << 1) % (1 << self.bits) ^ self.polynomial * feedback
        return register

    @cached_property
    def _table(self) -> list[int]:
        return [self._shift_in(0, byte, 8) for byte in range(256)]

    def of(self, header: int, header_bits: int, payload: bytes) -> int:
        if not self.bits:
            return 0
        register = self._shift_in(self.initial, header, header_bits)
        table, shift, mask = self._table, self.bits - 8, (1 << self.bits) - 1
        for byte in payload:
            register = register << 8 & mask ^ table[register >> shift ^ byte]
        return register


@dataclass(frozen=True)
class ConvolutionalCode:
    memory: int
    polynomials: tuple[int, ...]

    def encode(self, bits: Bits) -> Bits:
        """Start from the zero state. The caller adds the tail."""
        history = np.concatenate([np.zeros(self.memory, np.uint8), bits])
        outputs = np.zeros((len(self.polynomials), len(bits)), np.uint8)
        for output, polynomial in zip(outputs, self.polynomials, strict=True):
            for tap in range(self.memory + 1):
                if polynomial >> tap & 1:
                    output ^= history[tap : tap + len(bits)]
        return outputs.T.ravel()

    def decode(self, levels: NDArray[Any], terminated: bool) -> Bits:
        """Return the likeliest bits for soft levels, by Viterbi's algorithm."""
        steps = levels.reshape(-1, len(self.polynomials))
        # A branch is the register's content: the newest bit on top, the old state below it.
        branches = range(2 << self.memory)
        signs = [[1 - 2 * ((b & p).bit_count() % 2) for b in branches] for p in self.polynomials]
        gains = (steps @ np.array(signs, np.float32)).reshape(len(steps), 2, -1)
        scores = np.where(np.arange(1 << self.memory), -np.inf, 0)
        choices = np.empty((len(steps), len(scores)), bool)
        for step, gain in enumerate(gains):
            even, odd = (scores + gain).reshape(-1, 2).T
            choices[step], scores = odd > even, np.maximum(even, odd)

        state, bits = 0 if terminated else int(scores.argmax()), np.empty(len(steps), np.uint8)
        for step in reversed(range(len(steps))):
            branch = 2 * state + int(choices[step, state])
            bits[step], state = branch >> self.memory, branch % len(scores)
        return bits


@dataclass(frozen=True, eq=False)
class BurstFormat:
    chip_rate_hz: float
    symbol_chips: int
    subcarrier_spacing_hz: float
    fewest_symbols: int
    most_symbols: int
    sync: Bits
    length_bits: int
    codes: Bits  # [code, chip]
    coding: ConvolutionalCode
    crc: Crc

    @property
    def symbol_s(self) -> float:
        return self.symbol_chips / self.chip_rate_hz

    def _frame_bits(self, payload_bytes: int) -> int:
        return self.length_bits + 8 * payload_bytes + self.crc.bits + self.coding.memory

    def symbol_count(self, payload_bytes: int) -> int:
        rate = len(self.coding.polynomials)
        padded = math.ceil((self.fewest_symbols - len(self.sync)) / rate)
        return len(self.sync) + rate * max(self._frame_bits(payload_bytes), padded)

    @cached_property
    def most_payload_bytes(self) -> int:
        room = (self.most_symbols - len(self.sync)) // len(self.coding.polynomials)
        return min((room - self._frame_bits(0)) // 8, (1 << self.length_bits) - 1)

    @property
    def header_symbols(self) -> int:
        """Return enough symbols to read the length with confidence."""
        return len(self.sync) + len(self.coding.polynomials) * (
            self.length_bits + 6 * self.coding.memory
        )

    def encode(self, payload: bytes) -> Bits:
        size = len(payload)
        frame = (size << 8 * size | int.from_bytes(payload, "big")) << self.crc.bits
        frame |= self.crc.of(size, self.length_bits, payload)
        count = (self.symbol_count(size) - len(self.sync)) // len(self.coding.polynomials)
        zeros = count - self._frame_bits(size) + self.coding.memory
        return np.concatenate([self.sync, self.coding.encode(to_bits(frame << zeros, count))])

    def decode_length(self, levels: NDArray[Any]) -> int | None:
        """Return the payload's length from a burst's first levels, or None if no burst has it."""
        bits = self.coding.decode(levels[len(self.sync) : self.header_symbols], terminated=False)
        size = _to_int(bits[: self.length_bits])
        return size if 1 <= size <= self.most_payload_bytes else None

    def decode(self, levels: NDArray[Any], size: int) -> tuple[bytes, bool]:
        """Return the payload of that length, and whether its CRC holds."""
        coded = levels[len(self.sync) :][: self._frame_bits(size) * len(self.coding.polynomials)]
        bits = self.coding.decode(coded, terminated=True)[self.length_bits :]
        payload = np.packbits(bits[: 8 * size]).tobytes()
        sent_crc = _to_int(bits[8 * size :][: self.crc.bits])
        return payload, sent_crc == self.crc.of(size, self.length_bits, payload)
