"""What to train: one class for the command, the viewer's form and the run folder."""

import json
import os
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Any

from fmsam.errors import FmsamError

TASKS = ("general", "cmu", "h36m", "skeleton")


def process_count() -> int:
    """How many processes `torchrun` started. A cluster may set RANK alone, for its own ends."""
    return int(os.environ.get("WORLD_SIZE") or 1)


@dataclass(frozen=True)
class TrainSettings:
    data: str  # a folder of clips
    task: str = "general"
    model: str = "fmsam"  # an architecture, or a trained model to fine-tune
    preset: str = "default"
    time_limit: float | None = None  # seconds; the schedule shrinks to fit
    device: str = "auto"
    holdout: float = 0.1  # share of the training recordings kept back for validation
    seed: int = 0
    mapping: str | None = None  # a joint mapping file, for every clip
    change: tuple[str, ...] = ()  # NAME=VALUE, for the preset's recipe or architecture settings

    def __post_init__(self) -> None:
        if self.task not in TASKS:
            raise FmsamError(f"unknown task {self.task!r}; choose from {', '.join(TASKS)}")
        if self.time_limit is not None and not self.time_limit > 0:
            raise FmsamError("--time-limit must be more than 0 seconds")
        if not 0 <= self.holdout < 1:
            raise FmsamError("--holdout must be at least 0 and less than 1")
        if abs(self.seed) >= 2**63:
            raise FmsamError("--seed must fit in 64 bits")

    def arguments(self, out: Path) -> list[str]:
        """What follows `fmsam` in the command that trains this into the run folder `out`."""
        words = ["train"]
        for field in fields(self):
            value = getattr(self, field.name)
            if (
                field.default is MISSING
                or field.name in ("task", "model")
                or value != field.default
            ):
                for item in value if isinstance(value, tuple) else [value]:
                    words += [f"--{field.name.replace('_', '-')}", str(item)]
        return [*words, "--out", str(out)]

    def anchored(self) -> "TrainSettings":
        """With absolute paths, so that the run resumes from any working folder."""
        mapping = self.mapping and str(Path(self.mapping).resolve())
        return replace(self, data=str(Path(self.data).resolve()), mapping=mapping)

    def changes(self) -> dict[str, Any]:
        """`change` as values: numbers, true, false, null and lists as in JSON, else text."""
        parsed = {}
        for name, separator, text in (item.partition("=") for item in self.change):
            if not separator:
                raise FmsamError(f"--change {name}: write it as NAME=VALUE")
            try:
                parsed[name] = json.loads(text)
            except json.JSONDecodeError:
                parsed[name] = text
        return parsed
