"""From the fragments of bodies to people: who is the same person, and for how long they are there."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from simradar.tracking.fragments import Crowd, Fragment, joined, strongest_first
from simradar.tracking.ghosts import ONE_RANGE_M, SAME_BODY_M, is_passing
from simradar.tracking.paths import LOST_S, SAME_SPOT_M
from simradar.tracking.staying import HOLD_S, Stay, stays, waiting_at

ALONE_S, BESIDE_OTHERS_S = 0.7, 1.8  # how long something must be seen without a break to be a person
EDGE_S = 1.0
UNSEEN_MPS = 1.2  # how fast someone who is hidden for a moment may go on
OVERLAP_S = 1.5  # two filters can share one body for this long
LINK_M, LINK_CANDIDATES = 1.2, 24
TOGETHER_SHARE = 0.2  # of their points; two who are seen together less often may be one
ARM_SPAN_M = 1.2  # between the echoes of two outstretched arms

Chain = list[Fragment]


def people(bodies: list[Fragment]) -> list[Fragment]:
    """One joined fragment per person. Both they and the `bodies` come strongest first."""
    crowd, anchors = Crowd(), set()
    for body in bodies:
        if body.seen_s >= (BESIDE_OTHERS_S if crowd.during(body.start, body.stop) else ALONE_S):
            anchors.add(body)
        crowd.add(body)
    # Too brief to be a person, a fragment may still be part of one.
    chains = _linked([[body] for body in bodies], _is_near, crowd)
    whole = {joined(chain): chain for chain in chains if anchors.intersection(chain)}
    beside = Crowd(list(whole))
    lasting = [
        one for one in whole if not any(is_passing(one, o) for o in beside.during(one.start, one.stop))
    ]
    chains = _linked([whole[one] for one in lasting], partial(_came_back, bodies=crowd), crowd)
    found: list[Fragment] = []
    for person in strongest_first([joined(chain) for chain in chains]):
        if same := [index for index, other in enumerate(found) if _is_same(person, other)]:
            found[same[0]] = joined([found[same[0]], person])
        else:
            found.append(person)
    return strongest_first(_resumed(found))


def presence(person: Fragment, stay: Stay, everyone: Sequence[Fragment], frames: int) -> tuple[int, int]:
    """The frames in which someone is there. Whoever is first seen at rest was there before."""
    hold, edge = round(HOLD_S * person.frame_rate_hz), EDGE_S * person.frame_rate_hz
    free_from = max((other.stop for other in everyone if other.stop <= person.start), default=0)
    start = 0 if person.start < edge else max(free_from, person.start - hold * person.rests(0))
    return start, frames if frames - person.stop < edge else int(
        min(frames, stay.until(person.frame_rate_hz))
    )


def _resumed(found: list[Fragment]) -> list[Fragment]:
    """Whoever stays is the one who next moves in that place, however much later."""
    chains: list[Chain] = []
    staying: list[Chain] = []
    for person in sorted(found, key=lambda person: person.start):
        waiting = [chain for chain in staying if chain[-1].stop <= person.start]
        index = waiting_at(tuple(person.path[0, :2]), [tuple(chain[-1].path[-1, :2]) for chain in waiting])
        if index is None:
            chains.append(chain := [])
        else:
            staying.remove(chain := waiting[index])
        chain.append(person)
        if stays(person):
            staying.append(chain)
    return [joined(chain) for chain in chains]


def _linked(
    chains: list[Chain], may_link: Callable[[Fragment, Fragment], bool], bodies: Crowd
) -> list[Chain]:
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


def _left(before: Fragment, after: Fragment, bodies: Crowd) -> bool:
    """Whoever comes after someone has left may be a stranger, so they get a track of their own."""
    if _gap_s(before, after) < LOST_S:
        return False
    stayed = _apart_m(before, after) < LINK_M and ((before.rests(-1) and after.rests(0)) or stays(before))
    return not (stayed or (_hidden(before, before.stop - 1, bodies) and _hidden(after, after.start, bodies)))


def _hidden(fragment: Fragment, frame: int, bodies: Crowd) -> bool:
    """Whether someone else is beside it then, or in line between it and the radar."""
    place = fragment.path[frame - fragment.start, :2]
    for body in bodies.during(frame, frame + 1):
        if body is not fragment:
            other = body.path[frame - body.start, :2]
            nearest = place * np.clip(other @ place / (place @ place + 1e-9), 0, 1)
            if math.dist(other, place) < 2 * LINK_M or math.dist(other, nearest) < SAME_BODY_M:
                return True
    return False


def _is_near(before: Fragment, after: Fragment) -> bool:
    gap_s = _gap_s(before, after)
    return gap_s < HOLD_S and _apart_m(before, after) < LINK_M + UNSEEN_MPS * np.clip(gap_s, 0, 1)


def _came_back(before: Fragment, after: Fragment, bodies: Crowd) -> bool:
    """Someone who was hidden may have gone far; someone who stopped is still where they were, unless they
    went on as one with another."""
    gap_s = _gap_s(before, after)
    stayed = before.rests(-1) and (after.rests(0) if gap_s < HOLD_S else stays(before))
    end = before.stop - 1
    others_m = (body.path[end - body.start, :2] for body in bodies.during(end, end + 1) if body is not before)
    stayed = stayed and all(math.dist(other_m, before.path[-1, :2]) > SAME_BODY_M for other_m in others_m)
    return not stayed and _apart_m(before, after) < LINK_M + 2 * UNSEEN_MPS * max(gap_s, 0)


def _is_same(one: Fragment, other: Fragment) -> bool:
    """Outstretched arms can each hold a filter; and where two people pass through one place, or directions
    are spoilt, a body can change filters for longer than a link allows."""
    if not one.overlaps(other):
        return False
    start, stop = max(one.start, other.start), min(one.stop, other.stop)
    mine, theirs = (slice(start - f.start, stop - f.start) for f in (one, other))
    both = (one.counts[mine] > 0) & (other.counts[theirs] > 0)
    together = one.counts[mine][both].sum() / len(one.points)
    off_m = np.abs(one.means[0, mine] - other.means[0, theirs])[both]
    if both.any() and together < 2 * TOGETHER_SHARE and np.median(off_m) < ONE_RANGE_M:
        return True
    apart_m = np.hypot(*(one.path[mine, :2] - other.path[theirs, :2]).T)
    # Nobody comes from nowhere within reach of another: it is the other end of someone who lies there.
    sprung = one.start - other.start > EDGE_S * one.frame_rate_hz and not one.travels
    if sprung and apart_m.max() < SAME_SPOT_M and one.stop < other.stop + OVERLAP_S * one.frame_rate_hz:
        return True
    if apart_m.min() > SAME_BODY_M:
        return False
    return bool(
        together <= TOGETHER_SHARE
        or np.quantile(apart_m, 0.9) < (ARM_SPAN_M if one.travels and other.travels else SAME_SPOT_M)
    )


def _gap_s(before: Fragment, after: Fragment) -> float:
    return (after.start - before.stop) / before.frame_rate_hz


def _apart_m(before: Fragment, after: Fragment) -> float:
    return math.dist(after.path[0, :2], before.path[-1, :2])
