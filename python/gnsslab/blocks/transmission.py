"""The flowgraph of `gnsslab transmit`: a scenario or a recording, to a radio."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from ..core.errors import InputError
from ..core.files import SIGMF_SUFFIXES
from ..core.settings import OptionalFile, OptionalNumber, OptionalWhole, file, number, whole
from ..io.formats import FORMATS
from ..io.outputs import RecordingName
from ..io.playback import PlaybackSettings
from ..io.recording import RecordingWriter
from ..io.toml_file import read_toml
from ..simulator.engine import Engine
from ..simulator.exports import Exports
from ..simulator.scenario_file import FORMAT_VERSION
from ..simulator.settings import RecordingSettings, SourceSettings
from ..simulator.simulation import Simulation
from .aph_dpd import aph_dpd
from .b1_source import b1_source
from .listener import Listener
from .radio_sink import radio_sink
from .radio_sink.settings import RadioSettings
from .recording_source import recording_source
from .runtime.base import Block
from .runtime.lifecycle import run_flowgraph

_LISTENING_LATENCY_S = 0.045
# A scenario file's keys for the block alone. An empty list clears one.
_NOT_FROM_THE_FILE: dict[str, Any] = dict.fromkeys(
    SourceSettings.described().keys() - RecordingSettings.described().keys(), ()
)
_COUNTS = ("sent_samples", "clipped_samples", "underruns")


class TransmitSettings(RadioSettings):
    recording: OptionalFile = file(None, "Send this in place of a scenario.")
    predistort: OptionalFile = file(None, "A predistorter's coefficients.", metavar="COEFFS")
    listen: OptionalWhole = whole(
        None, "Take commands and states on this TCP port of 127.0.0.1.", 0, 65535, metavar="PORT"
    )
    latency_s: OptionalNumber = number(
        None,
        "The most signal held ahead of the radio.",
        "s",
        0.01,
        10,
        unset=f"{_LISTENING_LATENCY_S} with --listen, or else about 0.4",
    )


@dataclass
class Progress:
    samp_rate: float
    center_freqs: list[float]  # by channel
    gain_db: float
    sent_samples: int = 0
    clipped_samples: int = 0
    underruns: int = 0
    ready_s: float = 0.0  # the least signal that waited for the radio, in the last second
    real_time_factor: float | None = None  # of the slowest block


class Transmission:
    """Checks the signal, then opens and tunes the radio. Nothing is sent before `run`."""

    def __init__(self, settings: TransmitSettings, signal: Mapping[str, Any]) -> None:
        """`signal` holds the settings of `simulate`, or those that describe the recording."""
        given = {name: value for name, value in signal.items() if value is not None}
        self._truths: list[_TruthKeeper] = []
        self.listener: Listener | None = None
        listens = settings.listen is not None
        latency_s = settings.latency_s or (_LISTENING_LATENCY_S if listens else None)
        # The source needs its share: in much smaller calls it cannot follow live motion in time.
        buffer_s = latency_s and latency_s * (3 / 16 if settings.predistort else 3 / 8)
        if settings.recording:
            _refuse({"listen"} if listens else set(), "a scenario, and not --recording")
            _refuse(given.keys() - PlaybackSettings.described(), "a scenario, and not --recording")
            source: Any = recording_source(path=settings.recording, **given)
            samp_rate, center_freqs = source.samp_rate, [source.center_freq]
            if not (samp_rate and source.center_freq):
                raise InputError(f"'{settings.recording}' needs --rate and --center")
        else:
            _refuse(
                given.keys() - (RecordingSettings.described().keys() - {"format"}), "--recording"
            )
            output, export = given.pop("output", None), given.pop("export", None)
            source = b1_source(**given, **_NOT_FROM_THE_FILE | {"latency_s": buffer_s or ()})
            simulation = source._simulation
            samp_rate = simulation.settings.samp_rate
            center_freqs = [engine.settings.center_freq for engine in simulation.engines]
            if output:
                export = export or _exports_in(simulation.settings.scenario)
                stems = RecordingName(output).of_outputs(source.outputs)
                self._truths = [
                    _TruthKeeper(stem, export, simulation, engine, settings)
                    for stem, engine in zip(stems, simulation.engines, strict=True)
                ]
            elif export:
                raise InputError("exports go beside the truth; give -o NAME")
            if simulation.live_vehicle and not (listens or simulation.settings.states):
                raise InputError("a live trajectory needs its states; give --listen PORT")
        chain = [source]
        if settings.predistort:
            if len(center_freqs) > 1:
                raise InputError(
                    "coefficients suit one amplifier, and the scenario has several outputs; send "
                    "one with --only, or give each its own aph_dpd in a flowgraph"
                )
            chain.append(
                aph_dpd(coefficients=settings.predistort, samp_rate=samp_rate, latency_s=buffer_s)
            )
        radio = {name: getattr(settings, name) for name in RadioSettings.described()}
        radio["latency_s"] = latency_s and latency_s * 0.4
        self._sink = radio_sink(**radio, samp_rate=samp_rate, channels=len(center_freqs))
        self._sink._feeder.tune(samp_rate, center_freqs)
        self._chain = chain
        self.progress = Progress(samp_rate, center_freqs, self._sink._feeder.granted_gain_db)
        if settings.listen is not None:
            self.listener = Listener(settings.listen, source._submit)

    def run(self, show: Callable[[str, Progress], None]) -> None:
        """Send until the signal ends. `show` gets the radio's events, on another thread."""
        graph, monitor = gr.top_block(), _Monitor(self.progress, self._truths, show)
        for channel in range(len(self.progress.center_freqs)):
            graph.connect(*((block, channel) for block in (*self._chain, self._sink)))
        graph.msg_connect(self._sink, "status", monitor, "radio")
        for block in self._chain:
            if not isinstance(block, recording_source):
                graph.msg_connect(block, "status", monitor, "margin")
        if self._truths:
            graph.msg_connect(self._chain[0], "truth", monitor, "truth")
        with ExitStack() as finally_:
            for truth in self._truths:
                finally_.callback(truth.close, self.progress)
                truth.claim()
            for truth in self._truths:
                truth.open()
            finally_.callback(monitor.take_waiting_truth)
            finally_.callback(self._take_counts)
            with self.listener or nullcontext():
                run_flowgraph(graph)

    def _take_counts(self) -> None:
        for name in _COUNTS:
            setattr(self.progress, name, getattr(self._sink, name))


def _exports_in(scenario: Path | None) -> Any:
    if scenario and scenario.suffix not in SIGMF_SUFFIXES:
        return read_toml(scenario, "scenario", FORMAT_VERSION).get("export")
    return None


def _refuse(names: set[str], owner: str) -> None:
    if names:
        raise InputError(f"{min(names)} is a setting for {owner}; leave it out")


class _TruthKeeper:
    """Writes all of a recording but its samples, as far as the radio has taken those."""

    def __init__(
        self,
        stem: str,
        export: Any,
        simulation: Simulation,
        engine: Engine,
        settings: TransmitSettings,
    ) -> None:
        self._output = engine.settings.output_name
        inputs = [simulation.settings.scenario, settings.predistort]
        self._writer = RecordingWriter(stem, FORMATS["cf32"], inputs, keeps_samples=False)
        self._writer.describe(engine.metadata())
        self._writer.global_fields["core:hw"] = f"sent to {settings.radio}"
        kinds = RecordingSettings.described()["export"].check("export", export)
        self._exports = Exports(kinds, engine.scenario, self._writer)
        self.claim, self.open = self._writer.claim, self._writer.open
        self._live_input, self._stored_entries = simulation.live_input, 0
        self._live_input.is_recorded = True

    def add(self, sample: int, rows: list[Any]) -> None:
        rows = [row for row in rows if row.get("output") == self._output]
        self._writer.add_truth(rows)
        self._exports.add(sample, rows)

    def follow(self, progress: Progress) -> None:
        self._stored_entries, entries = self._live_input.since(self._stored_entries)
        self._writer.add_live_input(self._stored_entries, entries)
        count = progress.sent_samples - self._writer.samples_written
        self._writer.write(np.broadcast_to(np.complex64(), count))  # which only counts them

    def close(self, progress: Progress) -> None:
        with ExitStack() as files:
            files.callback(self._exports.close)
            files.callback(self._writer.close)
            if self._writer.is_open:
                self.follow(progress)
            self._writer.global_fields |= {f"gnsslab:{n}": getattr(progress, n) for n in _COUNTS}


class _Monitor(Block):
    def __init__(
        self, progress: Progress, truths: list[_TruthKeeper], show: Callable[[str, Progress], None]
    ) -> None:
        super().__init__("transmit", None, None)
        self._progress, self._truths, self._show = progress, truths, show
        self._factors: list[float] = []
        self._listen("radio", self._take_radio)
        self._listen("margin", self._take_margin)
        self._listen("truth", self._take_truth)

    def _take_radio(self, message: Any) -> None:
        keys, progress = pmt.to_python(message), self._progress
        vars(progress).update({key: keys[key] for key in keys.keys() & vars(progress)})
        if keys["event"] == "progress" and self._factors:
            progress.real_time_factor, self._factors = min(self._factors), []
        for truth in self._truths:
            truth.follow(progress)
        self._show(keys["event"], progress)

    def _take_margin(self, message: Any) -> None:
        if factor := pmt.to_python(message).get("real_time_factor"):
            self._factors.append(factor)

    def _take_truth(self, message: Any) -> None:
        epoch = pmt.to_python(message)
        for truth in self._truths:
            truth.add(epoch["sample"], list(epoch["signals"] or ()))

    def take_waiting_truth(self) -> None:
        """This block ends with the source, perhaps before it has read all that was sent."""
        port = pmt.intern("truth")
        while not self.empty_p(port):
            self._take_truth(self.delete_head_nowait(port))
