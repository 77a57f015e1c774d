"""The three ways to play: from a clock to a time in the clip and the origin of a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from fmsam.forecasting.forecast import Forecast
from fmsam.forecasting.model import ClipForecaster
from fmsam.motion.clip import Clip
from fmsam.rendering.limits import require_between, require_one_of

PlayMode = Literal["replay", "chain", "lead"]

TIME_TOLERANCE = 1e-5  # seconds that are rounding
# A chained forecast can end a frame before the next origin. Observing for so long would flicker.
_LONGEST_WAIT = 0.034


@dataclass(frozen=True, eq=False)
class Timing:
    """When a clip can be forecast. All in seconds."""

    duration: float
    origin_times: np.ndarray
    horizon: float = 0.0
    observed: float = 0.0
    start: float = 0.0  # after any leading T-pose

    @classmethod
    def of(cls, clip: Clip, forecasters: Sequence[ClipForecaster] = ()) -> "Timing":
        """The first model's origins, and the horizon that every model reaches."""
        start = clip.first_motion_frame / clip.fps
        if not forecasters:
            return cls(clip.duration, np.empty(0), start=start)
        horizon = min(float(each.horizon_times[-1]) for each in forecasters)
        observed = max(each.observed_duration for each in forecasters)
        return cls(clip.duration, forecasters[0].origin_times, horizon, observed, start)

    def snapped(self, time: float) -> float:
        """The first origin from this time on, or else the last."""
        if not len(self.origin_times):
            return time
        index = int(np.searchsorted(self.origin_times, time - TIME_TOLERANCE))
        return float(self.origin_times[min(index, len(self.origin_times) - 1)])


@dataclass(frozen=True)
class Moment:
    """What is on screen: the clip at `time`, and the forecasts made at `origin_time`."""

    time: float
    origin_time: float

    @property
    def horizon(self) -> float:
        """Seconds past the origin; negative while the clip is being observed."""
        return self.time - self.origin_time

    @property
    def observing(self) -> bool:
        return self.horizon < -TIME_TOLERANCE

    def origin_index(self, source: ClipForecaster | Forecast) -> int | None:
        """Which of a model's ascending origins is on screen; None if it has none here."""
        index = int(np.searchsorted(source.origin_times, self.origin_time - TIME_TOLERANCE))
        if index == len(source.origin_times):
            return None
        # Origins are frames of the clip, so they are only about one model frame apart.
        late = source.origin_times[index] - self.origin_time
        return index if late < 2 * source.horizon_times[0] else None


@dataclass(frozen=True)
class Playback:
    """The cursor, and how it moves.

    "replay" loops the forecast from `origin`, after what it observed. "chain" runs along the clip
    and starts a forecast whenever one ends, in step with `origin`. "lead" shows at each time what
    was forecast `lead` seconds before.
    """

    mode: PlayMode = "chain"
    time: float = 0.0
    origin: float = 0.0
    lead: float = 0.4
    speed: float = 1.0
    loop: tuple[float, float] | None = None  # of "chain" and "lead"; None for the whole clip

    def __post_init__(self) -> None:
        require_one_of("the way to play", self.mode, get_args(PlayMode))
        require_between("the speed", self.speed, 0.001, 1000)
        require_between("the lead in seconds", self.lead, 0, 3600)

    def span(self, timing: Timing) -> tuple[float, float]:
        """The clip times between which the cursor loops."""
        if self.mode == "replay" and len(timing.origin_times):
            origin = timing.snapped(self.origin)
            return max(origin - timing.observed, 0.0), origin + timing.horizon
        start, end = self.loop or (timing.start, timing.duration)
        return min(max(start, 0.0), timing.duration), min(end, timing.duration)

    def moment(self, timing: Timing) -> Moment:
        if not len(timing.origin_times):
            return Moment(self.time, self.time)
        if self.mode == "lead":
            origin = self.time - min(self.lead, timing.horizon)
            return Moment(self.time, max(origin, float(timing.origin_times[0])))
        origin = timing.snapped(self.origin)
        if self.mode == "chain":
            links = (self.time - origin + TIME_TOLERANCE) // timing.horizon
            origin = timing.snapped(origin + links * timing.horizon)
            if timing.origin_times[0] < origin < self.time + _LONGEST_WAIT:
                origin = min(origin, self.time)
        return Moment(self.time, origin)

    def advanced(self, seconds: float, timing: Timing) -> "Playback":
        """The cursor after this long on the clock, at `speed` and looping."""
        start, end = self.span(timing)
        time = self.time if start <= self.time <= end else start
        time += seconds * self.speed
        if not start - TIME_TOLERANCE <= time <= end + TIME_TOLERANCE:
            time = start + (time - start) % (end - start) if end > start else start
        return replace(self, time=min(max(time, start), end))

    def sought(self, time: float, timing: Timing) -> "Playback":
        """Move the cursor. Leaving a replayed forecast replays the one from there."""
        start, end = self.span(timing)
        if self.mode != "replay":
            return replace(self, time=min(max(time, 0.0), timing.duration))
        return replace(self, time=time) if start <= time <= end else self.at_origin(time, timing)

    def at_origin(self, time: float, timing: Timing) -> "Playback":
        """Show the forecast that is made at this time."""
        origin = timing.snapped(min(max(time, 0.0), timing.duration))
        lead = min(self.lead, timing.horizon) if self.mode == "lead" else 0.0
        return replace(self, origin=origin, time=origin + lead)

    def in_mode(self, mode: PlayMode, timing: Timing) -> "Playback":
        """Play another way, keeping the forecast that is on screen."""
        return replace(self, mode=mode, origin=self.moment(timing).origin_time)
