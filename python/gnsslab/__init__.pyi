# The public names. `__init__.py` reads this list, and imports each on first use.
from .acquisition.engine import Acquirer as Acquirer
from .analysis.inspection.runner import inspect as inspect
from .analysis.scoring.runner import score as score
from .analysis.verification.runner import verify as verify
from .blocks.acquisition_sink import acquisition_sink as acquisition_sink
from .blocks.aph_dpd import aph_dpd as aph_dpd
from .blocks.b1_source import b1_source as b1_source
from .blocks.dpd_trainer import dpd_trainer as dpd_trainer
from .blocks.live_view import live_view as live_view
from .blocks.pa_model import pa_model as pa_model
from .blocks.radio_sink import radio_sink as radio_sink
from .blocks.rdss_receiver import rdss_receiver as rdss_receiver
from .blocks.rdss_source import rdss_source as rdss_source
from .blocks.rdss_traffic import rdss_traffic as rdss_traffic
from .blocks.recording_sink import recording_sink as recording_sink
from .blocks.recording_source import recording_source as recording_source
from .blocks.runtime.lifecycle import run_flowgraph as run_flowgraph
from .core.errors import FlowgraphError as FlowgraphError
from .core.errors import InputError as InputError
from .dpd.predistorter import Predistorter as Predistorter
from .dpd.stimuli import dpd_test_signal as dpd_test_signal
from .dpd.training import train_dpd as train_dpd
from .rdss.engine import RdssSimulator as RdssSimulator
from .rdss.receiver import decode_rdss as decode_rdss
from .simulator.runner import simulate as simulate
from .simulator.simulation import B1Simulator as B1Simulator

__version__: str
