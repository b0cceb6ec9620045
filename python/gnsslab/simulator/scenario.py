"""Settings joined with the navigation data and the motion: everything that decides the samples."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.errors import InputError, log
from ..core.timescales import DAY_S, SYSTEM_NAMES, format_bdt, format_utc
from ..core.values import is_blank
from ..geometry.propagation import GROUND_MASK_DEG, Paths, Sky
from ..signals.catalogue import B1A, satellite_name
from .headroom import usual_noise_dbfs
from .links import b1c_prns, manual_links, sky_links, wanted_systems
from .manual import WithSpares, manual_paths
from .route import parse_motion
from .settings import TABLES, Settings
from .systems import Systems, load_systems


class Scenario:
    """Its times and samples follow the receiver's clock, which reads `start` at sample 0."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.samp_rate = Fraction(settings.samp_rate)
        self.motion = parse_motion(settings.trajectory, settings.position)
        self.first_sample = self.sample_at(settings.offset_s)
        self.duration_s = self._duration_s()
        self.sample_count = None if self.duration_s is None else self.sample_at(self.duration_s)

        systems = self._load_systems()
        self.start, self.broadcasts = systems.start, systems.broadcasts
        self.covered_samples = self._check_coverage()
        self.b1c_prns = b1c_prns(settings, systems.b1c_prns)
        self._manual = manual_links(settings, self.b1c_prns)
        if self._manual:
            self.broadcasts = {
                letter: replace(one, constellation=WithSpares(one.constellation))
                for letter, one in self.broadcasts.items()
            }
        self.skies = self._make_skies()
        self.links = [*(link for sky in self.skies for link in sky.links), *self._manual]
        named = {link: channel.cn0_dbhz for link, channel in self._manual.items()}
        self.first_cn0_dbhz = np.array(
            [
                settings.signal_cn0_dbhz(link.signal) if named.get(link) is None else named[link]
                for link in self.links
            ]
        )
        self._check_rules()
        self._check_visibility()
        self.noise_dbfs = (
            usual_noise_dbfs(settings, self.links, self.first_cn0_dbhz, self._on_air(0))
            if settings.noise_dbfs is None
            else settings.noise_dbfs
        )

    def time_of(self, sample: int) -> Fraction:
        """Return BDT, as the receiver's clock has it, at a sample counted from `start`."""
        return self.start + sample / self.samp_rate

    def sample_at(self, time_s: float) -> int:
        return round(Fraction(time_s) * self.samp_rate)

    def clock_error_s(self, time_s: Floats) -> Floats:
        drift = self.settings.clock_drift_ppm * 1e-6
        return (self.settings.clock_offset_s + drift * time_s) / (1 + drift)

    def true_time_s(self, time_s: Floats) -> Floats:
        """Return the seconds that have really passed since `start`, which the motion follows."""
        return time_s - self.clock_error_s(time_s)

    def paths(self, sample: int, after_s: Floats) -> Paths:
        """Return every link's path at times after a sample, with the receiver's clock error."""
        whole_s, fraction_s = divmod(self.time_of(sample), 1)
        time_s = sample / self.settings.samp_rate + after_s
        error_s = self.clock_error_s(time_s)
        parts = [sky.paths(whole_s, float(fraction_s) + after_s - error_s) for sky in self.skies]
        if self._manual:
            parts.append(manual_paths(self._manual, time_s - error_s))
        paths = Paths.joined(parts)
        return replace(paths, range_m=paths.range_m + LIGHT_M_S * error_s)

    def longest_detour_m(self, end_sample: int) -> float:
        """Bound what echoes and range errors add to a range, or take from it, up to a sample."""
        settings, end_s = self.settings, end_sample / self.settings.samp_rate
        return max((echo.delay_m for echo in settings.echoes), default=0) + sum(
            abs(one.step_m)
            + abs(one.rate_m_s) * (min(end_s, one.until_s or end_s) - one.from_s + 1)
            for one in settings.range_errors
            if one.from_s < end_s
        )

    def uncovered(self, what: str, moment: Fraction | int) -> InputError:
        letter = min(self.broadcasts, key=lambda letter: self._covered_until(letter, moment))
        coverage = self.broadcasts[letter].constellation.coverage
        periods = [f"{format_bdt(begin)} to {format_bdt(int(end))}" for begin, end in coverage]
        span = " and ".join(periods if len(periods) <= 3 else [periods[0], "others", periods[-1]])
        return InputError(
            f"the {SYSTEM_NAMES[letter]} navigation data cover {span}, but not {what}; keep the "
            "run within that span, or add a file for the missing time"
        )

    def resolved(self) -> dict[str, Any]:
        """Return settings that make these samples again, with no default left open."""
        settings = self.settings
        return vars(settings) | {
            "signals": [signal.name for signal in settings.signals],
            "satellites": list(settings.satellites),
            "muted_satellites": list(settings.muted_satellites),
            "b1c_satellites": [satellite_name(prn) for prn in sorted(self.b1c_prns)],
            "nav": [str(path.resolve()) for path in settings.nav],
            "start": format_bdt(self.start),
            "duration_s": self.duration_s,
            "position": list(settings.position),
            "noise_dbfs": self.noise_dbfs,
            **{name: [_stated(one) for one in getattr(settings, name)] for name in TABLES},
        }

    def description(self) -> str:
        signals = self.settings.signals
        names = " and ".join(
            f"{SYSTEM_NAMES[letter]} {', '.join(s.name for s in signals if s.system == letter)}"
            for letter in self.broadcasts
        )
        return f"Simulated {names}." + " B1A is a stand-in with random chips." * (B1A in signals)

    def _duration_s(self) -> float | None:
        settings, length_s = self.settings, self.motion.duration_s
        if math.isinf(length_s):
            return settings.duration_s
        left_s = length_s - settings.offset_s
        if (settings.duration_s or 1 / settings.samp_rate) > left_s + 1e-6:
            raise InputError(
                f"the trajectory lasts {length_s:.10g} s, and the run would go beyond its end; "
                "shorten the duration or the offset"
            )
        return settings.duration_s or left_s

    def _load_systems(self) -> Systems:
        settings, letters = self.settings, wanted_systems(self.settings)

        def load(start: Fraction | None) -> Systems:
            return load_systems(letters, settings.nav, start, settings.ionosphere != "off")

        dated = self.motion.start
        if settings.start is not None or dated is None:
            return load(settings.start)
        systems = load(dated)
        self.broadcasts = systems.broadcasts
        if all(self._covered_until(letter, dated) for letter in letters):
            return systems
        log.warning("the navigation data do not cover the trajectory's date, so theirs is used")
        return load(None)

    def _covered_until(self, letter: str, moment: Fraction | int) -> float:
        coverage = self.broadcasts[letter].constellation.coverage
        return next((end for begin, end in coverage if begin <= moment < end), 0)

    def _check_coverage(self) -> float:
        """Return the sample, counted from `start`, at which the navigation data run out."""
        for moment in (self.start, self.time_of(self.first_sample)):
            until = min(self._covered_until(letter, moment) for letter in self.broadcasts)
            if not until:
                what = f"the start, {format_utc(moment)} ({format_bdt(moment)})"
                raise self.uncovered(what, moment)
        # Less one segment, which needs data up to its end.
        covered = (until - float(self.start) - 0.1) * self.settings.samp_rate
        last = self.first_sample + (self.sample_count or 1)
        if last > covered:
            what = f"the end of the run, {format_bdt(math.ceil(self.time_of(last)))}"
            raise self.uncovered(what, moment)
        return covered

    def _make_skies(self) -> list[Sky]:
        settings = self.settings
        links = sky_links(settings, self.broadcasts, self.b1c_prns)
        return [
            Sky(
                constellation=broadcast.constellation,
                links=ours,
                motion=self.motion,
                start=self.start,
                mask_deg=settings.mask_deg,
                keep_unhealthy=bool(settings.satellites),
                ionosphere=broadcast.klobuchar if settings.ionosphere != "off" else None,
                troposphere=settings.troposphere != "off",
            )
            for letter, broadcast in self.broadcasts.items()
            if (ours := [link for link in links if link.signal.system == letter])
        ]

    def _check_rules(self) -> None:
        for name in ("levels", "outages", "echoes", "range_errors"):
            for number, rule in enumerate(getattr(self.settings, name), 1):
                if not rule.selects(self.links).any():
                    log.warning("entry %d of %s applies to no signal of this run", number, name)
        if absent := set(self.settings.muted_satellites) - {one.satellite for one in self.links}:
            log.warning("muted, but not in this run: %s", ",".join(sorted(absent)))

    def _on_air(self, sample: int, span_s: float = 0) -> set[str]:
        """Return the satellites on the air at any time of a span, which is searched coarsely."""
        after_s = np.linspace(0, span_s, math.ceil(span_s / 120) + 1)
        on_air = self.paths(sample, after_s).on_air.any(axis=1)
        return {link.satellite for link, on in zip(self.links, on_air, strict=True) if on}

    def _check_visibility(self) -> None:
        settings, present = self.settings, self._on_air(self.first_sample)
        absent = ",".join(sorted({link.satellite for link in self.links} - present))
        mask_deg = GROUND_MASK_DEG if settings.mask_deg is None else settings.mask_deg
        why = f"below the {mask_deg:g} degree mask, behind the Earth, or without a valid ephemeris"
        if not present and not self._on_air(
            self.first_sample, min(self.duration_s or DAY_S, DAY_S)
        ):
            who = absent if settings.satellites else "every healthy satellite"
            raise InputError(
                f"no satellite is in view during this run ({who}: {why}); "
                "change the satellites, time, position or mask (-90 shows all)"
            )
        if absent and settings.satellites:
            log.warning("not in view at the first sample: %s (%s)", absent, why)


def _stated(entry: object) -> dict[str, Any]:
    return {key: value for key, value in vars(entry).items() if not is_blank(value)}
