"""Labelled frames of recordings, known without holding their signal: what is split, trained on and scored."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from simradar.data.labels import spellings
from simradar.data.recording import EMPTY, Recording
from simradar.data.store import find_recordings, load_recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.settings import unknown

Label = Literal["activity", "subject"]
Span = tuple[str, int, int]  # a recording's fingerprint, and a start and a stop frame
MARK_FRAMES = 10
MARK_STEP = 0.04  # of a frame's mean |x| + |y| + |z| + |velocity|; well above what two decimals lose


@dataclass(frozen=True)
class Episode:
    """One person doing one thing from frame `start` up to `stop`. A label that is not known is empty."""

    person: int  # their index in the recording
    subject: str
    activity: str
    start: int
    stop: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Excerpt:
    """Frames `start` up to `stop` of one recording. Frames are always counted from the recording's start."""

    origin: Path | Recording = field(repr=False)
    fingerprint: str  # of the signal, so that a copy under another name is still known
    marks: NDArray[np.int64] = field(repr=False)  # a digest of the few frames from each one on, or 0
    start: int
    stop: int
    frame_rate_hz: float
    episodes: tuple[Episode, ...]
    source: str
    session: str
    split: str
    seed: int | None  # of the synthetic population
    fitted_to: tuple[Span, ...]  # these two are the `Seen` of its simulator's calibration
    fitted_marks: tuple[int, ...] = field(repr=False)
    radar: Radar | None
    mount: Mount | None
    products: tuple[str, ...]  # "points", "spectrogram" or both
    axis: tuple[float, float, int] | None  # a spectrogram's lowest and highest velocity in m/s, and its bins
    scale: str
    stands_for_real: bool = False  # it was given as real data, whatever its source

    @property
    def name(self) -> str:
        path = self.origin if isinstance(self.origin, Path) else self.origin.path
        return str(path or f"recording {self.fingerprint[:8]}")

    @property
    def span(self) -> Span:
        return self.fingerprint, self.start, self.stop

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) / self.frame_rate_hz

    @property
    def whole(self) -> bool:
        return self.stop - self.start == len(self.marks)

    @property
    def synthetic(self) -> bool:
        return self.source == "synthetic" and not self.stands_for_real

    @cached_property
    def subjects(self) -> tuple[str, ...]:
        return tuple(sorted({episode.subject for episode in self.episodes} - {""}))

    @cached_property
    def activities(self) -> tuple[str, ...]:
        return tuple(sorted({episode.activity for episode in self.episodes} - {"", EMPTY}))

    @property
    def empty(self) -> bool:
        return {episode.activity for episode in self.episodes} == {EMPTY}

    def labels(self, label: Label) -> tuple[str, ...]:
        return () if self.empty else self.activities if label == "activity" else self.subjects

    def cut(self, start: int, stop: int) -> Self:
        inside = (e for e in self.episodes if e.start < stop and start < e.stop)
        episodes = tuple(replace(e, start=max(e.start, start), stop=min(e.stop, stop)) for e in inside)
        return replace(self, start=start, stop=stop, episodes=episodes)

    def renamed(self, label: Label, names: Mapping[str, str]) -> Self:
        def episode(old: Episode) -> Episode:
            name = names.get(getattr(old, label), getattr(old, label))
            return replace(old, activity=name) if label == "activity" else replace(old, subject=name)

        return replace(self, episodes=tuple(map(episode, self.episodes)))

    def reference(self) -> Path | Recording:
        """The file, where that says it all; else these frames in memory."""
        return self.origin if self.whole else self.load()

    def load(self) -> Recording:
        if isinstance(self.origin, Path):
            return load_recording(self.origin, frames=slice(self.start, self.stop))
        return self.origin.cut(self.start, self.stop)


Item = str | Path | Recording | Excerpt
Data = Item | Iterable[Item]


def catalogue(data: Data) -> list[Excerpt]:
    """Every recording in the folders, files or recordings given. One that is named twice counts once."""
    found: dict[object, Excerpt] = {}
    for item in [data] if isinstance(data, Item) else data:
        for origin in find_recordings(item) if isinstance(item, str | Path) else [item]:
            if (key := origin.resolve() if isinstance(origin, Path) else origin) not in found:
                found[key] = origin if isinstance(origin, Excerpt) else _whole(origin)
    return list(found.values())


def _whole(origin: Path | Recording) -> Excerpt:
    recording = load_recording(origin) if isinstance(origin, Path) else origin
    digest = hashlib.sha256()
    for signal in (recording.points, recording.point_counts, recording.spectrogram):
        if signal is not None:
            digest.update(np.ascontiguousarray(signal).data)
    velocity, settings = recording.velocity_mps, (recording.recipe or {}).get("settings") or {}
    return Excerpt(
        origin=origin,
        fingerprint=digest.hexdigest()[:20],
        marks=_marks(recording),
        start=0,
        stop=recording.frames,
        frame_rate_hz=recording.frame_rate_hz,
        episodes=_episodes(recording),
        source=recording.source or "real",
        session=recording.session,
        split=recording.split,
        seed=settings.get("seed") if recording.source == "synthetic" else None,
        fitted_to=tuple(map(tuple, settings.get("fitted_to", ()))),
        fitted_marks=tuple(settings.get("fitted_marks", ())),
        radar=recording.radar,
        mount=recording.mount,
        products=tuple(name for name in ("points", "spectrogram") if getattr(recording, name) is not None),
        axis=None if velocity is None else (float(velocity[0]), float(velocity[-1]), len(velocity)),
        scale=recording.scale,
    )


def _episodes(recording: Recording) -> tuple[Episode, ...]:
    if recording.person_activity is None or not recording.person_activity.size:
        return (Episode(0, recording.subject, recording.activity, 0, recording.frames),)
    episodes = []
    for person, doing in enumerate(recording.person_activity.T):
        subject = recording.person_subject[person] if recording.person_subject else recording.subject
        starts = [0, *(np.flatnonzero(doing[1:] != doing[:-1]) + 1).tolist()]
        for start, stop in zip(starts, [*starts[1:], recording.frames], strict=True):
            episodes.append(Episode(person, subject, str(doing[start]), start, stop))
    return tuple(episodes)


def _marks(recording: Recording) -> NDArray[np.int64]:
    """They take no note of signs, intensity, the order of axes or the last digits, so that a copy in a table
    has most of the same marks. Frames that hardly change could match by chance, and get none."""
    if recording.points is not None:
        sizes = np.nan_to_num(np.abs(recording.points[:, :4], dtype=float), posinf=0).sum(axis=1)
        counts = np.asarray(recording.point_counts)
        means = np.bincount(recording.point_frames, sizes, recording.frames) / np.maximum(counts, 1)
        sums = means / MARK_STEP + 1e6 * counts
    else:
        sums = 10 * np.nan_to_num(np.asarray(recording.spectrogram), posinf=0, neginf=0).sum(1, dtype=float)
    marks = np.zeros(recording.frames, np.int64)
    if recording.frames >= MARK_FRAMES:
        runs = sliding_window_view(np.rint(sums.clip(-1e15, 1e15)).astype(np.int64), MARK_FRAMES)
        varied = np.count_nonzero(np.diff(np.sort(runs), axis=1), axis=1) >= MARK_FRAMES // 2
        weights = np.cumprod(np.full(MARK_FRAMES, 6364136223846793005, np.int64))
        marks[: len(runs)] = (runs @ weights >> 11) * varied  # 53 bits survive any reader of JSON
    return marks


def classes_of(excerpts: Iterable[Excerpt], label: Label) -> list[str]:
    return sorted({name for excerpt in excerpts for name in excerpt.labels(label)})


def with_one_name_each(
    excerpts: Sequence[Excerpt], known: Sequence[str] = (), seed: int | None = None
) -> list[Excerpt]:
    """Labels that differ only in case or outer spaces become one, spelled as in `known` or as first met.

    Under another seed than `seed` (by default the lowest), s001 is another person, and becomes s001-seed1.
    """
    seed = min((e.seed for e in excerpts if e.seed is not None), default=0) if seed is None else seed
    activities, subjects = (
        spellings([*known, EMPTY, *(name for e in excerpts for name in e.labels(label))])
        for label in ("activity", "subject")
    )
    named = []
    for excerpt in excerpts:
        suffix = "" if excerpt.seed in (None, seed) else f"-seed{excerpt.seed}"
        people = {name: subjects.get(name, name) + suffix for name in excerpt.subjects}
        named.append(excerpt.renamed("activity", activities).renamed("subject", people))
    return named


def with_activities(excerpts: Sequence[Excerpt], activities: Sequence[str]) -> list[Excerpt]:
    """Those that show one of the activities, without the labels of the others; and the empty rooms."""
    present = classes_of(excerpts, "activity")
    spelling = spellings([*present, *activities])
    wanted = {spelling[name] for name in activities}
    for activity in sorted(wanted - {*present, EMPTY}):
        raise InputError(unknown("activity", activity, present))

    def labelled(episode: Episode) -> Episode:
        return episode if episode.activity in {*wanted, EMPTY} else replace(episode, subject="", activity="")

    chosen = (excerpt for excerpt in excerpts if excerpt.empty or set(excerpt.activities) & wanted)
    return [replace(excerpt, episodes=tuple(map(labelled, excerpt.episodes))) for excerpt in chosen]


def describe(excerpts: Iterable[Excerpt]) -> dict[str, dict[str, float]]:
    """Recordings and seconds by source."""
    names: dict[str, set[str]] = {}
    seconds: Counter[str] = Counter()
    for excerpt in excerpts:
        if not excerpt.empty:
            names.setdefault(excerpt.source, set()).add(excerpt.name)
            seconds.update({excerpt.source: excerpt.seconds})
    return {
        source: {"recordings": len(names[source]), "seconds": seconds[source]} for source in sorted(names)
    }
