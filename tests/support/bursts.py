"""Bursts in float64 from their equation, and ways to run them through flowgraphs."""

import numpy as np
import pmt
from gnuradio import blocks, gnsslab, gr

from .stores import stored
from .waveforms import filtered, output_filter, unit_noise

CENTRE, CHIP_RATE, SYMBOL_CHIPS = 1615.68e6, 4.08e6, 255


def register(stages, count):
    state, chips = [1] * max(stages), []
    for _ in range(count):
        chips.append(state[-1])
        state = [sum(state[stage - 1] for stage in stages) % 2, *state[:-1]]
    return np.array(chips)


_FIRST, _SECOND = register((1, 15), 32767), register((1, 5, 10, 15), 32767)


def chip_levels(symbols, code):
    chips = np.repeat(list(symbols), SYMBOL_CHIPS)
    return 1.0 - 2.0 * (chips ^ np.resize(_FIRST ^ np.roll(_SECOND, -code), len(chips)))


def reference(bursts, count, rate=25e6, noise_dbfs=-20, seed=None):
    """Sum amplitude x data x code x carrier under each burst's gate. Bursts are raw symbols."""
    noise_power = 10 ** (noise_dbfs / 10)
    out = (
        np.zeros(count, complex)
        if seed is None
        else np.sqrt(noise_power) * unit_noise(seed, 0, count)
    )
    filters = {n: output_filter(1 / CHIP_RATE, rate, n * 4.08e6) for n in (-1, 0, 1)}
    for symbols, keys in bursts:
        levels = np.pad(chip_levels(symbols, keys["code"]), 50)
        t = np.arange(count) / rate - keys["time_s"]
        near = np.flatnonzero((t * CHIP_RATE > -20) & (t * CHIP_RATE < len(levels) - 80))
        t, clock = t[near], 1 + keys.get("clock_error_ppm", 0) / 1e6
        hertz = (
            (CENTRE + keys["subcarrier"] * 4.08e6) * clock - CENTRE + keys["frequency_offset_hz"]
        )
        phase = keys["phase_rad"] + 2 * np.pi * (
            hertz * t + keys["frequency_drift_hz_s"] * t**2 / 2
        )
        amplitude = np.sqrt(noise_power / rate * 10 ** (keys["cn0_dbhz"] / 10))
        shaped = filtered(levels, t * CHIP_RATE * clock + 50, *filters[keys["subcarrier"]])
        out[near] += amplitude * np.exp(1j * phase) * shaped
    return out


def pdu(payload, **keys):
    return pmt.cons(pmt.to_pmt(keys), pmt.init_u8vector(len(payload), list(payload)))


def post(block, *messages):
    for message in messages:
        message = pmt.to_pmt(message) if isinstance(message, dict) else message
        block.to_basic_block()._post(pmt.intern("bursts"), message)


class Bench:
    """A burst source into a vector sink, with its answers kept."""

    def __init__(self, traffic=None, **settings):
        self.source = gnsslab.rdss_source(**settings)
        self.graph, self.sink, self._status = (
            gr.top_block(),
            blocks.vector_sink_c(),
            blocks.message_debug(),
        )
        self.graph.connect(self.source, self.sink)
        self.graph.msg_connect(self.source, "status", self._status, "store")
        if traffic:
            self.graph.msg_connect(traffic, "bursts", self.source, "bursts")

    def run(self, *messages):
        post(self.source, *messages)
        gnsslab.run_flowgraph(self.graph)
        return self

    @property
    def samples(self):
        return np.array(self.sink.data(), np.complex64)

    @property
    def answers(self):
        return stored(self._status)

    def transmissions(self):
        """Return (device time, samples) for each, holding the tags to gr-uhd's rules."""
        samples, found, opened, time_s = self.samples, [], None, None
        order = {"tx_sob": 0, "tx_time": 1, "tx_eob": 2}
        tags = [tag for tag in self.sink.tags() if str(tag.key) in order]
        sent = 0
        for tag in sorted(tags, key=lambda tag: (tag.offset, order[str(tag.key)])):
            if str(tag.key) == "tx_sob":
                assert opened is None and tag.offset == sent, "samples outside a burst"
                assert pmt.eq(tag.value, pmt.PMT_T)
                opened, time_s = tag.offset, None
            elif str(tag.key) == "tx_time":
                assert tag.offset == opened and pmt.is_tuple(tag.value)
                whole, fraction = (pmt.tuple_ref(tag.value, n) for n in (0, 1))
                assert pmt.is_uint64(whole) and pmt.is_real(fraction)
                assert 0 <= pmt.to_double(fraction) < 1
                time_s = pmt.to_uint64(whole) + pmt.to_double(fraction)
            else:
                assert opened is not None and pmt.eq(tag.value, pmt.PMT_T)
                sent = tag.offset + 1
                found.append((time_s, samples[opened:sent]))
                opened = None
        assert opened is None and sent == len(samples), "the last burst is not closed"
        return found
