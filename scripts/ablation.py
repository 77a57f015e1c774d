"""What each part of FMS-AM is worth on CMU: `python -m scripts.ablation`.

This reports on the test clips, so it is no way to choose settings.
"""

import statistics
from dataclasses import replace
from pathlib import Path

import typer

from fmsam.evaluation.runner import evaluate
from fmsam.forecasting.loading import load_model
from fmsam.training.settings import TrainSettings
from scripts.build_models import recipe
from scripts.factor_probe import factor_table
from scripts.markdown import markdown_row, markdown_table
from scripts.together import trained_together

SEEDS = 3
PAPER_EPOCHS = 6

# Name: changes to the default, and how many seeds.
VARIANTS = {
    "Default": ((), SEEDS),
    "No memory": (("pattern_slots=0", "outcome_slots=0"), SEEDS),
    "Only the paper's slots": (("outcome_slots=0",), 1),
    "No factorisation": (("masks=none", "subject_weight=0", "task_weight=0"), 1),
    "One head": (("heads=1",), 1),
    "Fixed masks": (("masks=fixed",), 1),
    "Wholly predicted masks": (("masks=predicted",), 1),
    "No diversity loss": (("diversity_weight=0",), 1),
    "No consolidation loss": (("consolidation_weight=0",), 1),
}


def recipes(runs: Path) -> dict[str, dict[Path, TrainSettings]]:
    default = recipe("fmsam-cmu")
    variants = {
        name: [replace(default, change=change, seed=seed) for seed in range(seeds)]
        for name, (change, seeds) in VARIANTS.items()
    }
    paper = replace(default, preset="paper", change=(f"epochs={PAPER_EPOCHS}",))
    variants[f"Paper preset, {PAPER_EPOCHS} epochs"] = [paper]
    return {
        name: {runs / f"{_slug(name)}-{each.seed}": each for each in settings}
        for name, settings in variants.items()
    }


def row(name: str, runs: dict[Path, TrainSettings]) -> str:
    models, data = [load_model(path) for path in runs], next(iter(runs.values())).data
    cells = []
    for mode, slots in (("off", "trained_slots"), ("frozen", None), ("online", "online_slots")):
        if slots and not getattr(models[0].info, slots):
            cells.append("")
            continue
        results = evaluate(data, models, memory=mode)  # type: ignore[arg-type]
        means = [results.mean(index) for index in range(len(models))]
        spread = f" ± {statistics.stdev(means):.2f}" if len(means) > 1 else ""
        cells.append(f"{statistics.mean(means):.2f}{spread}")
    return markdown_row(name, *cells)


def _slug(name: str) -> str:
    return "".join(letter if letter.isalnum() else "-" for letter in name.lower())


def main(runs: Path = Path("runs/ablation")) -> None:
    variants = recipes(runs)
    for path in trained_together({path: s for own in variants.values() for path, s in own.items()}):
        print(f"Trained {path}")
    rows = (row(name, own) for name, own in variants.items())
    print(markdown_table(("Variant", "Off", "Frozen", "Online"), rows), end="\n\n")
    print(factor_table(next(iter(variants["Default"])), Path(recipe("fmsam-cmu").data)))


if __name__ == "__main__":
    typer.run(main)
