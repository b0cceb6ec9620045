"""The recording source block."""

import json
import weakref
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.settings import FileName, Flag, Setting, file, flag, takes
from ..io.outputs import hold_for_playing
from ..io.playback import PlaybackSettings, open_recording
from ..io.provenance import INPUTS_KEY, RDSS_KEY
from ..io.segments import Segment
from .runtime.base import METADATA_TAG, WORK_DONE, Block
from .runtime.messages import to_time
from .runtime.real_time import buffer_samples
from .runtime.time_line import GAP_TAG, SAMPLE_TAG

_LONGEST_HELD_LOOP = 1 << 18


class SourceSettings(PlaybackSettings):
    path: Setting[FileName | None, Path] = file("recording", "The recording, or its samples' file.")
    repeat: Flag = flag(False, "Begin again at the end.")


class recording_source(Block):
    """Plays a recording, or raw samples that `format` describes, as complex samples.

    The first sample, and the first after each gap or retune, is tagged with the rate, centre
    frequency and time where they are known. The first two are also the attributes `samp_rate` and
    `center_freq`. A recording of bursts also tags its burst format. Real samples come out with Q at
    zero.
    """

    @takes(SourceSettings)
    def __init__(self, settings: SourceSettings) -> None:
        given = {name: getattr(settings, name) for name in PlaybackSettings.described()}
        self._recording, self._repeat = open_recording(settings.path, **given), settings.repeat
        super().__init__("recording_source", None, [np.complex64])
        self.samp_rate, self.center_freq = self._recording.samp_rate, self._recording.center_freq
        self._sample = 0
        self._loop: NDArray[np.complex64] | None = None  # a short recording, many times over
        self._enlarge_output(buffer_samples(self.samp_rate or 20e6))
        self._hold()  # from now, as a sink may start before this block does

    def _hold(self) -> None:
        self._let_go = weakref.finalize(self, hold_for_playing(self._recording.stored.path).close)

    def _begin(self) -> None:
        if not self._let_go.alive:
            self._hold()

    def _end(self) -> None:
        self._let_go()
        self._loop = None

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        recording, out = self._recording, outputs[0]
        lap, sample = divmod(self._sample, recording.sample_count)
        if lap and not self._repeat:
            return WORK_DONE
        piece, has_gaps = recording.piece_at(sample), len(recording.segments) > 1
        if self.nitems_written(0) == 0 or (has_gaps and sample == piece.start):
            self._tag_place(piece.segments[0], lap, sample)
        if self.nitems_written(0) == 0 and RDSS_KEY in (fields := recording.fields):
            own = {key: fields[key] for key in (RDSS_KEY, INPUTS_KEY) if key in fields}
            self._tag_next({METADATA_TAG: json.dumps({"global": own, "capture": {}})})
        if self._repeat and not has_gaps and recording.sample_count <= _LONGEST_HELD_LOOP:
            samples = self._looped(sample, len(out))
        else:
            samples = piece.read(sample - piece.start, len(out))
        out[: len(samples)] = samples
        self._sample += len(samples)
        return len(samples)

    def _looped(self, sample: int, count: int) -> NDArray[np.complex64]:
        if self._loop is None or len(self._loop) < sample + count:
            once = self._recording.read(0, self._recording.sample_count)
            self._loop = np.tile(once, count // len(once) + 2)
        return self._loop[sample : sample + count]

    def _tag_place(self, segment: Segment, lap: int, sample: int) -> None:
        """Each lap follows the last with no gap."""
        recording = self._recording
        length = recording.segments[-1].position_of(recording.sample_count) - recording.position
        position = segment.position_of(sample) + lap * length
        tags: dict[str, Any] = {"rx_rate": self.samp_rate, "rx_freq": segment.center_freq}
        if self.samp_rate and (segment.radio_time_s is not None or len(recording.segments) > 1):
            rate = Fraction(self.samp_rate)
            start_s = (
                segment.position / rate if segment.radio_time_s is None else segment.radio_time_s
            )
            tags["rx_time"] = to_time(start_s + (position - segment.position) / rate)
        if segment.follows_unknown_gap and sample == segment.start:
            tags[GAP_TAG] = True
        self._tag_next(tags | {SAMPLE_TAG: position})
