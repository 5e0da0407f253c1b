"""Each paper's protocol, with the figures that it published."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from simradar.data.excerpts import Data, Excerpt, catalogue
from simradar.data.splits import Method, Split, groups_of
from simradar.errors import InputError
from simradar.learn.dataset import Dataset, Plan
from simradar.learn.fitting.runs import fit
from simradar.learn.fitting.settings import Training
from simradar.learn.train import tested
from simradar.progress import Stages, quietly

Table = tuple[list[str], list[list[str]]]

# Table 5 of the MC-3DCNN paper, on its own unpublished recordings, and the means of its Table 6.
PUBLISHED_GAITS = {"walk": 0.93, "jog": 0.925, "limp": 0.8775, "squat": 0.9268}
PUBLISHED_MEANS = {"mc3dcnn": 0.93, "sc3dcnn": 0.863}
# (validation, test) on IDRad. The MCL paper shows its other comparisons only in a chart.
PUBLISHED_IDRAD = {"mcl": (0.8078, 0.8763), "idrad-cnn": (None, 0.7846)}
IDRAD_HOP_S = 1.0
FOLDS = 4


def folds(excerpts: Sequence[Excerpt], seed: int = 0) -> list[Split]:
    """Each person is tested once."""
    people = groups_of([excerpt for excerpt in excerpts if not excerpt.empty], "person")
    if len(people) < FOLDS:
        raise InputError(f"{FOLDS} folds need at least {FOLDS} people, and there are {len(people)}.")
    return [
        Split("person", [e for k in kept for e in people[k]], [], [e for k in held for e in people[k]])
        for kept, held in KFold(FOLDS, shuffle=True, random_state=seed).split(people)
    ]


def gait_folds(
    data: Data, models: Sequence[str], out: Path, training: Training, stages: Stages = quietly
) -> dict[str, list[dict[str, Any]]]:
    """Four-fold cross-validation by person: each model's results on each fold."""
    excerpts, results = catalogue(data), {model: list[dict[str, Any]]() for model in models}
    for model in models:
        plan = Plan.of(excerpts, "activity", model, split_by="none")
        for number, parts in enumerate(folds(plan.parts.train + plan.parts.validation, training.seed), 1):
            dataset = Dataset.prepare(replace(plan, parts=parts))
            with stages(f"{model}, fold {number}") as progress:
                run = fit(dataset, training, out / f"{model}-fold{number}", progress=progress)
            results[model].append(tested([run], dataset)[0].results)
    return results


def gait_table(model: str, results: Sequence[dict[str, Any]]) -> Table:
    def row(name: str, values: Sequence[float], published: float | None = None) -> list[str]:
        return [name, *map(_percent, [*values, float(np.mean(values)), published])]

    published = PUBLISHED_GAITS if model == "mc3dcnn" else {}
    recalls = [result["test"]["per_class"] for result in results]
    rows = [row(gait, [r.get(gait, np.nan) for r in recalls], published.get(gait)) for gait in recalls[0]]
    rows.append(row("mean", [r["test"]["balanced_accuracy"] for r in results], PUBLISHED_MEANS.get(model)))
    rows.append(row("control: point count", [r["controls"]["point count"] for r in results]))
    return [model, *(f"fold {n + 1}" for n in range(len(results))), "mean", "published"], rows


def identity_comparison(
    data: Data, models: Sequence[str], out: Path, training: Training, stages: Stages = quietly
) -> dict[str, dict[str, Any]]:
    """Each model on the official split where there is one, else on other recordings; windows 1 s apart."""
    excerpts, results = catalogue(data), {}
    method: Method = "official" if all(excerpt.split for excerpt in excerpts) else "auto"
    for model in models:
        dataset = Dataset.prepare(
            Plan.of(excerpts, "identity", model, split_by=method, seed=training.seed), stages
        )
        with stages(model) as progress:
            run = fit(dataset, training, out / model, progress=progress)
        results[model] = tested([run], dataset, hop_s=IDRAD_HOP_S)[0].results
    return results


def identity_table(results: dict[str, dict[str, Any]]) -> Table:
    rows = [
        [
            model,
            str(len(result["history"])),
            *map(_percent, (_validation(result), result["test"]["accuracy"])),
            *map(_percent, PUBLISHED_IDRAD.get(model, (None, None))),
        ]
        for model, result in results.items()
    ]
    return ["model", "epochs", "validation", "test", "published validation", "published test"], rows


def _validation(result: dict[str, Any]) -> float | None:
    return next((epoch["validation"] for epoch in result["history"] if epoch.get("kept")), None)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"
