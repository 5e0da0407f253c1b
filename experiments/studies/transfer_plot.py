"""Accuracy against labelled real data, with and without simulation."""

from pathlib import Path
from typing import Any

import numpy as np

from simradar.files import atomic
from simradar.report.page import SOURCE_COLOURS, new_figure

LABELS = {"real": "real only", "synthetic": "simulation only", "mixed": "simulation and real"}


def write_transfer_plot(path: Path, results: dict[str, Any]) -> None:
    """Curves for the first network where budgets were swept, and otherwise bars for each network."""
    figure = new_figure(7, 4)
    axes = figure.subplots()
    runs = results["runs"]
    models = list(dict.fromkeys(run["model"] for run in runs))
    budgets = sorted({run["real_seconds"] for run in runs} - {None})
    swept = len(budgets) > 1
    cases = [(models[0], s) for s in budgets] if swept else [(m, results["real_seconds"]) for m in models]
    for place, (arm, label) in enumerate(LABELS.items()):
        scores = 100 * np.array(
            [
                [
                    r["balanced_accuracy"]
                    for r in runs
                    if (r["arm"], r["model"], r["real_seconds"]) == (arm, *case)
                ]
                for case in cases
            ]
        )
        mean, low, high = scores.mean(axis=1), scores.min(axis=1), scores.max(axis=1)
        if arm == "synthetic" and results["task"] == "identity":
            label = "enrolled in a synthetic embedding"
        style: dict[str, Any] = {"label": label, "color": SOURCE_COLOURS[arm]}
        if swept:
            axes.plot(budgets, mean, "o-", **style)
            axes.fill_between(budgets, low, high, color=style["color"], alpha=0.15, linewidth=0)
        else:
            axes.bar(
                np.arange(len(cases)) + 0.27 * (place - 1),
                mean,
                0.25,
                yerr=[mean - low, high - mean],
                **style,
            )
    if swept:
        axes.set(xscale="log", xlabel="labelled real data per class (s)")
        axes.set_xticks(budgets, [f"{seconds:g}" for seconds in budgets])
        axes.minorticks_off()
    else:
        axes.set_xticks(range(len(models)), models)
    seeds = len({run["seed"] for run in runs})
    spread = f"; mean and range of {seeds} seeds" if seeds > 1 else ""
    sources = " and ".join(results["test_data"])
    axes.set(ylabel="balanced accuracy (%)", title=f"{results['experiment']}: {sources} test data{spread}")
    axes.set_ylim(top=100)
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="lower right")
    with atomic(path) as scratch:
        figure.savefig(scratch, format="png")
