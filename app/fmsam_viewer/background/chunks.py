"""Runs of consecutive forecasts, reduced to what the window draws."""

from dataclasses import dataclass, replace

import numpy as np

from fmsam.forecasting.forecast import HEADS, Forecast, Internals
from fmsam.motion.clip import Clip
from fmsam.rendering.layer import mean_error

CHUNK = 64  # origins
KEPT_SLOTS = 48  # of each read and write. Dense, they would take 80 kB an origin.
_KEPT_WHOLE = 256  # A memory this small may read evenly, where the heaviest few would mislead.
BANDS = (*HEADS, "writes")


@dataclass(frozen=True, eq=False)
class MemoryTrace:
    slots: np.ndarray  # (origins, bands, kept): the most heavily weighted slots, heaviest first
    weights: np.ndarray  # (origins, bands, kept)
    usage: np.ndarray  # (slots,): the heads' mean read weight, summed over origins, of every slot
    peaks: np.ndarray  # (slots,): the most that any head read at any origin
    written: np.ndarray  # (slots,): whether it was written at any origin


@dataclass(frozen=True, eq=False)
class Chunk:
    forecast: Forecast  # Its internals lack the reads and writes, which are in `memory`.
    errors: np.ndarray  # (origins, horizon, joints), metres
    mean_errors: np.ndarray  # (origins, horizon)
    memory: MemoryTrace | None

    @classmethod
    def of(cls, forecast: Forecast, reference: Clip) -> "Chunk":
        errors = forecast.errors(reference).astype(np.float32)
        inside, memory = forecast.internals, None
        if inside is not None:
            memory = _trace(inside) if inside.reads.size else None
            inside = replace(inside, reads=np.empty(0), writes=np.empty(0))
        means = mean_error(errors, forecast.joint_names)
        return cls(replace(forecast, internals=inside), errors, means, memory)

    def errors_of(self, joint: str | None) -> np.ndarray:
        """Metres (origins, horizon) of one joint, or of all if the model lacks it."""
        names = self.forecast.joint_names
        return self.errors[..., names.index(joint)] if joint in names else self.mean_errors

    @property
    def internals(self) -> Internals:
        assert self.forecast.internals
        return self.forecast.internals

    @property
    def trace(self) -> MemoryTrace:
        assert self.memory
        return self.memory


def _trace(inside: Internals) -> MemoryTrace:
    dense = np.concatenate([inside.reads, inside.writes[:, None]], axis=1)
    kept = dense.shape[-1] if dense.shape[-1] <= _KEPT_WHOLE else KEPT_SLOTS
    slots = np.argpartition(-dense, kept - 1, axis=-1)[..., :kept]
    order = np.argsort(-np.take_along_axis(dense, slots, -1), axis=-1, kind="stable")
    slots = np.take_along_axis(slots, order, -1)
    return MemoryTrace(
        slots.astype(np.int32),
        np.take_along_axis(dense, slots, -1),
        inside.reads.mean(axis=1).sum(axis=0),
        inside.reads.max(axis=(0, 1)),
        inside.writes.max(axis=0) > 0,
    )
