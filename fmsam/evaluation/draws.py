"""Which windows of a benchmark's clips the published evaluations use.

A window is named by its first observed frame, at the task's rate. The numbers are those of the
LearnTrajDep, MSR-GCN and PGBIG evaluations, whose windows were cut to suit 50 observed frames.
"""

from collections.abc import Sequence

import numpy as np

from fmsam.errors import FmsamError
from fmsam.evaluation.protocol import Protocol

_SEED = 1234567890
_WINDOW = 35
_LEAD_IN = 40  # from a drawn frame to the first of the ten observed ones
_DRAW_RANGE = {"cmu": (0, 75), "h36m": (16, 150)}  # frames kept clear at a take's start and end
_TAKES_PER_DRAW = {"cmu": 1, "h36m": 2}


def is_drawn(protocol: Protocol) -> bool:
    return protocol.windows.isdigit()


def takes_per_draw(protocol: Protocol) -> int:
    """How many takes of an action share one run of random numbers."""
    return _TAKES_PER_DRAW[protocol.task] if is_drawn(protocol) else 1


def window_starts(protocol: Protocol, lengths: Sequence[int]) -> list[np.ndarray]:
    """The starts in each of `takes_per_draw` takes of these lengths. Drawn ones may repeat."""
    if not is_drawn(protocol):
        shortened = protocol.windows == "all-msr-gcn" and protocol.task == "h36m"
        return [np.arange(length - (100 if shortened else _WINDOW - 1)) for length in lengths]
    first, margin = _DRAW_RANGE[protocol.task]
    if len(lengths) != takes_per_draw(protocol):
        raise FmsamError("the customary draws need both takes of each action")
    if min(lengths) - margin <= first:
        raise FmsamError(f"the customary draws need over {first + margin} model frames")
    # Only the legacy generator, called once for each window, gives the published sequence.
    generator = np.random.RandomState(_SEED)
    rounds = [
        [generator.randint(first, length - margin) for length in lengths]
        for _ in range(int(protocol.windows) // len(lengths))
    ]
    return list(np.array(rounds).T + _LEAD_IN)
