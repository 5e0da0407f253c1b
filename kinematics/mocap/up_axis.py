"""Which way is up in a motion capture file. BVH does not say, and the person may be lying down."""

import numpy as np

from kinematics.body.skeleton import ANKLE, NECK, RIGHT

AXES = ("x", "y", "z", "-x", "-y", "-z")
# Lengths here are in leg lengths.
_UNEVEN_FLOOR = 0.3
_ON_THE_FLOOR = (-0.1, 0.2)
_UPRIGHT = 1.0  # from the ankles to the neck, which is about 1.5 when standing
_CLEAR_LEAD = 0.35


def turned_up(joints: np.ndarray, axis: str) -> np.ndarray:
    """Positions (..., 3) with `axis` turned into +z, without mirroring."""
    sign = -1 if axis.startswith("-") else 1
    return np.roll(joints, 2 - "xyz".index(axis[-1]), axis=-1) * [1, sign, sign]


def likely_up_axes(joints: np.ndarray, rest: np.ndarray) -> list[str]:
    """The axis that the evidence favours, or several if it leaves them level.

    `joints` is (frame, joint, 3) and `rest` (joint, 3), the skeleton without any rotation.
    """
    scores = {axis: _evidence(joints, rest, axis) for axis in AXES}
    return [axis for axis in AXES if scores[axis] > max(scores.values()) - _CLEAR_LEAD]


def _evidence(joints: np.ndarray, rest: np.ndarray, axis: str) -> float:
    """No sign is enough alone: some files have no floor at 0, and some rest poses are folded or turned."""
    heights, rest_heights = (turned_up(positions, axis)[..., 2] for positions in (joints, rest))
    # Wherever someone goes and whatever they do, some part of them is mostly on the floor.
    low, high = np.quantile(heights.min(axis=1), [0.05, 0.75])
    level_floor = max(0.0, 1 - (high - low) / _UNEVEN_FLOOR)
    floor_at_zero = _ON_THE_FLOOR[0] < low and np.median(heights.min(axis=1)) < _ON_THE_FLOOR[1]
    stands_at_times = _stature(heights).max() > _UPRIGHT
    rests_upright = _stature(rest_heights) > _UPRIGHT
    usual = axis in ("y", "z")
    return float(level_floor + floor_at_zero + stands_at_times + 0.7 * rests_upright + 0.5 * usual)


def _stature(heights: np.ndarray) -> np.ndarray:
    return heights[..., NECK] - heights[..., [ANKLE, ANKLE + RIGHT]].mean(axis=-1)
