"""From recordings to a scored model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from simradar.data.excerpts import Data, describe
from simradar.data.splits import Method
from simradar.learn.augmentation import Augmentation
from simradar.learn.dataset import Dataset, Plan
from simradar.learn.evaluate import scored, unseen
from simradar.learn.fitting.mixing import check_real_share, fit_mixed
from simradar.learn.fitting.runs import RUNS, Run
from simradar.learn.fitting.settings import Device, Schedule, Training
from simradar.learn.inputs.cutting import Window
from simradar.learn.inputs.labelling import labelled_signals
from simradar.learn.inputs.windows import Windows, left_out
from simradar.learn.model import Model
from simradar.learn.predictor import Predictor
from simradar.progress import Stages, quietly

MOST_CONTROL_WINDOWS = 5000


def train(
    data: Data,
    task: str | None = None,
    model: str | None = None,
    out: str | Path | None = None,
    *,
    split_by: Method = "auto",
    activities: Sequence[str] = (),
    window_s: float | None = None,
    real_seconds: float | None = None,
    start: str | Path | Model | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
    schedule: Schedule | None = None,
    weight_decay: float | None = None,
    label_smoothing: float | None = None,
    augmentation: Augmentation | Mapping[str, float] | None = None,
    real_share: float | None = None,
    class_weights: Mapping[str, float] | None = None,
    pose_weight: float | None = None,
    frozen: bool | None = None,
    shuffle_labels: bool | None = None,
    seed: int | None = None,
    device: Device | None = None,
    stages: Stages = quietly,
) -> Run:
    """Train a network on folders, files or recordings, and score it on a part that is held out.

    `task` is "activity" or "identity", and `model` names the network; by default both suit the data.
    The network `motion` begins from the weights of `ready:activity`.
    `start` is a model to fine-tune, and `real_seconds` limits the real training data of each class.
    The keywords from `epochs` to `device` are the settings of `Training`, which gives their defaults.
    The run goes to `out`, or else to a new folder under `runs/`.
    """
    training = Training.among(locals())  # takes up the keywords from `epochs` on
    start = Model.load(start) if start else None
    plan = Plan.of(
        data, task, model, split_by=split_by, activities=activities, window_s=window_s, start=start,
        seed=training.seed, ready=True,
    )  # fmt: skip
    dataset = Dataset.prepare(plan, stages, bool(training.pose_weight))
    dataset = dataset.with_real_budget(real_seconds, training.seed)
    check_real_share(training, dataset)
    kind = model or (plan.preprocessing.reads if plan.preprocessing.any_radar else plan.network)
    folder = Path(out or RUNS / f"{plan.task.name}-{kind}")
    run = fit_mixed(dataset, training, folder, start=start, numbered=out is None, stages=stages)
    return tested([run], dataset)[0] if run.folder else run  # under torchrun, only the leader has a folder


def tested(
    runs: Sequence[Run], dataset: Dataset, among: Sequence[str] | None = None, hop_s: float | None = None
) -> list[Run]:
    """The runs with their scores, all on the same windows of the test part, which is first read here.

    They stay without one if none of it is new to them. `among` narrows the classes tested and predicted.
    """
    plan = dataset.plan
    predictors = [Predictor(run.model, among, enrolled=False) for run in runs]
    excerpts, notes = unseen(predictors, plan.parts.test)
    signals = labelled_signals(excerpts, plan.preprocessing)
    windows = Windows(signals, plan.preprocessing, plan.task, predictors[0].classes, hop_s)
    if not windows:
        return list(runs)
    notes += left_out(excerpts, signals, windows)
    scores = [replace(scored(predictor, windows, excerpts), notes=notes) for predictor in predictors]
    controls = {"chance": scores[0].chance}
    if plan.preprocessing.reads == "points":
        known = Windows(dataset.train, plan.preprocessing, plan.task, windows.classes)
        controls["point count"] = count_control(known, windows)
    used = [signal.excerpt for signal in windows.signals if signal.excerpt]
    about = {"split": plan.parts.method, "example": used[0].name, "test_data": describe(set(used))}
    return [
        run.scored(score, about | {"controls": controls}) for run, score in zip(runs, scores, strict=True)
    ]


def count_control(train: Windows, test: Windows) -> float:
    """The balanced accuracy of a random forest that sees only the number of the person's points per frame."""
    from sklearn.ensemble import RandomForestClassifier  # slow to import, and only training needs it
    from sklearn.metrics import recall_score

    def features(window: Window) -> list[float]:
        counts = np.diff(window.signal.offsets[round(window.start) :][: round(window.frames) + 1])
        return [counts.mean(), counts.std(), (counts == 0).mean(), *np.quantile(counts, [0.1, 0.5, 0.9])]

    chosen = np.random.default_rng(0).permutation(np.flatnonzero(train.present))[:MOST_CONTROL_WINDOWS]
    forest = RandomForestClassifier(50, min_samples_leaf=2, class_weight="balanced", random_state=0)
    forest.fit([features(train.items[index]) for index in chosen], train.labels[chosen])
    answers = np.where(test.present, forest.predict(list(map(features, test.items))), -1)
    return float(recall_score(test.labels, answers, labels=np.unique(test.labels), average="macro"))
