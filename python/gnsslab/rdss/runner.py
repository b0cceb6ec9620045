"""From a schedule to a recording, and from a recording to its bursts."""

from collections import deque
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.progress import progress_bar
from ..io.formats import FORMATS
from ..io.playback import Recording
from ..io.recorder import CHUNK_SAMPLES, RecordingSummary, record
from ..io.recording import RecordingWriter
from .engine import Engine
from .metadata import annotate
from .on_air import RINGING_SAMPLES
from .receiver import DecodedBurst, Receiver
from .schedule import read_schedule
from .settings import ReceiverSettings, RecordingSettings


def record_schedule(schedule: Path, output: str, settings: RecordingSettings) -> RecordingSummary:
    writer, engine = RecordingWriter(output, FORMATS[settings.format]), Engine(settings)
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
    receiver, bursts = Receiver(settings), []
    with progress_bar(recording.sample_count) as progress:
        for first in range(0, recording.sample_count, CHUNK_SAMPLES):
            samples = recording.read(first, CHUNK_SAMPLES)
            bursts += receiver.feed(samples)
            progress.update(len(samples))
    return bursts + receiver.finish()
