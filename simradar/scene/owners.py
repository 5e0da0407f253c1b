"""Whose echo each detected point is."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar import Radar
from simradar.radar.paths import ROOM, EchoPaths

SINE_WIDTH = 0.2  # about the azimuth beam of eight channels
NOISE_SHARE = 0.3  # a point whose best path is below this share of its cell's noise is a false alarm


def point_owners(
    radar: Radar,
    points: NDArray[np.float32],
    moving: EchoPaths,
    still: EchoPaths,
    duration_s: float,
    range_bias_m: float,
) -> NDArray[np.int16]:
    """The owner of the path that puts the most power at each point's range, Doppler and azimuth.

    `duration_s` is the time from the paths' first knot to their last.
    """
    owners = np.full(len(points), ROOM, np.int16)
    noise = radar.noise_counts**2 / (radar.chirp.samples * radar.frame.loops)
    best = np.full(len(points), NOISE_SHARE**2 * noise)
    cell = radar.chirp.range_resolution_m, radar.velocity_resolution_mps, radar.max_speed_mps
    offset_m = range_bias_m - radar.detection.range_bias_m
    for paths in (moving,) if radar.detection.clutter_removal else (moving, still):
        geometry = paths.points_m, paths.outbound, paths.inbound, paths.amplitude, paths.owner
        _claim(owners, best, points, *geometry, duration_s, offset_m, *cell)
    return owners


@njit(inline="always", fastmath=True)
def _norm(points_m: NDArray[np.float64], knot: int, point: int) -> float:
    return np.sqrt(
        points_m[knot, point, 0] ** 2 + points_m[knot, point, 1] ** 2 + points_m[knot, point, 2] ** 2
    )


@njit(inline="always", fastmath=True)
def _speed_spread_mps(points_m: NDArray[np.float64], point: int, mean_mps: float, duration_s: float) -> float:
    """How far a point's speed strays within the frame, as that of a fan's blade does."""
    spread_mps, step_s = 0.0, duration_s / (len(points_m) - 1)
    for knot in range(len(points_m) - 1):
        speed_mps = (_norm(points_m, knot + 1, point) - _norm(points_m, knot, point)) / step_s
        spread_mps = max(spread_mps, abs(speed_mps - mean_mps))
    return spread_mps


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _claim(
    owners: NDArray[np.int16],
    best: NDArray[np.float64],
    points: NDArray[np.float32],
    legs_m: NDArray[np.float64],
    outbound: NDArray[np.int32],
    inbound: NDArray[np.int32],
    amplitude: NDArray[np.float32],
    owner: NDArray[np.int32],
    duration_s: float,
    offset_m: float,
    range_cell_m: float,
    velocity_cell_mps: float,
    max_speed_mps: float,
) -> None:
    ranges_m = np.sqrt(points[:, 0] ** 2 + points[:, 1] ** 2 + points[:, 2] ** 2) + 1e-6
    sines, velocities = points[:, 0] / ranges_m, points[:, 3].copy()
    for path in range(len(outbound)):
        there, back = outbound[path], inbound[path]
        start_m = (_norm(legs_m, 0, there) + _norm(legs_m, 0, back)) / 2
        end_m = (_norm(legs_m, -1, there) + _norm(legs_m, -1, back)) / 2
        range_m, speed = (start_m + end_m) / 2 + offset_m, (end_m - start_m) / duration_s
        sine, power = legs_m[0, back, 0] / _norm(legs_m, 0, back), amplitude[1, path] ** 2
        spread = 0.0  # in Doppler cells, to each side
        if owner[path] == ROOM and start_m != end_m:
            spread = _speed_spread_mps(legs_m, there, speed, duration_s) / velocity_cell_mps
            power /= 1 + min(2 * spread, 2 * max_speed_mps / velocity_cell_mps)
        for point in range(len(points)):
            turns = (velocities[point] - speed) / (2 * max_speed_mps)
            miss = max(0.0, abs(turns - np.rint(turns)) * 2 * max_speed_mps / velocity_cell_mps - spread) ** 2
            miss += ((ranges_m[point] - range_m) / range_cell_m) ** 2
            # A main lobe near exp(−miss), whose tail stands for the sidelobes.
            share = power / ((1 + miss / 8) ** 8 * (1 + ((sines[point] - sine) / SINE_WIDTH) ** 2))
            if share > best[point]:
                best[point], owners[point] = share, owner[path]
