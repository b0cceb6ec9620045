"""The recording sink block."""

import json
import os
from typing import Any

import pmt

from ..core import values
from ..core.errors import log
from ..core.settings import (
    Choice,
    FileName,
    OptionalNumber,
    Setting,
    Settings,
    choice,
    number,
    takes,
)
from ..io.formats import FORMATS, convert, count_clipped
from ..io.playback import refuse_if_played
from ..io.recording import RecordingWriter
from .runtime.base import METADATA_TAG, SAMPLE_TAG, STREAM_ITEMS, Block

_FROM_TAGS = "from the first sample's tags"


def _name(name: str, value: Any) -> str:
    values.path(name, value)
    return os.fspath(value)  # a Path would hide a trailing slash


class SinkSettings(Settings):
    path: Setting[FileName | None, str] = Setting(
        "recording", "The files' name, less their endings.", _name
    )
    format: Choice = choice("cf32", "How the samples are stored.", FORMATS)
    input_type: Choice = choice("complex", "The stream's type.", STREAM_ITEMS)
    samp_rate: OptionalNumber = number(None, "Sample rate.", "Hz", 1, unset=_FROM_TAGS)
    center_freq: OptionalNumber = number(
        None, "The radio frequency at 0 Hz.", "Hz", 0, unset=_FROM_TAGS
    )


class recording_sink(Block):
    """Writes PATH.sigmf-data and PATH.sigmf-meta and, from the `truth` port, PATH.truth.csv.

    Input: `complex` or `sc16`, stored as `format` (cf32, ci16 or ci8). Left out, `samp_rate` and
    `center_freq` are taken from the first sample's tags, which `b1_source` and UHD sources set.
    """

    @takes(SinkSettings)
    def __init__(self, settings: SinkSettings) -> None:
        self._writer = RecordingWriter(settings.path, FORMATS[settings.format])
        self._given = {"rx_rate": settings.samp_rate, "rx_freq": settings.center_freq}
        self._describe({})
        super().__init__("recording_sink", [STREAM_ITEMS[settings.input_type]], None)
        self._clipped = 0
        self._enlarge_input()
        self._listen("truth", self._add_truth)

    def _begin(self) -> None:
        refuse_if_played(self._writer.data_path)
        self._writer.open()

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        samples = inputs[0]
        if self._writer.samples_written == 0:
            self._describe(self._first_tags(*self._given, METADATA_TAG))
            self._writer.write_metadata()
            if "core:sample_rate" not in self._writer.global_fields:
                log.warning(
                    "'%s' has no sample rate: the stream has no rx_rate tag, so set samp_rate",
                    self._writer.meta_path,
                )
        elif self.nitems_read(0) == 0:
            self._note_restart()
        self._clipped += count_clipped(samples)
        self._writer.write(convert(samples, self._writer.format))
        return len(samples)

    def _note_restart(self) -> None:
        """GNU Radio drops what was in its buffers when a flowgraph stops or is locked."""
        if lost := self._writer.resume_at(self._first_tags(SAMPLE_TAG).get(SAMPLE_TAG, 0)):
            log.warning(
                "the restart lost %d samples, so '%s' begins a new capture",
                lost,
                self._writer.data_path,
            )

    def _end(self) -> None:
        self._writer.global_fields["gnsslab:clipped_samples"] = self._clipped
        self._writer.close()
        if self._clipped and self._writer.format is not FORMATS["cf32"]:
            log.warning("%d samples are clipped in '%s'", self._clipped, self._writer.data_path)

    def _describe(self, tags: dict[str, Any]) -> None:
        writer = self._writer
        if METADATA_TAG in tags:
            writer.describe(json.loads(tags[METADATA_TAG]))
        for tag, fields, key in (
            ("rx_rate", writer.global_fields, "core:sample_rate"),
            ("rx_freq", writer.capture_fields, "core:frequency"),
        ):
            value = tags.get(tag) if self._given[tag] is None else self._given[tag]
            if value is not None:
                fields[key] = value

    def _add_truth(self, message: Any) -> None:
        try:
            self._writer.add_truth(pmt.to_python(message)["signals"])
        except (IndexError, KeyError, TypeError, ValueError):
            log.warning("recording_sink skipped a message on `truth` that is no truth epoch")
