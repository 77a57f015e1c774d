"""DMGNN: Li, Chen, Zhao, Zhang, Wang and Tian, "Dynamic Multiscale Graph Neural Networks",
CVPR 2020.

The authors' network reads joint angles. This one reads standardised positions, and adds noise to
them in training only, so that a forecast can be repeated.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from fmsam.models.baselines.dmgnn_encoder import Encoder, SkeletonConv
from fmsam.models.baselines.parts import bone_adjacency
from fmsam.models.baselines.recipes import AS_PUBLISHED, H36M_WINDOWS, QUICK
from fmsam.models.baselines.scales import PoseScales, known_mean
from fmsam.models.layers import Dropout, zeroed
from fmsam.models.network import Batch, Layout, Network, Preset

GRAPH_STEPS = 10  # For this many frames, the gates see the neighbours' states too.
NOISE = 5e-4

_STEP = 32 / H36M_WINDOWS  # in epochs
_PAPER = replace(
    AS_PUBLISHED,
    batch_size=32,
    epochs=40_000 * _STEP,
    learning_rate=1e-4,
    weight_decay=1e-4,
    decay=(0.98, 1000 * _STEP),
    clip_norm=0.5,
)


@dataclass(frozen=True)
class DmgnnSettings:
    width: int = 256  # of the last unit; the first has an eighth of it
    dropout: float = 0.2


class GraphGru(nn.Module):
    """A GRU for each joint, which turns its state into the joint's next step."""

    def __init__(self, layout: Layout, width: int, dropout: float) -> None:
        super().__init__()
        self.neighbours = nn.Sequential(
            SkeletonConv(bone_adjacency(layout), width, width), Dropout(dropout)
        )
        self.from_input = nn.Linear(9, 3 * width)
        self.from_state = nn.Linear(width, 3 * width, bias=False)
        self.step = nn.Sequential(
            *(
                layer
                for _ in range(2)
                for layer in (nn.Linear(width, width), nn.LeakyReLU(0.1), Dropout(0.6 * dropout))
            ),
            zeroed(nn.Linear(width, 3)),
        )

    def forward(self, motion: Tensor, state: Tensor, use_graph: bool) -> tuple[Tensor, Tensor]:
        seen = self.neighbours(state[:, :, None])[:, :, 0] if use_graph else state
        width = state.shape[-1]
        input_gates, proposal = self.from_input(motion).split(2 * width, dim=-1)
        state_gates, recalled = self.from_state(seen).split(2 * width, dim=-1)
        reset, keep = (input_gates + state_gates).sigmoid().chunk(2, dim=-1)
        state = torch.lerp((proposal + reset * recalled).tanh(), state, keep)
        return self.step(state), state


class Dmgnn(Network):
    title = "DMGNN"
    Settings = DmgnnSettings
    presets: ClassVar = {
        "default": Preset(replace(QUICK, batch_size=16, learning_rate=1e-3)),
        "paper": Preset(_PAPER, {"dropout": 0.5}),
    }

    def __init__(self, layout: Layout, settings: DmgnnSettings) -> None:
        super().__init__(layout, settings)
        width, dropout = settings.width, settings.dropout
        self.scales = PoseScales(layout)
        self.encoders = nn.ModuleList(Encoder(layout, width, dropout) for _ in range(3))
        self.merge = nn.Linear(3 * width, width)
        self.decoder = GraphGru(layout, width, dropout)

    def calibrate(self, sample: Batch) -> None:
        self.scales.calibrate(sample)

    def forward(self, observed: Tensor) -> Tensor:
        steps = observed.diff(dim=1, prepend=observed[:, :1])
        changes = steps.diff(dim=1, prepend=steps[:, :1])
        streams = zip(self.encoders, self._standardised(observed, steps, changes), strict=True)
        encoded = [encoder(stream.transpose(1, 2)) for encoder, stream in streams]
        state = self.merge(torch.cat(encoded, dim=-1)).relu()
        poses, step, change = [observed[:, -1]], steps[:, -1], changes[:, -1]
        for frame in range(self.layout.horizon):
            motion = torch.cat(self._standardised(poses[-1], step, change), dim=-1)
            output, state = self.decoder(motion, state, use_graph=frame < GRAPH_STEPS)
            previous, step = step, output.float() * self.scales.step
            change = step - previous
            poses.append(poses[-1] + step)
        return torch.stack(poses[1:], dim=1)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        return {"total": known_mean((self(batch.observed) - batch.future).abs(), batch.known)}

    def _standardised(self, pose: Tensor, step: Tensor, change: Tensor) -> list[Tensor]:
        position = self.scales.standardised(pose)
        if self.training:
            position = position + NOISE * torch.randn_like(position)
        return [position, step / self.scales.step, change / self.scales.change]
