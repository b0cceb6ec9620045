"""The view is painted offscreen, in a process of its own, and its pixels are measured."""

import re
import sys

import numpy as np
import pytest
from gnuradio.gnsslab.blocks.runtime.messages import to_pmt
from matplotlib.image import imread
from scipy import ndimage

from support.commands import run
from support.companion import offscreen

VIEW = """
import matplotlib, pmt, signal
signal.alarm(120)
from gnuradio import blocks, gnsslab, gr
from PyQt5 import Qt
application = Qt.QApplication([])
Qt.QFontDatabase.addApplicationFont(matplotlib.get_data_path() + "/fonts/ttf/DejaVuSans.ttf")
application.setFont(Qt.QFont("DejaVu Sans", 9))
view, graph = gnsslab.live_view(cn0_min_dbhz=20, cn0_max_dbhz=60, update_s=0.01), gr.top_block()
graph.msg_connect(blocks.message_strobe(pmt.PMT_T, 20), "strobe", view, "results")
graph.start()
def row(satellite, azimuth, elevation, cn0, path=0, signal="B1I"):
    return dict(signal=signal, satellite=satellite, azimuth_deg=azimuth, elevation_deg=elevation,
                cn0_dbhz=cn0, path=path)
def result(satellite, detected, cn0):
    return dict(signal="B1I", satellite=satellite, detected=detected, cn0_dbhz=cn0)
def send(port, message):
    view.to_basic_block()._post(pmt.intern(port), pmt.to_pmt(message))
def wait_for(is_shown):
    while not is_shown():
        application.processEvents(Qt.QEventLoop.WaitForMoreEvents)
def save(width, height):
    view.qwidget().resize(width, height)
    view.qwidget().show()
    application.processEvents()
    for name in ("sky", "bars", "map"):
        getattr(view, "_" + name).grab().save(name + ".png")
"""
FEW = """
send("truth", "hello")
send("status", 5)
wait_for(lambda: len(view._warned) == 3)
rows = [row("C01", 90, 45, 60), row("C01", 90, 45, 21, path=1), row("C02", 0, 45, 30),
        row("C03", 0, 90, 50), row("C03", 0, 90, 45, signal="B2a")]
for time_s, (north, east) in enumerate([(0, 0), (0, 0.003), (0.001, 0.003)]):
    send("truth", {"time_s": 10.0 * time_s, "position": [north, east, 50.0], "signals": rows})
for message in (result("C01", True, 40), result("C02", False, 25), result("C09", False, 25)):
    send("results", message)
send("status", dict(event="margin", real_time_factor=0.8, clipped_samples=1200))
send("status", dict(event="margin", real_time_factor=5.0))
send("status", dict(event="underrun", clipped_samples=7, underruns=3, late_bursts=0))
wait_for(lambda: sum(level.is_searched for level in view._bars.levels) == 2
         and all(word in view._figures.text() for word in ("Underruns", "20.0 s")))
save(1000, 600)
print(view._figures.text())
"""
FORTY = """
signals = {"C": ["B1I", "B1C", "B1A", "B2a", "B3I"], "G": ["L1CA", "L5"], "E": ["E1", "E5a"]}
names = [f"{letter}{n + 1:02}" for letter, count in zip("CGE", (18, 12, 10)) for n in range(count)]
send("truth", {"signals": [row(name, 137.5 * n, 90 - 13 * n**0.5, 45, signal=one)
                           for n, name in enumerate(names) for one in signals[name[0]]]})
wait_for(lambda: view._bars.levels)
texts = []
def note(plot, painter, x, y, text, turned=False):
    size = painter.fontMetrics().tightBoundingRect(text).size()
    box = Qt.QRectF(Qt.QPointF(), Qt.QSizeF(size.transposed() if turned else size))
    box.moveCenter(Qt.QPointF(x, y))
    texts.append((plot, text, box))
save(1200, 540)
type(view._sky).__base__._text = note
view._sky.grab(), view._bars.grab()
print(view.qwidget().width(), view.qwidget().height(), sum(text in names for _, text, _ in texts))
print([(a, b) for n, (plot, a, box) in enumerate(texts) for other, b, near in texts[:n]
       if plot is other and box.intersects(near)])
"""
GREY, GREEN, RED = (0xA9, 0xB4, 0xC0), (0x12, 0x80, 0x3C), (0xD6, 0x27, 0x28)
UPPER, LOWER, ANTENNA = (0x8F, 0xBF, 0xE8), (0xF7, 0xBF, 0x78), (0x1F, 0x5F, 0xA8)


def show(script, folder):
    pytest.importorskip("PyQt5")
    text = f"{VIEW}{script}graph.stop()\ngraph.wait()"
    result = run([sys.executable, "-c", text], cwd=folder, env=offscreen(folder, QT_FONT_DPI="96"))
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view")
    return folder, show(FEW, folder)


def patches(path, colour):
    """Return the middle, top and bottom of each patch between the legends, from left to right."""
    pixels = np.round(imread(path)[22:-22, :, :3] * 255)
    solid = ndimage.binary_closing((pixels == colour).all(axis=2), np.ones((6, 1)))
    boxes = ndimage.find_objects(ndimage.label(solid, np.ones((3, 3)))[0])
    return np.array(sorted(((x.start + x.stop) / 2, y.start, y.stop) for y, x in boxes))


def middle(path, colour):
    pixels = np.round(imread(path)[:-22, :, :3] * 255)
    solid = ndimage.binary_opening((pixels == colour).all(axis=2), np.ones((2, 2)))
    return np.argwhere(solid).mean(axis=0)[::-1]


def test_the_sky_shows_each_satellite_where_it_is(few):
    zenith, east, north = (middle(few[0] / "sky.png", colour) for colour in (GREY, GREEN, RED))
    distance = (east - zenith)[0]
    assert distance > 40
    assert [*(east - zenith), *(north - zenith)] == pytest.approx(
        [distance, 0, 0, -distance], abs=2
    )


def test_the_bars_show_each_band_as_strong_as_it_is(few):
    bars = np.vstack([patches(few[0] / "bars.png", colour) for colour in (UPPER, LOWER)])
    ((x, top, bottom),) = patches(few[0] / "bars.png", GREEN)
    heights = bars[0, 2] - np.array([*bars[:, 1], (top + bottom) / 2])
    assert 20 + 40 * heights / heights[0] == pytest.approx([60, 30, 50, 45, 40], abs=0.4)
    assert x == pytest.approx(bars[0, 0], abs=1)


def test_the_track_has_north_up_and_one_scale(few):
    right, down = middle(few[0] / "map.png", ANTENNA) - middle(few[0] / "map.png", GREY)
    assert right > 100 and down / right == pytest.approx(-110.57 / 333.96, abs=0.02)


def test_the_figures_are_the_worst_that_any_block_reports(few):
    figures = re.findall(r'">([\w ]+) <b>(.*?)</b>', few[1].stdout)
    assert dict(figures) == {
        "Time": "20.0 s",
        "Antenna": "0.00100° N, 0.00300° E, 50 m",
        "Speed": "11.1 m/s",
        "Margin": "0.80 times real time",
        "Clipped samples": "1,200",
        "Underruns": "3",
        "Late bursts": "0",
    }
    red = re.findall(r"color[^>]*>([\w ]+) <b>", few[1].stdout)
    assert red == ["Margin", "Clipped samples", "Underruns"]
    assert few[1].stderr.count("live_view skips") == 3


def test_no_name_covers_another_with_forty_satellites_on_a_laptop(tmp_path):
    assert show(FORTY, tmp_path).stdout.splitlines() == ["1200 540 80", "[]"]


def test_the_sky_s_legend_fits_its_least_width_in_a_large_font(tmp_path):
    script = """
application.setFont(Qt.QFont("DejaVu Sans", 14))
sky, lefts = type(view._sky)(), []
sky.resize(sky.minimumSize())
sky._text = lambda painter, x, y, text: lefts.append(x - sky._text_width(text) / 2)
sky.grab()
print(min(lefts))
"""
    assert float(show(script, tmp_path).stdout) >= 15  # room for the mark


def test_a_long_track_keeps_its_ends_and_a_bounded_number_of_points():
    pytest.importorskip("PyQt5")
    from gnuradio.gnsslab.blocks.live_view.readings import Track

    track = Track()
    for n in range(5000):
        track.take_epoch(to_pmt({"time_s": n, "position": [n / 1e4, 0.0, 0.0]}))
    latitudes = [place[0] for place in track.places()]
    assert 1000 < len(latitudes) <= 2001 and (latitudes[0], latitudes[-1]) == (0, 0.4999)
    assert np.diff(latitudes).max() < 4.1e-4
