"""The render kernel's launch shapes, and the cache of the best for each card."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import writing_to
from ...core.files import replace_text
from ..kernel_source import kernel_source
from .plan import Waveforms

FORMAT_VERSION = 1
LONG_CHIPS, SHORT_CHIPS = "long chips", "short chips"


class Shape(NamedTuple):
    """None of these changes a bit of the output."""

    thread_samples: int
    staged_chips: int  # in shared memory, which competes with the tables for the L1 cache
    piece_samples: int


DEFAULTS = {LONG_CHIPS: Shape(16, 2304, 1 << 19), SHORT_CHIPS: Shape(8, 4608, 1 << 19)}
CHOICES = {
    "thread_samples": (8, 16, 32),
    "staged_chips": (384, 768, 1152, 2304, 4608),
    "piece_samples": (1 << 17, 1 << 18, 1 << 19, 1 << 20, 1 << 21),
}


def workload(waveforms: Waveforms) -> str:
    """Long chips are those of which no more than two reach a sample."""
    is_long = all(pulse.length <= 2 * pulse.chip_samples for pulse, _, _ in waveforms.spreadings)
    return LONG_CHIPS if is_long else SHORT_CHIPS


def cache_path() -> Path:
    folder = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(folder, "gnsslab", "tuning.json")


def best_shape(card: str, kind: str) -> Shape:
    """Return the tuned shape, or the default where the cache has none that is sound."""
    with suppress(KeyError, TypeError):
        shape = Shape(**_cached()[_key(card, kind)])
        if all(type(n) is int and n in CHOICES[name] for name, n in shape._asdict().items()):
            return shape
    return DEFAULTS[kind]


def remember(card: str, kind: str, shape: Shape) -> None:
    path = cache_path()
    shapes = _cached() | {_key(card, kind): shape._asdict()}
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_text(
            path, json.dumps({"format_version": FORMAT_VERSION, "shapes": shapes}, indent=2)
        )


def _cached() -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        content = json.loads(cache_path().read_bytes())
        if content["format_version"] == FORMAT_VERSION:
            return dict(content["shapes"])
    return {}


def _key(card: str, kind: str) -> str:
    return f"{card}, kernel {_kernel_version()}, {kind}"


@cache
def _kernel_version() -> str:
    return hashlib.sha256(kernel_source("render.cu").encode()).hexdigest()[:12]
