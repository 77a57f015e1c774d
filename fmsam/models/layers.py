"""Layers that several architectures share.

Graph features are laid out (nodes, batch, features): mixing nodes and mixing features are then
each one plain matrix product, with no copy between them.
"""

import math

import torch
from torch import Tensor, nn

from fmsam.models.network import Batch, Layout


def dct_matrix(length: int) -> Tensor:
    """The orthonormal DCT-II: row k is the k-th basis function, and the transpose inverts it."""
    steps = torch.arange(length, dtype=torch.float64)
    matrix = torch.cos(math.pi / length * steps[:, None] * (steps + 0.5)) * math.sqrt(2 / length)
    matrix[0] /= math.sqrt(2)
    return matrix.float()


def pooling_matrices(layout: Layout) -> list[Tensor]:
    """For each of the four scales, the (its coordinates, finest coordinates) averaging matrix."""
    matrices = [torch.eye(layout.joints)]
    for groups in layout.scale_groups:
        matrices.append(torch.stack([matrices[-1][list(group)].mean(0) for group in groups]))
    return [torch.kron(matrix, torch.eye(3)) for matrix in matrices]


def to_nodes(poses: Tensor) -> Tensor:
    """(batch, frames, joints, 3) to (coordinates, batch, frames)."""
    return poses.flatten(2).permute(2, 0, 1)


def to_poses(nodes: Tensor) -> Tensor:
    """(coordinates, batch, frames) to (batch, frames, joints, 3)."""
    return nodes.permute(1, 2, 0).unflatten(2, (-1, 3))


def mix_nodes(matrix: Tensor, features: Tensor) -> Tensor:
    """Apply an (outputs, nodes) matrix to (nodes, batch, features)."""
    return (matrix @ features.flatten(1)).view(-1, *features.shape[1:])


def full_precision(like: Tensor) -> torch.autocast:
    """Suspends autocast: bfloat16 would round a position to some millimetres."""
    return torch.autocast(like.device.type, enabled=False)


class GraphConv(nn.Module):
    """A H W + b on (nodes, batch, features), where the adjacency A is a free matrix."""

    def __init__(self, nodes: int, inputs: int, outputs: int, near_identity: bool = False) -> None:
        super().__init__()
        self.adjacency = nn.Parameter(torch.empty(nodes, nodes))
        self.linear = nn.Linear(inputs, outputs)
        if near_identity:
            self.adjacency.data.normal_(std=0.02).add_(torch.eye(nodes))
        else:
            for parameter in self.parameters():
                nn.init.uniform_(parameter, -(outputs**-0.5), outputs**-0.5)

    def forward(self, features: Tensor) -> Tensor:
        return self.linear(mix_nodes(self.adjacency, features))


class MotionCodec(nn.Module):
    """Poses in as last pose, velocity and accelerations; out as a DCT of future velocities.

    Everything is standardised, so the small differences that decide the next few frames are not
    lost beside the pose. Coefficients of zero hold the last pose.
    """

    mean: Tensor
    spread: Tensor
    speed: Tensor
    basis: Tensor

    def __init__(self, layout: Layout, coefficients: int) -> None:
        super().__init__()
        nodes = 3 * layout.joints
        self.inputs = layout.observed
        self.outputs = min(coefficients, layout.horizon)
        self.register_buffer("mean", torch.zeros(nodes, 1, self.inputs))
        self.register_buffer("spread", torch.ones(nodes, 1, self.inputs))
        self.register_buffer("speed", torch.ones(nodes, 1, 1))
        basis = dct_matrix(layout.horizon)[: self.outputs].cumsum(1)
        self.register_buffer("basis", basis, persistent=False)

    def calibrate(self, sample: Batch) -> None:
        differences = self._differences(sample.observed)
        self.mean[..., 0] = differences[..., 0].mean(1, keepdim=True)
        spread = (differences - self.mean).abs().mean(1, keepdim=True)
        # The floor keeps a coordinate that never moved in training from exploding when it does.
        self.spread.copy_(1.5 * spread + 0.1 * spread.mean(0) + 1e-6)
        self.speed.copy_(self.spread[..., 1:2])

    def encode(self, observed: Tensor) -> Tensor:
        """(batch, observed, joints, 3) to (coordinates, batch, inputs)."""
        standard = (self._differences(observed) - self.mean) / self.spread
        # A marker glitch is hundreds of spreads wide; squash it, and leave ordinary motion alone.
        return standard * torch.rsqrt(1 + standard.square() / 64)

    def decode(self, coefficients: Tensor, observed: Tensor) -> Tensor:
        """(coordinates, batch, outputs) to future poses (batch, horizon, joints, 3)."""
        with full_precision(observed):
            return observed[:, -1:] + to_poses(coefficients.float() * self.speed @ self.basis)

    @staticmethod
    def _differences(observed: Tensor) -> Tensor:
        poses = to_nodes(observed)
        velocities = poses.diff()
        return torch.cat([poses[..., -1:], velocities[..., -1:], velocities.diff()], dim=-1)
