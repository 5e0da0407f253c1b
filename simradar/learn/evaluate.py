"""The predictor on labelled recordings: a score, on frames that nothing behind the model has seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from simradar.data.excerpts import Data, Excerpt, catalogue, classes_of, with_one_name_each
from simradar.data.overlap import Seen, without_repeats
from simradar.errors import InputError
from simradar.learn.inputs.labelling import labelled_signals
from simradar.learn.inputs.signals import Signal
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import Model
from simradar.learn.predict import radar_notes
from simradar.learn.predictor import Predictor
from simradar.learn.scores import Score
from simradar.learn.tasks import Task, task_named
from simradar.progress import Stages, quietly

MOST_NAMED = 12


def evaluate(
    run: str | Path | Model, data: Data, stages: Stages = quietly, *, among: Sequence[str] | None = None
) -> Score:
    """Score a model on windows that do not overlap. `among` narrows the classes that it may choose from.

    What it was trained on is left out, unless there is nothing else; so are classes that it cannot give.
    The score's `notes` say so.
    """
    predictor = Predictor(run, among)
    model, task = predictor.model, task_named(predictor.model.task)
    given = with_one_name_each(catalogue(data), predictor.classes, model.card.seed)
    given = model.preprocessing.usable(without_repeats(given))
    task.classes_in(given)
    fresh, notes = unseen([predictor], given)
    if not fresh:
        notes = ["The model was trained on all of these recordings, so this is its training accuracy."]
    with stages("Preparing") as progress:
        signals = labelled_signals(fresh or given, model.preprocessing, progress)
    windows = Windows(
        signals, model.preprocessing, task, None if predictor.gallery.people else predictor.classes
    )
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
        enrolled = (span for person in predictor.gallery.people.values() for span in person.seen)
        trained |= predictor.model.card.trained_on | Seen(spans=tuple(enrolled))
        calibrated |= Seen(spans=predictor.model.card.fitted_to)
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


def left_out(excerpts: Sequence[Excerpt], signals: Sequence[Signal], windows: Windows) -> list[str]:
    """Notes on the recordings that gave no window."""
    target, notes = windows.task.target, []
    if others := sorted({signal.label(target) or "unlabelled" for signal in signals} - set(windows.classes)):
        notes.append(f"Left out what is none of the classes: {listed(others)}.")
    used = {signal.excerpt for signal in signals}
    if brief := [e.name for e in excerpts if e.whole and e.labels(target) and e not in used]:
        notes.append(
            f"Left out {len(brief)} recordings in which no one person does one thing for half a window of "
            f"{windows.preprocessing.window_s:g} s, such as {brief[0]}."
        )
    return notes


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (
        f" and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
    )
