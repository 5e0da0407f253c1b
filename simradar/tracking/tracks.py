"""People in a point cloud whose background is gone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d

from simradar.radar.parts import Mount
from simradar.tracking.association import NOBODY, associate, nearest_body
from simradar.tracking.background import Points, as_points
from simradar.tracking.fragments import Fragment, split
from simradar.tracking.ghosts import bodies_among
from simradar.tracking.joining import TOGETHER_SHARE, people, presence
from simradar.tracking.paths import SAME_SPOT_M, smooth_path
from simradar.tracking.plan import AHEAD, ELEVATION_RAD, UP, on_plan
from simradar.tracking.staying import Place, Stay

HALF_HEIGHT_M = 1.6  # how far above or below their other points a person's point may lie
NEIGHBOURS = 61  # the points that it is compared with
LYING_HEIGHT_M = 0.95  # nearly all the points of someone on the floor or in bed are lower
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
    stay: Stay | None = None  # for a stream, which must go on from here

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

    def cut(self, start: int, stop: int) -> Track:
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
    waiting_m: Sequence[Place] = (),
) -> list[Track]:
    """Everyone in a cloud, the person with most points first. `keep` is the background's mask.

    `waiting_m` are the places of people who stayed before the cloud began. Their tracks come last, in that
    order, with the points there that nobody else has, and without a centre.
    """
    points, rate_hz, length = as_points(points), float(frame_rate_hz), len(point_counts)
    frames = np.repeat(np.arange(length), point_counts)
    rows, plan = on_plan(points, frames, keep, mount)
    frames = frames[rows]
    ends = np.searchsorted(frames, np.arange(length), side="right")
    found = people(bodies_among(split(plan, frames, associate(plan, ends, 1 / rate_hz), rate_hz)))
    if not found and not waiting_m:
        return []

    # The points are shared out again along the smoothed paths, which know what the filters could not.
    stays = [Stay.of(person, found[:index], length) for index, person in enumerate(found)]
    spans = [
        (*presence(p, stay, found, length), p.start, p.stop) for p, stay in zip(found, stays, strict=True)
    ]
    paths = [
        smooth_path(p.points, p.frames, *span[:2], rate_hz) for p, span in zip(found, spans, strict=True)
    ]
    spans += [(0, length, 0, 0)] * len(waiting_m)
    paths += [np.tile([*place_m, 0.0, 0.0], (length, 1)) for place_m in waiting_m]
    owner = _owners(plan, frames, np.concatenate(paths), np.array(spans, np.int64))
    if mount:
        _reach_lying(owner, plan, frames, paths, spans, LYING_HEIGHT_M - mount.height_m)
    order = np.argsort(owner, kind="stable")
    shares = np.split(order, np.searchsorted(owner[order], np.arange(len(spans))))[1:]
    tracks = []
    for index, (own, (start, stop, _, _)) in enumerate(zip(shares, spans, strict=True)):
        own = own if mount else own[_at_one_height(plan[own])]
        seen = index < len(found)
        centre_m, velocity_mps = (
            _course(found[index], start, stop, mount) if seen else np.zeros((2, length, 3), np.float32)
        )
        tracks.append(
            Track(
                id=index,
                first_frame=start,
                frame_rate_hz=rate_hz,
                centre_m=centre_m,
                velocity_mps=velocity_mps,
                points=points[rows[own]],
                point_counts=np.bincount(frames[own] - start, minlength=stop - start).astype(np.int32),
                rows=rows[own],
                stay=stays[index] if seen else None,
            )
        )
    return tracks


def _reach_lying(
    owner: NDArray[np.int64],
    plan: Points,
    frames: NDArray[np.int64],
    paths: Sequence[np.ndarray],
    spans: Sequence[tuple[int, ...]],
    low_m: float,
) -> None:
    """A body that is down is longer than the gate of one that stands, so it also gets low points near it."""
    for index, (path, (start, stop, *_)) in enumerate(zip(paths, spans, strict=True)):
        first, last = np.searchsorted(frames, [start, stop])
        theirs, low = owner[first:last], plan[first:last, UP] < low_m
        if len(own := np.flatnonzero(theirs == index)):
            down = np.interp(np.arange(len(low)), own, uniform_filter1d(low[own] * 1.0, NEIGHBOURS)) > 0.8
            near = np.hypot(*(plan[first:last, :2] - path[frames[first:last] - start, :2]).T) < SAME_SPOT_M
            theirs[(theirs == NOBODY) & low & down & near] = index


def _at_one_height(plan: Points) -> NDArray[np.bool_]:
    """Where the floor is not known, a person's other points say which heights can be theirs."""
    off_m = np.abs(plan[:, UP] - median_filter(plan[:, UP], NEIGHBOURS, mode="mirror"))
    return off_m < HALF_HEIGHT_M + ELEVATION_RAD * np.hypot(plan[:, 0], plan[:, 1])


def _course(person: Fragment, start: int, stop: int, mount: Mount | None) -> NDArray[np.float32]:
    """(2, frame, 3): someone's centre and its velocity, in the radar frame."""
    kept = slice(None) if mount else _at_one_height(person.points)
    level = np.ascontiguousarray(person.points[kept][:, [0, AHEAD, UP]])
    path = smooth_path(level, person.frames[kept], start, stop, person.frame_rate_hz)
    course = np.zeros((2, len(path), 3), np.float32)
    course[0, :, :2], course[1, :, :2], course[0, :, 2] = path[:, :2], path[:, 2:], np.median(level[:, 2])
    return course @ np.array((mount or Mount()).rotation, np.float32).T


def seen_together(one: Track, other: Track) -> bool:
    """Whether `one` often has points while `other` does, so that they cannot be the same person."""
    mine, theirs = (t.first_frame + t.point_frames for t in (one, other))
    return int(np.isin(mine, theirs).sum()) > TOGETHER_SHARE * len(mine)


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
