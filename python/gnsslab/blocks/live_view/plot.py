"""What the live view's plots share. Qt paints them directly, which holds Python's lock briefly."""

from collections.abc import Callable, Mapping
from typing import Any

from PyQt5.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QPainter, QPen
from PyQt5.QtWidgets import QSizePolicy, QWidget

SENT, ACQUIRED, MISSED = QColor("#a9b4c0"), QColor("#12803c"), QColor("#d62728")
GRID = QColor(128, 128, 128, 90)
_MARK_WIDTH = 28  # in a legend, with its gaps

Mark = Callable[[QPainter, QPointF], None]


def dot(colour: QColor) -> Mark:
    def draw(painter: QPainter, point: QPointF) -> None:
        painter.setPen(Qt.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(point, 5, 5)

    return draw


def cross(painter: QPainter, point: QPointF) -> None:
    painter.setPen(QPen(MISSED, 2.5))
    painter.drawLines(
        QLineF(-4, -4, 4, 4).translated(point), QLineF(-4, 4, 4, -4).translated(point)
    )


class Plot(QWidget):
    def __init__(self, least_width: int, least_height: int) -> None:
        super().__init__()
        self.setMinimumSize(least_width, least_height)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)

    def paintEvent(self, _: Any) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.Antialiasing)
            painter.fillRect(self.rect(), self.palette().base())
            self._paint(painter, self.fontMetrics().height())

    def _paint(self, painter: QPainter, line: int) -> None:
        """`line` is the height of a line of text."""
        raise NotImplementedError

    def _text(self, painter: QPainter, x: float, y: float, text: str, turned: bool = False) -> None:
        """Centre text on a point."""
        painter.save()
        painter.setPen(self.palette().text().color())
        painter.translate(x, y)
        painter.rotate(-90 * turned)
        painter.drawText(QRectF(), Qt.AlignCenter | Qt.TextDontClip, text)
        painter.restore()

    def _text_width(self, text: str) -> int:
        return self.fontMetrics().horizontalAdvance(text)

    def _legend_width(self, marks: Mapping[str, Mark]) -> int:
        return sum(self._text_width(name) + _MARK_WIDTH for name in marks)

    def _legend(self, painter: QPainter, right: float, y: float, marks: Mapping[str, Mark]) -> None:
        for name, mark in reversed(list(marks.items())):
            width = self._text_width(name)
            self._text(painter, right - width / 2, y, name)
            mark(painter, QPointF(right - width - 10, y))
            right -= width + _MARK_WIDTH
