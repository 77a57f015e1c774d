"""Models that run a network."""

from typing import get_args

import numpy as np
import torch

from fmsam.errors import FmsamError
from fmsam.forecasting.checkpoint import Checkpoint
from fmsam.forecasting.forecast import NOTHING_MUTED, Forecast, MemoryMode, Muting
from fmsam.forecasting.model import ClipForecaster, Model, ModelInfo
from fmsam.forecasting.tasks.catalogue import task_named
from fmsam.forecasting.tasks.track import Track
from fmsam.models.architectures import network_class
from fmsam.motion.clip import Clip
from fmsam.motion.mapping import JointMapping

BATCH = 128


class Forecaster(Model):
    """A checkpoint on a device."""

    def __init__(
        self, checkpoint: Checkpoint, device: torch.device, name: str, digest: str = ""
    ) -> None:
        self.task = checkpoint.task
        self.device = device
        self.network = checkpoint.network.to(device).eval().requires_grad_(False)
        self.info = ModelInfo(
            name=name,
            title=self.network.title,
            architecture=checkpoint.architecture,
            task=self.task.name,
            digest=digest,
            parameters=sum(weight.numel() for weight in self.network.parameters()),
            action_names=checkpoint.action_names,
            training=checkpoint.training,
        )

    def open(self, clip: Clip, mapping: JointMapping | None = None) -> "TrackForecaster":
        track = self.task.track(clip, mapping)
        if not len(track.origins):
            needed = (self.task.layout.observed - 1) / self.task.layout.fps
            raise FmsamError(
                f"{clip.name}: {self.info.name} needs {needed:.2f} s of motion without gaps"
            )
        return TrackForecaster(self, track)


class Reference(Model):
    """A forecast with no weights, which takes its task from the clip unless it is given one."""

    def __init__(self, name: str, task: str | None) -> None:
        self.info = ModelInfo(name, network_class(name).title, name, task)

    def open(self, clip: Clip, mapping: JointMapping | None = None) -> ClipForecaster:
        name = self.info.name
        task = task_named(self.info.task or clip.benchmark or "general", [clip])
        architecture = network_class(name)
        checkpoint = Checkpoint(name, architecture(task.layout, architecture.Settings()), task)
        return Forecaster(checkpoint, torch.device("cpu"), name).open(clip, mapping)


class TrackForecaster(ClipForecaster):
    def __init__(self, model: Forecaster, track: Track) -> None:
        layout = model.task.layout
        self.model = model
        self.track = track
        self.info = model.info
        self.reference = track.reference
        self.origin_times = track.origins / track.reference.fps
        self.horizon_times = np.arange(1, layout.horizon + 1) / layout.fps
        self.observed_duration = (layout.observed - 1) / layout.fps

    @torch.inference_mode()
    def forecast(
        self,
        origins: np.ndarray | None = None,
        memory: MemoryMode = "online",
        muted: Muting = NOTHING_MUTED,
        inspect: bool = False,
    ) -> Forecast:
        if memory not in get_args(MemoryMode):
            raise FmsamError(f"unknown memory mode {memory!r}; choose online, frozen or off")
        origins = np.arange(len(self.origin_times))[slice(None) if origins is None else origins]
        names = self.reference.joint_names
        futures = np.empty((len(origins), len(self.horizon_times), len(names), 3), np.float32)
        for start in range(0, len(origins), BATCH):
            frames = self.track.origins[origins[start : start + BATCH]]
            observed = torch.from_numpy(self.track.observed(frames)).to(self.model.device)
            frame = self.model.task.frame_of(observed)
            future = frame.to_track(self.model.network(frame.to_local(observed))).cpu().numpy()
            futures[start : start + BATCH] = self.model.task.restore(self.track, frames, future)
        return Forecast(futures, self.origin_times[origins], self.horizon_times, names, None)
