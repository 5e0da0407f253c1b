"""The chip's detector: CFAR along range, then peak grouping."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar.parts import Detection

AVERAGE, GREATEST, SMALLEST = range(3)
MODES = {"average": AVERAGE, "greatest": GREATEST, "smallest": SMALLEST}


def detect(level_db: NDArray[np.float64], settings: Detection) -> NDArray[np.int64]:
    """(detection, 2): Doppler and range indices into `level_db`, in the chip's order and up to its cap."""
    cfar = MODES[settings.cfar], settings.window, settings.guard, 0.5**settings.noise_shift, settings.cyclic
    grouping = settings.group_range, settings.group_doppler, settings.first_bin, settings.last_bin
    return _detect(level_db, *cfar, settings.threshold_db, *grouping, settings.max_points)


@njit(cache=True, nogil=True)
def _detect(
    level: NDArray[np.float64],
    mode: int,
    window: int,
    guard: int,
    noise_scale: float,
    cyclic: bool,
    threshold_db: float,
    group_range: bool,
    group_doppler: bool,
    first_bin: int,
    last_bin: int,
    cap: int,
) -> NDArray[np.int64]:
    dopplers, bins = level.shape
    reach = window + guard
    found = np.empty((cap, 2), np.int64)
    count = 0
    running = np.zeros(bins + 2 * reach + 1)
    for doppler in range(dopplers):
        row = level[doppler]
        source = -reach % bins
        for index in range(bins + 2 * reach):
            running[index + 1] = running[index] + row[source]
            source = source + 1 if source + 1 < bins else 0
        for cell in range(first_bin, min(last_bin + 1, bins)):
            near = running[cell + window] - running[cell]
            far = running[cell + 2 * reach + 1] - running[cell + 2 * reach + 1 - window]
            if not cyclic:  # at the ends of a row only one side exists
                near = far if cell < reach else near
                far = near if cell + reach >= bins else far
            noise = near + far if mode == AVERAGE else max(near, far) if mode == GREATEST else min(near, far)
            value = row[cell]
            if not value > noise * noise_scale + threshold_db:
                continue
            if group_range and max(row[max(cell - 1, 0)], row[min(cell + 1, bins - 1)]) > value:
                continue
            if group_doppler and max(level[doppler - 1, cell], level[(doppler + 1) % dopplers, cell]) > value:
                continue
            found[count, 0], found[count, 1] = doppler, cell
            count += 1
            if count == cap:
                return found
    return found[:count]
