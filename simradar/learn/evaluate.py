"""The predictor on labelled recordings: a score, on frames that nothing behind the model has seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from simradar.data.excerpts import Data, Excerpt, classes_of
from simradar.data.overlap import Seen, distinct
from simradar.errors import InputError
from simradar.learn.enrolment.gallery import UNKNOWN
from simradar.learn.inputs.labelling import labelled_signals
from simradar.learn.inputs.windows import Windows, left_out
from simradar.learn.model import Model
from simradar.learn.predict import radar_notes
from simradar.learn.predictor import Predictor
from simradar.learn.scores import Score
from simradar.learn.tasks import Task, task_named
from simradar.progress import Stages, quietly
from simradar.settings import listed


def evaluate(
    run: str | Path | Model, data: Data, stages: Stages = quietly, *, among: Sequence[str] | None = None
) -> Score:
    """Score a model on windows that do not overlap. `among` narrows the classes that it may choose from.

    What it was trained on is left out, unless there is nothing else; so are classes that it cannot give.
    The score's `notes` say so.
    """
    predictor = Predictor(run, among)
    model, task = predictor.model, task_named(predictor.model.task)
    enrolled = bool(predictor.gallery.people)  # they need not be of the population that it was trained on
    given = model.preprocessing.usable(
        distinct(data, predictor.classes, None if enrolled else model.card.seed)
    )
    task.classes_in(given)
    fresh, notes = unseen([predictor], given)
    if not fresh:
        notes = ["The model was trained on all of these recordings, so this is its training accuracy."]
    with stages("Preparing") as progress:
        signals = labelled_signals(fresh or given, model.preprocessing, progress)
    strangers_count = enrolled and UNKNOWN in predictor.classes
    windows = Windows(signals, model.preprocessing, task, None if strangers_count else predictor.classes)
    if not windows:
        raise InputError(
            f"{given[0].name}: nothing to score. The model needs {model.preprocessing.window_s:g} s of "
            f"{listed(predictor.classes)}; the data has {listed(classes_of(given, task.target))}."
        )
    notes += left_out(fresh or given, signals, windows) + radar_notes(model, given)
    return replace(predictor.score(windows), notes=notes)


def unseen(predictors: Sequence[Predictor], excerpts: Sequence[Excerpt]) -> tuple[list[Excerpt], list[str]]:
    """What no training, validation or enrolment has used (empty if that is too little), and notes on it.

    Frames that the simulator was calibrated on go too, unless they are all that is left.
    """
    trained = calibrated = Seen()
    for predictor in predictors:
        trained |= predictor.model.card.trained_on
        calibrated |= predictor.model.card.fitted_to
        for person in predictor.gallery.people.values():
            trained |= Seen(spans=person.seen, marks=person.marks)
    model, notes = predictors[0].model, []
    for seen, use in (
        (trained, "the model was trained or validated"),
        (calibrated, "its simulator was calibrated"),
    ):
        rest = seen.rest_of(excerpts)
        if not _scorable(rest, task_named(model.task), model.preprocessing.window_s):
            if seen is trained:
                return [], []
            notes.append(
                "The simulator was calibrated on all of these recordings, so this is no held-out score. "
                "Test on other recordings, or calibrate without --split none."
            )
        elif (skipped_s := sum(e.seconds for e in excerpts) - sum(e.seconds for e in rest)) > 0:
            notes.append(f"Left out {skipped_s:.0f} s that {use} on, or that lie next to such frames.")
            excerpts = rest
    return list(excerpts), notes


def _scorable(excerpts: Sequence[Excerpt], task: Task, window_s: float) -> bool:
    return any(e.labels(task.target) and (e.whole or e.seconds >= window_s) for e in excerpts)
