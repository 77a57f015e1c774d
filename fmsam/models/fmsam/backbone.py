"""The four-scale graph encoder and decoder (equation 1), on (nodes, batch, features)."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.models.fmsam.settings import FmsAmSettings
from fmsam.models.layers import Dropout, EntryNorm, GraphConv, mix_nodes, zeroed


class GatedBlock(nn.Module):
    """A residual pair of layers, in which half of the first one's outputs gate the other half."""

    def __init__(self, layer: Callable[[int, int], nn.Module], width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.widen = layer(width, 2 * width)
        self.dropout = Dropout(dropout)
        self.narrow = layer(width, width)

    def forward(self, features: Tensor) -> Tensor:
        gate, value = self.widen(self.norm(features)).chunk(2, dim=-1)
        return features + self.narrow(self.dropout(functional.silu(gate) * value))


class PublishedLayer(nn.Module):
    """Graph convolution, batch norm of every entry, leaky ReLU and dropout, as in MSR-GCN."""

    def __init__(self, nodes: int, inputs: int, settings: FmsAmSettings) -> None:
        super().__init__()
        self.convolution = GraphConv(nodes, inputs, settings.features)
        self.norm = EntryNorm(nodes * settings.features)
        self.dropout = Dropout(settings.dropout)

    def forward(self, features: Tensor) -> Tensor:
        normalised = self.norm(self.convolution(features).transpose(0, 1)).transpose(0, 1)
        return self.dropout(functional.leaky_relu(normalised, 0.2))


class PublishedBlock(nn.Sequential):
    def __init__(self, nodes: int, settings: FmsAmSettings) -> None:
        super().__init__(*(PublishedLayer(nodes, settings.features, settings) for _ in range(2)))

    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


def _stage(nodes: int, settings: FmsAmSettings) -> nn.Sequential:
    def convolution(inputs: int, outputs: int) -> GraphConv:
        return GraphConv(nodes, inputs, outputs, near_identity=True)

    def block() -> nn.Module:
        if settings.as_published:
            return PublishedBlock(nodes, settings)
        return GatedBlock(convolution, settings.features, settings.dropout)

    return nn.Sequential(*(block() for _ in range(settings.blocks)))


def _coarsenings(poolings: list[Tensor]) -> list[Tensor]:
    """The matrices that take each scale to the next, from those that start at the finest."""
    return [coarse @ torch.linalg.pinv(fine) for fine, coarse in pairwise(poolings)]


class Encoder(nn.Module):
    """Gives the features of each scale, finest first. Pooling starts as the mean, and is learnt."""

    def __init__(self, poolings: list[Tensor], inputs: int, settings: FmsAmSettings) -> None:
        super().__init__()
        nodes = len(poolings[0])
        self.stem = (
            PublishedLayer(nodes, inputs, settings)
            if settings.as_published
            else nn.Linear(inputs, settings.features)
        )
        self.identities = nn.Parameter(0.3 * torch.randn(nodes, 1, settings.features))
        self.stages = nn.ModuleList(_stage(len(pooling), settings) for pooling in poolings)
        self.downs = nn.ParameterList(_coarsenings(poolings))

    def forward(self, nodes: Tensor) -> list[Tensor]:
        scales = [self.stages[0](self.stem(nodes) + self.identities)]
        for scale, down in enumerate(self.downs, start=1):
            scales.append(self.stages[scale](mix_nodes(down, scales[-1])))
        return scales


class Decoder(nn.Module):
    """Climbs back from the coarsest scale, and has an output head at each."""

    def __init__(self, poolings: list[Tensor], outputs: int, settings: FmsAmSettings) -> None:
        super().__init__()
        self.stages = nn.ModuleList(_stage(len(pooling), settings) for pooling in poolings)
        self.ups = nn.ParameterList(
            0.5 * (down.T > 0.01).float().contiguous() for down in _coarsenings(poolings)
        )
        self.heads = nn.ModuleList(_head(len(pooling), outputs, settings) for pooling in poolings)

    def forward(self, bottleneck: Tensor, skips: list[Tensor] | None) -> list[Tensor]:
        """The features of each scale, finest first."""
        scales = [self.stages[-1](bottleneck)]
        for scale in reversed(range(len(self.ups))):
            features = mix_nodes(self.ups[scale], scales[0])
            scales.insert(0, self.stages[scale](features + skips[scale] if skips else features))
        return scales


def _head(nodes: int, outputs: int, settings: FmsAmSettings) -> nn.Sequential:
    """Starts at zero, so that an untrained network holds the last pose."""
    width = settings.features
    if not settings.as_published:
        return nn.Sequential(nn.LayerNorm(width), zeroed(nn.Linear(width, outputs)))
    last = GraphConv(nodes, width, outputs)
    zeroed(last.linear)
    return nn.Sequential(PublishedLayer(nodes, width, settings), last)


class FlatStream(nn.Module):
    """Sees the whole body at once. It drafts a forecast, which the graph decoder refines."""

    def __init__(self, inputs: int, outputs: int, bottleneck: int, settings: FmsAmSettings) -> None:
        super().__init__()
        width, dropout = settings.flat_width, settings.flat_dropout
        self.layers = nn.Sequential(
            nn.Linear(inputs, width),
            *(GatedBlock(nn.Linear, width, dropout) for _ in range(settings.flat_blocks)),
            nn.LayerNorm(width),
        )
        self.to_draft = nn.Sequential(Dropout(dropout / 3), zeroed(nn.Linear(width, outputs)))
        self.to_bottleneck = nn.Linear(width, bottleneck)

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.layers(window)
        return self.to_draft(hidden), self.to_bottleneck(hidden)
