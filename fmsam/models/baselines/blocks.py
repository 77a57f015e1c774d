"""The layers that the graph baselines are made of.

Features are laid out (batch, nodes, features), because these methods normalise every entry of a
sample as its own channel, which is fastest with the batch outermost.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from fmsam.models.layers import Dropout, EntryNorm, GraphConv, zeroed


def left_multiply(matrix: Tensor, features: Tensor) -> Tensor:
    """Apply an (outputs, nodes) matrix to (batch, nodes, features).

    `matrix @ features` gives the same, but copies both ways and trains several times slower.
    """
    return torch.bmm(matrix.to(features.dtype).expand(len(features), -1, -1), features)


class BatchFirstGraphConv(GraphConv):
    def forward(self, features: Tensor) -> Tensor:
        return self.linear(left_multiply(self.adjacency, features))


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
