"""Error on held-out recordings, while training."""

import torch

from fmsam.models.fmsam.network import FmsAm
from fmsam.models.network import Network
from fmsam.training.windows import Windows

_WINDOWS = 1024


@torch.no_grad()
def validate(network: Network, windows: Windows) -> dict[str, float]:
    """`validation_mm` is the mean joint distance over all known future frames of a fixed sample."""
    total = frames = torch.zeros((), device=windows.poses.device)
    recalled = set()
    for batch, frame in windows.spread(_WINDOWS, 128, whole=False):
        if isinstance(network, FmsAm) and network.slot_count:
            future, reads = network.frozen(batch.observed)
            recalled |= set(reads().argmax(-1).flatten().tolist())
        else:
            future = network(batch.observed)
        errors = (frame.to_track(future) - frame.to_track(batch.future)).contiguous()
        total = total + (errors.norm(dim=-1).mean(-1) * batch.known).sum()
        frames = frames + batch.known.sum()
    report = {"validation_mm": 1000 * float(total / frames)}
    if isinstance(network, FmsAm) and network.slot_count:
        report["slot_usage"] = len(recalled) / network.slot_count
    return report
