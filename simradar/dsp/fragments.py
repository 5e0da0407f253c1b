"""From the fragments that the filters followed to people: drop clutter and ghosts, and join the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.dsp.background import SAME_VELOCITY_MPS, Points

SMOOTHING_S = 0.3
MIN_SEEN_S = 0.5
MIN_PERSON_S = 1.0
MAX_SPEED_MPS = 2.5  # of someone who is out of sight


@dataclass(frozen=True, eq=False)
class Fragment:
    ids: tuple[int, ...]
    points: Points  # levelled, in frame order
    frames: NDArray[np.int64]  # (point,)
    frame_rate_hz: float

    @property
    def start(self) -> int:
        return int(self.frames[0])

    @property
    def stop(self) -> int:
        return int(self.frames[-1]) + 1

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.frames - self.start)

    @cached_property
    def seen_s(self) -> float:
        return np.count_nonzero(self.counts) / self.frame_rate_hz

    @cached_property
    def path(self) -> NDArray[np.float64]:
        return smooth_path(self.points, self.frames, self.start, self.stop, self.frame_rate_hz)

    @cached_property
    def range_m(self) -> NDArray[np.float64]:
        return np.hypot(self.path[:, 0], self.path[:, 1])

    @cached_property
    def moves(self) -> bool:
        return bool(np.mean(np.abs(self.points[:, 3]) > SAME_VELOCITY_MPS) > 0.01)

    def __add__(self, other: "Fragment") -> "Fragment":
        frames = np.concatenate([self.frames, other.frames])
        order = np.argsort(frames, kind="stable")
        points = np.concatenate([self.points, other.points])[order]
        return Fragment(self.ids + other.ids, points, frames[order], self.frame_rate_hz)


def split(
    points: Points, frames: NDArray[np.int64], ids: NDArray[np.int64], rate_hz: float
) -> list[Fragment]:
    """The fragments that were seen for long enough to mean something, those with most points first."""
    order = np.argsort(ids, kind="stable")
    names, starts, sizes = np.unique(ids[order], return_index=True, return_counts=True)
    fragments = []
    for k in np.argsort(-sizes, kind="stable"):
        if names[k] >= 0 and sizes[k] >= MIN_SEEN_S * rate_hz:
            rows = order[starts[k] : starts[k] + sizes[k]]
            fragments.append(Fragment((int(names[k]),), points[rows], frames[rows], rate_hz))
    return [fragment for fragment in fragments if fragment.seen_s >= MIN_SEEN_S]


def people(fragments: list[Fragment]) -> list[Fragment]:
    """One joined fragment per person, those with most points first."""
    bodies: list[Fragment] = []
    for fragment in fragments:
        if _is_body(fragment, [b for b in bodies if b.start < fragment.stop and fragment.start < b.stop]):
            bodies.append(fragment)
    chains: list[list[Fragment]] = []
    for body in sorted(bodies, key=lambda body: body.start):
        costs = [_link_cost(chain[-1], body) for chain in chains]
        if costs and min(costs) < 1:
            chains[int(np.argmin(costs))].append(body)
        else:
            chains.append([body])
    joined = [sum(chain[1:], chain[0]) for chain in chains]
    return sorted((p for p in joined if p.seen_s >= MIN_PERSON_S), key=lambda p: -len(p.points))


def _is_body(fragment: Fragment, others: list[Fragment]) -> bool:
    if len(fragment.points) < (0.6 if fragment.moves else 1.5) * len(fragment.counts):
        return False
    if others and not fragment.moves:  # a reflector that flickers in someone's shadow
        return False
    explained = np.zeros(len(fragment.counts), bool)
    for other in others:
        start, stop = max(fragment.start, other.start), min(fragment.stop, other.stop)
        mine, theirs = (slice(start - f.start, stop - f.start) for f in (fragment, other))
        if fragment.counts[mine].sum() < 0.3 * other.counts[theirs].sum():
            explained[mine] = True
    return bool(explained.mean() < 0.5)


def _link_cost(before: Fragment, after: Fragment) -> float:
    """Under 1 if the person last seen in `before` can have got to where `after` begins."""
    gap_s = (after.start - before.stop) / before.frame_rate_hz
    if gap_s < -1:
        return np.inf
    distance_m = np.hypot(*(after.path[0, :2] - before.path[-1, :2]))
    return float(distance_m / (1.2 + MAX_SPEED_MPS * max(gap_s, 0)))


@njit(cache=True, nogil=True)
def smooth_path(
    points: Points, frames: NDArray[np.int64], start: int, stop: int, frame_rate_hz: float
) -> NDArray[np.float64]:
    """(frame, 4): x, y, vx, vy from a line fitted around each frame. Gaps are bridged in a straight line."""
    sums = np.zeros((stop - start, 3))
    for i in range(len(points)):
        frame = frames[i] - start
        sums[frame, 0] += points[i, 0]
        sums[frame, 1] += points[i, 1]
        sums[frame, 2] += 1
    seen = np.flatnonzero(sums[:, 2])
    reach = int(2.5 * SMOOTHING_S * frame_rate_hz) + 1
    bell = np.exp(-0.5 * (np.arange(reach + 1) / (SMOOTHING_S * frame_rate_hz)) ** 2)
    trust = 1 / (4 + sums[:, 2])  # more points help, up to a few
    fitted = np.empty((4, len(seen)))
    for row, frame in enumerate(seen):
        n = t = tt = x = y = tx = ty = 0.0
        for other in range(max(0, frame - reach), min(len(sums), frame + reach + 1)):
            weight, dt = bell[abs(other - frame)] * trust[other], (other - frame) / frame_rate_hz
            count = weight * sums[other, 2]
            n, t, tt = n + count, t + count * dt, tt + count * dt * dt
            x, y = x + weight * sums[other, 0], y + weight * sums[other, 1]
            tx, ty = tx + weight * dt * sums[other, 0], ty + weight * dt * sums[other, 1]
        spread = tt - t * t / n + 1e-3  # a lone frame has no slope
        vx, vy = (tx - t * x / n) / spread, (ty - t * y / n) / spread
        fitted[0, row], fitted[1, row] = (x - vx * t) / n, (y - vy * t) / n
        fitted[2, row], fitted[3, row] = vx, vy
    path = np.empty((stop - start, 4))
    row = 0
    for frame in range(stop - start):
        if row + 1 < len(seen) and seen[row + 1] <= frame:
            row += 1
        after = min(row + 1, len(seen) - 1)
        share = max(frame - seen[row], 0) / max(seen[after] - seen[row], 1)
        for column in range(4):
            path[frame, column] = fitted[column, row] + share * (fitted[column, after] - fitted[column, row])
    return path
