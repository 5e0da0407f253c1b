"""The tracking firmware's detector: CFAR along range and then along angle, on a map of power."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar.parts import Detection


def detect_in_map(
    power: NDArray[np.float64], columns: int, detection: Detection, cap: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Cells (n, 2) of `power` (range, direction), by direction and then range, and their SNR as a ratio.

    Directions run sideways through `columns` steps, and then upwards.
    """
    capon = detection.capon
    assert capon is not None
    bins = detection.first_bin, min(detection.last_bin, len(power) - 1)
    snr = _range_pass(power, *bins, detection.window, detection.guard)
    passed = snr > 10 ** (detection.threshold_db / 10)
    passed[:, : capon.skip_left] = passed[:, max(0, power.shape[1] - capon.skip_right) :] = False
    cells = np.ascontiguousarray(np.argwhere(passed.T)[:, ::-1])
    angle_pass = capon.angle_window, capon.angle_guard, capon.angle_threshold, capon.sidelobe_ratio
    cells = cells[_angle_pass(power, cells, *angle_pass)][:cap]
    if capon.ceiling and capon.local_maximum:
        cells = cells[_local_maxima(power, cells, columns, capon.local_maximum - 1)]
    return cells, snr[cells[:, 0], cells[:, 1]]


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _range_pass(
    power: NDArray[np.float64], first: int, last: int, window: int, guard: int
) -> NDArray[np.float64]:
    """Power over the smaller window's mean. Cells beyond an end are made up from the other side."""
    snr, sums = np.zeros(power.shape), np.empty((2, power.shape[1]))
    for cell in range(first, last + 1):
        sums[:] = 0
        for side in range(2):
            for distance in range(guard + 1, guard + window + 1):
                source = cell + (2 * side - 1) * distance
                if not first <= source <= last:
                    source = min(max(2 * cell - source, first), last)
                for direction in range(power.shape[1]):
                    sums[side, direction] += power[source, direction]
        for direction in range(power.shape[1]):
            snr[cell, direction] = (
                power[cell, direction] * window / min(sums[0, direction], sums[1, direction])
            )
    return snr


@njit(cache=True, nogil=True)
def _angle_pass(
    power: NDArray[np.float64],
    cells: NDArray[np.int64],
    window: int,
    guard: int,
    threshold: float,
    sidelobe: float,
) -> NDArray[np.bool_]:
    """A cell passes if it stands out from the smaller window, or is a peak near its row's largest."""
    directions, passes = power.shape[1], np.empty(len(cells), np.bool_)
    largest = np.zeros(len(power))
    for index in range(len(cells)):
        cell, place = cells[index]
        row, left, right = power[cell], 0.0, 0.0
        for distance in range(guard + 1, guard + window + 1):
            left += row[(place - distance) % directions]
            right += row[(place + distance) % directions]
        passes[index] = row[place] * window > threshold * min(left, right)
        if not passes[index] and row[place] > max(row[place - 1], row[(place + 1) % directions]):
            largest[cell] = largest[cell] or row.max()
            passes[index] = row[place] > sidelobe * largest[cell]
    return passes


@njit(cache=True, nogil=True)
def _local_maxima(
    power: NDArray[np.float64], cells: NDArray[np.int64], columns: int, sideways: int
) -> NDArray[np.bool_]:
    """Against the cells above and below, and those up to `sideways` steps to each side."""
    is_maximum = np.empty(len(cells), np.bool_)
    for index in range(len(cells)):
        grid = power[cells[index, 0]].reshape(-1, columns)
        w, u = divmod(cells[index, 1], columns)
        is_maximum[index] = (
            grid[w, u] >= grid[max(0, w - 1) : w + 2, max(0, u - sideways) : u + sideways + 1].max()
        )
    return is_maximum
