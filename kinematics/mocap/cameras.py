"""Gives a camera's estimate of a body what it lacks: a level floor, a place in the room, and steady limbs.

Joints are (frame, joint, 3) in leg lengths, with z about up.
"""

import math

import numpy as np
from numba import njit

from kinematics.body.skeleton import ANKLE, NECK, PELVIS, RIGHT, TOE
from kinematics.body.vectors import dot, scale, subtract, turn, unit, vector_at
from kinematics.curves import RATE_HZ, smooth

_ANKLES = [ANKLE, ANKLE + RIGHT]
_LEAST_TILT_RAD = math.radians(4)  # people lean by as much
_STRETCHED = 0.95  # of the length from the ankles to the neck with all bones in line
_CONTACT = 0.007  # how much higher than the lowest a joint may be, and still bear weight
_FASTEST_TURN_RAD = 15.0 / RATE_HZ  # of a bone, from knot to knot


def levelled(joints: np.ndarray, pinned: bool) -> tuple[np.ndarray, float]:
    """The joints with the camera's tilt undone, and that tilt in radians.

    Whoever stands straight is over their feet, and wherever they walk their lower ankle shows the floor,
    unless the joints are `pinned` to the body.
    """
    from scipy.spatial.transform import Rotation

    ankles = joints[:, _ANKLES]
    body = joints[:, NECK] - ankles.mean(axis=1)
    length = np.linalg.norm(body, axis=-1)
    in_line = 1 + np.median(np.linalg.norm(joints[:, NECK] - joints[:, PELVIS], axis=-1))
    straight = (length > _STRETCHED * in_line) & (body[:, 2] > 0.6 * in_line)
    if not straight.any():
        return joints, 0.0
    lower = ankles[np.arange(len(ankles)), ankles[..., 2].argmin(axis=1)][straight]
    lower -= lower.mean(axis=0)
    # The normal is (a, b, 1). The floor outweighs the posture once the ankles spread over half a leg.
    over_feet = (joints[:, NECK] - joints[:, [*_ANKLES, TOE, TOE + RIGHT]].mean(axis=1))[straight]
    posture = np.median(over_feet[:, :2] / over_feet[:, 2:], axis=0)
    spread = np.zeros((3, 3)) if pinned else lower.T @ lower / len(lower)
    normal = np.append(np.linalg.solve(spread[:2, :2] + 0.25 * np.eye(2), 0.25 * posture - spread[:2, 2]), 1)
    turn = Rotation.align_vectors([0, 0, 1], normal)[0]
    if turn.magnitude() < _LEAST_TILT_RAD:
        return joints, 0.0
    return joints @ turn.as_matrix().T, float(turn.magnitude())


def planted(joints: np.ndarray) -> np.ndarray:
    """Joints that are given about the body, moved so that the lowest stay still on the floor."""
    heights = joints[..., 2] - joints[..., 2].min(axis=1, keepdims=True)
    bearing = np.exp(-(heights[1:] + heights[:-1]) / (2 * _CONTACT))[..., None]
    slip = (bearing * np.diff(joints[..., :2], axis=0)).sum(axis=1) / bearing.sum(axis=1)
    slid = np.vstack([[0, 0], slip.cumsum(axis=0)])
    return np.dstack([joints[..., :2] - slid[:, None], heights])


def steadied(directions: np.ndarray) -> np.ndarray:
    """Bones' directions (knot, bone, 3), none of which flips faster than a limb can turn.

    A camera that loses sight of a joint puts it anywhere for a frame or two.
    """
    return smooth(_follow(directions / np.linalg.norm(directions, axis=-1, keepdims=True)), 0.02, axis=0)


@njit(cache=True, error_model="numpy")
def _follow(directions: np.ndarray) -> np.ndarray:
    for knot in range(1, len(directions)):
        for bone in range(directions.shape[1]):
            now = vector_at(directions[knot - 1], bone)
            wanted = vector_at(directions[knot], bone)
            cos = dot(now, wanted)
            if cos < math.cos(_FASTEST_TURN_RAD):
                aside = unit(subtract(wanted, scale(now, cos)))
                turned, _ = turn(now, aside, _FASTEST_TURN_RAD)
                for axis in range(3):
                    directions[knot, bone, axis] = turned[axis]
    return directions
