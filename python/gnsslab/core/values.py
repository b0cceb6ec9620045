"""Checks for single settings, which may arrive as Python values or as typed text."""

import difflib
import inspect
import math
import os
import re
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from .errors import InputError

T = TypeVar("T")
Number = float | str
Names = str | int | Iterable[str | int] | None

_PREFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "G": 10**9}


def is_blank(value: Any) -> bool:
    """Tell whether a setting was left out: Companion passes an empty field as ''."""
    return value is None or (isinstance(value, str | list | tuple) and len(value) == 0)


def check_names(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(str(name), list(known), n=1, cutoff=0)
            advice = f"the nearest is '{nearest[0]}'" if nearest else "leave it out"
            raise InputError(f"there is no {kind} '{name}'; {advice}")


def from_keywords(make: Callable[..., T], keywords: dict[str, Any]) -> T:
    """Call `make` with the keywords that are not blank, after checking their spelling."""
    parameters = inspect.signature(make).parameters
    check_names(keywords, parameters, "setting")
    given = {name: value for name, value in keywords.items() if not is_blank(value)}
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in given:
            raise InputError(f"{name} is missing")
    return make(**given)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return a finite number in [low, high]. Text may be written 75e6 or 75M."""
    try:
        if isinstance(value, str):
            text = value.strip().replace("\N{MINUS SIGN}", "-")
            factor = _PREFIXES.get(text[-1:], 1)
            result = float(Decimal(text[:-1] if factor > 1 else text) * factor)
        else:
            result = math.nan if isinstance(value, bool) else float(value)
    except (ArithmeticError, TypeError, ValueError):
        result = math.nan
    if not math.isfinite(result):
        raise InputError(f"{name} is {value!r}; give a number, written like 2.5, 75e6 or 75M")
    if not low <= result <= high:
        span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} is {result:g}; give a value {span}")
    return result


def optional_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf
) -> float | None:
    return None if is_blank(value) else number(name, value, low, high)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:
        return value
    try:
        exact = Decimal(str(value))
        if exact == exact.to_integral_value() and low <= exact <= high:
            return int(exact)
    except ArithmeticError:
        pass
    raise InputError(f"{name} is {value!r}; give a whole number from {low} to {high}")


def flag(name: str, value: Any) -> bool:
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise InputError(f"{name} is {value!r}; give True or False")
    return bool(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """Return the option that `value` names, in any letter case."""
    for option in options:
        if str(value).strip().lower() == option.lower():
            return option
    raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(options)}")


def path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} is {value!r}; give a file's path")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's raises for ~drive.csv)


def items(value: Any) -> list[Any]:
    """Return the members of a list, or of text divided by commas, semicolons or spaces."""
    if isinstance(value, str):
        return re.findall(r"[^,;\s]+", value)
    if value is None:
        return []
    is_scalar = not isinstance(value, Iterable) or getattr(value, "ndim", None) == 0
    return [value] if is_scalar else list(value)
