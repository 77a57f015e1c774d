"""The forecasts of one model on one clip that have reached the window."""

from collections.abc import Callable

import numpy as np

from fmsam.forecasting.forecast import NOTHING_MUTED, Forecast, MemoryMode, Muting
from fmsam.forecasting.model import ClipForecaster
from fmsam.motion.clip import Clip
from fmsam.rendering.playback import TIME_TOLERANCE, Moment
from fmsam_viewer.background.chunks import CHUNK, Chunk
from fmsam_viewer.background.engine import Opening

Span = tuple[float, float]  # seconds in the clip
Variant = tuple[MemoryMode, Muting]
Chunks = dict[int, Chunk]

KEPT_CHUNKS = 40  # of each variant, unless the plots show more


class Forecasts(ClipForecaster):
    """Chunks under each memory mode and muting. It holds a bounded number, near the cursor."""

    def __init__(self, opening: Opening, reference: Clip) -> None:
        self.info = opening.info
        self.reference = reference
        self.origin_times = opening.origin_times
        self.horizon_times = opening.horizon_times
        self.observed_duration = opening.observed_duration
        self._variants: dict[Variant, Chunks] = {}

    def forecast(
        self,
        origins: np.ndarray | None = None,
        memory: MemoryMode = "online",
        muted: Muting = NOTHING_MUTED,
        inspect: bool = False,
    ) -> Forecast:
        """Those of the origins that have arrived."""
        origins = np.arange(len(self.origin_times)) if origins is None else origins
        chunks, names = self.chunks((memory, muted)), self.reference.joint_names
        here = [origin for origin in origins.tolist() if origin // CHUNK in chunks]
        poses = [chunks[origin // CHUNK].forecast.forecasts[origin % CHUNK] for origin in here]
        return Forecast(np.array(poses), self.origin_times[here], self.horizon_times, names)

    def chunks(self, variant: Variant) -> Chunks:
        return self._variants.get(variant, {})

    def add(self, variant: Variant, number: int, chunk: Chunk) -> None:
        self._variants.setdefault(variant, {})[number] = chunk

    def wanted(self, moment: Moment, page: Span) -> list[int]:
        """Chunk numbers: the one on screen, those that follow it, then the rest of the page."""
        times = [moment.origin_time - TIME_TOLERANCE, *page]
        places = np.searchsorted(self.origin_times, times).clip(max=len(self.origin_times) - 1)
        here, first, last = (places // CHUNK).tolist()
        next_one = min(here + 1, (len(self.origin_times) - 1) // CHUNK)
        return [*range(here, max(last, next_one) + 1), *range(first, here)]

    def trim(self, variants: list[Variant], wanted: list[int]) -> None:
        """Forget other variants, and the chunks farthest from those wanted."""
        self._variants = {key: self.chunks(key) for key in variants}
        for chunks in self._variants.values():
            spare = sorted(set(chunks) - set(wanted), key=lambda number: -abs(number - wanted[0]))
            for number in spare[: max(len(chunks) - KEPT_CHUNKS, 0)]:
                del chunks[number]

    def within(self, span: Span) -> np.ndarray:
        """The indices of the origins in a span."""
        first = np.searchsorted(self.origin_times, span[0])
        return np.arange(first, np.searchsorted(self.origin_times, span[1], side="right"))

    def nearest(self, times: np.ndarray) -> np.ndarray:
        """The index of the origin at each time; -1 in gaps and before the first."""
        last = len(self.origin_times) - 1
        index = np.interp(times, self.origin_times, np.arange(last + 1)).round().astype(int)
        return np.where(abs(self.origin_times[index] - times) <= self.horizon_times[0], index, -1)

    def gather(
        self, variant: Variant, origins: np.ndarray, pick: Callable[[Chunk], np.ndarray]
    ) -> np.ndarray | None:
        """Rows of `pick(chunk)` for these origins, NaN until they arrive; None if none has."""
        chunks, numbers, rows = self.chunks(variant), origins // CHUNK, None
        for number in chunks.keys() & set(numbers.tolist()):
            values, here = pick(chunks[number]), np.flatnonzero(numbers == number)
            if rows is None:
                rows = np.full((len(origins), *values.shape[1:]), np.nan, np.float32)
            rows[here] = values[origins[here] % CHUNK]
        return rows
