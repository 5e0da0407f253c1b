"""The predictor on recordings: who is in them, and what each of them does when."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from simradar.data.excerpts import Data, Excerpt, catalogue
from simradar.files import safe_name
from simradar.learn.inputs.cutting import Window, windows_in
from simradar.learn.inputs.signals import spectrogram_signal
from simradar.learn.model import Model
from simradar.learn.predictor import Answer, Predictor
from simradar.tracking.gait import gait_measures
from simradar.tracking.people import people_of
from simradar.tracking.tracks import Track

MOST_PICTURES = 12
TOO_BRIEF = Answer("too brief", 0.0)  # for someone whom no window shows

Entry = dict[str, Any]


def predict(run: str | Path | Model, data: Data, pictures: str | Path | None = None) -> dict[str, Any]:
    """Find and label everyone in some folders, files or recordings, as plain values.

    `tracks` has an entry per person and recording, with times in seconds from the recording's start.
    `nobody` names the recordings without anyone, and `notes` says where the model may be out of its depth.
    With a folder for `pictures`, the first twelve recordings are drawn there.
    """
    predictor = Predictor(run)
    model = predictor.model
    excerpts = model.preprocessing.usable(catalogue(data))
    result: dict[str, Any] = {"task": model.task, "classes": model.classes, "tracks": [], "nobody": []}
    result |= {"pictures": [], "notes": radar_notes(model, excerpts)}
    for excerpt, entries, tracks in _everyone(predictor, excerpts):
        result["tracks"] += [{"recording": excerpt.name, **entry} for entry in entries]
        result["nobody"] += [] if entries else [excerpt.name]
        if pictures and len(result["pictures"]) < MOST_PICTURES:
            result["pictures"].append(str(_draw(Path(pictures), excerpt, entries, tracks)))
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


def _everyone(
    predictor: Predictor, excerpts: Sequence[Excerpt]
) -> Iterator[tuple[Excerpt, list[Entry], list[Track]]]:
    preprocessing = predictor.model.preprocessing
    if preprocessing.reads == "spectrogram":  # it cannot keep people apart, so it gives at most one
        for excerpt in excerpts:
            signal = spectrogram_signal(preprocessing, excerpt.load())
            windows = windows_in(signal, preprocessing.window_s, preprocessing.hop_s)
            seen = any(window.shows_someone for window in windows or [Window(signal, 0, signal.frames or 1)])
            entry = {"id": 0, "gait": None, **_entry(predictor, windows, 0, signal.seconds)}
            yield excerpt, [entry] if seen else [], []
        return
    # An empty room is its session's background, and is also looked at like any other recording.
    looked_at = [replace(excerpt, episodes=()) for excerpt in excerpts if excerpt.empty]
    for excerpt, people in people_of([*excerpts, *looked_at]):
        entries = []
        for track in people.tracks:
            windows = predictor.windows_of(track, excerpt.mount, people.recording.frames, radar=excerpt.radar)
            span_s = track.first_frame / track.frame_rate_hz, track.stop_frame / track.frame_rate_hz
            gait = gait_measures(track)
            entries.append(
                {"id": track.id, **_entry(predictor, windows, *span_s), "gait": gait and asdict(gait)}
            )
        yield excerpt, entries, people.tracks


def _entry(predictor: Predictor, windows: Sequence[Window], start_s: float, end_s: float) -> Entry:
    """`label` is the answer from the whole stay. In the timeline, each window speaks for its middle."""
    evidence = predictor.evidence(windows)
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
        (max(first_s, start_s), min(last_s, end_s), predictor.answer([row]))
        for (first_s, last_s), row in zip(spans_s, evidence, strict=True)
        if first_s < end_s and last_s > start_s
    ]
    runs = (list(run) for _, run in groupby(steps, lambda step: step[2].label))
    return _stretch(start_s, end_s, [overall]) | {
        "probabilities": {label: round(share, 4) for label, share in overall.probabilities.items()},
        "timeline": [_stretch(run[0][0], run[-1][1], [answer for *_, answer in run]) for run in runs],
    }


def _stretch(start_s: float, end_s: float, answers: Sequence[Answer]) -> Entry:
    confidence = sum(answer.confidence for answer in answers) / len(answers)
    span = {"start_s": round(start_s, 2), "end_s": round(end_s, 2)}
    return span | {"label": answers[0].label, "confidence": round(confidence, 3)}


def _draw(folder: Path, excerpt: Excerpt, entries: Sequence[Entry], tracks: Sequence[Track]) -> Path:
    from simradar.report.timeline import save_picture, timeline_figure  # matplotlib is slow to import

    file = Path(excerpt.name)
    paths_m = [track.centre_m for track in tracks]
    figure = timeline_figure(f"{file.name} ({excerpt.source})", excerpt.seconds, entries, paths_m)
    return save_picture(folder / f"{safe_name(file.stem)}-{excerpt.fingerprint[:6]}.png", figure)
