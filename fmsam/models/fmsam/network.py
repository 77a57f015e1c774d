"""The benchmarks' FMS-AM: the paper's parts, a whole-body stream and slots that hold outcomes."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from typing import ClassVar

import torch
from torch import Tensor, nn

from fmsam.errors import FmsamError
from fmsam.models.codecs import MotionCodec, RelativeMotionCodec
from fmsam.models.fmsam.activations import Pass
from fmsam.models.fmsam.backbone import Decoder, Encoder, FlatStream, GatedLayers, Layers
from fmsam.models.fmsam.candidates import Candidates
from fmsam.models.fmsam.factors import SUBJECT, TASK, Masks, action_loss, contrastive_loss
from fmsam.models.fmsam.outcomes import OutcomeMemory
from fmsam.models.fmsam.patterns import PatternMemory, merge
from fmsam.models.fmsam.published import PublishedCodec
from fmsam.models.fmsam.scales import Scales
from fmsam.models.fmsam.settings import PRESETS, FmsAmSettings
from fmsam.models.fmsam.slots import Slots
from fmsam.models.layers import mix_nodes, pooling_matrices
from fmsam.models.memory import Bank, Encoding, Gates, MemoryNetwork, Prediction, Rows
from fmsam.models.mirror import Mirror
from fmsam.models.network import Batch, Layout

_SUBJECT_EMBEDDING = 32
_BATCHES_TO_FIT_KEYS = 24
_MIRROR_STRENGTH = 0.25


class FmsAm(MemoryNetwork):
    title = "FMS-AM"
    Settings = FmsAmSettings
    presets: ClassVar = PRESETS
    windows_to_memorise = 32768
    layer_kind: ClassVar[type[Layers]] = GatedLayers
    per_node = 3  # coordinates

    settings: FmsAmSettings

    def __init__(self, layout: Layout, settings: FmsAmSettings) -> None:
        super().__init__(layout, settings)
        poolings = [each[:: self.per_node, :: self.per_node] for each in pooling_matrices(layout)]
        self.scales = Scales(layout, settings.coarse_weight, settings.horizon_decay)
        self.codecs = [self._codec(each) for each in self.scales.layouts]
        self._registered_codecs = nn.ModuleList(self.codecs)
        inputs, outputs, width = self.codecs[0].inputs, self.codecs[0].outputs, settings.features
        coordinates, bottleneck = 3 * layout.joints, len(poolings[-1]) * width

        layers = self.layer_kind(width, settings.blocks, settings.dropout)
        self.encoder = Encoder(poolings, self.per_node * inputs, layers)
        self.decoder = Decoder(poolings, self.per_node * outputs, layers)
        self.flat = None
        if settings.flat_blocks:
            self.flat = FlatStream(
                coordinates * inputs, coordinates * outputs, bottleneck, settings
            )
            self.extrapolation = nn.Parameter(torch.zeros(coordinates, inputs, outputs))
            self.read_draft = nn.Linear(self.per_node * outputs, width)
        self.masks = Masks(width, settings.masks, settings.mask_temperature)
        self.subject_head = nn.Linear(bottleneck, _SUBJECT_EMBEDDING)
        self.action_head = nn.Linear(bottleneck, layout.actions)
        self.patterns = PatternMemory(settings) if settings.pattern_slots else None
        self.memory = (
            OutcomeMemory(layout, bottleneck, settings) if settings.outcome_slots else None
        )
        self.mirror = Mirror(layout.mirror) if layout.mirror and settings.mirror_average else None

    @property
    def trained_slots(self) -> int:
        """The slots that are shown and muted: those with outcomes, if there are any."""
        return self.settings.outcome_slots or self.settings.pattern_slots

    @property
    def online_slots(self) -> int:
        return self.settings.online_slots if self.memory else 0

    @property
    def fixed_masks(self) -> Tensor:
        return self.masks.fixed

    def slot_keys(self) -> Tensor:
        if self.memory is not None:
            return self.memory.slot_keys()
        assert self.patterns is not None
        return nn.functional.normalize(self.patterns.slots, dim=-1)

    def slot_motion(self, slot: int) -> Tensor | None:
        if self.memory is None:
            raise FmsamError("this model's slots hold features, not motion")
        return self.memory.remembered(slot) if self.memory.strengths[slot] > 0 else None

    def encode(self, observed: Tensor, gates: Gates | None = None) -> Encoding:
        audible = None
        if gates is not None and gates.off:
            audible = observed.new_zeros(self.settings.heads, self.settings.pattern_slots)
        elif gates is not None and self.memory is None:
            audible = gates.heads[: self.settings.heads, None] * gates.slots
        future, inside = self.analyse(observed, audible)
        kept = {"forecast": future}
        if self.memory is not None:
            passes = filter(None, (inside, inside.mirrored))
            keys = zip(*(self.memory.keys_of(self.views(each)) for each in passes), strict=True)
            kept["head_keys"], kept["part_keys"] = (torch.stack(k).movedim(2, 0) for k in keys)
        return Encoding(kept, inside)

    def write(self, kept: Rows, future: Tensor) -> Rows:
        """A slot holds its window's mirror image too: a left step says much about a right one."""
        assert self.memory is not None
        entries = [self.memory.outcome_of(future, kept["forecast"])]
        if self.mirror is not None:
            outcome, strength = self.memory.outcome_of(
                *map(self.mirror, (future, kept["forecast"]))
            )
            entries.append((outcome, _MIRROR_STRENGTH * strength))
        outcomes, strengths = (torch.stack(each, dim=1) for each in zip(*entries, strict=True))
        slots = {name: kept[name] for name in ("head_keys", "part_keys")}
        slots |= {"outcomes": outcomes, "strengths": strengths, "strength": strengths[:, 0]}
        return {name: rows.nan_to_num(0, 0, 0) for name, rows in slots.items()}

    def read(
        self,
        encoding: Encoding,
        bank: Bank | None = None,
        gates: Gates | None = None,
        inspect: bool = False,
        noise: Tensor | None = None,
    ) -> Prediction:
        inside, future = encoding.features, encoding.kept["forecast"]
        internals = self._internals(inside) if inspect else {}
        if self.memory is not None and not (gates and gates.off):
            keys = [
                encoding.kept[name][:, 0].transpose(0, 1) for name in ("head_keys", "part_keys")
            ]
            trained, heads = self.memory.trained, future.new_ones(self.settings.heads)
            if gates is not None:
                trained, heads = trained.masked(gates.slots), gates.heads[: self.settings.heads]
            online = Slots.of(bank, self.layout.horizon) if bank else None
            correction, reads = self.memory.recall(keys, heads, trained, online)
            future = future + correction
            internals |= {"reads": reads()} if inspect else {}
        return Prediction(future, internals=internals)

    def _internals(self, inside: Pass) -> Rows:
        internals = {
            "masks": inside.masks.mean(1).transpose(0, 1),
            "dynamic_masks": inside.dynamic_masks.mean(1).transpose(0, 1),
            "actions": self.action_head(inside.factor(TASK)).softmax(-1),
        }
        if self.memory is None and self.patterns is not None:
            internals["reads"] = inside.pattern_reads()
            internals["writes"] = self.patterns.write_weights(inside.bottleneck, inside.reads).mean(
                0
            )
        return internals

    def factors(self, encoding: Encoding) -> list[Tensor]:
        return [encoding.features.factor(which) for which in range(3)]

    def analyse(self, observed: Tensor, audible: Tensor | None = None) -> tuple[Tensor, Pass]:
        """The forecast before any outcome is recalled. `audible` mutes pattern slots."""
        if self.mirror is None:
            inside = self._pass(observed, audible)
            return self.codecs[0].decode(inside.coefficients, observed), inside
        count, both = observed.shape[0], torch.cat([observed, self.mirror(observed)])
        inside = self._pass(both, audible)
        futures = self.codecs[0].decode(inside.coefficients, both)
        return (futures[:count] + self.mirror(futures[count:])) / 2, inside.halved()

    def views(self, inside: Pass) -> tuple[Tensor, Tensor]:
        """What the outcome memory compares: each head's factor, and each body part's features."""
        assert self.memory is not None
        heads = inside.bottleneck * self._head_masks(inside.masks)
        joints = inside.decoded[0].unflatten(0, (self.layout.joints, -1)).mean(1)
        joints = nn.functional.layer_norm(joints, joints.shape[-1:])
        return heads.transpose(1, 2).flatten(2), mix_nodes(self.memory.part_means, joints)

    def calibrate(self, sample: Batch) -> None:
        for codec, observed in zip(self.codecs, self.scales(sample.observed), strict=True):
            codec.calibrate(replace(sample, observed=observed))

    def memorise(self, batches: Iterable[Batch]) -> None:
        if self.memory is None:
            return
        seen = map(self._seen, batches)
        # Keys are fitted on the first batches, so that the rest need not keep their features.
        first = list(islice(seen, _BATCHES_TO_FIT_KEYS))
        if first:
            self.memory.fit_keys([views for views, *_ in first])
            candidates = (self.memory.candidates(*each) for each in chain(first, seen))
            self.memory.fill(Candidates.gathered(candidates, self.windows_to_memorise))

    def _seen(self, batch: Batch) -> tuple[tuple[Tensor, Tensor], Tensor, Tensor, Tensor]:
        future, inside = self.analyse(batch.observed)
        return self.views(inside), batch.observed[:, -1:], batch.future, future

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        inside = self._pass(batch.observed)
        terms = {
            "pose": self._pose_loss(inside, batch),
            "subject": contrastive_loss(self.subject_head(inside.factor(SUBJECT)), batch.subject),
            "task": action_loss(self.action_head(inside.factor(TASK)), batch.action),
        }
        if self.patterns is not None:
            terms |= self.patterns.write(inside.bottleneck, inside.reads)
        weighted = [getattr(self.settings, f"{name}_weight") * terms[name] for name in terms]
        return {"total": torch.stack(weighted).sum(), **terms}

    def _pass(self, observed: Tensor, audible: Tensor | None = None) -> Pass:
        coordinates = self.codecs[0].encode(observed)
        *skips, bottleneck = self.encoder(self._as_nodes(coordinates))
        draft: Tensor | float = 0.0
        if self.flat is not None:
            flat_draft, summary = self.flat(coordinates.transpose(0, 1).flatten(1))
            draft = coordinates @ self.extrapolation + _spread(flat_draft, len(coordinates))
            bottleneck = bottleneck + _spread(summary, len(bottleneck))
            skips[0] = skips[0] + self.read_draft(self._as_nodes(draft))
        # Masks and queries need features of a steady size, which a residual stream lacks.
        bottleneck = nn.functional.layer_norm(bottleneck, bottleneck.shape[-1:])
        masks, dynamic = self.masks(bottleneck)
        if self.patterns is None:
            reads = weights = bottleneck.new_zeros(0, *bottleneck.shape)
        else:
            reads, weights = self.patterns.read(bottleneck, self._head_masks(masks), audible)
        decoded = self._decoded(merge(bottleneck, reads), skips)
        coefficients = draft + self._coefficients(decoded, 0)
        return Pass(coefficients, decoded, bottleneck, masks, dynamic, reads, weights)

    def _pose_loss(self, inside: Pass, batch: Batch) -> Tensor:
        """In millimetres."""
        coarse = (self._coefficients(inside.decoded, scale) for scale in range(1, len(self.codecs)))
        parts = zip(
            self.codecs, (inside.coefficients, *coarse), self.scales(batch.observed), strict=True
        )
        forecasts = [codec.decode(output, observed) for codec, output, observed in parts]
        return 1000 * self.scales.error(forecasts, batch)

    def _codec(self, layout: Layout) -> MotionCodec | PublishedCodec:
        coefficients, power = self.settings.coefficients, self.settings.speed_power
        if power:
            return RelativeMotionCodec(layout, coefficients, power)
        return MotionCodec(layout, coefficients)

    def _decoded(self, bottleneck: Tensor, skips: list[Tensor]) -> list[Tensor]:
        return self.decoder(bottleneck, skips)

    def _head_masks(self, masks: Tensor) -> Tensor:
        """The first head sees everything, and the others the subject and the task factor."""
        return torch.cat([torch.ones_like(masks[:1]), masks[: self.settings.heads - 1]])

    def _as_nodes(self, coordinates: Tensor) -> Tensor:
        return coordinates.unflatten(0, (-1, self.per_node)).transpose(1, 2).flatten(2)

    def _coefficients(self, decoded: list[Tensor], scale: int) -> Tensor:
        nodes = self.decoder.heads[scale](decoded[scale])
        return nodes.unflatten(2, (self.per_node, -1)).transpose(1, 2).flatten(0, 1)


def _spread(flat: Tensor, nodes: int) -> Tensor:
    """(batch, nodes * features) to (nodes, batch, features)."""
    return flat.unflatten(1, (nodes, -1)).transpose(0, 1)
