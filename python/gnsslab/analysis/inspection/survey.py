"""Looks for satellites in a capture whose clock, and sign of Q, are in doubt."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ...acquisition.engine import Engine, NoSignalError
from ...acquisition.settings import Settings as SearchSettings
from ...acquisition.signal_search import AcquisitionResult
from ...io.playback import Recording
from ...signals.signal import Signal
from .settings import Settings

_DWELL_S, _LONG_DWELL_S = 0.02, 0.1
_ORBITS_PPM = 3.8  # the Doppler that a slow antenna can see, with a little to spare
_PFA = 1e-6
_CHEAP_PERIOD_S = 2e-3  # a longer code has finer Doppler steps


class Sky(NamedTuple):
    engine: Engine  # that found them
    satellites: list[AcquisitionResult]  # strongest first
    is_mirrored: bool  # they show only in the conjugate of the samples

    @property
    def signal(self) -> Signal:
        return self.engine.settings.signals[0]


def band_of(recording: Recording) -> dict[str, Any]:
    """Return a search's settings for the recording. Raises InputError if no signal fits."""
    band: dict[str, Any] = {
        "samp_rate": recording.known_rate(),
        "input_type": "float" if recording.is_real else "complex",
    }
    return band | {
        "center_freq": SearchSettings(**band, center_freq=recording.center_freq).center_freq
    }


def conjugated(recording: Recording) -> Recording:
    given = recording.given
    return replace(recording, given=replace(given, conjugate=not given.conjugate))


def survey(recording: Recording, settings: Settings) -> Sky | None:
    """Return the satellites of the first signal that has any."""
    band = band_of(recording) | {"backend": settings.backend, "threads": settings.threads}
    for signal, ppm, dwell_s in _attempts(SearchSettings(**band).signals, settings.clock_max_ppm):
        search: dict[str, Any] = {
            "signals": signal.name,
            "doppler_max_hz": ppm * 1e-6 * signal.carrier_hz,
        }
        if signal.senders and ppm > _ORBITS_PPM:  # the costliest search
            search["satellites"] = [signal.system.satellite_name(n) for n in signal.senders.usual]
        engine = Engine(SearchSettings(**band, **search, dwell_s=dwell_s, pfa=_PFA), warns=False)
        if satellites := satellites_in(recording, engine, 0, recording.sample_count):
            return Sky(engine, satellites, False)
        if abs(signal.carrier_hz - band["center_freq"]) > 1e3 and not recording.is_real:
            mirror = conjugated(recording)
            if satellites := satellites_in(mirror, engine, 0, recording.sample_count):
                return Sky(engine, satellites, True)
    return None


def _attempts(
    signals: tuple[Signal, ...], clock_ppm: float
) -> Iterator[tuple[Signal, float, float]]:
    """Yield a signal, the Doppler range in ppm and the dwell, cheapest first."""
    widest = _ORBITS_PPM + clock_ppm
    cheap = [signal for signal in signals if signal.period_s < _CHEAP_PERIOD_S]
    costly = [signal for signal in signals if signal not in cheap]
    yield from ((signal, widest, _DWELL_S) for signal in cheap)
    yield from ((signal, _ORBITS_PPM, _DWELL_S) for signal in costly)
    yield from ((signal, _ORBITS_PPM, _LONG_DWELL_S) for signal in cheap)
    if clock_ppm:
        yield from ((signal, widest, _DWELL_S) for signal in costly)


def satellites_in(
    recording: Recording, engine: Engine, first: int, end: int
) -> list[AcquisitionResult]:
    """Search the middle of those samples and then, if it is cheap or that is silent, each end."""
    count, signal = engine.settings.window_samples, engine.settings.signals[0]
    is_cheap = signal.period_s < _CHEAP_PERIOD_S and engine.settings.dwell_s < _LONG_DWELL_S
    for share in (0.5, 0, 1):
        start = first + max(round(share * (end - first - count)), 0)
        with suppress(NoSignalError):
            rows = [row for row in engine.search(recording.read(start, count)) if row["detected"]]
            if rows or not is_cheap:
                return sorted(rows, key=lambda row: -row["cn0_dbhz"])
    return []
