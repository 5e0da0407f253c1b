"""The antenna pattern and the spreading loss along one leg of a path."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar.paths import PATTERN_STEPS

NEAREST_M = 0.05  # the radar equation has no meaning closer than this
BEHIND = 0.03  # one-way voltage gain behind the board


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def leg_gains(points_m: NDArray[np.float64], tables: NDArray[np.float32]) -> NDArray[np.float32]:
    """(point,): one-way voltage gain over distance, for points (point, 3) in the radar frame."""
    gains = np.empty(len(points_m), np.float32)
    for index in range(len(points_m)):
        x, y, z = points_m[index, 0], points_m[index, 1], points_m[index, 2]
        gain = inverse = 1 / max(np.sqrt(x * x + y * y + z * z), NEAREST_M)
        for axis, side in ((0, x), (1, z)):
            place = (side * inverse + 1) * (PATTERN_STEPS / 2)
            step = min(np.uint32(max(place, 0.0)), np.uint32(PATTERN_STEPS))
            gain *= tables[axis, step] + (place - step) * (tables[axis, step + 1] - tables[axis, step])
        gains[index] = gain * min(1.0, max(BEHIND, 1 + 10 * y * inverse))
    return gains
