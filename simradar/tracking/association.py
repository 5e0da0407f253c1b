"""Frame by frame, which moving thing each point belongs to: one Kalman filter per thing, on the floor plan.

The result is fragments. Which of them are people, and which are the same person, is decided afterwards.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.tracking.background import Points

NOBODY = -1
MAX_FILTERS = 24
BODY_M = 0.25  # standard deviation of a body's points around its centre
BEARING_RAD = 0.04  # and of their measured direction
LIMBS_MPS = 0.8  # and of their radial velocity around the body's
GATE = 3.4  # in standard deviations
ACCELERATION_MPS2 = 1.5  # per square root of a second
TENTATIVE_S, COAST_S = 0.35, 1.0  # how long a new and an established filter live without points
ON_THE_SPOT_S, ON_THE_SPOT_MPS = 3.0, 0.6  # a distant exercise shows only once in each repetition
ESTABLISHED_HITS = 4
SAME_PLACE_M = 0.35
PRIOR = 2.0
MEMORY_S = 1.0  # of the points per frame

# A filter is one row: x, y, vx, vy, their 4 × 4 covariance, and then these.
FRAGMENT, HITS, UNSEEN_S, SEEN_MPS, POINT_RATE, COLUMNS = range(20, 26)


@njit(cache=True, nogil=True, inline="always")
def distance2(point: Points, centre_x_m: float, centre_y_m: float) -> float:
    """Squared distance from a body's centre, in standard deviations along and across the line of sight.

    The steeper the radar looks down on a point, the more an error in its direction moves it over the floor.
    """
    x_m, y_m, range2 = point[0], point[1], centre_x_m**2 + centre_y_m**2 + 1e-9
    spread2 = BODY_M**2 + (BEARING_RAD * point[2]) ** 2
    along = (x_m - centre_x_m) * centre_x_m + (y_m - centre_y_m) * centre_y_m
    across = (x_m - centre_x_m) * centre_y_m - (y_m - centre_y_m) * centre_x_m
    return (along**2 / spread2 + across**2 / (spread2 + BEARING_RAD**2 * range2)) / range2


@njit(cache=True, nogil=True)
def nearest_body(point: Points, bodies: NDArray[np.float64], handicap: NDArray[np.float64]) -> int:
    """The row of `bodies` (x, y, vx, vy, ...) that best explains a point, or NOBODY.

    `handicap` is −2 ln of each body's prior weight, and infinite for one that is absent.
    """
    best, least = NOBODY, np.inf
    for k in range(len(handicap)):
        if handicap[k] < np.inf:
            x, y, vx, vy = bodies[k, 0], bodies[k, 1], bodies[k, 2], bodies[k, 3]
            cost = distance2(point, x, y)
            if cost < GATE**2:
                radial_mps = (x * vx + y * vy) / np.sqrt(x * x + y * y + point[2] ** 2 + 1e-9)
                cost += handicap[k] + min(((point[3] - radial_mps) / LIMBS_MPS) ** 2, 6.0)
                if cost < least:
                    best, least = k, cost
    return best


@njit(cache=True, nogil=True)
def associate(points: Points, ends: NDArray[np.int64], period_s: float) -> NDArray[np.int64]:
    """Each point's fragment, for the frames that end at `ends`."""
    filters = np.zeros((MAX_FILTERS + 1, COLUMNS))  # free rows have no hits; the last counts the fragments
    alive, established = np.empty(MAX_FILTERS), np.empty(MAX_FILTERS)
    fragment = np.full(len(points), NOBODY)
    start = 0
    for stop in ends:
        frame, slot = points[start:stop], fragment[start:stop]
        for k in range(MAX_FILTERS):
            alive[k] = np.inf
            if filters[k, HITS]:
                _predict(filters[k], period_s)
                # Points more likely come from a body that has been giving many, so a ghost cannot take over.
                alive[k] = -PRIOR * np.log(filters[k, POINT_RATE] + 0.1)
            established[k] = alive[k] if filters[k, HITS] >= ESTABLISHED_HITS else np.inf
        for i in range(len(frame)):
            slot[i] = nearest_body(frame[i], filters, established)
            if slot[i] == NOBODY:
                slot[i] = nearest_body(frame[i], filters, alive)
        _start_filters(filters, frame, slot)
        for k in range(MAX_FILTERS):
            if filters[k, HITS]:
                _update(filters[k], frame, slot, k)
        for i in range(len(frame)):
            if slot[i] != NOBODY:
                filters[slot[i], POINT_RATE] += period_s / MEMORY_S
                slot[i] = int(filters[slot[i], FRAGMENT])
        _end_filters(filters)
        start = stop
    return fragment


@njit(cache=True, nogil=True)
def _predict(row: NDArray[np.float64], period_s: float) -> None:
    covariance = row[4:20].reshape(4, 4)
    for axis in range(2):
        row[axis] += period_s * row[axis + 2]
        for j in range(4):
            covariance[axis, j] += period_s * covariance[axis + 2, j]
    for axis in range(2):
        for j in range(4):
            covariance[j, axis] += period_s * covariance[j, axis + 2]
        if row[UNSEEN_S] < COAST_S:
            covariance[axis + 2, axis + 2] += ACCELERATION_MPS2**2 * period_s
        if row[UNSEEN_S] > TENTATIVE_S:  # someone who vanishes has more likely stopped than gone on
            row[axis + 2] *= np.exp(-3 * period_s)
    row[UNSEEN_S] += period_s
    row[POINT_RATE] *= np.exp(-period_s / MEMORY_S)


@njit(cache=True, nogil=True)
def _update(row: NDArray[np.float64], frame: Points, slot: NDArray[np.int64], k: int) -> None:
    total = x = y = z = radial_mps = 0.0
    for i in range(len(frame)):
        if slot[i] == k:
            weight = 1 / (1 + distance2(frame[i], row[0], row[1]) / 4) ** 2
            total += weight
            x, y, z = x + weight * frame[i, 0], y + weight * frame[i, 1], z + weight * frame[i, 2]
            radial_mps += weight * frame[i, 3]
    if total == 0:
        return
    x, y, z, radial_mps = x / total, y / total, z / total, radial_mps / total
    range_m = np.sqrt(x * x + y * y) + 1e-9
    sin, cos = x / range_m, y / range_m
    share = 0.25 + 1 / total  # points on one body are not independent
    _observe(row, 0, sin, cos, range_m, share * BODY_M**2)
    _observe(row, 0, cos, -sin, 0.0, share * (BODY_M**2 + (BEARING_RAD * range_m) ** 2))
    slant_m = np.hypot(range_m, z)
    _observe(row, 2, x / slant_m, y / slant_m, radial_mps, 2 * share * LIMBS_MPS**2)
    row[HITS] += 1
    row[UNSEEN_S] = 0
    row[SEEN_MPS] = np.hypot(row[2], row[3])


@njit(cache=True, nogil=True)
def _observe(row: NDArray[np.float64], at: int, a: float, b: float, value: float, variance: float) -> None:
    """The Kalman update for one measurement of a·state[at] + b·state[at + 1]."""
    covariance = row[4:20].reshape(4, 4)
    gain = a * covariance[at] + b * covariance[at + 1]
    spread = a * gain[at] + b * gain[at + 1] + variance
    surprise = value - a * row[at] - b * row[at + 1]
    for i in range(4):
        row[i] += gain[i] * surprise / spread
        for j in range(4):
            covariance[i, j] -= gain[i] * gain[j] / spread


@njit(cache=True, nogil=True)
def _start_filters(filters: NDArray[np.float64], frame: Points, slot: NDArray[np.int64]) -> None:
    """Each free row starts on the strongest point that is left, and takes its neighbours."""
    for k in range(MAX_FILTERS):
        if filters[k, HITS]:
            continue
        seed = NOBODY
        for i in range(len(frame)):
            if slot[i] == NOBODY and (seed == NOBODY or frame[i, 4] > frame[seed, 4]):
                seed = i
        if seed == NOBODY:
            return
        filters[k] = 0
        filters[k, 0], filters[k, 1] = frame[seed, 0], frame[seed, 1]
        filters[k, 4:20:5] = 1.0
        filters[k, FRAGMENT], filters[k, HITS] = filters[-1, FRAGMENT], 1
        filters[-1, FRAGMENT] += 1
        for i in range(len(frame)):
            if slot[i] == NOBODY and distance2(frame[i], filters[k, 0], filters[k, 1]) < GATE**2:
                slot[i] = k


@njit(cache=True, nogil=True)
def _end_filters(filters: NDArray[np.float64]) -> None:
    """Free the filters that have lost their points, and the weaker of two that follow the same body."""
    for k in range(MAX_FILTERS):
        if filters[k, UNSEEN_S] > _patience_s(filters[k]):
            filters[k, HITS] = 0
        if not filters[k, HITS]:
            continue
        for j in range(k):
            if filters[j, HITS]:
                apart_m = np.hypot(filters[k, 0] - filters[j, 0], filters[k, 1] - filters[j, 1])
                apart_mps = np.hypot(filters[k, 2] - filters[j, 2], filters[k, 3] - filters[j, 3])
                if apart_m < SAME_PLACE_M and apart_mps < LIMBS_MPS:
                    filters[k if filters[k, POINT_RATE] < filters[j, POINT_RATE] else j, HITS] = 0


@njit(cache=True, nogil=True)
def _patience_s(row: NDArray[np.float64]) -> float:
    if row[HITS] >= ESTABLISHED_HITS and row[SEEN_MPS] < ON_THE_SPOT_MPS:
        return ON_THE_SPOT_S
    return COAST_S if row[HITS] >= 2 * ESTABLISHED_HITS else TENTATIVE_S
