"""Markdown tables of settings and keys."""

import inspect
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints, is_typeddict

from gnuradio.gnsslab.core.settings import REQUIRED

ROOT = Path(__file__).parents[2]
_MOST_SHOWN = 1e9  # larger limits only keep arithmetic finite


def plain(text: str) -> str:
    """Escape what Markdown would take for markup, except within `code`."""
    return re.sub(r"(`[^`]*`)|([*<|\[])", lambda found: found[1] or f"\\{found[2]}", text)


def code(*names: object) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _number(value: float) -> str:
    return re.sub(r"e\+0*", "e", f"{value:g}")


def values_of(setting: Any) -> str:
    low, high = setting.limits or (-math.inf, math.inf)
    if setting.choices:
        return code(*setting.choices)
    if high <= _MOST_SHOWN:
        return f"{_number(low)} to {_number(high)} {setting.unit}"
    return f"{_number(low)} {setting.unit} or more" if low >= -_MOST_SHOWN else setting.unit


def default_of(setting: Any) -> str:
    return "*required*" if setting.default is REQUIRED else plain(setting.default_text())


def settings_table(settings: Mapping[str, Any], title: str = "Key") -> str:
    rows = [
        (code(name), plain(one.help), values_of(one), default_of(one))
        for name, one in settings.items()
    ]
    return table((title, "Meaning", "Values", "Default"), rows)


def type_name(hint: Any) -> str:
    """Name a type in a few words, with the keys of any record in it."""
    origin, parts = get_origin(hint), get_args(hint)
    if is_typeddict(hint) or hasattr(hint, "_fields"):
        return f"{{{code(*hint.__annotations__)}}}"
    if origin is Literal:
        return code(*parts)
    if origin in (list, tuple):
        return f"{origin.__name__} of {type_name(parts[0])}"
    if (origin and not inspect.isclass(origin)) or NoneType in parts:
        return " or ".join(map(type_name, parts))
    return "None" if hint is NoneType else (origin or hint).__name__


def types_of(record: type) -> dict[str, str]:
    return {key: type_name(hint) for key, hint in get_type_hints(record).items()}


def guide_rows(section: str) -> list[tuple[list[str], str]]:
    """Return the keys and the `Meaning` of each table row under a heading, named as PAGE#ANCHOR."""
    page, _, anchor = section.partition("#")
    text = (ROOT / "docs" / page).read_text("utf-8")
    # The reference lies one folder below the guides.
    text = re.sub(r"\]\((?!\w+:)(#?)", lambda link: f"](../{link[1] and f'{page}#'}", text)
    rows, column, is_within = [], None, False
    for line in text.splitlines():
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        if title := re.match(r"##+ (.*)", line):
            is_within = re.sub(r"[^\w\- ]", "", title[1].lower()).replace(" ", "-") == anchor
        elif not is_within or not cells:
            column = None
        elif "Meaning" in cells:
            column = cells.index("Meaning")
        elif column and (keys := re.findall("`(.*?)`", cells[0])):
            rows.append((keys, cells[column]))
    return rows


def keys_table(keys: Iterable[str], *sections: str) -> str:
    """List the code's keys, with their types if `keys` maps to those, and the guides' meanings."""
    left = dict(keys) if isinstance(keys, Mapping) else dict.fromkeys(keys, "")
    has_types, rows = any(left.values()), []
    for section in sections:
        for named, meaning in guide_rows(section):
            if found := {key: left.pop(key) for key in named if key in left}:
                kinds = "; ".join(dict.fromkeys(found.values()))
                rows.append((code(*found), meaning, kinds)[: 2 + has_types])
    if left:
        raise LookupError(f"give {code(*left)} a row with a Meaning in docs/{sections[0]}")
    return table(("Key", "Meaning", "Type")[: 2 + has_types], rows)
