"""The layers that the graph baselines are made of.

Features are laid out (batch, nodes, features), because these methods normalise every entry of a
sample as its own channel, which is fastest with the batch outermost.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.models.layers import GraphConv


def left_multiply(matrix: Tensor, features: Tensor) -> Tensor:
    """Apply an (outputs, nodes) matrix to (batch, nodes, features).

    `matrix @ features` gives the same, but copies both ways and trains several times slower.
    """
    return torch.bmm(matrix.to(features.dtype).expand(len(features), -1, -1), features)


def zeroed(linear: nn.Linear) -> nn.Linear:
    """Make a layer start at zero, so that an untrained network holds the last pose."""
    for parameter in linear.parameters():
        nn.init.zeros_(parameter)
    return linear


class BatchFirstGraphConv(GraphConv):
    def forward(self, features: Tensor) -> Tensor:
        return self.linear(left_multiply(self.adjacency, features))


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


class Skip(nn.Sequential):
    """Adds its input to its layers' output."""

    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


@dataclass(frozen=True)
class GraphStack:
    """Builds the graph layers of Traj-GCN and its descendants."""

    dropout: float
    conditioned: bool  # see `CodedSettings`
    activation: Callable[[], nn.Module] = nn.Tanh

    def finished(self, operator: nn.Module, entries: int) -> nn.Sequential:
        """Follow an operator with normalisation, the activation and dropout."""
        return nn.Sequential(operator, EntryNorm(entries), self.activation(), Dropout(self.dropout))

    def convolution(self, nodes: int, inputs: int, outputs: int) -> BatchFirstGraphConv:
        return BatchFirstGraphConv(nodes, inputs, outputs, near_identity=self.conditioned)

    def layer(self, nodes: int, inputs: int, outputs: int) -> nn.Sequential:
        return self.finished(self.convolution(nodes, inputs, outputs), nodes * outputs)

    def blocks(self, nodes: int, width: int, count: int) -> list[Skip]:
        """Residual blocks of two layers."""
        return [Skip(*(self.layer(nodes, width, width) for _ in range(2))) for _ in range(count)]

    def output(self, nodes: int, inputs: int, outputs: int) -> BatchFirstGraphConv:
        convolution = self.convolution(nodes, inputs, outputs)
        if self.conditioned:
            zeroed(convolution.linear)
        return convolution
