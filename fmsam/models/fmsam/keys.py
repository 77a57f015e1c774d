"""Keys: short unit vectors whose products say how alike two windows are."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Full whitening (0.5) lets noise vote; none lets one or two directions decide everything.
_WHITENING = 0.35


class KeyMaker(nn.Module):
    """For each of several views of a window, its leading principal components, partly whitened."""

    centre: Tensor
    projection: Tensor

    def __init__(self, views: int, features: int, size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(views, 1, features))
        self.register_buffer("projection", torch.zeros(views, features, min(size, features)))

    @property
    def shape(self) -> tuple[int, int]:
        return self.projection.shape[0], self.projection.shape[2]

    def fit(self, features: Tensor) -> None:
        self.centre.copy_(features.mean(1, keepdim=True))
        centred = features - self.centre
        variances, directions = torch.linalg.eigh((centred.mT @ centred).cpu().double())
        variances = variances / variances[:, -1:].clamp(min=1e-12) + 1e-4
        projection = directions * variances[:, None] ** -_WHITENING
        self.projection.copy_(projection[..., -self.shape[1] :])

    def forward(self, features: Tensor) -> Tensor:
        """(views, batch, features) to (views, batch, size)."""
        return functional.normalize((features - self.centre) @ self.projection, dim=-1)


def cluster(points: Tensor, count: int, rounds: int = 2) -> Tensor:
    """Each point's k-means cluster, by cosine similarity, starting from the first `count`."""
    members = torch.arange(len(points), device=points.device)
    centres = points[:count]
    for _ in range(rounds if len(points) > count else 0):
        unit = functional.normalize(centres, dim=-1)
        for some, nearest in zip(points.split(1024), members.split(1024), strict=True):
            torch.argmax(some @ unit.T, dim=1, out=nearest)
        centres = torch.zeros_like(centres).index_add_(0, members, points)
    return members
