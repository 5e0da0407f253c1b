"""The demo's detector: CFAR along range, from SDK 3 on also along Doppler, and then peak grouping."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar.parts import Detection, Sdk3

AVERAGE, GREATEST, SMALLEST = range(3)
MODES = {"average": AVERAGE, "greatest": GREATEST, "smallest": SMALLEST}


def detect(level_db: NDArray[np.float64], settings: Detection) -> NDArray[np.int64]:
    """(detection, 2): Doppler and range indices into `level_db`, in the chip's order and up to its cap."""
    grouping = settings.group_range, settings.group_doppler, settings.first_bin, settings.last_bin
    return _detect(level_db, *_cfar(settings), *grouping, settings.max_points)[0]


def detect_twice(
    level_db: NDArray[np.float64], settings: Detection, velocity_bin_mps: float
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """As `detect`, for SDK 3. Also gives each detection's height over the noise of the range pass, in dB."""
    sdk3, bins = settings.sdk3, (settings.first_bin, settings.last_bin)
    assert sdk3 is not None
    cells, snr_db = _detect(level_db, *_cfar(settings), False, False, *bins, level_db.size)
    on_dsp = sdk3.processor == "dsp"
    mode, window, guard, noise_scale, cyclic, threshold_db = _cfar(sdk3)
    cfar = AVERAGE if on_dsp else mode, window, guard, noise_scale, cyclic or on_dsp, threshold_db
    compared = bins if on_dsp else (0, level_db.shape[1])
    slowest, fastest = (round(limit / velocity_bin_mps) for limit in sdk3.velocity_mps)
    grouping = settings.group_range, settings.group_doppler, compared[0], compared[1]
    kept = _second_pass(level_db, cells, *cfar, slowest, fastest, *grouping, on_dsp, settings.max_points)
    return cells[kept], snr_db[kept]


def _cfar(settings: Detection | Sdk3) -> tuple[int, int, int, float, bool, float]:
    scale = 0.5**settings.noise_shift
    return (
        MODES[settings.cfar],
        settings.window,
        settings.guard,
        scale,
        settings.cyclic,
        settings.threshold_db,
    )


@njit(inline="always")
def _noise(near: float, far: float, mode: int, lacks_near: bool, lacks_far: bool) -> float:
    """From the sums of the two windows. At the ends of a row only one of them exists."""
    near = far if lacks_near else near
    far = near if lacks_far else far
    return near + far if mode == AVERAGE else max(near, far) if mode == GREATEST else min(near, far)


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
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    dopplers, bins = level.shape
    reach = window + guard
    found, snr = np.empty((cap, 2), np.int64), np.empty(cap)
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
            noise = _noise(near, far, mode, not cyclic and cell < reach, not cyclic and cell + reach >= bins)
            value = row[cell]
            if not value > noise * noise_scale + threshold_db:
                continue
            if group_range and max(row[max(cell - 1, 0)], row[min(cell + 1, bins - 1)]) > value:
                continue
            if group_doppler and max(level[doppler - 1, cell], level[(doppler + 1) % dopplers, cell]) > value:
                continue
            found[count, 0], found[count, 1], snr[count] = doppler, cell, value - noise * noise_scale
            count += 1
            if count == cap:
                return found, snr
    return found[:count], snr[:count]


@njit(cache=True, nogil=True)
def _second_pass(
    level: NDArray[np.float64],
    cells: NDArray[np.int64],
    mode: int,
    window: int,
    guard: int,
    noise_scale: float,
    cyclic: bool,
    threshold_db: float,
    slowest: int,
    fastest: int,
    group_range: bool,
    group_doppler: bool,
    first_compared: int,
    last_compared: int,
    on_dsp: bool,
    cap: int,
) -> NDArray[np.int64]:
    """Which of the cells pass along Doppler too. The DSP applies the cap before it groups peaks."""
    dopplers, bins = level.shape
    reach, kept, count, counted = window + guard, np.empty(cap, np.int64), 0, 0
    for index in range(len(cells)):
        doppler, cell = cells[index, 0], cells[index, 1]
        value, near, far = level[doppler, cell], 0.0, 0.0
        if not slowest <= doppler - dopplers * (2 * doppler >= dopplers) <= fastest:
            continue
        for distance in range(guard + 1, reach + 1):
            near += level[(doppler - distance) % dopplers, cell]
            far += level[(doppler + distance) % dopplers, cell]
        noise = _noise(
            near, far, mode, not cyclic and doppler < reach, not cyclic and doppler + reach >= dopplers
        )
        if threshold_db and not value > noise * noise_scale + threshold_db:
            continue
        is_peak, low, high = (
            True,
            max(cell - group_range, first_compared),
            min(cell + group_range, last_compared, bins - 1),
        )
        for row in range(doppler - group_doppler, doppler + group_doppler + 1):
            for column in range(low, high + 1):
                if on_dsp or row == doppler or column == cell:  # only the DSP looks at the diagonals
                    is_peak &= level[row % dopplers, column] <= value
        if is_peak:
            kept[count] = index
            count += 1
        counted += is_peak or on_dsp
        if counted == cap:
            break
    return kept[:count]
