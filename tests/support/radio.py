"""The virtual radio, which the real UHD and Soapy blocks drive. Get one from the `radio` fixture.

It is the only radio that a program run here can find, so any device address that fits it will do.
Its gain runs from -10 to 60 dB and begins at 30, and scales nothing. Set `Radio.options`:

    channels=2              each way
    master_clock_hz=200e6   it grants this over a whole number
    tuning_step_hz=1        it grants multiples of this
    one_oscillator=0        1: tuning one channel tunes them all
    clock_ppm=0             how fast its clock is
    reference=1             0: an external clock does not lock
    fifo_s=0.05             each way; it underruns or overflows by the clock
    lockstep=0              1: time waits for the samples, so a busy machine loses none
    absent=0
    fail_at_s               after that much signal every call fails, or with failure="stall" waits
    pause_at_s, pause_s=0.5 after that much signal one write takes that long
    overflow_at=[...]       after so many received samples, lose overflow_samples=10007
    noise_rms=0             added to what is received
    loopback=0              1: each channel receives what it sent, delay_samples=0 later, times
                            loop_gain=1 at loop_phase_rad=0, through an amplifier if given
                            `saturation`: with d = |x / saturation|^2, its gain is (1 + d^2)^-1/4
                            and its phase am_pm_rad * d / (1 + d)

It also receives the file radio.in, of complex64, over and over.
"""

import fcntl
import hashlib
import json
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from gnuradio import gr

from .commands import run
from .companion import ROOT, isolated_python, offscreen

SOURCES = Path(__file__).with_name("virtual_radio")
ADDRESSES = {"uhd": "uhd:type=soapy,driver=virtual", "soapy": "soapy:driver=virtual"}


def _plugins():
    text = b"".join(source.read_bytes() for source in sorted(SOURCES.iterdir()))
    return ROOT / "build" / f"virtual-radio-{hashlib.sha1(text).hexdigest()[:12]}"


@cache
def problem(compiler):
    """Build the driver if need be. Return why the virtual radio cannot be used, or nothing."""
    if (trial := run([*isolated_python(), "-c", ""])).returncode:
        return f"a network namespace ({trial.stderr.strip().splitlines()[-1]})"
    folder = _plugins()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "virtual.so").exists():
            flags = "-std=c++17 -O2 -fcx-limited-range -Wall -Werror -shared -fPIC -lSoapySDR"
            made = run(
                [compiler, SOURCES / "device.cc", *flags.split(), "-o", folder / "partial"],
                env=os.environ | {"PATH": os.environ["GNSSLAB_PROGRAM_PATH"]},
            )
            if "SoapySDR/Device.hpp: No such file" in made.stderr:
                return "SoapySDR's headers (libsoapysdr-dev)"
            assert made.returncode == 0, made.stderr
            (folder / "partial").rename(folder / "virtual.so")
    return None


def missing_driver(driver):
    """Return what GNU Radio lacks to reach the virtual radio through `uhd` or `soapy`."""
    if not Path(find_spec("gnuradio.gr").origin).parents[1].joinpath(driver).exists():
        return f"gr-{driver}"
    bridges = Path(gr.prefix()).glob("lib*/*/uhd/modules/libsoapySupport.so")
    return "SoapyUHD (uhd-soapysdr)" if driver == "uhd" and not any(bridges) else None


class Radio:
    """Runs programs in a folder, and reads what the radio leaves there."""

    def __init__(self, folder, driver, **options):
        self.folder, self.driver, self.options = folder, driver, options
        self.address = ADDRESSES[driver]

    def environment(self):
        words = {key: " ".join(map(str, np.ravel(value))) for key, value in self.options.items()}
        return offscreen(
            self.folder,
            SOAPY_SDR_PLUGIN_PATH=str(_plugins()),
            VIRTUAL_RADIO=",".join(f"{key}={value}" for key, value in words.items()),
        )

    def python(self, *arguments):
        """Run a script, `-m NAME` or `-c CODE`."""
        return run([*isolated_python(), *arguments], cwd=self.folder, env=self.environment())

    def gnsslab(self, *arguments):
        return self.python("-m", "gnuradio.gnsslab", *arguments)

    def sent(self, dtype=np.complex64, channel=0):
        """Return the samples that it was given, in the stream's own type, without the pauses."""
        return np.fromfile(self.folder / f"radio.out{channel}", dtype)

    def events(self, *kinds):
        """Return those of: burst, end, underrun, late, closed, receiving, overflow and failed."""
        lines = (self.folder / "radio.log").read_text().splitlines()
        return [event for event in map(json.loads, lines) if event["event"] in kinds]
