"""Inspection, from a recording to its findings."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from ...acquisition.signal_search import AcquisitionResult
from ...core.errors import InputError
from ...core.files import check_output
from ...core.settings import FileName, takes
from ...io.playback import PlaybackSettings, Recording, open_recording
from ...io.plots import check_plot_path
from . import sample_findings as samples
from . import sky_findings
from .following import Rates, follow
from .formats import likelier_format
from .results import FORMAT_VERSION, Finding, Inspection, Measurements
from .settings import Settings
from .statistics import Statistics
from .survey import band_of, conjugated, survey

_MOST_OF_A_KIND = 100


@dataclass
class _SkyResults:
    findings: list[Finding] = field(default_factory=list)
    satellites: list[AcquisitionResult] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    clock: sky_findings.Clock | None = None
    followed_s: float = 0
    real_share: float = 0


@takes(Settings)
def inspect(name: FileName, settings: Settings) -> Inspection:
    """Say what is wrong with the capture of that name.

    Returns what `gnsslab inspect --json` prints. A healthy recording has no `findings`.
    """
    return inspect_recording(name, settings)


def inspect_recording(
    name: FileName,
    settings: Settings,
    progress: Callable[[int], AbstractContextManager[Any]] = lambda total: nullcontext(
        SimpleNamespace(update=lambda count: None)
    ),
) -> Inspection:
    raw = {key: getattr(settings, key) for key in PlaybackSettings.described()}
    if settings.plot:
        check_plot_path(settings.plot)
        check_output(settings.plot, [str(name)])
    recording = open_recording(name, **raw)
    with progress(2 * recording.sample_count) as bar:
        statistics = Statistics(recording, bar.update)
        if likelier := likelier_format(recording):
            findings = [samples.wrong_format(likelier)]
            sky = _SkyResults(notes=["Nothing else was judged, since the format decides it all."])
        else:
            sky = _look_at_sky(recording, settings, statistics, bar.update)
            findings = _all_findings(recording, statistics, sky)

    counts: Counter[str] = Counter()
    listed = []
    for one in findings:
        counts[one["kind"]] += 1
        listed += [one] * (counts[one["kind"]] <= _MOST_OF_A_KIND)
    notes = sky.notes + [
        f"Only {_MOST_OF_A_KIND} findings of the kind {kind} are listed."
        for kind, count in counts.items()
        if count > _MOST_OF_A_KIND
    ]
    result: Inspection = {
        "format_version": FORMAT_VERSION,
        "findings": listed,
        "measurements": _measurements(recording, statistics, sky),
        "satellites": sky.satellites,
        "notes": notes,
    }
    if settings.plot:
        from .plots import inspection_plot  # Matplotlib is slow to import

        inspection_plot(recording, statistics, listed, settings.plot)
    return result


def _all_findings(recording: Recording, statistics: Statistics, sky: _SkyResults) -> list[Finding]:
    gaps = [*samples.stated_gaps(recording), *samples.silence_findings(statistics)]
    gaps += [one for one in sky.findings if one["kind"] == "gap"]
    return [
        *(one for one in sky.findings if one["kind"] != "gap"),
        *samples.level_findings(statistics),
        *(() if recording.is_real else samples.channel_findings(statistics, sky.real_share)),
        *sorted(gaps, key=lambda one: one["time_s"] or 0),
        *samples.spur_findings(statistics, None if recording.is_real else recording.center_freq),
    ]


def _look_at_sky(
    recording: Recording,
    settings: Settings,
    statistics: Statistics,
    advance: Callable[[int], object],
) -> _SkyResults:
    unchecked = "so lost samples, the sign of Q and the clock were not checked"
    longest = max(recording.pieces(), key=lambda piece: piece.sample_count)
    try:
        center_freq = band_of(longest)["center_freq"]
    except InputError as error:
        return _SkyResults(notes=[f"No satellite was looked for, {unchecked}: {error}."])
    results = _SkyResults()
    if longest.center_freq is None:
        results.notes.append(f"The centre was taken to be {center_freq / 1e6:.10g} MHz.")
    if not (sky := survey(longest, settings)):
        results.notes.append(
            f"No satellite was found within {settings.clock_max_ppm:g} ppm, {unchecked}. Check "
            "the sample rate, the centre frequency, and the antenna's power and view of the sky."
        )
        return results

    rate, rates = statistics.rate, list[Rates]()
    for piece in recording.pieces():
        if piece.center_freq == longest.center_freq:
            for gaps, length_s, found in follow(
                conjugated(piece) if sky.is_mirrored else piece, sky, advance
            ):
                results.findings += [
                    sky_findings.gap_finding(gap, sky.signal.period_s, rate) for gap in gaps
                ]
                results.followed_s += length_s
                rates = sorted(filter(None, [*rates, found]), key=lambda one: one.sigma)[:1]
    duration_s = recording.sample_count / rate
    results.followed_s = min(results.followed_s, duration_s)
    if not rates:
        results.notes.append(f"The satellites are too brief or weak to follow, {unchecked} fully.")
    elif results.followed_s < 0.95 * duration_s:
        results.notes.append(
            f"Lost samples could be looked for in only {results.followed_s:.3g} s."
        )
    results.satellites = sky.satellites
    results.real_share = sky_findings.real_share(sky, center_freq, rate)
    if not recording.is_real and not samples.imbalance(statistics):
        return results  # with a dead channel, a Doppler has no sign

    best = next(iter(rates), None)
    sign = -1 if best and sky_findings.is_mirrored(best) else 1
    if sky.is_mirrored or sign < 0:
        results.findings.append(sky_findings.mirror_finding(recording.is_real, settings.conjugate))
    results.clock = sky_findings.clock_of(sky, sign)
    results.findings += sky_findings.clock_findings(sky, results.clock, best, sign)
    return results


def _measurements(recording: Recording, statistics: Statistics, sky: _SkyResults) -> Measurements:
    gain_db, phase_deg = samples.imbalance(statistics) or (None, None)
    return {
        "duration_s": recording.sample_count / statistics.rate,
        "level_dbfs": samples.decibels(statistics.power),
        "peak_dbfs": samples.decibels(statistics.rails.size**2),
        "bits_in_use": math.log2(statistics.levels) if statistics.levels else None,
        "clipped_share": samples.clipped_share(statistics),
        "dc_db": samples.decibels(samples.dc_power(statistics)),
        "iq_gain_db": gain_db,
        "iq_phase_deg": phase_deg,
        "clock_ppm": sky.clock.ppm if sky.clock else None,
        "clock_sigma_ppm": sky.clock.sigma_ppm if sky.clock else None,
        "followed_s": sky.followed_s,
    }
