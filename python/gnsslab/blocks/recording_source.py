"""The recording source block."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ..core.values import flag
from ..io.playback import open_recording
from .runtime.base import WORK_DONE, Block
from .runtime.real_time import buffer_samples

# By block, from when it is made until it stops: files that a recording sink must not replace.
being_played: dict[int, Path] = {}


class recording_source(Block):
    """Plays a SigMF recording, or raw samples that `format` describes, as complex samples.

    The first sample is tagged with the rate and centre frequency where they are known. They are
    also the attributes `samp_rate` and `center_freq`. Real samples come out with Q at zero.
    """

    def __init__(
        self,
        *,
        path: str | os.PathLike[str] = "recording",
        format: str | None = None,
        samp_rate: float | str | None = None,
        center_freq: float | str | None = None,
        conjugate: bool = False,
        repeat: bool = False,
    ) -> None:
        self._recording = open_recording(
            path, format=format, samp_rate=samp_rate, center_freq=center_freq, conjugate=conjugate
        )
        self._repeat = flag("repeat", repeat)
        super().__init__("recording_source", None, [np.complex64])
        self.samp_rate, self.center_freq = self._recording.samp_rate, self._recording.center_freq
        self._sample = 0
        self._enlarge_output(buffer_samples(self.samp_rate or 20e6))
        self._begin()

    def _begin(self) -> None:
        being_played[id(self)] = self._recording.path.resolve()

    def _end(self) -> None:
        being_played.pop(id(self), None)

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        total = self._recording.sample_count
        if self._sample == total and not self._repeat:
            return WORK_DONE
        if self._sample == 0:
            self._tag_next({"rx_rate": self.samp_rate, "rx_freq": self.center_freq})
        samples = self._recording.read(self._sample % total, len(outputs[0]))
        outputs[0][: len(samples)] = samples
        self._sample += len(samples)
        return len(samples)
