"""What the training loop and the forecaster expect of a network."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

STRETCH_STRIDE = 6  # frames between the origins of a stretch


@dataclass(frozen=True)
class Layout:
    """The shape of a task, which is all that a network knows of it."""

    observed: int  # frames in
    horizon: int  # frames out
    fps: float
    parents: tuple[int, ...]  # -1 for a joint whose parent is not predicted
    # Three coarser scales. Each joint of one is the mean of these joints of the scale before.
    scale_groups: tuple[tuple[tuple[int, ...], ...], ...]
    mirror: tuple[int, ...] | None = None  # each joint's opposite, when X is negated
    pelvis: tuple[int, ...] = ()  # joints whose mean travels through the room; none if pinned
    actions: int = 1

    @property
    def joints(self) -> int:
        return len(self.parents)


@dataclass(frozen=True)
class Batch:
    """Training windows, in the task's frame of reference (about metres).

    A joint that a window lacks is zero throughout.
    """

    observed: Tensor  # (batch, observed, joints, 3)
    future: Tensor  # (batch, horizon, joints, 3); finite even where it is not known
    known: Tensor  # (batch, horizon): 1 where the future was recorded, else 0
    action: Tensor  # (batch,) class numbers; -1 without a label
    subject: Tensor  # (batch,) likewise
    beyond: Tensor  # (batch, Network.frames_beyond, joints, 3): poses after the horizon
    # (batch,): 1 where frames were interpolated, which lets the last observed ones see ahead
    interpolated: Tensor | None = None
    # (stretches, windows, windows), if windows come in stretches: each one's `Bank.ages`
    ages: Tensor | None = None


@dataclass(frozen=True)
class Recipe:
    """How a network is trained."""

    batch_size: int = 64
    epochs: float = 50  # An epoch is as many windows as the clips hold at the task's rate.
    optimiser: Literal["adamw", "adam", "sgd", "soap"] = "adamw"
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    # None: warm-up, then cosine decay. Else the rate is multiplied by decay[0] every decay[1]
    # epochs.
    decay: tuple[float, float] | None = None
    clip_norm: float | None = 1.0
    mixed_precision: bool = True  # bfloat16 products, where the device has them
    balance_actions: bool = True  # draw actions by the square root of their size
    augment: bool = True  # windows at any phase, mirrored, and varied as the task sees fit
    # Besides that, half of the windows are up to exp(this) times faster or slower,
    retiming: float = 0.0
    reversed_share: float = 0.0  # and this share runs backwards.
    subject_power: float = 1.0  # draw each subject by their length to this power
    stretch: int = 1  # windows that are drawn in a row, so that later ones can recall earlier ones


@dataclass(frozen=True)
class Preset:
    recipe: Recipe = Recipe()
    settings: dict[str, Any] = field(default_factory=dict)  # changes to the default settings


@dataclass(frozen=True)
class NoSettings:
    pass


class Network(nn.Module):
    """Maps observed poses (batch, observed, joints, 3) to future ones (batch, horizon, joints, 3).

    A training step is captured as a CUDA graph and run under autocast. So `losses` must keep its
    shapes fixed, hold its constants in buffers, never read a tensor's value in Python, and add
    offsets to positions in float32.
    """

    title: ClassVar[str]  # what users see
    Settings: ClassVar[type] = NoSettings  # a dataclass of JSON values, saved in the checkpoint
    presets: ClassVar[dict[str, Preset]] = {"default": Preset()}
    frames_beyond: ClassVar[int] = 0  # poses after the horizon that training needs
    windows_to_memorise: ClassVar[int] = 0  # the most that `memorise` is shown
    capturable: ClassVar[bool] = True  # False if `losses` cannot keep the rules above

    def __init__(self, layout: Layout, settings: Any) -> None:
        super().__init__()
        self.layout = layout
        self.settings = settings

    def calibrate(self, sample: Batch) -> None:
        """Take statistics from a few thousand training windows, once, before the first step."""

    def memorise(self, batches: Iterable[Batch]) -> None:
        """Store what unvaried training windows teach, in evaluation mode, before a checkpoint."""

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Named scalar terms. The loop minimises "total" and logs all."""
        return {"total": mean_distance(self(batch.observed), batch.future, batch.known)}


def mean_distance(predicted: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Mean joint distance of (batch, frames, joints, 3) poses, weighted by (batch, frames)."""
    # On the CPU the norm is ten times slower unless its axis is the innermost.
    distances = torch.linalg.vector_norm((predicted.float() - true).contiguous(), dim=-1).mean(-1)
    return (distances * weights).sum() / weights.sum().clamp(min=1e-6)
