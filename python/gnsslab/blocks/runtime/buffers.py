"""Views of the scheduler's buffers.

GNU Radio's own Python layer makes a new class for every view, which costs more than all the rest
of a call, and leaves the collector work.
"""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Port:
    def __init__(self, item: DTypeLike) -> None:
        dtype = np.dtype(item)
        self._item_shape = dtype.shape
        self._interface: dict[str, Any] = {"typestr": dtype.base.str, "version": 3}
        self._memory = SimpleNamespace(__array_interface__=self._interface)

    def view(self, capsule: Any, count: int) -> NDArray[Any]:
        self._interface["data"] = _address_in(capsule, None), False
        self._interface["shape"] = count, *self._item_shape
        return np.asarray(self._memory)
