"""A skeleton as a graph, and as body parts."""

from collections.abc import Callable
from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn

from fmsam.models.layers import pooling_matrices
from fmsam.models.network import Layout

# The sizes of the published ten and five parts, as runs of a benchmark's 22 or 25 joints.
_PUBLISHED_RUNS = {
    22: ((2, 2, 2, 2, 2, 2, 2, 3, 2, 3), (4, 4, 4, 5, 5)),
    25: ((2, 2, 2, 2, 2, 3, 3, 3, 3, 3), (4, 4, 5, 6, 6)),
}


def bone_adjacency(layout: Layout) -> Tensor:
    """(joints, joints): 1 where a bone links two joints."""
    links = torch.zeros(layout.joints, layout.joints)
    for joint, parent in enumerate(layout.parents):
        if parent >= 0:
            links[joint, parent] = links[parent, joint] = 1
    return links


def body_parts(layout: Layout) -> list[list[list[int]]]:
    """Two ways to divide the joints, fine then coarse. Each joint is in exactly one part."""
    if layout.joints in _PUBLISHED_RUNS and not layout.pelvis:
        return [
            [list(range(*run)) for run in pairwise(accumulate(sizes, initial=0))]
            for sizes in _PUBLISHED_RUNS[layout.joints]
        ]
    _, fine, _, coarse = (pooling[::3, ::3].argmax(0) for pooling in pooling_matrices(layout))
    return [
        [(owners == part).nonzero().flatten().tolist() for part in owners.unique()]
        for owners in (fine, coarse)
    ]


class Exchange(nn.Module):
    """Neighbouring scales of (batch, nodes, ...) features add to each other by attention.

    `embedding(scale)` builds a module that gives that scale's nodes a vector each. `gains` weighs
    what each scale receives.
    """

    ROUTES = ((0, 1), (1, 0), (1, 2), (2, 1))  # source, target

    def __init__(self, embedding: Callable[[int], nn.Module], gains: tuple[float, ...]) -> None:
        super().__init__()
        self.gains = gains
        self.keys = nn.ModuleList(embedding(source) for source, _ in self.ROUTES)
        self.queries = nn.ModuleList(embedding(target) for _, target in self.ROUTES)

    def forward(self, scales: list[Tensor]) -> list[Tensor]:
        mixed = list(scales)
        for (source, target), key, query in zip(self.ROUTES, self.keys, self.queries, strict=True):
            weights = (query(scales[target]) @ key(scales[source]).mT).softmax(-1)
            received = (weights @ scales[source].flatten(2)).view(scales[target].shape)
            mixed[target] = mixed[target] + self.gains[target] * received
        return mixed
