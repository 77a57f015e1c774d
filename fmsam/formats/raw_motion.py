"""What a reader returns: a file's own numbers, and only what the file says about them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from fmsam.formats.faults import check_counts

BLOCK_FRAMES = 1024  # Readers work on this many frames at once, so a long clip is held only once.


@dataclass(eq=False)
class RawMotion:
    positions: np.ndarray  # (frames, joints, 3) float32, in the file's unit and axes
    joint_names: Sequence[str]
    parents: Sequence[int] | None = None  # None for loose markers
    tracked: bool = False  # Joints that a pose estimator may have lost, as cameras lose markers.
    fps: float | None = None
    customary_fps: float | None = None  # for a format that need not state its rate
    metres_per_unit: float | None = None
    up: str | None = None
    customary_up: str = "y"  # breaks a tie when the up axis is inferred
    first_motion_frame: int | None = None
    benchmark: str | None = None
    synthetic: bool = False
    root_rotations: np.ndarray | None = None
    repairs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # shown with the repairs, but not damage
    # A repair on a reader's own judgement, which is skipped when repairs are off.
    mend: "Callable[[RawMotion], None] | None" = None
    format: str | None = None  # if more exact than the name in the table of readers


def join_poses(blocks: Iterable[np.ndarray], joints: int) -> np.ndarray:
    """Stack blocks of poses in a buffer that grows in place."""
    buffer = bytearray()
    frames = 0
    for block in blocks:
        frames += len(block)
        check_counts(frames, joints)
        buffer += np.ascontiguousarray(block, np.float32).data
    return np.frombuffer(buffer, np.float32).reshape(frames, joints, 3)


def count_repairs(what: str, declared: float | None, found: int) -> list[str]:
    if declared is None or declared == found:
        return []
    return [f"the header says {declared:,.0f} {what}, but the file holds {found:,}"]


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
