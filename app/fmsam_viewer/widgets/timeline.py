"""The whole clip as a bar: the cursor, the observed and forecast spans, gaps and the loop."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from fmsam.rendering.style import THEMES
from fmsam_viewer.look.theme import COLORS, translucent
from fmsam_viewer.state.memory_map import recalls
from fmsam_viewer.state.observed import Seen
from fmsam_viewer.state.session import Session

_SIDE, _TOP, _TRACK = 10, 7, 20  # pixels
_TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600)


class Timeline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._seen = Seen()
        self._backdrop = QPixmap()
        self._loop_start: float | None = None
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.86)
        self.setFont(font)
        self.setFixedHeight(_TOP + _TRACK + self.fontMetrics().height() + 6)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Timeline")
        self.setStatusTip(
            "Drag to move the cursor. Shift-drag sets a loop; a right click clears it."
        )

    def x_of(self, time: float) -> float:
        share = min(max(time / (self.session.cursor.timing.duration or 1.0), 0.0), 1.0)
        return _SIDE + share * (self.width() - 2 * _SIDE)

    def time_at(self, x: float) -> float:
        share = min(max((x - _SIDE) / (self.width() - 2 * _SIDE), 0.0), 1.0)
        return share * self.session.cursor.timing.duration

    def paintEvent(self, event: QPaintEvent) -> None:
        session, cursor = self.session, self.session.cursor
        colors, timing, moment = COLORS[session.view.theme], cursor.timing, cursor.moment
        slot = session.models.slot
        marks = slot is not None and (slot, session.models.revision)
        layout = self.size(), self.devicePixelRatio(), session.view.theme, session.clips.number
        if self._seen.changed("backdrop", layout, cursor.page, cursor.playback.loop, marks):
            self._draw_backdrop()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            if len(timing.origin_times):
                origin = moment.origin_time
                observed = self._box(origin - timing.observed, origin)
                painter.fillRect(observed, translucent(colors.faint, 0.6))
                forecast = self._box(origin, origin + timing.horizon)
                painter.fillRect(forecast, translucent(colors.accent, 0.85))
            if session.clips.stage:
                x = self.x_of(moment.time)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colors.text))
                painter.drawRect(QRectF(x - 1, _TOP - 2, 2, _TRACK + 4))
                painter.drawPolygon([QPointF(x - 5, 1), QPointF(x + 5, 1), QPointF(x, _TOP + 1)])

    def _box(self, start: float, end: float) -> QRectF:
        left = self.x_of(start)
        return QRectF(left, _TOP, max(self.x_of(end) - left, 1), _TRACK)

    def _draw_backdrop(self) -> None:
        cursor, colors = self.session.cursor, COLORS[self.session.view.theme]
        duration = cursor.timing.duration
        self._backdrop = QPixmap(self.size() * self.devicePixelRatio())
        self._backdrop.setDevicePixelRatio(self.devicePixelRatio())
        self._backdrop.fill(QColor(colors.panel))
        with QPainter(self._backdrop) as painter:
            painter.fillRect(self._box(0, np.inf), QColor(colors.raised))
            if cursor.page[1] - cursor.page[0] < duration:
                painter.fillRect(self._box(*cursor.page), translucent(colors.text, 0.1))
            if cursor.playback.loop:
                box = self._box(*cursor.playback.loop)
                painter.fillRect(box, translucent(colors.good, 0.25))
                painter.fillRect(box.adjusted(0, -3, 0, -_TRACK), QColor(colors.good))
            self._draw_gaps(painter, QColor(colors.danger))
            self._draw_recalls(painter)
            painter.setFont(self.font())
            painter.setPen(QColor(colors.faint))
            if duration:
                self._draw_ruler(painter, duration)

    def _draw_gaps(self, painter: QPainter, color: QColor) -> None:
        if clip := self.session.clips.clip:
            per_frame = (self.width() - 2 * _SIDE) / len(clip.positions)
            # An hour of markers can have more gaps than the bar has pixels.
            for left, right in np.unique((clip.gaps * per_frame).astype(int), axis=0):
                painter.fillRect(_SIDE + left, _TOP + _TRACK - 6, right - left + 1, 6, color)

    def _draw_recalls(self, painter: QPainter) -> None:
        models, color = self.session.models, QColor(THEMES[self.session.view.theme].highlight)
        model = models.inspected
        if models.slot is None or model is None or model.forecasts is None:
            return
        page = self.session.cursor.page
        times, weights = recalls(model.forecasts, models.variant(model), page, models.slot)
        reads = weights.max(axis=1)
        for time, share in zip(
            times[reads > 0], reads[reads > 0] / reads.max(initial=1e-9), strict=True
        ):
            height = max(share * _TRACK, 1)
            painter.fillRect(QRectF(self.x_of(time), _TOP + _TRACK - height, 1.5, height), color)

    def _draw_ruler(self, painter: QPainter, duration: float) -> None:
        most = self.width() / 70
        step = next((each for each in _TICK_SECONDS if duration / each <= most), duration)
        for time in np.arange(0, duration + 1e-6, step):
            x, top = round(self.x_of(time)), _TOP + _TRACK
            text = f"{time / 60:g} min" if step >= 60 else f"{time:g} s"
            width = self.fontMetrics().horizontalAdvance(text)
            painter.drawLine(x, top, x, top + 2)
            left = min(max(x - width // 2, _SIDE), self.width() - width - 2)
            painter.drawText(left, top + 3 + self.fontMetrics().ascent(), text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.session.cursor.clear_loop()
            return
        looping = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._loop_start = self.time_at(event.position().x()) if looping else None
        self.session.cursor.held = True
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        cursor, time = self.session.cursor, self.time_at(event.position().x())
        if self._loop_start is not None:
            cursor.set_loop(*sorted((self._loop_start, time)))
        elif cursor.held:
            cursor.seek(time)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.session.cursor.held, self._loop_start = False, None
