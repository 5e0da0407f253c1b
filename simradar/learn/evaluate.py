"""The predictor on labelled recordings: a score, on frames that nothing behind the model has seen."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from simradar.data.excerpts import Data, Excerpt, classes_of
from simradar.data.overlap import Seen, distinct
from simradar.errors import InputError
from simradar.learn.enrolment.gallery import UNKNOWN
from simradar.learn.event_scores import EventScore
from simradar.learn.following import Followed, events_of, follow
from simradar.learn.inputs.cutting import Window
from simradar.learn.inputs.labelling import labelled_signals
from simradar.learn.inputs.windows import Windows, left_out
from simradar.learn.model import Model
from simradar.learn.postures import Posture
from simradar.learn.predict import radar_notes
from simradar.learn.predictor import Answer, Predictor
from simradar.learn.scores import Score
from simradar.learn.tasks import Task, task_named
from simradar.progress import Progress, Stages, quietly
from simradar.settings import listed
from simradar.tracking.paths import SAME_SPOT_M


def evaluate(
    run: str | Path | Model, data: Data, stages: Stages = quietly, *, among: Sequence[str] | None = None
) -> Score:
    """Score a model on windows that do not overlap. `among` narrows the classes that it may choose from.

    What it was trained on is left out, unless there is nothing else; so are classes that it cannot give.
    The score's `notes` say so. Its `events` are scored on whole recordings, whatever their classes.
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
    if not windows and not predictor.events:
        raise InputError(
            f"{given[0].name}: nothing to score. The model needs {model.preprocessing.window_s:g} s of "
            f"{listed(predictor.classes)}; the data has {listed(classes_of(given, task.target))}."
        )
    notes += left_out(fresh or given, signals, windows) + radar_notes(model, given)
    with stages("Following") if predictor.events else nullcontext() as progress:
        return replace(scored(predictor, windows, fresh or given, progress), notes=notes)


def scored(
    predictor: Predictor, windows: Windows, excerpts: Sequence[Excerpt], progress: Progress | None = None
) -> Score:
    """The score of these windows, and that of the events in the excerpts that they were cut from.

    Events and the postures of still people come from following everyone through, as `predict` does.
    """
    events, stills = EventScore(predictor.events), dict[Excerpt, list[_Stills]]()
    hidden = {
        window.signal.excerpt
        for window, shown in zip(windows.items, windows.present, strict=True)
        if not shown
    }
    if predictor.events or (hidden and Posture(predictor.classes, predictor.among).names):
        wanted = [e for e in excerpts if predictor.events or e in hidden or e.empty]
        for done, (excerpt, everyone) in enumerate(follow(predictor, wanted), 1):
            events.add(excerpt, events_of(everyone))
            stills[excerpt] = [_Stills(one, excerpt) for one in everyone if excerpt in hidden]
            if progress:
                progress(done, len(wanted))

    def held(window: Window) -> Answer | None:
        people = stills.get(window.signal.excerpt, ()) if window.signal.excerpt else ()
        return next(filter(None, (person.answer_for(window) for person in people)), None)

    return replace(predictor.score(windows, held), events=events if predictor.events else None)


class _Stills:
    """What was said of one track when, and where it was, without its points."""

    def __init__(self, person: Followed, excerpt: Excerpt) -> None:
        first_s = excerpt.start / excerpt.frame_rate_hz
        self._ends_s = np.array([first_s + step.window.end_s for step in person.steps])
        self._said = [
            (step.answer and Answer(step.answer.label, step.answer.confidence), _range_m(step.window))
            for step in person.steps
        ]

    def answer_for(self, window: Window) -> Answer | None:
        """That for the nearest window in time, if this track was then where the labelled person's was."""
        index = min(int(np.searchsorted(self._ends_s, window.end_s - 1e-3)), len(self._said) - 1)
        if index < 0 or abs(self._ends_s[index] - window.end_s) > window.end_s - window.start_s:
            return None
        answer, range_m = self._said[index]
        return answer if abs(range_m - _range_m(window)) < SAME_SPOT_M else None


def _range_m(window: Window) -> float:
    signal = window.signal
    return (
        float(signal.body[min(round(window.start), signal.frames - 1), 0]) if signal.kind == "points" else 0.0
    )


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
