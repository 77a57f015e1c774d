"""siMLPe: Guo, Du, Shen, Lepetit, Alameda-Pineda and Moreno-Noguer, "Back to MLP", WACV 2023."""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from fmsam.models.baselines.blocks import Skip
from fmsam.models.baselines.recipes import AS_PUBLISHED, H36M_WINDOWS, QUICK
from fmsam.models.layers import dct_matrix, zeroed
from fmsam.models.network import Batch, Layout, Network, Preset, mean_distance

_STEP = 256 / H36M_WINDOWS  # in epochs
_PAPER = replace(
    AS_PUBLISHED,
    batch_size=256,
    epochs=40_000 * _STEP,
    learning_rate=3e-4,
    weight_decay=1e-4,
    decay=(1 / 30, 30_000 * _STEP),
)


@dataclass(frozen=True)
class SimlpeSettings:
    blocks: int = 48
    frames_per_call: int = 10
    reverse_time: bool = False  # train on half of the windows backwards


class TimeMixer(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.mT).mT


class Simlpe(Network):
    title = "siMLPe"
    Settings = SimlpeSettings
    presets: ClassVar = {
        # Its input is raw positions, which bfloat16 would round by millimetres.
        "default": Preset(replace(QUICK, learning_rate=1e-3, mixed_precision=False)),
        "paper": Preset(_PAPER, {"reverse_time": True}),
    }
    basis: Tensor

    def __init__(self, layout: Layout, settings: SimlpeSettings) -> None:
        super().__init__(layout, settings)
        frames, coordinates = layout.observed, 3 * layout.joints
        self.stride = min(settings.frames_per_call, frames, layout.horizon)
        self.register_buffer("basis", dct_matrix(frames), persistent=False)
        self.layers = nn.Sequential(
            nn.Linear(coordinates, coordinates),
            *(
                Skip(zeroed(TimeMixer(frames, frames)), nn.LayerNorm(coordinates))
                for _ in range(settings.blocks)
            ),
            zeroed(nn.Linear(coordinates, coordinates)),
        )

    def forward(self, observed: Tensor) -> Tensor:
        poses = observed
        for start in range(0, self.layout.horizon, self.stride):
            poses = torch.cat([poses, self._next_frames(poses[:, start:])], dim=1)
        return poses[:, self.layout.observed :][:, : self.layout.horizon]

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Only one call's frames are trained."""
        window = torch.cat([batch.observed, batch.future[:, : self.stride]], dim=1)
        known = batch.known[:, : self.stride]
        if self.settings.reverse_time:
            backwards = torch.rand_like(known[:, 0]) < known.amin(1) / 2
            window = torch.where(backwards[:, None, None, None], window.flip(1), window)
        observed, future = window.split([self.layout.observed, self.stride], dim=1)
        predicted = self._next_frames(observed)
        pose = mean_distance(predicted, future, known)
        steps_known = known[:, 1:] * known[:, :-1]
        velocity = mean_distance(predicted.diff(dim=1), future.diff(dim=1), steps_known)
        return {"total": pose + velocity, "pose": pose, "velocity": velocity}

    def _next_frames(self, observed: Tensor) -> Tensor:
        offsets = self.basis.T[: self.stride] @ self.layers(self.basis @ observed.flatten(2))
        return observed[:, -1:] + offsets.float().unflatten(2, (-1, 3))
