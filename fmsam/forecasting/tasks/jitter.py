"""Small changes to windows of a pinned body, which stop a network from learning poses by heart."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

_TILT = 0.08  # radians about each axis
_SHIFT = 0.025  # of the body's size, for each joint
_CUT_SHARE = 0.02


def jittered(windows: Tensor) -> Tensor:
    """Tilt each window, and move each of its joints by a constant.

    A few start on an unrelated pose, as do clips that open with a T-pose.
    """
    count = len(windows)
    cut = torch.rand(count, 1, 1, 1, device=windows.device) < _CUT_SHARE
    first = torch.where(cut, windows[:, :1].roll(1, dims=0), windows[:, :1])
    windows = torch.cat([first, windows[:, 1:]], dim=1)
    axes = torch.eye(3, device=windows.device).expand(count, 3, 3)
    turn = _TILT * torch.randn(count, 1, 3, device=windows.device).expand(count, 3, 3)
    rotations = normalize(axes + torch.linalg.cross(turn, axes), dim=-1)
    tilted = (windows.flatten(1, 2) @ rotations).view_as(windows)
    size = windows[:, 0].abs().amax(dim=(1, 2))[:, None, None, None]
    return tilted + _SHIFT * size * torch.randn_like(windows[:, :1])
