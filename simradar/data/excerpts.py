"""The labelled stretches of recordings that training and scoring choose from."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from simradar.data.recording import EMPTY, Recording
from simradar.data.store import find_recordings, load_recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.settings import unknown

Task = Literal["activity", "identity"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Excerpt:
    """Frames `start` up to `stop` of one recording."""

    origin: Path | Recording
    fingerprint: str  # of the signal, so a copy under another name is still known
    start: int
    stop: int
    length: int  # of the whole recording
    frame_rate_hz: float
    source: str
    session: str
    split: str
    subjects: tuple[str, ...]
    activities: tuple[str, ...]
    radar: Radar | None
    mount: Mount | None
    products: tuple[str, ...]  # "points", "spectrogram" or both
    axis: tuple[float, float, int] | None  # a spectrogram's lowest and highest velocity in m/s, and its bins
    scale: str

    @property
    def name(self) -> str:
        path = self.origin if isinstance(self.origin, Path) else self.origin.path
        return str(path or f"recording {self.fingerprint[:8]}")

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) / self.frame_rate_hz

    @property
    def synthetic(self) -> bool:
        return self.source == "synthetic"

    @property
    def empty(self) -> bool:
        return self.activities == (EMPTY,)

    def labels(self, task: Task) -> tuple[str, ...]:
        return () if self.empty else self.activities if task == "activity" else self.subjects

    def frames(self, start: int, stop: int) -> Self:
        return replace(self, start=start, stop=stop)

    def reference(self) -> Path | Recording:
        """The file, where that says it all; else these frames in memory."""
        return self.origin if self.stop - self.start == self.length else self.load()

    def load(self) -> Recording:
        if isinstance(self.origin, Path):
            return load_recording(self.origin, frames=slice(self.start, self.stop))
        return self.origin.cut(self.start, self.stop)


Item = str | Path | Recording | Excerpt
Data = Item | Iterable[Item]


def catalogue(data: Data) -> list[Excerpt]:
    """Every recording in the folders, files or recordings given. Exact copies count once."""
    found: dict[object, Excerpt] = {}
    for item in [data] if isinstance(data, Item) else data:
        for origin in find_recordings(item) if isinstance(item, str | Path) else [item]:
            excerpt = origin if isinstance(origin, Excerpt) else _whole(origin)
            key = excerpt.fingerprint, excerpt.start, excerpt.stop, excerpt.subjects, excerpt.activities
            found.setdefault(key, excerpt)
    return list(found.values())


def _whole(origin: Path | Recording) -> Excerpt:
    recording = load_recording(origin) if isinstance(origin, Path) else origin
    digest = hashlib.sha256()
    for signal in (recording.points, recording.point_counts, recording.spectrogram):
        if signal is not None:
            digest.update(np.ascontiguousarray(signal).data)
    activities = [recording.activity] if recording.person_activity is None else recording.person_activity.flat
    velocity = recording.velocity_mps
    return Excerpt(
        origin=origin,
        fingerprint=digest.hexdigest()[:20],
        start=0,
        stop=recording.frames,
        length=recording.frames,
        frame_rate_hz=recording.frame_rate_hz,
        source=recording.source,
        session=recording.session,
        split=recording.split,
        subjects=_known(recording.person_subject or [recording.subject]),
        activities=_known(activities) or _known([recording.activity]),
        radar=recording.radar,
        mount=recording.mount,
        products=tuple(name for name in ("points", "spectrogram") if getattr(recording, name) is not None),
        axis=None if velocity is None else (float(velocity[0]), float(velocity[-1]), len(velocity)),
        scale=recording.scale,
    )


def _known(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(str(label) for label in set(labels) if label))


def classes_of(excerpts: Iterable[Excerpt], task: Task) -> list[str]:
    return sorted({label for excerpt in excerpts for label in excerpt.labels(task)})


def with_activities(excerpts: Sequence[Excerpt], activities: Sequence[str]) -> list[Excerpt]:
    """Those that show one of the activities, and the empty rooms."""
    present = classes_of(excerpts, "activity")
    for activity in set(activities) - set(present):
        raise InputError(unknown("activity", activity, present))
    return [e for e in excerpts if e.empty or set(e.activities) & set(activities)]


def describe(excerpts: Iterable[Excerpt]) -> dict[str, dict[str, float]]:
    """Recordings and seconds by source."""
    totals: dict[str, Counter[str]] = {}
    for excerpt in excerpts:
        if not excerpt.empty:
            total = totals.setdefault(excerpt.source or "real", Counter())
            total.update({"recordings": 1, "seconds": excerpt.seconds})
    return {source: dict(total) for source, total in totals.items()}
