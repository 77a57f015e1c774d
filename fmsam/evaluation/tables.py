"""Results as rows of plain text, for any writer or widget to lay out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fmsam.evaluation.intervals import CONFIDENCE, paired_differences
from fmsam.evaluation.published import published_for
from fmsam.evaluation.ranking import Ranking
from fmsam.evaluation.results import Results, known_mean
from fmsam.forecasting.file_model import FORECAST_FILE
from fmsam.forecasting.model import ModelInfo

Breakdown = Literal["action", "joint"]

_BUDGET = {
    "preset": "{} preset",
    "steps": "{:,} steps",
    "epochs": "{:.1f} epochs",
    "seconds": "{:,.0f} s",
    "device": "on {}",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # The others hold figures.


def tables(
    results: Results, by: Sequence[Breakdown] = (), ranking: Ranking | None = None
) -> list[Table]:
    """The errors, each breakdown asked for, the differences if there are any, and the costs."""
    compared = [_differences(results)] if len(results.scores) > 1 else []
    breakdowns = [_breakdown(results, kind) for kind in by]
    ranked = [_ranked(results, ranking)] if ranking else []
    return [_errors(results), *breakdowns, *compared, _costs(results), *ranked]


def stamp(results: Results) -> list[str]:
    """What a reader needs to trust the tables, a line for each matter."""
    protocol = results.protocol
    counts = f"recordings: {len(results.recordings):,}, windows: {len(results.origin_times):,}"
    online = " (uses earlier frames; not comparable with published figures)"
    lines = [
        f"Protocol: {protocol.description}; {counts}",
        f"Memory: {protocol.memory}{online if protocol.memory == 'online' else ''}",
        f"Unit: {protocol.unit}",
    ]
    if protocol.labels != protocol.true_ms:
        true_ms = ", ".join(map(str, protocol.true_ms))
        lines.append(f"Horizons: the customary labels; the true times are {true_ms} ms")
    for model, label in enumerate(model_labels(results)):
        lines.append(f"Model {label}: {_provenance(results.scores[model].info)}")
        if figures := published_for(results, model):
            lines.append(
                f"Published {figures.method}: windows: {figures.windows}; {figures.source}"
            )
    return [*dict.fromkeys(lines), *(f"Skipped {reason}" for reason in results.skipped)]


def model_labels(results: Results) -> list[str]:
    """Names, told apart if they repeat, and marked if a figure must not be taken at face value."""
    labels, seen = [], Counter[str]()
    for info in (scores.info for scores in results.scores):
        seen[info.name] += 1
        notes = [info.title] if info.title.endswith("-style") else []
        if info.trained_slots and results.protocol.memory != "frozen":
            notes.append(f"memory {results.protocol.memory}")
        if seen[info.name] > 1:
            notes.append(str(seen[info.name]))
        labels.append(f"{info.name} ({', '.join(notes)})" if notes else info.name)
    return labels


def _ranked(results: Results, ranking: Ranking) -> Table:
    labels, windows, by_lead = model_labels(results), ranking.windows(results), ranking.by_lead
    title = f"{ranking.order.capitalize()} windows of {labels[0]}"
    return Table(
        f"{title}, by its lead over {labels[1]}" if by_lead else title,
        ["Clip", "Action", "Origin (s)", "Lead" if by_lead else "Error"],
        [[str(w.path), w.action, f"{w.origin_time:.3f}", _figure(w.value)] for w in windows],
        text_columns=2,
    )


def _errors(results: Results) -> Table:
    rows = []
    for model, label in enumerate(model_labels(results)):
        rows.append([label, *_with_mean(results.by_horizon(model))])
        if figures := published_for(results, model):
            note = "" if figures.windows == results.protocol.windows else ", other windows"
            cells = map(_figure, [*figures.errors, figures.mean])
            rows.append([f"{figures.method}, published{note}", *cells])
    return Table("Error by horizon", ["Model", *_horizons(results)], rows)


def _breakdown(results: Results, kind: Breakdown) -> Table:
    split = results.by_action if kind == "action" else results.by_joint
    models = {label: split(model) for model, label in enumerate(model_labels(results))}
    rows = [
        [name, label, *_with_mean(errors[name])]
        for name in split(0)
        for label, errors in models.items()
    ]
    return Table(f"Error by {kind}", [kind.capitalize(), "Model", *_horizons(results)], rows, 2)


def _differences(results: Results) -> Table:
    base, *others = model_labels(results)
    rows = []
    for model, label in enumerate(others, start=1):
        intervals = paired_differences(results, model)
        rows.append([label, *(_figure(interval.value, "+") for interval in intervals)])
        rows.append(["  at least", *(_figure(interval.low, "+") for interval in intervals)])
        rows.append(["  at most", *(_figure(interval.high, "+") for interval in intervals)])
    title = f"Error minus that of {base}, with paired {CONFIDENCE:.0%} confidence intervals"
    return Table(title, ["Model", *_horizons(results)], rows)


def _costs(results: Results) -> Table:
    rows = [
        [
            label,
            "n/a" if scores.info.architecture == FORECAST_FILE else f"{scores.info.parameters:,}",
            _figure(results.bone_stretch(model)),
            _figure(scores.latency_ms),
        ]
        for model, (label, scores) in enumerate(
            zip(model_labels(results), results.scores, strict=True)
        )
    ]
    header = ["Model", "Parameters", "Bone stretch (%)", "Latency (ms)"]
    return Table(
        "Size, bone stretch, and the time of one forecast with memory frozen", header, rows
    )


def _provenance(info: ModelInfo) -> str:
    kind = "stored forecasts" if info.architecture == FORECAST_FILE else info.title
    facts = [kind, f"SHA-256 {info.digest[:16]}" if info.digest else "no checkpoint"]
    budget = [
        form.format(info.training[key]) for key, form in _BUDGET.items() if key in info.training
    ]
    return "; ".join([*facts, f"trained: {', '.join(budget)}"] if budget else facts)


def _horizons(results: Results) -> list[str]:
    return [*(f"{label} ms" for label in results.protocol.labels), "Mean"]


def _with_mean(errors: np.ndarray) -> Iterable[str]:
    return map(_figure, [*errors.tolist(), float(known_mean(errors))])


def _figure(value: float | None, sign: str = "") -> str:
    return "n/a" if value is None or np.isnan(value) else f"{value:{sign}z.2f}"
