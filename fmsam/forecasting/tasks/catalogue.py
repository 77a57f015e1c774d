"""Tasks by name, and as a checkpoint stores them."""

from collections.abc import Sequence
from typing import Any

from fmsam.errors import FmsamError
from fmsam.forecasting.tasks.benchmark import BenchmarkTask
from fmsam.forecasting.tasks.task import Task
from fmsam.models.network import Layout
from fmsam.motion.clip import Clip

_TASKS: dict[str, type[Task]] = {"cmu": BenchmarkTask, "h36m": BenchmarkTask}


def task_named(name: str, clips: Sequence[Clip] = ()) -> Task:
    """The task of this name. `clips` are those that it will be used on."""
    if name not in _TASKS:
        raise FmsamError(f"unknown task {name!r}; choose from {', '.join(_TASKS)}")
    return BenchmarkTask.named(name)


def task_from_json(stored: dict[str, Any]) -> Task:
    """The inverse of `dataclasses.asdict` and a trip through JSON."""
    layout = Layout(**{name: _tuples(value) for name, value in stored["layout"].items()})
    return _TASKS[stored["name"]](stored["name"], tuple(stored["joint_names"]), layout)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
