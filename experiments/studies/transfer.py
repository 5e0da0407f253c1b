"""The sim-to-real experiments: train on simulation, and score on real people."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from simradar.data.excerpts import Data, Excerpt, Task, catalogue
from simradar.data.splits import split
from simradar.data.store import find_recordings
from simradar.errors import InputError
from simradar.files import write_text
from simradar.learn.fitting.runs import RESULTS_FILE, Run
from simradar.learn.train import Stages, labelled, quietly
from simradar.settings import unknown
from simradar.sim2real.matching import simulate_like
from simradar.sim2real.mixed import ARMS, MixedStudy
from studies import identity, limp
from studies.transfer_plot import write_transfer_plot

Simulator = Callable[
    [Sequence[Excerpt], Path, int, Stages], Data
]  # from real data, a folder and a head count


@dataclass(frozen=True)
class Experiment:
    task: Task
    model: str
    window_s: float
    real_seconds: float | None  # labelled real data per class; None is all there is
    sweep_s: tuple[float, ...]
    subjects: int
    simulate: Simulator
    select: Callable[[Data], list[Excerpt]] = catalogue
    pretraining: dict[str, Any] = field(default_factory=dict)  # settings for its own model
    trim: Callable[[Sequence[Excerpt]], list[Excerpt]] = list  # of the real data, but not of `test`


def _like_the_real(task: Task) -> Simulator:
    return lambda real, out, subjects, stages: simulate_like(
        real, out, task, stages=stages, subjects=subjects
    )


EXPERIMENTS = {
    "radhar": Experiment(
        "activity", "points", 2.0, 20.0, (4, 10, 20, 40, 80, 160), 200, _like_the_real("activity")
    ),
    "limp": Experiment(
        "activity",
        "mcl",
        limp.WINDOW_S,
        None,
        (3, 9, 27, 81),
        limp.SUBJECTS,
        lambda real, out, subjects, stages: limp.moving_excerpts(
            limp.simulate_limp_set(0, subjects, stages=stages)
        ),
        limp.moving_excerpts,
        limp.PRETRAINING,
    ),
    "identity": Experiment(
        "identity",
        "gait",
        4.0,
        30.0,
        (8, 16, 30, 60, 120),
        identity.SUBJECTS,
        identity.synthetic_people,
        pretraining=identity.PRETRAINING,
        trim=identity.from_first_steps,
    ),
}


@dataclass(frozen=True)
class _Unopened:
    """Test data that is first read when something iterates over it."""

    data: Data
    select: Callable[[Data], list[Excerpt]]

    def __iter__(self) -> Any:
        return iter(self.select(self.data))


def sim_to_real(
    name: str,
    real: Data,
    test: str | Path | None = None,
    *,
    out: str | Path,
    real_seconds: float | None = None,
    seeds: int = 1,
    models: Sequence[str] = (),
    sweep: bool = False,
    subjects: int | None = None,
    stages: Stages = quietly,
    **settings: Any,
) -> dict[str, Any]:
    """Run one experiment, and give what `out/results.json` holds.

    Its `real`, `synthetic` and `mixed` are the scores of the first network and seed; `runs` has every
    balanced accuracy. Without `test`, a part of `real` is held out before anything is fitted to it.
    """
    if name not in EXPERIMENTS:
        raise InputError(unknown("experiment", name, list(EXPERIMENTS)))
    experiment, out = EXPERIMENTS[name], Path(out)
    budget = experiment.real_seconds if real_seconds is None else real_seconds
    excerpts = labelled(experiment.select(real), experiment.task)
    if test is not None:
        find_recordings(test)  # a wrong path should not cost a simulation
    parts = split(excerpts, experiment.task, "none" if test else "auto", experiment.window_s)
    seen = excerpts if test else [*parts.train, *parts.validation]
    synthetic = catalogue(
        experiment.simulate(seen, out / "simulated", subjects or experiment.subjects, stages)
    )

    results: dict[str, Any] = {}
    runs: list[dict[str, Any]] = []
    for model in models or [experiment.model]:
        held_out = None if test is None else _Unopened(test, experiment.select)
        choices = {"task": experiment.task, "model": model, "window_s": experiment.window_s, "stages": stages}
        study = MixedStudy.prepare(synthetic, experiment.trim(excerpts), held_out, **choices)  # type: ignore[arg-type]
        for seed in range(seeds):
            folder = out / f"{model}-seed{seed}" if results else out
            training: dict[str, Any] = settings | {"seed": seed}
            first = folder / ("pretrained" if experiment.task == "identity" else "synthetic")
            suited = experiment.pretraining if model == experiment.model else {}
            pretrained = study.pretrain(first, **suited | training)
            scores = study.run(folder, budget, pretrained=pretrained, **training)
            runs += _rows(scores, model, seed, budget)
            if sweep and model == (results or scores)["model"]:
                runs += _sweep(study, pretrained, folder, set(experiment.sweep_s) - {budget}, training)
            results = results or scores | _background_control(study, folder, training)
    results |= {"experiment": name, "runs": runs}
    write_text(out / RESULTS_FILE, json.dumps(results, indent=1))
    write_transfer_plot(out / "accuracy.png", results)
    return results


def _rows(scores: dict[str, Any], model: str, seed: int, seconds: float | None) -> list[dict[str, Any]]:
    run = {"model": model, "seed": seed, "real_seconds": seconds}
    return [
        run | {"arm": arm, "balanced_accuracy": scores[arm]["balanced_accuracy"]}
        for arm in ARMS
        if arm in scores
    ]


def _sweep(
    study: MixedStudy, pretrained: Run, folder: Path, budgets: set[float], training: dict[str, Any]
) -> list[dict[str, Any]]:
    rows = []
    for seconds in sorted(budgets):
        scores = study.run(folder / f"sweep-{seconds:g}s", seconds, pretrained=pretrained, **training)
        rows += _rows(scores, study.model, training["seed"], seconds)
    return rows


def _background_control(study: MixedStudy, folder: Path, training: dict[str, Any]) -> dict[str, Any]:
    """What the same network scores from all the real labels but only the points that are not the person."""
    if study.preprocessing.reads != "points":
        return {}
    blind = replace(study, preprocessing=study.preprocessing.changed(keep="background"))
    with suppress(InputError):  # clutter removal leaves no background to learn from
        scores = blind.run(folder / "background", arms=["real"], **training)
        return {"background_only": scores["real"]["balanced_accuracy"]}
    return {}


def summary_table(results: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    """Balanced accuracy by network and budget: the mean over seeds, and their range."""

    def cell(arm: str, model: str, seconds: float | None) -> str:
        wanted = {"arm": arm, "model": model, "real_seconds": seconds}
        values = 100 * np.array(
            [r["balanced_accuracy"] for r in results["runs"] if wanted.items() <= r.items()]
        )
        return f"{values.mean():.1f}%" + (
            f" ({values.min():.1f} to {values.max():.1f})" if len(values) > 1 else ""
        )

    cases = dict.fromkeys((run["model"], run["real_seconds"]) for run in results["runs"])
    rows = [[m, "all" if s is None else f"{s:g}", *(cell(arm, m, s) for arm in ARMS)] for m, s in cases]
    return ["network", "real s per class", *ARMS], rows
