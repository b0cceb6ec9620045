"""The burst source, on arrays."""

import heapq
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypedDict

from numpy.typing import NDArray

from ..compute.backends import select_backend
from ..compute.render import make_renderer
from ..compute.render.plan import Renderer, RenderPlan
from ..core.errors import InputError
from ..core.settings import takes
from ..core.values import choice, whole_number
from ..io.formats import FORMATS
from .bursts import Burst, make_burst
from .metadata import annotate, describe_run
from .on_air import RINGING_SAMPLES, OnAir
from .settings import BurstSettings, SimulatorSettings

MOST_QUEUED_BURSTS = 200_000
MOST_QUEUED_BYTES = 256 << 20
# A tile looks at every burst of its piece, so pieces are no longer than a usual burst.
_PIECE_SAMPLES = 1 << 21


class Answer(TypedDict, total=False):
    event: Literal["sent", "late", "rejected"]
    id: Any
    time_s: float
    sample: float
    duration_s: float
    reason: str
    dropped: bool


class _Queued(NamedTuple):
    burst: Burst
    number: int
    id: Any
    late: bool
    on_time: bool  # starts at a time that the sender chose


class Engine:
    """Renders a stream in order, from the bursts that have been asked for so far."""

    def __init__(self, settings: SimulatorSettings) -> None:
        self.settings = settings
        self.backend = select_backend(settings.backend, settings.threads, settings.devices)
        duration_s = settings.duration_s
        self.sample_count = None if duration_s is None else round(duration_s * settings.samp_rate)
        self.cursor = 0  # the next sample
        self.busy_until = 0  # the end of the bursts begun so far
        self.last_end = 0  # and of all those accepted
        self.clipped_samples = 0
        self.on_air = OnAir(self.settings)
        self.annotations: list[dict[str, Any]] | None = None  # a list gets those of bursts begun
        self._queue: list[_Queued] = []
        self._queued_bytes = self._requests = 0
        self._renderer: Renderer | None = None
        self._renderer = self.renderer  # compiles now

    def release(self) -> None:
        """Free the back end's memory. It comes back when needed."""
        self._renderer = None

    def warm_up(self) -> None:
        self.renderer.warm_up(self.on_air.plan(self.cursor, 1), self.cursor)

    @property
    def renderer(self) -> Renderer:
        if self._renderer is None:
            waveforms = self.on_air.waveforms()
            self._renderer = make_renderer(self.backend, waveforms, self.settings.samp_rate)
        return self._renderer

    @property
    def queued(self) -> int:
        return len(self._queue)

    def next_start(self) -> tuple[int, bool] | None:
        """Return the first sample that a queued burst touches, and whether its sender timed it."""
        if not self._queue:
            return None
        first = self._queue[0]
        return max(first.burst.sample - RINGING_SAMPLES, self.cursor), first.on_time

    def request(
        self, payload: bytes, keys: Mapping[str, Any], not_before: int = 0
    ) -> Answer | None:
        """Queue a burst, or return the answer that refuses it. With no time it starts soonest."""
        identity = keys.get("id", self._requests)
        try:
            burst = make_burst(self.settings, payload, keys, self.settings.cn0_dbhz)
            return self.add(burst, identity, not_before)
        except InputError as error:
            return self.reject(str(error), identity)

    def reject(self, reason: str, identity: Any = None) -> Answer:
        self._requests += 1
        identity = self._requests - 1 if identity is None else identity
        return {"event": "rejected", "id": identity, "reason": reason}

    def add(self, burst: Burst, identity: Any, not_before: int = 0) -> Answer | None:
        soonest = self.cursor + RINGING_SAMPLES
        timed = burst.sample >= 0
        late = timed and self.cursor > 0 and burst.sample < soonest
        if late and self.settings.late == "drop":
            reason = f"the stream had reached {self.cursor / self.settings.samp_rate:.6f} s"
            return self.reject(reason, identity) | {"event": "late", "dropped": True}
        if late or not timed:
            burst = burst._replace(sample=max(soonest, not_before), fraction=0.0)
        end = self.on_air.end_sample(burst)
        if self.sample_count is not None and end - RINGING_SAMPLES > self.sample_count:
            raise InputError(
                f"it would end at {end / self.settings.samp_rate:.6f} s, after the stream does"
            )
        if self.queued >= MOST_QUEUED_BURSTS or self._queued_bytes >= MOST_QUEUED_BYTES:
            raise InputError(
                f"the backlog is full, with {self.queued} bursts; send them closer to their time"
            )

        entry = _Queued(burst, self._requests, identity, late, timed and not late)
        heapq.heappush(self._queue, entry)
        self._requests += 1
        self._queued_bytes += len(burst.payload)
        self.last_end = max(self.last_end, end)
        return None

    def begin_bursts(self, before: int) -> list[Answer]:
        """Put on the air the queued bursts that touch a sample before that one."""
        begun = []
        while self._queue and self._queue[0].burst.sample - RINGING_SAMPLES < before:
            begun.append(heapq.heappop(self._queue))
        bursts = [entry.burst for entry in begun]
        self.on_air.add(bursts)
        self._queued_bytes -= sum(len(burst.payload) for burst in bursts)
        self.busy_until = max([self.busy_until, *map(self.on_air.end_sample, bursts)])
        if self.annotations is not None:
            self.annotations += [
                annotate(self.settings, burst, str(identity), self.on_air.length(burst))
                for burst, _, identity, *_ in begun
            ]
        return [self._answer(entry) for entry in begun]

    def render_into(self, out: NDArray[Any]) -> list[Answer]:
        """Fill `out` with the next samples, and return the answers of the bursts that begin."""
        answers = []
        for done in range(0, len(out), _PIECE_SAMPLES):
            piece = out[done : done + _PIECE_SAMPLES]
            answers += self.begin_bursts(self.cursor + len(piece))
            self.render_plan(self.on_air.plan(self.cursor, len(piece)), self.cursor, piece)
            self.cursor += len(piece)
        return answers

    def render_plan(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> None:
        self.clipped_samples += self.renderer.render(plan, first, out)

    def _answer(self, entry: _Queued) -> Answer:
        burst, rate = entry.burst, self.settings.samp_rate
        answer: Answer = {
            "event": "sent",
            "id": entry.id,
            "time_s": (burst.sample + burst.fraction) / rate,
            "sample": burst.sample + burst.fraction,
            "duration_s": self.on_air.length(burst) / rate,
        }
        return answer | {"event": "late", "dropped": False} if entry.late else answer

    def metadata(self) -> dict[str, dict[str, Any]]:
        return describe_run(self.settings)


class RdssSimulator:
    """RDSS-style bursts as arrays, without GNU Radio. The air interface is a stand-in."""

    @takes(SimulatorSettings)
    def __init__(self, settings: SimulatorSettings) -> None:
        self._engine = Engine(settings)

    @takes(BurstSettings)
    def add(self, burst: BurstSettings) -> None:
        """Ask for a burst, with a PDU's keys. Raises InputError if it cannot be sent."""
        if not isinstance(burst.payload, bytes | bytearray):
            raise InputError("the payload must be bytes")
        keys = {name: key for name, key in vars(burst).items() if key is not None}
        if refusal := self._engine.request(bytes(keys.pop("payload")), keys):
            raise InputError(f"the burst was refused: {refusal['reason']}")

    def render(self, count: int, format: str = "cf32") -> NDArray[Any]:
        """Return the next samples: complex64 [count], or integers [count, 2]."""
        count = whole_number("count", count, 0, 2**62)
        out = FORMATS[choice("format", format, FORMATS)].empty(count)
        self._engine.render_into(out)
        return out
