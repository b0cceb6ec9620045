"""What every block shares: it outlives its last reference, and a fault in it ends the run."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from ..errors import describe
from .lifecycle import report_fault

WORK_DONE = -1
METADATA_TAG = "gnsslab_metadata"
# GNU Radio's names for the stream types.
STREAM_ITEMS = {"complex": np.complex64, "sc16": (np.int16, 2)}

# A flowgraph holds no reference to a Python block, and crashes if one is collected. Blocks free
# what is large when they stop.
_blocks: list["Block"] = []


class Block(gr.sync_block):
    """Subclasses implement `_begin`, `_process` and `_end`, and may raise in any of them."""

    def __init__(
        self, name: str, in_sig: Sequence[Any] | None, out_sig: Sequence[Any] | None
    ) -> None:
        gr.sync_block.__init__(self, name=name, in_sig=in_sig, out_sig=out_sig)
        self._name = name
        self._failed = False
        _blocks.append(self)

    def _begin(self) -> None:
        raise NotImplementedError

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        raise NotImplementedError

    def _end(self) -> None:
        raise NotImplementedError

    def start(self) -> bool:
        self._failed = False
        self._guarded(self._begin)
        return True

    def work(self, input_items: list[Any], output_items: list[Any]) -> int:
        count = None if self._failed else self._guarded(self._process, input_items, output_items)
        return WORK_DONE if count is None else count

    def stop(self) -> bool:
        self._guarded(self._end)
        return True

    def _guarded(self, step: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return step(*arguments)
        except BaseException as error:
            if not self._failed:
                self._failed = True
                report_fault(f"gnsslab {self._name}: {describe(error)}")
            return None

    def _publish(self, port: str, message: dict[str, Any]) -> None:
        self.message_port_pub(pmt.intern(port), pmt.to_pmt(message))

    def _has_listeners(self, port: str) -> bool:
        return not pmt.is_null(self.message_subscribers(pmt.intern(port)))
