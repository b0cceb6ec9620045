from gnuradio.gnsslab.simulator.engine import Engine
from gnuradio.gnsslab.simulator.settings import SimulatorSettings
from gnuradio.gnsslab.simulator.simulation import Simulation


def simulation(**settings):
    return Simulation(SimulatorSettings.from_keywords(settings))


def simulator_engine(**settings):
    return Engine(SimulatorSettings.from_keywords(settings))
