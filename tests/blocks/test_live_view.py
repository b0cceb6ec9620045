"""The view is painted offscreen, in a process of its own, and its pixels are measured."""

import sys

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import ndimage

from support.commands import run
from support.companion import offscreen

SCRIPT = """
import pmt, signal
signal.alarm(120)
from gnuradio import blocks, gnsslab, gr
from PyQt5 import Qt
application = Qt.QApplication([])
view, graph = gnsslab.live_view(cn0_min_dbhz=20, cn0_max_dbhz=60, update_s=0.01), gr.top_block()
graph.msg_connect(blocks.message_strobe(pmt.PMT_T, 20), "strobe", view, "results")
graph.start()
def row(satellite, azimuth, elevation, cn0, path=0):
    return dict(signal="B1I", satellite=satellite, azimuth_deg=azimuth, elevation_deg=elevation,
                cn0_dbhz=cn0, path=path)
def result(satellite, detected, cn0):
    return dict(signal="B1I", satellite=satellite, detected=detected, cn0_dbhz=cn0)
def send(port, message):
    view.to_basic_block()._post(pmt.intern(port), pmt.to_pmt(message))
def wait_for(is_shown):
    while not is_shown():
        application.processEvents(Qt.QEventLoop.WaitForMoreEvents)

send("truth", "hello")
wait_for(lambda: len(view._warned) == 2)
rows = [row("C01", 90, 45, 60), row("C01", 90, 45, 21, path=1), row("C02", 0, 45, 30),
        row("C03", 0, 90, 50)]
send("truth", {"signals": rows})
for message in (result("C01", True, 40), result("C02", False, 25), result("C09", False, 25)):
    send("results", message)
wait_for(lambda: sum(level.is_searched for level in view._bars.levels) == 2)
view.qwidget().resize(900, 400)
view.qwidget().show()
view._sky.grab().save("sky.png")
view._bars.grab().save("bars.png")
graph.stop()
graph.wait()
"""
GREY, BLUE, ORANGE = (0xA9, 0xB4, 0xC0), (0x1F, 0x77, 0xB4), (0xE0, 0x7B, 0x1A)


def patches(path, colour):
    """Return the middle and the height of each patch above the legend, from left to right."""
    pixels = np.round(imread(path)[:-40, :, :3] * 255)
    solid = ndimage.binary_opening((pixels == colour).all(axis=2), np.ones((3, 3)))
    boxes = ndimage.find_objects(ndimage.label(solid)[0])
    return sorted(
        ((x.start + x.stop) / 2, (y.start + y.stop) / 2, y.stop - y.start) for y, x in boxes
    )


def test_the_view_shows_each_satellite_where_it_is_and_as_strong(tmp_path):
    pytest.importorskip("PyQt5")
    result = run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=offscreen(tmp_path))
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("live_view skips") == 2

    zenith, east, north = (
        np.array(patches(tmp_path / "sky.png", colour))[0, :2] for colour in (GREY, BLUE, ORANGE)
    )
    distance = (east - zenith)[0]
    assert distance > 40
    assert [*(east - zenith), *(north - zenith)] == pytest.approx(
        [distance, 0, 0, -distance], abs=2
    )

    bars = [*patches(tmp_path / "bars.png", GREY), *patches(tmp_path / "bars.png", BLUE)]
    heights = np.array(bars)[:, 2]
    assert 20 + 40 * heights / heights[0] == pytest.approx([60, 30, 50, 40], abs=0.4)
