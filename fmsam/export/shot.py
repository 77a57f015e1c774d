"""A clip with its models, camera and cursor: the subject of every export."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fmsam.errors import FmsamError
from fmsam.forecasting.forecast import NOTHING_MUTED, Forecast, MemoryMode, Muting
from fmsam.forecasting.loading import load_model
from fmsam.forecasting.model import ClipForecaster, Model
from fmsam.formats.readers import load_clip
from fmsam.motion.clip import Clip
from fmsam.motion.mapping import JointMapping
from fmsam.rendering.camera import Camera
from fmsam.rendering.layer import Layer, memory_in_effect, title_with_memory
from fmsam.rendering.playback import TIME_TOLERANCE, Moment, Playback, Timing
from fmsam.rendering.stage import Stage
from fmsam.rendering.style import ViewOptions, model_color
from fmsam.rendering.workspace import Workspace, load_workspace


@dataclass(frozen=True, eq=False)
class Contender:
    title: str
    color: str
    forecaster: ClipForecaster
    muted: Muting = NOTHING_MUTED


@dataclass(frozen=True, eq=False)
class Shot:
    stage: Stage
    contenders: tuple[Contender, ...]
    camera: Camera = field(default_factory=Camera)
    view: ViewOptions = field(default_factory=ViewOptions)
    playback: Playback = field(default_factory=Playback)
    memory: MemoryMode = "online"

    @classmethod
    def of(
        cls,
        clip: Clip | Path | str,
        models: Sequence[Model | Path | str] = (),
        mapping: JointMapping | None = None,
        **settings: Any,
    ) -> "Shot":
        """Open models on a clip. `settings` are camera, view, playback and memory."""
        if not isinstance(clip, Clip):
            clip = load_clip(clip)
        loaded = [each if isinstance(each, Model) else load_model(each) for each in models]
        titles = [model.info.title for model in loaded]
        contenders = (
            Contender(
                model.info.title if titles.count(model.info.title) == 1 else model.info.name,
                model_color(place),
                model.open(clip, mapping),
            )
            for place, model in enumerate(loaded)
        )
        return cls(Stage(clip), tuple(contenders), **settings)

    @classmethod
    def from_workspace(
        cls, workspace: Workspace | Path | str, models: Sequence[Model] | None = None
    ) -> "Shot":
        """The current clip as the viewer showed it. `models` are its shown ones, if loaded."""
        if not isinstance(workspace, Workspace):
            workspace = load_workspace(workspace)
        if not workspace.clips:
            raise FmsamError("the workspace has no clip to export")
        entry = workspace.clips[workspace.current_clip]
        shown = [(place, model) for place, model in enumerate(workspace.models) if model.shown]
        shot = cls.of(
            entry.load(),
            [model.source for _, model in shown] if models is None else models,
            entry.mapping,
        )
        contenders = (
            replace(contender, color=model.color or model_color(place), muted=model.muted)
            for contender, (place, model) in zip(shot.contenders, shown, strict=True)
        )
        return replace(shot, contenders=tuple(contenders)).seen_as(workspace)

    def seen_as(self, workspace: Workspace) -> "Shot":
        """The same clip and models, with a workspace's camera, view, cursor and memory mode."""
        return replace(
            self,
            camera=workspace.camera,
            view=workspace.view,
            playback=workspace.playback,
            memory=workspace.memory,
        )

    @property
    def clip(self) -> Clip:
        return self.stage.clip

    @property
    def joint_names(self) -> set[str]:
        """The joints that any model forecasts."""
        return {name for each in self.contenders for name in each.forecaster.reference.joint_names}

    @property
    def timing(self) -> Timing:
        return Timing.of(self.clip, [each.forecaster for each in self.contenders])

    def at_origin(self, time: float) -> "Shot":
        """Put the cursor on the forecast that is made this many seconds into the clip."""
        if not 0 <= time <= self.clip.duration + TIME_TOLERANCE:
            raise FmsamError(
                f"{self.clip.name}: no forecast at {time:g} s: it lasts {self.clip.duration:.2f} s"
            )
        return replace(self, playback=self.playback.at_origin(time, self.timing))

    def title(self, contender: Contender) -> str:
        info = contender.forecaster.info
        if not info.trained_slots:
            return contender.title
        return title_with_memory(
            contender.title, memory_in_effect(self.memory, info), contender.muted
        )

    def forecast(
        self, contender: Contender, origins: np.ndarray, inspect: bool = False
    ) -> Forecast:
        return contender.forecaster.forecast(origins, self.memory, contender.muted, inspect)

    def layers(self, moments: Sequence[Moment]) -> list[Layer]:
        """Each model with just the forecasts that these moments show."""
        layers = []
        for each in self.contenders:
            found = {moment.origin_index(each.forecaster) for moment in moments}
            origins = np.array(sorted(index for index in found if index is not None), int)
            forecast = self.forecast(each, origins) if len(origins) else None
            layers.append(Layer(self.title(each), each.color, each.forecaster.reference, forecast))
        return layers
