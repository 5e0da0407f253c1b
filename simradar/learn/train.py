"""From recordings to a scored model."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from simradar.data.excerpts import Data, Excerpt, Task, catalogue, classes_of, describe, with_activities
from simradar.data.splits import GAP_S, Method, split
from simradar.errors import InputError
from simradar.learn.controls import count_control
from simradar.learn.fitting.runs import RUNS, Run, fit
from simradar.learn.fitting.settings import Training
from simradar.learn.inputs.labelling import Clip, Progress, prepare, within_budget
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import Model
from simradar.learn.networks import network_named
from simradar.learn.scores import Score

Stages = Callable[[str], AbstractContextManager[Progress | None]]  # a progress callback for each named stage


def quietly(stage: str) -> AbstractContextManager[None]:
    return nullcontext()


def default_network(excerpts: Sequence[Excerpt], task: Task | None = None) -> str:
    leading = [excerpt for excerpt in excerpts if not excerpt.synthetic] or excerpts
    if not any("points" in excerpt.products for excerpt in leading):
        return "mcl"
    return "gait" if (task or default_task(excerpts, "points")) == "identity" else "points"


def default_task(excerpts: Sequence[Excerpt], model: str) -> Task:
    """Activity, unless the recordings that suit the model show several people doing the same."""
    suiting = [e for e in excerpts if network_named(model).sees in e.products] or excerpts
    one_activity = len(classes_of(suiting, "activity")) < 2 <= len(classes_of(suiting, "identity"))
    return "identity" if one_activity else "activity"


def labelled(data: Data, task: Task, activities: Sequence[str] = ()) -> list[Excerpt]:
    """The recordings, refused if none has a label for the task."""
    if task not in ("activity", "identity"):
        raise InputError(f"unknown task '{task}'. Choose activity or identity.")
    excerpts = with_activities(catalogue(data), activities) if activities else catalogue(data)
    if not classes_of(excerpts, task):
        flag = "--activity" if task == "activity" else "--subject"
        where = f"{excerpts[0].name}: " if excerpts else ""
        raise InputError(f"{where}no recording is labelled for {task}. Import or record them with {flag}.")
    return excerpts


def train(
    data: Data,
    task: Task | None = None,
    model: str | None = None,
    out: str | Path | None = None,
    *,
    split_by: Method = "auto",
    activities: Sequence[str] = (),
    window_s: float | None = None,
    real_seconds: float | None = None,
    start: str | Path | Model | None = None,
    stages: Stages = quietly,
    **settings: Any,
) -> Run:
    """Split, train and score. `settings` are those of `Training`, such as `epochs` and `seed`.

    `start` is a model to fine-tune, and `real_seconds` limits the real training data of each class.
    The run goes to `out`, or else to a new folder under `runs/`.
    """
    training, begin = Training.checked(settings), Model.load(start) if start else None
    if begin and window_s and abs(window_s - begin.preprocessing.window_s) > 0.1:
        raise InputError(
            f"fine-tuning keeps the window of {begin.preprocessing.window_s:g} s. Leave --window out."
        )
    excerpts = catalogue(data)
    model = model or (begin.card.network if begin else default_network(excerpts, task))
    task = task or (begin.task if begin else default_task(excerpts, model))
    excerpts = labelled(excerpts, task, activities)
    sees = network_named(model).sees
    preprocessing = begin.preprocessing if begin else Preprocessing.matching(excerpts, sees, task, window_s)
    parts = split(preprocessing.usable(excerpts), task, split_by, preprocessing.window_s, training.seed)
    with stages("Preparing") as progress:
        clips = prepare(parts.train, preprocessing, progress)
    synthetic = [clip for clip in clips if clip.excerpt.synthetic]
    real = within_budget([c for c in clips if not c.excerpt.synthetic], task, real_seconds, training.seed)
    common: dict[str, Any] = {"task": task, "model": model, "training": training, "numbered": out is None}
    folder = Path(out or RUNS / f"{task}-{model}")
    if task == "identity" and real and synthetic:  # synthetic people are other people
        with stages("Pre-training") as progress:
            place = folder / "pretrained" if out else f"{folder}-pretrained"
            begin = fit(synthetic, preprocessing, start=begin, out=place, progress=progress, **common).model
        synthetic = []
    validation = [] if real and real_seconds is not None else prepare(parts.validation, preprocessing)
    with stages("Training") as progress:
        run = fit(
            synthetic + real,
            preprocessing,
            validation=validation,
            start=begin,
            out=folder,
            progress=progress,
            **common,
        )
    held_out = run.model.unseen(parts.test, GAP_S)  # a fine-tuned model may have met some of them before
    test = Windows(
        prepare(held_out, preprocessing) if run.folder else [], preprocessing, task, run.model.classes
    )
    if not test:
        return run
    return run.scored(
        run.model.score(test),
        split=parts.method,
        example=test.clips[0].excerpt.name,
        test_data=describe(set(held_out)),
        controls=controls(synthetic + real, test),
    )


def controls(clips: Sequence[Clip], test: Windows) -> dict[str, float]:
    """Balanced accuracies that a network has to beat to have learned anything."""
    scores = {"chance": 1 / len(test.classes)}
    if test.preprocessing.reads == "points":
        train = Windows(clips, test.preprocessing, test.task, test.classes)
        scores["point count"] = count_control(train, test).balanced_accuracy
    return scores


def evaluate(run: str | Path | Model, data: Data, stages: Stages = quietly) -> Score:
    """Score a model on windows that do not overlap.

    What it was trained on is left out, unless there is nothing else; so are classes that it does not know.
    The score's `notes` say so.
    """
    model = Model.load(run)
    given = model.preprocessing.usable(labelled(data, model.task))
    unseen = model.unseen(given, GAP_S)
    fresh = [e for e in unseen if e.labels(model.task) and e.seconds >= model.preprocessing.window_s]
    with stages("Preparing") as progress:
        clips = prepare(unseen if fresh else given, model.preprocessing, progress)
    windows = Windows(clips, model.preprocessing, model.task, model.classes)
    if not windows:
        raise InputError(
            f"{given[0].name}: nothing to score. The model needs {model.preprocessing.window_s:g} s of "
            f"{', '.join(model.classes[:12])}; the data has {', '.join(classes_of(given, model.task)[:12])}."
        )
    notes = []
    if not fresh:
        notes.append("The model was trained on all of these recordings, so this is its training accuracy.")
    elif skipped_s := sum(e.seconds for e in given) - sum(e.seconds for e in unseen):
        notes.append(f"Left out {skipped_s:.0f} s that the model was trained or validated on.")
    if unknown := sorted({clip.label(model.task) or "unlabelled" for clip in clips} - set(model.classes)):
        notes.append(f"Left out what the model has no class for: {', '.join(unknown)}.")
    return Score(model.score(windows).predictions, model.classes, notes)
