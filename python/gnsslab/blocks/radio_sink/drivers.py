"""GNU Radio's UHD and Soapy sinks behind one interface, with what each grants checked."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ...core.errors import InputError

# A relative error of this size makes code and carrier part at 3 m/s.
_TOLERANCE = 1e-8
_LOCK_S = 2.0
_CALL_SAMPLES = 1 << 14  # the sink's count of samples moves only between its calls


class Radio:
    """Its first transmit channels, which share a rate, gain and antenna name.

    `sink` is the driver's own block.
    """

    has_status: bool  # and a clock, by which it can time bursts
    takes_integers: bool

    def __init__(self, address: str, input_type: str, channels: int) -> None:
        self.channels = range(channels)
        self.stream_type = input_type if self.takes_integers else "complex"
        driver, _, arguments = address.partition(":")
        self.name = f"the radio '{address}'"
        try:
            module = import_module(f"gnuradio.{driver}")
        except ImportError as error:
            raise InputError(f"gr-{driver} does not import ({error}); install it") from None
        with self._explained("cannot be opened" + f" with {channels} channels" * (channels > 1)):
            self.sink = self._open(module, arguments, self.stream_type.replace("complex", "fc32"))
            for n in self.channels:
                self._set_gain(n, self._gain_range(n)[0])
        self.sink.set_max_noutput_items(_CALL_SAMPLES)

    def tune(self, samp_rate: float, center_freqs: Sequence[float]) -> None:
        with self._explained("cannot be tuned"):
            rate = self._set_rate(samp_rate)
            if not _is_granted(samp_rate, rate):
                raise InputError(
                    f"{self.name} runs at {rate / 1e6:.12g} MS/s when asked for "
                    f"{samp_rate / 1e6:.12g}; make the signal at that rate"
                )
            for n, wanted in enumerate(center_freqs):
                self._set_frequency(n, wanted)
                if not _is_granted(wanted, granted := self._frequency(n)):
                    raise InputError(
                        f"{self.name} tunes to {granted / 1e6:.12g} MHz when asked for "
                        f"{wanted / 1e6:.12g}; centre the signal on a frequency that it grants"
                    )
            for n, wanted in enumerate(center_freqs):
                if not _is_granted(wanted, self._frequency(n)):
                    raise InputError(
                        f"{self.name} cannot tune its channels apart, so it sends only one band "
                        "at a time; use a radio with an oscillator for each channel"
                    )

    def set_gain(self, gain_db: float | None) -> float:
        """Take None for the lowest, and return the gain granted. Its range depends on tuning."""
        with self._explained("cannot set its gain"):
            lows, highs = zip(*map(self._gain_range, self.channels), strict=True)
            low, high = max(lows), min(highs)
            if gain_db is not None and not low <= gain_db <= high:
                raise InputError(f"gain_db is {gain_db:g}; {self.name} takes {low:g} to {high:g}")
            return max(
                self._set_gain(n, low if gain_db is None else gain_db) for n in self.channels
            )

    def set_antenna(self, name: str) -> None:
        with self._explained("cannot select that antenna"):
            for n in self.channels:
                self._check_offered("antenna", name, self._antennas(n))
                self._set_antenna(n, name)

    def set_clock_source(self, name: str) -> None:
        with self._explained("cannot select that clock"):
            self._check_offered("clock_source", name, self._clock_sources())
            self.sink.set_clock_source(name)
            deadline = time.monotonic() + _LOCK_S
            while not self._is_locked():
                if time.monotonic() > deadline:
                    raise InputError(f"{self.name} does not lock to its {name} clock; connect one")
                time.sleep(0.05)

    def time_s(self) -> float:
        return float(self.sink.get_time_now().get_real_secs())

    def _check_offered(self, setting: str, name: str, offered: Sequence[str]) -> None:
        if name not in offered:
            choices = ", ".join(offered) or "no choice"
            raise InputError(f"{setting} is '{name}'; {self.name} offers {choices}")

    @contextmanager
    def _explained(self, failure: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (LookupError, RuntimeError, ValueError) as error:
            raise InputError(f"{self.name} {failure}: {' '.join(str(error).split())}") from None

    def _open(self, module: Any, arguments: str, item: str) -> Any:
        raise NotImplementedError

    def _set_rate(self, samp_rate: float) -> float:
        raise NotImplementedError

    def _set_frequency(self, n: int, center_freq: float) -> None:
        raise NotImplementedError

    def _frequency(self, n: int) -> float:
        raise NotImplementedError

    def _gain_range(self, n: int) -> tuple[float, float]:
        raise NotImplementedError

    def _set_gain(self, n: int, gain_db: float) -> float:
        raise NotImplementedError

    def _antennas(self, n: int) -> list[str]:
        raise NotImplementedError

    def _set_antenna(self, n: int, name: str) -> None:
        raise NotImplementedError

    def _clock_sources(self) -> list[str]:
        raise NotImplementedError

    def _is_locked(self) -> bool:
        raise NotImplementedError


def _is_granted(wanted: float, granted: float) -> bool:
    is_rounded = granted.is_integer() and abs(granted - wanted) <= 1  # as some drivers report it
    return is_rounded or abs(granted - wanted) <= _TOLERANCE * wanted


class _Uhd(Radio):
    has_status = takes_integers = True

    def _open(self, module: Any, arguments: str, item: str) -> Any:
        stream = module.stream_args(cpu_format=item, channels=list(self.channels))
        return module.usrp_sink(arguments, stream, "")

    def _set_rate(self, samp_rate: float) -> float:
        self.sink.set_samp_rate(samp_rate)
        return self.sink.get_samp_rate()

    def _set_frequency(self, n: int, center_freq: float) -> None:
        self.sink.set_center_freq(center_freq, n)

    def _frequency(self, n: int) -> float:
        return self.sink.get_center_freq(n)

    def _gain_range(self, n: int) -> tuple[float, float]:
        span = self.sink.get_gain_range(n)
        return span.start(), span.stop()

    def _set_gain(self, n: int, gain_db: float) -> float:
        self.sink.set_gain(gain_db, n)
        return self.sink.get_gain(n)

    def _antennas(self, n: int) -> list[str]:
        return self.sink.get_antennas(n)

    def _set_antenna(self, n: int, name: str) -> None:
        self.sink.set_antenna(name, n)

    def _clock_sources(self) -> list[str]:
        return self.sink.get_clock_sources(0)

    def _is_locked(self) -> bool:
        has_sensor = "ref_locked" in self.sink.get_mboard_sensor_names(0)
        return not has_sensor or self.sink.get_mboard_sensor("ref_locked", 0).to_bool()


class _Soapy(Radio):
    has_status = False
    takes_integers = False  # whose full scale is 2048 on some radios

    def _open(self, module: Any, arguments: str, item: str) -> Any:
        blank = [""] * len(self.channels)
        sink = module.sink(arguments, item, len(blank), "", "", blank, blank)
        sink.set_log_level("error")  # or it logs each failed write, and tries again at once
        return sink

    def _set_rate(self, samp_rate: float) -> float:
        for n in self.channels:
            self.sink.set_sample_rate(n, _nearest(self.sink.get_sample_rate_range(n), samp_rate))
            if filters := self.sink.get_bandwidth_range(n):  # some radios begin with a narrow one
                wide = [span for span in filters if span.maximum() >= samp_rate]
                self.sink.set_bandwidth(n, _nearest(wide or filters, samp_rate))
        return self.sink.get_sample_rate(0)

    def _set_frequency(self, n: int, center_freq: float) -> None:
        self.sink.set_frequency(n, center_freq)

    def _frequency(self, n: int) -> float:
        return self.sink.get_frequency(n)

    def _gain_range(self, n: int) -> tuple[float, float]:
        span = self.sink.get_gain_range(n)
        return span.minimum(), span.maximum()

    def _set_gain(self, n: int, gain_db: float) -> float:
        self.sink.set_gain(n, gain_db)
        return self.sink.get_gain(n)

    def _antennas(self, n: int) -> list[str]:
        return self.sink.list_antennas(n)

    def _set_antenna(self, n: int, name: str) -> None:
        self.sink.set_antenna(n, name)

    def _clock_sources(self) -> list[str]:
        return self.sink.list_clock_sources()

    def _is_locked(self) -> bool:
        return True  # gr-soapy's read_sensor gives Python the default value, and not a reading


def _nearest(spans: Sequence[Any], wanted: float) -> float:
    offered = [min(max(wanted, span.minimum()), span.maximum()) for span in spans]
    return min(offered, key=lambda value: abs(value - wanted), default=wanted)


DRIVERS: dict[str, type[Radio]] = {"uhd": _Uhd, "soapy": _Soapy}
