"""Settings joined with the navigation data: everything that decides the samples."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from ..errors import InputError, log
from ..signals.catalogue import B1A, B1I, Signal, satellite_name
from ..sky.ephemeris import is_geo
from ..sky.propagation import Sky
from ..sky.timescales import DAY_S, format_bdt, format_utc
from .settings import Settings
from .systems import load_systems

_TOTAL_DBFS = -15.0
_USUAL_SATELLITES = 12
# BDS-3 MEO and IGSO. PRN 31 and 56 to 58 have gone to test satellites.
_USUAL_B1C_PRNS = {*range(19, 31), *range(32, 56)}


class Scenario:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.samp_rate = Fraction(settings.samp_rate)
        self.first_sample = round(Fraction(settings.offset_s) * self.samp_rate)
        self.sample_count = (
            None if settings.duration_s is None else round(settings.duration_s * settings.samp_rate)
        )

        systems = load_systems("C", settings.nav, settings.start, settings.ionosphere != "off")
        self.start, self.broadcast = systems.start, systems.broadcasts["C"]
        self._constellation = constellation = self.broadcast.constellation
        self.covered_samples = self._check_coverage()

        self.b1c_prns = set(settings.b1c_satellites or systems.b1c_prns or _USUAL_B1C_PRNS)
        self.sky = Sky(
            constellation=constellation,
            prns=self._choose_satellites(),
            place=settings.position,
            start_s=math.floor(self.start),
            mask_deg=settings.mask_deg,
            keep_unhealthy=bool(settings.satellites),
            ionosphere=self.broadcast.klobuchar if settings.ionosphere != "off" else None,
            troposphere=settings.troposphere != "off",
        )
        self._check_visibility()
        self.noise_dbfs = self._noise_dbfs()

    def time_of(self, sample: int) -> Fraction:
        """Return BDT at a sample counted from `start`."""
        return self.start + sample / self.samp_rate

    def sends(self, prn: int, signal: Signal) -> bool:
        return signal is B1I or (prn in self.b1c_prns and not is_geo(prn))

    def amplitude(self, signal: Signal) -> float:
        level_db = self.noise_dbfs + self.settings.signal_cn0_dbhz(signal)
        return math.sqrt(10 ** (level_db / 10) / self.settings.samp_rate)

    def uncovered(self, what: str) -> InputError:
        periods = [
            f"{format_bdt(a)} to {format_bdt(int(b))}" for a, b in self._constellation.coverage
        ]
        span = " and ".join(periods if len(periods) <= 3 else [periods[0], "others", periods[-1]])
        return InputError(
            f"the navigation data cover {span}, but not {what}; keep the run within that span, "
            "or add a file for the missing time"
        )

    def resolved(self) -> dict[str, Any]:
        """Return settings that make these samples again, with no default left open."""
        settings = self.settings
        return vars(settings) | {
            "signals": [signal.name for signal in settings.signals],
            "satellites": [satellite_name(prn) for prn in settings.satellites],
            "b1c_satellites": [satellite_name(prn) for prn in sorted(self.b1c_prns)],
            "nav": [str(path.resolve()) for path in settings.nav],
            "start": format_bdt(self.start),
            "position": list(settings.position),
            "noise_dbfs": self.noise_dbfs,
        }

    def description(self) -> str:
        names = ", ".join(signal.name for signal in self.settings.signals)
        caveat = " B1A is a stand-in with random chips." if B1A in self.settings.signals else ""
        return f"Simulated BeiDou {names}.{caveat}"

    def _check_coverage(self) -> float:
        """Return the sample, counted from `start`, at which the navigation data run out."""
        ends = {}
        for moment in (self.start, self.time_of(self.first_sample)):
            for begin, end in self._constellation.coverage:
                if begin <= moment < end:
                    ends[moment] = end
            if moment not in ends:
                raise self.uncovered(f"the start, {format_utc(moment)} ({format_bdt(moment)})")
        # Less one segment, which needs data up to its end.
        covered = (ends[moment] - float(self.start) - 0.1) * self.settings.samp_rate
        last = self.first_sample + (self.sample_count or 1)
        if last > covered:
            raise self.uncovered(f"the end of the run, {format_bdt(math.ceil(self.time_of(last)))}")
        return covered

    def _choose_satellites(self) -> tuple[int, ...]:
        settings, known = self.settings, self._constellation.prns
        if geo := [prn for prn in settings.b1c_satellites if is_geo(prn)]:
            raise InputError(f"no GEO sends B1C; take {_names(geo)} out of b1c_satellites")
        if missing := [prn for prn in settings.satellites if prn not in known]:
            source = "the navigation data hold" if settings.nav else "the built-in sky holds"
            raise InputError(f"{source} no {_names(missing)}; choose from {_names(known)}")

        candidates = settings.satellites or known
        sending = [p for p in candidates if any(self.sends(p, s) for s in settings.signals)]
        if len(sending) < len(settings.satellites) or not sending:
            silent = _names([prn for prn in candidates if prn not in sending])
            problem = f"only B1I comes from {silent}, and it is not among the signals"
            if not sending:
                raise InputError(f"{problem}; choose B1I, or BDS-3 satellites such as C19")
            log.warning("%s", problem)
        return tuple(sending)

    def _on_air(self, sample: int, span_s: float = 0) -> list[int]:
        """Return the satellites on the air at any time of a span, which is searched coarsely."""
        whole_s, fraction_s = divmod(self.time_of(sample), 1)
        after_s = float(fraction_s) + np.linspace(0, span_s, math.ceil(span_s / 120) + 1)
        on_air = self.sky.paths(whole_s, after_s).on_air.any(axis=1)
        return [prn for prn, on in zip(self.sky.prns, on_air, strict=True) if on]

    def _check_visibility(self) -> None:
        present = self._on_air(self.first_sample)
        absent = tuple(prn for prn in self.sky.prns if prn not in present)
        why = f"below the {self.settings.mask_deg:g} degree mask, or without a valid ephemeris"
        if not present:
            span_s = min(self.settings.duration_s or DAY_S, DAY_S)
            if not self._on_air(self.first_sample, span_s):
                who = _names(absent) if self.settings.satellites else "every healthy satellite"
                raise InputError(
                    f"no satellite is in view during this run ({who}: {why}); "
                    "change the satellites, time, position or mask (-90 shows all)"
                )
        if absent and self.settings.satellites:
            log.warning("not in view at the first sample: %s (%s)", _names(absent), why)

    def _noise_dbfs(self) -> float:
        settings = self.settings
        if settings.noise_dbfs is not None:
            return settings.noise_dbfs
        count = len(settings.satellites) or max(len(self._on_air(0)), _USUAL_SATELLITES)
        cn0_hz = sum(10 ** (settings.signal_cn0_dbhz(signal) / 10) for signal in settings.signals)
        return round(_TOTAL_DBFS - 10 * math.log10(1 + count * cn0_hz / settings.samp_rate), 2)


def _names(prns: list[int] | tuple[int, ...]) -> str:
    return ",".join(satellite_name(prn) for prn in prns)
