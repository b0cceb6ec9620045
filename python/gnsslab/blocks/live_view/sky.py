"""The sky plot."""

import math
from functools import partial

from PyQt5.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt5.QtGui import QColor, QPainter

from .plot import ACQUIRED, GRID, SENT, Mark, Plot, cross, dot
from .readings import Level

_MARKS: dict[str, Mark] = {"Sent": dot(SENT), "Acquired": dot(ACQUIRED), "Missed": cross}
_SIDES = ((0, -1), (0, 1), (1, 0), (-1, 0), (0.8, -0.8), (-0.8, -0.8), (0.8, 0.8), (-0.8, 0.8))


class SkyPlot(Plot):
    """North is up, and the zenith in the middle."""

    def __init__(self) -> None:
        super().__init__(280, 240)
        legend_width = self._legend_width(_MARKS) + self.fontMetrics().height()
        self.setMinimumWidth(max(self.minimumWidth(), legend_width))
        self._levels: list[Level] = []

    def show_levels(self, levels: list[Level]) -> None:
        self._levels = [level for level in levels if level.true_dbhz is not None]
        self.update()

    def _paint(self, painter: QPainter, line: int) -> None:
        centre = QPointF(self.width() / 2, self.height() / 2 - 0.6 * line)
        radius = min(centre.x(), centre.y()) - 1.3 * line

        def place(azimuth_deg: float, elevation_deg: float, beyond: float = 0) -> QPointF:
            distance = radius * (1 - max(elevation_deg, 0) / 90) + beyond
            angle = math.radians(azimuth_deg)
            return centre + distance * QPointF(math.sin(angle), -math.cos(angle))

        taken = []
        painter.setPen(GRID)
        for ring in (1, 2, 3):
            painter.drawEllipse(centre, radius * ring / 3, radius * ring / 3)
        for azimuth, name in zip(range(0, 360, 90), "NESW", strict=True):
            painter.drawLine(centre, place(azimuth, 0))
            point = place(azimuth, 0, 0.7 * line)
            self._text(painter, point.x(), point.y(), name)
            taken.append(QRectF(-6, -6, 12, 12).translated(point))
        painter.setPen(QColor("grey"))
        for elevation in (30, 60):
            corner = QRectF(place(0, elevation) + QPointF(3, -line), QSizeF(3 * line, line))
            taken.append(painter.drawText(corner, Qt.AlignLeft, f"{elevation}°"))
        self._legend(painter, self.width() - line, self.height() - 0.7 * line, _MARKS)

        levels = self._levels
        points = {one.satellite: place(one.azimuth_deg, one.elevation_deg) for one in levels}
        states = {one.satellite: "Missed" for one in levels if one.is_searched}
        states |= {one.satellite: "Acquired" for one in levels if one.acquired_dbhz is not None}
        for name, point in points.items():
            _MARKS[states.get(name, "Sent")](painter, point)
        taken += [QRectF(-5, -5, 10, 10).translated(point) for point in points.values()]
        self._name(painter, points, taken, radius)

    def _name(
        self, painter: QPainter, points: dict[str, QPointF], taken: list[QRectF], radius: float
    ) -> None:
        """A name goes on the side of its dot where it covers least. A full sky has smaller ones."""
        font = painter.font()
        if radius**2 / max(len(points), 1) < 4 * self.fontMetrics().height() ** 2:
            font.setPointSizeF(0.82 * self.fontInfo().pointSizeF())
        painter.setFont(font)
        metrics = painter.fontMetrics()
        names = [
            QRectF(0, 0, metrics.horizontalAdvance(name), metrics.capHeight() + 2)
            for name in points
        ]
        for name, box in zip(points, _placed(names, list(points.values()), taken), strict=True):
            self._text(painter, box.center().x(), box.center().y(), name)


def _placed(boxes: list[QRectF], points: list[QPointF], taken: list[QRectF]) -> list[QRectF]:
    """Put each box beside its point. Those that still touch something get a second turn."""
    placed = [QRectF() for _ in boxes]
    for n in [*range(len(boxes))] * 2:
        width, height = boxes[n].width(), boxes[n].height()
        box = boxes[n].translated(points[n] - boxes[n].center())
        reach = box.adjusted(-width, -2 * height, width, 2 * height)
        near = list(filter(reach.intersects, [*taken, *placed[:n], *placed[n + 1 :]]))
        if placed[n].isNull() or _covered(placed[n], near):
            sides = (box.translated(x * (width / 2 + 6), y * (height / 2 + 6)) for x, y in _SIDES)
            placed[n] = min(sides, key=partial(_covered, others=near))
    return placed


def _covered(box: QRectF, others: list[QRectF]) -> float:
    return sum(part.width() * part.height() for part in map(box.intersected, others))
