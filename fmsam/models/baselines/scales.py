"""Standardising poses, for the baselines that work on frames and not on coefficients."""

import torch
from torch import Tensor, nn

from fmsam.models.network import Batch, Layout


class PoseScales(nn.Module):
    """Each coordinate's mean and spread, and the spread of a step and of its change."""

    mean: Tensor
    spread: Tensor
    step: Tensor
    change: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(layout.joints, 3))
        for name in ("spread", "step", "change"):
            self.register_buffer(name, torch.ones(layout.joints, 3))

    def calibrate(self, sample: Batch) -> None:
        poses = sample.observed
        self.mean.copy_(poses.mean((0, 1)))
        differences = (poses - self.mean, poses.diff(dim=1), poses.diff(n=2, dim=1))
        for scale, values in zip((self.spread, self.step, self.change), differences, strict=True):
            size = values.abs().mean((0, 1))
            # The floor keeps a coordinate that never moved in training from exploding when it does.
            scale.copy_(1.5 * size + 0.1 * size.mean() + 1e-6)

    def standardised(self, poses: Tensor) -> Tensor:
        return (poses - self.mean) / self.spread


def known_mean(errors: Tensor, known: Tensor) -> Tensor:
    """The mean of (batch, frames, joints, 3) errors over the frames that were recorded."""
    return (errors.mean((2, 3)) * known).sum() / known.sum().clamp(min=1)
