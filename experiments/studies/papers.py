"""Each paper's protocol, with the figures that it published."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from simradar.data.excerpts import Data
from simradar.data.splits import Method, folds, split
from simradar.learn.fitting.runs import fit
from simradar.learn.fitting.settings import Training
from simradar.learn.inputs.labelling import prepare
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.windows import Windows
from simradar.learn.train import Stages, controls, labelled, quietly

Table = tuple[list[str], list[list[str]]]

# Table 5 of the MC-3DCNN paper, on its own unpublished recordings, and the means of its Table 6.
PUBLISHED_GAITS = {"walk": 0.93, "jog": 0.925, "limp": 0.8775, "squat": 0.9268}
PUBLISHED_MEANS = {"mc3dcnn": 0.93, "sc3dcnn": 0.863}
# (validation, test) on IDRad. The MCL paper shows its other comparisons only in a chart.
PUBLISHED_IDRAD = {"mcl": (0.8078, 0.8763), "idrad-cnn": (None, 0.7846)}
IDRAD_HOP_S = 1.0


def gait_folds(
    data: Data, models: Sequence[str], out: str | Path, stages: Stages = quietly, **settings: Any
) -> dict[str, list[dict[str, Any]]]:
    """Four-fold cross-validation by person: each model's results on each fold."""
    excerpts, training = labelled(data, "activity"), Training.checked(settings)
    preprocessing = Preprocessing.matching(excerpts)
    results: dict[str, list[dict[str, Any]]] = {model: [] for model in models}
    for number, parts in enumerate(folds(preprocessing.usable(excerpts), "activity", seed=training.seed), 1):
        clips, held_out = (prepare(part, preprocessing) for part in parts)
        test = Windows(held_out, preprocessing)
        control = controls(clips, test)
        for model in models:
            folder = Path(out) / f"{model}-fold{number}"
            with stages(f"{model}, fold {number}") as progress:
                run = fit(clips, preprocessing, model=model, training=training, out=folder, progress=progress)
            results[model].append(run.scored(run.model.score(test), split="person", controls=control).results)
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
    data: Data, models: Sequence[str], out: str | Path, stages: Stages = quietly, **settings: Any
) -> dict[str, dict[str, Any]]:
    """Each model on the official split where there is one, else on other recordings; windows 1 s apart."""
    excerpts, training = labelled(data, "identity"), Training.checked(settings)
    preprocessing = Preprocessing.matching(excerpts, "spectrogram", "identity")
    excerpts = preprocessing.usable(excerpts)
    method: Method = "official" if all(excerpt.split for excerpt in excerpts) else "auto"
    parts = split(excerpts, "identity", method, preprocessing.window_s, training.seed)
    with stages("Preparing") as progress:
        clips = prepare(parts.train, preprocessing, progress)
    validation, test = prepare(parts.validation, preprocessing), prepare(parts.test, preprocessing)
    results = {}
    for model in models:
        with stages(model) as progress:
            run = fit(
                clips,
                preprocessing,
                task="identity",
                model=model,
                validation=validation,
                training=training,
                out=Path(out) / model,
                progress=progress,
            )
        checked, tested = (
            run.model.score(Windows(part, preprocessing, "identity", hop_s=IDRAD_HOP_S))
            for part in (validation, test)
        )
        accuracy = checked.accuracy if checked.windows else None
        results[model] = run.scored(tested, split=parts.method, validation_accuracy=accuracy).results
    return results


def identity_table(results: dict[str, dict[str, Any]]) -> Table:
    rows = [
        [
            model,
            str(len(result["history"])),
            *map(_percent, (result["validation_accuracy"], result["test"]["accuracy"])),
            *map(_percent, PUBLISHED_IDRAD.get(model, (None, None))),
        ]
        for model, result in results.items()
    ]
    return ["model", "epochs", "validation", "test", "published validation", "published test"], rows


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"
