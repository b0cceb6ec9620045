"""The map of the antenna's track."""

import math

import numpy as np
import pymap3d
from PyQt5.QtCore import QLineF, QPointF
from PyQt5.QtGui import QColor, QPainter, QPen, QPolygonF

from ...geometry.motion import Place
from .plot import SENT, Plot, dot

_LEAST_SPAN_M = 1.0
_ANTENNA = QColor("#1f5fa8")


class TrackPlot(Plot):
    """North is up, and both axes have one scale. It shows once the antenna has moved."""

    def __init__(self) -> None:
        super().__init__(280, 110)
        self._metres = np.zeros((2, 1))  # east and south of the start
        self.hide()

    def show_places(self, places: list[Place]) -> None:
        if not places:
            return
        east, north, _ = pymap3d.geodetic2enu(*np.array(places).T, *places[0])
        self._metres = np.array([east, -north]).reshape(2, -1)
        if np.ptp(self._metres, axis=1).max() > _LEAST_SPAN_M:
            self.show()
        self.update()

    def _paint(self, painter: QPainter, line: int) -> None:
        low, high = self._metres.min(axis=1), self._metres.max(axis=1)
        size = np.array([self.width(), self.height() - 1.4 * line])
        scale = min((size - 1.5 * line) / np.maximum(high - low, _LEAST_SPAN_M))  # pixels a metre
        pixels = size / 2 + scale * (self._metres.T - (low + high) / 2)
        points = [QPointF(x, y) for x, y in pixels.tolist()]
        painter.setPen(QPen(_ANTENNA, 1))  # Qt takes far longer over a wider one
        painter.drawPolyline(QPolygonF(points))
        marks = {"Start": dot(SENT), "Antenna": dot(_ANTENNA)}
        marks["Start"](painter, points[0])
        marks["Antenna"](painter, points[-1])
        y = self.height() - 0.7 * line
        self._legend(painter, self.width() - line, y, marks)

        room_m = 0.2 * self.width() / scale
        decade = 10.0 ** math.floor(math.log10(room_m))
        length_m = max(n * decade for n in (1, 2, 5) if n == 1 or n * decade <= room_m)
        painter.setPen(QPen(self.palette().text().color(), 2))
        painter.drawLine(QLineF(line / 2, y, line / 2 + length_m * scale, y))
        text = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
        self._text(painter, 0.8 * line + length_m * scale + self._text_width(text) / 2, y, text)
