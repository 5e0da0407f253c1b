"""Recordings to labelled signals: one for each episode in which someone does one thing."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from simradar.data.excerpts import Episode, Excerpt, Label
from simradar.data.recording import EMPTY, Recording
from simradar.learn.inputs.cutting import SHORTEST_SHARE
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.signals import Signal, point_signal, spectrogram_signal
from simradar.learn.inputs.spool import Spool
from simradar.progress import Progress
from simradar.tracking.people import People, people_of
from simradar.tracking.tracks import Track, merged

STEADY_S, STEADY_SHARE = 10.0, 0.8
# In shares of a window. One is an event's if the event fills half of it, or ended at most this long ago,
EVENT_LASTS, EVENT_CENTRED = 0.8, 0.25  # and a scored one ends this long after the event
STATE_OVERHANG = 0.4  # how far a state's window may reach into what comes before or after
MOTION_AROUND_S = 1.0  # a spectrogram's motion starts and ends where this long is mostly moving


def labelled_signals(
    excerpts: Sequence[Excerpt],
    preprocessing: Preprocessing,
    progress: Progress | None = None,
    joints: bool = False,
) -> list[Signal]:
    """In the order of the excerpts. Their backgrounds are learned from them alone, and from the
    recordings of the empty room among them that have the same session. With `joints`, signals carry the
    skeleton where a recording has one."""
    excerpts = preprocessing.usable(excerpts)
    wanted = [excerpt for excerpt in excerpts if not excerpt.empty]
    spool, found = Spool(), dict[Excerpt, list[Signal]]()
    for excerpt, everyone in _signals(excerpts, preprocessing, joints):
        found[excerpt] = []
        for person, whole in enumerate(everyone):
            arrays = {name: spool.keep(getattr(whole, name)) for name in ("rows", "offsets", "body")}
            whole = replace(whole, start_s=excerpt.start / excerpt.frame_rate_hz, **arrays)
            own = [episode for episode in excerpt.episodes if episode.person == person]
            found[excerpt] += _episodes(whole, own, excerpt, preprocessing)
        if progress:
            progress(len(found), len(wanted))
    return [signal for excerpt in wanted for signal in found[excerpt]]


def _signals(
    excerpts: Sequence[Excerpt], preprocessing: Preprocessing, joints: bool
) -> Iterator[tuple[Excerpt, list[Signal]]]:
    """For each labelled person, a signal over all of the excerpt."""
    if preprocessing.reads == "spectrogram":
        for excerpt in excerpts:
            if not excerpt.empty:  # a spectrogram cannot keep people apart, so a scene of several gives none
                alone = _persons(excerpt) == 1
                yield excerpt, [spectrogram_signal(preprocessing, excerpt.load())] if alone else []
        return
    for excerpt, people in people_of(excerpts):
        tracks = _own_tracks(people, _persons(excerpt))
        if preprocessing.keep == "background":
            tracks = [_at_radar(people.recording, np.flatnonzero(~people.foreground))] * len(tracks)
        known = people.recording.joints_m if joints else None
        bodies = zip(tracks, [None] * len(tracks) if known is None else known.swapaxes(0, 1), strict=True)
        yield excerpt, [point_signal(preprocessing, t, excerpt.mount, excerpt.radar, j) for t, j in bodies]


def _persons(excerpt: Excerpt) -> int:
    return 1 + max(episode.person for episode in excerpt.episodes)


def _episodes(
    whole: Signal, episodes: Sequence[Episode], excerpt: Excerpt, preprocessing: Preprocessing
) -> Iterator[Signal]:
    """A state that fills most of a window takes in the frames around it, and shorter ones are left out.
    An event, however short, gets the window in which it has just ended."""
    first, last = _motion(whole, preprocessing) if preprocessing.reads == "spectrogram" else (0, whole.frames)
    window, frames = round(preprocessing.window_s * whole.frame_rate_hz), excerpt.stop - excerpt.start
    spans = [[(f - excerpt.start) * whole.frames // frames for f in (e.start, e.stop)] for e in episodes]
    events = preprocessing.events
    source = whole if events or preprocessing.memory_frames else None
    # Where the first window of each event ends.
    claims = [
        min(b, a + window / 2) for e, (a, b) in zip(episodes, spans, strict=True) if e.activity in events
    ]
    for index, (episode, (start, stop)) in enumerate(zip(episodes, spans, strict=True)):
        before = episodes[index - 1].activity if index else ""
        latest_end = [*claims[(later := bisect_right(claims, stop)) : later + 1], whole.frames][0]
        if episode.activity in events and len(episodes) > 1:
            if stop == whole.frames and stop - start < window / 2:  # it is cut off before it shows
                continue
            earliest_end, latest_end = (
                min(stop, start + window / 2),
                min(latest_end, stop + EVENT_LASTS * window),
            )
            stop = round(min(latest_end, stop + EVENT_CENTRED * window))
            start = max(0, min(start, stop - window))
            stop = min(whole.frames, max(stop, start + window))
            overhang = max(0, start + window - earliest_end), max(0, latest_end - stop)
        else:
            start, stop = max(start, first), min(stop, last)
            if episode.activity == EMPTY or stop - start < SHORTEST_SHARE * window:
                continue
            reach = STATE_OVERHANG * window * bool(events)
            overhang = reach * bool(before and before not in events), min(reach, (latest_end - stop) / 2)
            if stop - start < window:
                if whole.frames < window and not excerpt.whole:  # padding would stand for frames that exist
                    continue
                start = start if before in events else (start + stop - window) // 2
                start = max(0, min(start, whole.frames - window))
                stop, overhang = min(whole.frames, start + window), (0, 0)
                if stop > latest_end:
                    continue
        part = replace(whole.cut(start, stop), whole=source, overhang=overhang, excerpt=excerpt)
        yield replace(part, subject=episode.subject, activity=episode.activity)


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
    nobody = _at_radar(recording, np.empty(0, np.int64))
    if persons == 1:
        return [people.person or nobody]
    owned: list[list[Track]] = [[] for _ in range(persons)]
    for track in people.tracks if recording.point_owner is not None else []:
        owners = np.asarray(recording.point_owner)[track.rows]
        if (owners >= 0).any():
            owned[np.bincount(owners[owners >= 0]).argmax()].append(track)
    return [merged(tracks, 0, recording.frames) if tracks else nobody for tracks in owned]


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


def within_budget(
    signals: Sequence[Signal], label: Label, seconds: float, window_s: float, seed: int = 0
) -> list[Signal]:
    """At most `seconds` of each class: whole signals in random order, the last one cut to fit.

    A larger budget with the same seed holds all that a smaller one does. The cut counts from where the
    person is first seen steadily, as whoever made a short recording would count.
    """
    kept, left_s = [], defaultdict[str, float](lambda: seconds)
    for index in np.random.default_rng(seed).permutation(len(signals)):
        signal = signals[index]
        start, allowed = _settled(signal), int(left_s[signal.label(label)] * signal.frame_rate_hz + 1e-6)
        if allowed >= min(signal.frames, window_s * signal.frame_rate_hz - 0.5):
            part = signal.cut(start, min(signal.frames, start + allowed))
            kept.append(replace(part, whole=None, overhang=(0, 0)))  # the frames around it would count too
            left_s[signal.label(label)] -= kept[-1].seconds
    return kept


def _settled(signal: Signal) -> int:
    """The first frame from which the person shows nearly as often as they ever do in this signal."""
    span = min(signal.frames, round(STEADY_S * signal.frame_rate_hz))
    seen = np.cumsum(np.diff(signal.offsets, prepend=-1) > 0)
    shown: np.ndarray = seen[span:] - seen[:-span]
    return int(np.argmax(shown >= STEADY_SHARE * shown.max()))
