"""Walks one person from a standstill at one place to a standstill at another, round the furniture."""

import math

import numpy as np

from kinematics.curves import RATE_HZ, ease, smooth
from kinematics.navigation.floor import Floor
from kinematics.navigation.steering import Path

_STEP_M = 0.01
_ROUNDING_M = 0.2  # the SD of the average that rounds a way's bends
_SIDESTEP_M = 0.45  # nobody turns to face so short a way
_SIDESTEP_MPS = 0.35
_SETTLE_S = 0.4  # of stillness at either end


def walk_to(
    floor: Floor,
    start_m: np.ndarray,
    start_heading_rad: float,
    end_m: np.ndarray,
    end_heading_rad: float | None,
    speed_mps: float,
    agility: float = 1.0,
) -> Path:
    """The path from time 0 to its `seconds`; `Path.at` puts it on another clock.

    It cruises at `speed_mps`. Its last heading is the wanted one but for whole turns, or with None
    the way that the person was going.
    """
    way_m, along_m = _rounded(floor.way_m(start_m, end_m))
    if along_m[-1] < _SIDESTEP_M:
        bearing_rad, speed_mps = np.full(len(along_m), start_heading_rad), min(speed_mps, _SIDESTEP_MPS)
    else:
        bearing_rad = np.unwrap(np.angle(np.gradient(way_m[0] + 1j * way_m[1])))
    reached_s = _timing_s(along_m, bearing_rad, speed_mps, agility)

    # The first turn runs into the first step, and the last step into the last turn.
    first_rad = _shorter_way_rad(bearing_rad[0] - start_heading_rad)
    last_rad = 0.0 if end_heading_rad is None else _shorter_way_rad(end_heading_rad - bearing_rad[-1])
    first_s, last_s = ((0.5 + 0.5 * abs(turn_rad)) / agility for turn_rad in (first_rad, last_rad))
    reached_s += _SETTLE_S + 0.6 * first_s * abs(first_rad) / math.pi
    done_s = max(reached_s[-1] + 0.5 * last_s * abs(last_rad) / math.pi, _SETTLE_S + max(first_s, last_s))
    time_s = np.arange(math.ceil((done_s + _SETTLE_S) * RATE_HZ) + 1) / RATE_HZ

    course = [np.interp(time_s, reached_s, row) for row in (*way_m, bearing_rad - bearing_rad[0])]
    course[2] += start_heading_rad + first_rad * ease((time_s - _SETTLE_S) / first_s)
    course[2] += last_rad * ease((time_s - done_s) / last_s + 1)
    states = smooth(np.array(course), _SETTLE_S / 4)
    return Path(time_s, states[:2], states[2], np.hypot(*np.gradient(states[:2], 1 / RATE_HZ, axis=1)))


def _shorter_way_rad(turn_rad: float) -> float:
    return math.remainder(turn_rad, 2 * math.pi)


def _rounded(bends_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Close points (2, n) on a curve with the same ends, and how far along it each lies."""
    from scipy.ndimage import gaussian_filter1d

    marks_m = _distances_m(bends_m.T)
    even_m = np.linspace(0, marks_m[-1], int(marks_m[-1] / _STEP_M) + 3)
    way_m = np.array([np.interp(even_m, marks_m, row) for row in bends_m.T])
    sigma = _ROUNDING_M / _STEP_M
    reach = round(4 * sigma) + 1
    way_m = np.pad(way_m, ((0, 0), (reach, reach)), "reflect", reflect_type="odd")  # holds the ends in place
    way_m = gaussian_filter1d(way_m, sigma)[:, reach:-reach]
    return way_m, _distances_m(way_m)


def _distances_m(points_m: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(points_m)) + 1e-9)])


def _timing_s(along_m: np.ndarray, bearing_rad: np.ndarray, speed_mps: float, agility: float) -> np.ndarray:
    """When each point is reached by someone who slows down for bends, and starts and stops gently."""
    push_mps2 = agility * (0.35 + 0.6 * speed_mps)
    bend_per_m = np.abs(np.gradient(bearing_rad, along_m)) + 1e-6
    squared = np.minimum(
        speed_mps**2, np.minimum(2 * push_mps2 / bend_per_m, (2 * agility / bend_per_m) ** 2)
    )
    squared[[0, -1]] = 0.0
    gain = 2 * push_mps2 * along_m  # v² changes by no more than this
    squared = np.minimum.accumulate(squared - gain) + gain
    squared = np.minimum.accumulate((squared + gain)[::-1])[::-1] - gain
    reached_mps = np.sqrt(squared.clip(1e-12))
    return np.concatenate([[0.0], np.cumsum(2 * np.diff(along_m) / (reached_mps[1:] + reached_mps[:-1]))])
