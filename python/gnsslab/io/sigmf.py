"""Reads SigMF: a pair of files, or an archive."""

import json
import tarfile
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.values import optional_number, whole_number
from .live_input import is_live_input, with_live_input
from .provenance import to_absolute
from .recording import format_version
from .segments import from_captures
from .stored_samples import Extent, StoredSamples, plain_samples
from .text import read_lines

_MAX_METADATA_BYTES = 256 << 20


class Metadata(NamedTuple):
    path: Path
    fields: dict[str, Any]  # the global object, with our inputs as absolute paths
    captures: list[dict[str, Any]]
    annotations: list[dict[str, Any]]


def read_metadata(path: Path) -> Metadata:
    return _parse(path, "\n".join(read_lines(path, "metadata file", _MAX_METADATA_BYTES)))


def dataset_of(metadata: Metadata) -> Path:
    name = metadata.fields.get("core:dataset")
    if isinstance(name, str) and Path(name).name:
        return metadata.path.with_name(Path(name).name)
    return metadata.path.with_suffix(".sigmf-data")


def open_archive(path: Path, datatype: str | None) -> StoredSamples:
    """The samples are read where they lie in the archive."""
    try:
        with tarfile.open(path, "r:") as archive:
            files = {one.name: one for one in archive if one.isfile() and not one.issparse()}
            names = [name for name in files if name.endswith(".sigmf-meta")]
            names = [name for name in names if not Path(name).name.startswith("._")]  # macOS's
            if len(names) != 1:
                raise InputError(
                    f"the archive '{path}' holds {len(names)} SigMF recordings; unpack it with "
                    "tar -xf, and name one"
                )
            text = archive.extractfile(names[0]).read(_MAX_METADATA_BYTES)  # type: ignore[union-attr]
    except (OSError, tarfile.TarError) as error:
        raise InputError(f"the archive '{path}' is damaged ({error}); copy it again") from None
    metadata = _parse(path, text)
    wanted = dataset_of(metadata._replace(path=Path(names[0])))
    data = next((one for name, one in files.items() if Path(name) == wanted), None)
    if data is None:
        raise InputError(f"the archive '{path}' lacks its samples, '{wanted}'; pack it again")
    return open_dataset(metadata, path, data.offset_data, data.size, datatype)


def open_dataset(
    metadata: Metadata, path: Path, first_byte: int, size: int, datatype: str | None
) -> StoredSamples:
    """`datatype`, if given, overrides the metadata's."""
    fields, captures = metadata.fields, metadata.captures

    def stated(source: dict[str, Any], key: str, least: int = 0) -> int:
        return whole_number(f"{key} in '{metadata.path}'", source.get(key, least), least, 2**63)

    # Indices count from core:offset, though many writers leave them counted from the file's start.
    starts = [stated(capture, "core:sample_start") for capture in captures]
    offset = stated(fields, "core:offset")
    offset *= starts[0] >= offset
    starts = [start - offset for start in starts]
    if starts[0]:  # samples that no capture describes
        starts, captures = (
            [0, *starts],
            [{"core:frequency": captures[0].get("core:frequency")}, *captures],
        )
    if starts != sorted(starts):
        raise InputError(f"the captures in '{metadata.path}' are out of order; sort them")

    datatype = datatype or str(fields.get("core:datatype"))
    channels = stated(fields, "core:num_channels", 1)
    empty = plain_samples(metadata.path, datatype, [], 0)
    sample_bytes = empty.part.itemsize * channels * (1 if empty.is_real else 2)
    headers = accumulate(stated(capture, "core:header_bytes") for capture in captures)
    extents = [
        Extent(start, first_byte + header + start * sample_bytes)
        for start, header in zip(starts, headers, strict=True)
    ]
    end_byte = first_byte + size - stated(fields, "core:trailing_bytes")
    rate = optional_number(
        f"core:sample_rate in '{metadata.path}'", fields.get("core:sample_rate"), 1
    )
    try:
        segments = from_captures(captures, starts, rate)
    except InputError as error:
        raise InputError(f"'{metadata.path}': {error}") from None
    annotations = [
        note | {"core:sample_start": stated(note, "core:sample_start") - offset}
        for note in metadata.annotations
    ]
    return replace(
        plain_samples(path, datatype, extents, end_byte, channels),
        samp_rate=rate,
        segments=segments,
        fields=fields,
        annotations=annotations,
    )


def _parse(path: Path, text: str | bytes) -> Metadata:
    try:
        metadata = json.loads(text)
        fields = {**metadata["global"]}
        captures = [{**capture} for capture in metadata.get("captures") or [{}]]
        annotations = [{**note} for note in metadata.get("annotations") or []]
        fields = with_live_input(fields, annotations)
        annotations = [note for note in annotations if not is_live_input(note)]
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"'{path}' is not valid SigMF metadata ({error}); mend it") from None
    format_version(fields, path)
    return Metadata(path, to_absolute(fields, path.resolve().parent), captures, annotations)
