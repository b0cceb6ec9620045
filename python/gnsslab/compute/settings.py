"""The settings that choose where an engine runs."""

from typing import Any

from ..core.settings import (
    Choice,
    OptionalNumber,
    OptionalWhole,
    Setting,
    Settings,
    choice,
    number,
    whole,
)
from ..core.values import is_blank, items, whole_number

BACKENDS = ("auto", "cuda", "cpu")


def parse_devices(name: str, devices: Any) -> tuple[int, ...]:
    if is_blank(devices) or str(devices).strip().lower() == "auto":
        return ()
    return tuple(whole_number("a device", one, 0, 63) for one in items(devices))


class BackendSettings(Settings):
    backend: Choice = choice(
        "auto", "Where to compute. auto takes a working GPU, or else the CPU.", BACKENDS, store=None
    )


class ComputeSettings(BackendSettings):
    threads: OptionalWhole = whole(None, "CPU threads.", 0, 1024, unset="one a core", store=None)


class RenderSettings(ComputeSettings):
    devices: Setting[str | int | list[int] | tuple[int, ...] | None, tuple[int, ...]] = Setting(
        None,
        "The GPUs that share the work.",
        parse_devices,
        unset="as real time needs",
        metavar="0,1",
        store=None,
    )


class LatencySettings(Settings):
    latency_s: OptionalNumber = number(
        None, "The most that the buffer holds.", "s", 1e-3, 10, unset="the fastest", store=None
    )
