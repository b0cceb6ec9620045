"""The recording sink block."""

import os
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping
from typing import Any

import pmt

from ..core import values
from ..core.errors import InputError, log
from ..core.settings import (
    Choice,
    FileName,
    Flag,
    OptionalNumber,
    Setting,
    Settings,
    choice,
    flag,
    number,
    takes,
)
from ..io.formats import FORMATS, convert, count_clipped
from ..io.recording import SCENARIO_KEY, RecordingWriter, truth_line
from ..io.segments import Segment
from ..simulator.exports import export_past_run, export_paths
from ..simulator.past_run import PastRun
from ..simulator.settings import ExportList, export_list
from .runtime.base import (
    ANNOTATION_TAG,
    LIVE_INPUT_TAG,
    METADATA_TAG,
    STREAM_ITEMS,
    TRUTH_TAG,
    Block,
)
from .runtime.messages import from_json

_FROM_TAGS = "from the stream's tags"
_MOST_WARNINGS = 5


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
    keep_samples: Flag = flag(True, "Store the samples. Without them, the rest is still written.")
    export: ExportList = export_list()

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any]) -> "SinkSettings":
        if given.get("path") == "":
            raise InputError("the recording '' has no name; give one, as in out/sky")
        return super().from_keywords(given)


class recording_sink(Block):
    """Writes PATH.sigmf-data and PATH.sigmf-meta and, behind a `b1_source`, PATH.truth.csv.

    Input: `complex` or `sc16`, stored as `format` (cf32, ci16 or ci8). Each gap and retune begins
    a new capture. The truth comes in the stream's tags; the `truth` port is for a stream that has
    lost those, such as one that has been through a radio. Exports are written when the run ends.
    """

    @takes(SinkSettings)
    def __init__(self, settings: SinkSettings) -> None:
        self._keeps_samples, self._exports = settings.keep_samples, settings.export
        self._writer = RecordingWriter(
            settings.path, FORMATS[settings.format], keeps_samples=settings.keep_samples
        )
        export_paths(self._exports, self._writer.name)
        super().__init__("recording_sink", [STREAM_ITEMS[settings.input_type]], None)
        self._line = self._follow(settings.samp_rate, settings.center_freq)
        if settings.samp_rate:
            self._writer.global_fields["core:sample_rate"] = settings.samp_rate
        self._clipped = self._breaks = 0
        self._is_centred, self._has_tagged_truth = settings.center_freq is not None, False
        self._sent_epochs: deque[list[dict[str, Any]]] = deque()  # by way of the port
        self._start_s: float | None = None  # the truth's time at position 0
        self._enlarge_input()
        self._listen("truth", self._take_epoch)

    def _begin(self) -> None:
        self._writer.claim()

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        writer, span = self._writer, self._line.span(len(inputs[0]))
        described = [metadata for _, metadata in self._tags(METADATA_TAG, span.length)]
        scenarios = [*filter(None, (one["global"].get(SCENARIO_KEY) for one in described))]
        if any(one != scenarios[0] for one in scenarios[1:]):
            self._warn_once(
                f"'{writer.data_path}' sums several GNSS streams; its truth file has them all, but "
                "its metadata only one, by which verify, score and the exports go"
            )
        for metadata in described:
            metadata["global"]["core:sample_rate"] = self._line.samp_rate  # it may be resampled
            writer.describe(metadata)
        for _, news in self._tags(LIVE_INPUT_TAG, span.length):
            writer.add_live_input(*news)
        if span.begins:
            self._begin_segment(span.segment)
        if not writer.is_open:
            if self._line.has_two_frequencies and not self._is_centred:
                raise InputError("the stream sums two centre frequencies; give center_freq")
            if self._exports and SCENARIO_KEY not in writer.global_fields:
                raise InputError("export needs a GNSS source's tags; connect this sink behind one")
            writer.open()
        self._add_truth(span.length, span.position)
        self._add_annotations(span.length)
        samples = inputs[0][: span.length]
        self._clipped += count_clipped(samples)
        writer.write(convert(samples, writer.format) if self._keeps_samples else samples)
        return span.length

    def _tags(self, key: str, count: int) -> list[tuple[int, Any]]:
        """Return the values tagged on the next samples, each with its index in the recording."""
        read = self.nitems_read(0)
        tags = self.get_tags_in_range(0, read, read + count, pmt.intern(key))
        first = self._writer.samples_written - read
        return [(first + tag.offset, from_json(tag.value)) for tag in tags]

    def _begin_segment(self, segment: Segment) -> None:
        writer, last = self._writer, self._writer.segments[-1]
        rate = self._line.samp_rate
        if segment.start and rate != writer.global_fields["core:sample_rate"]:
            raise InputError(
                f"the stream's rate changes to {rate:.10g}, and a recording has only one; "
                f"'{writer.data_path}' holds what came before"
            )
        writer.global_fields["core:sample_rate"] = rate
        writer.begin_segment(segment)
        lost = segment.position - last.position_of(segment.start)
        if segment.follows_unknown_gap:
            event = "has a gap of unknown length"
        elif lost:
            event = f"lost {lost:,} samples"
        else:
            event = "is retuned" * (segment.start > 0)
        if event and not segment.is_transmission:
            self._breaks += 1
            if self._breaks <= _MOST_WARNINGS:
                where = f"sample {segment.start:,} of '{writer.data_path}'"
                log.warning("the stream %s at %s, which begins a new capture", event, where)

    def _add_truth(self, count: int, position: int) -> None:
        for sample, rows in self._tags(TRUTH_TAG, count):
            self._has_tagged_truth = True
            self._writer.add_truth(row | {"sample": sample} for row in rows)
        self._add_sent_epochs(position + count)

    def _add_sent_epochs(self, end_position: int) -> None:
        """Place the port's epochs by their times, which no resampler changes."""
        segments, rate = self._writer.segments, self._line.samp_rate
        if self._has_tagged_truth:
            self._sent_epochs.clear()
        while self._sent_epochs and rate:
            rows = self._sent_epochs[0]
            if self._start_s is None:
                self._start_s = rows[0]["time_s"] - rows[0]["sample"] * self._line.ratio / rate
            position = round((rows[0]["time_s"] - self._start_s) * rate)
            if position >= end_position:
                break
            self._sent_epochs.popleft()
            if len({row.get("output") for row in rows}) > 1:
                raise InputError(
                    "the truth is of several outputs, and the stream has no tags to say which it "
                    "is; leave `truth` unconnected, or give the source only_outputs"
                )
            if n := bisect_right(segments, position, key=lambda segment: segment.position):
                sample = segments[n - 1].start + position - segments[n - 1].position
                if n == len(segments) or sample < segments[n].start:
                    self._writer.add_truth(row | {"sample": sample} for row in rows)

    def _add_annotations(self, count: int) -> None:
        for sample, tagged in self._tags(ANNOTATION_TAG, count):
            note, scale = tagged["annotation"], self._line.samp_rate / tagged["samp_rate"]
            note["core:sample_start"] = sample + round(note["core:sample_start"] * scale)
            note["core:sample_count"] = round(note["core:sample_count"] * scale)
            self._writer.annotations.append(note)

    def _end(self) -> None:
        writer = self._writer
        try:
            # A run that is stopped before its first sample leaves an earlier recording alone.
            spares_earlier = self._supervisor.is_cancelled() and writer.meta_path.exists()
            if not (writer.is_open or writer.samples_written or self._failed or spares_earlier):
                writer.open()
            self._add_sent_epochs(writer.segments[-1].position_of(writer.samples_written))
        finally:
            writer.global_fields["gnsslab:clipped_samples"] = self._clipped
            writer.close()
        if self._exports and writer.samples_written:
            export_past_run(self._exports, PastRun(writer.name.stem))
        if self._clipped and self._keeps_samples and writer.format is not FORMATS["cf32"]:
            log.warning("%d samples are clipped in '%s'", self._clipped, writer.data_path)
        if self._breaks > _MOST_WARNINGS:
            log.warning("'%s' has %d gaps or retunes in all", writer.data_path, self._breaks)

    def _take_epoch(self, message: Any) -> None:
        if self._has_tagged_truth:
            return
        try:
            rows = list(pmt.to_python(message)["signals"])
            for row in rows:
                truth_line(row)  # a malformed row fails now, not among the samples
        except (IndexError, KeyError, TypeError, ValueError):
            log.warning("recording_sink skipped a message on `truth` that is no truth epoch")
        else:
            self._sent_epochs.extend([rows] if rows else [])
