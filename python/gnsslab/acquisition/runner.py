"""Acquisition, from a recording to its results and picture."""

from collections.abc import Mapping
from typing import Any

from ..core import values
from ..core.errors import InputError, log
from ..core.files import check_output
from ..io.playback import Recording
from ..io.plots import check_plot_path
from .engine import Engine
from .levelling import silences
from .settings import FileSettings

# Code offsets are carried back over this much at most, by their Dopplers.
_MOST_SKIPPED_S = 1


def span_s(given: Mapping[str, Any]) -> float:
    """Return how much of a recording a search with those settings may need."""
    described = FileSettings.described()
    return _MOST_SKIPPED_S + sum(
        described[name].check(name, given.get(name) or described[name].default)
        for name in ("offset_s", "dwell_s")
    )


class FileSearch:
    """One search of a recording, which supplies the rate, the centre and the input type."""

    def __init__(self, recording: Recording, given: Mapping[str, Any]) -> None:
        rate, kind = recording.known_rate(), "float" if recording.is_real else "complex"
        offset_s = values.number(
            "the offset", given.get("offset_s") or 0, 0, recording.sample_count / rate
        )
        sample = min(round(offset_s * rate), recording.sample_count - 1)
        asked = recording.piece_at(sample)
        self._settings = settings = FileSettings(
            samp_rate=rate, center_freq=asked.center_freq, input_type=kind, **given
        )
        if settings.plot:
            check_plot_path(settings.plot)
            check_output(settings.plot, [recording.path])
        self._engine, count = Engine(settings), settings.window_samples

        piece, first = _longest_piece(recording, sample, count)
        if skipped := _leading_silence(piece, first, count):
            log.warning("the first %.4g ms are silent, and were skipped", skipped / rate * 1e3)
        self._samples = piece.read(first + skipped, count)
        start = piece.position + first + skipped - asked.segments[0].position_of(sample)
        self._start_s, self.dwell_s = start / rate, len(self._samples) / rate
        is_cut = (
            len(self._samples) < count and piece.start + piece.sample_count < recording.sample_count
        )
        if is_cut or piece.start > sample:
            log.warning(
                "'%s' has a gap or a retune at sample %d, so only the %.4g ms from sample %d were "
                "searched",
                recording.path,
                asked.start + asked.sample_count,
                self.dwell_s * 1e3,
                piece.start + first + skipped,
            )
        elif given.get("dwell_s") and len(self._samples) < count:
            log.warning("the recording holds only %.4g s, less than the dwell", self.dwell_s)
        try:
            self.results = self._engine.search(self._samples, self._start_s)
        except InputError as error:
            raise InputError(f"'{recording.path}': {error}") from None

    def save_plot(self) -> None:
        if self._settings.plot:
            from .plots import acquisition_plot  # Matplotlib is slow to import

            best = max(self.results, key=lambda row: (row["detected"], row["cn0_dbhz"]))
            surface = self._engine.surface(
                self._samples, best["signal"], best["satellite"], self._start_s
            )
            acquisition_plot(self.results, best, surface, self._settings.plot)


def _longest_piece(recording: Recording, sample: int, count: int) -> tuple[Recording, int]:
    """Return the piece, of those that a window touches and whose time is known, and its sample."""
    asked = recording.piece_at(sample)
    choices = [(asked, sample - asked.start)]
    latest = asked.segments[0].position_of(sample) + _MOST_SKIPPED_S * recording.known_rate()
    while (end := choices[-1][0].start + choices[-1][0].sample_count) < min(
        sample + count, recording.sample_count
    ):
        piece = recording.piece_at(end)
        is_timed = not piece.segments[0].follows_unknown_gap and piece.position <= latest
        if not is_timed or piece.center_freq != asked.center_freq:
            break
        choices.append((piece, 0))
    return max(choices, key=lambda one: min(one[0].sample_count - one[1], count))


def _leading_silence(piece: Recording, first: int, count: int) -> int:
    """Return how many samples to skip, or 0 if the silence does not end soon."""
    rate, skipped = piece.known_rate(), 0
    while skipped <= _MOST_SKIPPED_S * rate and len(samples := piece.read(first + skipped, count)):
        silent = silences(samples, rate)
        if not silent or silent[0][0] > 0:
            return skipped
        skipped += silent[0][1]
    return 0
