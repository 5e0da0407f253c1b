"""A fragment: the points of one thing, for as long as one filter followed it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_opening, uniform_filter1d

from simradar.tracking.background import SAME_RANGE_M, Points
from simradar.tracking.paths import smooth_path
from simradar.tracking.plan import AHEAD, MOVING, UP

MIN_SEEN_S = 0.5
STILL_S, STILL_SHARE = 5.0, 0.02  # a stretch this long, with this share of moving points, is still
RESTING_MPS, TRAVEL_M = 0.8, 1.5
REFLECTOR_DEPTH_M = 0.06  # what is left of a reflector sits in one or two range bins
ARMS_LENGTH_M = 0.75  # a body this near would fill many range bins


@dataclass(frozen=True, eq=False)
class Fragment:
    points: Points  # on the plan, in frame order
    frames: NDArray[np.int64]  # (point,)
    frame_rate_hz: float

    @cached_property
    def start(self) -> int:
        return int(self.frames[0])

    @cached_property
    def stop(self) -> int:
        return int(self.frames[-1]) + 1

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.frames - self.start)

    @cached_property
    def moving(self) -> np.ndarray:
        """(frame,): how many of its points show movement."""
        return np.bincount(self.frames - self.start, self.points[:, MOVING])

    @cached_property
    def strength(self) -> NDArray[np.float64]:
        """(frame,): its points, of which still ones count for little, since furniture gives those too."""
        return 0.9 * self.moving + 0.1 * self.counts

    @cached_property
    def seen_s(self) -> float:
        return np.count_nonzero(self.counts) / self.frame_rate_hz

    @cached_property
    def path(self) -> NDArray[np.float64]:
        return smooth_path(self.points, self.frames, self.start, self.stop, self.frame_rate_hz)

    @cached_property
    def means(self) -> NDArray[np.float64]:
        """(5, frame): the mean range, radial velocity, radial speed, x and elevation of its points."""
        x_m, radial_mps, ahead_m, up_m = self.points[:, [0, 3, AHEAD, UP]].T
        range_m, rise_rad = np.linalg.norm(self.points[:, :3], axis=1), np.arctan2(up_m, ahead_m)
        values = range_m, radial_mps, np.abs(radial_mps), x_m, rise_rad
        sums = np.array([np.bincount(self.frames - self.start, one) for one in values])
        return sums / np.maximum(self.counts, 1)

    @cached_property
    def travels(self) -> bool:
        return bool(np.ptp(self.path[:, :2], axis=0).max() > TRAVEL_M)

    @cached_property
    def doppler_share(self) -> float:
        return float(self.points[:, MOVING].mean())

    @cached_property
    def ranges_m(self) -> NDArray[np.float32]:
        """Those of its points at the first, fifth and ninth decile."""
        ranges_m = np.sort(np.linalg.norm(self.points[:, :3], axis=1))
        return ranges_m[np.array([1, 5, 9]) * len(ranges_m) // 10]

    @property
    def moves(self) -> bool:
        return self.doppler_share > 0.01 or self.ranges_m[2] - self.ranges_m[0] > REFLECTOR_DEPTH_M

    @property
    def pinned(self) -> bool:
        """Without Doppler and in one range bin nearly all the time, like a curtain or a still sitter."""
        if self.doppler_share > 0.01:
            return False
        in_bin = np.abs(np.linalg.norm(self.points[:, :3], axis=1) - self.ranges_m[1]) < SAME_RANGE_M
        lasting = len(np.unique(self.frames[in_bin])) > 0.8 * len(self.counts)
        return bool(in_bin.mean() > 0.45 and (lasting or self.ranges_m[1] < ARMS_LENGTH_M))

    def part(self, first: int, stop: int | None = None) -> Fragment:
        """Its points from the `first` up to `stop`."""
        return Fragment(self.points[first:stop], self.frames[first:stop], self.frame_rate_hz)

    def overlaps(self, other: Fragment) -> bool:
        return self.start < other.stop and other.start < self.stop

    def rests(self, end: int) -> bool:
        """Whether it barely moves at its start (0) or its end (-1)."""
        return math.hypot(*self.path[end, 2:]) < RESTING_MPS


class Crowd:
    """Fragments that can be looked up by time, so that hours of them cost no more each than seconds do."""

    BLOCK = 256  # frames

    def __init__(self, fragments: Sequence[Fragment] = ()) -> None:
        self._blocks: dict[int, list[Fragment]] = {}
        for fragment in fragments:
            self.add(fragment)

    def add(self, fragment: Fragment) -> None:
        for block in self._spanned(fragment.start, fragment.stop):
            self._blocks.setdefault(block, []).append(fragment)

    def during(self, start: int, stop: int) -> list[Fragment]:
        near = dict.fromkeys(f for block in self._spanned(start, stop) for f in self._blocks.get(block, ()))
        return [fragment for fragment in near if fragment.start < stop and start < fragment.stop]

    def _spanned(self, start: int, stop: int) -> range:
        return range(start // self.BLOCK, (stop - 1) // self.BLOCK + 1)


def split(
    points: Points, frames: NDArray[np.int64], ids: NDArray[np.int64], rate_hz: float
) -> list[Fragment]:
    """The fragments that were seen for long enough to mean something, the strongest first."""
    order = np.argsort(ids, kind="stable")
    names, starts, sizes = np.unique(ids[order], return_index=True, return_counts=True)
    fragments: list[Fragment] = []
    for k in np.flatnonzero((names >= 0) & (sizes >= MIN_SEEN_S * rate_hz)):
        rows = order[starts[k] : starts[k] + sizes[k]]
        fragments += _moving_and_still(Fragment(points[rows], frames[rows], rate_hz))
    return strongest_first([fragment for fragment in fragments if fragment.seen_s >= MIN_SEEN_S])


def strongest_first(fragments: Sequence[Fragment]) -> list[Fragment]:
    return sorted(fragments, key=lambda fragment: -fragment.strength.sum())


def joined(parts: Sequence[Fragment]) -> Fragment:
    if len(parts) == 1:
        return parts[0]
    frames = np.concatenate([part.frames for part in parts])
    order = np.argsort(frames, kind="stable")
    points = np.concatenate([part.points for part in parts])[order]
    return Fragment(points, frames[order], parts[0].frame_rate_hz)


def _moving_and_still(fragment: Fragment) -> Iterator[Fragment]:
    """Long still stretches come apart from the rest, or an hour in bed would make a walk look like a wall."""
    length = max(1, round(STILL_S * fragment.frame_rate_hz))
    if len(fragment.counts) <= 2 * length or fragment.moving.min() > 0:
        yield fragment
        return
    moving, counts = (uniform_filter1d(v * 1.0, length) for v in (fragment.moving, fragment.counts))
    still = binary_opening(moving < STILL_SHARE * counts + 1e-6, np.ones(length))
    cuts = np.searchsorted(fragment.frames, fragment.start + np.flatnonzero(np.diff(still)) + 1)
    for first, stop in pairwise(sorted({0, *cuts.tolist(), len(fragment.frames)})):
        yield fragment.part(first, stop)
