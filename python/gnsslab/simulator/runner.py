"""From a scenario to recordings."""

from contextlib import ExitStack, closing
from typing import Any

from ..core.errors import InputError, log
from ..core.files import STANDARD_STREAM
from ..core.settings import takes
from ..io.formats import FORMATS
from ..io.outputs import RecordingName
from ..io.recorder import RecordingSummary, StandardOutput, Stream, record_together
from ..io.recording import RecordingWriter
from .engine import Engine
from .exports import Exports
from .route import is_live
from .settings import RecordingSettings
from .simulation import Simulation


class SimulationSummary(RecordingSummary):
    """Describes the first output, and in `outputs` each one, if the scenario names any."""

    outputs: dict[str, RecordingSummary]


@takes(RecordingSettings)
def simulate(settings: RecordingSettings) -> SimulationSummary:
    """Write OUTPUT.sigmf-data, OUTPUT.sigmf-meta and OUTPUT.truth.csv, like `gnsslab simulate`.

    A scenario with `outputs` gets such a set for each: OUTPUT.low.sigmf-data, and so on. With "-"
    as the output, only the samples are written, to standard output.
    """
    if settings.output is None:
        raise InputError("the recording needs a name; give output (-o/--output)")
    if is_live(settings.trajectory) and not settings.states:
        log.warning("the live trajectory has no states, so the antenna stands at its position")
    names = [output.name for output in settings.chosen_outputs]
    if settings.output == STANDARD_STREAM:
        made = _to_standard_output(settings, names)
    else:
        made = _to_files(settings, RecordingName(settings.output).of_outputs(names))
    return SimulationSummary(**made[0], outputs=dict(zip(names, made, strict=False)))


def _to_standard_output(settings: RecordingSettings, names: list[str]) -> list[RecordingSummary]:
    writer = StandardOutput(FORMATS[settings.format])
    if settings.export:
        raise InputError("exports go beside a recording; give a name in place of -")
    if len(names) > 1:
        raise InputError(
            f"standard output takes one of the outputs {', '.join(names)}; choose it with "
            "only_outputs (--only)"
        )
    (engine,) = Simulation(settings).engines
    return record_together(
        [Stream(writer, engine, engine.render_into)], engine.scenario.sample_count
    )


def _to_files(settings: RecordingSettings, stems: list[str]) -> list[RecordingSummary]:
    writers = [RecordingWriter(stem, FORMATS[settings.format]) for stem in stems]
    for writer in writers:
        writer.name.check([settings.scenario])
    simulation = Simulation(settings)
    with ExitStack() as finally_:

        def stream(writer: RecordingWriter, engine: Engine) -> Stream:
            exports = Exports(settings.export, engine.scenario, writer)
            finally_.enter_context(closing(exports))

            def fill(first: int, chunk: Any) -> None:
                engine.render_into(first, chunk)
                for sample, rows in engine.epochs(first, len(chunk)):
                    writer.add_truth(rows)
                    exports.add(sample, rows)

            return Stream(writer, engine, fill)

        streams = [*map(stream, writers, simulation.engines)]
        return record_together(streams, simulation.scenario.sample_count)
