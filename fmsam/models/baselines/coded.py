"""Networks that describe a window by coefficients, and predict a correction to them.

A codec turns observed poses into (batch, coordinates, window) coefficients, and a correction of
the same shape into the whole window's poses. A correction of zero holds the last pose.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.models.codecs import MotionCodec, PaddedDct
from fmsam.models.network import Batch, Layout, Network, mean_distance


class Conditioned(nn.Module):
    """Another basis for the same window: standardised differences, then future velocities."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.motion = MotionCodec(layout, layout.horizon)

    def calibrate(self, sample: Batch) -> None:
        self.motion.calibrate(sample)

    def encode(self, observed: Tensor) -> Tensor:
        past = self.motion.encode(observed).transpose(0, 1)
        return functional.pad(past, (0, self.motion.outputs))

    def decode(self, correction: Tensor, observed: Tensor) -> Tensor:
        velocities = correction[..., self.motion.inputs :].transpose(0, 1)
        return torch.cat([observed, self.motion.decode(velocities, observed)], dim=1)


Codec = PaddedDct | Conditioned


@dataclass(frozen=True)
class CodedSettings:
    # Use the `Conditioned` basis, start adjacencies near the identity and the output at zero. The
    # layers are the published ones either way, but this needs far fewer steps.
    conditioned: bool = True


def codec_for(layout: Layout, settings: CodedSettings, published: type[Codec] = PaddedDct) -> Codec:
    return Conditioned(layout) if settings.conditioned else published(layout)


class CodedNetwork(Network):
    def __init__(
        self, layout: Layout, settings: CodedSettings, published: type[Codec] = PaddedDct
    ) -> None:
        super().__init__(layout, settings)
        self.codec = codec_for(layout, settings, published)

    def correction(self, observed: Tensor) -> Tensor:
        raise NotImplementedError

    def calibrate(self, sample: Batch) -> None:
        self.codec.calibrate(sample)

    def window(self, observed: Tensor) -> Tensor:
        return self.codec.decode(self.correction(observed), observed)

    def forward(self, observed: Tensor) -> Tensor:
        return self.window(observed)[:, self.layout.observed :]

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        return {"total": position_loss(self.window(batch.observed), batch)}


def position_loss(window: Tensor, batch: Batch) -> Tensor:
    """Mean joint distance over the observed and the future frames together."""
    weights = functional.pad(batch.known, (batch.observed.shape[1], 0), value=1)
    return mean_distance(window, torch.cat([batch.observed, batch.future], dim=1), weights)
