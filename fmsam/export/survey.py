"""Every forecast in a stretch of a clip, reduced to what the plots show."""

from dataclasses import dataclass

import numpy as np

from fmsam.errors import FmsamError
from fmsam.export.shot import Contender, Shot
from fmsam.rendering.layer import mean_error
from fmsam.rendering.playback import TIME_TOLERANCE

_ORIGINS_AT_ONCE = 256
_MOST_COLUMNS = 400


class _Means:
    """Running means of rows of values, by column of a plot. NaN counts for nothing."""

    def __init__(self, columns: int) -> None:
        self._columns = columns
        self._sums = self._counts = np.empty(0)

    def add(self, columns: np.ndarray, values: np.ndarray) -> None:
        if not self._sums.size:
            self._sums, self._counts = np.zeros((2, self._columns, *values.shape[1:]), np.float32)
        for column in np.unique(columns):
            rows = values[columns == column]
            self._sums[column] += np.nansum(rows, axis=0)
            self._counts[column] += np.isfinite(rows).sum(axis=0)

    def by_column(self) -> np.ndarray:
        return self._sums / np.where(self._counts, self._counts, np.nan)

    def overall(self) -> np.ndarray:
        counts = self._counts.sum(axis=0)
        return self._sums.sum(axis=0) / np.where(counts, counts, np.nan)


@dataclass(frozen=True, eq=False)
class Survey:
    """Time is cut into columns: one for each origin, or their means in a long stretch."""

    contender: Contender
    title: str
    edges: np.ndarray  # of the columns, in seconds
    errors: np.ndarray  # (columns,) metres, over the horizon and the joints
    errors_by_horizon: np.ndarray
    reads: np.ndarray | None = None  # (columns, heads, slots)
    usage: np.ndarray | None = None  # (slots,): the mean read weight
    masks: np.ndarray | None = None  # (columns, factors, features)

    @property
    def times(self) -> np.ndarray:
        return (self.edges[:-1] + self.edges[1:]) / 2


def surveys(shot: Shot, span: tuple[float, float], inspect: bool) -> list[Survey]:
    """One for each model. With `inspect`, the first that has a memory reports its insides."""
    if not shot.contenders:
        raise FmsamError("plots need a model")
    inspected = first_with_memory(shot) if inspect else None
    return [survey(shot, each, span, each is inspected) for each in shot.contenders]


def first_with_memory(shot: Shot) -> Contender | None:
    return next((each for each in shot.contenders if each.forecaster.info.trained_slots), None)


def survey(shot: Shot, contender: Contender, span: tuple[float, float], inspect: bool) -> Survey:
    forecaster = contender.forecaster
    times = forecaster.origin_times
    origins = np.flatnonzero(
        (times > span[0] - TIME_TOLERANCE) & (times < span[1] + TIME_TOLERANCE)
    )
    if not len(origins):
        raise FmsamError(
            f"{shot.clip.name}: {contender.title} makes no forecast "
            f"from {span[0]:.2f} s to {span[1]:.2f} s"
        )
    edges = _edges(times[origins], forecaster.horizon_times[0])
    errors, reads, masks = (_Means(len(edges) - 1) for _ in range(3))
    for first in range(0, len(origins), _ORIGINS_AT_ONCE):
        forecast = shot.forecast(contender, origins[first : first + _ORIGINS_AT_ONCE], inspect)
        columns = np.searchsorted(edges, forecast.origin_times) - 1
        distances = forecast.errors(forecaster.reference)
        errors.add(columns, mean_error(distances, forecast.joint_names, shot.view.picked_joint))
        if forecast.internals:
            reads.add(columns, forecast.internals.reads)
            masks.add(columns, forecast.internals.masks)
    # A forecast that runs past the end has only its easy first frames scored: leave it out.
    along_clip = errors.by_column().mean(axis=1)
    title = shot.title(contender)
    if not inspect:
        return Survey(contender, title, edges, along_clip, errors.overall())
    usage = reads.overall().mean(axis=0)
    return Survey(
        contender,
        title,
        edges,
        along_clip,
        errors.overall(),
        reads.by_column(),
        usage,
        masks.by_column(),
    )


def _edges(times: np.ndarray, step: float) -> np.ndarray:
    """Columns that each hold an origin, except in a gap of the recording."""
    if len(times) > 1:
        # Origins are frames of the clip, so their spacing can alternate between two lengths.
        step = float(np.percentile(np.diff(times), 90, method="lower"))
    length = times[-1] - times[0] + step
    count = min(int(length / step + 1e-3), _MOST_COLUMNS)
    return np.linspace(times[0] - step / 2, times[-1] + step / 2, count + 1)
