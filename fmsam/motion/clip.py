"""A recording of joint positions."""

from dataclasses import dataclass

import numpy as np

from fmsam.motion.resampling import poses_at


@dataclass(frozen=True, eq=False)
class Clip:
    """Joint positions over time, in metres, right-handed, Y up, NaN where missing."""

    positions: np.ndarray  # (frames, joints, 3) float32
    fps: float
    joint_names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root or a loose marker
    name: str = "clip"  # What messages and labels call it: the file's name.
    first_motion_frame: int = 0  # 1 after a leading T-pose
    benchmark: str | None = None  # "cmu" or "h36m" for that benchmark's own clips
    synthetic: bool = False

    @property
    def duration(self) -> float:
        """Seconds from the first frame to the last."""
        return (len(self.positions) - 1) / self.fps

    def poses_at(self, times: np.ndarray | float) -> np.ndarray:
        """Poses (..., joints, 3) at seconds from the first frame; NaN outside the clip."""
        return poses_at(self.positions, np.asarray(times) * self.fps)
