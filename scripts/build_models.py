"""Train the bundled checkpoints: `python -m scripts.build_models [NAME ...]`.

Reads `cmu-benchmark` and `cmu-world` under $FMSAM_DATA. Each model learns from all the training
recordings, and is the last checkpoint of its run.
"""

from pathlib import Path
from typing import Annotated

import typer

from fmsam.forecasting.checkpoint import load_checkpoint, save_checkpoint
from fmsam.training.run_folder import RunFolder
from fmsam.training.settings import TrainSettings
from scripts.benchmarks.timing import data_root
from scripts.together import trained_together

ASSETS = Path(__file__).parents[1] / "assets" / "fmsam_assets"

_BASELINE = ("batch_size=128", "epochs=40")
CHANGES = {
    "fmsam-cmu": (),
    "fmsam-general": ("epochs=50",),
    "ga-min-cmu": _BASELINE,
    "ga-min-general": ("batch_size=128", "epochs=60"),
    "msr-gcn-cmu": _BASELINE,
    "pgbig-cmu": _BASELINE,
    "traj-gcn-cmu": _BASELINE,
}


def recipe(name: str) -> TrainSettings:
    architecture, _, task = name.rpartition("-")
    data = data_root() / {"cmu": "cmu-benchmark", "general": "cmu-world"}[task]
    return TrainSettings(str(data), task, architecture, holdout=0, change=CHANGES[name])


def bundle(run: Path, folder: Path = ASSETS) -> None:
    checkpoint = load_checkpoint(RunFolder(run).checkpoint)
    save_checkpoint(checkpoint, folder / f"{run.name}.safetensors", compact=True)


def main(
    names: Annotated[list[str] | None, typer.Argument()] = None, runs: Path = Path("runs/bundled")
) -> None:
    for run in trained_together({runs / name: recipe(name) for name in names or CHANGES}):
        bundle(run)
        print(f"Built {run.name}")


if __name__ == "__main__":
    typer.run(main)
