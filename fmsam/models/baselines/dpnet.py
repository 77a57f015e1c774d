"""Our reading of DPnet (Tang, Zhang, Ding, Gu and Yin, TCSVT 2023), which has no public code.

Stretches of several lengths, each ending at the last pose, are encoded apart. Then slow, middling
and fast joints each get their own graph layers, so that one kind does not drag on another.
"""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from fmsam.models.baselines.blocks import GraphStack, Skip
from fmsam.models.baselines.coded import CodedNetwork, CodedSettings
from fmsam.models.baselines.recipes import UNPUBLISHED
from fmsam.models.codecs import window_length
from fmsam.models.network import Batch, Layout


@dataclass(frozen=True)
class DpnetSettings(CodedSettings):
    width: int = 128
    blocks: int = 6
    stretches: int = 3
    patterns: int = 3
    dropout: float = 0.2


class PatternLayer(nn.Module):
    """A graph layer for each run of nodes, which sees no other."""

    def __init__(self, stack: GraphStack, sizes: list[int], width: int) -> None:
        super().__init__()
        self.sizes = sizes
        self.layers = nn.ModuleList(stack.layer(size, width, width) for size in sizes)

    def forward(self, features: Tensor) -> Tensor:
        runs = zip(self.layers, features.split(self.sizes, dim=1), strict=True)
        return torch.cat([layer(run) for layer, run in runs], dim=1)


class Dpnet(CodedNetwork):
    title = "DPnet-style"
    Settings = DpnetSettings
    presets: ClassVar = UNPUBLISHED
    by_speed: Tensor  # joints, slowest first

    def __init__(self, layout: Layout, settings: DpnetSettings) -> None:
        super().__init__(layout, settings)
        stack = GraphStack(settings.dropout, settings.conditioned)
        nodes, width, length = 3 * layout.joints, settings.width, window_length(layout)
        self.register_buffer("by_speed", torch.arange(layout.joints))
        sizes = [3 * len(run) for run in self.by_speed.tensor_split(settings.patterns) if len(run)]
        self.stretches = nn.ModuleList(
            stack.layer(nodes, length, width) for _ in range(settings.stretches)
        )
        self.layers = nn.Sequential(
            *(
                Skip(PatternLayer(stack, sizes, width), stack.layer(nodes, width, width))
                for _ in range(settings.blocks)
            ),
            stack.output(nodes, width, length),
        )

    def calibrate(self, sample: Batch) -> None:
        super().calibrate(sample)
        self.by_speed.copy_(sample.observed.diff(dim=1).norm(dim=-1).mean((0, 1)).argsort())

    def correction(self, observed: Tensor) -> Tensor:
        frames = torch.arange(self.layout.observed, device=observed.device)
        features = []
        for number, layer in enumerate(self.stretches):
            # A shorter stretch holds its first pose back to the window's start.
            first = number * (len(frames) - 1) // len(self.stretches)
            coefficients = self.codec.encode(observed.index_select(1, frames.clamp(min=first)))
            features.append(layer(_reordered(coefficients, self.by_speed)))
        return _reordered(self.layers(torch.stack(features).mean(0)), self.by_speed.argsort())


def _reordered(features: Tensor, joints: Tensor) -> Tensor:
    return features.unflatten(1, (-1, 3)).index_select(1, joints).flatten(1, 2)
