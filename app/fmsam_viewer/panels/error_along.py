"""Each model's error from every origin on the page."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QLayout

from fmsam_viewer.look.theme import translucent
from fmsam_viewer.panels.panel import ForecastPanel
from fmsam_viewer.plots.plot import Line, Plot, values_at
from fmsam_viewer.state.errors import along_page, axis_top
from fmsam_viewer.widgets.basics import LineLabel, button, column, row

_TOO_SHORT = "No whole forecast fits in this clip. Try Fixed lead."


class ErrorAlongPanel(ForecastPanel):
    def build(self) -> QLayout:
        self.lines: dict[str, Line] = {}
        self.caption = LineLabel(tone="faint")
        self.plot = Plot("origin time (s)", "error (mm)", self._describe)
        self.follow_time(self.plot)
        self.jumps = {
            name: button(name, partial(self._jump, share), f"Replay the selected model's {tip}")
            for name, share, tip in (
                ("Best", 0.0, "best forecast in this plot"),
                ("Median", 0.5, "median forecast in this plot"),
                ("Worst", 1.0, "worst forecast in this plot"),
            )
        }
        return column(row((self.caption, 1), *self.jumps.values(), spacing=4), self.plot, spacing=0)

    def draw(self) -> None:
        if self.seen.changed("curves", self.inputs):
            self._draw_curves()
        self.mark_time(self.plot)

    def _draw_curves(self) -> None:
        session, models = self.session, self.session.models
        self.lines = {}
        for model in models.shown:
            if model.forecasts is None:
                continue
            curve = along_page(session, model.forecasts, models.variant(model))
            self.lines[models.title(model)] = (*_broken_at_gaps(*curve), model.color, False)
            if unmuted := models.unmuted(model):
                curve = _broken_at_gaps(*along_page(session, model.forecasts, unmuted))
                faded = translucent(model.color, 0.4)
                self.lines[f"{models.title(model)}, unmuted"] = (*curve, faded, False)
        top = axis_top([line[1] for line in self.lines.values()], share=1)
        self.plot.set_ranges(session.cursor.page, (0, top))
        self.plot.set_lines(list(self.lines.values()))
        faint = "; faint: unmuted" if any(map(models.unmuted, models.shown)) else ""
        timing, mode = session.cursor.timing, session.cursor.playback.mode
        short = mode != "lead" and timing.duration < timing.observed + timing.horizon
        caption = f"{self.joints_scored}, {self.horizons_scored}{faint}"
        self.caption.setText(_TOO_SHORT if short else caption)

    def _describe(self, time: float, _: float) -> str:
        return values_at(f"origin at {time:.2f} s", self.lines, time, "{:.1f} mm")

    def _jump(self, share: float) -> None:
        if not self.ready():
            return
        models = self.session.models
        scored = [model for model in models.shown if model.forecasts]
        model = models.inspected if models.inspected in scored else scored[0]
        assert model and model.forecasts
        times, errors = along_page(self.session, model.forecasts, models.variant(model))
        ranked = np.argsort(errors)[: np.isfinite(errors).sum()]
        if len(ranked):
            self.session.cursor.replay(float(times[ranked[round(share * (len(ranked) - 1))]]))


def _broken_at_gaps(times: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(times) < 2:
        return times, errors
    steps = np.diff(times)
    gaps = np.flatnonzero(steps > 3 * np.median(steps))
    middles = times[gaps] + steps[gaps] / 2
    return np.insert(times, gaps + 1, middles), np.insert(errors, gaps + 1, np.nan)
