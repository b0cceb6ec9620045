"""From a scenario to a recording."""

from contextlib import closing
from typing import Any

from ..core.errors import InputError
from ..core.settings import takes
from ..io.formats import FORMATS
from ..io.recorder import RecordingSummary, record
from ..io.recording import RecordingWriter
from .engine import Engine
from .exports import Exports
from .settings import RecordingSettings


@takes(RecordingSettings)
def simulate(settings: RecordingSettings) -> RecordingSummary:
    """Write OUTPUT.sigmf-data, OUTPUT.sigmf-meta and OUTPUT.truth.csv, like `gnsslab simulate`."""
    if settings.output is None:
        raise InputError("the recording needs a name; give output (-o/--output)")
    writer = RecordingWriter(settings.output, FORMATS[settings.format])
    engine = Engine(settings)
    if engine.scenario.sample_count is None:
        raise InputError("the run has no end; give duration_s (--duration)")
    exports = Exports(settings.export, engine.scenario, writer)

    def fill(first: int, chunk: Any) -> None:
        engine.render_into(first, chunk)
        for sample, rows in engine.epochs(first, len(chunk)):
            writer.add_truth(rows)
            exports.add(sample, rows)

    with closing(exports):
        return record(writer, engine, engine.scenario.sample_count, fill)
