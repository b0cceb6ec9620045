"""The recording source block."""

import weakref
from pathlib import Path
from typing import Any

import numpy as np

from ..core.settings import FileName, Flag, Setting, file, flag, takes
from ..io.playback import PlaybackSettings, hold_for_playing, open_recording
from .runtime.base import WORK_DONE, Block
from .runtime.real_time import buffer_samples


class SourceSettings(PlaybackSettings):
    path: Setting[FileName | None, Path] = file("recording", "The recording, or its samples' file.")
    repeat: Flag = flag(False, "Begin again at the end.")


class recording_source(Block):
    """Plays a SigMF recording, or raw samples that `format` describes, as complex samples.

    The first sample is tagged with the rate and centre frequency where they are known. They are
    also the attributes `samp_rate` and `center_freq`. Real samples come out with Q at zero.
    """

    @takes(SourceSettings)
    def __init__(self, settings: SourceSettings) -> None:
        given = {name: getattr(settings, name) for name in PlaybackSettings.described()}
        self._recording, self._repeat = open_recording(settings.path, **given), settings.repeat
        super().__init__("recording_source", None, [np.complex64])
        self.samp_rate, self.center_freq = self._recording.samp_rate, self._recording.center_freq
        self._sample = 0
        self._enlarge_output(buffer_samples(self.samp_rate or 20e6))
        self._hold()  # from now, as a sink may start before this block does

    def _hold(self) -> None:
        self._let_go = weakref.finalize(self, hold_for_playing(self._recording.path).close)

    def _begin(self) -> None:
        if not self._let_go.alive:
            self._hold()

    def _end(self) -> None:
        self._let_go()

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
