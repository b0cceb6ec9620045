"""What a radio is told."""

from typing import Any

from ...core.errors import InputError
from ...core.settings import (
    REQUIRED,
    Choice,
    Flag,
    Number,
    OptionalNumber,
    Setting,
    Settings,
    Whole,
    choice,
    flag,
    number,
    whole,
)
from ...io.formats import STREAM_TYPES
from .drivers import DRIVERS

_FROM_TAGS = "from the first sample's tags"
OptionalText = Setting[str | None, str | None]


def _address(name: str, value: Any) -> str:
    driver, _, arguments = str(value).partition(":")
    pairs = [pair.partition("=") for pair in arguments.split(",")]
    # A driver that is told nothing takes the first radio it finds, wherever that is.
    if driver not in DRIVERS or not all(key.strip() and text.strip() for key, _, text in pairs):
        raise InputError(
            f"{name} is '{value}'; name one radio, as in uhd:serial=31A2B3C, "
            "uhd:addr=192.168.10.2 or soapy:driver=hackrf"
        )
    return str(value)


def _text(name: str, value: Any) -> str | None:
    return None if value is None else str(value)


class RadioSettings(Settings):
    radio: Setting[str, str] = Setting(
        REQUIRED,
        "The driver, and its address for the radio.",
        _address,
        metavar="uhd:ARGS|soapy:ARGS",
    )
    gain_db: OptionalNumber = number(None, "The radio's gain.", "dB", unset="its lowest")
    antenna: OptionalText = Setting(
        None, "The radio's name for the connector.", _text, unset="its own", metavar="NAME"
    )
    clock_source: OptionalText = Setting(
        None, "Its reference, such as external or gpsdo.", _text, unset="its own", metavar="NAME"
    )


class SinkSettings(RadioSettings):
    input_type: Choice = choice("complex", "The stream's type.", STREAM_TYPES)
    channels: Whole = whole(1, "The inputs, which go to the radio's first channels in step.", 1, 32)
    samp_rate: OptionalNumber = number(None, "Sample rate.", "Hz", 1, unset=_FROM_TAGS)
    center_freq: OptionalNumber = number(
        None, "The radio frequency at 0 Hz.", "Hz", 0, unset=_FROM_TAGS
    )
    latency_s: Number = number(0.2, "The signal kept ready for the radio.", "s", 1e-3, 10)
    radio_time: Flag = flag(
        False, "tx_time is the time on the radio's clock, and not the time since the start."
    )
