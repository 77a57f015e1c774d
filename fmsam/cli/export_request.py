"""From the options of `fmsam export` to the workspace and settings that they describe."""

import re
from dataclasses import fields, replace
from types import SimpleNamespace
from typing import Any

from fmsam.errors import FmsamError
from fmsam.motion.mapping import JointMapping
from fmsam.rendering.export_settings import FigureSettings, VideoSettings
from fmsam.rendering.workspace import SUFFIX, ClipEntry, ModelEntry, Workspace, load_workspace


def names_workspace(given: SimpleNamespace) -> bool:
    return given.source.suffix.lower() in (SUFFIX, ".json") and not given.source.is_dir()


def requested_workspace(given: SimpleNamespace) -> Workspace:
    saved = Workspace((ClipEntry(given.source),))
    if names_workspace(given):
        saved = load_workspace(given.source)
        if not saved.clips:
            raise FmsamError(f"{given.source}: this workspace has no clip")
    clip = saved.clips[saved.current_clip]
    clip = ClipEntry(
        clip.path,
        _overridden(clip.options, given, fps=given.rate),
        JointMapping.load(given.mapping) if given.mapping else clip.mapping,
    )
    camera = saved.camera.preset(given.view) if given.view else saved.camera
    # A figure's command has neither --layout nor --play.
    layout, play = getattr(given, "layout", None), getattr(given, "play", None)
    return replace(
        saved,
        clips=(clip,),
        current_clip=0,
        models=tuple(map(ModelEntry, given.model)) if given.model else saved.models,
        camera=_overridden(camera, given),
        view=_overridden(saved.view, given, arrangement=layout, picked_joint=given.joint),
        playback=_overridden(saved.playback, given, mode=play, origin=None),
        memory=given.memory or saved.memory,
    )


def video_settings(saved: VideoSettings, given: SimpleNamespace) -> VideoSettings:
    if given.size is None:
        return _overridden(saved, given)
    if not (size := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", given.size)):
        raise FmsamError(f"--size takes a width and a height, as in 1280x720, not {given.size!r}")
    return _overridden(saved, given, width=int(size[1]), height=int(size[2]))


def figure_settings(saved: FigureSettings, given: SimpleNamespace) -> FigureSettings:
    try:
        horizons = given.horizons and tuple(float(ms) / 1000 for ms in given.horizons.split(","))
    except ValueError:
        raise FmsamError(
            f"--horizons takes milliseconds, as in 200,400,1000, not {given.horizons!r}"
        ) from None
    return _overridden(saved, given, horizons=horizons or None)


def _overridden(settings: Any, given: SimpleNamespace, **renamed: object) -> Any:
    """Settings with each field replaced by the option of its name, if that was given."""
    values = vars(given) | renamed
    names = [field.name for field in fields(settings) if values.get(field.name) is not None]
    return replace(settings, **{name: values[name] for name in names})
