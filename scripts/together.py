"""Training several runs at once in one process.

One small network leaves most of a GPU idle. Each run has its own CUDA stream, so steps overlap.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

from fmsam.training.run_folder import RunFolder
from fmsam.training.runs import run_steps
from fmsam.training.settings import TrainSettings


def trained_together(runs: Mapping[Path, TrainSettings], at_once: int = 6) -> Iterator[Path]:
    """Yield each run as it ends. What is done is not redone, so a recipe can be run again."""
    waiting = {}
    for path, settings in runs.items():
        run = RunFolder(path)
        if run.status().state == "finished":
            yield path
        else:
            waiting[path] = run_steps(run, None if run.state.exists() else settings)
    while waiting:
        for path, steps in list(waiting.items())[:at_once]:
            if next(steps, "ended") == "ended":
                del waiting[path]
                yield path
