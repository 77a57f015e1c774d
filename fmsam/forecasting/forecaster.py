"""Models that run a network."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakValueDictionary, ref

import numpy as np
import torch

from fmsam.errors import FmsamError
from fmsam.forecasting.checkpoint import Checkpoint
from fmsam.forecasting.forecast import MemoryMode
from fmsam.forecasting.model import ClipForecaster, Model, ModelInfo
from fmsam.forecasting.on_track import TrackForecaster
from fmsam.forecasting.remembering import RememberingForecaster
from fmsam.forecasting.stream import Stream
from fmsam.forecasting.tasks.catalogue import task_named
from fmsam.forecasting.tasks.task import Task
from fmsam.forecasting.tasks.track import Track
from fmsam.models.architectures import network_class
from fmsam.models.fmsam.network import FmsAm
from fmsam.motion.clip import Clip
from fmsam.motion.mapping import JointMapping

# Models that are open on one clip share its track, which for a long clip is most of their memory.
_TRACKS: WeakValueDictionary[tuple[object, ...], Track] = WeakValueDictionary()


class Forecaster(Model):
    """A checkpoint on a device."""

    def __init__(
        self, checkpoint: Checkpoint, device: torch.device, name: str, digest: str = ""
    ) -> None:
        self.task = checkpoint.task
        self.device = device
        self.network = network = checkpoint.network.to(device).eval().requires_grad_(False)
        self.info = ModelInfo(
            name=name,
            title=network.title,
            architecture=checkpoint.architecture,
            task=self.task.name,
            digest=digest,
            parameters=sum(weight.numel() for weight in network.parameters()),
            trained_slots=network.slot_count if isinstance(network, FmsAm) else 0,
            online_slots=network.online_slot_count if isinstance(network, FmsAm) else 0,
            action_names=checkpoint.action_names,
            training=checkpoint.training,
        )

    def open(self, clip: Clip, mapping: JointMapping | None = None) -> TrackForecaster:
        track = shared_track(self.task, clip, mapping)
        if not len(track.origins):
            needed = (self.task.layout.observed - 1) / self.task.layout.fps
            raise FmsamError(
                f"{clip.name}: {self.info.name} needs {needed:.2f} s of motion without gaps"
            )
        kind = RememberingForecaster if self.info.trained_slots else TrackForecaster
        return kind(self.info, self.network, self.task, track, self.device)

    def stream(
        self,
        fps: float,
        joint_names: Sequence[str],
        parents: Sequence[int],
        memory: MemoryMode = "online",
        mapping: JointMapping | None = None,
    ) -> Stream:
        """Forecast live: push each pose as it arrives."""
        nothing_yet = np.empty((0, len(joint_names), 3), np.float32)
        rig = Clip(nothing_yet, fps, tuple(joint_names), tuple(map(int, parents)), "the stream")
        return Stream(self.network, self.task, self.device, rig, memory, mapping)

    def slot_keys(self) -> np.ndarray:
        if not (isinstance(self.network, FmsAm) and self.info.trained_slots):
            return super().slot_keys()
        return self.network.slot_keys().cpu().numpy()


class Reference(Model):
    """A forecast with no weights, which takes its task from the clip unless it is given one."""

    def __init__(self, name: str, task: str | None) -> None:
        self.info = ModelInfo(name, network_class(name).title, name, task)

    def open(self, clip: Clip, mapping: JointMapping | None = None) -> ClipForecaster:
        name = self.info.name
        # A mapping makes a humanoid of any clip.
        task = task_named(self.info.task or clip.benchmark or "general", [] if mapping else [clip])
        architecture = network_class(name)
        checkpoint = Checkpoint(name, architecture(task.layout, architecture.Settings()), task)
        return Forecaster(checkpoint, torch.device("cpu"), name).open(clip, mapping)


def shared_track(task: Task, clip: Clip, mapping: JointMapping | None) -> Track:
    key = (ref(clip), replace(task, layout=replace(task.layout, actions=1)), repr(mapping))
    track = _TRACKS.get(key)
    if track is None:
        track = _TRACKS[key] = task.track(clip, mapping)
    return track
