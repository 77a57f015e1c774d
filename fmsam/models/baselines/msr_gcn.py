"""MSR-GCN: Dang, Nie, Long, Zhang and Li, "Multi-Scale Residual GCNs", ICCV 2021."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn

from fmsam.models.baselines.blocks import GraphStack, Skip, left_multiply
from fmsam.models.baselines.coded import CodedNetwork, CodedSettings, codec_for, position_loss
from fmsam.models.baselines.recipes import AS_PUBLISHED, QUICK
from fmsam.models.codecs import RangedDct, window_length
from fmsam.models.layers import full_precision, pooling_matrices
from fmsam.models.network import Batch, Layout, Preset

# The authors set no useful limit on epochs, and stop by hand.
_PAPER = replace(AS_PUBLISHED, batch_size=16, epochs=100, learning_rate=2e-4, decay=(0.98, 2))


@dataclass(frozen=True)
class MsrGcnSettings(CodedSettings):
    width: int = 64  # at the finest scale; it doubles at each coarser one
    dropout: float = 0.1


class NodeMixer(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return left_multiply(self.weight, input) + self.bias.to(input.dtype)[:, None]


class Ascent(nn.Module):
    """Brings features up one scale, and merges them with those that went down from there."""

    def __init__(self, stack: GraphStack, coarse_nodes: int, nodes: int, width: int) -> None:
        super().__init__()
        self.lift = nn.Sequential(
            stack.finished(NodeMixer(coarse_nodes, nodes), nodes * 2 * width),
            stack.finished(nn.Linear(2 * width, width), nodes * width),
        )
        mixer = NodeMixer(2 * nodes, nodes)
        if stack.conditioned:  # A random start would scramble every path from input to output.
            mixer.weight.data.mul_(0.2)[:, nodes:].add_(torch.eye(nodes))
        self.merge = nn.Sequential(
            stack.finished(mixer, nodes * width), Skip(*stack.blocks(nodes, width, 3))
        )

    def forward(self, coarse: Tensor, descended: Tensor) -> Tensor:
        return self.merge(torch.cat([self.lift(coarse), descended], dim=1))


class CoarseHead(nn.Module):
    """Predicts group means at a coarser scale. It serves the loss alone."""

    pooling: Tensor

    def __init__(
        self, layout: Layout, settings: CodedSettings, pooling: Tensor, layers: nn.Module
    ) -> None:
        super().__init__()
        self.register_buffer("pooling", pooling, persistent=False)
        coarse = replace(layout, parents=(-1,) * (len(pooling) // 3))
        self.codec = codec_for(coarse, settings, RangedDct)
        self.layers = layers

    def pooled(self, batch: Batch) -> Batch:
        with full_precision(batch.observed):
            observed, future = (
                (poses.flatten(2) @ self.pooling.T).unflatten(2, (-1, 3))
                for poses in (batch.observed, batch.future)
            )
        return replace(batch, observed=observed, future=future)

    def forward(self, features: Tensor, batch: Batch) -> Tensor:
        pooled = self.pooled(batch)
        return position_loss(self.codec.decode(self.layers(features), pooled.observed), pooled)


class MsrGcn(CodedNetwork):
    title = "MSR-GCN"
    Settings = MsrGcnSettings
    presets: ClassVar = {
        "default": Preset(replace(QUICK, batch_size=64)),
        "paper": Preset(_PAPER, {"conditioned": False}),
    }

    def __init__(self, layout: Layout, settings: MsrGcnSettings) -> None:
        super().__init__(layout, settings, RangedDct)
        stack = GraphStack(settings.dropout, settings.conditioned, partial(nn.LeakyReLU, 0.2))
        length = window_length(layout)
        poolings = pooling_matrices(layout)
        sizes = [(len(pooling), settings.width << scale) for scale, pooling in enumerate(poolings)]

        def level(nodes: int, inputs: int, width: int) -> list[nn.Module]:
            return [stack.layer(nodes, inputs, width), Skip(*stack.blocks(nodes, width, 3))]

        def head(nodes: int, width: int, blocks: int) -> nn.Module:
            layers = Skip(*stack.blocks(nodes, width, blocks))
            return nn.Sequential(layers, stack.output(nodes, width, length))

        self.descents = nn.ModuleList([nn.Sequential(*level(sizes[0][0], length, sizes[0][1]))])
        self.ascents = nn.ModuleList()
        for (nodes, width), (coarse_nodes, coarse_width) in pairwise(sizes):
            mixer = stack.finished(NodeMixer(nodes, coarse_nodes), coarse_nodes * width)
            self.descents.append(nn.Sequential(mixer, *level(coarse_nodes, width, coarse_width)))
            self.ascents.append(Ascent(stack, coarse_nodes, nodes, width))
        self.bottom = Skip(*stack.blocks(*sizes[-1], 3))
        self.head = head(*sizes[0], blocks=6)
        self.coarse_heads = nn.ModuleList(
            CoarseHead(layout, settings, pooling, head(*size, blocks=1))
            for pooling, size in zip(poolings[1:], sizes[1:], strict=True)
        )

    def calibrate(self, sample: Batch) -> None:
        super().calibrate(sample)
        for head in self.coarse_heads:
            assert isinstance(head, CoarseHead)
            head.codec.calibrate(head.pooled(sample))

    def correction(self, observed: Tensor) -> Tensor:
        return self.head(self._features(observed)[0])

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        finest, *coarser = self._features(batch.observed)
        pose = position_loss(self.codec.decode(self.head(finest), batch.observed), batch)
        pairs = zip(self.coarse_heads, coarser, strict=True)
        coarse = torch.stack([head(features, batch) for head, features in pairs]).sum()
        return {"total": pose + coarse, "pose": pose, "coarse": coarse}

    def _features(self, observed: Tensor) -> list[Tensor]:
        """What each scale's head reads, finest first."""
        features = self.codec.encode(observed)
        scales = [features := descent(features) for descent in self.descents]
        scales[-1] = self.bottom(features)
        for scale in reversed(range(len(self.ascents))):
            scales[scale] = self.ascents[scale](scales[scale + 1], scales[scale])
        return scales
