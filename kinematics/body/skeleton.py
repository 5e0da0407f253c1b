"""The joints, the body parts between them, and where each part lies and points."""

import numpy as np
from numba import njit

from kinematics.body.vectors import Vector, add, cross, dot, scale, subtract, unit, vector_at
from kinematics.errors import KinematicsError

SIDES = ("left", "right")
_LIMB_JOINTS = ("hip", "knee", "ankle", "toe", "shoulder", "elbow", "wrist")
JOINTS = ("pelvis", "neck", "head", *(f"{s}_{joint}" for s in SIDES for joint in _LIMB_JOINTS))
PELVIS, NECK, HEAD, HIP, KNEE, ANKLE, TOE, SHOULDER, ELBOW, WRIST = range(10)
RIGHT = len(_LIMB_JOINTS)  # added to a left joint's index
MIRRORED = (PELVIS, NECK, HEAD, *range(HIP + RIGHT, len(JOINTS)), *range(HIP, HIP + RIGHT))  # each one's twin
_LEFT_PARENTS = (PELVIS, HIP, KNEE, ANKLE, NECK, SHOULDER, ELBOW)
PARENTS = (-1, PELVIS, NECK, *_LEFT_PARENTS, *(p if p < HIP else p + RIGHT for p in _LEFT_PARENTS))

# Part: upper joint, lower joint, how far down that bone its centre lies, and its usual
# direction (forward, outward, up). A part's frame is undefined only opposite that direction,
# which for an arm means through the chest.
_ARM_DIRECTION = (0.7, 0.6, -0.3)
_LIMBS = {
    "thigh": (HIP, KNEE, 0.46, (0.5, 0.0, -1.0)),
    "shank": (KNEE, ANKLE, 0.46, (-0.3, 0.0, -1.0)),
    "foot": (ANKLE, TOE, 0.45, (0.5, 0.0, -1.0)),
    "upper_arm": (SHOULDER, ELBOW, 0.46, _ARM_DIRECTION),
    "forearm": (ELBOW, WRIST, 0.48, _ARM_DIRECTION),
    "hand": (ELBOW, WRIST, 1.26, _ARM_DIRECTION),
}
SEGMENTS = ("torso", "hips", "head", *(f"{side}_{limb}" for side in SIDES for limb in _LIMBS))
_LIMB_ENDS = np.array([limb[:2] for limb in _LIMBS.values()])
_LIMB_CENTRES = np.array([limb[2] for limb in _LIMBS.values()])
_LIMB_DIRECTIONS = np.array([limb[3] for limb in _LIMBS.values()])

Axes = tuple[Vector, Vector, Vector]  # forward, left, up


def segment_poses(joints_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Joints (t, joint, 3) to centres (t, segment, 3) and rotations (t, segment, 3, 3).

    A rotation's columns are the part's fore-aft, sideways and along-the-bone axes. For someone
    standing with hanging arms they point forward, left and up.
    """
    joints_m = np.ascontiguousarray(joints_m, dtype=np.float64)
    if joints_m.shape[1:] != (len(JOINTS), 3):
        raise KinematicsError(f"joints must be (time, {len(JOINTS)}, 3), not {joints_m.shape}")
    centre_m = np.empty((len(joints_m), len(SEGMENTS), 3))
    rotation = np.empty((*centre_m.shape, 3))
    _place_segments(joints_m, centre_m, rotation)
    return centre_m, rotation


@njit(cache=True, error_model="numpy")
def _frame_along(up: Vector, towards_left: Vector) -> Axes:
    forward = unit(cross(towards_left, up))
    return forward, cross(up, forward), up


@njit(cache=True, error_model="numpy")
def _swing(frame: Axes, up: Vector) -> Axes:
    """The frame turned, without twist, until its third axis is `up`."""
    halfway = add(frame[2], up)
    share = dot(frame[0], up) / max(1.0 + dot(frame[2], up), 1e-12)
    forward = subtract(frame[0], scale(halfway, share))
    return forward, cross(up, forward), up


@njit(cache=True)
def _store(
    centre_m: np.ndarray, rotation: np.ndarray, t: int, part: int, centre: Vector, frame: Axes
) -> None:
    for axis in range(3):
        centre_m[t, part, axis] = centre[axis]
        for column in range(3):
            rotation[t, part, axis, column] = frame[column][axis]


@njit(cache=True, error_model="numpy")
def _place_segments(joints_m: np.ndarray, centre_m: np.ndarray, rotation: np.ndarray) -> None:
    for t in range(len(joints_m)):
        joints = joints_m[t]
        pelvis, neck = vector_at(joints, PELVIS), vector_at(joints, NECK)
        head, spine = vector_at(joints, HEAD), subtract(neck, pelvis)
        shoulder_line = subtract(vector_at(joints, SHOULDER), vector_at(joints, SHOULDER + RIGHT))
        hip_line = subtract(vector_at(joints, HIP), vector_at(joints, HIP + RIGHT))
        chest, hips = _frame_along(unit(spine), shoulder_line), _frame_along(unit(spine), hip_line)
        _store(centre_m, rotation, t, 0, add(pelvis, scale(spine, 0.64)), chest)
        _store(centre_m, rotation, t, 1, add(pelvis, scale(spine, 0.16)), hips)
        _store(centre_m, rotation, t, 2, head, _swing(chest, unit(subtract(head, neck))))
        for side in range(2):
            for limb in range(len(_LIMB_ENDS)):
                upper = vector_at(joints, _LIMB_ENDS[limb, 0] + side * RIGHT)
                bone = subtract(vector_at(joints, _LIMB_ENDS[limb, 1] + side * RIGHT), upper)
                trunk = hips if _LIMB_ENDS[limb, 0] < SHOULDER else chest
                forward, outward, up = vector_at(_LIMB_DIRECTIONS, limb)
                usual = add(scale(trunk[0], forward), scale(trunk[1], outward * (1 - 2 * side)))
                usual = add(usual, scale(trunk[2], up))
                frame = _swing(_swing(trunk, unit(scale(usual, -1.0))), unit(scale(bone, -1.0)))
                centre = add(upper, scale(bone, _LIMB_CENTRES[limb]))
                _store(centre_m, rotation, t, 3 + side * len(_LIMB_ENDS) + limb, centre, frame)
