"""From a scenario to a recording."""

from contextlib import closing
from typing import Any

from ..core.errors import InputError, log
from ..core.settings import takes
from ..io.formats import FORMATS
from ..io.recorder import RecordingSummary, open_writer, record
from ..io.recording import RecordingWriter
from .engine import Engine
from .exports import Exports
from .route import is_live
from .settings import RecordingSettings


@takes(RecordingSettings)
def simulate(settings: RecordingSettings) -> RecordingSummary:
    """Write OUTPUT.sigmf-data, OUTPUT.sigmf-meta and OUTPUT.truth.csv, like `gnsslab simulate`.

    With "-" as the output, only the samples are written, to standard output.
    """
    if settings.output is None:
        raise InputError("the recording needs a name; give output (-o/--output)")
    if is_live(settings.trajectory) and not settings.states:
        log.warning("the live trajectory has no states, so the antenna stands at its position")
    writer = open_writer(settings.output, FORMATS[settings.format])
    if not isinstance(writer, RecordingWriter):
        if settings.export:
            raise InputError("exports go beside a recording; give a name in place of -")
        engine = Engine(settings)
        return record(writer, engine, engine.scenario.sample_count, engine.render_into)

    writer.name.check([settings.scenario])
    engine = Engine(settings)
    exports = Exports(settings.export, engine.scenario, writer)

    def fill(first: int, chunk: Any) -> None:
        engine.render_into(first, chunk)
        for sample, rows in engine.epochs(first, len(chunk)):
            writer.add_truth(rows)
            exports.add(sample, rows)

    with closing(exports):
        return record(writer, engine, engine.scenario.sample_count, fill)
