"""Judges the measurements."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ...systems import SIGNALS
from .link import Estimate, Measurement
from .spectrum import Levels, Spectrum
from .truth import RecordedRun, Window

PASS, INCONCLUSIVE, FAIL = VERDICTS = "pass", "inconclusive", "fail"

_FALSE_ALARMS = 1e-3  # for the signals of one good recording
_MOST_CLIPPED = 0.01


class Quantity(NamedTuple):
    name: str
    unit: str
    allowance: float  # for this measurement's own approximations
    coarsest: float  # a limit wider than this passes nothing


QUANTITIES = {
    "code_delay_ns": Quantity("code delay", "ns", 0.02, 20),
    "carrier_phase_cycles": Quantity("carrier phase", "cycle", 0.002, 0.125),
    "doppler_hz": Quantity("Doppler", "Hz", 0.05, 10),
    "cn0_db": Quantity("C/N0", "dB", 0.1, 2),
}


@dataclass
class Check:
    name: str
    verdict: str
    detail: str
    signal: str | None = None
    error: float | None = None
    sigma: float | None = None
    unit: str | None = None


@dataclass
class Findings:
    recorded: RecordedRun
    levels: Levels
    windows: list[Window] = field(default_factory=list)
    spectra: list[Spectrum] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return _worst(check.verdict for check in self.checks)

    @property
    def sigmas(self) -> float:
        """How many deviations an error may have, given how many errors are judged."""
        count = len(QUANTITIES) * max(len(self.measurements), 1)
        return float(-ndtri(_FALSE_ALARMS / 2 / count))

    @property
    def steps(self) -> float:
        """The RMS of I and Q in steps of the integers, where it should be least."""
        recorded = self.recorded
        power = recorded.noise_power * recorded.has_noise + min(
            sum(
                recorded.power(row.cn0_dbhz) for paths in w.epoch.values() for row in paths.values()
            )
            for w in self.windows
        )
        return math.sqrt(power / 2) / recorded.step if recorded.step else math.inf

    @cached_property
    def distortion(self) -> float:
        """The share of a signal that clipping, or rounding without noise, may have distorted."""
        rounding = 0 if self.recorded.has_noise else 0.25 / self.steps
        return rounding + 1.2 * self.levels.clipped / self.levels.parts

    def limit(self, key: str, estimate: Estimate) -> float:
        allowance = QUANTITIES[key].allowance
        allowance += {
            "code_delay_ns": 1e9 * (0.002 + self.distortion) / self.recorded.bandwidth,
            "carrier_phase_cycles": self.distortion / math.tau,
            "doppler_hz": 5 * self.distortion,
            "cn0_db": 8.7 * self.distortion,
        }[key]
        return math.hypot(self.sigmas * estimate.sigma, allowance)

    def judge(self, measurement: Measurement, key: str) -> str:
        if measurement.is_missing:
            return FAIL
        if not (estimate := measurement.estimates.get(key)):
            return INCONCLUSIVE
        limit = self.limit(key, estimate)
        if abs(estimate.error) > limit:
            return FAIL
        return INCONCLUSIVE if measurement.doubt or not limit <= QUANTITIES[key].coarsest else PASS


def check_signals(findings: Findings) -> list[Check]:
    return [
        _signal_check(findings, ours, key)
        for signal in SIGNALS.values()
        if (ours := [one for one in findings.measurements if one.link.signal is signal])
        for key in QUANTITIES
    ]


def _worst(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=VERDICTS.index)


def check_clipping(levels: Levels) -> Check:
    if levels.not_finite:
        return Check("clipping", FAIL, f"{levels.not_finite:,} values are not finite, or are huge")
    share = levels.clipped / levels.parts
    detail = f"{100 * share:.2g}% of {levels.parts:,} values of I and Q are at full scale"
    if levels.beyond_full_scale:
        detail += f"; {levels.beyond_full_scale:,} are beyond it, and would clip in a radio"
    return Check("clipping", FAIL if share > _MOST_CLIPPED else PASS, detail)


def check_spectrum(findings: Findings) -> list[Check]:
    recorded = findings.recorded
    if not findings.spectra:
        return [Check("spectrum", INCONCLUSIVE, "no epoch is followed by 10 ms without a change")]
    measured, expected, sigma = np.hstack([spectrum.bands() for spectrum in findings.spectra])
    slack = (
        0.01 + 2.5 * findings.distortion
    ) * expected + 0.25 * findings.distortion * expected.mean()
    if not recorded.has_noise:
        slack += 3 * findings.spectra[0].white  # without noise, rounding errors are not white
    excess = np.abs(measured - expected) / (5 * sigma + slack)
    worst = int(excess.argmax())
    bands = len(measured) // len(findings.spectra)
    mhz = (recorded.center_freq + ((worst % bands + 0.5) / bands - 0.5) * recorded.samp_rate) / 1e6
    error_db, sigma_db = _in_db(measured[worst], expected[worst], sigma[worst])
    detail = f"the worst of {bands} bands, at {mhz:.2f} MHz"
    checks = [
        Check(
            "spectrum", FAIL if excess[worst] > 1 else PASS, detail, None, error_db, sigma_db, "dB"
        )
    ]

    if recorded.has_noise:
        white, weights = findings.spectra[0].white, sigma**-2 / (sigma**-2).sum()
        noise, deviation = white + weights @ (measured - expected), (sigma**-2).sum() ** -0.5
        # The signals' part of each band's uncertainty is common to all of them.
        deviation = math.hypot(deviation, 0.1 * weights @ (expected - white))
        verdict = PASS if deviation < 0.05 * white else INCONCLUSIVE
        if abs(noise - white) > 5 * deviation + weights @ slack:
            verdict = FAIL
        error_db, sigma_db = _in_db(noise, white, deviation)
        detail = f"against {10 * math.log10(recorded.white_power):.2f} dBFS"
        checks.append(Check("noise level", verdict, detail, None, error_db, sigma_db, "dB"))
    return checks


def _in_db(measured: float, expected: float, sigma: float) -> tuple[float, float]:
    return 10 * math.log10(max(measured / expected, 1e-10)), float(4.343 * sigma / expected)


def _signal_check(findings: Findings, measurements: list[Measurement], key: str) -> Check:
    """Judge each measurement and their mean, which shows an error that they share."""
    name, unit = QUANTITIES[key][:2]
    counts = Counter(findings.judge(one, key) for one in measurements)
    detail = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    check = Check(name, _worst(counts), detail, measurements[0].link.signal.name, unit=unit)
    estimates = [e for one in measurements if (e := one.estimates.get(key)) and e.sigma < math.inf]
    if estimates:
        errors, sigmas = np.array(estimates).T
        weights = sigmas.clip(1e-9) ** -2
        check.error = float(weights @ errors / weights.sum())
        # Two codes that disturb each other may do so in the same direction.
        check.sigma = float(min(math.sqrt(2 / weights.sum()), sigmas.min()))
        if abs(check.error) > findings.limit(key, Estimate(check.error, check.sigma)):
            check.verdict = FAIL
            check.detail += "; together they fail" * (not counts[FAIL])
    return check
