"""The CMU and Human3.6M tasks: ten frames in, 25 out, with the root's motion removed."""

from dataclasses import dataclass, replace

import numpy as np

from fmsam.errors import FmsamError
from fmsam.forecasting.tasks.task import Task
from fmsam.forecasting.tasks.track import Track
from fmsam.models.network import Layout
from fmsam.motion.benchmark_skeletons import BENCHMARK_SKELETONS, BenchmarkSkeleton
from fmsam.motion.clip import Clip
from fmsam.motion.mapping import JointMapping

_OPPOSITES = {"Left": "Right", "LThumb": "RThumb", "L_": "R_"}


@dataclass(frozen=True)
class BenchmarkTask(Task):
    @classmethod
    def named(cls, name: str) -> "BenchmarkTask":
        skeleton = BENCHMARK_SKELETONS[name]
        names = tuple(skeleton.joint_names[joint] for joint in skeleton.moving_joints)
        layout = Layout(
            observed=10,
            horizon=25,
            fps=skeleton.fps / 2,
            parents=_moving_parents(skeleton),
            scale_groups=tuple(tuple(map(tuple, groups)) for groups in skeleton.scale_groups),
            mirror=tuple(names.index(_opposite(name)) for name in names),
        )
        return cls(name, names, layout)

    @property
    def skeleton(self) -> BenchmarkSkeleton:
        return BENCHMARK_SKELETONS[self.name]

    def track(self, clip: Clip, mapping: JointMapping | None = None) -> Track:
        if list(clip.joint_names) != self.skeleton.joint_names:
            raise FmsamError(f"{clip.name}: its joints are not the {self.name} benchmark's")
        poses = np.ascontiguousarray(clip.positions[:, self.skeleton.moving_joints])
        return Track(poses, replace(clip), self.layout)

    def restore(self, track: Track, origins: np.ndarray, futures: np.ndarray) -> np.ndarray:
        whole = track.reference.positions[origins, None].repeat(futures.shape[1], axis=1)
        whole[:, :, self.skeleton.moving_joints] = futures
        for joint, twin in self.skeleton.twins:
            whole[:, :, joint] = whole[:, :, twin]
        return whole


def _moving_parents(skeleton: BenchmarkSkeleton) -> tuple[int, ...]:
    twin_of = {joint: twin for joint, twin in skeleton.twins}  # noqa: C416
    moving = skeleton.moving_joints
    parents = (skeleton.parents[joint] for joint in moving)
    resolved = (twin_of.get(parent, parent) for parent in parents)
    return tuple(moving.index(parent) if parent in moving else -1 for parent in resolved)


def _opposite(name: str) -> str:
    for left, right in _OPPOSITES.items():
        for side, other in ((left, right), (right, left)):
            if name.startswith(side):
                return other + name.removeprefix(side)
    return name
