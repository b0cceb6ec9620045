"""Reads a schedule: a table with a row for each burst."""

from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from ..core import values
from ..core.errors import InputError, log
from ..io.columns import Column, Stated, words
from ..io.decimals import with_point
from ..io.table import Table, bad_line, read_table
from ..io.text import open_text
from .bursts import Burst, make_burst
from .settings import DEFAULT_CN0_DBHZ, SCHEDULE_COLUMNS, BandSettings

_MAX_BYTES = 1 << 30
_TIME_KEYS = {"time_s", "sample"}
_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Scheduled(NamedTuple):
    burst: Burst
    line_number: int
    keys: dict[str, Any]  # as a PDU would carry them


def read_schedule(
    path: Path,
    band: BandSettings,
    cn0_dbhz: float = DEFAULT_CN0_DBHZ,
    columns: Stated | None = None,
) -> list[Scheduled]:
    """Return a schedule's bursts in order of time. Without a column of times, all start at 0."""
    what = f"schedule '{path}'"
    with open_text(path, "schedule", _MAX_BYTES) as file:
        try:
            table = read_table(file, SCHEDULE_COLUMNS, columns or {})
            unknown = _unknown_columns(table)
            schedule = sorted(_bursts(table, band, cn0_dbhz))
            if not schedule:
                raise InputError("it has no bursts; add a row under its header")
            if unknown and len(schedule) > 1 and not table.columns.keys() & _TIME_KEYS:
                raise InputError(
                    f"it has no column of times, unless that is '{unknown[0]}'; name it time_s, or "
                    + SCHEDULE_COLUMNS.hint(f"time_s={unknown[0]}")
                )
        except InputError as error:
            raise InputError(f"{what}: {error}") from None
    if unknown:
        log.warning(
            "%s: these columns are not known, and are ignored: %s", what, ", ".join(unknown)
        )
    return schedule


def _unknown_columns(table: Table) -> list[str]:
    """Return the names that are passed over. One that looks like a slip is refused."""
    if "payload" not in table.columns:
        raise InputError(f"it has no header row with a 'payload' column; {table.known.hint()}")
    places = {column.place for columns in table.columns.values() for column in columns}
    unknown = [name or str(n + 1) for n, name in enumerate(table.names) if n not in places]
    missing = [key for key in table.known.quantities if key not in table.columns]
    for name in unknown:
        plain = "_".join(words(name))
        stem = plain.replace("_", "")[:4]
        alike = [key for key in missing if stem and key.replace("_", "").startswith(stem)]
        if nearest := get_close_matches(plain, missing, 1, 0.7) or alike:
            hint = table.known.hint(f"{nearest[0]}={name}")
            raise InputError(f"there is no column '{name}'; the nearest is '{nearest[0]}': {hint}")
    return unknown


def _bursts(table: Table, band: BandSettings, cn0_dbhz: float) -> Iterator[Scheduled]:
    for _ in table.chunks():
        columns = {key: column for key in table.columns if (column := table.one(key))}
        if (time := columns.get("time_s")) and not time.factor:
            hint = table.known.hint(f"time_ms={time.name}")
            raise InputError(f"'{time.name}' has no unit; the nearest is 'time_s', or {hint}")
        for n, line in enumerate(table.lines):
            cells = {key: table.cells[column.place][n].strip() for key, column in columns.items()}
            try:
                payload = parse_payload(cells.pop("payload"))
                keys = {
                    key: _value(key, columns[key], text, table.decimal_mark)
                    for key, text in cells.items()
                    if text
                }
                if not keys.keys() & _TIME_KEYS:
                    if cells.keys() & _TIME_KEYS:
                        raise InputError("its time is empty; give one, or 0 for the start")
                    keys["sample"] = 0
                yield Scheduled(make_burst(band, payload, keys, cn0_dbhz), line, keys)
            except InputError as error:
                raise bad_line(line, error) from None


def _value(key: str, column: Column, text: str, decimal_mark: str) -> Any:
    if key == "raw_symbols":
        return _WORDS.get(text.lower(), text)
    if key == "id":
        return text
    number = values.number(column.name, with_point(column.name, text, decimal_mark))
    # In decimals, so that 300 ms falls on the same sample as 0.3 s.
    return float(Decimal(repr(number)) * Decimal(repr(column.factor or 1)))


def parse_payload(text: str) -> bytes:
    try:
        return bytes.fromhex(text.lower().removeprefix("0x"))
    except ValueError:
        raise InputError(
            f"the payload '{text[:40]}' is not hex with two digits a byte; in a spreadsheet, "
            "format that column as text"
        ) from None
