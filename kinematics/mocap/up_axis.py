"""Which way is up in a motion capture file. Few formats say, and the person may be lying down."""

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


def likely_up_axes(joints: np.ndarray, rest: np.ndarray | None, usual: str | None) -> list[str]:
    """The axis that the evidence favours, or several if it leaves them level.

    `joints` is (frame, joint, 3), `rest` (joint, 3) a pose that is probably upright, and `usual` the
    format's own axis.
    """
    scores = {axis: _evidence(joints, rest, axis) + 0.5 * (axis == usual) for axis in AXES}
    likely = [axis for axis in AXES if scores[axis] > max(scores.values()) - _CLEAR_LEAD]
    # Someone who lies all along seems to stand on another axis. Only a floor at 0 overrules the format.
    if usual and usual not in likely and not _floor_at_zero(turned_up(joints, likely[0])[..., 2]):
        return [usual, *likely]
    return likely


def _floor_at_zero(heights: np.ndarray) -> bool:
    low, middle = np.quantile(heights.min(axis=1), [0.05, 0.5])
    return bool(_ON_THE_FLOOR[0] < low and middle < _ON_THE_FLOOR[1])


def _evidence(joints: np.ndarray, rest: np.ndarray | None, axis: str) -> float:
    """No sign is enough alone: some files have no floor at 0, and some rest poses are folded or turned."""
    heights = turned_up(joints, axis)[..., 2]
    # Wherever someone goes and whatever they do, some part of them is mostly on the floor.
    low, high = np.quantile(heights.min(axis=1), [0.05, 0.75])
    level_floor = max(0.0, 1 - (high - low) / _UNEVEN_FLOOR)
    stands_at_times = _stature(heights).max() > _UPRIGHT
    rests_upright = rest is not None and _stature(turned_up(rest, axis)[..., 2]) > _UPRIGHT
    common = axis in ("y", "z")
    return float(level_floor + _floor_at_zero(heights) + stands_at_times + 0.7 * rests_upright + 0.5 * common)


def _stature(heights: np.ndarray) -> np.ndarray:
    return heights[..., NECK] - heights[..., [ANKLE, ANKLE + RIGHT]].mean(axis=-1)
