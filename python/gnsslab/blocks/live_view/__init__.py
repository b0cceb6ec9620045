"""The live view block."""

from typing import Any

import pmt
from PyQt5 import QtCore, QtWidgets

from ...core import values
from ...core.errors import InputError
from ...core.settings import Number, Settings, number, takes
from ..runtime.base import Block
from ..runtime.messages import from_dict
from .widgets import Level, LevelBars, SkyPlot


class ViewSettings(Settings):
    cn0_min_dbhz: Number = number(20, "The bottom of the bars.", "dB-Hz", -50, 149)
    cn0_max_dbhz: Number = number(55, "The top of the bars.", "dB-Hz", -49, 150)
    update_s: Number = number(0.2, "Time between repaints.", "s", 0.01, 60)

    def __post_init__(self) -> None:
        values.number("cn0_max_dbhz", self.cn0_max_dbhz, self.cn0_min_dbhz + 1, 150)


class live_view(Block):
    """A sky plot, and bars of acquired beside true C/N0, for a Qt flowgraph.

    Message inputs, either or both: `truth` from a `b1_source`, and `results` from an
    `acquisition_sink`. Make the QApplication first, and put `qwidget()` in a layout.
    """

    @takes(ViewSettings)
    def __init__(self, settings: ViewSettings) -> None:
        if not isinstance(QtWidgets.QApplication.instance(), QtWidgets.QApplication):
            raise InputError("live_view needs a QApplication; in Companion, generate a QT GUI")
        super().__init__("live_view", None, None)
        # Handlers only keep the latest message. Qt's thread reads what it has time to show.
        self._epoch: Any = None
        self._truth: dict[tuple[str, str], Level] = {}
        self._results: dict[tuple[str, str], float | None] = {}
        self._has_news = False
        self._listen("truth", self._take_epoch)
        self._listen("results", self._take_result)

        self._sky, self._bars = SkyPlot(), LevelBars(settings.cn0_min_dbhz, settings.cn0_max_dbhz)
        self._widget = QtWidgets.QWidget()
        layout = QtWidgets.QHBoxLayout(self._widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._sky, 1)
        layout.addWidget(self._bars, 2)
        self._sky.hide()
        self._timer = QtCore.QTimer(self._widget)
        self._timer.timeout.connect(self._on_timer)  # a lambda would keep this block alive
        self._timer.start(round(1e3 * settings.update_s))

    def qwidget(self) -> Any:
        return self._widget

    def _take_epoch(self, message: Any) -> None:
        self._epoch, self._has_news = message, True

    def _take_result(self, message: Any) -> None:
        try:
            result = from_dict(message)
            found = values.number("cn0_dbhz", result["cn0_dbhz"]) if result["detected"] else None
            self._results[str(result["signal"]), str(result["satellite"])] = found
        except (InputError, KeyError):
            self._warn_once("live_view skips messages on `results` that are no search results")
        self._has_news = True

    def _on_timer(self) -> None:
        self._guarded(self._refresh)

    def _refresh(self) -> None:
        if not self._has_news:
            return
        self._has_news = False
        if self._epoch is not None:
            self._read_epoch(self._epoch)
        results = self._results.copy()
        found = {key: Level(*key) for key, level in results.items() if level is not None}
        levels = [
            level._replace(is_searched=key in results, acquired_dbhz=results.get(key))
            for key, level in sorted((found | self._truth).items())
        ]
        self._bars.show_levels(levels)
        self._sky.show_levels(levels)

    def _read_epoch(self, message: Any) -> None:
        try:
            rows = pmt.dict_ref(message, pmt.intern("signals"), pmt.PMT_F)
            levels = [
                _true_level(row)
                for row in (from_dict(pmt.vector_ref(rows, n)) for n in range(pmt.length(rows)))
                if not row.get("path")  # an echo
            ]
        except (KeyError, RuntimeError, TypeError, ValueError):
            self._warn_once("live_view skips messages on `truth` that are no truth epochs")
            return
        self._truth = {(level.signal, level.satellite): level for level in levels}
        self._sky.show()


def _true_level(row: dict[str, Any]) -> Level:
    azimuth, elevation, cn0 = (
        values.number(key, row[key]) for key in ("azimuth_deg", "elevation_deg", "cn0_dbhz")
    )
    return Level(str(row["signal"]), str(row["satellite"]), azimuth, elevation, cn0)
