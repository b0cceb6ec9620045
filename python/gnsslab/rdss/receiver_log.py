"""A receiver's log of bursts: a table, or the JSON of `rdss decode`."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..core import values
from ..core.errors import InputError, writing_to
from ..core.files import replace_text
from ..io.columns import Stated
from ..io.table import bad_line, read_table
from ..io.text import open_text
from .receiver import DecodedBurst
from .schedule import parse_payload
from .settings import LOG_COLUMNS

_MAX_BYTES = 256 << 20
_CRC_WORDS = dict.fromkeys(("true", "yes", "1", "ok", "good", "pass"), True)
_CRC_WORDS |= dict.fromkeys(("false", "no", "0", "bad", "fail"), False)
_NUMBERS = ("time_s", "subcarrier", "code")


class Report(NamedTuple):
    """What the log does not say is NaN."""

    payload: bytes
    crc_ok: bool
    time_s: float
    subcarrier: float
    code: float


def write_log(path: Path, bursts: Iterable[DecodedBurst]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(DecodedBurst.__annotations__), lineterminator="\n")
    writer.writeheader()
    writer.writerows({**burst, "payload": f"0x{burst['payload'].hex()}"} for burst in bursts)
    with writing_to(path):
        replace_text(path, text.getvalue())


def read_log(path: Path, columns: Stated | None = None) -> list[Report]:
    with open_text(path, "log", _MAX_BYTES) as file:
        text = file.read()
    try:
        if re.match(r"\s*\[\s*[{\]]", text):
            return [_from_json(entry) for entry in json.loads(text)]
        # `rdss decode` prints a summary under its table.
        lines = ("\n" if line.startswith("Bursts: ") else line for line in io.StringIO(text))
        return list(_from_table(lines, columns or {}))
    except (InputError, json.JSONDecodeError) as error:
        raise InputError(f"log '{path}': {error}") from None


def _from_json(entry: Any) -> Report:
    if not isinstance(entry, dict) or not isinstance(entry.get("payload"), str):
        raise InputError("each item must be an object with a payload in hex")
    numbers = (values.number(key, entry[key]) if key in entry else math.nan for key in _NUMBERS)
    crc_ok = values.flag("crc_ok", entry.get("crc_ok", True))
    return Report(parse_payload(entry["payload"]), crc_ok, *numbers)


def _from_table(lines: Iterable[str], stated: Stated) -> Iterator[Report]:
    table = read_table(lines, LOG_COLUMNS, stated)
    if "payload" not in table.columns:
        raise InputError(f"it has no header row with a 'payload' column; {table.known.hint()}")
    for _ in table.chunks():
        found = {role: column for role in table.columns if (column := table.one(role))}
        if (time := found.get("time_s")) and not time.factor:
            hint = table.known.hint(f"time_s={time.name}", f"time_ms={time.name}")
            raise InputError(f"'{time.name}' has no unit; {hint}")
        unknown = [math.nan] * len(table.lines)
        numbers = [table.numbers(found[k]).tolist() if k in found else unknown for k in _NUMBERS]
        for n, (line, *row) in enumerate(zip(table.lines, *numbers, strict=True)):
            cells = {role: table.cells[column.place][n].strip() for role, column in found.items()}
            try:
                crc_ok = _CRC_WORDS[values.choice("crc_ok", cells.get("crc_ok", "ok"), _CRC_WORDS)]
                if crc_ok and (not cells["payload"] or (time and not math.isfinite(row[0]))):
                    raise InputError("its payload or its time is missing; give it")
                yield Report(parse_payload(cells["payload"]) if crc_ok else b"", crc_ok, *row)
            except InputError as error:
                raise bad_line(line, error) from None
