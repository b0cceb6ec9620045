"""Settings joined with the navigation data and the motion: everything that decides the samples."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.errors import InputError, log
from ..core.timescales import DAY_S, LEAP_MIDNIGHTS_S, format_bdt, format_utc, leap_seconds
from ..geometry.motion import Motion
from ..geometry.propagation import GROUND_MASK_DEG, Carrier, Paths, Sky, Transmitter
from ..signals.signal import Link
from .antennas import Antennas
from .broadcasts import SkyData, load_sky_data
from .headroom import usual_noise_dbfs
from .ineffective import ineffective_conditions
from .limits import check_echo_count
from .links import find_senders, ionosphere_kinds, manual_links, sky_links, wanted_systems
from .manual import WithSpares, manual_paths
from .messages import Messages
from .missing import warn_of_missing_ephemerides
from .outputs import Output
from .settings import ScenarioSettings


class Scenario:
    """Its times and samples follow the receiver's clock, which reads `start` at sample 0.

    Where there are several outputs, `settings`, `motion`, `links` and `paths` are those of one.
    """

    def __init__(self, settings: ScenarioSettings) -> None:
        self.settings = settings
        self.samp_rate = Fraction(settings.samp_rate)
        self._epoch_samples = self.samp_rate / Fraction(settings.truth_rate_hz)
        self.antennas = Antennas(settings)
        self.vehicle = self.antennas.vehicle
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
        orbiting = sky_links(settings, self.broadcasts.values(), self._senders)
        self._skies = self._make_skies(data, orbiting)
        self.every_link = [*orbiting, *self._manual]
        self.messages = Messages(settings, self.start, self.broadcasts, self.every_link)
        self._receive_with(settings)

        outputs = [*map(self.for_output, settings.outputs)] or [self]
        absent = set().union(*(one._absent_at_first() for one in outputs))
        if absent:
            names = ",".join(sorted(absent))
            log.warning("not in view at the first sample: %s (%s)", names, self._why_absent())
        self.ineffective = ineffective_conditions(self)
        for problem in self.ineffective:
            log.warning("%s", problem)
        self._warn_of_missing_ephemerides()
        for one in outputs:
            check_echo_count(one.settings, one.links)
        # One level for all, so that a signal has the same amplitude in each.
        self.noise_dbfs: float = (
            min(
                usual_noise_dbfs(one.settings, one.links, one.first_cn0_dbhz, one._on_air(0))
                for one in outputs
            )
            if settings.noise_dbfs is None
            else settings.noise_dbfs
        )

    def for_output(self, output: Output) -> "Scenario":
        """Return the same sky, clock and vehicle, as one output has them."""
        alone = copy.copy(self)
        alone._receive_with(self.settings.for_output(output))
        return alone

    def _receive_with(self, settings: ScenarioSettings) -> None:
        self.settings, self.motion = settings, self.antennas.of(settings.output_name)
        self.own_rows = np.flatnonzero([one.signal in settings.signals for one in self.every_link])
        self.links = [self.every_link[row] for row in self.own_rows]
        if not self.links:
            names = " or ".join(signal.name for signal in settings.signals)
            raise InputError(
                f"none of the satellites sends {names}, so output '{settings.output_name}' would "
                "be empty; add some that do"
            )
        self.sky_links = [link for link in self.links if link not in self._manual]
        self.first_cn0_dbhz = np.array([self._first_cn0_dbhz(link) for link in self.links])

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

    def paths(self, sample: int, after_s: Floats) -> Paths:
        """Return each link's path at times after a sample, with the receiver's clock error."""
        return self.every_path(sample, after_s).of(self.own_rows)

    def every_path(self, sample: int, after_s: Floats) -> Paths:
        """Like `paths`, for `every_link`."""
        return self._joined(sample, after_s, lambda sky, *time: sky.paths(self.motion, *time))

    def paths_near_view(
        self, sample: int, after_s: Floats, motion: Motion
    ) -> tuple[list[int], Paths]:
        """Return some rows of `every_link`, with all that are on the air, and their paths."""
        rows: list[int] = []
        before = 0

        def of_sky(sky: Sky, whole_s: int, arrival_s: Floats) -> Paths:
            nonlocal before
            kept, paths = sky.paths_near_view(motion, whole_s, arrival_s)
            rows.extend(before + n for n in kept)
            before += len(sky.links)
            return paths

        paths = self._joined(sample, after_s, of_sky)
        return [*rows, *range(before, len(self.every_link))], paths

    def _joined(
        self, sample: int, after_s: Floats, of_sky: Callable[[Sky, int, Floats], Paths]
    ) -> Paths:
        whole_s, fraction_s = divmod(self.time_of(sample), 1)
        time_s = sample / self.settings.samp_rate + after_s
        error_s = self.clock_error_s(time_s)
        parts = [of_sky(sky, whole_s, float(fraction_s) + after_s - error_s) for sky in self._skies]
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
        *others, last = (
            f"{system.name} {', '.join(s.name for s in signals if s.system is system)}"
            for system in dict.fromkeys(link.signal.system for link in self.links)
        )
        names = " and ".join(["; ".join(others), last] if others else [last])
        return " ".join([f"Simulated {names}.", *(s.remark for s in signals if s.remark)])

    def _first_cn0_dbhz(self, link: Link) -> float:
        manual = self._manual[link].cn0_dbhz if link in self._manual else None
        levels = (manual, self.settings.own_cn0_dbhz(link.signal), self.settings.cn0_dbhz)
        return next(level for level in levels if level is not None)

    def _duration_s(self) -> float | None:
        settings, length_s = self.settings, self.antennas.duration_s
        if math.isinf(length_s):
            return settings.duration_s
        left_s = length_s - settings.offset_s
        if (settings.duration_s or 1 / settings.samp_rate) > left_s + 1e-6:
            raise InputError(
                f"{self.antennas.ending} lasts {length_s:.10g} s, and the run would go beyond its "
                "end; shorten the duration or the offset"
            )
        return settings.duration_s or left_s

    def _choose_start(self, data: SkyData) -> Fraction:
        given, dated = self.settings.start, self.vehicle.start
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

    def _make_skies(self, data: SkyData, orbiting: list[Link]) -> list[Sky]:
        settings, skies = self.settings, []
        for letter, broadcast in self.broadcasts.items():
            links = [link for link in orbiting if link.signal.system is broadcast.system]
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
                start=self.start,
                mask_deg=settings.mask_deg,
                kept_if_unhealthy={
                    k.prn for k in links if k.satellite in settings.satellites.named
                },
                troposphere=settings.troposphere != "off",
            )
            skies += [sky] if links else []
        return skies

    def _warn_of_missing_ephemerides(self) -> None:
        last = min(self.first_sample + (self.sample_count or math.inf), self.covered_samples)
        for sky in self._skies if self.settings.nav else ():
            warn_of_missing_ephemerides(
                sky, self.motion, self.time_of(self.first_sample), self.time_of(int(last))
            )

    def _on_air(self, sample: int, span_s: float = 0) -> set[str]:
        """Return the satellites on the air at any time of a span, which is searched coarsely."""
        after_s = np.linspace(0, span_s, math.ceil(span_s / 120) + 1)
        on_air = self.paths(sample, after_s).on_air.any(axis=1)
        return {link.satellite for link, on in zip(self.links, on_air, strict=True) if on}

    def _why_absent(self) -> str:
        mask_deg = GROUND_MASK_DEG if self.settings.mask_deg is None else self.settings.mask_deg
        return f"below the {mask_deg:g} degree mask, behind the Earth, or without a valid ephemeris"

    def _absent_at_first(self) -> set[str]:
        """Return the named satellites that are not in view. Refuse a run in which none ever is."""
        settings, present = self.settings, self._on_air(self.first_sample)
        length_s = min(self.duration_s or DAY_S, DAY_S)
        if not present and not self._on_air(self.first_sample, length_s):
            who = ",".join(settings.satellites.as_given()) or "every healthy satellite"
            where = f" of output '{settings.output_name}'" * bool(settings.outputs)
            raise InputError(
                f"no satellite is in view{where} during this run ({who}: {self._why_absent()}); "
                "change the satellites, time, position or mask (-90 shows all)"
            )
        return {link.satellite for link in self.links} & {*settings.satellites.named} - present
