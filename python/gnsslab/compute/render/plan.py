"""What an engine hands to a back end, and what a back end does with it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Bits
from ...signals.pulses import BandLimitedPulse

# Mirrors Channel in channel.h.
CHANNEL = np.dtype(
    [
        ("first_sample", "i8"),
        ("end_sample", "i8"),
        ("code_chips", "f8", 4),
        ("carrier_cycles", "f8", 4),
        ("amplitude", "f4"),
        ("pulse", "i4"),
        ("code_start", "i4"),
        ("overlay_start", "i4"),
        ("growth", "f8"),
    ]
)
# Kernels read this many chips, at most, beyond either end of a segment.
MARGIN_CHIPS = 64


def chip_shapes(components: Sequence[NDArray[np.complex128]]) -> NDArray[np.complex128]:
    """Return the shapes of a chip: two components either agree in sign or differ."""
    if len(components) == 1:
        return np.array(components)
    return np.array([components[0] + components[1], components[0] - components[1]])


def chip_bytes(bits: Bits) -> Bits:
    """Pack [component, chip] logic values as kernels read them: a sign bit and a shape bit."""
    return bits[0] | (bits[0] ^ bits[-1]) << 1


class Spreading(NamedTuple):
    pulse: BandLimitedPulse
    code_length: int
    symbol_chips: int


@dataclass(frozen=True)
class Waveforms:
    """What stays the same through a run."""

    spreadings: Sequence[Spreading]
    codes: Bits
    noise_rms: float
    seed: int


@dataclass(frozen=True, eq=False)
class RenderPlan:
    """The channels over a row of equal segments, each a whole number of tiles."""

    first_sample: int
    segment_samples: int
    channels: NDArray[Any]  # CHANNEL [segment, channel]
    overlays: Bits


class Renderer(ABC):
    """Turns plans into samples. One thread uses it at a time."""

    @abstractmethod
    def render(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> int:
        """Fill `out` from sample `first` on, and return how many lay beyond full scale."""

    def start(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> bool:
        """Begin to fill `out` in the background, if this back end can, and tell whether it has.

        A later `render` from `first` must be given the same memory, which stays in use until then
        or until `finish`. If the plan is another by then, the work is done again.
        """
        return False

    def finish(self) -> None:  # noqa: B027
        """Wait for what was started, and forget it."""

    def warm_up(self, plan: RenderPlan, first: int) -> None:
        self.render(plan, first, np.empty(1, np.complex64))
