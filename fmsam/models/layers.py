"""Layers that several architectures share.

Graph features are laid out (nodes, batch, features): mixing nodes and mixing features are then
each one plain matrix product, with no copy between them.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.models.network import Layout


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


def zeroed(linear: nn.Linear) -> nn.Linear:
    """Make a layer start at zero, so that an untrained network holds the last pose."""
    for parameter in linear.parameters():
        nn.init.zeros_(parameter)
    return linear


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


class Dropout(nn.Dropout):
    """On the CPU, drawing the mask costs more than a layer's products: draw 8 entries at once."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu and 0 < self.p < 0.99):
            return super().forward(input)
        words = torch.empty(-(-input.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.uint8)[: input.numel()].view(input.shape)
        threshold = round(256 * self.p)
        return input * draws.ge_(threshold).to(input.dtype).mul_(256 / (256 - threshold))


class EntryNorm(nn.Module):
    """Batch normalisation in which each entry of a sample is a channel."""

    mean: Tensor
    variance: Tensor

    def __init__(self, entries: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(entries))
        self.bias = nn.Parameter(torch.zeros(entries))
        self.register_buffer("mean", torch.zeros(entries))
        self.register_buffer("variance", torch.ones(entries))

    def forward(self, features: Tensor) -> Tensor:
        entries = features.reshape(-1, len(self.weight))
        return functional.batch_norm(
            entries, self.mean, self.variance, self.weight, self.bias, self.training
        ).view(features.shape)
