"""Live commands, checked and turned into changes on the timeline."""

from ..core.errors import InputError
from ..core.settings import OptionalNumber, OptionalWhole, Setting, as_given, flag, number, whole
from ..signals.signal import CN0_RANGE_DBHZ
from .conditions import CENTURY_S, Ramp, Switch
from .scenario import Scenario
from .timeline import Change


class Command(Ramp):
    cn0_dbhz: OptionalNumber = number(None, "The new level.", "dB-Hz", *CN0_RANGE_DBHZ)
    mute: Switch = flag(None, "Silence the signals, or bring them back.")
    echoes_on: Switch = flag(None, "Switch their echoes.")
    sample: OptionalWhole = whole(None, "When it acts.", 0, 2**61, unset="as soon as it can")
    time_s: OptionalNumber = number(None, "When it acts, in place of sample.", "s", 0, CENTURY_S)
    id: Setting[object, object] = Setting(None, "Comes back in the answer.", as_given, store=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sample is not None and self.time_s is not None:
            raise InputError("it has both sample and time_s; give one")
        if self.ramp_s and self.cn0_dbhz is None:
            raise InputError("ramp_s goes only with cn0_dbhz")
        if self.cn0_dbhz is None and self.mute is None and self.echoes_on is None:
            raise InputError("it changes nothing; give cn0_dbhz, mute or echoes_on")

    def change(self, scenario: Scenario, now: int) -> Change:
        """`now` and the change's sample are counted from `start`."""
        links = self.selects(scenario.links)
        if not links.any():
            raise InputError("it applies to no signal of this run")
        if self.echoes_on and not scenario.settings.echoes:
            raise InputError("the scenario has no echoes to switch on")
        sample = now
        if self.sample is not None:
            sample = scenario.first_sample + self.sample
        elif self.time_s is not None:
            sample = scenario.sample_at(self.time_s)
        ramp = scenario.sample_at(self.ramp_s)
        return Change(sample, links, self.cn0_dbhz, ramp, self.mute, self.echoes_on)
