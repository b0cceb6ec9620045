"""A block that sees all the input there is, and says how much of it was used."""

from collections.abc import Sequence
from typing import Any

from gnuradio import gr

from .base import Block


class GeneralBlock(Block):
    """`_process` is called once every input has a new sample, and consumes as many as it returns.

    Each input begins with `past` samples that were consumed before.
    """

    def __init__(
        self, name: str, in_sig: Sequence[Any], out_sig: Sequence[Any] | None, past: int
    ) -> None:
        super().__init__(name, in_sig, out_sig)
        self._block_type = gr.GW_BLOCK_GENERAL
        self._wanted = [past + 1] * len(in_sig)
        self.set_history(past + 1)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return self._wanted

    def general_work(self, input_items: list[Any], output_items: list[Any]) -> int:
        count = self.work(input_items, output_items)
        self.consume_each(max(count, 0))
        return count
