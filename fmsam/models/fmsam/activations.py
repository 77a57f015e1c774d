"""What one pass through FMS-AM leaves behind."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Pass:
    """One pass through the network, short of the outcome memory."""

    coefficients: Tensor  # (coordinates, batch, outputs) of the finest scale's forecast
    decoded: list[Tensor]  # each scale's features
    bottleneck: Tensor  # the paper's z: (nodes, batch, F)
    masks: Tensor  # (factors, nodes, batch, F)
    dynamic_masks: Tensor
    reads: Tensor  # (heads, nodes, batch, F), from the pattern memory
    read_weights: Tensor  # (heads, nodes, batch, pattern slots)
    mirrored: "Pass | None" = None  # the same for the windows' mirror images

    def factor(self, which: int) -> Tensor:
        return (self.bottleneck * self.masks[which]).transpose(0, 1).flatten(1)

    def pattern_reads(self) -> Tensor:
        return self.read_weights.mean(1).transpose(0, 1)

    def halved(self) -> "Pass":
        """The pass of a batch's first half, given that its second half is the mirror image."""
        count = self.bottleneck.shape[1] // 2
        return self._rows(slice(count), mirrored=self._rows(slice(count, None), mirrored=None))

    def _rows(self, rows: slice, mirrored: "Pass | None") -> "Pass":
        tensors = {name: t[..., rows, :] for name, t in vars(self).items() if isinstance(t, Tensor)}
        return Pass(
            decoded=[scale[:, rows] for scale in self.decoded], mirrored=mirrored, **tensors
        )
