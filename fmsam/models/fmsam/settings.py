"""FMS-AM's settings: those of the general network, the benchmark network and the paper's."""

from dataclasses import dataclass
from typing import Literal

from fmsam.errors import FmsamError
from fmsam.models.network import Preset, Recipe

MaskKind = Literal["dynamic", "fixed", "predicted", "none"]

_MAY_BE_ZERO = ("weight", "slots", "blocks", "dropout", "decay", "steepness", "blend", "power")


class _Checked:
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, bool | str):
                continue
            optional = name.endswith(_MAY_BE_ZERO)
            if not (value > 0 or (optional and value == 0)):
                raise FmsamError(f"{name} must be {'0 or more' if optional else 'more than 0'}")


@dataclass(frozen=True)
class GeneralSettings(_Checked):
    features: int = 32  # of a joint in the graph stream; coarser scales have more
    flat_width: int = 256  # of the stream that sees the whole body at once
    flat_blocks: int = 3  # before the memory is read, and again after
    dropout: float = 0.0
    mirror_average: bool = True  # average each forecast with that of the mirrored window

    factor_features: int = 96  # the paper's F
    masks: MaskKind = "dynamic"
    mask_temperature: float = 0.5

    pattern_slots: int = 256  # trained slots, shared out among the actions
    online_slots: int = 1024  # the recording's latest windows; 0 trains a network without them
    outcome_slots: int = 4096  # the most windows of earlier takes
    head_key: int = 12  # few, so that a factor has no room for what belongs to the other
    part_key: int = 32

    hypotheses: int = 24  # distinct futures, from which samples are drawn
    # New people are less predictable than those that were trained on. These act in forecasts only.
    spread: float = 1.3  # of the samples about the forecast
    sample_blend: float = 0.15  # of a random mix of all hypotheses in each sample
    radius_scale: float = 1.15  # at one second
    radius_steepness: float = 0.06  # That scale goes with the horizon to this power,
    radius_growth: float = 0.4  # and with the recording's surprise to this.
    # A forecast has far more slots to choose from than a training window, so it can be choosier.
    # Logits, in forecasts only: for the log of the sharpness, for earlier takes, against no recall.
    sharpening: float = 0.5
    take_bonus: float = 1.0
    recall_bonus: float = 1.0

    # The loss. The pose term is a weighted mean distance, in metres.
    horizon_decay: float = 0.3  # Frame t weighs t to the minus this,
    speed_decay: float = 0.25  # and a window its speed to the minus this.
    draft_weight: float = 0.2
    radius_weight: float = 0.3
    subject_weight: float = 0.02
    task_weight: float = 0.002
    diversity_weight: float = 0.002
    consolidation_weight: float = 0.002


GENERAL_PRESETS = {
    "default": Preset(
        Recipe(
            batch_size=1008,
            epochs=20,
            optimiser="soap",
            learning_rate=2e-3,
            weight_decay=0.1,
            balance_actions=False,
            subject_power=0.6,
            stretch=48,
        )
    )
}


@dataclass(frozen=True)
class FmsAmSettings(_Checked):
    # The multi-scale graph stream
    features: int = 96  # the paper's F
    blocks: int = 1  # per scale, on the way down and again on the way up
    dropout: float = 0.25
    coefficients: int = 20  # of the future velocities
    speed_power: float = 0.6  # Motion goes in and comes out divided by the body's speed to this.

    # A residual MLP over the whole body, beside the graph stream; 0 blocks for none
    flat_blocks: int = 4
    flat_width: int = 288
    flat_dropout: float = 0.5
    mirror_average: bool = True  # average each forecast with that of the mirrored window

    # Factors
    masks: MaskKind = "dynamic"
    mask_temperature: float = 1.0
    heads: Literal[1, 3] = 3

    # Memory
    pattern_slots: int = 32  # the paper's slots, which hold features
    outcome_slots: int = 4096  # slots that hold what happened next
    online_slots: int = 1024
    head_key: int = 32
    part_key: int = 16
    outcome_coefficients: int = 5
    # Each read has an empty slot at the similarity `familiarity`, so a new motion recalls nothing.
    temperature: float = 0.035
    familiarity: float = 0.87
    online_temperature: float = 0.075
    online_familiarity: float = 0.85
    recall_share: float = 0.8  # of a recalled outcome, since some of it is chance

    # The loss
    pose_weight: float = 0.4
    diversity_weight: float = 0.15
    consolidation_weight: float = 0.15
    subject_weight: float = 0.15
    task_weight: float = 0.15
    coarse_weight: float = 0.1  # of each coarser scale's pose loss, beside the finest
    horizon_decay: float = 1.0  # Frame t weighs t to the minus this.
    consolidation_window: int = 15


@dataclass(frozen=True)
class PaperSettings(_Checked):
    features: int = 300  # F
    blocks: int = 3  # per scale, on the way down and again on the way up
    dropout: float = 0.1

    masks: MaskKind = "dynamic"
    mask_temperature: float = 0.25
    heads: Literal[1, 3] = 3
    pattern_slots: int = 128  # 0 for no memory

    pose_unit: float = 0.01  # metres; the pose loss counts in these
    pose_weight: float = 0.4
    diversity_weight: float = 0.15
    consolidation_weight: float = 0.15
    subject_weight: float = 0.15
    task_weight: float = 0.15
    coarse_weight: float = 1.0  # of each coarser scale's pose loss, beside the finest
    horizon_decay: float = 0.0  # Frame t weighs t to the minus this.
    consolidation_window: int = 15


PAPER_RECIPE = Recipe(
    batch_size=16,
    epochs=100,
    optimiser="adam",
    learning_rate=2e-4,
    decay=(0.98, 2),
    clip_norm=None,
    mixed_precision=False,
    balance_actions=False,
    augment=False,
)

PRESETS = {
    "default": Preset(
        Recipe(
            batch_size=192,
            epochs=30,
            learning_rate=6e-3,
            weight_decay=0.2,
            clip_norm=10.0,
            retiming=0.2,
            reversed_share=0.15,
        )
    ),
    # For a minute or less on a CPU: over four times as many steps, and no time to overfit.
    "short": Preset(
        Recipe(batch_size=64, epochs=30, learning_rate=8e-3, weight_decay=0.1, clip_norm=10.0),
        {
            "features": 24,
            "coefficients": 10,
            "dropout": 0.0,
            "flat_blocks": 2,
            "flat_width": 192,
            "flat_dropout": 0.1,
        },
    ),
    "paper": Preset(PAPER_RECIPE),  # for fine-tuning; a new model is the paper's network
}
