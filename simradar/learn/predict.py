"""The predictor on recordings: who is in them, and what each of them does when."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from simradar.data.excerpts import Data, Excerpt, catalogue
from simradar.files import safe_name
from simradar.learn.following import Followed, Step, events_of, follow
from simradar.learn.model import Model
from simradar.learn.predictor import Answer, Evidence, Predictor
from simradar.learn.scores import NOBODY
from simradar.radar.parts import Mount
from simradar.tracking.gait import gait_measures

MOST_PICTURES = 12
TOO_BRIEF = Answer("too brief", 0.0)  # for someone whom no window shows

Entry = dict[str, Any]


def predict(
    run: str | Path | Model,
    data: Data,
    pictures: str | Path | None = None,
    *,
    on_event: Callable[[Entry], None] | None = None,
) -> dict[str, Any]:
    """Find and label everyone in some folders, files or recordings, as plain values.

    `tracks` has an entry per person and recording, with times in seconds from the recording's start.
    `events` has one for each fall or other event, which `on_event` gets as soon as its recording is done.
    `nobody` names the recordings without anyone, and `notes` says where the model may be out of its depth.
    With a folder for `pictures`, the first twelve recordings are drawn there.
    """
    predictor = Predictor(run)
    model = predictor.model
    excerpts = model.preprocessing.usable(catalogue(data))
    result: dict[str, Any] = {"task": model.task, "classes": model.classes, "tracks": [], "nobody": []}
    result |= {"events": [], "pictures": [], "notes": radar_notes(model, excerpts)}
    for excerpt, everyone in follow(predictor, excerpts):
        entries = [{"id": one.id, **_entry(predictor, one), "gait": _gait(one)} for one in everyone]
        entries = [entry for entry in entries if entry["label"] != NOBODY]  # a fan, a curtain or a cart
        events = [{"recording": excerpt.name, **event.plain()} for event in events_of(everyone)]
        if on_event:
            for event in events:
                on_event(event)
        result["events"] += events
        result["tracks"] += [{"recording": excerpt.name, **entry} for entry in entries]
        result["nobody"] += [] if entries else [excerpt.name]
        if pictures and len(result["pictures"]) < MOST_PICTURES:
            result["pictures"].append(str(_draw(Path(pictures), excerpt, entries, events, everyone)))
    return result


def radar_notes(model: Model, excerpts: Sequence[Excerpt]) -> list[str]:
    """One for each way in which the recordings' radars differ from the model's."""
    first_with = {tuple(model.card.unlike(e.radar, e.frame_rate_hz)): e for e in reversed(excerpts)}
    return [
        f"{excerpt.name}: the model was trained for radar '{model.card.radar.name}', and this radar has "
        f"{'; '.join(ways)}. Expect wrong labels, and train on this radar's recordings or its simulation."
        for ways, excerpt in first_with.items()
        if ways and model.card.radar
    ]


def _gait(person: Followed) -> dict[str, Any] | None:
    gait = person.track and gait_measures(person.track)
    return asdict(gait) if gait else None


def _entry(predictor: Predictor, person: Followed) -> Entry:
    """`label` is the answer from the whole stay. In the timeline, each window speaks for its middle."""
    start_s, end_s, windows = person.start_s, person.end_s, [step.window for step in person.steps]
    evidence = [_with_posture(predictor, step) for step in person.steps]
    # A window that hangs over either end of the stay counts for less.
    inside_s = [max(1e-3, min(end_s, w.end_s) - max(start_s, w.start_s)) for w in windows]
    overall = predictor.answer(evidence, inside_s)
    if predictor.gallery.people:  # a name needs more walking than one window holds
        timeline = [_stretch(start_s, end_s, [overall])]
        return timeline[0] | {"name": overall.label, "distances": overall.distances, "timeline": timeline}
    if not overall.probabilities:
        return _stretch(start_s, end_s, [TOO_BRIEF]) | {"probabilities": {}, "timeline": []}
    borders_s = [(before.start_s + after.end_s) / 2 for before, after in pairwise(windows)]
    spans_s = zip([start_s, *borders_s], [*borders_s, end_s], strict=True)
    steps = [
        (max(first_s, start_s), min(last_s, end_s), step.answer or Answer(NOBODY, 1.0))
        for (first_s, last_s), step in zip(spans_s, person.steps, strict=True)
        if first_s < end_s and last_s > start_s
    ]
    runs = (list(run) for _, run in groupby(steps, lambda step: step[2].label))
    return _stretch(start_s, end_s, [overall]) | {
        "probabilities": {label: round(share, 4) for label, share in overall.probabilities.items()},
        "timeline": [_stretch(run[0][0], run[-1][1], [answer for *_, answer in run]) for run in runs],
    }


def _with_posture(predictor: Predictor, step: Step) -> Evidence:
    """A window in which someone keeps too still to be seen speaks for their posture."""
    if step.evidence is None and step.answer and not predictor.gallery.people:
        held = np.array([name == step.answer.label for name in predictor.model.classes], np.float32)
        return held if held.any() else None
    return step.evidence


def _stretch(start_s: float, end_s: float, answers: Sequence[Answer]) -> Entry:
    confidence = sum(answer.confidence for answer in answers) / len(answers)
    span = {"start_s": round(start_s, 2), "end_s": round(end_s, 2)}
    return span | {"label": answers[0].label, "confidence": round(confidence, 3)}


def _draw(
    folder: Path,
    excerpt: Excerpt,
    entries: Sequence[Entry],
    events: Sequence[Entry],
    everyone: Sequence[Followed],
) -> Path:
    from simradar.report.timeline import save_picture, timeline_figure  # matplotlib is slow to import

    file, rotation = Path(excerpt.name), np.array((excerpt.mount or Mount()).rotation)
    people = {entry["id"] for entry in entries}
    paths_m = [one.track.centre_m @ rotation for one in everyone if one.track and one.id in people]
    events = [event for event in events if event["track"] in people]
    figure = timeline_figure(f"{file.name} ({excerpt.source})", excerpt.seconds, entries, paths_m, events)
    return save_picture(folder / f"{safe_name(file.stem)}-{excerpt.fingerprint[:6]}.png", figure)
