"""Our reading of PK-GCN (Sun and others, ECCV 2022), which has no public code.

Filling a gap is easier than forecasting. A teacher sees some poses after the horizon and fills the
gap; the forecaster has a simulator that learns to guess the teacher's view of those poses.
"""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.models.baselines.blocks import GraphStack
from fmsam.models.baselines.coded import CodedNetwork, CodedSettings, position_loss
from fmsam.models.baselines.recipes import UNPUBLISHED
from fmsam.models.codecs import window_length
from fmsam.models.network import Batch, Layout


@dataclass(frozen=True)
class PkGcnSettings(CodedSettings):
    width: int = 128
    blocks: int = 3  # in each encoder and decoder
    dropout: float = 0.2
    imitation_weight: float = 0.02


class TwoViewGcn(nn.Module):
    """Encodes the past and a hint of what follows the horizon apart, and decodes their sum."""

    def __init__(self, layout: Layout, settings: PkGcnSettings, hint_size: int) -> None:
        super().__init__()
        stack = GraphStack(settings.dropout, settings.conditioned)
        nodes, width, length = 3 * layout.joints, settings.width, window_length(layout)
        past, hint, decoder = (stack.blocks(nodes, width, settings.blocks) for _ in range(3))
        self.past = nn.Sequential(stack.layer(nodes, length, width), *past)
        self.hint = nn.Sequential(stack.layer(nodes, hint_size, width), *hint)
        self.decoder = nn.Sequential(*decoder, stack.output(nodes, width, length))

    def forward(self, past: Tensor, hint: Tensor) -> tuple[Tensor, Tensor]:
        """The correction, and the encoded hint."""
        encoded_hint = self.hint(hint)
        return self.decoder(self.past(past) + encoded_hint), encoded_hint


class PkGcn(CodedNetwork):
    title = "PK-GCN-style"
    Settings = PkGcnSettings
    presets: ClassVar = UNPUBLISHED
    frames_beyond = 5

    def __init__(self, layout: Layout, settings: PkGcnSettings) -> None:
        super().__init__(layout, settings)
        self.teacher = TwoViewGcn(layout, settings, self.frames_beyond)
        self.student = TwoViewGcn(layout, settings, window_length(layout))

    def correction(self, observed: Tensor) -> Tensor:
        past = self.codec.encode(observed)
        return self.student(past, past)[0]

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        past = self.codec.encode(batch.observed)
        later = (batch.beyond - batch.observed[:, -1:]).flatten(2).mT
        filled, privileged = self.teacher(past, later)
        forecast, simulated = self.student(past, past)
        pose, interpolation = (
            position_loss(self.codec.decode(correction, batch.observed), batch)
            for correction in (forecast, filled)
        )
        gaps = functional.mse_loss(simulated.float(), privileged.detach().float(), reduction="none")
        # Where the horizon's end was not recorded, the later poses are only padding.
        imitation = torch.mean(gaps.mean((1, 2)) * batch.known[:, -1])
        total = pose + interpolation + self.settings.imitation_weight * imitation
        return {
            "total": total,
            "pose": pose,
            "interpolation": interpolation,
            "imitation": imitation,
        }
