"""The people who are enrolled with a model, and the file that keeps them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simradar.data.excerpts import Data, Excerpt, classes_of
from simradar.data.labels import spellings
from simradar.data.overlap import Seen, distinct
from simradar.errors import InputError
from simradar.files import exclusive, write_text
from simradar.learn.enrolment.templates import ROUTE, Metric, Template
from simradar.learn.inputs.cutting import Window, windows_in
from simradar.learn.inputs.signals import Signal, point_signal, spectrogram_signal
from simradar.learn.model import Model
from simradar.learn.networks.gait import route_of
from simradar.settings import Frozen, unknown
from simradar.tracking.people import people_of
from simradar.tracking.tracks import seen_together

GALLERY_FILE = "people.json"
UNKNOWN = "unknown"
MIN_WALKING_S = 10.0
WALKING_MPS = 0.3
# The squared distance at which someone is no longer recognised, in units of the spread of one person's
# windows: what a gait drifts by, and what a mean over a few seconds misses by.
DRIFT, NOISE_S = 0.25, 6.8


class Gallery(Frozen):
    format_version: Literal[1] = 1
    model: str  # the job that made the weights; another model's embeddings mean something else
    people: dict[str, Template] = Field(default_factory=dict)

    @classmethod
    def load(cls, run: str | Path | Model) -> Self:
        """Those enrolled with a model; empty if there are none."""
        model = Model.load(run)
        if model.folder is None or not (path := model.folder / GALLERY_FILE).exists():
            return cls(model=model.card.job)
        try:
            gallery = cls.model_validate_json(path.read_bytes())
        except ValueError:
            raise InputError(
                f"{path}: not a gallery that this simradar can read. Move it away, and enrol again."
            ) from None
        if gallery.model != model.card.job:
            raise InputError(
                f"{path}: these people were enrolled with other weights. Move it back beside those."
            )
        return gallery

    def save(self, folder: Path) -> None:
        if self.people:
            write_text(folder / GALLERY_FILE, json.dumps(self.model_dump()))
        else:
            (folder / GALLERY_FILE).unlink(missing_ok=True)

    @cached_property
    def metric(self) -> Metric:
        return Metric.of(list(self.people.values()))

    def distances(self, signatures: NDArray[np.float32], seconds: float) -> dict[str, float]:
        """From the signatures of a walk of `seconds` to each person. Under 1 is a match."""
        squares = self.metric.squares(signatures.mean(axis=0))
        return {
            name: float(square / (DRIFT + NOISE_S / seconds + NOISE_S / person.seconds))
            for (name, person), square in zip(self.people.items(), squares, strict=True)
        }


def signatures_of(model: Model, windows: Sequence[Window]) -> NDArray[np.float32]:
    """(window, feature): each embedding, then where on the route it was taken, if points tell that."""
    routes = np.zeros((len(windows), ROUTE), np.float32)
    if model.preprocessing.sees == "points" and windows:
        routes = model.applied(lambda points, body: route_of(body), windows)
    return np.hstack([model.embeddings(windows), routes])


def is_walking(window: Window) -> bool:
    """Standing about says nothing of someone's gait."""
    speed_mps = window.signal.body[int(window.start) :][: round(window.frames), 1]
    return window.shows_someone and (window.signal.kind != "points" or float(speed_mps.mean()) > WALKING_MPS)


def enroll(run: str | Path, data: Data, name: str | None = None, replace: bool = False) -> Gallery:
    """Add whoever walks alone in `data` to the model in `run`, under `name` or else each recording's subject.

    Someone who is enrolled already is kept, unless `replace` is set.
    """
    model = Model.load(run)
    if not model.tells_people or not model.folder:
        raise InputError(
            f"{run}: this model tells activities apart. Train one with --task identity to enrol people."
        )
    names, preprocessing = list(Gallery.load(model).people), model.preprocessing
    excerpts = preprocessing.usable(distinct(data, names))
    if name is not None and len(subjects := classes_of(excerpts, "subject")) > 1:
        raise InputError(
            f"these recordings are of {len(subjects)} people, and --name is for one. "
            "Leave it out, or name one person's files."
        )
    walks, used = defaultdict[str, list[Window]](list), defaultdict[str, list[Excerpt]](list)
    for excerpt, signals in _walkers(model, excerpts):
        label = "".join(excerpt.subjects) if name is None else spellings([*names, name])[name]
        if not label or not label.isprintable() or label.lower() == UNKNOWN:
            raise InputError(f"{excerpt.name}: who is it? Give a printable --name other than '{UNKNOWN}'.")
        windows = [w for s in signals for w in windows_in(s, preprocessing.window_s, preprocessing.hop_s)]
        walks[label] += filter(is_walking, windows)
        used[label].append(excerpt)
    if not walks:
        raise InputError("these recordings are all of the empty room. Name those of a walk.")
    added = {}
    for label, windows in walks.items():
        if (seconds := preprocessing.seconds_in(len(windows))) < MIN_WALKING_S:
            raise InputError(
                f"{label} is seen walking for {seconds:.0f} s, and it takes {MIN_WALKING_S:.0f}. "
                "Record half a minute."
            )
        added[label] = Template.of(signatures_of(model, windows), seconds, Seen.of(used[label]))
    with exclusive(model.folder):
        people = Gallery.load(model).people
        taken = [label for label in added if label in people and people[label].mean != added[label].mean]
        if taken and not replace:
            raise InputError(f"{run}: {taken[0]} is enrolled already. Use another name, or --replace.")
        gallery = Gallery(model=model.card.job, people=people | added)
        gallery.save(model.folder)
    return gallery


def _walkers(model: Model, excerpts: Sequence[Excerpt]) -> Iterator[tuple[Excerpt, list[Signal]]]:
    """Each occupied excerpt, with the signals of the one person in it."""

    def alone(excerpt: Excerpt, crowded: bool = False) -> Excerpt:
        if crowded or len(excerpt.subjects) > 1:
            raise InputError(f"{excerpt.name}: more than one person is in it. Enrol from a walk alone.")
        return excerpt

    if model.preprocessing.reads == "spectrogram":
        for excerpt in (e for e in excerpts if not e.empty):
            yield alone(excerpt), [spectrogram_signal(model.preprocessing, excerpt.load())]
        return
    for excerpt, people in people_of(excerpts):
        crowded = any(seen_together(other, people.tracks[0]) for other in people.tracks[1:])
        signals = [
            point_signal(model.preprocessing, track, excerpt.mount, excerpt.radar) for track in people.tracks
        ]
        yield alone(excerpt, crowded), signals


def unenroll(run: str | Path, name: str) -> Gallery:
    """Remove all that enrolment stored of someone: the gallery is as if they had never been in it."""
    model = Model.load(run)
    if not model.folder:
        raise InputError(f"{run}: nobody can be enrolled with this model.")
    with exclusive(model.folder):
        people = Gallery.load(model).people
        name = name if name in people else spellings([*people, name])[name]
        if name not in people:
            fault = unknown("person", name, list(people)) if people else "nobody is enrolled."
            raise InputError(f"{run}: {fault}")
        gallery = Gallery(model=model.card.job, people={n: p for n, p in people.items() if n != name})
        gallery.save(model.folder)
    return gallery
