"""The live view block."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from PyQt5 import QtCore, QtWidgets

from ...core import values
from ...core.errors import InputError
from ...core.settings import Number, Settings, number, takes
from ..runtime.base import Block
from .bars import LevelBars
from .readings import Health, Satellites, Track
from .sky import SkyPlot
from .status import status_line
from .track import TrackPlot

_EXPECTED = {"truth": "truth epochs", "results": "search results", "status": "reports of status"}


class ViewSettings(Settings):
    cn0_min_dbhz: Number = number(20, "The bottom of the bars.", "dB-Hz", -50, 149)
    cn0_max_dbhz: Number = number(55, "The top of the bars.", "dB-Hz", -49, 150)
    update_s: Number = number(0.2, "Time between repaints.", "s", 0.01, 60)

    def __post_init__(self) -> None:
        values.number("cn0_max_dbhz", self.cn0_max_dbhz, self.cn0_min_dbhz + 1, 150)


class live_view(Block):
    """The sky, each signal's true and acquired C/N0, the antenna's track, and the run's health.

    Message inputs, any of: `truth` from a `b1_source`, `results` from an `acquisition_sink`, and
    `status` from sources, predistorters and a `radio_sink`. Make the QApplication first, and put
    `qwidget()` in a layout.
    """

    @takes(ViewSettings)
    def __init__(self, settings: ViewSettings) -> None:
        if not isinstance(QtWidgets.QApplication.instance(), QtWidgets.QApplication):
            raise InputError("live_view needs a QApplication; in Companion, generate a QT GUI")
        super().__init__("live_view", None, None)
        self._satellites, self._track, self._health = Satellites(), Track(), Health()
        self._news: set[str] = set()  # the ports that have had a message since the last repaint
        for port, readers in {
            "truth": [self._satellites.take_epoch, self._track.take_epoch],
            "results": [self._satellites.take_result],
            "status": [self._health.take_status],
        }.items():
            self._listen(port, partial(self._take, port, readers))

        self._sky, self._map, self._truth_plots = SkyPlot(), TrackPlot(), QtWidgets.QWidget()
        self._bars = LevelBars(settings.cn0_min_dbhz, settings.cn0_max_dbhz)
        self._figures = QtWidgets.QLabel(wordWrap=True, textFormat=QtCore.Qt.RichText)
        self._widget = self._lay_out()
        self._timer = QtCore.QTimer(self._widget)
        self._timer.timeout.connect(self._on_timer)  # a lambda would keep this block alive
        self._timer.start(round(1e3 * settings.update_s))

    def qwidget(self) -> Any:
        return self._widget

    def _lay_out(self) -> Any:
        left, plots = QtWidgets.QVBoxLayout(self._truth_plots), QtWidgets.QHBoxLayout()
        left.setContentsMargins(0, 0, 0, 0)
        left.addWidget(self._sky, 5)
        left.addWidget(self._map, 2)
        plots.addWidget(self._truth_plots, 3)
        plots.addWidget(self._bars, 5)
        widget = QtWidgets.QWidget()
        layout = QtWidgets.QVBoxLayout(widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(plots, 1)
        layout.addWidget(self._figures)
        self._truth_plots.hide()
        return widget

    @contextmanager
    def _skipping_strangers(self, port: str) -> Iterator[None]:
        try:
            yield
        except (KeyError, RuntimeError, TypeError, ValueError):
            self._warn_once(f"live_view skips messages on `{port}` that are no {_EXPECTED[port]}")

    def _take(self, port: str, readers: Iterable[Callable[[Any], None]], message: Any) -> None:
        with self._skipping_strangers(port):
            for read in readers:
                read(message)
            self._news.add(port)

    def _on_timer(self) -> None:
        self._guarded(self._refresh)

    def _refresh(self) -> None:
        news = self._news.copy()
        self._news -= news
        if "truth" in news:
            with self._skipping_strangers("truth"):
                self._satellites.read_epoch()
            self._truth_plots.show()
            self._map.show_places(self._track.places())
        if news - {"status"}:
            levels = self._satellites.levels()
            self._bars.show_levels(levels, self._satellites.has_truth)
            self._sky.show_levels(levels)
        if news:
            self._figures.setText(status_line(self._track.last_two, self._health))
