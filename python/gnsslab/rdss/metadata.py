"""What a SigMF recording of bursts stores. These keys are a file format, not the code's names."""

import math
from typing import Any

from .bursts import Burst
from .settings import SimulatorSettings


def describe_run(settings: SimulatorSettings) -> dict[str, dict[str, Any]]:
    return {
        "global": {
            "core:sample_rate": settings.samp_rate,
            "core:description": "Simulated RDSS-style bursts; the air interface is a stand-in.",
            "gnsslab:rdss": {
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
        "gnsslab:clock_error_ppm": burst.clock_error_ppm,
        "gnsslab:phase_rad": burst.phase_rad,
        "gnsslab:cn0_dbhz": burst.cn0_dbhz,
        "gnsslab:code": burst.code,
        "gnsslab:raw_symbols": burst.raw_symbols,
        "gnsslab:time_s": (burst.sample + burst.fraction) / settings.samp_rate,
        "gnsslab:payload": burst.payload.hex(),
    }
