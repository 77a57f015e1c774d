"""Poses between frames."""

import numpy as np

# Frame numbers come from products of rates and times; this much is rounding, not a fraction.
FRAME_TOLERANCE = 1e-4


def poses_at(poses: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Interpolate (frames, joints, 3) poses at fractional frames of any shape; NaN outside.

    A whole frame number reads that frame alone, so neither a gap nor the future leaks into it.
    """
    frames = np.asarray(frames, dtype=np.float64)
    before = np.floor(frames + FRAME_TOLERANCE).astype(np.int64)
    after = np.ceil(frames - FRAME_TOLERANCE).astype(np.int64)
    sampled = poses.take(before, axis=0, mode="clip")
    if (after > before).any():
        share = (frames - before).astype(poses.dtype)[..., None, None]
        sampled += share * (poses.take(after, axis=0, mode="clip") - sampled)
    sampled[(before < 0) | (after >= len(poses))] = np.nan
    return sampled
