"""Reflecting a body."""

import torch
from torch import Tensor, nn


class Mirror(nn.Module):
    """Swaps left and right in (batch, frames, joints, 3) poses, and negates X."""

    sources: Tensor
    signs: Tensor

    def __init__(self, opposites: tuple[int, ...]) -> None:
        super().__init__()
        sources = 3 * torch.tensor(opposites)[:, None] + torch.arange(3)
        self.register_buffer("sources", sources.flatten(), persistent=False)
        signs = torch.tensor([-1.0, 1.0, 1.0]).repeat(len(opposites))
        self.register_buffer("signs", signs, persistent=False)

    def forward(self, poses: Tensor) -> Tensor:
        sources = self.sources.expand(*poses.shape[:2], -1)
        return (poses.flatten(2).gather(2, sources) * self.signs).unflatten(2, (-1, 3))
