"""The input and output coding of the `paper` preset."""

from torch import Tensor, nn

from fmsam.models.codecs import RangedDct
from fmsam.models.network import Batch, Layout


class PublishedCodec(nn.Module):
    """MSR-GCN's coding, with `MotionCodec`'s shapes."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.dct = RangedDct(layout)
        self.inputs = self.outputs = layout.observed + layout.horizon

    def calibrate(self, sample: Batch) -> None:
        self.dct.calibrate(sample)

    def encode(self, observed: Tensor) -> Tensor:
        return self.dct.encode(observed).transpose(0, 1)

    def decode(self, coefficients: Tensor, observed: Tensor) -> Tensor:
        return self.dct.decode(coefficients.transpose(0, 1), observed)[:, observed.shape[1] :]
