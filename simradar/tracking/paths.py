"""The smooth path over the floor through one thing's points."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.tracking.background import Points

SMOOTHING_S = 0.3
LOST_S = 2.5  # someone on the move who is unseen for longer, with nobody to hide them, has left
SAME_SPOT_M = 1.5  # of someone lying down, the head may move last and the feet first


@njit(cache=True, nogil=True)
def smooth_path(
    points: Points, frames: NDArray[np.int64], start: int, stop: int, frame_rate_hz: float
) -> NDArray[np.float64]:
    """(frame, 4): x, y, vx, vy from a line fitted around each frame.

    Gaps are bridged in a straight line, except that whoever turns up where they were has waited there.
    """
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
        gap_s = (seen[after] - seen[row]) / frame_rate_hz
        apart_m = np.hypot(fitted[0, after] - fitted[0, row], fitted[1, after] - fitted[1, row])
        if after == row or frame < seen[row] or (gap_s > LOST_S and apart_m < SAME_SPOT_M):
            path[frame] = fitted[:, row]
            path[frame, 2:] *= bell[min(abs(frame - seen[row]), reach)] * (abs(frame - seen[row]) < reach)
        else:
            share = (frame - seen[row]) / (seen[after] - seen[row])
            for column in range(4):
                path[frame, column] = (1 - share) * fitted[column, row] + share * fitted[column, after]
    return path
