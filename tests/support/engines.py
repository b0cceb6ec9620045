from gnuradio.gnsslab.simulator.engine import Engine
from gnuradio.gnsslab.simulator.settings import SimulatorSettings


def simulator_engine(**settings):
    return Engine(SimulatorSettings.from_keywords(settings))
