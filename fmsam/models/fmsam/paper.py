"""FMS-AM as its paper describes it (arXiv 2305.11394). `docs/paper.md` argues each reading."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from fmsam.errors import FmsamError
from fmsam.models.fmsam.backbone import Decoder, Encoder
from fmsam.models.fmsam.factors import SUBJECT, TASK, Masks, action_loss, contrastive_loss
from fmsam.models.fmsam.patterns import WrittenSlots, merge
from fmsam.models.fmsam.published import PublishedCodec, PublishedLayers
from fmsam.models.fmsam.scales import Scales
from fmsam.models.fmsam.settings import PAPER_RECIPE, PaperSettings
from fmsam.models.layers import EntryNorm, pooling_matrices
from fmsam.models.memory import Bank, Encoding, Gates, MemoryNetwork, Prediction, Rows
from fmsam.models.network import Batch, Layout, Preset

_SUBJECT_EMBEDDING = 32
_READ_SHARPNESS = 10.0  # at the start; each head learns its own
# A slot takes the windows that score this many deviations above the mean for it, this abruptly.
_WRITE_THRESHOLD, _WRITE_SHARPNESS = 2.0, 4.0


class PaperMemory(WrittenSlots):
    """Slots of z's shape. Tensors here are (batch, nodes, F), after the heads if there are any."""

    def __init__(self, nodes: int, settings: PaperSettings) -> None:
        width, count, heads = settings.features, settings.pattern_slots, settings.heads
        super().__init__(count, nodes * width, settings.consolidation_window)
        self.slots.copy_(_sized(torch.randn_like(self.slots)))
        # What all windows have in common would otherwise fill every slot.
        self.standardise = EntryNorm(nodes * width)
        self.queries = nn.ModuleList(nn.Linear(width, width) for _ in range(heads))
        self.log_sharpness = nn.Parameter(torch.full((heads, 1, 1), math.log(_READ_SHARPNESS)))
        self.compose = nn.Linear((1 + heads) * width, width)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):  # A window starts by reading those that were like it.
                layer.weight.data += torch.eye(*layer.weight.shape)
        self.choose = nn.Sequential(
            nn.Linear(nodes * width, count, bias=False), nn.BatchNorm1d(count, affine=False)
        )

    def forward(self, z: Tensor, masks: Tensor, audible: Tensor | None) -> tuple[Tensor, Rows]:
        """The reads, and the weights to plot. `audible` (heads, slots) is 0 for a muted read."""
        z = self.standardise(z)
        weights = self.read_weights(self.slots, z, masks)
        if audible is not None:
            weights = weights * audible[:, None]
        shown = {"reads": weights.transpose(0, 1), "writes": self.write_weights(z)}
        return _reads(self.slots, weights, masks), shown

    def read_and_write(self, z: Tensor, masks: Tensor) -> tuple[Tensor, Rows]:
        """A training step's reads, and the stabilising losses.

        Half of the batch reads and writes, and then the other half. So the second half reads what
        the first wrote, and its pose loss trains the write layers.
        """
        z, slots, reads = self.standardise(z), self.slots.clone(), []
        chosen = self.write_weights(z)
        halves = zip(z.chunk(2), masks.chunk(2, dim=1), chosen.chunk(2), strict=True)
        for some, own_masks, own_choice in halves:
            reads.append(_reads(slots, self.read_weights(slots, some, own_masks), own_masks))
            slots = self.written(slots, some, reads[-1], own_choice)
        return torch.cat(reads, dim=1), {
            "diversity": overlap_loss(slots),
            "consolidation": self.commit(slots, chosen.sum(0) / chosen.sum()),
        }

    def read_weights(self, slots: Tensor, z: Tensor, masks: Tensor) -> Tensor:
        """(heads, batch, slots), by equations 7 to 11. A head's mask applies to the slots too."""
        queries = torch.stack(
            [ask(z * mask) for ask, mask in zip(self.queries, masks, strict=True)]
        )
        asked = functional.normalize((queries * masks).flatten(2), dim=-1)
        likeness = asked @ slots.T / math.sqrt(slots.shape[1])  # a cosine, as slots are `_sized`
        return (self.log_sharpness.exp() * likeness).softmax(dim=-1)

    def write_weights(self, z: Tensor) -> Tensor:
        """(batch, slots), by equation 17: a gate for each slot.

        Were it a softmax over the slots, the consolidation loss would be least with the same few
        slots always written, or with all of them written alike.
        """
        scores = self.choose(z.flatten(1)).float()
        return torch.sigmoid(_WRITE_SHARPNESS * (scores - _WRITE_THRESHOLD))

    def written(self, slots: Tensor, z: Tensor, reads: Tensor, weights: Tensor) -> Tensor:
        """The slots after the mean of some windows' writes, by equations 14 to 16."""
        contents = _sized(self.compose(torch.cat([z, *reads], dim=-1)).tanh().flatten(1).float())
        return _sized((1 - weights.mean(0)[:, None]) * slots + weights.T @ contents / len(weights))


def overlap_loss(slots: Tensor) -> Tensor:
    """Equation 18, squared: two opposite clumps of slots have a mean cosine of zero."""
    products, count = (slots @ slots.T).float(), len(slots)
    squared_lengths = products.diagonal()
    squared_cosines = products.square() / torch.outer(squared_lengths, squared_lengths)
    return (squared_cosines.sum() - count) / max(count * (count - 1), 1)


def _reads(slots: Tensor, weights: Tensor, masks: Tensor) -> Tensor:
    return (weights @ slots).view_as(masks) * masks


def _sized(rows: Tensor) -> Tensor:
    """With the size of z. A mean of unlike vectors is shorter than they are, and would fade."""
    lengths = torch.linalg.vector_norm(rows, dim=-1, keepdim=True).clamp(min=1e-6)
    return rows * (math.sqrt(rows.shape[-1]) / lengths)  # `rms_norm` trains far slower on a CPU.


@dataclass(frozen=True)
class Factored:
    observed: Tensor
    z: Tensor  # (batch, nodes, F)
    masks: Tensor  # (factors, batch, nodes, F)
    dynamic_masks: Tensor

    def factor(self, which: int) -> Tensor:
        return (self.z * self.masks[which]).flatten(1)

    def head_masks(self, heads: int) -> Tensor:
        """The first head sees everything, and the others the subject and the task factor."""
        return torch.cat([torch.ones_like(self.masks[:1]), self.masks[: heads - 1]])


class PaperFmsAm(MemoryNetwork):
    title = "FMS-AM"
    Settings = PaperSettings
    presets: ClassVar = dict.fromkeys(("default", "paper"), Preset(PAPER_RECIPE))

    settings: PaperSettings

    def __init__(self, layout: Layout, settings: PaperSettings) -> None:
        super().__init__(layout, settings)
        self.scales = Scales(layout, settings.coarse_weight, settings.horizon_decay)
        self.codecs = [PublishedCodec(each) for each in self.scales.layouts]
        self._registered_codecs = nn.ModuleList(self.codecs)
        poolings, width = pooling_matrices(layout), settings.features
        layers, nodes = PublishedLayers(width, settings.blocks, settings.dropout), len(poolings[-1])
        self.encoder = Encoder(poolings, self.codecs[0].inputs, layers)
        self.masks = Masks(width, settings.masks, settings.mask_temperature)
        self.subject_head = nn.Linear(nodes * width, _SUBJECT_EMBEDDING)
        self.action_head = nn.Linear(nodes * width, layout.actions)
        self.memory = PaperMemory(nodes, settings) if settings.pattern_slots else None
        self.decoder = Decoder(poolings, self.codecs[0].outputs, layers)

    def calibrate(self, sample: Batch) -> None:
        for codec, observed in zip(self.codecs, self.scales(sample.observed), strict=True):
            codec.calibrate(replace(sample, observed=observed))

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        inside = self._factored(batch.observed)
        z = inside.z
        terms: Rows = {}
        if self.memory is not None:
            reads, terms = self.memory.read_and_write(z, inside.head_masks(self.settings.heads))
            z = merge(z, reads)
        forecasts = self._forecasts(z, self.scales(batch.observed))
        terms |= {
            "pose": self.scales.error(forecasts, batch) / self.settings.pose_unit,
            "subject": contrastive_loss(self.subject_head(inside.factor(SUBJECT)), batch.subject),
            "task": action_loss(self.action_head(inside.factor(TASK)), batch.action),
        }
        weighted = [getattr(self.settings, f"{name}_weight") * terms[name] for name in terms]
        return {"total": torch.stack(weighted).sum(), **terms}

    def encode(self, observed: Tensor, gates: Gates | None = None) -> Encoding:
        return Encoding({}, self._factored(observed))

    def read(
        self,
        encoding: Encoding,
        bank: Bank | None = None,
        gates: Gates | None = None,
        inspect: bool = False,
        noise: Tensor | None = None,
    ) -> Prediction:
        inside, heads = encoding.features, self.settings.heads
        z, shown = inside.z, {}
        if self.memory is not None:
            audible = None if gates is None else gates.heads[:heads, None] * gates.slots
            reads, shown = self.memory(z, inside.head_masks(heads), audible)
            z = merge(z, reads)
        [future] = self._forecasts(z, (inside.observed,))
        if not inspect:
            return Prediction(future)
        shown |= {
            "masks": inside.masks.mean(2).transpose(0, 1),
            "dynamic_masks": inside.dynamic_masks.mean(2).transpose(0, 1),
            "actions": self.action_head(inside.factor(TASK)).softmax(-1),
        }
        return Prediction(future, internals=shown)

    def _factored(self, observed: Tensor) -> Factored:
        z = self.encoder(self.codecs[0].encode(observed))[-1].transpose(0, 1)
        # Masks and reads need features of a steady size, which a residual stream lacks.
        z = functional.layer_norm(z, z.shape[-1:])
        return Factored(observed, z, *self.masks(z))

    def _forecasts(self, z: Tensor, observed: tuple[Tensor, ...]) -> list[Tensor]:
        """One for each scale that is given, finest first."""
        decoded = self.decoder(z.transpose(0, 1))
        return [
            self.codecs[scale].decode(self.decoder.heads[scale](decoded[scale]), poses)
            for scale, poses in enumerate(observed)
        ]

    # What the viewer asks. Only training writes to the slots.

    @property
    def trained_slots(self) -> int:
        return self.settings.pattern_slots

    @property
    def online_slots(self) -> int:
        return 0

    @property
    def fixed_masks(self) -> Tensor:
        return self.masks.fixed

    def write(self, kept: Rows, future: Tensor) -> Rows:
        raise FmsamError("this model has no online slots")

    def factors(self, encoding: Encoding) -> list[Tensor]:
        return [encoding.features.factor(which) for which in range(3)]

    def slot_keys(self) -> Tensor:
        assert self.memory is not None
        return functional.normalize(self.memory.slots, dim=-1)

    def slot_motion(self, slot: int) -> Tensor | None:
        raise FmsamError("this model's slots hold features, not motion")
