"""The points that a mapping may name: a clip's joints, and hip centres worked out from markers."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fmsam.motion.clip import Clip
from fmsam.motion.rigs import vocabulary
from fmsam.motion.rigs.geometry import length, unit
from fmsam.motion.rigs.joints import SIDES
from fmsam.motion.rigs.names import NameIndex

# From the midpoint of the front pelvis markers, in their distance apart (Bell and Brand's figures,
# as Visual3D documents them).
_HIP_OUTWARD, _HIP_DOWN, _HIP_BACK = 0.36, 0.30, 0.19


class Sources:
    def __init__(self, clip: Clip) -> None:
        self._positions = clip.positions
        self._numbers = {name: number for number, name in enumerate(clip.joint_names)}
        self._hip_markers: dict[str, tuple[str, ...]] = {}
        # Markers of several subjects, or of a prop, share a file under "Subject:" prefixes.
        subjects = defaultdict(list)
        for name in _ever_seen(clip):
            subjects["".join(name.rpartition(":")[:2])].append(name)
        self.subjects = [
            names + self._add_hips(prefix, names) for prefix, names in subjects.items()
        ]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self._numbers, *self._hip_markers)

    def mean(self, names: Sequence[str], frames: slice | int = slice(None)) -> np.ndarray:
        """The mean position (..., 3) of some of `names`."""
        first, *others = (self._position(name, frames) for name in names)
        return sum(others, first) / np.float32(len(names))

    def _position(self, name: str, frames: slice | int) -> np.ndarray:
        if name in self._numbers:
            return self._positions[frames, self._numbers[name]]
        side, left_name, right_name, *back = self._hip_markers[name]
        left, right = self._position(left_name, frames), self._position(right_name, frames)
        front, across = (left + right) / 2, left - right
        normal = unit(np.cross(front - self.mean(back, frames), across))
        up, forward = normal * length(across)[..., None], np.cross(across, normal)
        outward = across if side == "Left" else -across
        return front + _HIP_OUTWARD * outward - _HIP_DOWN * up - _HIP_BACK * forward

    def _add_hips(self, prefix: str, names: list[str]) -> list[str]:
        index = NameIndex(names)
        front, back = (
            index.find(recipes, "Left") + index.find(recipes, "Right")
            for recipes in (vocabulary.PELVIS_FRONT, vocabulary.PELVIS_BACK)
        )
        back = back if len(back) == 2 else index.find(vocabulary.SACRUM)
        if len(front) < 2 or not back:
            return []
        centres = {f"{prefix}{side} hip centre": (side, *front, *back) for side in SIDES}
        added = [name for name in centres if name not in self._numbers]
        self._hip_markers |= {name: centres[name] for name in added}
        return added


def _ever_seen(clip: Clip) -> list[str]:
    """Markers that were only worn for calibration stay in the file, empty."""
    heights = clip.positions[:, :, 1]
    seen = np.isfinite(heights[0])
    if not seen.all():
        seen = np.isfinite(heights).any(axis=0)
    return [name for name, present in zip(clip.joint_names, seen, strict=True) if present]
