"""Confidence intervals for the difference between two models on the same windows.

Neighbouring windows share most of their frames, so their errors are far from independent, and a
textbook interval would be several times too narrow. The variance here is Newey and West's: it
counts the covariance of windows in one recording, fading to nothing over three windows' length.
"""

from dataclasses import dataclass

import numpy as np

from fmsam.evaluation.results import Results, known_mean

CONFIDENCE = 0.95
_REACH = 3  # in windows' lengths


@dataclass(frozen=True)
class Interval:
    """The bounds are NaN if there is too little data to judge the spread."""

    value: float
    low: float
    high: float


def paired_differences(results: Results, model: int, base: int = 0) -> list[Interval]:
    """The model's error minus the base's: at each horizon, and last for their mean."""
    differences = results.scores[model].window_errors - results.scores[base].window_errors
    columns = np.hsplit(differences, differences.shape[1])
    return [_interval(results, values) for values in (*columns, differences)]


def _interval(results: Results, differences: np.ndarray) -> Interval:
    from scipy.special import stdtrit

    value = float(known_mean(results.balanced(differences)))
    variances, freedoms = np.array(_action_variances(results, differences)).reshape(-1, 2).T
    if not freedoms.any():
        return Interval(value, np.nan, np.nan)
    # An action with a single window says nothing of its spread: take it to be like the others'.
    judged = freedoms > 0
    variance = variances[judged].mean() * len(variances)
    if variance == 0:
        return Interval(value, value, value)
    freedom = variances[judged].sum() ** 2 / (variances[judged] ** 2 / freedoms[judged]).sum()
    margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance))
    return Interval(value, value - margin, value + margin)


def _action_variances(results: Results, differences: np.ndarray) -> list[tuple[float, float]]:
    """Each action's part of the mean's variance, and its degrees of freedom."""
    reach = round(_REACH * results.protocol.span * results.protocol.fps)
    groups = list(results.action_windows.values())
    counts = np.stack([np.isfinite(differences[windows]).sum(axis=0) for windows in groups])
    actions = (counts > 0).sum(axis=0)
    shares = 1 / np.maximum(counts * actions * np.count_nonzero(actions), 1)
    parts = []
    for windows, share in zip(groups, shares, strict=True):
        values = differences[windows]
        scored = np.isfinite(values).any(axis=1)
        if not scored.any():
            continue
        influence = np.nan_to_num(values - known_mean(values))[scored] @ share
        ticks = _ticks(results, windows[scored], reach)
        # Taking out the action's own mean hides this share of the variance.
        hidden = _covariance_sum(np.full(len(ticks), 1 / len(ticks)), ticks, reach)
        if hidden > 1 - 1e-9:
            parts.append((0.0, 0.0))
        else:
            variance = _covariance_sum(influence, ticks, reach) / (1 - hidden)
            parts.append((variance, max(1 / hidden - 1, 1.0)))
    return parts


def _ticks(results: Results, windows: np.ndarray, reach: int) -> np.ndarray:
    """Windows on one clock of task frames, with no two recordings within reach of each other."""
    frames = np.rint(results.origin_times[windows] * results.protocol.fps).astype(int)
    _, owners = np.unique(results.window_recordings[windows], return_inverse=True)
    ends = np.zeros(owners.max() + 1, int)
    np.maximum.at(ends, owners, frames + reach)
    return frames + (ends.cumsum() - ends)[owners]


def _covariance_sum(values: np.ndarray, ticks: np.ndarray, reach: int) -> float:
    """The sum over pairs of values[i] * values[j] * max(0, 1 - |ticks[i] - ticks[j]| / reach)."""
    moving_sums = np.convolve(np.bincount(ticks, values), np.ones(reach))
    return float(moving_sums @ moving_sums) / reach
