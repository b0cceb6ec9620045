"""Acquisition, from a recording to its results and picture."""

from collections.abc import Mapping
from typing import Any

from ..core import values
from ..core.errors import InputError, log
from ..io.playback import Recording
from ..io.plots import check_plot_path
from .engine import Engine
from .settings import FileSettings


class FileSearch:
    """One search of a recording, which supplies the rate, the centre and the input type."""

    def __init__(self, recording: Recording, given: Mapping[str, Any]) -> None:
        rate, kind = recording.known_rate(), "float" if recording.is_real else "complex"
        self._settings = settings = FileSettings(
            samp_rate=rate, center_freq=recording.center_freq, input_type=kind, **given
        )
        values.number("the offset", settings.offset_s, 0, recording.sample_count / rate)
        if settings.plot:
            check_plot_path(settings.plot)
        self._engine = Engine(settings)
        self._samples = recording.read(round(settings.offset_s * rate), settings.window_samples)
        self.dwell_s = len(self._samples) / rate
        if given.get("dwell_s") and len(self._samples) < settings.window_samples:
            log.warning("the recording holds only %.4g s, less than the dwell", self.dwell_s)
        try:
            self.results = self._engine.search(self._samples)
        except InputError as error:
            raise InputError(f"'{recording.path}': {error}") from None

    def save_plot(self) -> None:
        if self._settings.plot:
            from .plots import acquisition_plot  # Matplotlib is slow to import

            best = max(self.results, key=lambda row: (row["detected"], row["cn0_dbhz"]))
            surface = self._engine.surface(self._samples, best["signal"], best["satellite"])
            acquisition_plot(self.results, best, surface, self._settings.plot)
