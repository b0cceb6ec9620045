"""Reads samples from I,Q text, as instruments, scripts and spreadsheets save it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import InputError, log
from .columns import Column, Quantity, Stated, Vocabulary, words
from .table import Table, bad_line, read_table
from .text import open_text

_MAX_BYTES = 256 << 20
_NOT_I_OR_Q = r"(mag|amp|abs|env|phase|ang|arg|time|index|freq|pow|level|db)\w*|phi|theta|r|t|n"
_PARTS = {"i": "i|re|real|in ?phase", "q": "q|im|imag|imaginary|quadrature"}
IQ_COLUMNS = Vocabulary(
    {role: Quantity(nouns, None) for role, nouns in _PARTS.items()},
    [{"i", "q"}],
    "columns",
    "i=1,q=2",
)


def read_iq_text(path: Path, columns: Stated | None = None) -> NDArray[np.complex128]:
    """Return a sample for each row. With more than two columns, I and Q must be named."""
    with open_text(path, "the capture", _MAX_BYTES) as file:
        try:
            table = read_table(file, IQ_COLUMNS, columns or {})
            if not IQ_COLUMNS.is_header(table.columns):
                _name_two_columns(table, path)
            parts = [_finite(table, "i") + 1j * _finite(table, "q") for _ in table.chunks()]
            if not parts:
                raise InputError("it holds no samples; give two columns of numbers, I and Q")
        except InputError as error:
            raise InputError(f"the capture '{path}': {error}") from None
    return np.concatenate(parts)


def _name_two_columns(table: Table, path: Path) -> None:
    (line, title), hint = table.title, IQ_COLUMNS.hint()
    if len(table.names) != 2 or table.columns:
        problem = f"it has {len(table.names)} columns, and with decimal commas use semicolons"
        raise InputError(f"{problem}; for I and Q add a header that names them, or {hint}")
    if title and not any(map(str.isdigit, words(title))):
        if any(
            map(Quantity("|".join([_NOT_I_OR_Q, *_PARTS.values()]), None).words_in, words(title))
        ):
            raise bad_line(line, f"'{title}' is not I and Q; convert it, or if it is, {hint}")
        log.warning("'%s': the columns under '%s' are taken as I and Q", path, title)
    table.columns = {"i": [Column(0, "I")], "q": [Column(1, "Q")]}


def _finite(table: Table, role: str) -> Floats:
    column = table.one(role) or table.columns[role][0]
    if not np.isfinite(values := table.numbers(column)).all():
        n = int(np.argmin(np.isfinite(values)))
        cell = table.cells[column.place][n][:40]
        raise bad_line(table.lines[n], f"{column.name} is '{cell}'; give a finite number")
    return values
