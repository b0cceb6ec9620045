"""A GNSS signal test bench for GNU Radio. Only the names in `__all__` are public."""

from importlib import import_module
from typing import Any

from .version import VERSION as __version__

# Imported on first use, so that the engines work without GNU Radio.
_HOMES = {
    "Acquirer": "acquisition.engine",
    "B1Simulator": "simulator.engine",
    "InputError": "errors",
    "Predistorter": "dpd.predistorter",
    "RdssSimulator": "rdss.engine",
    "acquisition_sink": "blocks.acquisition_sink",
    "aph_dpd": "blocks.aph_dpd",
    "b1_source": "blocks.b1_source",
    "decode_rdss": "rdss.receiver",
    "dpd_test_signal": "dpd.stimuli",
    "dpd_trainer": "blocks.dpd_trainer",
    "pa_model": "blocks.pa_model",
    "rdss_receiver": "blocks.rdss_receiver",
    "rdss_source": "blocks.rdss_source",
    "rdss_traffic": "blocks.rdss_traffic",
    "recording_sink": "blocks.recording_sink",
    "recording_source": "blocks.recording_source",
    "run_flowgraph": "blocks.lifecycle",
    "train_dpd": "dpd.training",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
