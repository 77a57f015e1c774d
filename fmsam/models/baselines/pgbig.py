"""PGBIG, or S-DGCN: Ma, Nie, Long, Zhang and Li, "Progressively Generating Better Initial
Guesses", CVPR 2022.

Features are laid out (batch, joints, channels, time), so that no product needs a copy.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from fmsam.models.baselines.blocks import GraphStack, Skip, left_multiply
from fmsam.models.baselines.coded import CodedNetwork, CodedSettings, position_loss
from fmsam.models.baselines.recipes import AS_PUBLISHED, QUICK
from fmsam.models.codecs import window_length
from fmsam.models.layers import full_precision, zeroed
from fmsam.models.network import Batch, Layout, Preset

_PAPER = replace(
    AS_PUBLISHED, batch_size=16, epochs=50, learning_rate=5e-3, decay=(0.1 ** (1 / 50), 1)
)


@dataclass(frozen=True)
class PgbigSettings(CodedSettings):
    channels: int = 16
    stages: int = 4
    dropout: float = 0.2


class ChannelMixer(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        mixed = left_multiply(self.weight, input.flatten(0, 1)).unflatten(0, input.shape[:2])
        return mixed if self.bias is None else mixed + self.bias.to(mixed.dtype)[:, None]


class DenseGraphConv(nn.Module):
    """A free matrix along each of joints, channels and time."""

    def __init__(
        self, joints: int, inputs: int, outputs: int, length: int, near_identity: bool
    ) -> None:
        super().__init__()
        self.joints = nn.Parameter(torch.empty(joints, joints))
        self.channels = ChannelMixer(inputs, outputs, bias=False)
        self.time = nn.Linear(length, length)
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -(joints**-0.5), joints**-0.5)
        if near_identity:
            self.joints.data.mul_(0.2).add_(torch.eye(joints))

    def forward(self, features: Tensor) -> Tensor:
        mixed = left_multiply(self.joints, features.flatten(2)).view(features.shape)
        return self.time(self.channels(mixed))


class Coder(nn.Module):
    """A stage's encoder or decoder."""

    def __init__(
        self, stack: GraphStack, joints: int, length: int, widths: tuple[int, int, int], blocks: int
    ) -> None:
        super().__init__()
        inputs, width, outputs = widths

        def layer(channels: int) -> nn.Module:
            operator = DenseGraphConv(joints, channels, width, length, stack.conditioned)
            return stack.finished(operator, joints * width * length)

        self.layers = nn.Sequential(
            layer(inputs), *(Skip(layer(width), layer(width)) for _ in range(blocks))
        )
        self.output = DenseGraphConv(joints, width, outputs, length, stack.conditioned)
        self.shortcut = ChannelMixer(inputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.layers(features)) + self.shortcut(features)


class Stage(nn.Module):
    def __init__(self, layout: Layout, settings: PgbigSettings) -> None:
        super().__init__()
        stack = GraphStack(settings.dropout, settings.conditioned)
        length, width = window_length(layout), settings.channels
        self.encoder = Coder(stack, layout.joints, length, (3, width, width), blocks=1)
        self.decoder = Coder(stack, layout.joints, 2 * length, (width, width, 3), blocks=2)
        if settings.conditioned:
            zeroed(self.decoder.output.time)
            zeroed(self.decoder.shortcut)

    def forward(self, guess: Tensor) -> Tensor:
        encoded = self.encoder(guess.unflatten(1, (-1, 3)))
        decoded = self.decoder(torch.cat([encoded, encoded], dim=-1))
        return decoded[..., : guess.shape[-1]].flatten(1, 2)


class Pgbig(CodedNetwork):
    title = "PGBIG"
    Settings = PgbigSettings
    presets: ClassVar = {
        "default": Preset(replace(QUICK, learning_rate=4e-3)),
        "paper": Preset(_PAPER, {"conditioned": False, "dropout": 0.3}),
    }
    running_mean: Tensor

    def __init__(self, layout: Layout, settings: PgbigSettings) -> None:
        super().__init__(layout, settings)
        self.stages = nn.ModuleList(Stage(layout, settings) for _ in range(settings.stages))
        so_far = torch.ones(layout.horizon, layout.horizon).tril()
        self.register_buffer("running_mean", so_far / so_far.sum(1, keepdim=True), persistent=False)

    def correction(self, observed: Tensor) -> Tensor:
        return self._corrections(observed)[-1]

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """The last stage aims at the truth, and each earlier one at a smoother copy of it."""
        terms = []
        for correction in reversed(self._corrections(batch.observed)):
            terms.append(position_loss(self.codec.decode(correction, batch.observed), batch))
            batch = self.smoothed(batch)
        return {"total": torch.stack(terms).mean(), "pose": terms[0]}

    def smoothed(self, batch: Batch) -> Batch:
        """Each future frame becomes the mean of those up to it, known only if all of them are."""
        with full_precision(batch.future):
            future = (self.running_mean @ batch.future.flatten(2)).view(batch.future.shape)
        return replace(batch, future=future, known=batch.known.cumprod(1))

    def _corrections(self, observed: Tensor) -> list[Tensor]:
        guess = first = self.codec.encode(observed)
        corrections = []
        for stage in self.stages:
            # As published, a stage must rebuild the whole guess, which takes long to learn.
            guess = stage(guess) + guess if self.settings.conditioned else stage(guess)
            corrections.append(guess - first)
        return corrections
