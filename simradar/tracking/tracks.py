"""People in a point cloud whose background is gone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar.parts import Mount
from simradar.tracking.association import NOBODY, associate, nearest_body
from simradar.tracking.background import Points, as_points
from simradar.tracking.fragments import TOGETHER_SHARE, people, presence, smooth_path, split

NEAREST_M = 0.3  # closer echoes are leakage between the antennas
FARTHEST_M = 100.0
HALF_HEIGHT_M = 1.6  # how far above or below chest height a point may lie
ELEVATION_RAD = 0.1  # and the error of its direction, on top of that
CHEST_M = 1.4
HELD = 50.0  # the handicap of someone who is only assumed to be there: anyone who is seen wins a point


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
    """Everyone in a cloud, the person with most points first. `keep` is the background's mask."""
    points, mount, rate_hz = as_points(points), mount or Mount(), float(frame_rate_hz)
    to_radar = np.array(mount.rotation, np.float32)
    rows, level = _possible(points, keep, to_radar, mount.height_m)
    frames = np.repeat(np.arange(len(point_counts)), point_counts)[rows]
    ends = np.searchsorted(frames, np.arange(len(point_counts)), side="right")
    if not (found := people(split(level, frames, associate(level, ends, 1 / rate_hz), rate_hz))):
        return []

    # The points are shared out again along the smoothed paths, which know what the filters could not.
    spans = np.array([(*presence(p, found, len(ends)), p.start, p.stop) for p in found], np.int64)
    paths = [
        smooth_path(person.points, person.frames, start, stop, rate_hz)
        for person, (start, stop, _, _) in zip(found, spans, strict=True)
    ]
    owner = _owners(level, frames, np.concatenate(paths), spans)
    tracks = []
    for index, (person, path, start) in enumerate(zip(found, paths, spans[:, 0].tolist(), strict=True)):
        own = owner == index
        centre, velocity = np.zeros((2, len(path), 3), np.float32)
        centre[:, :2], velocity[:, :2] = path[:, :2], path[:, 2:]
        centre[:, 2] = np.median(person.points[:, 2])
        tracks.append(
            Track(
                id=index,
                first_frame=start,
                frame_rate_hz=rate_hz,
                centre_m=centre @ to_radar.T,
                velocity_mps=velocity @ to_radar.T,
                points=points[rows[own]],
                point_counts=np.bincount(frames[own] - start, minlength=len(path)).astype(np.int32),
                rows=rows[own],
            )
        )
    return tracks


def _possible(
    points: Points, keep: NDArray[np.bool_] | None, to_radar: NDArray[np.float32], height_m: float
) -> tuple[NDArray[np.int64], Points]:
    """The rows that can be a person's, and their points turned so that z is up whatever the radar's tilt."""
    rows = np.flatnonzero(np.isfinite(points).all(axis=1) & (True if keep is None else keep))
    level = points[rows]
    level[:, :3] = level[:, :3] @ to_radar
    range_m = np.hypot(np.hypot(level[:, 0], level[:, 1]), level[:, 2])
    off_chest_m = np.abs(level[:, 2] + max(height_m - CHEST_M, 0))
    possible = (points[rows, 1] > NEAREST_M) & (range_m < FARTHEST_M)
    possible &= off_chest_m < HALF_HEIGHT_M + ELEVATION_RAD * range_m
    return rows[possible], level[possible]


def seen_together(one: Track, other: Track) -> bool:
    """Whether `one` often has points while `other` does, so that they cannot be the same person."""
    mine, theirs = (t.first_frame + t.point_frames for t in (one, other))
    return np.isin(mine, theirs).sum() > TOGETHER_SHARE * len(mine)


def merged(tracks: Sequence[Track], start: int, stop: int) -> Track:
    """Tracks of one person as one, from frame `start` up to `stop`.

    Where several have points, the earliest in the list counts. Where none reaches, the person stays put.
    """
    tracks = [one.cut(start, stop) for one in tracks]
    source = np.full(stop - start, -1)
    for with_points in (False, True):
        for index, one in reversed(list(enumerate(tracks))):
            frames = one.point_frames if with_points else np.arange(one.frames)
            source[one.first_frame - start + frames] = index
    centre_m, velocity_mps = np.zeros((2, stop - start, 3), np.float32)
    rows, points, frames_of_points = [], [], []
    for index, one in enumerate(tracks):
        frames = one.first_frame - start + np.arange(one.frames)
        own = source[frames] == index
        centre_m[frames[own]], velocity_mps[frames[own]] = one.centre_m[own], one.velocity_mps[own]
        kept = own[one.point_frames]
        rows.append(one.rows[kept])
        points.append(one.points[kept])
        frames_of_points.append(frames[one.point_frames[kept]])
    if len(reached := np.flatnonzero(source >= 0)):
        centre_m = centre_m[reached[(np.cumsum(source >= 0) - 1).clip(min=0)]]
    order = np.argsort(np.concatenate(rows))
    return replace(
        tracks[0],
        first_frame=start,
        centre_m=centre_m,
        velocity_mps=velocity_mps,
        points=np.concatenate(points)[order],
        point_counts=np.bincount(np.concatenate(frames_of_points), minlength=stop - start).astype(np.int32),
        rows=np.concatenate(rows)[order],
    )


@njit(cache=True, nogil=True)
def _owners(
    points: Points, frames: NDArray[np.int64], paths: NDArray[np.float64], spans: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Each point's person. `paths` holds everyone's path end to end.

    `spans` is (person, 4): the first and stop frame of their path, then of the part in which they are seen.
    """
    owner = np.full(len(points), NOBODY)
    bodies, handicap = np.zeros((len(spans), 4)), np.zeros(len(spans))
    for i in range(len(points)):
        if i == 0 or frames[i] != frames[i - 1]:
            offset = 0
            for k in range(len(spans)):
                handicap[k] = np.inf
                if spans[k, 0] <= frames[i] < spans[k, 1]:
                    handicap[k] = 0 if spans[k, 2] <= frames[i] < spans[k, 3] else HELD
                    bodies[k] = paths[offset + frames[i] - spans[k, 0]]
                offset += spans[k, 1] - spans[k, 0]
        owner[i] = nearest_body(points[i], bodies, handicap)
    return owner
