"""Traj-GCN: Mao, Liu, Salzmann and Li, "Learning Trajectory Dependencies", ICCV 2019."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor, nn

from fmsam.models.baselines.blocks import GraphStack
from fmsam.models.baselines.coded import CodedNetwork, CodedSettings
from fmsam.models.baselines.recipes import QUICK, TRAJ_GCN
from fmsam.models.codecs import window_length
from fmsam.models.network import Layout, Preset


@dataclass(frozen=True)
class TrajGcnSettings(CodedSettings):
    width: int = 256
    blocks: int = 12
    dropout: float = 0.3


class TrajGcn(CodedNetwork):
    title = "Traj-GCN"
    Settings = TrajGcnSettings
    presets: ClassVar = {
        "default": Preset(QUICK),
        "paper": Preset(TRAJ_GCN, {"conditioned": False, "dropout": 0.5}),
    }

    def __init__(self, layout: Layout, settings: TrajGcnSettings) -> None:
        super().__init__(layout, settings)
        nodes, length = 3 * layout.joints, window_length(layout)
        stack = GraphStack(settings.dropout, settings.conditioned)
        self.layers = nn.Sequential(
            stack.layer(nodes, length, settings.width),
            *stack.blocks(nodes, settings.width, settings.blocks),
            stack.output(nodes, settings.width, length),
        )

    def correction(self, observed: Tensor) -> Tensor:
        return self.layers(self.codec.encode(observed))
