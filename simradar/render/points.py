"""Point targets to the ideal IF signal."""

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.antenna import leg_gains
from simradar.radar.paths import ROOM, EchoPaths, knot_times_s, pattern_tables
from simradar.render.tones import ToneRenderer

MAX_RANGE_M = 1e5
MAX_SPEED_MPS = 1e3


def render_points(
    radar: Radar, position_m: ArrayLike, velocity_mps: ArrayLike, rcs_m2: ArrayLike
) -> NDArray[np.complex64]:
    """One frame of the ideal signal, (loop, tx, rx, sample), in ADC counts.

    Takes positions (k, 3) at the frame's start, velocities (k, 3) and cross-sections (k,). The radar
    equation and the antenna pattern are included; noise, filters and clipping are not. Large scenes
    use up to NUMBA_NUM_THREADS threads.
    """
    position, velocity, rcs = (np.asarray(a, np.float64) for a in (position_m, velocity_mps, rcs_m2))
    if rcs.ndim != 1 or not position.shape == velocity.shape == (len(rcs), 3):
        raise InputError(
            "positions, velocities and cross-sections need shapes (k, 3), (k, 3) and (k,), "
            f"not {position.shape}, {velocity.shape} and {rcs.shape}."
        )
    if not ((abs(position) < MAX_RANGE_M).all() and (abs(velocity) < MAX_SPEED_MPS).all()):
        raise InputError(
            f"positions must be within {MAX_RANGE_M:g} m, and speeds within {MAX_SPEED_MPS:g} m/s."
        )
    if not (np.isfinite(rcs) & (rcs >= 0)).all():
        raise InputError("cross-sections must be finite and not negative: they are in m², not dBsm.")
    paths = point_paths(radar, position, velocity, rcs)
    return ToneRenderer(radar).render(paths, threads=numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def point_paths(
    radar: Radar,
    position_m: NDArray[np.float64],
    velocity_mps: NDArray[np.float64],
    rcs_m2: NDArray[np.float64],
) -> EchoPaths:
    points = np.ascontiguousarray(position_m + knot_times_s(radar)[:, None, None] * velocity_mps)
    gains = leg_gains(points.reshape(-1, 3), pattern_tables(radar)).reshape(points.shape[:2])
    index = np.arange(len(rcs_m2), dtype=np.int32)
    amplitude = gains * gains * (radar.echo_counts * np.sqrt(rcs_m2)).astype(np.float32)
    return EchoPaths(points, index, index, amplitude, np.full_like(index, ROOM))
