"""From a user's recordings to a model for their radar, room and classes, and what that gained."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import kinematics
from simradar.data.excerpts import Data, Excerpt, catalogue, classes_of
from simradar.data.splits import Method
from simradar.errors import InputError
from simradar.files import write_text
from simradar.learn.dataset import Dataset, Plan
from simradar.learn.fitting.runs import RESULTS_FILE, RUNS, Run, fit
from simradar.learn.fitting.settings import Training
from simradar.learn.model import MODEL_FILE, READY_ACTIVITY, Model
from simradar.learn.tasks import ACTIVITY, task_named, task_suiting
from simradar.learn.train import tested
from simradar.progress import Stages, quietly
from simradar.report.training import tested_on, write_training_report
from simradar.settings import listed
from simradar.sim2real.matching import simulate_like
from simradar.sim2real.mixed import train_mixed

DEFAULT_OUT = RUNS / "adapted"
SIMULATED_PEOPLE = 24

Result = dict[str, Any]


def adapt(
    real: Data,
    task: str | None = None,
    *,
    real_seconds: float | None = None,
    out: str | Path = DEFAULT_OUT,
    seed: int = 0,
    stages: Stages = quietly,
) -> Result:
    """Make a model in `out` from recordings, labelled or not. `real_seconds` limits each class's labels.

    `scores` gives the balanced accuracy of what there was before and of the new model, on the same held-out
    windows, and `tested_on` says which. They are empty if there was too little to hold any out.
    """
    excerpts = [replace(excerpt, stands_for_real=True) for excerpt in catalogue(real)]
    chosen, out = task_named(task) if task else task_suiting(excerpts), Path(out)
    has_points = all("points" in excerpt.products for excerpt in excerpts)
    training = Training(seed=seed)
    if chosen is not ACTIVITY or not has_points:
        result = _with_simulation(excerpts, chosen.name, real_seconds, out, seed, stages)
    elif len(classes_of(excerpts, "activity")) < 2 or real_seconds == 0:
        result = _without_labels(excerpts, real_seconds, training, out, stages)
    else:
        result = _from_labels(excerpts, real_seconds, training, out, stages)
    return {"out": out, "task": chosen.name, "classes": Model.load(out).classes, **result}


def _from_labels(
    excerpts: Sequence[Excerpt], real_seconds: float | None, training: Training, out: Path, stages: Stages
) -> Result:
    """The ready-made model goes on learning. If the test part would add to its data, it is fitted twice."""

    def prepared(split_by: Method) -> Dataset:
        plan = Plan.of(excerpts, ACTIVITY.name, split_by=split_by, seed=training.seed, ready=True)
        return Dataset.prepare(plan, stages).unvalidated().with_real_budget(real_seconds, training.seed)

    dataset = prepared("auto")
    shown_s = sum(signal.seconds for signal in dataset.train)
    allowed_s = (real_seconds or float("inf")) * len(classes_of(excerpts, "activity"))
    twice = bool(dataset.plan.parts.test) and shown_s < 0.9 * allowed_s
    with stages("Training") as progress:
        run = fit(dataset, training, out / "tested" if twice else out, progress=progress)
    result = _compared(run, dataset)
    if twice:
        everything = prepared("none")
        with stages("Training on all") as progress:
            fit(everything, training, out, progress=progress)
        result["notes"].append("After that test, the model was trained again with the test part too.")
    return result


def _without_labels(
    excerpts: Sequence[Excerpt], real_seconds: float | None, training: Training, out: Path, stages: Stages
) -> Result:
    """The ready-made model practises on simulated people, before a simulator fitted to these recordings."""
    if real_seconds:
        raise InputError("--real-seconds limits labels, and these recordings have under two activities.")
    ready = Model.load(READY_ACTIVITY)
    ready.preprocessing.usable(excerpts)
    activities = [name for name in ready.classes if name in kinematics.ACTIVITIES]
    simulated = simulate_like(
        excerpts, out / "simulated", ACTIVITY, training.seed, stages, SIMULATED_PEOPLE, activities
    )
    dataset = Dataset.prepare(Plan.of(simulated, start=ready, seed=training.seed), stages)
    with stages("Training") as progress:
        result = _compared(fit(dataset, training, out, ready, progress=progress), dataset)
    result["notes"].append("Without labels there is no real score. Label two activities to get one.")
    return result


def _compared(run: Run, dataset: Dataset) -> Result:
    """The ready-made model is asked only about the classes that it knows, and chooses among those."""
    (run,) = tested([run], dataset)
    write_training_report(run.folder or "", run.results)
    notes = list(run.results["notes"])
    if "test" not in run.results:
        return {"scores": {}, "tested_on": "", "notes": notes}
    ready = Run(Model.load(READY_ACTIVITY), None, {})
    known = [name for name in run.model.classes if name in ready.model.classes]
    scores = {"adapted": run.results["test"]["balanced_accuracy"]}
    if new := sorted(set(run.model.classes) - set(known)):
        notes.append(f"{READY_ACTIVITY} does not know {listed(new)}, so it would get those wrong.")
    before = tested([ready], dataset, known)[0].results.get("test") if known else None
    right = sum(before["per_class"].values()) if before else 0.0
    classes = len(run.results["test"]["per_class"])
    return {
        "scores": {READY_ACTIVITY: right / classes} | scores,
        "tested_on": tested_on(run.results),
        "notes": notes,
    }


def _with_simulation(
    excerpts: Sequence[Excerpt], task: str, real_seconds: float | None, out: Path, seed: int, stages: Stages
) -> Result:
    """No ready-made model fits, so one is first trained on people simulated before the same radar."""
    arms = out / "arms"
    if (out / MODEL_FILE).exists() and not (arms / "mixed" / MODEL_FILE).exists():
        raise InputError(f"{out}: holds another run. Use another --out.")
    results = train_mixed(
        None, excerpts, out=arms, task=task, real_seconds=real_seconds, seed=seed, stages=stages
    )
    Model.load(arms / "mixed").save(out)
    write_text(out / RESULTS_FILE, (arms / "mixed" / RESULTS_FILE).read_text())
    names = {"real": "real data alone", "mixed": "adapted"}
    scores = {name: results[arm]["balanced_accuracy"] for arm, name in names.items()}
    return {"scores": scores, "tested_on": tested_on(results), "notes": results["notes"]}
