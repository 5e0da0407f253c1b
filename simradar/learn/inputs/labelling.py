"""Recordings to clips: one person doing one thing, with the background gone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from simradar.data.excerpts import Excerpt, Task
from simradar.data.recording import Recording
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.signals import Signal, point_signal, spectrogram_signal
from simradar.learn.inputs.spool import Spool
from simradar.tracking.people import People, people_in
from simradar.tracking.tracks import Track

Progress = Callable[[float, float], None]
STEADY_S, STEADY_SHARE = 10.0, 0.8
MOTION_AROUND_S = 1.0  # a spectrogram's motion starts and ends where this long is mostly moving


@dataclass(frozen=True, eq=False)
class Clip:
    """Frames `start` up to `stop` of a signal, which begins where its excerpt does."""

    excerpt: Excerpt
    subject: str
    activity: str
    signal: Signal
    start: int
    stop: int

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) / self.signal.frame_rate_hz

    def label(self, task: Task) -> str:
        return self.activity if task == "activity" else self.subject


def prepare(
    excerpts: Sequence[Excerpt], preprocessing: Preprocessing, progress: Progress | None = None
) -> list[Clip]:
    """The clips of these recordings, in order. Their backgrounds are learned from them alone, and from the
    recordings of the empty room among them that have the same session."""
    excerpts = preprocessing.usable(excerpts)
    wanted = [excerpt for excerpt in excerpts if not excerpt.empty]
    spool, found = Spool(), dict[Excerpt, list[Clip]]()
    for excerpt, people in _signals(excerpts, preprocessing):
        found[excerpt] = []
        for subject, activities, signal in people:
            kept = Signal(signal.frame_rate_hz, *map(spool.keep, (signal.rows, signal.offsets, signal.body)))
            start, stop = (
                _motion(kept, preprocessing) if preprocessing.reads == "spectrogram" else (0, kept.frames)
            )
            for activity, first, end in _episodes(activities, kept.frames):
                if min(stop, end) > max(start, first):
                    found[excerpt].append(
                        Clip(excerpt, subject, activity, kept, max(start, first), min(stop, end))
                    )
        if progress:
            progress(len(found), len(wanted))
    return [clip for excerpt in wanted for clip in found[excerpt]]


Person = tuple[str, Sequence[str], Signal]  # subject, activities evenly spread over the frames, signal


def _signals(
    excerpts: Sequence[Excerpt], preprocessing: Preprocessing
) -> Iterator[tuple[Excerpt, list[Person]]]:
    if preprocessing.reads == "spectrogram":
        for excerpt in excerpts:
            if not excerpt.empty:
                recording = excerpt.load()
                labels = _labels(recording)
                # A spectrogram cannot keep people apart, so a scene of several has no label.
                subject, activities = labels[0] if len(labels) == 1 else ("", [""])
                yield excerpt, [(subject, activities, signal_of_spectrogram(recording, preprocessing))]
        return
    for session, everyone in sessions(excerpts):
        for excerpt, people in zip(session, everyone, strict=True):
            labels, mount = _labels(people.recording), excerpt.mount
            tracks = _own_tracks(people, len(labels))
            if preprocessing.keep == "background":
                tracks = [_background(people)] * len(labels)
            signals = [point_signal(preprocessing, track, mount) for track in tracks]
            yield excerpt, [(*label, signal) for label, signal in zip(labels, signals, strict=True)]


def sessions(excerpts: Sequence[Excerpt]) -> Iterator[tuple[list[Excerpt], Iterator[People]]]:
    """The excerpts that share a room, and the people in each. Every synthetic recording has its own room."""
    rooms = defaultdict(list)
    for excerpt in excerpts:
        rooms[excerpt if excerpt.synthetic else (excerpt.source, excerpt.session)].append(excerpt)
    for room in rooms.values():
        if occupied := [excerpt for excerpt in room if not excerpt.empty]:
            references = [e.load() if len(occupied) == 1 else e.reference() for e in occupied]
            yield occupied, people_in(references, [e.reference() for e in room if e.empty])


def signal_of_spectrogram(recording: Recording, preprocessing: Preprocessing) -> Signal:
    assert recording.spectrogram is not None and recording.velocity_mps is not None
    return spectrogram_signal(
        preprocessing, recording.frame_rate_hz, recording.spectrogram, recording.velocity_mps, recording.scale
    )


def _labels(recording: Recording) -> list[tuple[str, Sequence[str]]]:
    if recording.person_activity is None or not recording.person_subject:
        return [(recording.subject, [recording.activity])]
    return list(zip(recording.person_subject, recording.person_activity.T.tolist(), strict=True))


def _episodes(activities: Sequence[str], frames: int) -> Iterator[tuple[str, int, int]]:
    start = 0
    for activity, run in groupby(activities):
        stop = start + len(list(run))
        yield activity, start * frames // len(activities), stop * frames // len(activities)
        start = stop


def _motion(signal: Signal, preprocessing: Preprocessing) -> tuple[int, int]:
    """The part with motion in it, grown to one window if it is shorter; all of it if there is none."""
    around = max(1, min(signal.frames, round(MOTION_AROUND_S * signal.frame_rate_hz)))
    busy = np.flatnonzero(signal.offsets[around:] - signal.offsets[:-around] > 0.75 * around)
    if not len(busy):
        return 0, signal.frames
    start, stop = int(busy[0]), int(busy[-1]) + around
    # What whole windows cannot cover comes off both ends alike.
    length = max(1, (stop - start) // preprocessing.frames) * preprocessing.frames
    length = stop - start if stop - start >= 2 * preprocessing.frames else length
    start = max(0, min((start + stop - length) // 2, signal.frames - length))
    return start, min(signal.frames, start + length)


def _own_tracks(people: People, persons: int) -> list[Track]:
    """One track over all frames for each labelled person. Among several, each track found goes to the person
    who owns most of its points, so a missed or swapped person costs accuracy as it would in use."""
    recording = people.recording
    if persons == 1:
        return [people.person or _joined(recording, [])]
    owned: list[list[Track]] = [[] for _ in range(persons)]
    for track in people.tracks if recording.point_owner is not None else []:
        owners = np.asarray(recording.point_owner)[track.rows]
        if (owners >= 0).any():
            owned[np.bincount(owners[owners >= 0]).argmax()].append(track)
    return [_joined(recording, tracks) for tracks in owned]


def _joined(recording: Recording, tracks: Sequence[Track]) -> Track:
    """Where tracks overlap, the earlier in the list counts."""
    centre_m, velocity_mps = np.zeros((2, recording.frames, 3), np.float32)
    free, rows = np.ones(recording.frames, bool), [np.empty(0, np.int64)]
    for track in tracks:
        own = free[track.first_frame : track.stop_frame].copy()
        frames = track.first_frame + np.flatnonzero(own)
        centre_m[frames], velocity_mps[frames], free[frames] = (
            track.centre_m[own],
            track.velocity_mps[own],
            False,
        )
        rows.append(track.rows[own[track.point_frames]])
    return replace(
        _at_radar(recording, np.sort(np.concatenate(rows))), centre_m=centre_m, velocity_mps=velocity_mps
    )


def _background(people: People) -> Track:
    return _at_radar(people.recording, np.flatnonzero(~people.foreground))


def _at_radar(recording: Recording, rows: np.ndarray) -> Track:
    """These points as a track that stays at the origin."""
    still = np.zeros((recording.frames, 3), np.float32)
    return Track(
        id=0,
        first_frame=0,
        frame_rate_hz=recording.frame_rate_hz,
        centre_m=still,
        velocity_mps=still,
        points=np.asarray(recording.points)[rows],
        point_counts=np.bincount(recording.point_frames[rows], minlength=recording.frames).astype(np.int32),
        rows=rows,
    )


def within_budget(clips: Sequence[Clip], task: Task, seconds: float | None, seed: int = 0) -> list[Clip]:
    """At most `seconds` of each class: whole clips in random order, the last one cut to fit.

    A larger budget with the same seed holds all that a smaller one does. The cut counts from where the
    person is first seen steadily, as whoever made a short recording would count.
    """
    if seconds is None:
        return list(clips)
    kept, left_s = [], defaultdict[str, float](lambda: seconds)
    for index in np.random.default_rng(seed).permutation(len(clips)):
        clip = clips[index]
        rate_hz, label = clip.signal.frame_rate_hz, clip.label(task)
        start = _settled(clip)
        stop = min(clip.stop, start + int(left_s[label] * rate_hz + 1e-6))
        if stop > start:
            kept.append(replace(clip, start=start, stop=stop))
            left_s[label] -= kept[-1].seconds
    return kept


def _settled(clip: Clip) -> int:
    """The first frame from which the person shows nearly as often as they ever do in this clip."""
    span = min(clip.stop - clip.start, round(STEADY_S * clip.signal.frame_rate_hz))
    seen = np.cumsum(np.diff(clip.signal.offsets[clip.start : clip.stop + 1], prepend=-1) > 0)
    shown: np.ndarray = seen[span:] - seen[:-span]
    return clip.start + int(np.argmax(shown >= STEADY_SHARE * shown.max()))
