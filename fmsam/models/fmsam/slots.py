"""A bank of outcome slots."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

_FADING = 0.4


@dataclass(frozen=True)
class Slots:
    """A slot may hold several entries in a row, such as a window and its mirror image."""

    head_keys: Tensor  # (heads, entries, size)
    part_keys: Tensor  # (parts, entries, size)
    outcomes: Tensor  # (entries, joints in order of part, 3 * coefficients)
    strengths: Tensor  # (entries,), or (batch, entries) where windows may not all see every slot
    per_slot: int = 1

    @property
    def count(self) -> int:
        return len(self.outcomes) // self.per_slot

    @classmethod
    def joined(cls, several: list["Slots"]) -> "Slots":
        return cls(
            torch.cat([slots.head_keys for slots in several], dim=1),
            torch.cat([slots.part_keys for slots in several], dim=1),
            torch.cat([slots.outcomes for slots in several]),
            torch.cat([slots.strengths for slots in several]),
            several[0].per_slot,
        )

    def paired_with(self, other: "Slots") -> "Slots":
        """Slots that each hold an entry of this bank and one of the other."""
        return Slots(
            torch.stack([self.head_keys, other.head_keys], dim=2).flatten(1, 2),
            torch.stack([self.part_keys, other.part_keys], dim=2).flatten(1, 2),
            torch.stack([self.outcomes, other.outcomes], dim=1).flatten(0, 1),
            torch.stack([self.strengths, other.strengths], dim=1).flatten(),
            per_slot=2,
        )

    def masked(self, factors: Tensor) -> "Slots":
        """With each slot's strength multiplied by its factor."""
        by_entry = factors.repeat_interleave(self.per_slot, dim=-1)
        return replace(self, strengths=self.strengths * by_entry)

    def faded(self, later_writes: Tensor, horizon: int) -> "Slots":
        """Weaker with each slot that was written since: recent habits count most."""
        return self.masked(((later_writes.clamp(min=0) + horizon) / (4 * horizon)) ** -_FADING)

    def latest(self, count: int) -> "Slots":
        kept = slice(-count * self.per_slot, None)
        keys = (self.head_keys[:, kept], self.part_keys[:, kept])
        return Slots(*keys, self.outcomes[kept], self.strengths[kept], self.per_slot)

    def by_slot(self, by_entry: Tensor) -> Tensor:
        """Sum each slot's entries along the last axis."""
        return by_entry.unflatten(-1, (-1, self.per_slot)).sum(-1)
