"""The calls that run in the forecasting process, which alone imports torch and holds models."""

import hashlib
import os
from dataclasses import dataclass, field
from importlib import import_module

import numpy as np

from fmsam.errors import FmsamError
from fmsam.forecasting.forecast import MemoryMode, Muting
from fmsam.forecasting.loading import load_model
from fmsam.forecasting.model import ClipForecaster, Model, ModelInfo
from fmsam.motion.clip import Clip
from fmsam.motion.mapping import JointMapping, MappingError
from fmsam_viewer.background.chunks import CHUNK, Chunk


@dataclass(frozen=True, eq=False)
class Opening:
    """What the window needs to know of a `ClipForecaster`."""

    info: ModelInfo
    reference: Clip | None  # None if the window has it already
    reference_digest: str  # Models that share a truth need only one copy of it.
    origin_times: np.ndarray
    horizon_times: np.ndarray
    observed_duration: float


@dataclass(frozen=True)
class Refusal:
    reason: str
    needs_mapping: bool = False


@dataclass(frozen=True, eq=False)
class Atlas:
    keys: np.ndarray  # (trained slots, features), unit vectors
    order: np.ndarray  # the trained slots, with similar ones side by side


@dataclass
class _Held:
    clip: Clip | None = None
    mapping: JointMapping | None = None
    models: dict[int, Model] = field(default_factory=dict)
    opened: dict[int, ClipForecaster] = field(default_factory=dict)


_held = _Held()


def share_cores() -> None:
    # Half the cores are left for drawing, which needs them where there is no GPU.
    import_module("torch").set_num_threads(max(1, (os.cpu_count() or 2) // 2))


def hold_clip(clip: Clip | None, mapping: JointMapping | None) -> None:
    _held.clip, _held.mapping = clip, mapping
    _held.opened.clear()


def load(key: int, source: str) -> ModelInfo:
    share_cores()
    _held.models[key] = load_model(source)
    return _held.models[key].info


def release(key: int) -> None:
    _held.models.pop(key, None)
    _held.opened.pop(key, None)


def open_clip(key: int, known_digests: set[str]) -> Opening | Refusal:
    assert _held.clip
    try:
        opened = _held.opened[key] = _held.models[key].open(_held.clip, _held.mapping)
    except FmsamError as error:
        return Refusal(str(error), isinstance(error, MappingError))
    truth = opened.reference
    digest = hashlib.sha256(np.ascontiguousarray(truth.positions).data)
    digest.update(repr((truth.joint_names, truth.parents)).encode())
    return Opening(
        opened.info,
        None if digest.hexdigest() in known_digests else truth,
        digest.hexdigest(),
        opened.origin_times,
        opened.horizon_times,
        opened.observed_duration,
    )


def forecast_chunk(key: int, number: int, memory: MemoryMode, muted: Muting) -> Chunk:
    opened = _held.opened[key]
    origins = np.arange(number * CHUNK, min((number + 1) * CHUNK, len(opened.origin_times)))
    return Chunk.of(opened.forecast(origins, memory, muted, inspect=True), opened.reference)


def remembered(key: int, slot: int, origin: int) -> np.ndarray:
    return _held.opened[key].remembered(slot, origin)


def atlas(key: int) -> Atlas:
    keys = _held.models[key].slot_keys().astype(np.float32)
    return Atlas(keys, _by_similarity(keys, np.arange(len(keys))))


def _by_similarity(keys: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Sort along the direction in which the keys differ most, then each half likewise."""
    centred = keys[slots] - keys[slots].mean(axis=0)
    direction = centred[0]
    for _ in range(6):  # power iteration
        direction = centred @ direction @ centred
        direction /= np.linalg.norm(direction) + 1e-12
    slots = slots[np.argsort(centred @ direction, kind="stable")]
    if len(slots) <= 16:
        return slots
    return np.concatenate([_by_similarity(keys, half) for half in np.array_split(slots, 2)])
