"""Options that several commands share. Values stay text: the engines check them."""

import re
from collections.abc import Callable
from typing import Any

import click

from ..core.settings import REQUIRED, Setting, Settings
from ..io.playback import PlaybackSettings

Command = Callable[..., None]


def of(settings: type[Settings], *left_out: str) -> Callable[[Command], Command]:
    """Add an option for each of those settings. One that is not given arrives as None."""

    def decorate(command: Command) -> Command:
        for name, setting in reversed(settings.described().items()):
            if setting.option != "" and name not in left_out:
                command = _option(setting)(command)
        return command

    return decorate


def _not_empty(context: click.Context, option: click.Parameter, given: Any) -> Any:
    refuse_empty(given)
    return given


def _option(setting: Setting[Any, Any]) -> Callable[[Command], Command]:
    unit = re.sub("[^a-z_]", "", setting.unit.lower().replace("/", "_"))
    stem = setting.name.removesuffix(f"_{unit}").replace("_", "-")
    if isinstance(setting.default, bool):
        return click.option(
            setting.option or f"--{'no-' * setting.default}{stem}",
            setting.name,
            is_flag=True,
            callback=lambda context, option, given: not setting.default if given else None,
            help=f"Off: {setting.help}" if setting.default else setting.help,
        )
    default = setting.default_text()
    return click.option(
        *(setting.option or f"--{stem}").split(),
        setting.name,
        required=setting.default is REQUIRED,
        metavar=setting.metavar or "|".join(setting.choices) or unit.upper() or "VALUE",
        callback=_not_empty,
        help=setting.help + f"  [default: {default}]" * bool(default),
    )


raw_recording = of(PlaybackSettings)


def refuse_empty(*values: object) -> None:
    """An unset shell variable must not select a default."""
    if "" in values:
        raise click.UsageError("an option was given an empty value")
