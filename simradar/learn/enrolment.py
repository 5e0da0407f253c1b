"""People enrolled with a model: naming them, or saying unknown, without any training."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from simradar.data.excerpts import Data
from simradar.errors import InputError
from simradar.files import exclusive, write_text
from simradar.learn.discriminant import ROUTE_RIDGE
from simradar.learn.inputs.cutting import Place
from simradar.learn.model import Model
from simradar.learn.networks.gait import RANGE_BANDS, route_of
from simradar.learn.predictor import HOP_S, people_of
from simradar.settings import Frozen, unknown

GALLERY_FILE = "people.json"
UNKNOWN = "unknown"
MIN_WALKING_S = 10.0
WALKING_MPS = 0.3
AXES = 20
AMPLE_S = 150.0  # of everyone's walking together
ROUTE = 2 * RANGE_BANDS  # the last columns of a signature
DISCOUNT_FROM = 0.015  # a direction with this share of the variance counts half
# The squared distance at which someone is no longer recognised, in units of the spread of one person's
# windows: what a gait drifts by, and what a mean over a few seconds misses by.
DRIFT, NOISE_S = 0.25, 6.8


def signatures(model: Model, windows: Sequence[Place]) -> NDArray[np.float32]:
    """(window, feature): each embedding, then where on the route it was taken, if points tell that."""
    routes = np.zeros((len(windows), ROUTE), np.float32)
    if model.preprocessing.sees == "points" and windows:
        routes = model.applied(lambda points, body: route_of(body), windows)
    return np.hstack([model.embeddings(windows), routes])


class Template(Frozen):
    """All that is kept of a person: the mean of their windows' signatures, and how those vary around it."""

    mean: tuple[float, ...]
    axes: tuple[tuple[float, ...], ...]  # the main directions of change, each as long as its deviation
    rest: PositiveFloat  # the variance in all other directions
    seconds: PositiveFloat

    @classmethod
    def of(cls, walk: NDArray[np.float32], seconds: float) -> Self:
        mean = walk.mean(axis=0, dtype=float)
        changes = (walk - mean) / np.sqrt(len(walk))
        patterns, sizes, _ = np.linalg.svd(changes[:, :-ROUTE], full_matrices=False)
        kept = min(AXES, len(sizes) // 3 + 1)
        return cls(
            mean=mean.round(6).tolist(),
            axes=(patterns[:, :kept].T @ changes).round(6).tolist(),
            rest=float(np.sum(sizes[kept:] ** 2)) + 1e-9,
            seconds=seconds,
        )


@dataclass(frozen=True)
class Match:
    distances: dict[str, float]  # to each person enrolled; empty if there was no walking to go by

    @property
    def name(self) -> str:
        options = self.distances | {UNKNOWN: 1.0}
        return min(options, key=options.__getitem__)

    @property
    def confidence(self) -> float:
        """From 0.5 where two answers tie, towards 1 as the runner-up falls behind. It is no probability."""
        best, second = sorted([*self.distances.values(), 1.0, 1e9])[:2]
        return second**2 / (best**2 + second**2) if self.distances else 0.0


class Gallery(Frozen):
    format_version: Literal[1] = 1
    model: str  # the job that made the weights; another model's embeddings mean something else
    people: dict[str, Template] = Field(default_factory=dict)

    @classmethod
    def load(cls, run: str | Path, model: Model | None = None) -> Self:
        """Those enrolled with the model in the folder `run`; empty if there are none."""
        path, job = gallery_path(run), (model or Model.load(run)).card.job
        if not path.exists():
            return cls(model=job)
        try:
            gallery = cls.model_validate_json(path.read_bytes())
        except ValueError:
            raise InputError(
                f"{path}: damaged, or from a newer simradar. Delete it and enrol again."
            ) from None
        if gallery.model != job:
            raise InputError(
                f"{path}: these people were enrolled with other weights. Delete it and enrol again."
            )
        return gallery

    def save(self, run: str | Path) -> None:
        if self.people:
            write_text(gallery_path(run), json.dumps(self.model_dump()))
        else:
            gallery_path(run).unlink(missing_ok=True)

    def distances(self, walk: NDArray[np.float32], seconds: float) -> dict[str, float]:
        """From the signatures of a walk of `seconds` to each person. Under 1 is a match."""
        offsets = walk.mean(axis=0) - np.array([person.mean for person in self.people.values()])
        drift, axes, shares, unit = _nuisance(tuple(self.people.values()))
        offsets = offsets[:, :-ROUTE] - offsets[:, -ROUTE:] @ drift
        squares = (offsets**2).sum(axis=1) - (offsets @ axes.T) ** 2 @ shares
        return {
            name: float(square / unit / (DRIFT + NOISE_S / seconds + NOISE_S / person.seconds))
            for (name, person), square in zip(self.people.items(), squares, strict=True)
        }

    def match(self, model: Model, windows: Sequence[Place]) -> Match:
        """Who walks in these windows of one track, one every `HOP_S`."""
        if not (windows := walking(model, windows)) or not self.people:
            return Match({})
        return Match(self.distances(signatures(model, windows), _seconds(model, len(windows))))


def enroll(run: str | Path, data: Data, name: str | None = None, replace: bool = False) -> Gallery:
    """Add whoever walks alone in `data`, under `name` or else each recording's subject."""
    model = Model.load(run)
    if model.task != "identity":
        raise InputError(
            f"{run}: this model tells activities apart. Train one with --task identity to enrol people."
        )
    windows: dict[str, list[Place]] = defaultdict(list)
    subjects = set()
    for excerpt, people in people_of(model, data):
        if excerpt.empty:
            continue
        if len(people) > 1 or len(excerpt.subjects) > 1:
            raise InputError(f"{excerpt.name}: more than one person is in it. Enrol from a walk alone.")
        label = (name if name is not None else "".join(excerpt.subjects)).strip()
        if not label or not label.isprintable() or label.lower() == UNKNOWN:
            raise InputError(f"{excerpt.name}: who is it? Give a printable --name other than '{UNKNOWN}'.")
        subjects |= set(excerpt.subjects)
        windows[label] += walking(model, people[0].windows if people else [])
    if name is not None and len(subjects) > 1:
        raise InputError(
            f"these recordings are of {len(subjects)} people, and --name is for one. "
            "Leave it out, or name one person's files."
        )
    if not windows:
        raise InputError("these recordings are all of the empty room. Name those of a walk.")
    added = {}
    for label, places in windows.items():
        if (seconds := _seconds(model, len(places))) < MIN_WALKING_S:
            raise InputError(
                f"{label} is seen walking for {seconds:.0f} s, and it takes {MIN_WALKING_S:.0f}. "
                "Record half a minute."
            )
        added[label] = Template.of(signatures(model, places), seconds)
    with exclusive(gallery_path(run).parent):
        gallery = Gallery.load(run, model)
        taken = [
            label for label in added if label in gallery.people and gallery.people[label] != added[label]
        ]
        if taken and not replace:
            raise InputError(f"{run}: {taken[0]} is enrolled already. Use another name, or --replace.")
        gallery = Gallery(model=gallery.model, people=gallery.people | added)
        gallery.save(run)
    return gallery


def unenroll(run: str | Path, name: str) -> Gallery:
    """Remove all that enrolment stored of someone: the gallery is as if they had never been in it."""
    model = Model.load(run)
    with exclusive(gallery_path(run).parent):
        gallery = Gallery.load(run, model)
        if name not in gallery.people:
            fault = unknown("person", name, list(gallery.people)) if gallery.people else "nobody is enrolled."
            raise InputError(f"{run}: {fault}")
        gallery = Gallery(model=gallery.model, people={n: p for n, p in gallery.people.items() if n != name})
        gallery.save(run)
    return gallery


def gallery_path(run: str | Path) -> Path:
    return (Path(run) if Path(run).is_dir() else Path(run).parent) / GALLERY_FILE


def walking(model: Model, windows: Sequence[Place]) -> list[Place]:
    """Those in which the person travels. Standing about says nothing of their gait."""
    if model.preprocessing.sees != "points":
        return list(windows)

    def speed_mps(window: Place) -> float:
        frames = round(model.preprocessing.window_s * window.signal.frame_rate_hz)
        return float(window.signal.body[int(window.start) :][:frames, 1].mean())

    return [window for window in windows if speed_mps(window) > WALKING_MPS]


@lru_cache(maxsize=1)
def _nuisance(people: tuple[Template, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """How the route moves everyone's embedding; the directions in which a person varies besides; the share
    of a distance taken off along each; and the variance of a window that is left."""
    stacked = np.concatenate([person.axes for person in people]) / np.sqrt(len(people))
    changes, routes = stacked[:, :-ROUTE], stacked[:, -ROUTE:]
    # What is fitted to a lap or two explains those too well, and leaves no room for the next walk to differ.
    scarcity = max(1, AMPLE_S / sum(person.seconds for person in people))
    ridge = scarcity**3 * ROUTE_RIDGE * np.eye(ROUTE)
    drift = np.linalg.solve(routes.T @ routes + ridge, routes.T @ changes)
    _, sizes, axes = np.linalg.svd(changes - routes @ drift, full_matrices=False)
    variances, rest = sizes**2, np.mean([person.rest for person in people])
    shares = variances / (variances + DISCOUNT_FROM * (variances.sum() + rest))
    return drift, axes, shares, float(np.sqrt(scarcity) * (rest + variances @ (1 - shares)))


def _seconds(model: Model, windows: int) -> float:
    return windows and model.preprocessing.window_s + HOP_S * (windows - 1)
