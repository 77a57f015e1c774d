"""Our reading of DANet, of which we found neither code nor a description.

We take it to be Cao, Li and Zhong's dual-attention model with probabilistic masks (Neurocomputing
2022). Each block attends across coordinates and across temporal features; a graph convolution then
keeps each edge with a learned probability.
"""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.models.baselines.blocks import BatchFirstGraphConv, GraphStack, Skip, left_multiply
from fmsam.models.baselines.coded import CodedNetwork, CodedSettings
from fmsam.models.baselines.recipes import UNPUBLISHED
from fmsam.models.codecs import window_length
from fmsam.models.network import Layout

KEY_WIDTH = 32


@dataclass(frozen=True)
class DanetSettings(CodedSettings):
    width: int = 128
    blocks: int = 6
    dropout: float = 0.2


class Attention(nn.Module):
    """What each row of (batch, rows, columns) gathers from the others, times a learned gain."""

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.describe = nn.Sequential(nn.LayerNorm(columns), nn.Linear(columns, 2 * KEY_WIDTH))
        self.gain = nn.Parameter(torch.tensor(0.1))

    def forward(self, rows: Tensor) -> Tensor:
        head = rows[:, None]  # ONNX export needs an axis of heads.
        queries, keys = self.describe(head).chunk(2, dim=-1)
        return self.gain * functional.scaled_dot_product_attention(queries, keys, head)[:, 0]


class DualAttention(nn.Module):
    def __init__(self, nodes: int, width: int) -> None:
        super().__init__()
        self.spatial = Attention(width)
        self.temporal = Attention(nodes)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.spatial(features) + self.temporal(features.mT).mT


class MaskedGraphConv(BatchFirstGraphConv):
    """Edges are drawn in training, and weighed by their probability in a forecast."""

    def __init__(self, nodes: int, width: int, near_identity: bool) -> None:
        super().__init__(nodes, width, width, near_identity)
        self.keep_logits = nn.Parameter(1 + 4 * torch.eye(nodes))

    def forward(self, features: Tensor) -> Tensor:
        mask = self.keep_logits.sigmoid()
        if self.training:  # The draw has no gradient, so the probability's stands in for it.
            mask = mask + ((torch.rand_like(mask) < mask).float() - mask).detach()
        return self.linear(left_multiply(self.adjacency * mask, features))


class Danet(CodedNetwork):
    title = "DANet-style"
    Settings = DanetSettings
    presets: ClassVar = UNPUBLISHED

    def __init__(self, layout: Layout, settings: DanetSettings) -> None:
        super().__init__(layout, settings)
        stack = GraphStack(settings.dropout, settings.conditioned)
        nodes, width, length = 3 * layout.joints, settings.width, window_length(layout)

        def block() -> nn.Module:
            masked = MaskedGraphConv(nodes, width, settings.conditioned)
            return Skip(
                DualAttention(nodes, width),
                stack.finished(masked, nodes * width),
                stack.layer(nodes, width, width),
            )

        self.layers = nn.Sequential(
            stack.layer(nodes, length, width),
            *(block() for _ in range(settings.blocks)),
            stack.output(nodes, width, length),
        )

    def correction(self, observed: Tensor) -> Tensor:
        return self.layers(self.codec.encode(observed))
