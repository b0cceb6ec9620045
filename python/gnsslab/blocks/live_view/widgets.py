"""The live view's two plots. Qt paints them directly, which holds Python's lock only briefly."""

import math
from itertools import groupby
from typing import Any, NamedTuple

from PyQt5.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PyQt5.QtGui import QColor, QPainter
from PyQt5.QtWidgets import QSizePolicy, QWidget

_TRUE, _ACQUIRED, _MISSED = QColor("#a9b4c0"), QColor("#1f77b4"), QColor("#e07b1a")
_GRID = QColor(128, 128, 128, 90)


class Level(NamedTuple):
    signal: str
    satellite: str
    azimuth_deg: float = 0
    elevation_deg: float = 0
    true_dbhz: float | None = None
    acquired_dbhz: float | None = None
    is_searched: bool = False


class _Plot(QWidget):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.levels: list[Level] = []
        self.setMinimumSize(width, 280)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)

    def show_levels(self, levels: list[Level]) -> None:
        self.levels = levels
        self.update()

    def paintEvent(self, _: Any) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.Antialiasing)
            painter.fillRect(self.rect(), self.palette().base())
            self._paint(painter, self.fontMetrics().height())

    def _paint(self, painter: QPainter, line: int) -> None:
        raise NotImplementedError

    def _text(self, painter: QPainter, x: float, y: float, text: str, turned: bool = False) -> None:
        """Centre text on a point."""
        painter.save()
        painter.setPen(self.palette().text().color())
        painter.translate(x, y)
        painter.rotate(-90 * turned)
        painter.drawText(QRectF(), Qt.AlignCenter | Qt.TextDontClip, text)
        painter.restore()

    def _legend(self, painter: QPainter, line: int, entries: dict[str, QColor]) -> None:
        widths = [self.fontMetrics().horizontalAdvance(name) for name in entries]
        x, y = (self.width() - sum(widths) - (2 * len(widths) - 1) * line) / 2, self.height() - line
        for (name, colour), width in zip(entries.items(), widths, strict=True):
            painter.fillRect(QRectF(x, y - line / 3, line / 1.5, line / 1.5), colour)
            self._text(painter, x + line + width / 2, y, name)
            x += width + 2 * line


class SkyPlot(_Plot):
    def __init__(self) -> None:
        super().__init__(280)

    def _paint(self, painter: QPainter, line: int) -> None:
        centre = QPointF(self.width() / 2, self.height() / 2 - 0.75 * line)
        radius = min(centre.x(), centre.y()) - 1.5 * line

        def place(azimuth_deg: float, elevation_deg: float, beyond: float = 0) -> QPointF:
            distance = radius * (1 - max(elevation_deg, 0) / 90) + beyond
            angle = math.radians(azimuth_deg)
            return centre + distance * QPointF(math.sin(angle), -math.cos(angle))

        painter.setPen(_GRID)
        for ring in (1, 2, 3):
            painter.drawEllipse(centre, radius * ring / 3, radius * ring / 3)
        for azimuth, name in zip(range(0, 360, 90), "NESW", strict=True):
            painter.drawLine(centre, place(azimuth, 0))
            point = place(azimuth, 0, 0.7 * line)
            self._text(painter, point.x(), point.y(), name)
        painter.setPen(QColor("grey"))
        taken = []
        for elevation in (30, 60):
            corner = QRectF(place(0, elevation) + QPointF(3, -line), QSizeF(3 * line, line))
            taken.append(painter.drawText(corner, Qt.AlignLeft, f"{elevation}°"))

        painter.setPen(Qt.NoPen)
        sent = [level for level in self.levels if level.true_dbhz is not None]
        points = {level.satellite: place(level.azimuth_deg, level.elevation_deg) for level in sent}
        found = {level.satellite for level in sent if level.acquired_dbhz is not None}
        searched = {level.satellite for level in sent if level.is_searched}
        taken += [QRectF(-5, -5, 10, 10).translated(point) for point in points.values()]
        for name, point in points.items():
            painter.setBrush(_ACQUIRED if name in found else _MISSED if name in searched else _TRUE)
            painter.drawEllipse(point, 5, 5)
            # A name goes on the first side of its dot that is free.
            width = self.fontMetrics().horizontalAdvance(name)
            box = QRectF(-width / 2, -0.4 * line, width, 0.8 * line).translated(point)
            up, across = 0.4 * line + 6, width / 2 + 7
            sides = [box.translated(*by) for by in ((0, -up), (0, up), (across, 0), (-across, 0))]
            taken.append(min(sides, key=lambda side: sum(map(side.intersects, taken))))
            self._text(painter, taken[-1].center().x(), taken[-1].center().y(), name)
        self._legend(painter, line, {"Sent": _TRUE, "Acquired": _ACQUIRED, "Missed": _MISSED})


class LevelBars(_Plot):
    def __init__(self, low_dbhz: float, high_dbhz: float) -> None:
        super().__init__(480)
        self._low, self._high = low_dbhz, high_dbhz

    def _paint(self, painter: QPainter, line: int) -> None:
        area = QRectF(self.rect()).adjusted(3.2 * line, 1.7 * line, -line / 2, -4.2 * line)

        def height_of(dbhz: float) -> float:
            share = (dbhz - self._low) / (self._high - self._low)
            return area.bottom() - area.height() * min(max(share, 0), 1)

        painter.setPen(_GRID)
        step = 5 * math.ceil((self._high - self._low) / 50)
        for mark in range(step * math.ceil(self._low / step), math.floor(self._high) + 1, step):
            painter.drawLine(QLineF(area.left(), height_of(mark), area.right(), height_of(mark)))
            self._text(painter, area.left() - line, height_of(mark), str(mark))
        self._text(painter, 0.8 * line, area.center().y(), "C/N0 (dB-Hz)", turned=True)
        if not self.levels:
            self._text(painter, area.center().x(), line, "No satellites yet")
            return

        groups = [list(group) for _, group in groupby(self.levels, lambda level: level.signal)]
        slot, x = area.width() / (len(self.levels) + len(groups) - 1), area.left()
        bar = min(0.4 * slot, 2 * line)
        has_truth = any(level.true_dbhz is not None for level in self.levels)
        for group in groups:
            self._text(painter, x + slot * len(group) / 2, 0.9 * line, group[0].signal)
            for level in group:
                middle = x + slot / 2
                for left, dbhz, colour in (
                    (middle - bar, level.true_dbhz, _TRUE),
                    (middle - bar / 2 * (not has_truth), level.acquired_dbhz, _ACQUIRED),
                ):
                    if dbhz is not None:
                        top = min(height_of(dbhz), area.bottom() - 2)
                        painter.fillRect(QRectF(left, top, bar, area.bottom() - top), colour)
                is_tight = slot < 2.2 * line
                self._text(painter, middle, area.bottom() + 1.2 * line, level.satellite, is_tight)
                x += slot
            x += slot
        self._legend(
            painter, line, ({"True": _TRUE} if has_truth else {}) | {"Acquired": _ACQUIRED}
        )
