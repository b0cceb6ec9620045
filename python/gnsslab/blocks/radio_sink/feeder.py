"""Stands before the driver's sink: tunes it, and keeps it supplied."""

import time
from fractions import Fraction
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gr

from ...core.errors import InputError, log
from ...io.formats import FORMATS, convert, count_clipped
from ..runtime.base import STREAM_ITEMS, WORK_DONE, Block
from ..runtime.messages import to_time
from ..runtime.real_time import buffer_samples
from .drivers import Radio
from .monitor import Monitor
from .settings import SinkSettings
from .timetable import Timetable

_CALLED_PRODUCE = -2
_BUFFER = 1 << 23  # half of it can be held: 0.17 s at 25 MS/s
_INPUT_BUFFER = 1 << 18
_USUAL_RATE = 4e6
_POLL_S = 0.004
_SOB, _EOB, _TIME = map(pmt.intern, ("tx_sob", "tx_eob", "tx_time"))


class Feeder(Block):
    """Gathers samples in its output buffer, and releases them once there are enough to start on.

    It is called whether or not there is input, and never fills that buffer, so that it always has
    its turn to look at the radio. A call that gives no output would be held up until the sink is
    between two of its own calls, so each gives one byte to a further output.

    Several channels move in step, and the first one's tags open and close their bursts.
    """

    def __init__(self, radio: Radio, settings: SinkSettings) -> None:
        items = STREAM_ITEMS[settings.input_type], STREAM_ITEMS[radio.stream_type]
        self._ports = ports = radio.channels
        super().__init__(
            "radio_sink", [items[0]] * len(ports), [*[items[1]] * len(ports), np.uint8]
        )
        self._radio, self._settings, self.gain_db = radio, settings, settings.gain_db
        self._lines = [
            self._follow(settings.samp_rate, settings.center_freq, port=n) for n in ports
        ]
        self.tuning: tuple[float, list[float]] | None = None
        self.clipped_samples = self._sent = self._released = 0
        self.monitor = Monitor(radio, settings.latency_s, self._status, self._warn_once)
        # Whatever is upstream, these give a large input buffer, and an end that can be seen.
        self.relays = [blocks.copy(self.input_signature().sizeof_stream_item(0)) for _ in ports]
        rate, input_s = settings.samp_rate or _USUAL_RATE, max(settings.latency_s / 3, 1e-3)
        self._input_samples = min(buffer_samples(rate, input_s), _INPUT_BUFFER)
        for relay in self.relays:
            relay.set_min_output_buffer(0, self._input_samples)
        for port in range(len(ports) + 1):
            self.set_min_output_buffer(port, _BUFFER)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._listen("reports", self.monitor.take_report)
        self.message_port_register_out(pmt.intern("status"))
        if settings.samp_rate and settings.center_freq:  # some drivers calibrate as they start
            self.tune(settings.samp_rate, [settings.center_freq] * len(ports))

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0] * ninputs

    @property
    def sent_samples(self) -> int:
        if self._released:
            taken = self._radio.sink.nitems_read(0)
            self._sent = max(self._sent, self._sent_before + min(taken, self._signal_end or taken))
        return self._sent

    def tune(self, samp_rate: float, center_freqs: list[float]) -> None:
        self._radio.tune(samp_rate, center_freqs)
        self.granted_gain_db = self._radio.set_gain(self.gain_db)
        self.tuning = samp_rate, center_freqs

    def _begin(self) -> None:
        self._held = self._released = self._zeros = 0
        self._held_time: Fraction | None = None  # of the burst that is held
        self._position: int | None = None  # of the next sample on the stream's time line
        self._signal_end: int | None = None  # among those released, once the input has ended
        self._is_flowing = self._closes = False
        self._ended_ports: list[int] = []
        self._timetable = Timetable(self._settings.radio_time)
        self.monitor.restart()
        self._sent_before = self._sent

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        available, window = min(map(len, inputs)), len(outputs[0])
        self.gateway.produce(len(self._ports), 1)
        if self._released:
            taken, is_past_end = self._radio.sink.nitems_read(0), self._signal_end is not None
            self.monitor.follow(taken, self._timetable.is_overdue(taken))
            self.monitor.judge(self._released, self._rate, self._is_flowing, is_past_end)
        if self._signal_end is None and any(not len(inputs[n]) for n in self._ended_ports):
            if self._position is None:
                return WORK_DONE
            self._append_tail()
        # This call's input may be older than the end, but the next call's is not.
        has_ended = self._supervisor.topology.has_ended
        self._ended_ports = [n for n in self._ports if has_ended(self.relays[n].alias())]
        if self._signal_end is not None and self._has_played_out():
            self.monitor.warn_of_underruns()
            return WORK_DONE

        length = self._follow_time_lines(available) if available else 0
        count = 0 if self._position is None else self._gather(inputs, length, outputs)
        is_many = count >= self._input_samples // 4
        has_more = is_many or self._closes or 0 < count == length < available
        self._release(window)
        if not has_more:
            time.sleep(min(_POLL_S, self._settings.latency_s / 10))
        return _CALLED_PRODUCE

    @property
    def _rate(self) -> float:
        assert self.tuning
        return self.tuning[0]

    def _follow_time_lines(self, available: int) -> int:
        """Obey the next sample's tags, and return how many samples follow with no more to obey."""
        span, *others = (line.span(available) for line in self._lines)
        samp_rate, read = self._lines[0].samp_rate, self.nitems_read(0)
        center_freqs = [line.center_freq for line in self._lines if line.center_freq is not None]
        if len(center_freqs) < len(self._lines):
            raise InputError("the stream has no rx_freq tag to say its frequency; give center_freq")
        if any(line.samp_rate != samp_rate for line in self._lines):
            raise InputError("the channels differ in their rates; make them at one")
        if any(other.position != span.position for other in others):
            raise InputError("one channel has a gap that another lacks, so they are out of step")
        assert samp_rate
        if self._position is None:
            if self.tuning != (samp_rate, center_freqs):
                self.tune(samp_rate, center_freqs)
            self._position = span.position
            tuning = {"samp_rate": samp_rate, "center_freq": center_freqs[0]}
            self._status("tuned", **tuning, gain_db=self.granted_gain_db)
        elif self.tuning != (samp_rate, center_freqs):
            raise InputError("the stream changes its rate or frequency; send each part by itself")

        if not self._is_flowing and not self._held:
            self._open_burst(read)
        else:  # silence keeps the samples after a gap at their times
            self._zeros += max(span.position - self._position, 0)
        if span.begins and span.segment.follows_unknown_gap:
            self._warn_once("radio_sink's stream has a gap of unknown length, and runs on over it")
        self._position = span.position
        return min(one.length for one in (span, *others))

    def _open_burst(self, read: int) -> None:
        opens, times = (self.get_tags_in_range(0, read, read + 1, key) for key in (_SOB, _TIME))
        if (opens or times) and not self._radio.has_status:
            raise InputError(
                "Soapy cannot time or gate a stream; send a continuous one (gated=False, and no "
                "tx_time_s), or use UHD"
            )
        parts = pmt.to_python(times[0].value) if times else None
        self._held_time = parts and Fraction(parts[0]) + Fraction(parts[1])

    def _room(self, window: int) -> int:
        most = min(max(round(self._settings.latency_s * self._rate), 1), _BUFFER // 2)
        return min(most - (self._released - self.monitor.taken), window) - self._held

    def _gather(self, inputs: list[Any], length: int, outputs: list[Any]) -> int:
        count = max(min(self._zeros or length, self._room(len(outputs[0]))), 0)
        if self._zeros:
            for n in self._ports:
                outputs[n][self._held : self._held + count] = 0
            self._zeros -= count
        elif count:
            read = self.nitems_read(0)
            if ends := self.get_tags_in_range(0, read, read + count, _EOB):
                count, self._closes = min(tag.offset for tag in ends) + 1 - read, True
            for n, line in enumerate(self._lines):
                self._copy(inputs[n][:count], outputs[n][self._held : self._held + count])
                line.advance(count)
            self.gateway.consume_each(count)
            self._position = (self._position or 0) + count
        self._held += count
        return count

    def _copy(self, samples: Any, out: Any) -> None:
        out[:] = samples if samples.dtype == out.dtype else convert(samples, FORMATS["cf32"])
        clipped = count_clipped(samples)
        self.clipped_samples += clipped
        if clipped and out.dtype.kind == "c":  # some Soapy drivers would wrap round
            parts = out.view(np.float32)
            np.nan_to_num(np.clip(parts, -1, 1, out=parts), copy=False)

    def _append_tail(self) -> None:
        """End the burst; or push the signal through a FIFO that would be emptied on closing."""
        self._signal_end = self._released + self._held
        self._ends_at = max(self._timetable.played_at, time.monotonic()) + self._held / self._rate
        if not self._radio.has_status:
            tail_s = self._ends_at + 2 * self._timetable.margin_s - time.monotonic()
            self._zeros = round(tail_s * self._rate)
        elif self._is_flowing or self._held:
            self._zeros = 1

    def _release(self, window: int) -> None:
        if not self._held:
            return
        is_last = self._signal_end is not None
        if not (self._is_flowing or self._closes or is_last or self._room(window) <= 0):
            return
        if not self._is_flowing:
            self.monitor.note_burst()
            self._tag_next({"tx_sob": True, "tx_time": self._burst_time()})
        if self._closes or (is_last and not self._zeros):
            self._tag_next({"tx_eob": True}, after=self._held - 1)
        self._is_flowing, self._closes = not self._closes, False
        self._released += self._held
        self._timetable.add(self._held / self._rate, self._released)
        for n in reversed(self._ports):  # gr-soapy takes from all as much as the first has
            self.gateway.produce(n, self._held)
        self._held = 0

    def _burst_time(self) -> Any:
        """Return the tx_time of the burst that begins. Channels need one to begin together."""
        if self._held_time is None and not (self._radio.has_status and self._ports[1:]):
            return None
        return to_time(self._timetable.time_burst(self._held_time, Fraction(self._radio.time_s())))

    def _has_played_out(self) -> bool:
        if self._held or self._zeros or self.monitor.taken < self._released:
            return False
        ends_at = self._timetable.played_at if self._radio.has_status else self._ends_at
        return time.monotonic() > ends_at + self._timetable.margin_s

    def _status(self, event: str, **details: Any) -> None:
        super()._status(
            event,
            sent_samples=self.sent_samples,
            clipped_samples=self.clipped_samples,
            underruns=self.monitor.underruns,
            late_bursts=self.monitor.late_bursts,
            **details,
        )

    def _end(self) -> None:
        self._sent = self.sent_samples  # the sink's own count restarts with the flowgraph
        own = [(self, port) for port in range(len(self._ports) + 1)]
        for block, port in (*own, *((relay, 0) for relay in self.relays)):
            block.set_max_output_buffer(port, -1)  # or GNU Radio 3.10.5 shrinks it on restart
        if self.clipped_samples:
            log.warning("%s samples were clipped at the radio", f"{self.clipped_samples:,}")
