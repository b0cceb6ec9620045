"""Walks through samples along one signal's code and carrier, in cells of a millisecond."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.constants import LIGHT_M_S
from .replica import MARGIN, PHASES, Complexes, Replica
from .truth import RecordedRun, Row

CELL_S = 1e-3
_LONGEST_RUN = 32_768
_READ_SAMPLES = 1 << 19


class Course(NamedTuple):
    """How far a signal's two delays have grown since the epoch, at times after it."""

    carrier_cycles: Callable[[Floats], Floats]
    divergence_m_s: float  # of the code from the carrier


class Sweep:
    """Whole code periods after an epoch.

    Each cell is cut into runs over which the code slips by under a table's step, so that a run
    is a plain slice of one row.
    """

    def __init__(
        self, run: RecordedRun, replica: Replica, row: Row, first_sample: int, course: Course
    ) -> None:
        self._run, self._replica, self._course = run, replica, course
        self._first_sample, signal = first_sample, replica.signal
        self._metres = LIGHT_M_S / signal.carrier_hz
        time_s = run.time_of(row)
        sent_s = run.start + time_s - Fraction(row.pseudorange_m) / Fraction(LIGHT_M_S)
        self.period_cells = round(signal.period_s / CELL_S)
        self.first_cell = math.ceil(sent_s * 1000 / self.period_cells) * self.period_cells
        self._lead_s = float(Fraction(self.first_cell, 1000) - sent_s)
        offset_hz = signal.carrier_hz - Fraction(run.center_freq)
        self._offset_hz = float(offset_hz)
        self._first_cycles = float((offset_hz * time_s - Fraction(row.carrier_cycles)) % 1)

    def _delay_s(self, after_s: Floats) -> Floats:
        cycles, divergence_m_s = self._course
        return (cycles(after_s) * self._metres + divergence_m_s * after_s) / LIGHT_M_S

    def arrival_s(self, cells: Floats) -> Floats:
        """Return when, after the epoch, that many cells have come."""
        after_s = sent_s = self._lead_s + cells * CELL_S
        for _ in range(3):
            after_s = sent_s + self._delay_s(after_s)
        return after_s

    def cells_within(self, length_s: float) -> int:
        ends_s = self.arrival_s(
            np.arange(1, length_s / self._replica.signal.period_s + 1.0) * self.period_cells
        )
        usable_s = length_s - 2 / self._run.samp_rate
        return int(np.count_nonzero(ends_s < usable_s)) * self.period_cells

    def prompts(self, cells: int, conjugate: bool = False) -> Complexes:
        """Return [component, cell]: the amplitude of each, with its symbol and phase error."""
        tables = self._replica.tables
        sums = np.zeros((len(tables), cells), complex)
        for cell, place, mixed, turn, _ in self._runs(cells, conjugate):
            for n, table in enumerate(tables):
                sums[n, cell] += turn * complex(np.vdot(table[place], mixed))
        sums /= CELL_S * self._run.samp_rate
        return sums

    def fold(self, signs: Floats, piles: NDArray[np.int64]) -> tuple[list[Complexes], float]:
        """Add up the periods, each cell with its sign and on its pile.

        Return each pile's harmonics, and the mean delay that rounding to table steps has added.
        """
        tables = np.zeros((piles.max() + 1, *self._replica.table_shape), np.complex64)
        rounding = samples = 0.0
        for cell, place, mixed, turn, late in self._runs(len(signs), False):
            mixed *= np.complex64(turn * signs[cell])
            tables[piles[cell]][place] += mixed
            rounding, samples = rounding + late * len(mixed), samples + len(mixed)
        rate = self._run.samp_rate
        spectra = [self._replica.harmonics_of(table) / (CELL_S * rate) for table in tables]
        return spectra, rounding / samples / rate

    def _runs(
        self, cells: int, conjugate: bool
    ) -> Iterator[tuple[int, tuple[int, slice], Complexes, complex, float]]:
        """Yield cell, place in a table, samples with the carrier's frequency taken off, the turn
        that takes its phase off, and the samples by which the place is late."""
        rate, cycles = self._run.samp_rate, self._course.carrier_cycles
        slip = np.abs(np.diff(self.arrival_s(np.arange(cells + 1.0))) - CELL_S).max() * rate
        parts = math.ceil(max(min(slip * PHASES, 200), CELL_S * rate / _LONGEST_RUN, 1))
        edges = np.ceil(self.arrival_s(np.arange(cells * parts + 1) / parts) * rate).astype(int)
        counts, cell = np.diff(edges), np.arange(cells * parts) // parts
        half = (counts - 1) / 2
        middle_s = (edges[:-1] + half) / rate

        period_began_s = self._lead_s + (cell - cell % self.period_cells) * CELL_S
        exact = (middle_s - self._delay_s(middle_s) - period_began_s) * rate - half + MARGIN
        steps = np.rint(exact * PHASES).astype(int)
        hz = self._offset_hz - (cycles(middle_s + 5e-5) - cycles(middle_s - 5e-5)) / 1e-4
        phase = self._first_cycles + self._offset_hz * middle_s - cycles(middle_s)
        columns = cell, edges[:-1], counts, steps, hz, phase, steps / PHASES - exact

        tone_hz, held_first = math.inf, 0
        held = tone = np.zeros(0, np.complex64)
        for n, first, count, step, run_hz, run_phase, late in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            if first + count > held_first + len(held):
                wanted = min(max(_READ_SAMPLES, count), edges[-1] - first)
                held_first, held = first, self._read(first, wanted, conjugate)
            if abs(run_hz - tone_hz) * count > 0.002 * rate:
                tone_hz = run_hz
                tone = np.exp(-2j * np.pi * tone_hz / rate * np.arange(counts.max()))
                tone = tone.astype(np.complex64)
            mixed = held[first - held_first : first - held_first + count] * tone[:count]
            angle = math.tau * (run_phase - tone_hz * (count - 1) / 2 / rate)
            index, row = divmod(step, PHASES)
            turn = complex(math.cos(angle), -math.sin(angle))
            yield n, (row, slice(index, index + count)), mixed, turn, late

    def _read(self, first: int, count: int, conjugate: bool) -> NDArray[np.complex64]:
        samples = self._run.recording.read(self._first_sample + first, count)
        return samples.conj() if conjugate else samples
