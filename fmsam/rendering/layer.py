"""One model's part of a scene."""

from dataclasses import dataclass

import numpy as np

from fmsam.forecasting.forecast import Forecast, MemoryMode, Muting
from fmsam.forecasting.model import ModelInfo
from fmsam.motion.clip import Clip
from fmsam.motion.resampling import poses_at
from fmsam.rendering.playback import TIME_TOLERANCE, Moment


@dataclass(frozen=True, eq=False)
class Future:
    """One forecast as a path in time. It starts at the last observed pose."""

    poses: np.ndarray  # (1 + horizon, joints, 3)
    times: np.ndarray  # in the clip
    reference: Clip

    @classmethod
    def after(
        cls, reference: Clip, origin_time: float, horizon_times: np.ndarray, poses: np.ndarray
    ) -> "Future":
        observed = reference.poses_at(np.array([origin_time]))
        times = origin_time + np.concatenate([[0.0], horizon_times])
        return cls(np.concatenate([observed, poses]), times, reference)

    def covers(self, moment: Moment) -> bool:
        return not moment.observing and bool(moment.time < self.times[-1] + TIME_TOLERANCE)

    def pose_at(self, time: float) -> np.ndarray:
        if time < self.times[0]:
            return self.reference.poses_at(np.array([time]))[0]
        frame = np.interp([time], self.times, np.arange(len(self.times)))
        return poses_at(self.poses, frame)[0]

    def errors_at(self, time: float) -> np.ndarray:
        """Metres between each joint and the truth; NaN where there is none."""
        truth = self.reference.poses_at(np.array([time]))[0]
        return np.linalg.norm(self.pose_at(time) - truth, axis=-1)


@dataclass(frozen=True, eq=False)
class Layer:
    """A model to draw. Until its forecast holds the origin on screen, only truth is drawn."""

    title: str
    color: str
    reference: Clip | None = None
    forecast: Forecast | None = None  # of any origins, ascending
    note: str = ""  # shown in place of the error
    remembered: np.ndarray | None = None  # a slot's motion (horizon, joints, 3), from that origin

    def future(self, moment: Moment, poses: np.ndarray | None = None) -> Future | None:
        """The forecast that is on screen, or other `poses` with its timing."""
        if self.reference is None or self.forecast is None:
            return None
        index = moment.origin_index(self.forecast)
        if index is None:
            return None
        return Future.after(
            self.reference,
            float(self.forecast.origin_times[index]),
            self.forecast.horizon_times,
            self.forecast.forecasts[index] if poses is None else poses,
        )


def memory_in_effect(memory: MemoryMode, info: ModelInfo) -> MemoryMode:
    """A model with no online slots stays frozen."""
    return "frozen" if memory == "online" and not info.online_slots else memory


def title_with_memory(title: str, memory: MemoryMode, muted: Muting) -> str:
    """A model's error depends on how its memory is used, so its name on a picture says how."""
    mode = "memory off" if memory == "off" else memory
    return f"{title} ({mode}, muted)" if muted.heads or muted.slots else f"{title} ({mode})"


def mean_error(errors: np.ndarray, names: tuple[str, ...], joint: str | None = None) -> np.ndarray:
    """Errors (..., joints) of one joint, or averaged over the joints that have truth."""
    if joint in names:
        return errors[..., names.index(joint)]
    known = np.isfinite(errors)
    counts = known.sum(axis=-1)
    return np.where(known, errors, 0).sum(axis=-1) / np.where(counts, counts, np.nan)
