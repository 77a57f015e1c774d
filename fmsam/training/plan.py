"""From the user's settings to a network and its recipe."""

import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from fmsam.errors import FmsamError
from fmsam.forecasting.checkpoint import Checkpoint, load_checkpoint
from fmsam.forecasting.devices import device_named
from fmsam.forecasting.loading import checkpoint_path
from fmsam.models.architectures import (
    TRIVIAL_BASELINES,
    architecture_names,
    network_class,
    variant_for,
)
from fmsam.models.baselines.code_files import CodeFile, file_and_class
from fmsam.models.baselines.plugins import load_from_file
from fmsam.models.network import Network, Recipe
from fmsam.training.data import TrainingData
from fmsam.training.settings import TrainSettings

_FINE_TUNING_RATE = 0.1  # of the preset's, so that what was learnt is adjusted and not replaced
_SHORT = "short"  # the preset that stands in for the default one on a CPU,
_SHORT_SECONDS = 60  # under a time limit of up to this

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Plan:
    architecture: str
    network_class: type[Network]
    recipe: Recipe
    network_settings: Any
    start: Checkpoint | None  # a trained model to go on from
    preset: str
    variant: str | None = None
    code_digest: str = ""

    @classmethod
    def of(cls, settings: TrainSettings, resumed: Checkpoint | None = None) -> "Plan":
        """Checks all that can be checked before any clip is read."""
        if resumed is not None:
            recipe = _validated(Recipe, resumed.training["recipe"])
            network, used = resumed.network, resumed.training["preset"]
            return cls(resumed.architecture, type(network), recipe, network.settings, resumed, used)
        start, variant, digest = None, None, ""
        if named := file_and_class(settings.model):
            file, name = CodeFile.read(named[0]), f"{named[0].name}:{named[1]}"
            architecture, digest = load_from_file(file, named[1]), file.digest
        elif start := _starting_point(settings):
            name, architecture = start.architecture, type(start.network)
        else:
            name = settings.model
            variant = variant_for(name, settings.task, settings.preset.replace(_SHORT, "default"))
            architecture = network_class(name, variant)
        if settings.preset not in architecture.presets:
            choices = ", ".join(architecture.presets)
            raise FmsamError(f"{name} has no preset {settings.preset!r}; choose from {choices}")
        is_short = not start and _SHORT in architecture.presets and _is_short(settings)
        used = _SHORT if is_short else settings.preset
        preset = architecture.presets[used]
        recipe = preset.recipe
        if start:
            recipe = replace(recipe, learning_rate=recipe.learning_rate * _FINE_TUNING_RATE)
        own = {} if start else asdict(architecture.Settings(**preset.settings))
        changes, known = settings.changes(), [*asdict(recipe), *own]
        for unknown in changes.keys() - known:
            raise FmsamError(f"--change {unknown}: no such setting; choose from {', '.join(known)}")
        recipe = _validated(Recipe, asdict(recipe) | changes)
        _check_ranges(recipe)
        network_settings: Any = _validated(architecture.Settings, own | changes)
        return cls(name, architecture, recipe, network_settings, start, used, variant, digest)

    def checkpoint_for(self, data: TrainingData) -> Checkpoint:
        """The model as it is before the first step."""
        start = self.start or self._untrained(data)
        return replace(start, trained_on=start.trained_on | data.trained_on, held_out=data.held_out)

    def _untrained(self, data: TrainingData) -> Checkpoint:
        actions = tuple(sorted({take.recording.action or "" for take in data.training} - {""}))
        layout = replace(data.task.layout, actions=max(1, len(actions)))
        try:
            network = self.network_class(layout, self.network_settings)
        except (ValueError, RuntimeError, ArithmeticError) as error:
            raise FmsamError(f"{self.architecture} cannot have these settings: {error}") from error
        if not list(network.parameters()):
            raise FmsamError(f"{self.architecture} has no weights to train")
        task = replace(data.task, layout=layout)
        return Checkpoint(
            self.architecture,
            network,
            task,
            actions,
            variant=self.variant,
            code_digest=self.code_digest,
        )


def _is_short(settings: TrainSettings) -> bool:
    is_brief = settings.time_limit is not None and settings.time_limit <= _SHORT_SECONDS
    return is_brief and settings.preset == "default" and device_named(settings.device).type == "cpu"


def _starting_point(settings: TrainSettings) -> Checkpoint | None:
    if settings.model in TRIVIAL_BASELINES:
        raise FmsamError(f"{settings.model} has no weights to train; use it as it is")
    if settings.model in architecture_names():
        return None
    try:
        path = checkpoint_path(settings.model)
    except FmsamError as error:
        names = ", ".join(name for name in architecture_names() if name not in TRIVIAL_BASELINES)
        raise FmsamError(f"{error}; the architectures are {names}") from None
    start = load_checkpoint(path, settings.code)
    # A skeleton of the user's own is reached through the general task.
    if settings.task not in (start.task.name, start.task.name.replace("skeleton", "general")):
        raise FmsamError(f"{settings.model} is for the {start.task.name} task, not {settings.task}")
    for name in ("observed", "horizon"):
        if getattr(settings, name) not in (None, own := getattr(start.task.layout, name)):
            raise FmsamError(
                f"{settings.model} was built for --{name} {own}, which fine-tuning cannot change"
            )
    return start


def _check_ranges(recipe: Recipe) -> None:
    rules = {
        "batch_size must be 2 or more": recipe.batch_size >= 2,
        "stretch must be 1 or more": recipe.stretch >= 1,
        "epochs must be above 0": recipe.epochs > 0,
        "learning_rate must be above 0": recipe.learning_rate > 0,
        "weight_decay must be 0 or more": recipe.weight_decay >= 0,
        "retiming must be 0 to 1": 0 <= recipe.retiming <= 1,
        "reversed_share must be 0 to 1": 0 <= recipe.reversed_share <= 1,
        "decay must be two numbers above 0, or null": all(n > 0 for n in recipe.decay or ()),
        "clip_norm must be above 0, or null": recipe.clip_norm is None or recipe.clip_norm > 0,
    }
    for rule, kept in rules.items():
        if not kept:
            raise FmsamError(f"--change {rule}")


def _validated(kind: type[Settings], values: dict[str, Any]) -> Settings:
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    own = {name: value for name, value in values.items() if name in names}
    try:
        return TypeAdapter(kind).validate_json(json.dumps(own))
    except ValidationError as error:
        fault = error.errors()[0]
        raise FmsamError(f"--change {fault['loc'][0]}: {fault['msg']}") from None
