"""The bars of C/N0: a row for each system, and in it a bar for each signal of each satellite."""

import math
from functools import cache

from PyQt5.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QPainter

from ...systems import SIGNALS, signals_of, systems
from .plot import ACQUIRED, GRID, SENT, Mark, Plot, cross
from .readings import Level

_UPPER_BAND_HZ = 1.5e9
_UPPER_SHADES, _LOWER_SHADES = ("#8fbfe8", "#4f8fd0", "#c9def2"), ("#f7bf78", "#e8913a")


@cache
def _colour(name: str) -> QColor:
    """Blues for the upper band, and oranges for the lower."""
    if not (signal := SIGNALS.get(name)):
        return SENT
    is_upper = signal.carrier_hz > _UPPER_BAND_HZ
    band = [s for s in signals_of(signal.system) if (s.carrier_hz > _UPPER_BAND_HZ) == is_upper]
    shades = _UPPER_SHADES if is_upper else _LOWER_SHADES
    return QColor(shades[band.index(signal) % len(shades)])


def _order(name: str) -> tuple[bool, str]:
    return name in SIGNALS and SIGNALS[name].carrier_hz < _UPPER_BAND_HZ, name


def _swatch(colour: QColor, width: float = 10, height: float = 10) -> Mark:
    box = QRectF(-width / 2, -height / 2, width, height)
    return lambda painter, point: painter.fillRect(box.translated(point), colour)


class LevelBars(Plot):
    """A bar is the true level, with a mark at the acquired one; or without truth, the acquired."""

    def __init__(self, low_dbhz: float, high_dbhz: float) -> None:
        super().__init__(480, 280)
        self._low, self._high = low_dbhz, high_dbhz
        self.levels: list[Level] = []
        self._has_truth = False

    def show_levels(self, levels: list[Level], has_truth: bool) -> None:
        self.levels, self._has_truth = levels, has_truth
        self.update()

    def _paint(self, painter: QPainter, line: int) -> None:
        if not self.levels:
            self._text(painter, self.width() / 2, self.height() / 2, "No satellites yet")
            return
        title = f"{'True' if self._has_truth else 'Acquired'} C/N0 (dB-Hz)"
        self._text(painter, 0.8 * line, self.height() / 2, title, turned=True)
        letters = sorted({level.satellite[:1] for level in self.levels})
        height = (self.height() - 1.4 * line * self._has_truth) / len(letters)
        for number, letter in enumerate(letters):
            levels = [level for level in self.levels if level.satellite[:1] == letter]
            row = QRectF(3 * line, number * height, self.width() - 3.5 * line, height)
            self._paint_system(painter, line, row, levels)
        if self._has_truth:
            marks = {"Acquired C/N0": _swatch(ACQUIRED, 12, 3), "Missed": cross}
            self._legend(painter, self.width() - line / 2, self.height() - 0.7 * line, marks)

    def _paint_system(self, painter: QPainter, line: int, row: QRectF, levels: list[Level]) -> None:
        satellites = sorted({level.satellite for level in levels})
        signals = sorted({level.signal for level in levels}, key=_order)
        slot = min(row.width() / len(satellites), 5 * line)
        is_tight = slot < self._text_width(satellites[0]) + 4
        area = row.adjusted(0, 1.6 * line, 0, -(2.2 if is_tight else 1.3) * line)

        system = systems().get(satellites[0][:1])
        title = f"{system.name if system else 'Others'}: {len(satellites)}"
        self._text(painter, row.left() + self._text_width(title) / 2, row.top() + 0.8 * line, title)
        swatches = {name: _swatch(_colour(name)) for name in signals}
        self._legend(painter, row.right(), row.top() + 0.8 * line, swatches)
        self._paint_scale(painter, line, area)

        middles = {name: area.left() + (n + 0.5) * slot for n, name in enumerate(satellites)}
        for name, middle in middles.items():
            self._text(painter, middle, (area.bottom() + row.bottom()) / 2, name, is_tight)
        width = min(0.8 * slot / len(signals), 2 * line)
        painter.setPen(Qt.NoPen)
        for level in levels:
            x = middles[level.satellite] + (signals.index(level.signal) - len(signals) / 2) * width
            self._paint_level(painter, QRectF(x, area.top(), width, area.height()), level)

    def _paint_scale(self, painter: QPainter, line: int, area: QRectF) -> None:
        step = 5 * math.ceil((self._high - self._low) / 5 * 1.3 * line / max(area.height(), 1))
        painter.setPen(GRID)
        for mark in range(step * math.ceil(self._low / step), math.floor(self._high) + 1, step):
            y = self._height_of(mark, area)
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            self._text(painter, area.left() - 0.8 * line, y, str(mark))

    def _paint_level(self, painter: QPainter, column: QRectF, level: Level) -> None:
        middle = column.center().x()
        if (dbhz := level.true_dbhz if self._has_truth else level.acquired_dbhz) is not None:
            bar = QRectF(column)
            bar.setTop(min(self._height_of(dbhz, column), column.bottom() - 2))
            painter.fillRect(bar, _colour(level.signal))
        if self._has_truth and level.acquired_dbhz is not None:
            point = QPointF(middle, self._height_of(level.acquired_dbhz, column))
            _swatch(ACQUIRED, max(column.width(), 5), 3)(painter, point)
        elif self._has_truth and level.is_searched:
            cross(painter, QPointF(middle, column.bottom() - 7))

    def _height_of(self, dbhz: float, area: QRectF) -> float:
        share = (dbhz - self._low) / (self._high - self._low)
        return area.bottom() - area.height() * min(max(share, 0), 1)
