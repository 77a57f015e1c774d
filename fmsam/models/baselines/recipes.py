"""Training recipes that several baselines share."""

from dataclasses import replace

from fmsam.models.network import Preset, Recipe

QUICK = Recipe(batch_size=32, epochs=30, learning_rate=2e-3, weight_decay=0.05)

# What the published recipes have in common: Adam in float32, on the windows as they are.
AS_PUBLISHED = Recipe(
    optimiser="adam", clip_norm=None, mixed_precision=False, balance_actions=False, augment=False
)

# The authors clip at 1, with a loss in millimetres. Ours is in metres.
TRAJ_GCN = replace(
    AS_PUBLISHED, batch_size=16, epochs=50, learning_rate=5e-4, decay=(0.96, 2), clip_norm=1e-3
)

# For methods whose recipe is not public, `paper` borrows Traj-GCN's, as most of the field does.
UNPUBLISHED = {"default": Preset(QUICK), "paper": Preset(TRAJ_GCN)}

# Recipes that count steps become epochs by the size of Human3.6M, for which they were tuned.
H36M_WINDOWS = 180_000
