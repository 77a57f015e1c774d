"""How the error of the forecast on screen grows with the horizon."""

import numpy as np
from PySide6.QtWidgets import QLayout

from fmsam.evaluation.results import known_mean
from fmsam_viewer.panels.panel import ForecastPanel
from fmsam_viewer.plots.plot import Line, Plot, values_at
from fmsam_viewer.state.errors import axis_top, by_horizon
from fmsam_viewer.widgets.basics import LineLabel, column

_USUAL_SHARE = 0.9


class ErrorByHorizonPanel(ForecastPanel):
    def build(self) -> QLayout:
        self.lines: dict[str, Line] = {}
        self.means: dict[str, Line] = {}
        self._usual_top = 1.0
        self.caption = LineLabel("Solid: on screen. Dashed: mean.", "faint")
        self.plot = Plot("horizon (ms)", "error (mm)", self._describe)
        self.plot.pressed.connect(self._go_to_horizon)
        self.plot.dragged.connect(self._go_to_horizon)
        return column(self.caption, self.plot, spacing=0)

    def draw(self) -> None:
        moment = self.session.cursor.moment
        if self.seen.changed("means", self.inputs):
            self._draw_means()
        if self.seen.changed("curves", self.inputs, self.origins_on_screen):
            self._draw_curves()
        self.plot.set_cursor(1000 * moment.horizon, 1000 * moment.horizon)

    def _draw_means(self) -> None:
        session, models = self.session, self.session.models
        self.means, tops = {}, []
        for model in models.shown:
            if forecasts := model.forecasts:
                origins = forecasts.within(session.cursor.page)
                errors = by_horizon(session, forecasts, models.variant(model), origins)
                line = (1000 * forecasts.horizon_times, known_mean(errors), model.color, True)
                self.means[f"{models.title(model)}, mean"] = line
                tops.append(errors[:, -1])
        self._usual_top = axis_top(tops, _USUAL_SHARE)
        self.plot.set_lines(list(self.means.values()), group="means")

    def _draw_curves(self) -> None:
        models = self.session.models
        self.lines = {}
        for model, origin in zip(models.shown, self.origins_on_screen, strict=True):
            if model.forecasts and origin is not None:
                variant, origins = models.variant(model), np.array([origin])
                errors = by_horizon(self.session, model.forecasts, variant, origins)[0]
                horizons = 1000 * model.forecasts.horizon_times
                self.lines[models.title(model)] = (horizons, errors, model.color, False)
        peak = np.fmax.reduce(np.concatenate([[0], *(line[1] for line in self.lines.values())]))
        # Doubling keeps the axis still for most forecasts, and cuts none off.
        top = self._usual_top * 2 ** np.ceil(np.log2(max(peak / self._usual_top, 1)))
        self.plot.set_ranges((0, max(line[0][-1] for line in self.means.values())), (0, top))
        self.plot.set_lines(list(self.lines.values()))

    def _describe(self, horizon: float, _: float) -> str:
        return values_at(f"{horizon:.0f} ms ahead", self.lines | self.means, horizon, "{:.1f} mm")

    def _go_to_horizon(self, horizon: float) -> None:
        cursor = self.session.cursor
        if cursor.playback.mode == "lead":
            cursor.set_lead(max(round(horizon, -1), 10) / 1000)
        else:
            cursor.playing = False
            cursor.seek(
                cursor.moment.origin_time + min(horizon / 1000, 0.999 * cursor.timing.horizon)
            )
