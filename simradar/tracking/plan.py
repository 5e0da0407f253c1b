"""A cloud as the tracker sees it: laid out on a floor plan, with what moves marked."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar.parts import Mount
from simradar.tracking.background import SAME_RANGE_M, SAME_VELOCITY_MPS, Points

NEAREST_M = 0.3  # closer echoes are leakage between the antennas
FARTHEST_M = 100.0
HEIGHTS_M = (-0.6, 2.6)  # above the floor, of the points that may be a person's
ELEVATION_RAD = 0.1  # and the error of their direction, on top of that
HIGHEST_MOUNT_M = 3.0  # of a radar whose mount is not known
SAME_SINE = 0.1
RIM_RAD = 0.8  # off the boresight

# After a point's own five columns come its y and z as measured, 1 if it shows movement, and 1 if it lies
# at the rim of the radar's view.
AHEAD, UP, MOVING, AT_RIM = 5, 6, 7, 8


def on_plan(
    points: Points, frames: NDArray[np.int64], keep: NDArray[np.bool_] | None, mount: Mount | None
) -> tuple[NDArray[np.int64], Points]:
    """The rows that can be a person's, and their points as (row, 9), turned so that z is up.

    Without a mount, each is swung about the x axis into the radar's level, which no tilt can change.
    """
    finite = np.flatnonzero(
        np.isfinite(points).all(axis=1) & (np.abs(points[:, :3]) < FARTHEST_M).all(axis=1)
    )
    plan = np.empty((len(finite), 9), np.float32)
    plan[:, :5] = points[finite]
    range_m, in_front = np.linalg.norm(plan[:, :3], axis=1), plan[:, 1] > NEAREST_M
    plan[:, MOVING] = _moving(plan, range_m, frames[finite])
    plan[:, AT_RIM] = plan[:, 1] < np.cos(RIM_RAD) * range_m
    if mount:
        plan[:, :3] = plan[:, :3] @ np.array(mount.rotation, np.float32)
    plan[:, AHEAD], plan[:, UP] = plan[:, 1], plan[:, 2]
    if mount:
        low_m, high_m = (height_m - mount.height_m for height_m in HEIGHTS_M)
    else:
        low_m, high_m = -HIGHEST_MOUNT_M, HIGHEST_MOUNT_M
        plan[:, 1], plan[:, 2] = np.hypot(plan[:, AHEAD], plan[:, UP]), 0
    outside_m = np.maximum(low_m - plan[:, UP], plan[:, UP] - high_m)
    possible = in_front & (outside_m < ELEVATION_RAD * range_m) & (True if keep is None else keep[finite])
    return finite[possible], plan[possible]


@njit(cache=True, nogil=True)
def _moving(points: Points, range_m: NDArray[np.float32], frames: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Doppler shows movement, unless it is a still echo that the FFT's window has spread to the next bin."""
    speed_mps = np.abs(points[:, 3])
    moving = speed_mps > SAME_VELOCITY_MPS
    if moving.all() or not moving.any():
        return moving
    next_bin_mps, first = 1.5 * speed_mps[moving].min(), 0
    for i in range(len(points)):
        if frames[i] != frames[first]:
            first = i
        j = first
        while moving[i] and speed_mps[i] < next_bin_mps and j < len(points) and frames[j] == frames[i]:
            if speed_mps[j] <= SAME_VELOCITY_MPS and abs(range_m[i] - range_m[j]) < SAME_RANGE_M:
                moving[i] = abs(points[i, 0] - points[j, 0]) > SAME_SINE * range_m[i]
            j += 1
    return moving
