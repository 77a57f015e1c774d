"""MGCN: Zhou, Guo, Zhang and Wang, "Learning Multiscale Correlations", ICDL 2021."""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from fmsam.models.baselines.blocks import GraphStack
from fmsam.models.baselines.coded import CodedNetwork, CodedSettings
from fmsam.models.baselines.parts import Exchange, body_parts
from fmsam.models.baselines.recipes import QUICK, TRAJ_GCN
from fmsam.models.codecs import window_length
from fmsam.models.layers import Dropout, EntryNorm
from fmsam.models.network import Layout, Preset

PART_WIDTH = 16


@dataclass(frozen=True)
class MgcnSettings(CodedSettings):
    width: int = 256
    modules: int = 3
    blocks: int = 6  # in each module, at each scale
    dropout: float = 0.3


def _part_mlp(inputs: int, outputs: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, PART_WIDTH),
        nn.LeakyReLU(),
        Dropout(dropout),
        nn.Linear(PART_WIDTH, outputs),
        EntryNorm(outputs),
        nn.LeakyReLU(),
    )


class PartScale(nn.Module):
    """Learned ways from joints to parts and back. Each part is three nodes, as a joint is."""

    order: Tensor

    def __init__(self, parts: list[list[int]], dropout: float) -> None:
        super().__init__()
        self.sizes = [3 * len(part) for part in parts]
        order = [3 * joint + axis for part in parts for joint in part for axis in range(3)]
        self.register_buffer("order", torch.tensor(order), persistent=False)
        self.pools = nn.ModuleList(_part_mlp(size, 3, dropout) for size in self.sizes)
        self.expansions = nn.ModuleList(_part_mlp(3, size, dropout) for size in self.sizes)

    def pool(self, features: Tensor) -> Tensor:
        pieces = features.index_select(1, self.order).split(self.sizes, dim=1)
        return self._each(self.pools, pieces)

    def expand(self, features: Tensor) -> Tensor:
        expanded = self._each(self.expansions, features.split(3, dim=1))
        return expanded.index_select(1, self.order.argsort())

    @staticmethod
    def _each(mlps: nn.ModuleList, pieces: tuple[Tensor, ...]) -> Tensor:
        return torch.cat([mlp(piece.mT).mT for mlp, piece in zip(mlps, pieces, strict=True)], dim=1)


class MultiscaleModule(nn.Module):
    def __init__(self, stack: GraphStack, nodes: list[int], settings: MgcnSettings) -> None:
        super().__init__()
        width = settings.width

        def embedding(scale: int) -> nn.Module:
            return nn.Sequential(
                nn.Linear(width, 2 * width),
                nn.LeakyReLU(),
                Dropout(0.4 * settings.dropout),
                nn.Linear(2 * width, 2 * width),
                nn.LeakyReLU(),
                Dropout(settings.dropout),
                nn.Linear(2 * width, width),
                EntryNorm(nodes[scale] * width),
                nn.LeakyReLU(),
            )

        self.scales = nn.ModuleList(
            nn.Sequential(*stack.blocks(count, width, settings.blocks)) for count in nodes
        )
        self.exchange = Exchange(embedding, gains=(1.0, 0.5, 1.0))

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        features = [blocks(scale) for blocks, scale in zip(self.scales, inputs, strict=True)]
        return [new + old for new, old in zip(self.exchange(features), inputs, strict=True)]


class Mgcn(CodedNetwork):
    title = "MGCN"
    Settings = MgcnSettings
    presets: ClassVar = {
        "default": Preset(replace(QUICK, learning_rate=5e-4)),
        "paper": Preset(
            replace(TRAJ_GCN, batch_size=256, epochs=100), {"conditioned": False, "dropout": 0.5}
        ),
    }

    def __init__(self, layout: Layout, settings: MgcnSettings) -> None:
        super().__init__(layout, settings)
        stack = GraphStack(settings.dropout, settings.conditioned)
        fine, coarse = body_parts(layout)
        nodes = [3 * layout.joints, 3 * len(fine), 3 * len(coarse)]
        width, length = settings.width, window_length(layout)
        self.fine = PartScale(fine, settings.dropout)
        self.coarse = PartScale(coarse, settings.dropout)
        self.entries = nn.ModuleList(stack.layer(count, length, width) for count in nodes)
        self.body = nn.Sequential(
            *(MultiscaleModule(stack, nodes, settings) for _ in range(settings.modules))
        )
        self.from_coarse = stack.convolution(nodes[0], width, width)
        self.from_fine = stack.convolution(nodes[0], width, width)
        self.output = stack.output(nodes[0], width, length)

    def correction(self, observed: Tensor) -> Tensor:
        coefficients = self.codec.encode(observed)
        scales = [coefficients, self.fine.pool(coefficients), self.coarse.pool(coefficients)]
        entered = [entry(scale) for entry, scale in zip(self.entries, scales, strict=True)]
        joints, fine, coarse = self.body(entered)
        merged = self.from_coarse(self.coarse.expand(coarse)) + self.fine.expand(fine)
        return self.output(self.from_fine(merged) + joints)
