"""Dates, however they are spelt. One that could be read two ways is refused."""

import re
from datetime import datetime

from dateutil import parser

from .errors import InputError

_NUMERIC_DATE = re.compile(r"(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d\d|\d{4})")


class Dates:
    """Of dates from one source, any can settle whether days or months come first."""

    def __init__(self, texts: list[str]) -> None:
        self.exist = any(texts)
        numeric = [match for text in set(texts) if (match := _NUMERIC_DATE.fullmatch(text))]
        self._day_first = any(int(match[1]) > 12 or match[2] == "." for match in numeric)
        self._month_first = any(int(match[3]) > 12 for match in numeric)
        self._known: dict[str, datetime] = {}

    def midnight(self, text: str) -> datetime:
        if text not in self._known:
            self._known[text] = self._parse(text)
        return self._known[text]

    def _parse(self, text: str) -> datetime:
        numeric = _NUMERIC_DATE.fullmatch(text)
        if numeric and int(numeric[1]) != int(numeric[3]) and self._day_first == self._month_first:
            raise InputError(
                f"the date {text} may have its day or its month first; write it like 2025-01-31"
            )
        try:
            # A part that is missing comes from the default, and then the two differ.
            date, again = (
                parser.parse(text, default=default, dayfirst=bool(numeric) and self._day_first)
                for default in (datetime(2004, 1, 1), datetime(2008, 3, 3))
            )
            if date == again and date.tzinfo is None and not (date.hour or date.minute):
                return date
        except (ValueError, OverflowError):
            pass
        raise InputError(f"'{text[:40]}' is not a date; write it like 2025-01-31")
