"""What a SigMF recording of bursts stores. These keys are a file format, not the code's names."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..io.provenance import RDSS_KEY, check_unchanged
from ..io.sigmf import read_metadata
from .bursts import Burst
from .settings import SimulatorSettings


def describe_run(settings: SimulatorSettings) -> dict[str, dict[str, Any]]:
    return {
        "global": {
            "core:sample_rate": settings.samp_rate,
            "core:description": "Simulated RDSS-style bursts; the air interface is a stand-in.",
            RDSS_KEY: {
                "samp_rate": settings.samp_rate,
                "center_freq": settings.center_freq,
                "burst_format": settings.burst_format and str(settings.burst_format.resolve()),
                "duration_s": settings.duration_s,
                "cn0_dbhz": settings.cn0_dbhz,
                "noise": settings.noise,
                "noise_dbfs": settings.noise_dbfs,
                "seed": settings.seed,
                "late": settings.late,
            },
        },
        "capture": {"core:frequency": settings.center_freq},
    }


def annotate(
    settings: SimulatorSettings, burst: Burst, label: str, length_samples: float
) -> dict[str, Any]:
    burst_format = settings.air_interface
    carrier_hz = settings.center_freq + burst.subcarrier * burst_format.subcarrier_spacing_hz
    return {
        "core:sample_start": burst.sample,
        "core:sample_count": math.ceil(burst.fraction + length_samples),
        "core:freq_lower_edge": carrier_hz - burst_format.chip_rate_hz,
        "core:freq_upper_edge": carrier_hz + burst_format.chip_rate_hz,
        "core:label": label,
        "gnsslab:subcarrier": burst.subcarrier,
        "gnsslab:frequency_offset_hz": burst.frequency_offset_hz,
        "gnsslab:frequency_drift_hz_s": burst.frequency_drift_hz_s,
        **({"gnsslab:clock_error_ppm": burst.clock_error_ppm} if burst.clock_error_ppm else {}),
        "gnsslab:phase_rad": burst.phase_rad,
        "gnsslab:cn0_dbhz": burst.cn0_dbhz,
        "gnsslab:code": burst.code,
        "gnsslab:raw_symbols": burst.raw_symbols,
        "gnsslab:time_s": (burst.sample + burst.fraction) / settings.samp_rate,
        "gnsslab:payload": burst.payload.hex(),
    }


def recorded_format(fields: Mapping[str, Any]) -> str | None:
    """Return the burst format's file that a recording's global object names, if any."""
    run = fields.get(RDSS_KEY)
    name = run.get("burst_format") if isinstance(run, dict) else None
    if not isinstance(name, str):
        return None
    if not Path(name).is_file():
        raise InputError(
            f"the recording's burst format, '{name}', is missing; put it back, or give "
            "--burst-format"
        )
    check_unchanged(fields, {"burst_format": name})
    return name


class SentBurst(NamedTuple):
    time_s: float
    duration_s: float
    subcarrier: int
    code: int
    cn0_dbhz: float
    payload: bytes
    id: str
    is_whole: bool  # not cut by a gap or by the recording's end

    @property
    def end_s(self) -> float:
        return self.time_s + self.duration_s


def read_sent_bursts(path: Path) -> list[SentBurst]:
    """Return the bursts that a .sigmf-meta file annotates. The samples need not be there."""
    metadata = read_metadata(path)
    try:
        sent = [
            SentBurst(
                float(note["gnsslab:time_s"]),
                max(note["core:sample_count"], 1) / metadata.fields["core:sample_rate"],
                int(note["gnsslab:subcarrier"]),
                int(note["gnsslab:code"]),
                float(note["gnsslab:cn0_dbhz"]),
                bytes.fromhex(note["gnsslab:payload"]),
                str(note.get("core:label", "")),
                not note.get("gnsslab:incomplete"),
            )
            for note in metadata.annotations
            if "gnsslab:payload" in note
        ]
    except (ArithmeticError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"'{path}' has a damaged annotation ({error}); record it again") from None
    if not any(burst.is_whole for burst in sent):
        raise InputError(f"'{path}' annotates no whole burst; name a recording of the burst source")
    return sent
