"""Reads WAV and its relatives, as SDR programs write them: I and Q are a pair of channels."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, log
from .stored_samples import StoredSamples

_MOST_OTHER_BYTES = 1 << 20  # a plain WAV cannot state a length over 4 GiB
_PARTS = {
    **{"PCM_U8": "u1", "PCM_S8": "i1", "PCM_16": "i2", "PCM_24": "i4", "PCM_32": "i4"},
    **{"FLOAT": "f4", "DOUBLE": "f8"},
}


def open_wav(path: Path) -> StoredSamples:
    try:
        import soundfile
    except (ImportError, OSError):  # the second, where libsndfile is missing
        raise InputError(
            f"'{path}' is a WAV file; install the soundfile package to read it"
        ) from None
    try:
        info = soundfile.info(str(path))
    except RuntimeError as error:
        raise InputError(f"'{path}' is not a usable WAV file ({error}); save it again") from None
    if info.subtype not in _PARTS:
        raise InputError(f"'{path}' is compressed as {info.subtype}; save it as PCM or float")

    sample_bytes = 3 if info.subtype == "PCM_24" else np.dtype(_PARTS[info.subtype]).itemsize
    if not info.frames and path.stat().st_size > 4096:
        raise InputError(
            f"the header of '{path}' was never finished; mend it with sox --ignore-length"
        )
    if (
        unread := path.stat().st_size - info.frames * info.channels * sample_bytes
    ) > _MOST_OTHER_BYTES:
        log.warning("the header of '%s' leaves out its last %.0f MB; mend it", path, unread / 1e6)

    def read(first: int, count: int) -> NDArray[np.float32]:
        try:
            parts, _ = soundfile.read(str(path), count, first, dtype="float32", always_2d=True)
        except RuntimeError as error:
            raise InputError(f"'{path}' cannot be read: {error}") from None
        if len(parts) < count:
            raise InputError(f"'{path}' became shorter while it was being read")
        return parts

    is_real = info.channels % 2 == 1
    channels = info.channels if is_real else info.channels // 2
    part = np.dtype(_PARTS[info.subtype])
    return StoredSamples(path, part, is_real, channels, info.frames, read, float(info.samplerate))
