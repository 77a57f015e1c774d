"""From joint angles to joint positions.

Vectors are (3, ...) and matrices (3, 3, ...), acting on column vectors. With frames last, each
step is a few long array operations. SciPy's rotations take longer to import than a clip to read.
"""

from collections.abc import Sequence

import numpy as np


def identity(shape: tuple[int, ...]) -> np.ndarray:
    matrices = np.zeros((3, 3, *shape), np.float32)
    matrices[range(3), range(3)] = 1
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
        first[:], second[:] = first * cos + second * sin, second * cos - first * sin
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
    parents: Sequence[int], offsets: np.ndarray, rotations: np.ndarray
) -> np.ndarray:
    """Positions (frames, joints, 3) of a tree whose parents come before their children.

    `offsets` (3, joints, frames) and `rotations` (3, 3, joints, frames) are in each parent's frame.
    """
    positions = offsets.astype(np.float32)
    facing = {}
    inner_joints = set(parents)
    for joint, parent in enumerate(parents):
        if parent < 0:
            facing[joint] = rotations[:, :, joint]
            continue
        positions[:, joint] = positions[:, parent] + rotate(facing[parent], offsets[:, joint])
        if joint in inner_joints:
            facing[joint] = compose(facing[parent], rotations[:, :, joint])
    return positions.T
