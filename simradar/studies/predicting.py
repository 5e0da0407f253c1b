"""All that `simradar predict` says of the people in recordings."""

from pathlib import Path
from typing import Any

from simradar.files import safe_name
from simradar.learn.excerpts import Data
from simradar.learn.model import Model
from simradar.learn.prediction import Person, people_of
from simradar.report.timeline import save_picture, timeline_figure

MOST_PICTURES = 12


def predict(run: str | Path | Model, data: Data, pictures: str | Path | None = None) -> dict[str, Any]:
    """`tracks` has one entry per person and recording, and `nobody` names the recordings without any.

    With a folder for `pictures`, the first twelve recordings are drawn there.
    """
    model = Model.load(run)
    result: dict[str, Any] = {
        "task": model.task,
        "classes": model.classes,
        "tracks": [],
        "nobody": [],
        "pictures": [],
    }
    for excerpt, people in people_of(model, data):
        entries = [{"recording": excerpt.name, **_entry(person)} for person in people]
        result["tracks"] += entries
        result["nobody"] += [] if people else [excerpt.name]
        if pictures and len(result["pictures"]) < MOST_PICTURES:
            paths_m = [person.track.centre_m for person in people if person.track]
            title = f"{Path(excerpt.name).name} ({excerpt.source or 'real'})"
            figure = timeline_figure(title, excerpt.stop / excerpt.frame_rate_hz, entries, paths_m)
            name = f"{safe_name(Path(excerpt.name).stem)}-{excerpt.fingerprint[:6]}.png"
            result["pictures"].append(str(save_picture(Path(pictures) / name, figure)))
    return result


def _entry(person: Person) -> dict[str, Any]:
    return person.summary()
