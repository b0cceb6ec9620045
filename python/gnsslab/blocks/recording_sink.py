"""The recording sink block."""

import json
import os
from typing import Any

import pmt

from ..core.errors import InputError, log
from ..core.values import choice, optional_number
from ..io.formats import FORMATS, convert, count_clipped
from ..io.recording import RecordingWriter
from .recording_source import being_played
from .runtime.base import METADATA_TAG, SAMPLE_TAG, STREAM_ITEMS, Block
from .runtime.lifecycle import writing


class recording_sink(Block):
    """Writes PATH.sigmf-data and PATH.sigmf-meta and, from the `truth` port, PATH.truth.csv.

    Input: `complex` or `sc16`, stored as `format` (cf32, ci16 or ci8). Left out, `samp_rate` and
    `center_freq` are taken from the first sample's tags, which `b1_source` and UHD sources set.
    """

    def __init__(
        self,
        *,
        path: str | os.PathLike[str] = "recording",
        format: str = "cf32",
        input_type: str = "complex",
        samp_rate: float | str | None = None,
        center_freq: float | str | None = None,
    ) -> None:
        item = STREAM_ITEMS[choice("input_type", input_type, STREAM_ITEMS)]
        self._writer = RecordingWriter(path, FORMATS[choice("format", format, FORMATS)])
        self._given = {
            "rx_rate": optional_number("samp_rate", samp_rate, 1),
            "rx_freq": optional_number("center_freq", center_freq, 0),
        }
        self._describe({})
        super().__init__("recording_sink", [item], None)
        self._clipped = 0
        self._enlarge_input()
        self._listen("truth", self._add_truth)

    def _begin(self) -> None:
        if self._writer.data_path.resolve() in being_played.values():
            raise InputError(
                f"'{self._writer.data_path}' is being played; record under another name"
            )
        writing.add(id(self))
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
        try:
            self._writer.close()
        finally:
            writing.discard(id(self))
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
