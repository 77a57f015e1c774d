"""Training several runs at once in one process.

One small network leaves most of a GPU idle. Each run has its own CUDA stream, so their steps overlap.
"""

from collections.abc import Mapping
from pathlib import Path

from fmsam.training.run_folder import RunFolder
from fmsam.training.runs import run_steps
from fmsam.training.settings import TrainSettings


def train_together(runs: Mapping[Path, TrainSettings], at_once: int = 8) -> None:
    """Finished runs are left alone and unfinished ones resumed, so a recipe can be run again."""
    waiting = [
        run_steps(run, None if run.state.exists() else settings)
        for path, settings in runs.items()
        if (run := RunFolder(path)).status().state != "finished"
    ]
    while waiting:
        for steps in waiting[:at_once]:
            if next(steps, "done") == "done":
                waiting.remove(steps)
