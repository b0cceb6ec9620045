"""What a table's columns hold: from their names, or as the user states it."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.errors import InputError

# From a name that a header could have, such as time_us, to a column's name or its number from 1.
Stated = Mapping[str, str]

TIME_UNITS = {"ms|msec|millis|millisecond|milliseconds": 1e-3, "us|usec|microseconds": 1e-6}
TIME_UNITS |= {"ns|nsec|nsecs|nanos|nanosec|nanoseconds": 1e-9, "s|sec|secs|second|seconds": 1}
TIME_UNITS |= {"min|minutes": 60, "h|hours": 3600, "days": 86_400}
ANGLE_UNITS = {"deg|degree|degrees": 1, "rad|radian|radians": math.degrees(1)}


def words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", name).lower().replace("\N{GREEK SMALL LETTER MU}", "u")
    return re.findall(r"[^\W_]+", plain)


class Column(NamedTuple):
    place: int
    name: str
    words: tuple[str, ...] = ()
    factor: float | None = None  # of its unit, if it names one
    is_stated: bool = False

    def says(self, any_of: str) -> bool:
        return not set(self.words).isdisjoint(any_of.split("|"))


class Quantity(NamedTuple):
    """A column holds it if its name has one of `nouns`, and otherwise only `others` and units."""

    nouns: str  # here and below, words are divided by |
    others: str | None = ""  # None: the noun comes first, and any words may follow
    units: Mapping[str, float] = {}

    def words_in(self, name: str) -> list[str]:
        if not re.search(r"[^\W\d]", name):
            return []
        if self.others is None:
            return words(name) if re.match(rf"({self.nouns})\b", " ".join(words(name))) else []
        known = "|".join([self.nouns, self.others, *self.units]).split("|")
        longest_first, found = "|".join(sorted(filter(None, known), key=len, reverse=True)), []
        for word in words(name):  # which may be several, as in UnixTimeMillis
            parts = re.findall(longest_first, word)
            if "".join(parts) != word or (len(word) < 4 and len(parts) > 1):
                return []
            found += parts
        return found if set(self.nouns.split("|")) & set(found) else []


class Vocabulary(NamedTuple):
    """The columns that one kind of table may have."""

    quantities: Mapping[str, Quantity]  # by role
    headers: list[set[str]]  # a row that names any one set of roles is the header
    setting: str  # by which the user states columns
    example: str
    text_roles: tuple[str, ...] = ()

    def find(self, names: list[str], stated: Stated) -> dict[str, list[Column]]:
        """Return the columns by role. One that is stated displaces the others of its role."""
        meanings = {" ".join(words(which)): meaning for meaning, which in stated.items()}
        found: dict[str, list[Column]] = {}
        for place, name in enumerate(names):
            meaning = meanings.get(str(place + 1)) or meanings.get(" ".join(words(name)))
            for role, quantity in self.quantities.items():
                if said := quantity.words_in(meaning or name):
                    units = [f for u, f in quantity.units.items() if set(u.split("|")) & set(said)]
                    column = Column(place, name, (*said,), min(units, default=None), bool(meaning))
                    found.setdefault(role, []).append(column)
                    break
        return {role: [c for c in cs if c.is_stated] or cs for role, cs in found.items()}

    def is_header(self, columns: Mapping[str, Any]) -> bool:
        return any(roles <= columns.keys() for roles in self.headers)

    def hint(self, *examples: str) -> str:
        options = " or ".join(f'--columns "{one}"' for one in examples or [self.example])
        return f"state it like {options} (the setting {self.setting})"

    def check(self, name: str, value: Any) -> Stated | None:
        """Check what the user states, as a mapping or as text like the example."""
        if isinstance(value, str):
            value = dict(pair.partition("=")[::2] for pair in re.split("[,;]", value))
        pairs = value.items() if isinstance(value, Mapping) else [(value, "")] * (value is not None)
        stated = {str(meaning).strip(): str(which).strip() for meaning, which in pairs}
        for meaning, which in stated.items():
            if not which or not self.find([meaning], {}):
                raise InputError(
                    f"{name} has '{meaning}={which}'; give a name that a header could have, and "
                    f"then the column's own name or number, like {self.example}"
                )
        return stated or None
