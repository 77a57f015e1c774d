"""Train the bundled checkpoints: `python -m scripts.build_models [NAME ...]`.

Reads `cmu-benchmark` and `open-motion` under $FMSAM_DATA. Each model learns from all the training
recordings, and is the last checkpoint of its run.
"""

import csv
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from fmsam.forecasting.checkpoint import load_checkpoint, save_checkpoint
from fmsam.training.run_folder import RunFolder
from fmsam.training.settings import TrainSettings
from scripts.action_labels import action_of
from scripts.benchmarks.timing import data_root
from scripts.together import trained_together

ASSETS = Path(__file__).parents[1] / "assets" / "fmsam_assets"
RUNS = Path("runs/bundled")

_BASELINE = ("batch_size=128", "epochs=40")
CHANGES = {
    "fmsam-cmu": ("optimiser=soap", "learning_rate=3e-3", "epochs=36"),
    "fmsam-general": ("epochs=8",),
    "ga-min-cmu": _BASELINE,
    "ga-min-general": (
        "batch_size=128",
        "epochs=1.7",
        "subject_power=0.6",
        "balance_actions=false",
    ),
    "msr-gcn-cmu": _BASELINE,
    "pgbig-cmu": _BASELINE,
    "traj-gcn-cmu": _BASELINE,
}


_LOWEST_RATE = 10  # Hz; below it, a spline through the frames is no longer the motion
OPEN_MOTION_CREDIT = (
    "CMU: mocap.cs.cmu.edu, created with funding from NSF EIA-0196217; BVH conversion by Bruce "
    "Hahne. Free for all uses",
    "UI-PRMD: Vakanski, Jun, Paul and Baker, Data 3(1):2, 2018. PDDL 1.0",
    "Berkeley MHAD: Ofli, Chaudhry, Kurillo, Vidal and Bajcsy; (c) 2013 Regents of the University "
    "of California. BSD 2-clause",
    "Open Motion Project, ACCAD, The Ohio State University. CC BY 3.0",
    "The 100STYLE Dataset, Ian Mason. CC BY 4.0",
)


def recipe(name: str, runs: Path = RUNS) -> TrainSettings:
    architecture, _, task = name.rpartition("-")
    data = _labelled(runs / "open-motion") if task == "general" else data_root() / "cmu-benchmark"
    return TrainSettings(str(data), task, architecture, holdout=0, change=CHANGES[name])


def _labelled(folder: Path) -> Path:
    """A data folder that lists `open-motion`'s files, with an action for each."""
    source = (data_root() / "open-motion").resolve()
    with (source / "clips.csv").open(encoding="utf-8", newline="") as lines:
        rows = [
            (source / row["file"], row["subject"], action_of(row["description"]), row["split"])
            for row in csv.DictReader(lines)
            if float(row["fps"]) >= _LOWEST_RATE
        ]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "clips.csv").open("w", encoding="utf-8", newline="") as lines:
        csv.writer(lines).writerows([("file", "subject", "action", "split"), *rows])
    return folder


def bundle(run: Path, folder: Path = ASSETS) -> None:
    checkpoint = load_checkpoint(RunFolder(run).checkpoint)
    if checkpoint.task.name == "general":
        checkpoint = replace(
            checkpoint, training=checkpoint.training | {"credit": OPEN_MOTION_CREDIT}
        )
    save_checkpoint(checkpoint, folder / f"{run.name}.safetensors", compact=True)


def main(names: Annotated[list[str] | None, typer.Argument()] = None, runs: Path = RUNS) -> None:
    for run in trained_together({runs / name: recipe(name, runs) for name in names or CHANGES}):
        bundle(run)
        print(f"Built {run.name}")


if __name__ == "__main__":
    typer.run(main)
