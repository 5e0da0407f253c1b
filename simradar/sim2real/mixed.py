"""Real data alone, synthetic alone and both together, scored on the same real windows."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simradar.data.excerpts import Data, catalogue, classes_of, with_activities, with_one_name_each
from simradar.errors import InputError
from simradar.files import check_ours, exclusive, write_text
from simradar.learn.dataset import Dataset, Plan
from simradar.learn.fitting.mixing import ENROLLING_EPOCHS, Mixing, check_real_share, fit_mixed
from simradar.learn.fitting.runs import RESULTS_FILE, Run, fit
from simradar.learn.fitting.settings import Device, Training
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.train import tested
from simradar.progress import Stages, quietly
from simradar.report.training import write_training_report
from simradar.settings import listed
from simradar.sim2real.matching import simulate_like

ARMS = ("real", "synthetic", "mixed")
ENROLLING_RATE = 0.02
RESULTS_MARK = b'"left_out"'


def train_mixed(
    synthetic: Data | None,
    real: Data | None = None,
    test: Data | None = None,
    *,
    out: str | Path,
    task: str | None = None,
    model: str | None = None,
    real_seconds: float | None = None,
    mixing: Mixing = "finetune",
    window_s: float | None = None,
    epochs: int | None = None,
    real_share: float | None = None,
    seed: int | None = None,
    device: Device | None = None,
    training: Training | None = None,
    stages: Stages = quietly,
) -> dict[str, Any]:
    """Train each of the three arms into a folder of its name under `out`, and give `out/results.json`.

    Without `test`, a part of `real` is held out first. Without `synthetic`, data is then simulated to match
    the rest. Without `real` there is only the synthetic arm. `real_seconds` is the labelled real data allowed
    per class. `training` holds the trainer's other settings.
    """
    training = Training.among(locals(), training)
    out = Path(out)
    check_ours(out / RESULTS_FILE, RESULTS_MARK)
    if (first := real or synthetic) is None:
        raise InputError("give synthetic recordings, real ones, or both.")
    plan = real_plan(first, test, task, model, window_s, bool(real), training.seed)
    if real:
        kept = plan.parts.train + plan.parts.validation
        synthetic = synthetic or simulate_like(kept, out / "simulated", plan.task, training.seed, stages)
        plan = beside(plan, synthetic)
    dataset = Dataset.prepare(plan, stages)
    check_real_share(training, dataset)
    return three_ways(dataset, training, out, real_seconds, mixing, stages=stages)


def real_plan(
    real: Data,
    test: Data | None,
    task: str | None,
    network: str | None,
    window_s: float | None,
    stands_for_real: bool = True,
    seed: int = 0,
) -> Plan:
    """With `test` as its test part, or else a part of `real`."""
    excerpts = [replace(excerpt, stands_for_real=stands_for_real) for excerpt in catalogue(real)]
    plan = Plan.of(
        excerpts, task, network, split_by="auto" if test is None else "none", window_s=window_s, seed=seed
    )
    if test is not None:
        return plan.tested_on(with_one_name_each(catalogue(test), plan.task.classes_in(plan.parts.train)))
    if stands_for_real and not plan.parts.test:
        raise InputError(
            f"{excerpts[0].name}: too little real data to hold some out. Add more, or give --test."
        )
    return plan


def beside(plan: Plan, synthetic: Data) -> Plan:
    """A plan for real recordings, with synthetic ones added to its training part."""
    real, task, before = plan.parts.train, plan.task, plan.preprocessing
    classes = task.classes_in(real)
    added = with_one_name_each(catalogue(synthetic), classes)
    for other in (excerpt for excerpt in added if not excerpt.synthetic):
        raise InputError(f"{other.name}: is {other.source}, not synthetic. Give it with --real.")
    simulated, notes = task.classes_in(added), list(plan.notes)
    if not task.enrols:
        if len(shared := sorted(set(classes) & set(simulated))) < 2:
            raise InputError(
                f"real ({listed(classes)}) and synthetic ({listed(simulated)}) recordings need two "
                "activities in common. Name the real ones as the simulator does, or generate others."
            )
        added = with_activities(added, shared)
        if unused := sorted(set(simulated) - set(shared)):
            notes.append(f"Left out the simulated {listed(unused)}, which the real recordings lack.")
    # The simulation may have found a mount that the real recordings do not state.
    preprocessing = Preprocessing.matching(
        [*real, *added], before.sees, task, before.window_s, before.any_radar
    )
    parts = replace(plan.parts, train=[*real, *preprocessing.usable(added)])
    return replace(plan, preprocessing=preprocessing, parts=parts, notes=notes)


def pretrain(dataset: Dataset, training: Training, out: Path, stages: Stages = quietly) -> Run:
    """On the synthetic signals alone: no real label reaches its weights or picks its epoch."""
    folder = out / ("pretrained" if dataset.plan.task.enrols and _has_real(dataset) else "synthetic")
    with stages("Training (synthetic)") as progress:
        return fit(dataset.only(synthetic=True), training, folder, progress=progress)


def three_ways(
    dataset: Dataset,
    training: Training,
    out: Path,
    real_seconds: float | None = None,
    mixing: Mixing = "finetune",
    pretrained: Run | None = None,
    stages: Stages = quietly,
) -> dict[str, Any]:
    """Train and score the arms. The table lets each choose among the classes that all of them know."""
    task, dataset = dataset.plan.task, dataset.with_real_budget(real_seconds, training.seed)
    with exclusive(out):
        runs = {"synthetic": (pretrained := pretrained or pretrain(dataset, training, out, stages))}
        if _has_real(dataset):
            real = dataset.only(synthetic=False, classes=None if task.enrols else pretrained.model.classes)
            with stages("Training (real)") as progress:
                runs["real"] = fit(real, training, out / "real", progress=progress)
            if task.enrols:
                frozen = training.changed(frozen=True, learning_rate=ENROLLING_RATE, epochs=ENROLLING_EPOCHS)
                runs["synthetic"] = fit(real.unvalidated(), frozen, out / "synthetic", pretrained.model)
            runs["mixed"] = fit_mixed(
                dataset, training, out / "mixed", mixing=mixing, pretrained=pretrained, stages=stages
            )
        results = _results(runs, dataset) | {
            "real_seconds": real_seconds,
            "mixing": mixing,
            "seed": training.seed,
        }
        write_text(out / RESULTS_FILE, json.dumps(results, indent=1))
    return results


def _has_real(dataset: Dataset) -> bool:
    return not all(signal.synthetic for signal in dataset.train)


def _results(runs: dict[str, Run], dataset: Dataset) -> dict[str, Any]:
    plan = dataset.plan
    shared = sorted(set.intersection(*(set(run.model.classes) for run in runs.values())))
    results: dict[str, Any] = {"task": plan.task.name, "model": plan.network, "classes": shared}
    if "mixed" in runs and len(runs["mixed"].model.classes) > len(shared):
        results["mixed_all_classes"] = tested([runs["mixed"]], dataset)[0].results.get("test")
    controlled = dataset.only(synthetic=False) if "real" in runs else dataset
    scored: Sequence[Run] = tested(list(runs.values()), controlled, among=shared)
    if plan.parts.test and "test" not in scored[0].results:
        raise InputError(f"the test data has no window of {listed(shared)} that was not trained on.")
    for run in scored:
        write_training_report(run.folder or "", run.results)
    real = [excerpt for excerpt in (*plan.parts.train, *plan.parts.test) if not excerpt.synthetic]
    return results | {
        "left_out": sorted(set(classes_of(real, plan.task.target)) - set(shared)),
        "notes": dataset.notes,
        **{key: scored[0].results.get(key) for key in ("split", "test_data", "controls")},
        **dict.fromkeys(ARMS),
        **{arm: run.results.get("test") for arm, run in zip(runs, scored, strict=True)},
    }
