"""Takes the feedback path out of a capture: delay, clock, frequency, phase drift, image and DC.

Gauss-Newton steps refine what the search found, over ever more of the capture. They compare the
feedback with a model of the transmitter, so that its distortion does not bias them.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from ...core.cancellation import check_cancelled
from ...core.errors import InputError
from ..fitting import Signal
from ..scores import decibels, energy
from . import refusals
from .resampling import EDGE, derivative, interpolate
from .search import ANCHOR_SAMPLES, UNRELATED, Match, Search, strongest
from .transmitter_model import STATIC_TERMS, Band, TransmitterModel

_MAX_CLOCK_ERROR = 200e-6
_USABLE_BAND = 0.45  # of a receiver's sample rate, either side of its centre


@dataclass(frozen=True)
class Alignment:
    span: slice  # of the sent capture
    received: Signal  # on the sent capture's time, over that span
    band: Band  # what the receiver's sample rate and tuning let it see
    delay_samples: float  # at the span's middle, in sent samples
    cycles_per_sample: float
    clock_error: float  # positive where the receiver's clock is fast
    receiver_image_db: float  # NaN, as is the next, where they look like the transmitter's
    receiver_dc_db: float


@dataclass(frozen=True)
class _Path:
    """Sent sample n is at `start + step * n` in the feedback, which turns by `cycles` a sample."""

    start: float
    step: float
    cycles: float

    def covered(self, sent: Signal, received_count: int) -> slice:
        margin = EDGE * max(self.step, 1)
        begin = max(math.ceil((margin - self.start) / self.step), EDGE)
        end = min(int((received_count - margin - self.start) / self.step), len(sent) - EDGE)
        if end - begin < refusals.MIN_SAMPLES - 4 * EDGE:
            raise InputError(
                f"the captures share fewer than {refusals.MIN_SAMPLES} samples; capture the same "
                "stretch of signal in both"
            )
        return strongest(sent, begin, end)

    def source(self, span: slice) -> slice:
        """Return the feedback that a span of the sent capture is interpolated from."""
        begin, end = (self.start + self.step * n for n in (span.start, span.stop))
        margin = EDGE * max(self.step, 1)
        return slice(max(int(begin - margin), 0), int(end + margin))

    def undo(self, received: Signal, span: slice) -> Signal:
        source = self.source(span)
        part = received[source]
        steady = part * np.exp(-2j * np.pi * self.cycles * (source.start + np.arange(len(part))))
        first = self.start + self.step * span.start - source.start
        return interpolate(steady, first, self.step, span.stop - span.start)

    def moved(self, span: slice, late: float, stretch: float, turn: float) -> "_Path":
        """Take samples at the span's middle, samples over its length, and radians over it."""
        count, middle = span.stop - span.start, (span.start + span.stop) / 2
        late, stretch, turn = np.clip([late, stretch, turn], -1.5, 1.5).tolist()
        start = self.start + self.step * (late - stretch * middle / count)
        cycles = self.cycles + turn / (2 * np.pi * count * self.step)
        return _Path(start, self.step * (1 + stretch / count), cycles)

    def delay(self, span: slice, ratio: float) -> float:
        middle = (span.start + span.stop) / 2
        return (self.start + self.step * middle) / ratio - middle

    def band(self) -> Band:
        low = max(-_USABLE_BAND - self.cycles, -0.5) * self.step
        high = min(_USABLE_BAND - self.cycles, 0.5) * self.step
        return (low if low > -0.42 else -0.5, high if high < 0.42 else 0.5)


def align(
    sent: Signal,
    received: Signal,
    known_delay: float | None = None,
    ratio: float = 1.0,
    match: Match | None = None,
    skipped: float = 0.0,
) -> Alignment:
    """Raises InputError, with the reason, for feedback that must not be trained on.

    The delay found includes the amplifier's own. A `known_delay` is taken out in its place.
    `ratio` is the feedback's nominal sample rate over the sent signal's. For excerpts of
    longer captures, `skipped` is the delay that they leave out.
    """
    refusals.check_samples("the sent capture", sent)
    refusals.check_samples("the received capture", received)
    refusals.check_modulated(sent)
    match = match or Search(sent, ratio).nearest(received)
    if match is None:
        raise InputError(UNRELATED)
    path = _Path(match.position - ratio * match.anchor, ratio, match.cycles_per_sample)
    span = path.covered(sent, len(received))
    refusals.check_unclipped(sent[span], received[path.source(span)])
    path = _follow(sent, received, path, int(match.anchor), span)

    span = path.covered(sent, len(received))
    model = TransmitterModel(sent[span], path.band(), memory=True)
    aligned = path.undo(received, span)
    faults = _receiver_faults(model, path, received, span)
    leaks, phase = np.zeros(len(faults), complex), np.zeros(len(aligned))
    for is_first in (True, False, False):
        check_cancelled()
        turn = np.exp(-1j * phase)
        steady = (aligned - leaks @ faults) * turn
        expected = model.closest(steady)
        turned = [part * fault * turn for fault in faults for part in (1, 1j)]
        directions = _timing_directions(expected)
        _, stretch, rotation, *more = model.solve_beside([*directions, *turned], steady)
        leaks += np.array(more).view(complex)
        steady = (aligned - leaks @ faults) * turn - stretch * directions[1]
        if is_first:
            refusals.check_continuous(expected, steady)
        drift = _phase_drift(expected, steady - rotation * directions[2])
        if drift is None:
            break
        phase += drift
    # Memory can stand in for a delay, so the delay is that of the model without it.
    late = model.solve_beside(directions[:1], steady, STATIC_TERMS)[0]
    path = path.moved(span, late, stretch, rotation)

    if known_delay is not None:
        path = _delayed(path, known_delay, path.delay(span, ratio) + skipped)
    image_db = dc_db = math.nan
    if len(faults):
        received = received - leaks @ _fault_terms(received)
        image_db = decibels(energy(leaks[1:] @ faults[1:]) / energy(expected))
        dc_db = decibels(abs(leaks[0]) ** 2 * len(expected) / energy(expected))
    return Alignment(
        span=span,
        received=path.undo(received, span) * np.exp(-1j * phase),
        band=path.band(),
        delay_samples=path.delay(span, ratio) + skipped,
        cycles_per_sample=path.cycles * path.step,
        clock_error=path.step / ratio - 1,
        receiver_image_db=image_db,
        receiver_dc_db=dc_db,
    )


def _follow(sent: Signal, received: Signal, path: _Path, anchor: int, whole: slice) -> _Path:
    """Refine a path that is right at the anchor, until it is right throughout."""
    nominal, reach = path.step, ANCHOR_SAMPLES // 2
    while True:
        span = slice(max(anchor - reach, whole.start), min(anchor + reach, whole.stop))
        model = TransmitterModel(sent[span], path.band())
        for _ in range(6):
            check_cancelled()
            aligned = path.undo(received, span)
            steps = model.solve_beside(_timing_directions(model.closest(aligned)), aligned)
            moved = path.moved(span, *steps)
            if abs(moved.step / nominal - 1) > _MAX_CLOCK_ERROR:  # no clock: samples were lost
                moved = path.moved(span, steps[0], 0, steps[2])
            path = moved
            if np.abs(steps).max() < 0.03:
                break
        if span == whole:
            return path
        reach *= 6


def _timing_directions(expected: Signal) -> list[Signal]:
    """Return how the feedback changes with each of the arguments of `_Path.moved`."""
    ramp, slope = np.linspace(-0.5, 0.5, len(expected)), derivative(expected)
    return [-slope, -slope * ramp, 1j * ramp * expected]


def _fault_terms(received: Signal) -> Signal:
    """Return a receiver's DC, its image, and the slope of that image across the band."""
    image = received.conj()
    return np.array([np.ones(len(received)), image, np.gradient(image)])


def _receiver_faults(model: TransmitterModel, path: _Path, received: Signal, span: slice) -> Signal:
    """Return those terms as they appear once aligned, or none if a transmitter could make them.

    Taking out the frequency offset stills the transmitter's image and leakage, and sets the
    receiver's turning.
    """
    count = span.stop - span.start
    if abs(path.cycles) * path.step * count > 1:
        faults = np.array([path.undo(term, span) for term in _fault_terms(received)])
        if all(energy(model.closest(fault)) <= 0.5 * energy(fault) for fault in faults[:2]):
            return faults
    return np.empty((0, count), complex)


def _phase_drift(expected: Signal, received: Signal) -> NDArray[np.float64] | None:
    """Return the feedback's slow change of phase, if that explains more than chance would."""
    product, best = received * expected.conj(), None
    least = 0.95 * energy(received - expected)
    for length in (8192, 2048, 512, 128):
        smooth = uniform_filter1d(uniform_filter1d(product, length), length)
        # Between bursts there is no phase to measure.
        phase = np.angle(smooth + 1e-3 * np.abs(smooth).mean())
        left = energy(received - expected * np.exp(1j * phase)) * (1 + 32 / length)
        if left < least:
            least, best = left, phase
        elif best is not None or length <= 512:
            break
    return best


def _delayed(path: _Path, known: float, found: float) -> _Path:
    if abs(known - found) > EDGE / 2:
        raise InputError(
            f"delay_samples is {known:g}, and the captures show {found:.2f}; correct it, or leave "
            "it out"
        )
    return replace(path, start=path.start + (known - found) * path.step)
