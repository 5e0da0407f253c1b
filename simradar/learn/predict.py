"""All that `simradar predict` says of the people in recordings."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from simradar.data.excerpts import Data
from simradar.files import safe_name
from simradar.learn.enrolment import Gallery
from simradar.learn.model import Model
from simradar.learn.predictor import Person, people_of
from simradar.report.timeline import save_picture, timeline_figure
from simradar.tracking.gait import gait_measures

MOST_PICTURES = 12


def predict(run: str | Path | Model, data: Data, pictures: str | Path | None = None) -> dict[str, Any]:
    """`tracks` has one entry per person and recording, and `nobody` names the recordings without any.

    With a folder for `pictures`, the first twelve recordings are drawn there.
    """
    model = Model.load(run)
    gallery = None if isinstance(run, Model) else Gallery.load(run, model)
    result: dict[str, Any] = {
        "task": model.task,
        "classes": model.classes,
        "tracks": [],
        "nobody": [],
        "pictures": [],
    }
    for excerpt, people in people_of(model, data):
        entries = [{"recording": excerpt.name, **_entry(person, gallery)} for person in people]
        result["tracks"] += entries
        result["nobody"] += [] if people else [excerpt.name]
        if pictures and len(result["pictures"]) < MOST_PICTURES:
            paths_m = [person.track.centre_m for person in people if person.track]
            title = f"{Path(excerpt.name).name} ({excerpt.source or 'real'})"
            figure = timeline_figure(title, excerpt.stop / excerpt.frame_rate_hz, entries, paths_m)
            name = f"{safe_name(Path(excerpt.name).stem)}-{excerpt.fingerprint[:6]}.png"
            result["pictures"].append(str(save_picture(Path(pictures) / name, figure)))
    return result


def _entry(person: Person, gallery: Gallery | None) -> dict[str, Any]:
    gait = gait_measures(person.track) if person.track else None
    entry = person.summary() | {"gait": gait and asdict(gait)}
    if gallery and gallery.people:
        # The model's own classes are the people it was trained on, who are not the ones looked for.
        match = gallery.match(person.model, person.windows)
        stay = {"start_s": entry["start_s"], "end_s": entry["end_s"]}
        verdict = {"label": match.name, "confidence": round(match.confidence, 3)}
        entry |= verdict | {"name": match.name, "distances": match.distances, "timeline": [stay | verdict]}
        del entry["probabilities"]
    return entry
