"""From a schedule to a recording, from a recording to its bursts, and from those to a score."""

from contextlib import closing
from itertools import accumulate
from pathlib import Path

from ..core.errors import InputError, log
from ..core.files import check_output
from ..core.progress import progress_bar
from ..io.formats import FORMATS
from ..io.playback import Recording
from ..io.plots import check_plot_path
from ..io.recorder import CHUNK_SAMPLES, RecordingSummary, open_writer, record
from .bursts import Burst
from .engine import Engine
from .metadata import annotate, read_sent_bursts
from .on_air import RINGING_SAMPLES
from .receiver import DecodedBurst, Receiver
from .receiver_log import read_log
from .schedule import read_schedule
from .scheduled_stream import ScheduledStream
from .scoring import Score, score_reports
from .settings import ReceiverSettings, RecordingSettings, ScoreSettings


def record_schedule(schedule: Path, output: str, settings: RecordingSettings) -> RecordingSummary:
    writer = open_writer(output, FORMATS[settings.format], [schedule])
    rows = read_schedule(schedule, settings, settings.cn0_dbhz, settings.schedule_columns)
    settings = settings.with_room_for(_highest_cn0_hz([row.burst for row in rows], settings))
    engine = Engine(settings)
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
    with closing(ScheduledStream(engine, (row.burst for row in rows))) as stream:
        return record(writer, engine, total, stream.fill)


def _highest_cn0_hz(bursts: list[Burst], settings: RecordingSettings) -> float:
    """Return the highest sum of C/N0 over the bursts that are on the air together."""
    symbol_samples = settings.air_interface.symbol_s * settings.samp_rate
    steps = [(burst.sample + 0.0, 10 ** (burst.cn0_dbhz / 10)) for burst in bursts]
    steps += [
        (start + burst.symbol_count * symbol_samples, -level)
        for (start, level), burst in zip(steps, bursts, strict=True)
    ]
    return max(accumulate(level for _, level in sorted(steps)))


def decode_recording(recording: Recording, settings: ReceiverSettings) -> list[DecodedBurst]:
    if recording.is_real:
        raise InputError(f"'{recording.path}' holds real samples; mix them down to complex first")
    receiver = Receiver(settings)
    bursts: list[DecodedBurst] = []
    with progress_bar(recording.sample_count) as progress:
        for piece in recording.pieces():
            found = []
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


def score_log(name: str, log_path: Path, settings: ScoreSettings) -> Score:
    stem = name.removesuffix(".sigmf-data").removesuffix(".sigmf-meta")
    meta_path = Path(f"{stem}.sigmf-meta").expanduser()
    if not meta_path.is_file():
        raise InputError(
            f"'{meta_path}' does not exist; give the name of the recording that was sent"
        )
    if settings.plot:
        check_plot_path(settings.plot)
        check_output(settings.plot, [meta_path, log_path])
    reports = read_log(log_path, settings.log_columns)
    scored = score_reports(read_sent_bursts(meta_path), reports, settings)
    if settings.plot:
        from .plots import plot_score

        plot_score(scored, settings.plot)
    return scored.score
