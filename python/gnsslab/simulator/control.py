"""Live commands, checked and turned into changes on the timeline."""

from ..core import values
from ..core.errors import InputError
from ..core.values import Names, Number
from .conditions import CENTURY_S, CN0_RANGE_DBHZ, Rule, parse_ramp
from .scenario import Scenario
from .timeline import Change


class Command(Rule):
    def __init__(
        self,
        *,
        satellites: Names = None,
        signals: Names = None,
        cn0_dbhz: Number | None = None,
        ramp_s: Number = 0,
        mute: bool | None = None,
        echoes_on: bool | None = None,
        sample: int | None = None,
        time_s: Number | None = None,
        id: object = None,
    ) -> None:
        super().__init__(satellites, signals)
        self._cn0_dbhz = values.optional_number("cn0_dbhz", cn0_dbhz, *CN0_RANGE_DBHZ)
        self._ramp_s = parse_ramp(ramp_s)
        self._mute = None if mute is None else values.flag("mute", mute)
        self._echoes_on = None if echoes_on is None else values.flag("echoes_on", echoes_on)
        self._sample = None if sample is None else values.whole_number("sample", sample, 0, 2**61)
        self._time_s = values.optional_number("time_s", time_s, 0, CENTURY_S)
        if sample is not None and time_s is not None:
            raise InputError("it has both sample and time_s; give one")
        if self._ramp_s and cn0_dbhz is None:
            raise InputError("ramp_s goes only with cn0_dbhz")
        if cn0_dbhz is None and mute is None and echoes_on is None:
            raise InputError("it changes nothing; give cn0_dbhz, mute or echoes_on")

    def change(self, scenario: Scenario, now: int) -> Change:
        """`now` and the change's sample are counted from `start`."""
        links = self.selects(scenario.links)
        if not links.any():
            raise InputError("it applies to no signal of this run")
        if self._echoes_on and not scenario.settings.echoes:
            raise InputError("the scenario has no echoes to switch on")
        sample = now
        if self._sample is not None:
            sample = scenario.first_sample + self._sample
        elif self._time_s is not None:
            sample = scenario.sample_at(self._time_s)
        ramp = scenario.sample_at(self._ramp_s)
        return Change(sample, links, self._cn0_dbhz, ramp, self._mute, self._echoes_on)
