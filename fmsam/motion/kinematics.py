"""From joint angles to joint positions.

Vectors are (3, ...) and matrices (3, 3, ...), acting on column vectors. With frames last, each
step is a few long array operations. SciPy's rotations take longer to import than a clip to read.
"""

from collections.abc import Mapping, Sequence

import numpy as np


def identity(shape: tuple[int, ...]) -> np.ndarray:
    matrices = np.zeros((3, 3, *shape), np.float32)
    matrices[0, 0] = matrices[1, 1] = matrices[2, 2] = 1
    return matrices


def compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    return np.einsum("ij...,jk...->ik...", outer, inner)


def rotate(rotations: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij...,j...->i...", rotations, vectors)


def from_euler(axes: str, radians: np.ndarray) -> np.ndarray:
    """The product, left to right, of a turn about each of `axes` ("zyx", or fewer)."""
    matrices = identity(radians.shape[1:])
    for axis, cos, sin in zip(axes, np.cos(radians), np.sin(radians), strict=True):
        about = "xyz".index(axis)
        first, second = matrices[:, (about + 1) % 3], matrices[:, (about + 2) % 3]
        carried = first * sin
        first *= cos
        first += second * sin
        second *= cos
        second -= carried
    return matrices


def from_rotation_vectors(vectors: np.ndarray) -> np.ndarray:
    """Rodrigues' formula, written with sinc so that no angle is a special case."""
    angle = np.linalg.norm(vectors, axis=0)
    matrices = vectors[:, None] * vectors * (np.sinc(angle / (2 * np.pi)) ** 2 / 2)
    matrices[range(3), range(3)] += np.cos(angle)
    turn = vectors * np.sinc(angle / np.pi)
    matrices[(2, 0, 1), (1, 2, 0)] += turn
    matrices[(1, 2, 0), (2, 0, 1)] -= turn
    return matrices


def forward_kinematics(
    parents: Sequence[int], offsets: np.ndarray, rotations: Mapping[int, np.ndarray]
) -> np.ndarray:
    """Positions (frames, joints, 3) of a tree whose parents come before their children.

    `offsets` (3, joints, frames), which are overwritten, and the `rotations` (3, 3, frames) of
    those joints that turn, are in each parent's frame.
    """
    facing = {-1: identity((1,))}
    inner_joints = set(parents)
    for joint, parent in enumerate(parents):
        above = facing[parent]
        if parent >= 0:
            np.add(offsets[:, parent], rotate(above, offsets[:, joint]), out=offsets[:, joint])
        if joint in inner_joints:
            facing[joint] = compose(above, rotations[joint]) if joint in rotations else above
    return offsets.T
