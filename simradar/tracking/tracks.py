"""People in a point cloud whose background is gone. Files and live streams run the same steps."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar.parts import Mount
from simradar.tracking.association import NOBODY, associate, nearest_body, new_filters
from simradar.tracking.background import Points, as_points
from simradar.tracking.fragments import TOGETHER_SHARE, Fragment, joined, people, presence, smooth_path, split

NEAREST_M = 0.3  # closer echoes are leakage between the antennas
FARTHEST_M = 100.0
HALF_HEIGHT_M = 1.6  # how far above or below chest height a point may lie
ELEVATION_RAD = 0.1  # and the error of its direction, on top of that
CHEST_M = 1.4


@dataclass(frozen=True, kw_only=True, eq=False)
class Track:
    """One person, in the radar frame, over consecutive frames. Some of those may hold no point."""

    id: int
    first_frame: int
    frame_rate_hz: float
    centre_m: NDArray[np.float32]  # (frame, 3): the path over the floor, at one height throughout
    velocity_mps: NDArray[np.float32]  # (frame, 3)
    points: Points  # (total, 5), in frame order
    point_counts: NDArray[np.int32]  # (frame,)
    rows: NDArray[np.int64]  # (total,): where each point is in the cloud that was tracked

    @property
    def frames(self) -> int:
        return len(self.point_counts)

    @property
    def stop_frame(self) -> int:
        return self.first_frame + self.frames

    @cached_property
    def point_frames(self) -> NDArray[np.int64]:
        """(total,): the frame of each point, counted from `first_frame`."""
        return np.repeat(np.arange(self.frames), self.point_counts)

    @cached_property
    def offsets_m(self) -> NDArray[np.float32]:
        """(total, 3): each point from the centre, across and along the line of sight, and up."""
        centre = self.centre_m[self.point_frames]
        x, y, z = (self.points[:, :3] - centre).T
        bearing = np.arctan2(centre[:, 0], centre[:, 1])
        sin, cos = np.sin(bearing), np.cos(bearing)
        return np.column_stack([x * cos - y * sin, x * sin + y * cos, z])

    def cut(self, start: int, stop: int) -> "Track":
        """The part from frame `start` up to `stop`, both counted as `first_frame` is."""
        start, stop = np.clip([start - self.first_frame, stop - self.first_frame], 0, self.frames).tolist()
        rows = slice(*np.searchsorted(self.point_frames, [start, stop]))
        return replace(
            self,
            first_frame=self.first_frame + start,
            centre_m=self.centre_m[start:stop],
            velocity_mps=self.velocity_mps[start:stop],
            point_counts=self.point_counts[start:stop],
            points=self.points[rows],
            rows=self.rows[rows],
        )


def track(
    points: Points,
    point_counts: NDArray[np.int32],
    frame_rate_hz: float,
    keep: NDArray[np.bool_] | None = None,
    mount: Mount | None = None,
) -> list[Track]:
    """Everyone in a clip, the person with most points first. `keep` is the background's mask."""
    clip = _Clip.of(points, point_counts, frame_rate_hz, keep, mount)
    return clip.tracks(clip.people(clip.fragment_ids(new_filters())))


def follow(
    points: Points,
    point_counts: NDArray[np.int32],
    frame_rate_hz: float,
    keep: NDArray[np.bool_] | None = None,
    mount: Mount | None = None,
) -> Track | None:
    """The one person in a clip, over all its frames; None if nobody is there."""
    clip = _Clip.of(points, point_counts, frame_rate_hz, keep, mount)
    return clip.only_track(clip.people(clip.fragment_ids(new_filters())))


class Tracker:
    """Tracks a stream. Its tracks cover the last `history_s`, with frames counted from the stream's start."""

    def __init__(self, frame_rate_hz: float, mount: Mount | None = None, history_s: float = 8.0) -> None:
        self.frame_rate_hz, self.mount, self.frames = frame_rate_hz, mount, 0
        self._filters = new_filters()
        self._history: deque[tuple[Points, NDArray[np.int64]]] = deque(
            maxlen=max(1, round(history_s * frame_rate_hz))
        )
        self._person_of_fragment: dict[int, int] = {}
        self._new_ids = count()

    def add(self, points: Points) -> None:
        """Take the next frame's points, without their background. A lost frame is one with no points."""
        points = as_points(points)
        clip = _Clip.of(points, np.array([len(points)], np.int32), self.frame_rate_hz, None, self.mount)
        self._history.append((points[clip.rows], clip.fragment_ids(self._filters)))
        self.frames += 1

    def step(self, points: Points) -> list[Track]:
        self.add(points)
        return self.tracks()

    def tracks(self) -> list[Track]:
        """Everyone in the history, each under a lasting id. Someone who has left has an old `stop_frame`."""
        clip, found = self._people()
        before, self._person_of_fragment = self._person_of_fragment, {}
        tracks: list[Track] = []
        for person, one in zip(found, clip.tracks(found), strict=True):
            known = {before[i] for i in person.ids if i in before} - {other.id for other in tracks}
            tracks.append(self._in_stream(one, min(known) if known else next(self._new_ids)))
            self._person_of_fragment |= dict.fromkeys(person.ids, tracks[-1].id)
        return tracks

    def follow(self) -> Track | None:
        """The one person, over the whole history."""
        clip, found = self._people()
        one = clip.only_track(found)
        return one and self._in_stream(one, 0)

    def _people(self) -> tuple["_Clip", list[Fragment]]:
        points, ids = zip(*self._history or [(np.empty((0, 5)), np.empty(0, int))], strict=True)
        counts = np.array([len(frame) for frame in ids], np.int32)
        clip = _Clip.of(np.concatenate(points), counts, self.frame_rate_hz, None, self.mount)
        return clip, clip.people(np.concatenate(ids))

    def _in_stream(self, one: Track, person: int) -> Track:
        return replace(one, id=person, first_frame=one.first_frame + self.frames - len(self._history))


@dataclass(frozen=True)
class _Clip:
    """The points that can be a person's, turned so that z is up whatever the radar's tilt."""

    original: Points
    rows: NDArray[np.int64]
    level: Points
    frames: NDArray[np.int64]
    length: int
    rate_hz: float
    to_radar: NDArray[np.float32]

    @classmethod
    def of(
        cls,
        points: Points,
        counts: NDArray[np.int32],
        rate_hz: float,
        keep: NDArray[np.bool_] | None,
        mount: Mount | None,
    ) -> "_Clip":
        points, mount = as_points(points), mount or Mount()
        to_radar = np.array(mount.rotation, np.float32)
        rows = np.flatnonzero(np.isfinite(points).all(axis=1) & (True if keep is None else keep))
        level = points[rows]
        level[:, :3] = level[:, :3] @ to_radar
        range_m = np.hypot(np.hypot(level[:, 0], level[:, 1]), level[:, 2])
        off_chest_m = np.abs(level[:, 2] + max(mount.height_m - CHEST_M, 0))
        possible = (level[:, 1] > NEAREST_M) & (range_m < FARTHEST_M)
        possible &= off_chest_m < HALF_HEIGHT_M + ELEVATION_RAD * range_m
        frames = np.repeat(np.arange(len(counts)), counts)[rows[possible]]
        return cls(points, rows[possible], level[possible], frames, len(counts), float(rate_hz), to_radar)

    def fragment_ids(self, filters: NDArray[np.float64]) -> NDArray[np.int64]:
        ends = np.searchsorted(self.frames, np.arange(self.length), side="right")
        return associate(filters, self.level, ends, 1 / self.rate_hz)

    def people(self, fragment_ids: NDArray[np.int64]) -> list[Fragment]:
        return people(split(self.level, self.frames, fragment_ids, self.rate_hz))

    def only_track(self, found: list[Fragment]) -> Track | None:
        """Whoever is seen only while the main person is not is taken to be that person."""
        if not found:
            return None
        person = found[0]
        for other in found[1:]:
            if np.isin(other.frames, person.frames).mean() < TOGETHER_SHARE:
                person = joined([person, other])
        return self.tracks([person], whole_clip=True)[0]

    def tracks(self, found: list[Fragment], whole_clip: bool = False) -> list[Track]:
        """Share the points out again along the smoothed paths, which know what the filters could not."""
        if not found:
            return []
        spans = np.array(
            [(0, self.length) if whole_clip else presence(p, self.length) for p in found], np.int64
        )
        paths = [
            smooth_path(p.points, p.frames, a, b, self.rate_hz)
            for p, (a, b) in zip(found, spans, strict=True)
        ]
        owner = _owners(self.level, self.frames, np.concatenate(paths), spans)
        tracks = []
        for index, (person, path, (start, stop)) in enumerate(zip(found, paths, spans, strict=True)):
            own = owner == index
            centre, velocity = np.zeros((2, len(path), 3), np.float32)
            centre[:, :2], velocity[:, :2] = path[:, :2], path[:, 2:]
            centre[:, 2] = np.median(person.points[:, 2])
            tracks.append(
                Track(
                    id=index,
                    first_frame=int(start),
                    frame_rate_hz=self.rate_hz,
                    centre_m=centre @ self.to_radar.T,
                    velocity_mps=velocity @ self.to_radar.T,
                    points=self.original[self.rows[own]],
                    point_counts=np.bincount(self.frames[own] - start, minlength=stop - start).astype(
                        np.int32
                    ),
                    rows=self.rows[own],
                )
            )
        return tracks


@njit(cache=True, nogil=True)
def _owners(
    points: Points, frames: NDArray[np.int64], paths: NDArray[np.float64], spans: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Each point's person. `paths` holds everyone's path end to end, and `spans` their frames."""
    owner = np.full(len(points), NOBODY)
    bodies, handicap = np.zeros((len(spans), 4)), np.zeros(len(spans))
    for i in range(len(points)):
        if i == 0 or frames[i] != frames[i - 1]:
            offset = 0
            for k in range(len(spans)):
                handicap[k] = np.inf
                if spans[k, 0] <= frames[i] < spans[k, 1]:
                    handicap[k] = 0
                    bodies[k] = paths[offset + frames[i] - spans[k, 0]]
                offset += spans[k, 1] - spans[k, 0]
        owner[i] = nearest_body(points[i], bodies, handicap)
    return owner
