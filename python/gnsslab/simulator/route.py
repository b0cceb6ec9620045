"""The `trajectory` setting: nothing, a file, arrays, live, or a built-in shape with its numbers."""

import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import values
from ..core.dates import parse_minute
from ..core.errors import InputError, log
from ..core.settings import Setting, Settings
from ..core.timescales import parse_calendar
from ..geometry.live_motion import LiveMotion
from ..geometry.motion import Circle, Line, Motion, Orbit, Place, Standing
from ..io.columns import Stated
from ..io.trajectory import AS_IT_SAYS, read_trajectory
from ..io.trajectory.layout import EPOCHS, POINT_COLUMNS, Layout

Trajectory = str | os.PathLike[str] | Mapping[str, Any] | ArrayLike | None

HEIGHT_RANGE_M = -1000, 10_000_000
_SHAPES: dict[str, Callable[..., Motion]] = {
    "line": Line,
    "circle": Circle,
    "orbit": Orbit,
    "live": LiveMotion,
}
_LIMITS = {
    "speed_m_s": (0, 20_000),
    "radius_m": (0.01, 1e8),
    "heading_deg": (-360, 360),
    "climb_deg": (-90, 90),
    "inclination_deg": (0, 180),
}
_EXAMPLE = "circle,speed_m_s=30,radius_m=500"
_LOWEST_ORBIT_M = 100_000
_MOST_ARRAY_VALUES = 1_000_000  # they are stored in a recording's metadata


def parse_position(name: str, position: Any) -> Place:
    parts = values.items(position.strip().strip("()[]") if isinstance(position, str) else position)
    if len(parts) != 3:
        raise InputError(
            f"position is {position!r}; give latitude and longitude in degrees and height in "
            "metres, with decimal points, like 30.5,114.3,50"
        )
    return Place(
        values.number("the latitude", parts[0], -90, 90),
        values.number("the longitude", parts[1], -180, 180),
        values.number("the height", parts[2], *HEIGHT_RANGE_M),
    )


def optional_position(use: str) -> Setting[str | Sequence[float] | None, list[float] | None]:
    return Setting(
        None,
        f"{use}: latitude and longitude in degrees, and metres above the ellipsoid.",
        lambda name, value: None if value is None else list(parse_position(name, value)),
    )


def is_live(trajectory: str | dict[str, Any] | None) -> bool:
    return trajectory == {"shape": "live"}


def _time_scale(name: str, value: Any) -> str | None:
    with suppress(InputError):
        if value is None or parse_minute(f"00:00 {value}").scale:
            return value and str(value).strip().upper()
    raise InputError(f"{name} is {value!r}; give UTC, GPST, BDT, or a time zone like +08:00")


def _epoch(name: str, value: Any) -> str | None:
    if value is None or str(value).strip().isalpha():
        return value and values.choice(name, value, EPOCHS)
    parse_calendar(name, value)
    return str(value)


class LayoutSettings(Settings):
    """What a trajectory's file does not say, or says wrongly."""

    trajectory_columns: Setting[str | Mapping[str, str | int] | None, Stated | None] = Setting(
        None,
        "What a trajectory's columns hold, and in which units, like time_us=timestamp,msl_ft=4.",
        POINT_COLUMNS.check,
        unset="as its header says",
        option="--columns",
        metavar="LIST",
    )
    trajectory_time_scale: Setting[str | None, str | None] = Setting(
        None,
        "The clock of a trajectory's times: UTC, GPST, BDT, or a time zone like +08:00.",
        _time_scale,
        unset="as it says, or UTC",
        option="--time-scale",
        metavar="SCALE",
    )
    trajectory_epoch: Setting[str | date | None, str | None] = Setting(
        None,
        f"From when a trajectory's times count: a date and time, or {', '.join(EPOCHS)}.",
        _epoch,
        unset="as it says",
        option="--epoch",
        metavar="TIME",
    )

    @property
    def layout(self) -> Layout:
        return Layout(self.trajectory_columns, self.trajectory_time_scale, self.trajectory_epoch)


def parse_motion(trajectory: Trajectory, position: Place, layout: Layout = AS_IT_SAYS) -> Motion:
    """Return the antenna's motion. Shapes start at `position`; a flat file takes its height."""
    keys = resolved_trajectory(trajectory)
    if isinstance(keys, str):
        return read_trajectory(Path(keys), position.height_m, layout)
    if keys and "shape" not in keys:
        return read_trajectory(keys, position.height_m, layout)
    if any(layout):
        log.warning(
            "a trajectory's columns, time scale and epoch have no effect without its points"
        )
    if keys is None:
        return Standing(position)
    shape = keys.pop("shape")
    if shape == "orbit" and position.height_m < _LOWEST_ORBIT_M:
        raise InputError(
            f"an orbit keeps the height of position, which is {position.height_m:g} m; give "
            f"{_LOWEST_ORBIT_M} m or more, like 30,114,550e3"
        )
    return _SHAPES[shape](position, **keys)


def resolved_trajectory(
    trajectory: Trajectory, folder: Path | None = None
) -> str | dict[str, Any] | None:
    """Return None, an absolute path, lists by column, or a shape with every key.

    A path is relative to `folder`.
    """
    if values.is_blank(trajectory):
        return None
    if hasattr(trajectory, "keys"):  # a mapping, or a data frame
        keys = {str(name): trajectory[name] for name in trajectory.keys()}  # type: ignore[index,union-attr]  # noqa: SIM118
        is_table = "shape" not in keys and any(map(_is_sequence, keys.values()))
        return _lists(keys) if is_table else _checked(keys)
    if _is_sequence(trajectory):
        return _lists(_columns_of(trajectory))
    if not isinstance(trajectory, str | os.PathLike):
        raise InputError(
            f"trajectory is {trajectory!r}; give a file's path, arrays, or a shape like {_EXAMPLE}"
        )
    path = ((folder or Path()) / os.path.expanduser(trajectory)).absolute()  # noqa: PTH111
    if isinstance(trajectory, str) and not os.path.isfile(path):  # noqa: PTH113 (never raises)
        text = trajectory.strip()
        if text.lower() in _SHAPES or re.match(r"[\w=]+[\s,;:]+\w+\s*=[^/\\]*$", text):
            return _checked(_keys_in(text))
    return str(path)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _columns_of(rows: Any) -> dict[str, Any]:
    """Rows have no names, so they are as a file with no header, unless the columns are stated."""
    if names := getattr(getattr(rows, "dtype", None), "names", None):
        return {name: rows[name] for name in names}
    if not all(map(_is_sequence, rows)) or len({len(row) for row in rows}) != 1:
        raise InputError(
            "the trajectory's rows are not all of one length; give each a time, and latitude, "
            "longitude and height or x, y and z"
        )
    return {f"column {n}": cells for n, cells in enumerate(zip(*rows, strict=True), 1)}


def _lists(columns: dict[str, Any]) -> dict[str, Any]:
    """Return the columns as JSON holds them, so that a recording can be made again."""
    sizes = [len(column) if _is_sequence(column) else 0 for column in columns.values()]
    if len(set(sizes)) != 1:
        found = ", ".join(f"{name} {size}" for name, size in zip(columns, sizes, strict=True))
        raise InputError(f"the trajectory's arrays differ in length ({found}); give each point's")
    if sum(sizes) > _MOST_ARRAY_VALUES:
        raise InputError(
            f"the trajectory has over {_MOST_ARRAY_VALUES:,} values, too many to store with a "
            "recording; save it as CSV, and give that file"
        )

    def plain(value: Any) -> float | str:
        is_number = isinstance(value, float | np.floating) and np.isfinite(value)
        return float(value) if is_number else "" if value is None else str(value)

    return {name: [plain(value) for value in column] for name, column in columns.items()}


def _keys_in(text: str) -> dict[str, Any]:
    shape, *pairs = values.items(re.sub(r"\s*=\s*", "=", text.lower()).replace(":", ",", 1))
    keys = {"shape": shape.removeprefix("shape=")}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or name in keys:
            raise InputError(
                f"trajectory '{text}' has a stray '{pair}'; give each key once, with decimal "
                f"points, like {_EXAMPLE}"
            )
        keys[name] = value
    return keys


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    if "shape" not in given:
        values.check_names(given, ["shape", "turn", *_LIMITS], "trajectory key")
        raise InputError(f"the trajectory has no shape; choose from {', '.join(_SHAPES)}")
    shape = values.choice("the trajectory's shape", given.pop("shape"), _SHAPES)
    _, *parameters = inspect.signature(_SHAPES[shape]).parameters.values()
    values.check_names(given, [parameter.name for parameter in parameters], f"{shape} key")
    keys: dict[str, Any] = {"shape": shape}
    for parameter in parameters:
        name = parameter.name
        value = given.get(name, parameter.default)
        if value is parameter.empty:
            raise InputError(f"a {shape} needs {name}; add it to the trajectory")
        if name == "turn":
            keys[name] = values.choice(name, value, ("right", "left"))
        else:
            keys[name] = values.number(name, value, *_LIMITS[name])
    return keys
