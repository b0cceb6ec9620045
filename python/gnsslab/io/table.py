"""Reads a table as people, instruments and spreadsheets save one."""

import csv
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from statistics import mode

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError
from .columns import Column, Stated, Vocabulary, words
from .decimals import decimal_marks, with_point
from .text import DAMAGED_CELL

Row = tuple[int, Sequence[str]]  # its line's number, and its cells

_HEAD_LINES = 500
_CHUNK_ROWS = 4096  # held as text at a time
_LONGEST_CELL = 1 << 24  # one may hold a long payload
_csv_limit_lock = threading.Lock()
_COMMENT = re.compile(rf"\s*((?!{DAMAGED_CELL})#|%|//)", re.IGNORECASE)
_NUMBER_OR_TIME = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[-+\d\s.,:/ETZ]*", re.IGNORECASE)
_DAMAGED_NUMBER = re.compile(r"^(#|n/?a$|nan$|-?inf$|$)|\d\W\d", re.IGNORECASE)


def bad_line(line: float, problem: object) -> InputError:
    return InputError(f"line {int(line)}: {problem}")


class Table:
    """Named columns, read a chunk at a time: `lines` and `cells` are those of the current one."""

    decimal_mark = "."  # the usual one, unless the first chunk shows another
    title = (0, "")  # with no header: the last line above the rows that is as wide as they
    has_units_row = False

    def __init__(
        self, names: list[str], rows: Iterable[Row], known: Vocabulary, stated: Stated
    ) -> None:
        self.names, self.known, self._rows = names, known, iter(rows)
        self.columns = known.find(names, stated)
        if sum(column.is_stated for column in chain(*self.columns.values())) != len(stated):
            raise InputError(
                f"{known.setting} names {', '.join(stated.values())}, but its columns are "
                f"{', '.join(names)[:300]}; give each one's name, or its number from 1"
            )
        for name in [] if stated else names:
            of_what, count = re.subn(r"units?\b|\buom\b", "", " ".join(words(name)))
            if count and (not of_what or known.find([of_what], {})):
                raise InputError(f"its column '{name}' gives a unit; {known.hint()}")

    def one(self, role: str, among: list[Column] | None = None) -> Column | None:
        first, *more = among or self.columns.get(role) or [None]  # type: ignore[list-item]
        if more:
            hint = self.known.hint(f"{'_'.join(first.words)}={first.place + 1}")
            raise InputError(f"'{first.name}' and '{more[0].name}' both give the {role}; {hint}")
        return first

    def chunks(self) -> Iterator[None]:
        texts = [c.place for role in self.known.text_roles for c in self.columns.get(role, [])]
        used = [c.place for c in chain(*self.columns.values()) if c.place not in texts]
        rows = self._next_rows()
        seen = decimal_marks(row[n] for _, row in rows for n in used or range(len(self.names)))
        self.decimal_mark = seen.pop() if len(seen) == 1 else self.decimal_mark
        if rows and used and not any(re.search(r"\d", rows[0][1][n]) for n in used):
            rows = rows if any(words(rows[0][1][n]) for n in texts) else self._after_units(rows)
        while rows:
            self.lines, cells = zip(*rows, strict=True)
            self.cells: list[Sequence[str]] = list(zip(*cells, strict=False))
            yield
            rows = self._next_rows()

    def _next_rows(self) -> list[Row]:
        with _csv_limit_lock:  # the limit belongs to the whole process
            found = csv.field_size_limit(_LONGEST_CELL)
            try:
                return list(islice(self._rows, _CHUNK_ROWS))
            finally:
                csv.field_size_limit(found)

    def _after_units(self, rows: list[Row]) -> list[Row]:
        line, units = rows[0]
        for role, columns in self.columns.items():
            for n, column in enumerate(columns):
                if words(unit := units[column.place]) and not column.is_stated:
                    if role not in (found := self.known.find([f"{column.name} {unit}"], {})):
                        problem = f"'{unit[:40]}' is no unit or value of {column.name}"
                        raise bad_line(line, f"{problem}; {self.known.hint()}")
                    columns[n] = found[role][0]._replace(place=column.place, name=column.name)
                    self.has_units_row |= columns[n].factor not in (None, 1, column.factor)
        return rows[1:]

    def numbers(self, column: Column, convert: Callable[[str], float] = float) -> Floats:
        """Return the chunk's values, times the factor of their unit. An empty cell is NaN."""
        cells, mark, values = self.cells[column.place], self.decimal_mark, []
        if not re.search("[_,]" if mark == "." else "[_.]", "".join(cells)):
            with suppress(ValueError):
                values = [convert(cell.replace(",", ".") or "nan") for cell in cells]
        for line, cell in [] if values else zip(self.lines, cells, strict=True):
            try:
                text = with_point(column.name, cell, mark)
                values.append(convert(text.replace("_", "?") or "nan"))
            except InputError as error:
                raise bad_line(line, error) from None
            except ValueError:
                raise bad_line(line, f"{column.name} is '{cell[:40]}'; give a number") from None
        return np.array(values) * (column.factor or 1)


def read_table(lines: Iterable[str], known: Vocabulary, stated: Stated) -> Table:
    """Begin under the first row that names the columns or, failing that, at the first numbers."""
    lines = iter(lines)
    head = list(islice(lines, _HEAD_LINES))
    usual = mode([_delimiter(line.strip()) for line in head[-50:] if words(line)][::-1] or ",")
    header = _header(head, usual, known, stated)
    first, delimiter, names = header or _first_numbers(head, usual, known)
    begins_with_text = known.find(names[:1], stated).keys() & set(known.text_roles)
    rows = _rows(chain(head[first:], lines), first, delimiter, names, bool(begins_with_text))
    table = Table(names, rows, known, stated)
    table.decimal_mark = "," if delimiter == ";" else "."
    for number, line in enumerate([] if header else head[:first], 1):
        if len(_cells(line, delimiter)) == len(names):
            table.title = number, line.strip()[:200]
    return table


def _delimiter(line: str) -> str:
    found = next((mark for mark in ";\t|" if mark in line), None)
    return found or ("," if re.search(r",\s|,.*[.:]|[.:].*,|^\S*$", line) else " ")


def _cells(line: str, delimiter: str) -> list[str]:
    """Split a line that may be a header, even behind a comment sign."""
    line = line[:20_000].replace("\0", "").strip("\n ")
    line = line.lstrip("#%/ ") if _COMMENT.match(line) else line
    if delimiter == " ":
        return re.sub(r"\s+(?=[(\[])", "", line).replace('"', " ").split()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    width = max((n for n, cell in enumerate(cells, 1) if cell.strip()), default=0)
    return [cell.strip() for cell in cells[:width]]


_Start = tuple[int, str, list[str]]  # the lines before the rows, their delimiter, and the names


def _header(head: list[str], usual: str, known: Vocabulary, stated: Stated) -> _Start | None:
    by_name = {meaning: which for meaning, which in stated.items() if not which.isdigit()}
    for number, line in enumerate(head, 1):
        below = "".join(head[number : number + 20])
        for delimiter in [*(d for d in ",;\t|" if d in line and d in below), usual]:
            names = _cells(line, delimiter)
            if known.find(names, by_name) and known.is_header(known.find(names, stated)):
                return number, delimiter, names
    return None


def _first_numbers(head: list[str], delimiter: str, known: Vocabulary) -> _Start:
    """Find the first row of numbers, even a damaged one, which must not pass for a title."""
    for index, line in enumerate(head):
        cells = [] if _COMMENT.match(line) else _cells(line, delimiter)
        numbers = [cell for cell in cells if _NUMBER_OR_TIME.fullmatch(cell)]
        if len(cells) < 2 or len(numbers) < (len(cells) if delimiter == " " else 1):
            continue
        if numbers[1:] or cells[0] in numbers or _DAMAGED_NUMBER.search(cells[0]):
            return index, delimiter, [f"column {n + 1}" for n in range(len(cells))]
    raise InputError(f"it has no header that names its columns; add one, or {known.hint()}")


def _rows(
    lines: Iterator[str], before: int, delimiter: str, names: list[str], begins_with_text: bool
) -> Iterator[Row]:
    """Yield rows at the full width, less those that are blank, comments or the header again."""
    lines = map(str.strip, lines) if delimiter == " " else lines
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    width = len(names)
    try:
        for row in filter(None, rows):
            if len(row) != width or row[0][:1] in "#%/\t" or row[-1].strip() == names[-1]:
                text = ";".join(row)
                is_comment = _COMMENT.match(text) and not (begins_with_text and any(row[1:]))
                if is_comment or not text.strip("; \t") or words(text) == words(";".join(names)):
                    continue
                if "".join(row[width:]).strip():
                    raise csv.Error("a value stands under no column; quote it, or use semicolons")
                row += [""] * (width - len(row))
            yield before + rows.line_num, row
    except csv.Error as error:
        raise bad_line(before + rows.line_num, error) from None
