"""The people in recordings: background removal, then tracking."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simradar.data.excerpts import Excerpt
from simradar.data.recording import Recording
from simradar.data.store import Header, load_recording, read_header
from simradar.errors import InputError
from simradar.tracking.background import Background, Cloud
from simradar.tracking.tracks import Track, merged, seen_together, track

RECORDINGS_PER_SESSION = 48  # enough to see every reflector uncovered, in bounded memory

Source = Recording | str | Path


@dataclass(frozen=True, eq=False)
class People:
    """Who is in one recording. Tracks are worked out on first use, and their `rows` index its points."""

    recording: Recording
    background: Background

    @cached_property
    def foreground(self) -> NDArray[np.bool_]:
        """(total,): the points that are not static background. Ghosts are still among them."""
        return self.background.keep(cloud_of(self.recording)[0])

    @cached_property
    def tracks(self) -> list[Track]:
        """Everyone, the person with most points first."""
        return track(
            *cloud_of(self.recording), self.recording.frame_rate_hz, self.foreground, self.recording.mount
        )

    @cached_property
    def person(self) -> Track | None:
        """The one-person case: a track over every frame, or None if nobody is there.

        Whoever is seen only while the main person is not is taken to be that person.
        """
        if not self.tracks:
            return None
        main, *others = self.tracks
        return merged([main, *(t for t in others if not seen_together(t, main))], 0, self.recording.frames)


def people_in(
    recordings: Iterable[Source], empty: Iterable[Source] | Background | None = None
) -> Iterator[People]:
    """One `People` per recording or file, in order, holding one recording at a time.

    Each loses the background that it shows itself, that of its session, and that of the `empty` room.
    """
    sources = list(recordings)
    known = empty if isinstance(empty, Background) else learn_background(list(empty or ()), empty=True)
    rooms = [_room(s if isinstance(s, Recording) else read_header(s), i) for i, s in enumerate(sources)]
    members = defaultdict(list)
    for room, source in zip(rooms, sources, strict=True):
        members[room].append(source)
    shared: dict[Hashable, Background] = {}
    for room, source in zip(rooms, sources, strict=True):
        if room not in shared:
            spaced = members[room][:: -(-len(members[room]) // RECORDINGS_PER_SESSION)]
            shared[room] = known | learn_background(spaced if len(spaced) > 1 else [])
        recording = _loaded(source)
        yield People(recording, shared[room] | learn_background([recording]))


def people_of(excerpts: Sequence[Excerpt]) -> Iterator[tuple[Excerpt, People]]:
    """Room by room, with the excerpts of an empty room as its background. Each synthetic one has its own."""
    rooms = defaultdict(list)
    for excerpt in excerpts:
        rooms[excerpt if excerpt.source == "synthetic" else (excerpt.source, excerpt.session)].append(excerpt)
    for room in rooms.values():
        if occupied := [excerpt for excerpt in room if not excerpt.empty]:
            references = [e.load() if len(occupied) == 1 else e.reference() for e in occupied]
            everyone = people_in(references, [e.reference() for e in room if e.empty])
            yield from zip(occupied, everyone, strict=True)


def learn_background(recordings: Sequence[Source], empty: bool = False) -> Background:
    """The background that recordings of one room have in common."""
    loaded = [_loaded(source) for source in recordings]
    return Background.learn(map(cloud_of, loaded), empty, loaded[0].frame_rate_hz) if loaded else Background()


def cloud_of(recording: Recording) -> Cloud:
    if recording.points is None or recording.point_counts is None:
        raise InputError(
            f"{recording.path or 'This recording'} holds a spectrogram and no points, so nobody can be "
            "tracked in it. Use a radar that gives points, such as iwr1443."
        )
    return recording.points, recording.point_counts


def _loaded(source: Source) -> Recording:
    return source if isinstance(source, Recording) else load_recording(source)


def _room(recording: Recording | Header, index: int) -> Hashable:
    """Equal for recordings that share a background. A synthetic session's room depends on its recipe too."""
    if not recording.session:
        return index
    settings = str((recording.recipe or {}).get("settings"))
    return recording.source, recording.session, round(recording.frame_rate_hz), recording.radar, settings
