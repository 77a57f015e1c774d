"""The models being compared, and the what-ifs that apply to them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path

from fmsam.forecasting.forecast import NOTHING_MUTED, MemoryMode, Muting
from fmsam.forecasting.loading import bundled_names
from fmsam.forecasting.model import ModelInfo
from fmsam.motion.clip import Clip
from fmsam.rendering.layer import memory_in_effect
from fmsam.rendering.style import MODEL_COLORS
from fmsam.rendering.workspace import ModelEntry
from fmsam_viewer.background.engine import Atlas
from fmsam_viewer.state.forecasts import Forecasts, Variant
from fmsam_viewer.state.notices import Notices
from fmsam_viewer.state.observed import Observed

MOST_MODELS = len(MODEL_COLORS)
DEFAULT_ARCHITECTURES = ("fmsam", "ga-min")
_keys = count()


@dataclass(eq=False)
class Contender:
    source: str  # a bundled name or an absolute path
    color: str
    shown: bool = True
    muted: Muting = NOTHING_MUTED
    default: bool = False  # Such a one gives way to its sibling for another kind of clip.
    key: int = field(default_factory=lambda: next(_keys))  # its name in the forecasting process
    edition: int = 0  # raised when its file is rewritten
    info: ModelInfo | None = None
    atlas: Atlas | None = None
    forecasts: Forecasts | None = None
    problem: str = ""  # why it cannot forecast this clip
    crashes: int = 0

    @property
    def name(self) -> str:
        return self.info.name if self.info else Path(self.source).name

    @cached_property
    def _name_in_folder(self) -> str:
        return "/".join(Path(self.source).parts[-2:])

    @property
    def names(self) -> tuple[str, ...]:
        """From the plainest to the most exact."""
        return self.info.title if self.info else self.name, self.name, self._name_in_folder

    @property
    def has_memory(self) -> bool:
        return self.info is not None and self.info.trained_slots > 0

    def start_afresh(self) -> None:
        self.forecasts, self.problem, self.crashes = None, "", 0


class Models(Observed):
    def __init__(self, notify: Callable[[], None], notices: Notices) -> None:
        super().__init__(notify)
        self.all: tuple[Contender, ...] = ()
        self.memory: MemoryMode = "online"
        self.inspected: Contender | None = None  # the one whose insides are plotted
        self.slot: int | None = None  # the selected slot of that model
        self.revision = 0  # raised when what the plots show of the models has changed
        self._wants_defaults = True
        self._notices = notices

    @property
    def shown(self) -> list[Contender]:
        return [model for model in self.all if model.shown]

    def title(self, model: Contender) -> str:
        """The first of its names that no other model here goes by."""
        taken = {name for other in self.all if other is not model for name in other.names}
        return next((name for name in model.names if name not in taken), model.source)

    def variant(self, model: Contender) -> Variant:
        if not (model.info and model.has_memory):
            return "off", NOTHING_MUTED
        return memory_in_effect(self.memory, model.info), model.muted

    def unmuted(self, model: Contender) -> Variant | None:
        """What a muted model is compared with."""
        memory, muted = self.variant(model)
        return (memory, NOTHING_MUTED) if muted != NOTHING_MUTED else None

    def find(self, source: str) -> Contender | None:
        return next((model for model in self.all if model.source == source), None)

    def add(self, source: str) -> None:
        source = source if source in bundled_names() else str(Path(source).absolute())
        self._wants_defaults = False
        if present := self.find(source):
            present.edition += 1
            present.default = False
            self.show(present, True)
        elif len(self.all) == MOST_MODELS:
            self._notices.fail(f"{source}: at most {MOST_MODELS} models fit. Remove one first.")
        else:
            self._set((*self.all, Contender(source, self._free_color())))

    def remove(self, model: Contender) -> None:
        model.start_afresh()
        self._set(tuple(each for each in self.all if each is not model))

    def show(self, model: Contender, shown: bool) -> None:
        model.shown = shown
        if model.problem:
            model.start_afresh()
        self.revision += 1

    def describe(self, model: Contender, info: ModelInfo) -> None:
        """It has loaded. A newcomer with a memory is inspected in place of a model with none."""
        new, model.info, model.atlas = model.info is None, info, None
        if new and model.has_memory and model in self.all and self.inspected:
            self.inspect(self.inspected if self.inspected.has_memory else model)
        self.revision += 1

    def inspect(self, model: Contender | None) -> None:
        if model is not self.inspected:
            self.inspected, self.slot = model, None

    def mute(self, model: Contender, muted: Muting) -> None:
        model.muted = muted
        self.revision += 1

    def toggle_head(self, model: Contender, head: int) -> None:
        self.mute(model, replace(model.muted, heads=model.muted.heads ^ {head}))

    def toggle_slot(self, model: Contender, slot: int) -> None:
        self.mute(model, replace(model.muted, slots=model.muted.slots ^ {slot}))

    def suit(self, clip: Clip | None) -> None:
        """Forget the last clip's forecasts, and use the default pair that was made for this one."""
        for model in self.all:
            model.start_afresh()
        self.slot = None
        self.revision += 1
        if clip is None:
            return
        task = "cmu" if clip.benchmark == "cmu" else "general"
        if self._wants_defaults:
            self._wants_defaults = False
            pair = zip(DEFAULT_ARCHITECTURES, MODEL_COLORS, strict=False)
            self._set(tuple(Contender(f"{name}-{task}", c, default=True) for name, c in pair))
        self._set(tuple(self._sibling(model, task) for model in self.all))

    def entries(self) -> tuple[ModelEntry, ...]:
        return tuple(ModelEntry(m.source, m.color, m.shown, m.muted) for m in self.all)

    def restore(self, entries: tuple[ModelEntry, ...]) -> None:
        self._wants_defaults = False
        self._set(
            tuple(
                Contender(entry.source, entry.color or color, entry.shown, entry.muted)
                for entry, color in zip(entries, MODEL_COLORS, strict=False)
            )
        )

    def _sibling(self, model: Contender, task: str) -> Contender:
        source = f"{model.source.rpartition('-')[0]}-{task}"
        if not model.default or self.find(source):
            return model
        return Contender(source, model.color, model.shown, default=True)

    def _free_color(self) -> str:
        return next(color for color in MODEL_COLORS if all(m.color != color for m in self.all))

    def _set(self, models: tuple[Contender, ...]) -> None:
        self.all = models
        self.revision += 1
        if self.inspected not in models:
            self.inspect(models[0] if models else None)
