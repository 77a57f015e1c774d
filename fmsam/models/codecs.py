"""Ways from observed poses to a network's input, and from its output to poses."""

import torch
from torch import Tensor, nn

from fmsam.models.layers import dct_matrix, full_precision, to_nodes, to_poses
from fmsam.models.network import Batch, Layout

MILLIMETRE = 1e-3
_SPEED_FRAMES = 3
_RESTING_SHARE = 0.07  # of the typical speed, which is added so that no unit is zero


def window_length(layout: Layout) -> int:
    return layout.observed + layout.horizon


class PaddedDct(nn.Module):
    """The published coding: repeat the last pose to the window's end, and take a DCT in mm."""

    basis: Tensor
    offset: Tensor
    unit: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.horizon = layout.horizon
        self.register_buffer("basis", dct_matrix(window_length(layout)), persistent=False)
        self.register_buffer("offset", torch.tensor(0.0))
        self.register_buffer("unit", torch.tensor(MILLIMETRE))

    def calibrate(self, sample: Batch) -> None:
        pass

    def encode(self, observed: Tensor) -> Tensor:
        with full_precision(observed):
            return (self._padded(observed).flatten(2).mT @ self.basis.T - self.offset) / self.unit

    def decode(self, correction: Tensor, observed: Tensor) -> Tensor:
        with full_precision(observed):
            offsets = correction.float() @ self.basis * self.unit
        return self._padded(observed) + offsets.mT.unflatten(2, (-1, 3))

    def _padded(self, observed: Tensor) -> Tensor:
        return torch.cat([observed, observed[:, -1:].expand(-1, self.horizon, -1, -1)], dim=1)


class RangedDct(PaddedDct):
    """The same, with the training set's coefficients mapped onto -1..1."""

    def calibrate(self, sample: Batch) -> None:
        low, high = (self.encode(sample.observed) * self.unit + self.offset).aminmax()
        self.offset.copy_((high + low) / 2)
        self.unit.copy_((high - low) / 2 + MILLIMETRE)


class MotionCodec(nn.Module):
    """Poses in as last pose, velocity and accelerations; out as a DCT of future velocities.

    Everything is standardised, so the small differences that decide the next few frames are not
    lost beside the pose. Coefficients of zero hold the last pose.
    """

    mean: Tensor
    spread: Tensor
    speed: Tensor
    basis: Tensor

    def __init__(self, layout: Layout, coefficients: int, more_inputs: int = 0) -> None:
        super().__init__()
        nodes = 3 * layout.joints
        self.inputs = layout.observed + more_inputs
        self.outputs = min(coefficients, layout.horizon)
        self.register_buffer("mean", torch.zeros(nodes, 1, self.inputs))
        self.register_buffer("spread", torch.ones(nodes, 1, self.inputs))
        self.register_buffer("speed", torch.ones(nodes, 1, 1))
        basis = dct_matrix(layout.horizon)[: self.outputs].cumsum(1)
        # Every cosine but the first sums to zero, so the last frame would hang on one coefficient,
        # learn slowest and jump. Let it repeat the step before it.
        basis[:, -1] = 2 * basis[:, -2] - basis[:, -3]
        self.register_buffer("basis", basis, persistent=False)

    def calibrate(self, sample: Batch) -> None:
        differences = self._differences(sample.observed)
        self.mean[..., 0] = differences[..., 0].mean(1, keepdim=True)
        spread = (differences - self.mean).abs().mean(1, keepdim=True)
        # The floor keeps a coordinate that never moved in training from exploding when it does.
        self.spread.copy_(1.5 * spread + 0.1 * spread.mean(0) + 1e-6)
        self.speed.copy_(self.spread[..., 1:2])

    def encode(self, observed: Tensor) -> Tensor:
        """(batch, observed, joints, 3) to (coordinates, batch, inputs)."""
        standard = (self._differences(observed) - self.mean) / self.spread
        # A marker glitch is hundreds of spreads wide; squash it, and leave ordinary motion alone.
        return standard * torch.rsqrt(1 + standard.square() / 64)

    def decode(self, coefficients: Tensor, observed: Tensor) -> Tensor:
        """(coordinates, batch, outputs) to future poses (batch, horizon, joints, 3)."""
        with full_precision(observed):
            return observed[:, -1:] + to_poses(coefficients.float() * self.speed @ self.basis)

    def _differences(self, observed: Tensor) -> Tensor:
        poses = to_nodes(observed)
        velocities = poses.diff()
        return torch.cat([poses[..., -1:], velocities[..., -1:], velocities.diff()], dim=-1)


class RelativeMotionCodec(MotionCodec):
    """The same, with motion in units of the body's own speed to some power.

    What is learnt from a brisk gesture then serves for a slow one. The unit is one more input.
    """

    typical_speed: Tensor

    def __init__(self, layout: Layout, coefficients: int, power: float) -> None:
        super().__init__(layout, coefficients, more_inputs=1)
        self.power = power
        self.register_buffer("typical_speed", torch.ones(()))

    def calibrate(self, sample: Batch) -> None:
        self.typical_speed.copy_(_speeds(sample.observed).mean().clamp(min=1e-6))
        super().calibrate(sample)

    def decode(self, coefficients: Tensor, observed: Tensor) -> Tensor:
        return super().decode(coefficients.float() * self._units(observed), observed)

    def _differences(self, observed: Tensor) -> Tensor:
        differences, units = super()._differences(observed), self._units(observed)
        pose, motion = differences[..., :1], differences[..., 1:]
        return torch.cat([pose, motion / units, units.log().expand_as(pose)], dim=-1)

    def _units(self, observed: Tensor) -> Tensor:
        return (_speeds(observed)[:, None] / self.typical_speed + _RESTING_SHARE) ** self.power


def _speeds(observed: Tensor) -> Tensor:
    """How far each window's joints went in its last few frames, on average."""
    moves = observed[:, -1] - observed[:, -min(1 + _SPEED_FRAMES, observed.shape[1])]
    return torch.linalg.vector_norm(moves, dim=-1).mean(-1)
