"""A memory polynomial's coefficients, and the versioned JSON that holds them."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, writing_to
from ..core.files import is_special_file, replace_text
from ..core.values import flag, is_blank, number, optional_number, whole_number
from ..core.values import path as file_path
from ..io.text import read_lines

FORMAT = "gnsslab-dpd"
FORMAT_VERSION = 1
MAX_ORDER = 31
MAX_TAPS = 64
MAX_LAG = 16
LIMIT_RANGE = (1e-9, 1e9)
_MAX_BRANCHES = 512
_MAX_VALUE = 1e38  # kernels work in float32
_HEAD_BYTES = 1 << 20
_OF_SIGNAL = ("samp_rate", "center_freq", "rms")
_MAX_BYTES = 16 << 20


@dataclass(eq=False)
class Branch:
    """Taps on x(n) |x(n - envelope_lag)|^(order - 1), or on its conjugate.

    Tap k acts on the input `k - lead` samples before the output.
    """

    order: int
    taps: NDArray[np.complex128]
    conjugate: bool = False
    envelope_lag: int = 0
    lead: int = 0


class Score(NamedTuple):
    """How well an amplifier's output follows the original signal. NaN is "not measurable"."""

    nmse_db: float
    aclr_db: float
    power_db: float  # beside the output without predistortion
    image_db: float
    lo_db: float
    aclr_limited_by: str | None = None  # the feedback's "noise" or "bandwidth"


_STORED_FIGURES = Score._fields[:5]


class Leaks(NamedTuple):
    """The constant and the image's gain, at the amplifier's input and at its output."""

    lo_in: complex
    image_in: complex
    lo_out: complex
    image_out: complex


@dataclass(frozen=True, eq=False)
class Progress:
    """What one training iteration leaves for the next."""

    iteration: int
    step: float  # the share of an update that is taken; halved by a failure, doubled by a success
    last_good: "Coefficients"  # the best that a capture has shown
    last_good_score: Score
    # Only a capture without predistortion shows these.
    passband: tuple[float, float] | None = None  # of narrow feedback, in cycles a sample
    first_leaks: Leaks | None = None  # of an off-centre signal


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The sum of the branches and the constant, with its magnitude then held to `limit`.

    The branches see no |x| above `envelope_limit`, so their gain stays as it is beyond it.
    """

    branches: tuple[Branch, ...]
    constant: complex = 0j
    limit: float | None = None
    envelope_limit: float | None = None
    samp_rate: float | None = None  # these three are the training signal's, where they are known
    center_freq: float | None = None
    rms: float | None = None
    progress: Progress | None = field(default=None, repr=False)

    @property
    def latency_samples(self) -> int:
        """How many later inputs an output waits for."""
        return max(branch.lead + max(-branch.envelope_lag, 0) for branch in self.branches)

    @property
    def passes_through(self) -> bool:
        first, *others = self.branches
        is_plain = (first.order, first.conjugate, list(first.taps)) == (1, False, [1])
        return is_plain and not others and not self.constant

    def to_dict(self) -> dict[str, Any]:
        document = {"format": FORMAT, "format_version": FORMAT_VERSION, "samp_rate": self.samp_rate}
        document |= _known(center_freq=self.center_freq, rms=self.rms) | _model_fields(self)
        if self.progress:
            document["training"] = _progress_fields(self.progress)
        return document

    def save(self, name: str | os.PathLike[str]) -> None:
        with writing_to(name):
            replace_text(writable_path(name), _json_text(self.to_dict()) + "\n")


PASS_THROUGH = Coefficients((Branch(1, np.ones(1, complex)),))
CoefficientSource = Coefficients | Mapping[str, Any] | str | os.PathLike[str] | None


def writable_path(name: str | os.PathLike[str], mark: str = FORMAT) -> Path:
    """Only a file that has the `mark` of an earlier result may be replaced."""
    path = file_path("the output", name).resolve()
    if not path.parent.is_dir():
        raise InputError(
            f"the folder '{path.parent}' does not exist; create it, or write elsewhere"
        )
    if is_special_file(path) or not os.access(path.parent, os.W_OK):
        raise InputError(f"'{name}' cannot be written; choose another name or folder")
    if path.exists():
        with writing_to(name), path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head and mark.encode() not in head.replace(b"\0", b""):  # UTF-16 too
            raise InputError(f"'{name}' holds something else, and is kept; choose another name")
    return path


def load_coefficients(source: CoefficientSource) -> Coefficients:
    """Return the coefficients in a file or in a dictionary like it. None passes samples through."""
    if isinstance(source, Coefficients):
        return source
    if source is None or is_blank(source):
        return PASS_THROUGH
    if isinstance(source, Mapping):
        document, origin = source, "the coefficients given"
    elif isinstance(source, str | os.PathLike):
        document = _read_json(file_path("coefficients", source))
        origin = f"the coefficients in '{source}'"
    else:
        raise InputError(
            f"coefficients cannot be a {type(source).__name__}; give the path of a file from "
            "`gnsslab dpd train`, or its contents as a dictionary"
        )
    try:
        return _parse(document)
    except InputError as error:
        raise InputError(f"{origin} are refused: {error}") from None


def _read_json(path: Path) -> Any:
    text = "\n".join(read_lines(path, "the coefficient file", _MAX_BYTES))
    try:
        return json.loads(text)
    except (RecursionError, ValueError) as error:
        raise InputError(f"'{path}' is not valid JSON ({error}); mend it, or train again") from None


def _parse(document: Any) -> Coefficients:
    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise InputError(f'"format" is not "{FORMAT}"; give the output of `gnsslab dpd train`')
    if whole_number("format_version", document.get("format_version"), 1, 2**31) > FORMAT_VERSION:
        raise InputError("they come from a newer gr-gnsslab; upgrade to read them")
    training = document.get("training")
    return replace(
        _parse_model(document, ("format", "format_version", *_OF_SIGNAL, "training")),
        samp_rate=optional_number("samp_rate", document.get("samp_rate"), 1),
        center_freq=optional_number("center_freq", document.get("center_freq"), 0),
        rms=optional_number("rms", document.get("rms"), *LIMIT_RANGE),
        progress=None if training is None else _parse_progress(training),
    )


def _parse_model(source: Any, other_keys: tuple[str, ...] = ()) -> Coefficients:
    optional = ("constant", "limit", "envelope_limit", *other_keys)
    fields = _fields("the model", source, ("branches",), optional)
    branches = _members("branches", fields["branches"], _MAX_BRANCHES)
    return Coefficients(
        tuple(_parse_branch(f"branch {n}", branch) for n, branch in enumerate(branches, 1)),
        _parse_complex("constant", fields.get("constant", (0, 0))),
        optional_number("limit", fields.get("limit"), *LIMIT_RANGE),
        optional_number("envelope_limit", fields.get("envelope_limit"), *LIMIT_RANGE),
    )


def _parse_branch(name: str, source: Any) -> Branch:
    fields = _fields(name, source, ("order", "taps"), ("conjugate", "envelope_lag", "lead"))
    taps = _members(f"the taps of {name}", fields["taps"], MAX_TAPS)
    lag = fields.get("envelope_lag", 0)
    return Branch(
        order=whole_number(f"the order of {name}", fields["order"], 1, MAX_ORDER),
        taps=np.array([_parse_complex(f"tap {k} of {name}", tap) for k, tap in enumerate(taps)]),
        conjugate=flag(f"conjugate in {name}", fields.get("conjugate", False)),
        envelope_lag=whole_number(f"the envelope_lag of {name}", lag, -MAX_LAG, MAX_LAG),
        lead=whole_number(f"the lead of {name}", fields.get("lead", 0), 0, len(taps) - 1),
    )


def _parse_progress(source: Any) -> Progress:
    required = ("iteration", "step", "last_good", "last_good_score")
    fields = _fields("training", source, required, ("passband", "first_leaks"))
    score = _fields("last_good_score", fields["last_good_score"], _STORED_FIGURES)
    figures: dict[str, Any] = {
        key: math.nan if value is None else number(key, value) for key, value in score.items()
    }
    progress = Progress(
        whole_number("iteration", fields["iteration"], 1, 2**62),
        number("step", fields["step"], 1e-3, 1),
        _parse_model(fields["last_good"]),
        Score(**figures),
    )
    if "passband" in fields:
        edges = _fields("passband", fields["passband"], ("low", "high"))
        low = number("the passband's low", edges["low"], -0.5, 0.49)
        high = number("the passband's high", edges["high"], low + 0.01, 0.5)
        progress = replace(progress, passband=(low, high))
    if "first_leaks" in fields:
        leaks = _fields("first_leaks", fields["first_leaks"], Leaks._fields)
        parsed = {key: _parse_complex(key, value) for key, value in leaks.items()}
        progress = replace(progress, first_leaks=Leaks(**parsed))
    return progress


def _fields(
    name: str, source: Any, required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> Mapping[str, Any]:
    known = ", ".join(required + optional)
    if not isinstance(source, Mapping):
        raise InputError(f"{name} is not an object; give one with the keys {known}")
    for key in source:
        if key not in required + optional:
            raise InputError(f"{name} has the unknown key {key!r}; the keys are {known}")
    for key in required:
        if key not in source:
            raise InputError(f"{name} lacks '{key}'; add it, or train again")
    return source


def _members(name: str, source: Any, most: int) -> Any:
    if not isinstance(source, list | tuple) or not 1 <= len(source) <= most:
        raise InputError(f"{name} must be a list of 1 to {most}")
    return source


def _parse_complex(name: str, source: Any) -> complex:
    if not isinstance(source, list | tuple) or len(source) != 2:
        raise InputError(f"{name} is {source!r:.40}; give [real, imaginary]")
    real, imaginary = (number(name, part, -_MAX_VALUE, _MAX_VALUE) for part in source)
    return complex(real, imaginary)


def _pair(value: complex) -> list[float]:
    return [float(value.real), float(value.imag)]


def _known(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _progress_fields(progress: Progress) -> dict[str, Any]:
    figures = {key: getattr(progress.last_good_score, key) for key in _STORED_FIGURES}
    band, leaks = progress.passband, progress.first_leaks
    return _known(
        iteration=progress.iteration,
        step=progress.step,
        last_good_score={key: None if math.isnan(n) else n for key, n in figures.items()},
        last_good=_model_fields(progress.last_good),
        passband=band and {"low": band[0], "high": band[1]},
        first_leaks=leaks and {key: _pair(value) for key, value in leaks._asdict().items()},
    )


def _model_fields(model: Coefficients) -> dict[str, Any]:
    return {
        "limit": model.limit,
        "envelope_limit": model.envelope_limit,
        "constant": _pair(model.constant),
        "branches": [
            {
                "order": branch.order,
                "conjugate": branch.conjugate,
                "envelope_lag": branch.envelope_lag,
                "lead": branch.lead,
                "taps": [_pair(tap) for tap in branch.taps],
            }
            for branch in model.branches
        ],
    }


def _json_text(value: Any, indent: str = "") -> str:
    """Lay JSON out with a line for each key and for each tap."""
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f'{inner}"{key}": {_json_text(item, inner)}' for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(inner + _json_text(v, inner) for v in value) + f"\n{indent}]"
    return json.dumps(value, allow_nan=False)
