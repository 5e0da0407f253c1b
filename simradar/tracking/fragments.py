"""From the fragments that the filters followed to people: drop clutter and ghosts, and join the rest."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.tracking.background import SAME_RANGE_M, SAME_VELOCITY_MPS, Points

SMOOTHING_S = 0.3
MIN_SEEN_S = 0.5
ALONE_S, BESIDE_OTHERS_S = 0.7, 1.8  # how long something must be seen without a break to be a person
HOLD_S = 20.0
LOST_S = 2.5  # someone on the move who is unseen for longer, with nobody to hide them, has left
EDGE_S = 1.0
RESTING_MPS = 0.8
UNSEEN_MPS = 1.2  # how fast someone who is hidden for a moment may go on
OVERLAP_S = 1.5  # two filters can share one body for this long
LINK_M, LINK_CANDIDATES = 1.2, 24
TOGETHER_SHARE = 0.2  # of their points; two who are seen together less often may be one

FEW_POINTS, FEWER_POINTS = 0.33, 0.6  # of the source's
IN_STEP, INDEPENDENT = 0.45, 0.7  # the difference of two radial velocities: 0 if equal, 1 if unrelated
SAME_CELLS_M, SAME_BODY_M = 0.12, 0.45
LASTING_S = (3.0, 15.0)
REFLECTOR_DEPTH_M = 0.06  # what is left of a reflector sits in one or two range bins
SHADOW_DOPPLER_SHARE = 0.05
ARM_SPAN_M = 1.2  # between the echoes of two outstretched arms
ARMS_LENGTH_M = 0.75  # a body this near would fill many range bins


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
    def radial(self) -> NDArray[np.float64]:
        """(2, frame): the mean range and radial velocity of its points."""
        values = np.linalg.norm(self.points[:, :3], axis=1), self.points[:, 3]
        return np.array([np.bincount(self.frames - self.start, v) for v in values]) / np.maximum(
            self.counts, 1
        )

    @cached_property
    def doppler_share(self) -> float:
        return float(np.mean(np.abs(self.points[:, 3]) > SAME_VELOCITY_MPS))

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

    def overlaps(self, other: "Fragment") -> bool:
        return self.start < other.stop and other.start < self.stop

    def rests(self, end: int) -> bool:
        """Whether it barely moves at its start (0) or its end (-1)."""
        return math.hypot(*self.path[end, 2:]) < RESTING_MPS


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
    anchors = set()
    for fragment in fragments:
        others = [body for body in bodies if body.overlaps(fragment)]
        if not _is_shadow(fragment, fragments) and _is_body(fragment, others):
            bodies.append(fragment)
            if fragment.seen_s >= (BESIDE_OTHERS_S if others else ALONE_S):
                anchors.add(fragment)
    # Too brief to be a person, a fragment may still be part of one.
    chains = _linked([[body] for body in bodies], _is_near, bodies)
    chains = _linked([chain for chain in chains if anchors.intersection(chain)], _came_back, bodies)
    found: list[Fragment] = []
    for person in sorted(map(joined, chains), key=lambda person: -len(person.points)):
        if same := [index for index, other in enumerate(found) if _is_same(person, other)]:
            found[same[0]] = joined([found[same[0]], person])
        else:
            found.append(person)
    return found


def joined(parts: list[Fragment]) -> Fragment:
    if len(parts) == 1:
        return parts[0]
    frames = np.concatenate([part.frames for part in parts])
    order = np.argsort(frames, kind="stable")
    points = np.concatenate([part.points for part in parts])[order]
    return Fragment(
        tuple(i for part in parts for i in part.ids), points, frames[order], parts[0].frame_rate_hz
    )


def presence(person: Fragment, everyone: list[Fragment], frames: int) -> tuple[int, int]:
    """The frames in which someone is there. Whoever stops is held, since clutter removal hides them."""
    before, after = (round(person.frame_rate_hz * (HOLD_S if person.rests(end) else 0)) for end in (0, -1))
    edge = EDGE_S * person.frame_rate_hz
    free_from = max((other.stop for other in everyone if other.stop <= person.start), default=0)
    start = 0 if person.start < edge else max(free_from, person.start - before)
    return start, frames if frames - person.stop < edge else min(frames, person.stop + after)


def _is_shadow(fragment: Fragment, fragments: list[Fragment]) -> bool:
    """A wall's level flickers while someone moves in front of it, so it does not pass for background."""
    return fragment.doppler_share < SHADOW_DOPPLER_SHARE and any(
        other.overlaps(fragment)
        and other.ranges_m[1] < fragment.ranges_m[1] - SAME_BODY_M
        and (other.moves or len(other.points) > 0.2 * len(fragment.points))
        for other in fragments
    )


def _is_body(fragment: Fragment, others: list[Fragment]) -> bool:
    """`others` are the bodies with more points that are there at the same time."""
    if len(fragment.points) < (0.15 if fragment.moves else 1.5) * len(fragment.counts):
        return False
    if (others and fragment.doppler_share < SHADOW_DOPPLER_SHARE) or fragment.pinned:
        return False
    explained = np.zeros(len(fragment.counts), bool)
    for other in others:
        start, stop = max(fragment.start, other.start), min(fragment.stop, other.stop)
        if _is_ghost(fragment, other, start, stop):
            explained[start - fragment.start : stop - fragment.start] = True
    return bool(fragment.counts[explained].sum() < 0.5 * len(fragment.points))


def _is_ghost(fragment: Fragment, source: Fragment, start: int, stop: int) -> bool:
    """A ghost has far fewer points than its source, or fewer and moves in step, or shares its cells."""
    mine, theirs = (slice(start - f.start, stop - f.start) for f in (fragment, source))
    margin = round(source.frame_rate_hz)  # a source can be unseen while its ghost, at another angle, is not
    around = source.counts[max(0, theirs.start - margin) : theirs.stop + margin]
    share = fragment.counts[mine].mean() / max(around.mean(), source.counts[theirs].mean(), 1e-9)
    both = (fragment.counts[mine] > 0) & (source.counts[theirs] > 0)
    if np.median(np.hypot(*(fragment.path[mine, :2] - source.path[theirs, :2]).T)) < SAME_BODY_M:
        return True
    if both.sum() < 3:
        return bool(share < FEW_POINTS)
    (range_m, radial_mps), (source_m, source_mps) = (
        fragment.radial[:, mine][:, both],
        source.radial[:, theirs][:, both],
    )
    unlike = np.sqrt(
        np.mean((radial_mps - source_mps) ** 2) / (np.mean(radial_mps**2 + source_mps**2) + 1e-9)
    )
    if unlike < IN_STEP and np.median(np.abs(range_m - source_m)) < SAME_CELLS_M:
        return True
    if unlike < IN_STEP and np.median(range_m - source_m) > 0:  # a detour is never shorter
        return bool(share < FEWER_POINTS)
    lasting = fragment.seen_s > np.clip(0.25 * source.seen_s, *LASTING_S)
    return bool(share < FEW_POINTS and not (lasting and unlike > INDEPENDENT))


def _linked(
    chains: list[list[Fragment]], may_link: Callable[[Fragment, Fragment], bool], bodies: list[Fragment]
) -> list[list[Fragment]]:
    """Join chains end to start, the closest pairs first."""
    chains = sorted(chains, key=lambda chain: chain[0].start)
    starts = [chain[0].start for chain in chains]
    links = []
    for i, (*_, before) in enumerate(chains):
        first = max(i + 1, bisect_left(starts, before.stop - OVERLAP_S * before.frame_rate_hz))
        for j in range(first, min(first + LINK_CANDIDATES, len(chains))):
            after = chains[j][0]
            if after.stop > before.stop and may_link(before, after) and not _left(before, after, bodies):
                links.append((_apart_m(before, after) + 0.2 * abs(_gap_s(before, after)), i, j))
    following: dict[int, int] = {}
    heads = set(range(len(chains)))
    for _, i, j in sorted(links):
        if i not in following and j in heads:
            following[i] = j
            heads.remove(j)
    result = []
    for i in sorted(heads):
        result.append(list(chains[i]))
        while i in following:
            i = following[i]
            result[-1] += chains[i]
    return result


def _left(before: Fragment, after: Fragment, bodies: list[Fragment]) -> bool:
    """Whoever comes after someone has left may be a stranger, so they get a track of their own."""
    if _gap_s(before, after) < LOST_S:
        return False
    stayed = before.rests(-1) and after.rests(0) and _apart_m(before, after) < LINK_M
    return not (stayed or (_hidden(before, before.stop - 1, bodies) and _hidden(after, after.start, bodies)))


def _hidden(fragment: Fragment, frame: int, bodies: list[Fragment]) -> bool:
    """Whether someone else is beside it then, or in line between it and the radar."""
    place = fragment.path[frame - fragment.start, :2]
    for body in bodies:
        if body is not fragment and body.start <= frame < body.stop:
            other = body.path[frame - body.start, :2]
            nearest = place * np.clip(other @ place / (place @ place), 0, 1)
            if math.dist(other, place) < 2 * LINK_M or math.dist(other, nearest) < SAME_BODY_M:
                return True
    return False


def _is_near(before: Fragment, after: Fragment) -> bool:
    gap_s = _gap_s(before, after)
    return gap_s < HOLD_S and _apart_m(before, after) < LINK_M + UNSEEN_MPS * np.clip(gap_s, 0, 1)


def _came_back(before: Fragment, after: Fragment) -> bool:
    """Someone who was hidden may have gone far; someone who stopped is still where they were."""
    gap_s = _gap_s(before, after)
    stayed = gap_s < HOLD_S and before.rests(-1) and after.rests(0)
    return not stayed and _apart_m(before, after) < LINK_M + 2 * UNSEEN_MPS * max(gap_s, 0)


def _is_same(one: Fragment, other: Fragment) -> bool:
    """Outstretched arms can each hold a filter; and where two people pass through one place, a body can
    change filters for longer than a link allows."""
    if not one.overlaps(other):
        return False
    start, stop = max(one.start, other.start), min(one.stop, other.stop)
    mine, theirs = (f.path[start - f.start : stop - f.start, :2] for f in (one, other))
    apart_m = np.hypot(*(mine - theirs).T)
    if apart_m.min() > SAME_BODY_M:
        return False
    takes_turns = np.isin(one.frames, other.frames).mean() <= TOGETHER_SHARE
    return bool(takes_turns or np.quantile(apart_m, 0.9) < ARM_SPAN_M)


def _gap_s(before: Fragment, after: Fragment) -> float:
    return (after.start - before.stop) / before.frame_rate_hz


def _apart_m(before: Fragment, after: Fragment) -> float:
    return math.dist(after.path[0, :2], before.path[-1, :2])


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
    for row in range(len(seen)):
        frame = int(seen[row])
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
