"""From a schedule to a recording, and from a recording to its bursts."""

from collections import deque
from pathlib import Path
from typing import Any

from ..core.errors import InputError, log
from ..core.progress import progress_bar
from ..io.formats import FORMATS
from ..io.playback import Recording
from ..io.recorder import CHUNK_SAMPLES, RecordingSummary, open_writer, record
from .engine import Engine
from .metadata import annotate
from .on_air import RINGING_SAMPLES
from .receiver import DecodedBurst, Receiver
from .schedule import read_schedule
from .settings import ReceiverSettings, RecordingSettings


def record_schedule(schedule: Path, output: str, settings: RecordingSettings) -> RecordingSummary:
    writer, engine = open_writer(output, FORMATS[settings.format], [schedule]), Engine(settings)
    rows = deque(read_schedule(schedule, settings, settings.cn0_dbhz, settings.schedule_columns))
    last = max(rows, key=lambda row: engine.on_air.end_sample(row.burst))
    needed = engine.on_air.end_sample(last.burst)
    total = engine.sample_count or needed
    if total < needed - RINGING_SAMPLES:
        raise InputError(
            f"line {last.line_number} of schedule '{schedule}': the burst ends at "
            f"{needed / settings.samp_rate:.6f} s; lengthen the duration, or leave it out"
        )
    writer.annotations = [
        annotate(settings, burst, keys.get("id", "burst"), engine.on_air.length(burst))
        for burst, _, keys in rows
    ]

    def fill(first: int, chunk: Any) -> None:
        while rows and rows[0].burst.sample - RINGING_SAMPLES < first + len(chunk):
            engine.add(rows.popleft().burst, None)
        engine.render_into(chunk)

    return record(writer, engine, total, fill)


def decode_recording(recording: Recording, settings: ReceiverSettings) -> list[DecodedBurst]:
    if recording.is_real:
        raise InputError(f"'{recording.path}' holds real samples; mix them down to complex first")
    bursts: list[DecodedBurst] = []
    with progress_bar(recording.sample_count) as progress:
        for piece in recording.pieces():
            receiver, found = Receiver(settings), []
            for first in range(0, piece.sample_count, CHUNK_SAMPLES):
                samples = piece.read(first, CHUNK_SAMPLES)
                found += receiver.feed(samples)
                progress.update(len(samples))
            for burst in found + receiver.finish():
                burst["time_s"] += piece.position / settings.samp_rate
                bursts.append(burst)
    if breaks := sum(not segment.is_transmission for segment in recording.segments[1:]):
        log.warning(
            "'%s' has %d gaps or retunes, which cut any burst there", recording.path, breaks
        )
    return bursts
