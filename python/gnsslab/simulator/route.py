"""The `trajectory` setting: nothing, a file, or a built-in shape with its numbers."""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..core import values
from ..core.errors import InputError
from ..geometry.motion import Circle, Line, Motion, Orbit, Place, Standing
from ..io.trajectory import read_trajectory

Trajectory = str | os.PathLike[str] | Mapping[str, Any] | None

_SHAPES: dict[str, Callable[..., Motion]] = {"line": Line, "circle": Circle, "orbit": Orbit}
_LIMITS = {
    "speed_m_s": (0, 20_000),
    "radius_m": (0.01, 1e8),
    "heading_deg": (-360, 360),
    "climb_deg": (-90, 90),
    "inclination_deg": (0, 180),
}
_EXAMPLE = "circle,speed_m_s=30,radius_m=500"
_LOWEST_ORBIT_M = 100_000


def parse_motion(trajectory: Trajectory, position: Place) -> Motion:
    """Return the antenna's motion. Shapes start at `position`; a flat file takes its height."""
    keys = resolved_trajectory(trajectory)
    if keys is None:
        return Standing(position)
    if isinstance(keys, str):
        return read_trajectory(Path(keys), position.height_m)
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
    """Return None, an absolute path, or a shape with every key. A path is relative to `folder`."""
    if values.is_blank(trajectory):
        return None
    if isinstance(trajectory, Mapping):
        return _checked(dict(trajectory))
    if not isinstance(trajectory, str | os.PathLike):
        raise InputError(
            f"trajectory is {trajectory!r}; give a file's path, or a shape like {_EXAMPLE}"
        )
    path = ((folder or Path()) / os.path.expanduser(trajectory)).absolute()  # noqa: PTH111
    if isinstance(trajectory, str) and not os.path.isfile(path):  # noqa: PTH113 (never raises)
        text = trajectory.strip()
        if text.lower() in _SHAPES or re.match(r"[\w=]+[\s,;:]+\w+\s*=[^/\\]*$", text):
            return _checked(_keys_in(text))
    return str(path)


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
