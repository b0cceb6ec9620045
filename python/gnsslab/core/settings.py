"""Settings, each described once. Signatures, help, options and stored keys come from here."""

import functools
import inspect
import math
import os
import textwrap
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeVar,
    get_args,
    overload,
)

from . import values
from .errors import InputError

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_: bool) -> Any:
        return lambda cls: cls


Given = TypeVar("Given")
Checked = TypeVar("Checked")
S = TypeVar("S", bound="Settings")
P = ParamSpec("P")
A = TypeVar("A")
B = TypeVar("B")
R = TypeVar("R")
FileName = str | os.PathLike[str]

REQUIRED: Any = inspect.Parameter.empty


class Setting(Generic[Given, Checked]):
    """A field that is given as one type, such as the text "75M", and read as another."""

    name: str

    def __init__(
        self,
        default: Any,
        help: str,
        check: Callable[[str, Any], Checked],
        *,
        unit: str = "",
        limits: tuple[float, float] | None = None,
        choices: Collection[str] = (),
        unset: str = "",
        option: str | None = None,
        metavar: str = "",
        store: Callable[[Checked], Any] | None = lambda value: value,
    ) -> None:
        """`check` takes the name and the value, or the default, and raises InputError.

        `unset` says what a default of None means. `option` is the name on the command line, or ""
        for none; by default it is the setting's name less its unit. `store` gives the checked
        value as JSON, and is None for a setting that does not shape the result.
        """
        self.default, self.help, self.check, self.store = default, help, check, store
        self.unit, self.limits, self.choices, self.unset = unit, limits, choices, unset
        self.option, self.metavar = option, metavar

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, settings: object, owner: type | None = None) -> Checked:
        return self.default if settings is None else vars(settings)[self.name]

    def __set__(self, settings: object, value: Given) -> None:
        given = self.default if values.is_blank(value) else value
        if given is REQUIRED:
            raise InputError(f"{self.name} is missing")
        vars(settings)[self.name] = self.check(self.name, given)

    def default_text(self) -> str:
        if self.default is None or self.default is REQUIRED:
            return self.unset
        return ",".join(f"{v:.10g}" if type(v) is float else str(v) for v in _listed(self.default))


def _listed(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def as_given(name: str, value: Any) -> Any:
    """The check of a setting that only its user can judge."""
    return value


def _unless_none(check: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    return lambda name, value: None if value is None else check(name, value)


Number = Setting[float | str | None, float]
OptionalNumber = Setting[float | str | None, float | None]
Whole = Setting[int | str | None, int]
OptionalWhole = Setting[int | str | None, int | None]
Flag = Setting[bool | None, bool]
Choice = Setting[str | None, str]
OptionalFile = Setting[FileName | None, Path | None]


def number(
    default: float | None,
    help: str,
    unit: str = "",
    low: float = -math.inf,
    high: float = math.inf,
    **more: Any,
) -> Setting[Any, Any]:
    check = _unless_none(lambda name, value: values.number(name, value, low, high))
    return Setting(default, help, check, unit=unit, limits=(low, high), **more)


def whole(default: int | None, help: str, low: int, high: int, **more: Any) -> Setting[Any, Any]:
    check = _unless_none(lambda name, value: values.whole_number(name, value, low, high))
    return Setting(default, help, check, limits=(low, high), **{"metavar": "N", **more})


def flag(default: bool | None, help: str, **more: Any) -> Setting[Any, Any]:
    return Setting(default, help, _unless_none(values.flag), **more)


def choice(
    default: str | None, help: str, choices: Collection[str], **more: Any
) -> Setting[Any, Any]:
    check = _unless_none(lambda name, value: values.choice(name, value, choices))
    return Setting(default, help, check, choices=choices, **more)


def file(default: str | None, help: str, **more: Any) -> Setting[Any, Any]:
    def store(path: Path | None) -> str | None:
        return None if path is None else str(path.resolve())

    check = _unless_none(values.path)
    return Setting(default, help, check, **{"metavar": "FILE", "store": store, **more})


# Not declared frozen: mypy would then read an inherited field as the type that it is given as.
@dataclass_transform(kw_only_default=True, eq_default=False)
class Settings:
    """Each subclass is a frozen, keyword-only dataclass. A blank value takes the default.

    Checks of one field against another go in `__post_init__`. A subclass declared with
    `kw_only=False` also takes its own fields by position.
    """

    def __init_subclass__(cls, kw_only: bool = True) -> None:
        dataclass(frozen=True, kw_only=kw_only, eq=False)(cls)

    @classmethod
    @functools.cache
    def described(cls) -> dict[str, Setting[Any, Any]]:
        """Return the descriptions by name, with those that shape the result first."""
        found = [inspect.getattr_static(cls, field.name) for field in fields(cls)]  # type: ignore[arg-type]
        return {one.name: one for one in sorted(found, key=lambda one: one.store is None)}

    @classmethod
    def from_keywords(cls: type[S], given: Mapping[str, Any]) -> S:
        """Like the constructor, but a misspelt keyword raises InputError with a suggestion."""
        values.check_names(given, cls.described(), "setting")
        return cls(**given)

    def stored(self) -> dict[str, Any]:
        """Return the settings that shape the result, as JSON."""
        described = self.described().items()
        return {name: one.store(getattr(self, name)) for name, one in described if one.store}

    def _resolve(self, **resolved: Any) -> None:
        """From `__post_init__`, fill in the defaults that depend on other settings."""
        vars(self).update(resolved)


class _TakingSettings(Protocol[P]):
    @overload
    def __call__(self, function: Callable[[Any], R]) -> Callable[P, R]: ...
    @overload
    def __call__(self, function: Callable[[A, Any], R]) -> Callable[Concatenate[A, P], R]: ...
    @overload
    def __call__(self, function: Callable[[A, B, Any], R]) -> Callable[Concatenate[A, B, P], R]: ...


def takes(settings: Callable[P, Settings]) -> _TakingSettings[P]:
    """Turn a function's last parameter, an instance of `settings`, into that class's keywords."""
    cls: Any = settings
    types = {field.name: get_args(field.type)[0] for field in fields(cls)}
    positional = [field.name for field in fields(cls) if not field.kw_only]
    kinds = {True: inspect.Parameter.POSITIONAL_OR_KEYWORD, False: inspect.Parameter.KEYWORD_ONLY}
    keywords = [
        inspect.Parameter(
            name, kinds[name in positional], default=one.default, annotation=types[name]
        )
        for name, one in cls.described().items()
    ]
    keywords.sort(key=lambda one: one.kind)

    def decorate(function: Any) -> Any:
        own = inspect.signature(function)
        *leading, last = own.parameters.values()
        front = own.replace(parameters=leading + keywords[: len(positional)])

        @functools.wraps(function)
        def wrapper(*arguments: Any, **given: Any) -> Any:
            named = {name: given.pop(name) for name in front.parameters if name in given}
            named = front.bind(*arguments, **named).arguments
            given |= {name: named.pop(name) for name in positional if name in named}
            return function(**named, **{last.name: cls.from_keywords(given)})

        signature = own.replace(parameters=leading + keywords)
        vars(wrapper).update(__signature__=signature, settings=cls)
        wrapper.__annotations__ = {one.name: one.annotation for one in leading + keywords}
        wrapper.__annotations__["return"] = signature.return_annotation
        lines = "\n".join(map(_help_line, cls.described().values()))
        wrapper.__doc__ = (
            f"{inspect.cleandoc(function.__doc__ or '')}\n\nSettings:\n{lines}".strip()
        )
        return wrapper

    return decorate


def _help_line(setting: Setting[Any, Any]) -> str:
    low, high = setting.limits or (-math.inf, math.inf)
    span = f"{low:g} to {high:g}" if high < math.inf else f"{low:g} or more" * (low > -math.inf)
    notes = ", ".join(filter(None, (setting.unit, span, *setting.choices)))
    text = f"{setting.name}{f' ({notes})' * bool(notes)}: {setting.help}"
    if default := setting.default_text():
        text += f" Default: {default}."
    return textwrap.fill(text, 88, initial_indent=" " * 4, subsequent_indent=" " * 8)
