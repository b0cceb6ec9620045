"""Settings joined with the navigation data and the motion: everything that decides the samples."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.errors import InputError, log
from ..core.timescales import DAY_S, LEAP_MIDNIGHTS_S, format_bdt, format_utc, leap_seconds
from ..geometry.live_motion import LiveMotion
from ..geometry.motion import Motion
from ..geometry.propagation import GROUND_MASK_DEG, Carrier, Paths, Sky, Transmitter
from ..signals.signal import Link
from .broadcasts import SkyData, load_sky_data
from .control import follow_stored
from .headroom import usual_noise_dbfs
from .ineffective import ineffective_conditions
from .limits import check_echo_count
from .links import find_senders, ionosphere_kinds, manual_links, sky_links, wanted_systems
from .manual import WithSpares, manual_paths
from .messages import Messages
from .missing import warn_of_missing_ephemerides
from .route import parse_motion
from .settings import ScenarioSettings


class Scenario:
    """Its times and samples follow the receiver's clock, which reads `start` at sample 0."""

    def __init__(self, settings: ScenarioSettings) -> None:
        self.settings = settings
        self.samp_rate = Fraction(settings.samp_rate)
        self._epoch_samples = self.samp_rate / Fraction(settings.truth_rate_hz)
        self.motion = parse_motion(settings.trajectory, settings.position, settings.layout)
        if isinstance(self.motion, LiveMotion):
            follow_stored(self.motion, settings.states)
        self.first_sample = self.sample_at(settings.offset_s)
        self.duration_s = self._duration_s()
        self.sample_count = None if self.duration_s is None else self.sample_at(self.duration_s)

        data = load_sky_data(wanted_systems(settings), settings)
        self._constellations = data.constellations
        self.start = self._choose_start(data)
        self.leap_midnights_s = self._leap_midnights_s()
        self.broadcasts = {
            letter: replace(
                data.broadcast(letter, self.start, settings.ionosphere != "off"),
                leap_midnights_s=self.leap_midnights_s,
            )
            for letter in data.constellations
        }
        self.covered_samples = self._check_coverage()
        self._senders = find_senders(settings, data.navigation)
        self._manual = manual_links(settings, self._senders)
        if self._manual:
            self.broadcasts = {
                letter: replace(
                    one, constellation=WithSpares(one.system, one.constellation, settings)
                )
                for letter, one in self.broadcasts.items()
            }
        self.sky_links = sky_links(settings, self.broadcasts.values(), self._senders)
        self._skies = self._make_skies(data)
        self.links = [*self.sky_links, *self._manual]
        self.first_cn0_dbhz = np.array([self._first_cn0_dbhz(link) for link in self.links])
        self.messages = Messages(settings, self.start, self.broadcasts, self.links)
        self._check_visibility()
        self.ineffective = ineffective_conditions(self)
        for problem in self.ineffective:
            log.warning("%s", problem)
        self._warn_of_missing_ephemerides()
        check_echo_count(settings, self.links)
        self.noise_dbfs = (
            usual_noise_dbfs(settings, self.links, self.first_cn0_dbhz, self._on_air(0))
            if settings.noise_dbfs is None
            else settings.noise_dbfs
        )

    def time_of(self, sample: int) -> Fraction:
        """Return BDT, as the receiver's clock has it, at a sample counted from `start`."""
        return self.start + sample / self.samp_rate

    def leap_seconds(self, bdt_s: Fraction | int) -> int:
        """Return BDT - UTC, with the scenario's own leap second."""
        return leap_seconds(bdt_s, self.leap_midnights_s)

    def sample_at(self, time_s: float) -> int:
        return round(Fraction(time_s) * self.samp_rate)

    def epoch_sample(self, epoch: int) -> int:
        """Return the sample of a truth epoch. Both are counted from the first of the run."""
        return math.floor(epoch * self._epoch_samples + Fraction(1, 2))

    def epochs_among(self, first: int, count: int) -> range:
        ends = (sample - Fraction(1, 2) for sample in (first, first + count))
        return range(*(math.ceil(end / self._epoch_samples) for end in ends))

    def clock_error_s(self, time_s: Floats) -> Floats:
        drift = self.settings.clock_drift_ppm * 1e-6
        return (self.settings.clock_offset_s + drift * time_s) / (1 + drift)

    def true_time_s(self, time_s: Floats) -> Floats:
        """Return the seconds that have really passed since `start`, which the motion follows."""
        return time_s - self.clock_error_s(time_s)

    def paths(self, sample: int, after_s: Floats, motion: Motion | None = None) -> Paths:
        """Return every link's path at times after a sample, with the receiver's clock error."""
        whole_s, fraction_s = divmod(self.time_of(sample), 1)
        time_s = sample / self.settings.samp_rate + after_s
        error_s = self.clock_error_s(time_s)
        skies = [replace(sky, motion=motion) for sky in self._skies] if motion else self._skies
        parts = [sky.paths(whole_s, float(fraction_s) + after_s - error_s) for sky in skies]
        if self._manual:
            parts.append(manual_paths(self._manual, time_s - error_s))
        paths = Paths.joined(parts)
        return replace(paths, range_m=paths.range_m + LIGHT_M_S * error_s)

    def uncovered(self, what: str, moment: Fraction | int) -> InputError:
        letter = min(self.broadcasts, key=lambda letter: self._covered_until(letter, moment))
        coverage = self._constellations[letter].coverage
        periods = [f"{format_bdt(begin)} to {format_bdt(int(end))}" for begin, end in coverage]
        span = " and ".join(periods if len(periods) <= 3 else [periods[0], "others", periods[-1]])
        return InputError(
            f"the {self.broadcasts[letter].system.name} navigation data cover {span}, but not "
            f"{what}; keep the run within that span, or add a file for the missing time"
        )

    def resolved(self) -> dict[str, Any]:
        """Return settings that make these samples again, with no default left open."""
        return self.settings.stored() | {
            "start": format_bdt(self.start),
            "duration_s": self.duration_s,
            "noise_dbfs": self.noise_dbfs,
            **{senders.setting: names for senders, names in self._senders.items()},
        }

    def description(self) -> str:
        signals = self.settings.signals
        names = " and ".join(
            f"{one.system.name} {', '.join(s.name for s in signals if s.system is one.system)}"
            for one in self.broadcasts.values()
        )
        return " ".join([f"Simulated {names}.", *(s.remark for s in signals if s.remark)])

    def _first_cn0_dbhz(self, link: Link) -> float:
        manual = self._manual[link].cn0_dbhz if link in self._manual else None
        levels = (manual, self.settings.own_cn0_dbhz(link.signal), self.settings.cn0_dbhz)
        return next(level for level in levels if level is not None)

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

    def _choose_start(self, data: SkyData) -> Fraction:
        given, dated = self.settings.start, self.motion.start
        if given is not None:
            return given
        if dated is not None:
            if all(self._covered_until(letter, dated) for letter in data.constellations):
                return dated
            log.warning("the navigation data do not cover the trajectory's date, so theirs is used")
        return data.default_start

    def _leap_midnights_s(self) -> tuple[int, ...]:
        added = self.settings.leap_second
        if added is None:
            return LEAP_MIDNIGHTS_S
        if added <= self.start - leap_seconds(self.start):
            raise InputError(
                f"leap_second must come after the start, {format_utc(self.start)}; to begin beyond "
                "it, give offset_s"
            )
        return tuple(sorted({*LEAP_MIDNIGHTS_S, added}))

    def _covered_until(self, letter: str, moment: Fraction | int) -> float:
        coverage = self._constellations[letter].coverage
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

    def _make_skies(self, data: SkyData) -> list[Sky]:
        settings, skies = self.settings, []
        for letter, broadcast in self.broadcasts.items():
            links = [link for link in self.sky_links if link.signal.system is broadcast.system]
            models = {
                link: broadcast.ionosphere(settings.ionosphere, carried)
                for link, carried in ionosphere_kinds(links).items()
            }
            data.warn_of_built_in(letter, dict.fromkeys(filter(None, models.values())))
            carriers = {
                link: Carrier(link.signal.carrier_hz, link.signal.group_delay_s, model)
                for link, model in models.items()
            }
            sky = Sky(
                constellation=broadcast.constellation,
                links=[Transmitter(one.satellite, one.prn, carriers[one]) for one in links],
                motion=self.motion,
                start=self.start,
                mask_deg=settings.mask_deg,
                keep_unhealthy=bool(settings.satellites),
                troposphere=settings.troposphere != "off",
            )
            skies += [sky] if links else []
        return skies

    def _warn_of_missing_ephemerides(self) -> None:
        last = min(self.first_sample + (self.sample_count or math.inf), self.covered_samples)
        for sky in self._skies if self.settings.nav else ():
            warn_of_missing_ephemerides(
                sky, self.time_of(self.first_sample), self.time_of(int(last))
            )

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
