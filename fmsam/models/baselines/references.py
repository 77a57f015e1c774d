"""Forecasts that need no training."""

from torch import Tensor

from fmsam.models.network import Network


class ZeroVelocity(Network):
    title = "Zero velocity"

    def forward(self, observed: Tensor) -> Tensor:
        return observed[:, -1:].expand(-1, self.layout.horizon, -1, -1)
