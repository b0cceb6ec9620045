"""Joins short chips in threes, so that a third as many pulses reach each sample.

Three chips with one shape make one of four shapes with a sign, which the kernels take as they are.
"""

from dataclasses import replace

import numpy as np

from .plan import RenderPlan, Spreading, Waveforms

_SIGNS = np.array([[1, 1, 1], [1, -1, 1], [1, 1, -1], [1, -1, -1]])  # by a chip byte's shape
_SHORT_CHIP_SAMPLES = 24  # longer ones gain nothing, and their tables outgrow the cache


class Triples:
    def __init__(self, waveforms: Waveforms) -> None:
        self._joined = np.array([_can_join(one) for one in waveforms.spreadings])
        self.waveforms = waveforms
        self._last: tuple[RenderPlan, RenderPlan] | None = None
        if not self._joined.any():
            return
        # A code may start anywhere, so there is a row for each remainder of its start.
        self._first_row, self._row_length = len(waveforms.codes), len(waveforms.codes) // 3 + 1
        bits = np.resize(waveforms.codes, 3 * self._row_length + 2) & 1
        triples = bits[:-2] | (bits[:-2] ^ bits[1:-1]) << 1 | (bits[:-2] ^ bits[2:]) << 2
        self.waveforms = replace(
            waveforms,
            spreadings=[_join(one) if _can_join(one) else one for one in waveforms.spreadings],
            codes=np.concatenate([waveforms.codes, triples.reshape(-1, 3).T.ravel()]),
        )

    def of(self, plan: RenderPlan) -> RenderPlan:
        if not self._joined.any():
            return plan
        if self._last is None or self._last[0] is not plan:
            channels = plan.channels.copy()
            joined = self._joined[channels["pulse"]]
            column, row = np.divmod(channels["code_start"][joined], 3)
            channels["code_start"][joined] = self._first_row + row * self._row_length + column
            channels["code_chips"][joined] /= 3
            self._last = (plan, replace(plan, channels=channels))
        return self._last[1]


def _can_join(spreading: Spreading) -> bool:
    pulse, code_length, symbol_chips = spreading
    is_whole = code_length % 3 == symbol_chips % 3 == 0
    return is_whole and len(pulse.shapes) == 1 and pulse.chip_samples < _SHORT_CHIP_SAMPLES


def _join(spreading: Spreading) -> Spreading:
    pulse, code_length, symbol_chips = spreading
    return Spreading(pulse.in_rows(_SIGNS), code_length // 3, symbol_chips // 3)
