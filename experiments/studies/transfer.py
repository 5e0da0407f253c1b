"""The sim-to-real experiments: train on simulation, and score on real people."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from simradar.data.excerpts import Data, Excerpt, catalogue
from simradar.errors import InputError
from simradar.files import check_ours, write_text
from simradar.learn.dataset import Dataset
from simradar.learn.fitting.runs import RESULTS_FILE, fit
from simradar.learn.fitting.settings import Training
from simradar.learn.tasks import ACTIVITY
from simradar.learn.train import tested
from simradar.progress import Stages, quietly
from simradar.settings import unknown
from simradar.sim2real.matching import simulate_like
from simradar.sim2real.mixed import ARMS, RESULTS_MARK, beside, pretrain, real_plan, three_ways
from studies import identity, limp
from studies.transfer_plot import write_transfer_plot

Simulator = Callable[
    [Sequence[Excerpt], Path, int, Stages], Data
]  # from real data, a folder and a head count


@dataclass(frozen=True)
class Experiment:
    task: str
    model: str
    window_s: float
    real_seconds: float | None  # labelled real data per class; None is all there is
    sweep_s: tuple[float, ...]
    subjects: int
    simulate: Simulator
    select: Callable[[Data], list[Excerpt]] = catalogue
    pretraining: dict[str, Any] = field(default_factory=dict)  # settings for its own model
    trim: Callable[[Sequence[Excerpt]], list[Excerpt]] = list  # of the real data, but not of `test`


def _like_the_real(real: Sequence[Excerpt], out: Path, subjects: int, stages: Stages) -> Data:
    return simulate_like(real, out, ACTIVITY, stages=stages, subjects=subjects)


EXPERIMENTS = {
    "radhar": Experiment("activity", "points", 2.0, 20.0, (4, 10, 20, 40, 80, 160), 200, _like_the_real),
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
    epochs: int | None = None,
    stages: Stages = quietly,
) -> dict[str, Any]:
    """Run one experiment, and give what `out/results.json` holds.

    Its `real`, `synthetic` and `mixed` are the scores of the first network and seed; `runs` has every
    balanced accuracy. Without `test`, a part of `real` is held out before anything is fitted to it.
    """
    if name not in EXPERIMENTS:
        raise InputError(unknown("experiment", name, list(EXPERIMENTS)))
    experiment, out = EXPERIMENTS[name], Path(out)
    budget = experiment.real_seconds if real_seconds is None else real_seconds
    check_ours(out / RESULTS_FILE, RESULTS_MARK)
    excerpts = experiment.trim(experiment.select(real))
    held_out = None if test is None else experiment.select(test)
    results: dict[str, Any] = {}
    runs: list[dict[str, Any]] = []
    synthetic: list[Excerpt] = []
    for model in models or [experiment.model]:
        plan = real_plan(excerpts, held_out, experiment.task, model, experiment.window_s)
        kept = plan.parts.train + plan.parts.validation
        synthetic = synthetic or catalogue(
            experiment.simulate(kept, out / "simulated", subjects or experiment.subjects, stages)
        )
        dataset = Dataset.prepare(beside(plan, synthetic), stages)
        for seed in range(seeds):
            folder = out / f"{model}-seed{seed}" if results else out
            training = Training(seed=seed, epochs=epochs)
            suited = Training.checked(experiment.pretraining if model == experiment.model else {})
            pretrained = pretrain(
                dataset, Training.among({"seed": seed, "epochs": epochs}, suited), folder, stages
            )
            scores = three_ways(dataset, training, folder, budget, pretrained=pretrained, stages=stages)
            runs += _rows(scores)
            results = results or scores | _background_control(dataset, folder, training)
            for seconds in experiment.sweep_s if sweep and model == results["model"] else ():
                if seconds != budget:
                    place = folder / f"sweep-{seconds:g}s"
                    runs += _rows(
                        three_ways(dataset, training, place, seconds, pretrained=pretrained, stages=stages)
                    )
    results |= {"experiment": name, "runs": runs}
    write_text(out / RESULTS_FILE, json.dumps(results, indent=1))
    write_transfer_plot(out / "accuracy.png", results)
    return results


def _rows(scores: dict[str, Any]) -> list[dict[str, Any]]:
    run = {key: scores[key] for key in ("model", "seed", "real_seconds")}
    return [run | {"arm": arm, "balanced_accuracy": scores[arm]["balanced_accuracy"]} for arm in ARMS]


def _background_control(dataset: Dataset, folder: Path, training: Training) -> dict[str, Any]:
    """What the same network scores from all the real labels but only the points that are not the person."""
    plan = dataset.plan
    if plan.preprocessing.reads == "points":
        parts = replace(plan.parts, train=[excerpt for excerpt in plan.parts.train if not excerpt.synthetic])
        blind = Dataset.prepare(
            replace(plan, preprocessing=plan.preprocessing.changed(keep="background"), parts=parts)
        )
        with suppress(InputError):  # clutter removal leaves no background to learn from
            (run,) = tested([fit(blind, training, folder / "background")], blind)
            return {"background_only": run.results["test"]["balanced_accuracy"]}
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
