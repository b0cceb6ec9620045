"""The reference's pages on the keys of files, messages and results.

The code gives the keys. Where it has no words for one, its meaning is the row in a guide.
The few that no guide has a row for are listed here.
"""

import inspect
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args, get_type_hints

from gnuradio import gnsslab
from gnuradio.gnsslab.acquisition.engine import Surface
from gnuradio.gnsslab.acquisition.signal_search import AcquisitionResult
from gnuradio.gnsslab.core.settings import Settings
from gnuradio.gnsslab.dpd.coefficients import PASS_THROUGH, Progress, Score
from gnuradio.gnsslab.dpd.export import Exported
from gnuradio.gnsslab.dpd.measurement import Measurement
from gnuradio.gnsslab.io.recording import TRUTH_COLUMNS
from gnuradio.gnsslab.rdss import scoring
from gnuradio.gnsslab.rdss.burst_format import DEFAULT_PATH
from gnuradio.gnsslab.rdss.engine import Answer
from gnuradio.gnsslab.rdss.receiver import DecodedBurst
from gnuradio.gnsslab.rdss.settings import BurstKeys
from gnuradio.gnsslab.simulator.control import Command, VehicleState
from gnuradio.gnsslab.simulator.settings import RecordingSettings, SourceSettings
from gnuradio.gnsslab.simulator.sky import SkySummary
from tables import ROOT, code, guide_rows, keys_table, settings_table, table, types_of

_SIGMF = {
    "global captures annotations": "The whole file, its continuous pieces, and its notes",
    "core:version core:recorder": "The version of SigMF, and the program that wrote the file",
    "core:extensions": "The `gnsslab` extension's `name` and `version`. It is `optional`",
    "core:datatype core:sample_rate": "The samples' type, and their rate in Hz",
    "core:description core:hw": "What was made, and the radio that it was sent to",
    "core:metadata_only": "Present if the samples were not kept",
    "core:frequency core:datetime": "A capture's centre in Hz, and its first sample's time in UTC",
    "core:sample_start core:sample_count": "Where a piece or a note begins, and a note's length",
    "core:global_index": "A capture's first sample on the time line, which counts lost ones too",
    "core:label core:freq_lower_edge core:freq_upper_edge": "A burst's `id`, and its band in Hz",
}
_SHAPES = {
    "shape": "`line`, `circle`, `orbit` or `live`",
    "speed_m_s heading_deg": "Of a line or a circle. The heading is clockwise from north",
    "climb_deg": "Of a line",
    "radius_m turn": "Of a circle, which turns `right` or `left`",
    "inclination_deg": "Of an orbit",
}
_TRAINING = {
    "iteration": "How many have been done",
    "step": "The share of an update that is taken. A failure halves it, and a success doubles it",
    "last_good": "The best model that a capture has shown, with the keys above",
    "last_good_score": "Its `nmse_db`, `aclr_db`, `power_db`, `image_db` and `lo_db`, or null",
    "passband": "The `low` and `high` edges of narrow feedback, in cycles a sample",
    "first_leaks": (
        "For an off-centre signal, the constant and the image's gain at the amplifier's input and "
        "output: `lo_in`, `image_in`, `lo_out` and `image_out`"
    ),
}


def _listed(meanings: dict[str, str]) -> str:
    rows = ((code(*keys.split()), text) for keys, text in meanings.items())
    return table(("Key", "Meaning"), rows)


def _quoted(pattern: str) -> list[str]:
    """Return the strings in the package's source that match."""
    texts = (path.read_text("utf-8") for path in (ROOT / "python").rglob("*.py"))
    return sorted({key for text in texts for key in re.findall(f'"({pattern})"', text)})


def _entry_class(hint: Any) -> Any:
    """Return the class of the tables that a setting lists, if it lists any."""
    if inspect.isclass(hint) and not get_args(hint) and issubclass(hint, Settings):
        return hint
    return next(filter(None, map(_entry_class, get_args(hint))), None)


def _scenarios() -> Iterator[str]:
    settings = SourceSettings.described() | RecordingSettings.described()
    hints = get_type_hints(SourceSettings) | get_type_hints(RecordingSettings)
    del settings["scenario"]
    entries = {name: one for name in settings if (one := _entry_class(hints[name]))}
    yield "## Scenario files"
    yield "A file may state `format_version = 1`. These keys go above its tables."
    yield settings_table({name: one for name, one in settings.items() if name not in entries})
    for name, entry in entries.items():
        yield f"### {code(f'[[{name}]]')}"
        yield settings[name].help.partition(" Keys:")[0]
        yield settings_table(entry.described())
    yield from (
        "### `[trajectory]`",
        "A [shape](../motion.md#shapes) as a table.",
        _listed(_SHAPES),
    )


def _coefficient_keys() -> list[str]:
    progress = Progress(1, 1, PASS_THROUGH, Score(0, 0, 0, 0, 0))
    document = replace(PASS_THROUGH, center_freq=1, rms=1, progress=progress).to_dict()
    return [*document, *document["branches"][0]]


def file_keys() -> Iterator[str]:
    yield from _scenarios()
    yield "## Metadata of a recording"
    yield from ("`NAME.sigmf-meta` uses these of SigMF's own keys.", _listed(_SIGMF))
    yield "It may also hold these."
    sections = "files.md#metadata", "files.md#gaps-and-retunes", "rdss.md#what-a-recording-holds"
    composed = [key for keys, _ in guide_rows(sections[0]) for key in keys]  # not all are quoted
    yield keys_table([*_quoted(r"gnsslab:\w+"), *composed], *sections)
    yield (
        "`gnsslab:scenario` has the keys of a scenario file. `gnsslab:rdss` has `samp_rate`, "
        "`center_freq`, `burst_format`, `duration_s`, `cn0_dbhz`, `noise`, `noise_dbfs`, `seed` "
        "and `late`, as in [`rdss_source`](python.md#rdss_source)."
    )
    yield "## Truth columns"
    yield keys_table(TRUTH_COLUMNS, "files.md#truth")
    yield from ("## Track columns", _from_guide("files.md#exports"))
    yield "## Trajectories, attitudes and receivers' logs"
    yield (
        "Their columns may have many names and units. See [trajectories](../motion.md#csv) and "
        "[logs](../testing-a-receiver.md#logs). An attitude file has `time_s` and `heading_deg`, "
        "and may have `pitch_deg` and `roll_deg`."
    )
    yield "## Burst formats"
    yield f"```toml\n{DEFAULT_PATH.read_text('utf-8')}```"
    yield "## Burst schedules"
    yield "The columns are `payload`, in hex, and any of [a burst's keys](messages.md#a-burst)."
    yield "## Burst logs"
    yield "`rdss decode` writes [the receiver's keys](messages.md#burst-receiver-bursts)."
    yield from ("`rdss score` reads these:", _from_guide("rdss.md#the-log"))
    yield "## Predistortion coefficients"
    yield keys_table(_coefficient_keys(), "predistortion.md#the-coefficient-file")
    yield from ("`training` holds these.", _listed(_TRAINING))
    yield from ("## Exported coefficients", _from_guide("predistortion-tools.md#dpd-export"))


def _returned(function: Any) -> dict[str, str]:
    return types_of(inspect.signature(function).return_annotation)


def _from_guide(section: str) -> str:
    return table(("Key", "Meaning"), ((code(*keys), text) for keys, text in guide_rows(section)))


def message_keys() -> Iterator[str]:
    yield "## Messages to blocks"
    for title, text, keys in (
        ("A command", "On the GNSS source's `control` port.", Command),
        ("A state", "On the GNSS source's `motion` port.", VehicleState),
        ("A burst", "On the burst source's `bursts` port, with the payload as a PDU.", BurstKeys),
    ):
        yield from (f"### {title}", text, settings_table(keys.described()))
    yield "### Progress of a sender"
    yield _from_guide("rdss.md#keeping-time-with-a-sender")

    yield "## Messages from blocks"
    yield from ("### GNSS source: `truth`", _from_guide("b1-source.md#the-truth-message"))
    yield from ("### GNSS source: `status`", _from_guide("live.md#answers"))
    yield "### Acquisition sink: `results`"
    of_block = {"sample": "int", "skipped_samples": "int"}
    yield keys_table(types_of(AcquisitionResult) | of_block, "acquisition.md#results")
    yield from ("### Burst source: `status`", keys_table(types_of(Answer), "rdss.md#answers"))
    yield "### Burst receiver: `bursts`"
    yield keys_table(types_of(DecodedBurst), "rdss.md#what-it-reports")
    yield from ("### Trainer: `status`", _from_guide("predistortion.md#the-trainers-status"))
    yield from ("### Radio sink: `status`", _from_guide("radios.md#status"))
    yield from ("### Sources and predistorter: `margin`", _from_guide("real-time.md#margin"))

    yield "## Stream tags"
    tags = r"gnsslab_\w+|dpd_coefficients|rx_(?:rate|freq|time)|tx_(?:time|sob|eob)"
    yield keys_table(_quoted(tags), "real-time.md#tags")

    yield "## Results"
    yield "`Acquirer.search` and `decode_rdss` return lists of the messages above."
    for title, types, section in (
        ("simulate", _returned(gnsslab.simulate), "b1-source.md#what-simulate-returns"),
        ("sky", types_of(SkySummary), "testing-a-receiver.md#the-sky"),
        ("score", _returned(gnsslab.score), "testing-a-receiver.md#from-python"),
        ("verify", _returned(gnsslab.verify), "verify.md#from-python"),
        ("inspect", _returned(gnsslab.inspect), "inspect.md#from-python"),
        ("Acquirer.surface", types_of(Surface), "acquisition.md#on-arrays"),
        ("rdss score", types_of(scoring.Score), "rdss.md#the-score"),
        ("train_dpd", _returned(gnsslab.train_dpd), "predistortion.md#on-arrays"),
        ("dpd measure", types_of(Measurement), "predistortion-tools.md#the-figures"),
        ("dpd export", types_of(Exported), "predistortion-tools.md#rounding"),
    ):
        yield from (f"### {title}", keys_table(types, section))
