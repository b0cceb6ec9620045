"""Writes coefficients for other tools: CSV, MATLAB and a C header, in floating or fixed point."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import numpy as np
from scipy.io import savemat

from ..core.errors import InputError, writing_to
from ..core.files import check_output, replace_bytes
from .captures import open_capture
from .cascade import limit_for
from .coefficients import Coefficients, load_coefficients, writable_path
from .feedback.refusals import check_samples
from .fitting import Signal, evaluate, values_of, with_values
from .scores import INNER, decibels, energy
from .settings import ExportSettings
from .stimuli import dpd_test_signal
from .suitability import active_rms, check_level, check_tuning

_SIGNAL_SAMPLES = 1 << 16
_MARK = "fraction_bits"  # every export holds it
_USUAL_RMS = 0.2
_EQUATION = (
    "z(n) is the sum over the terms of (re + j im) 2^-fraction_bits u(n - delay). u(n) is x(n), or "
    "its conjugate, times min(|x(n - envelope_lag)|, envelope_limit)^(order - 1). For order 0, the "
    "constant, u(n) is 1. Then |z| is held to limit. A limit of 0 is none."
)


class Term(NamedTuple):
    order: int
    conjugate: int
    envelope_lag: int
    delay: int
    fraction_bits: int
    re: float
    im: float


class Exported(TypedDict):
    path: Path
    terms: int
    bits: int | None
    rounding_error_db: float  # of the output, beside that of the exact coefficients


def export_file(coefficients: str, output: str, settings: ExportSettings) -> Exported:
    path, model = writable_path(output, _MARK), load_coefficients(coefficients)
    check_output(path, [coefficients, settings.signal])
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"'{output}' must end in {', '.join(_WRITERS)}, which chooses its format")
    signal = _signal(model, settings)
    terms = list(_terms(model, settings.bits))
    values = np.array([complex(t.re, t.im) * 2.0**-t.fraction_bits for t in terms])
    exact = replace(model, limit=limit_for(model, signal))
    stored = with_values(model.branches, values)
    rounded = replace(exact, branches=stored.branches, constant=stored.constant)
    wanted = evaluate(exact, signal)[INNER]
    error_db = decibels(energy(evaluate(rounded, signal)[INNER] - wanted) / (energy(wanted) or 1))

    facts = {
        "limit": exact.limit or 0.0,
        "envelope_limit": model.envelope_limit or 0.0,
        "samp_rate": model.samp_rate or 0.0,
        "rms": model.rms or 0.0,
        "bits": settings.bits or 0,
        "rounding_error_db": round(error_db, 2),
    }
    with writing_to(path):
        replace_bytes(path, _WRITERS[path.suffix.lower()](terms, facts, path.stem))
    return Exported(path=path, terms=len(terms), bits=settings.bits, rounding_error_db=error_db)


def _signal(model: Coefficients, settings: ExportSettings) -> Signal:
    if not settings.signal:
        return dpd_test_signal(rms=model.rms or _USUAL_RMS).astype(complex)
    capture = open_capture(settings.signal, settings)
    signal = capture.read(0, _SIGNAL_SAMPLES).astype(complex)
    check_samples(f"'{settings.signal}'", signal)
    check_tuning(model, capture.samp_rate, capture.center_freq)
    check_level(model, active_rms(signal))
    return signal


def _terms(model: Coefficients, bits: int | None) -> Iterator[Term]:
    """Each branch has its own binary point, since higher orders have far larger taps."""
    groups = [(b.order, int(b.conjugate), b.envelope_lag, -b.lead, b.taps) for b in model.branches]
    for order, conjugate, lag, first, taps in [*groups, (0, 0, 0, 0, values_of(model)[-1:])]:
        parts, shift = np.array([taps.real, taps.imag]).T, 0
        if bits:
            if largest := np.abs(parts).max():
                shift = math.floor(math.log2(2 ** (bits - 1) - 1) - math.log2(largest))
            parts = np.round(np.ldexp(parts, shift)).astype(np.int64)
        for delay, (real, imaginary) in enumerate(parts.tolist(), first):
            yield Term(order, conjugate, lag, delay, shift, real, imaginary)


def _csv(terms: list[Term], facts: dict[str, Any], name: str) -> bytes:
    """A plain table, so every row repeats what holds for them all."""
    text = io.StringIO()
    rows = [(*Term._fields, *facts), *((*term, *facts.values()) for term in terms)]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _matlab(terms: list[Term], facts: dict[str, Any], name: str) -> bytes:
    columns = dict(zip(Term._fields, np.array(terms, float).T, strict=True))
    numbers = {key: float(value) for key, value in facts.items()}
    contents = io.BytesIO()
    savemat(contents, columns | numbers | {"equation": _EQUATION}, oned_as="column")
    return contents.getvalue()


def _c_header(terms: list[Term], facts: dict[str, Any], name: str) -> bytes:
    prefix = re.sub(r"^(?![a-z])", "dpd_", re.sub(r"[^a-z0-9]+", "_", name.lower()))
    macro, bits = prefix.upper(), facts["bits"]
    number = f"int{next(n for n in (8, 16, 32) if bits <= n)}_t" if bits else "double"
    lines = [
        "/* Predistorter coefficients, from gnsslab dpd export.",
        *textwrap.wrap(_EQUATION, 96, initial_indent=" * ", subsequent_indent=" * "),
        " */",
        f"#ifndef {macro}_COEFFICIENTS_H",
        f"#define {macro}_COEFFICIENTS_H\n",
        "#include <stdint.h>\n",
        f"#define {macro}_TERM_COUNT {len(terms)}",
        *(f"#define {macro}_{key.upper()} ({value!r})" for key, value in facts.items()),
        f"\nstatic const struct {prefix}_term {{",
        f"    int {', '.join(Term._fields[:-2])};",
        f"    {number} re, im;",
        f"}} {prefix}_terms[{macro}_TERM_COUNT] = {{",
        *(f"    {{{', '.join(map(repr, term))}}}," for term in terms),
        "};\n",
        "#endif\n",
    ]
    return "\n".join(lines).encode()


_WRITERS = {".csv": _csv, ".mat": _matlab, ".h": _c_header}
