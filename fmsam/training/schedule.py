"""The learning rate over a run."""

import math

from fmsam.models.network import Recipe

_WARM_UP = 0.04  # of the run


def learning_rate(recipe: Recipe, progress: float) -> float:
    """`progress` runs from 0 to 1, by steps or by the clock, so any time limit sees it all."""
    if recipe.decay is not None:
        factor, every = recipe.decay
        return recipe.learning_rate * factor ** (progress * recipe.epochs // every)
    warm_up = min(1.0, 0.01 + progress / _WARM_UP)
    return recipe.learning_rate * warm_up * (1 + math.cos(math.pi * min(progress, 1))) / 2
