"""One of DMGNN's three encoders. Features are laid out (batch, nodes, frames, channels)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.models.baselines.blocks import left_multiply
from fmsam.models.baselines.parts import Exchange, body_parts, bone_adjacency
from fmsam.models.layers import Dropout, EntryNorm
from fmsam.models.network import Layout

STRIDES = (1, 2, 2, 2)
EXCHANGES = 2  # after this many of the first units
EXCHANGE_GAIN = 0.3
COARSE_GAIN = 0.6


def along_nodes(matrix: Tensor, features: Tensor) -> Tensor:
    return left_multiply(matrix, features.flatten(2)).unflatten(2, features.shape[2:])


class TimeConv(nn.Linear):
    """A convolution over frames, as a matrix product.

    The backward pass of torch 2.13's own can corrupt the heap here, on several CPU threads.
    """

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__(inputs * kernel, outputs)
        self.kernel, self.stride = kernel, stride

    def forward(self, input: Tensor) -> Tensor:
        padded = functional.pad(input, (0, 0, self.kernel // 2, self.kernel // 2))
        return super().forward(padded.unfold(2, self.kernel, self.stride).flatten(3))


class SkeletonConv(nn.Module):
    """Mixes each node with itself and with its neighbours. Both graphs are adjusted by training."""

    graphs: Tensor

    def __init__(self, links: Tensor, inputs: int, outputs: int) -> None:
        super().__init__()
        graphs = torch.stack([torch.eye(len(links)), links], dim=-1).flatten(1)
        self.register_buffer("graphs", functional.normalize(graphs, p=1), persistent=False)
        self.gain = nn.Parameter(torch.ones_like(graphs))
        self.offset = nn.Parameter(torch.zeros_like(graphs))
        self.linear = nn.Linear(inputs, 2 * outputs)

    def forward(self, features: Tensor) -> Tensor:
        slices = self.linear(features).unflatten(-1, (2, -1)).movedim(-2, 2).flatten(1, 2)
        return along_nodes(self.graphs * self.gain + self.offset, slices)


class Unit(nn.Module):
    def __init__(
        self, links: Tensor, inputs: int, outputs: int, stride: int, dropout: float
    ) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            SkeletonConv(links, inputs, outputs),
            EntryNorm(outputs),
            nn.ReLU(),
            TimeConv(outputs, outputs, 5, stride),
            EntryNorm(outputs),
            Dropout(dropout),
        )
        self.skip: nn.Module | None = None  # The first unit has none.
        if stride > 1:
            self.skip = nn.Sequential(TimeConv(inputs, outputs, 1, stride), EntryNorm(outputs))
        elif inputs == outputs:
            self.skip = nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        update = self.layers(features)
        return (update if self.skip is None else update + self.skip(features)).relu()


class SkipMlp(nn.Module):
    """Two layers, of which the second also sees the input."""

    def __init__(self, inputs: int, width: int, dropout: float, activate: bool = True) -> None:
        super().__init__()
        self.from_input = nn.Linear(inputs, 2 * width)
        self.from_hidden = nn.Sequential(
            nn.LeakyReLU(0.1), Dropout(dropout), nn.Linear(width, width, bias=False)
        )
        self.finish = nn.Sequential(EntryNorm(width), nn.LeakyReLU(0.1 if activate else 1.0))

    def forward(self, features: Tensor) -> Tensor:
        return self._rest(self.from_input(features))

    def on_pairs(self, nodes: Tensor) -> Tensor:
        """Applied to (receiver, receiver - sender): (batch, receivers, senders, width).

        The input's products are linear, so they are taken once per node and not once per pair.
        """
        receivers = self.from_input(torch.cat([nodes, nodes], dim=-1))
        senders = functional.linear(-nodes, self.from_input.weight[:, nodes.shape[-1] :])
        return self._rest(receivers[:, :, None] + senders[:, None])

    def _rest(self, products: Tensor) -> Tensor:
        hidden, skipped = products.chunk(2, dim=-1)
        return self.finish(self.from_hidden(hidden) + skipped)


class NodeEmbedding(nn.Module):
    """Describes each node by its own motion, and by how that differs from every other node's."""

    def __init__(self, frames: int, channels: int, width: int, dropout: float) -> None:
        super().__init__()
        self.own = nn.Sequential(
            TimeConv(channels, channels, 5, 2),
            EntryNorm(channels),
            Dropout(dropout),
            nn.Flatten(2),
            SkipMlp(-(-frames // 2) * channels, width, dropout),
        )
        self.pairs = SkipMlp(2 * width, width, dropout)
        self.merge = SkipMlp(2 * width, width, dropout, activate=False)

    def forward(self, features: Tensor) -> Tensor:
        own = self.own(features)
        return self.merge(torch.cat([self.pairs.on_pairs(own).mean(2), own], dim=-1))


class Encoder(nn.Module):
    """From (batch, joints, frames, 3) to (batch, joints, width)."""

    members: Tensor

    def __init__(self, layout: Layout, width: int, dropout: float) -> None:
        super().__init__()
        joints = torch.eye(layout.joints)
        parts = [torch.stack([joints[p].sum(0) for p in scale]) for scale in body_parts(layout)]
        self.nodes = [len(scale) for scale in (joints, *parts)]
        self.register_buffer("members", torch.cat([joints, *parts]), persistent=False)
        graphs = [
            (scale @ bone_adjacency(layout) @ scale.T).clamp(max=1).fill_diagonal_(0)
            for scale in (joints, *parts)
        ]
        widths = [3, width // 8, width // 4, width // 2, width]
        self.units = nn.ModuleList(
            Unit(graph, inputs, outputs, stride, dropout)
            for (inputs, outputs), stride in zip(pairwise(widths), STRIDES, strict=True)
            for graph in graphs
        )
        self.exchanges = nn.ModuleList(
            _exchange(-(-layout.observed // 2**depth), widths[depth + 1], width, 0.4 * dropout)
            for depth in range(EXCHANGES)
        )
        self.last = Unit(graphs[0], width, width, 1, dropout)

    def forward(self, motion: Tensor) -> Tensor:
        pooled = along_nodes(functional.normalize(self.members, p=1), motion)
        scales = list(pooled.split(self.nodes, dim=1))
        for depth in range(len(STRIDES)):
            scales = [self.units[3 * depth + i](scale) for i, scale in enumerate(scales)]
            if depth < EXCHANGES:
                scales = self.exchanges[depth](scales)
        coarse = along_nodes(self.members[self.nodes[0] :].T, torch.cat(scales[1:], dim=1))
        return self.last(scales[0] + COARSE_GAIN * coarse).mean(2)


def _exchange(frames: int, channels: int, width: int, dropout: float) -> Exchange:
    return Exchange(lambda _: NodeEmbedding(frames, channels, width, dropout), (EXCHANGE_GAIN,) * 3)
