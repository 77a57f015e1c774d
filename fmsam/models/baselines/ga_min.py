"""Our reading of GA-MIN (Zhong and Cao, Pattern Recognition 2023), which has no public code.

Each block splits joint features into four bands of a learned graph's spectrum, lets joints attend
to each other within each band, and then mixes the bands as the parts of a multivector.
"""

from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.errors import FmsamError
from fmsam.models.baselines.blocks import BatchFirstGraphConv
from fmsam.models.baselines.coded import CodedNetwork, CodedSettings
from fmsam.models.baselines.parts import bone_adjacency
from fmsam.models.baselines.recipes import UNPUBLISHED
from fmsam.models.codecs import window_length
from fmsam.models.layers import Dropout, full_precision, zeroed
from fmsam.models.network import Layout

BANDS = 4  # one for each blade of the plane's algebra: 1, e1, e2 and e12


@dataclass(frozen=True)
class GaMinSettings(CodedSettings):
    width: int = 128
    blocks: int = 5
    dropout: float = 0.2

    def __post_init__(self) -> None:
        if self.width % BANDS:
            raise FmsamError(f"ga-min's width must be a multiple of its {BANDS} bands")


def cayley_table() -> Tensor:
    """`table[a, b, c]` is the share of blade c in the geometric product of blades a and b.

    A blade's bits name its vectors. Those in both factors square to 1, and moving an e1 of the
    right factor past an e2 of the left flips the sign.
    """
    table = torch.zeros(BANDS, BANDS, BANDS)
    for left, right in product(range(BANDS), repeat=2):
        table[left, right, left ^ right] = -1 if left & 2 and right & 1 else 1
    return table


def spectrum_filters(adjacency: Tensor) -> Tensor:
    """Diffusion wavelets (..., bands, joints, joints), lowest band first. They sum to I."""
    identity = torch.eye(adjacency.shape[-1], device=adjacency.device)
    with full_precision(adjacency):
        # Rows whose sizes sum to 1 keep the spectrum within -1..1, whatever is learned.
        once = (identity + functional.normalize(adjacency, p=1, dim=-1)) / 2
        twice = once @ once
        four_times = twice @ twice
    return torch.stack([four_times, twice - four_times, once - twice, identity - once], dim=-3)


class GeometricLinear(nn.Module):
    """Each output multivector is a sum of geometric products of the inputs with learned ones."""

    table: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(BANDS, channels, channels) / (BANDS * channels))
        self.register_buffer("table", cayley_table(), persistent=False)

    def forward(self, multivectors: Tensor) -> Tensor:
        """Both sides are (..., blades x channels)."""
        matrix = torch.einsum("abc,bio->aico", self.table, self.weight)
        return multivectors @ matrix.flatten(2).flatten(0, 1)


class InteractionBlock(nn.Module):
    def __init__(self, joints: int, settings: GaMinSettings) -> None:
        super().__init__()
        width = settings.width
        self.to_bands = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.to_attention = nn.Linear(width // BANDS, 3 * width // BANDS)
        self.global_interaction = GeometricLinear(width // BANDS)
        self.graph = nn.Sequential(
            nn.LayerNorm(width),
            BatchFirstGraphConv(joints, width, 2 * width, near_identity=True),
            nn.GELU(),
            Dropout(settings.dropout),
            nn.Linear(2 * width, width),
        )
        self.dropout = Dropout(settings.dropout)

    def forward(self, features: Tensor, filters: Tensor) -> Tensor:
        signals = self.to_bands(features).unflatten(2, (BANDS, -1)).transpose(1, 2)
        bands = torch.einsum("kij,bkjc->bkic", filters, signals)
        attended = functional.scaled_dot_product_attention(*self.to_attention(bands).chunk(3, -1))
        multivectors = (bands + attended).transpose(1, 2).flatten(2)
        features = features + self.dropout(self.global_interaction(multivectors))
        return features + self.graph(features)


class GaMin(CodedNetwork):
    title = "GA-MIN-style"
    Settings = GaMinSettings
    presets: ClassVar = UNPUBLISHED

    def __init__(self, layout: Layout, settings: GaMinSettings) -> None:
        super().__init__(layout, settings)
        joints, width, length = layout.joints, settings.width, 3 * window_length(layout)
        self.embed = nn.Linear(length, width)
        self.identities = nn.Parameter(torch.randn(joints, width) / 2)
        self.adjacencies = nn.Parameter(bone_adjacency(layout).repeat(settings.blocks, 1, 1))
        self.blocks = nn.ModuleList(
            InteractionBlock(joints, settings) for _ in range(settings.blocks)
        )
        self.output = zeroed(nn.Linear(width, length))

    def correction(self, observed: Tensor) -> Tensor:
        coefficients = self.codec.encode(observed)
        features = self.embed(coefficients.unflatten(1, (-1, 3)).flatten(2)) + self.identities
        for block, filters in zip(self.blocks, spectrum_filters(self.adjacencies), strict=True):
            features = block(features, filters)
        return self.output(features).view(coefficients.shape)
