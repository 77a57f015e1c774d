"""A bank of outcome slots."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

_FADING = 0.4


@dataclass(frozen=True)
class Slots:
    head_keys: Tensor  # (heads, slots, size)
    part_keys: Tensor  # (parts, slots, size)
    outcomes: Tensor  # (slots, joints in order of part, 3 * coefficients)
    strengths: Tensor  # (slots,), or (batch, slots) where windows may not all see every slot

    @classmethod
    def joined(cls, several: list["Slots"]) -> "Slots":
        return cls(
            torch.cat([slots.head_keys for slots in several], dim=1),
            torch.cat([slots.part_keys for slots in several], dim=1),
            torch.cat([slots.outcomes for slots in several]),
            torch.cat([slots.strengths for slots in several]),
        )

    def masked(self, factors: Tensor) -> "Slots":
        return replace(self, strengths=self.strengths * factors)

    def faded(self, later_writes: Tensor, horizon: int) -> "Slots":
        """Weaker with each slot that was written since: recent habits count most."""
        return self.masked(((later_writes.clamp(min=0) + horizon) / (4 * horizon)) ** -_FADING)

    def latest(self, count: int) -> "Slots":
        keys = (self.head_keys[:, -count:], self.part_keys[:, -count:])
        return Slots(*keys, self.outcomes[-count:], self.strengths[-count:])
