"""A vehicle's states, from the equations of a circle that leaves 30 N, 114 E northward."""

from contextlib import contextmanager

import numpy as np
import pymap3d
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.blocks.listener import Listener

CIRCLE = {"speed_m_s": 30, "radius_m": 500}
PLACE = (30, 114, 50)


def circle_state(time_s, local=False, speed_m_s=30, radius_m=500):
    angle = speed_m_s / radius_m * time_s
    ecef = pymap3d.enu2ecef(radius_m * (1 - np.cos(angle)), radius_m * np.sin(angle), 0, *PLACE)
    velocity = pymap3d.enu2uvw(speed_m_s * np.sin(angle), speed_m_s * np.cos(angle), 0, *PLACE[:2])
    keys = {"ecef_m": ecef, "velocity_m_s": velocity}
    if local:
        place = pymap3d.ecef2geodetic(*ecef)
        keys = {"position": place, "velocity_m_s": pymap3d.ecef2enuv(*velocity, *place[:2])}
    return {"time_s": float(time_s), **{key: list(map(float, keys[key])) for key in keys}}


@contextmanager
def listening_source():
    """Give the address of a listener, whose source runs in real time."""
    sky = {"samp_rate": 2.5e6, "signals": "L1CA", "satellites": "G01", "backend": "cpu"}
    source, graph = gnsslab.b1_source(**sky, trajectory="live", latency_s=0.02), gr.top_block()
    graph.connect(source, blocks.throttle(8, 2.5e6), blocks.null_sink(8))
    with Listener(0, source._submit) as listener:
        graph.start()
        try:
            yield listener.server_address
        finally:
            graph.stop()
            graph.wait()
