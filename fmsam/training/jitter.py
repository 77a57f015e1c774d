"""Small changes to windows of a pinned body, which stop a network from learning poses by heart."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

_TILT = 0.08  # radians about each axis
_SHIFT = 0.025  # of the body's size, for each joint


def jittered(windows: Tensor) -> Tensor:
    """Tilt each window, and move each of its joints by a constant."""
    count = len(windows)
    axes = torch.eye(3, device=windows.device).expand(count, 3, 3)
    turn = _TILT * torch.randn(count, 1, 3, device=windows.device).expand(count, 3, 3)
    rotations = normalize(axes + torch.linalg.cross(turn, axes), dim=-1)
    tilted = (windows.flatten(1, 2) @ rotations).view_as(windows)
    size = windows[:, 0].abs().amax(dim=(1, 2))[:, None, None, None]
    return tilted + _SHIFT * size * torch.randn_like(windows[:, :1])
