"""FMS-AM's forecast in two halves: what the network makes of windows, then what memory adds."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from fmsam.forecasting.forecast import HEADS, NOTHING_MUTED, Internals, Muting
from fmsam.models.fmsam.factors import TASK
from fmsam.models.fmsam.network import FmsAm
from fmsam.models.fmsam.outcomes import Reads
from fmsam.models.fmsam.slots import Slots

_MIRROR_STRENGTH = 0.25


@dataclass(frozen=True)
class Impression:
    """What the network makes of some windows, each in its own frame of reference."""

    future: Tensor
    keys: tuple[Tensor, ...]  # the heads' and the parts'; none without an outcome memory
    mirrored_keys: tuple[Tensor, ...]  # none unless the network also saw the mirror images
    shown: dict[str, Tensor]  # fields of `Internals`, windows first

    def rows(self, chosen: Tensor) -> "Impression":
        keys, mirrored = (
            tuple(key[:, chosen] for key in own) for own in (self.keys, self.mirrored_keys)
        )
        shown = {name: tensor[chosen] for name, tensor in self.shown.items()}
        return Impression(self.future[chosen], keys, mirrored, shown)


def impression_of(
    network: FmsAm,
    observed: Tensor,
    inspect: bool,
    muted: Muting = NOTHING_MUTED,
    off: bool = False,
) -> Impression:
    settings, heard = network.settings, None
    if off:
        heard = observed.new_zeros(settings.heads, settings.pattern_slots)
    elif network.memory is None and muted != NOTHING_MUTED:
        heads = _heard(muted.heads, settings.heads, observed)
        heard = heads[:, None] * _heard(muted.slots, settings.pattern_slots, observed)
    future, inside = network.analyse(observed, heard)
    keys, mirrored = (
        network.memory.keys_of(network.views(each)) if network.memory and each else ()
        for each in (inside, inside.mirrored)
    )
    shown = {}
    if inspect:
        shown["masks"] = inside.masks.mean(1).transpose(0, 1)
        shown["dynamic_masks"] = inside.dynamic_masks.mean(1).transpose(0, 1)
        shown["actions"] = network.action_head(inside.factor(TASK)).softmax(-1)
        if network.memory is None and network.patterns is not None:
            shown["reads"] = inside.pattern_reads()
            shown["writes"] = network.patterns.write_weights(inside.bottleneck, inside.reads).mean(
                0
            )
    return Impression(future, keys, mirrored, shown)


def slots_of(network: FmsAm, impression: Impression, true: Tensor) -> Slots:
    """One online slot for each window, given its true future. A gap in that leaves it blank."""
    slots = _written(network, impression.keys, true, impression.future)
    if network.mirror is None:
        return slots
    # A step with the left foot says much about the coming one with the right.
    poses = (network.mirror(true), network.mirror(impression.future))
    mirrored = _written(network, impression.mirrored_keys, *poses)
    return slots.paired_with(replace(mirrored, strengths=_MIRROR_STRENGTH * mirrored.strengths))


def _written(network: FmsAm, keys: tuple[Tensor, ...], true: Tensor, forecast: Tensor) -> Slots:
    assert network.memory is not None
    tensors = (*keys, *network.memory.outcome_of(true, forecast))
    head_keys, part_keys, outcomes, strengths = (tensor.nan_to_num(0, 0, 0) for tensor in tensors)
    return Slots(head_keys, part_keys, outcomes, strengths)


def recalled(
    network: FmsAm, impression: Impression, online: Slots | None, muted: Muting
) -> tuple[Tensor, Reads]:
    """The forecast with the trained slots, and with online ones if there are any."""
    assert network.memory is not None
    trained = network.memory.trained
    if muted.slots:
        heard = _heard(muted.slots, trained.count, trained.strengths)
        trained = trained.masked(heard)
    heads = _heard(muted.heads, network.settings.heads, impression.future)
    correction, reads = network.memory.recall(impression.keys, heads, trained, online)
    return impression.future + correction, reads


def blank_internals(network: FmsAm, count: int) -> Internals:
    slots, features = network.slot_count + network.online_slot_count, network.settings.features
    return Internals(
        reads=np.zeros((count, len(HEADS), slots), np.float32),
        writes=np.zeros((count, slots), np.float32),
        masks=np.zeros((count, 3, features), np.float32),
        fixed_masks=network.masks.fixed.cpu().numpy(),
        dynamic_masks=np.zeros((count, 3, features), np.float32),
        actions=np.zeros((count, network.layout.actions), np.float32),
    )


def _heard(muted: frozenset[int], count: int, like: Tensor) -> Tensor:
    heard = like.new_ones(count)
    if muted:
        heard[torch.tensor([n for n in muted if 0 <= n < count], dtype=torch.int64)] = 0
    return heard
