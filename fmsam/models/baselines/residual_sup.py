"""Residual Sup: Martinez, Black and Romero, "On Human Motion Prediction Using Recurrent Neural
Networks", CVPR 2017.

The authors' network reads joint angles and the action's label. This one reads positions, like
every model here, and no label, since a clip to be forecast carries none.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from fmsam.models.baselines.recipes import AS_PUBLISHED, H36M_WINDOWS, QUICK
from fmsam.models.baselines.scales import PoseScales, known_mean
from fmsam.models.layers import zeroed
from fmsam.models.network import Batch, Layout, Network, Preset

_STEP = 16 / H36M_WINDOWS  # in epochs
_PAPER = replace(
    AS_PUBLISHED,
    batch_size=16,
    epochs=100_000 * _STEP,
    optimiser="sgd",
    learning_rate=5e-3,
    decay=(0.95, 10_000 * _STEP),
    clip_norm=5.0,
)


@dataclass(frozen=True)
class ResidualSupSettings:
    width: int = 1024
    conditioned: bool = True  # predict in units of a usual step, starting from zero


class ResidualSup(Network):
    title = "Residual Sup"
    Settings = ResidualSupSettings
    presets: ClassVar = {
        # The state carries velocity as a small difference of poses, which bfloat16 would lose.
        "default": Preset(replace(QUICK, learning_rate=1e-3, mixed_precision=False)),
        "paper": Preset(_PAPER, {"conditioned": False}),
    }

    def __init__(self, layout: Layout, settings: ResidualSupSettings) -> None:
        super().__init__(layout, settings)
        self.scales = PoseScales(layout)
        self.cell = nn.GRUCell(3 * layout.joints, settings.width)
        self.output = nn.Linear(settings.width, 3 * layout.joints)
        if settings.conditioned:
            zeroed(self.output)

    def calibrate(self, sample: Batch) -> None:
        self.scales.calibrate(sample)

    def forward(self, observed: Tensor) -> Tensor:
        unit = self.scales.step if self.settings.conditioned else self.scales.spread
        state = None
        for pose in self.scales.standardised(observed[:, :-1]).flatten(2).unbind(1):
            state = self.cell(pose, state)
        poses = [observed[:, -1]]
        for _ in range(self.layout.horizon):
            state = self.cell(self.scales.standardised(poses[-1]).flatten(1), state)
            poses.append(poses[-1] + self.output(state).float().view_as(poses[-1]) * unit)
        return torch.stack(poses[1:], dim=1)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        errors = (self(batch.observed) - batch.future) / self.scales.spread
        return {"total": known_mean(errors.square(), batch.known)}
