"""Keeps a body out of the floor, beds and sofas, by swinging each bone up until its end rests on top."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from kinematics.body.skeleton import ANKLE, HIP, JOINTS, NECK, PARENTS, PELVIS, RIGHT, SHOULDER, TOE
from kinematics.body.subject import Subject
from kinematics.body.vectors import Vector, add, dot, scale, subtract, unit, vector_at
from kinematics.curves import smooth
from kinematics.furniture import Piece
from kinematics.seats import loaded_height_m

# How far above a surface the centre of a joint stays when the flesh around it rests there.
_FLESH_M = {"pelvis": 0.08, "neck": 0.07, "head": 0.09, "knee": 0.05, "ankle": 0.045, "elbow": 0.04}
_FLESH_M |= {"wrist": 0.035, "toe": 0.016, "hip": 0.03, "shoulder": 0.03}
_LOWEST_M = np.array([_FLESH_M[joint.rpartition("_")[2]] for joint in JOINTS])
_PARENTS = np.array(PARENTS)
_EDGE_M = 0.1  # over which a cushion rounds off, from a finger's breadth outside it
_SLIP_RAD = 0.04  # how far a bone slides over a surface, or up onto a cushion, in one sample
_CONTACT_S = 0.018  # how long flesh takes to stop a limb


def resting_bones(subject: Subject, joints_m: np.ndarray, furniture: Sequence[Piece]) -> np.ndarray:
    """Joints (t, joint, 3) on the planning grid, which are used up, to knots for `join_bones`."""
    cushions = [
        (*piece.position_m, piece.heading_rad, *piece.size_m[:2], loaded_height_m(piece))
        for piece in furniture
        if piece.kind in ("bed", "sofa")
    ]
    _rest(joints_m, bones_m(subject), np.array(cushions, dtype=float).reshape(-1, 6))
    return smooth(joints_m.reshape(len(joints_m), -1), _CONTACT_S, axis=0)


def bones_m(subject: Subject) -> np.ndarray:
    """The length of the bone that ends at each joint; the pelvis has none."""
    limb_m = (
        subject.hip_offset_m,
        subject.thigh_m,
        subject.shank_m,
        math.hypot(*subject.toe_offset_m),
        subject.shoulder_offset_m,
        subject.upper_arm_m,
        subject.forearm_m,
    )
    return np.array([0.0, subject.trunk_m, subject.neck_m, *limb_m, *limb_m])


def join_bones(subject: Subject, knots: np.ndarray) -> np.ndarray:
    """The pelvis's place and every bone's direction, (t, 3 x joint), to joints (t, joint, 3)."""
    joints_m = knots.reshape(len(knots), len(JOINTS), 3).copy()
    _join(joints_m, bones_m(subject))
    return joints_m


@njit(cache=True, error_model="numpy")
def _join(joints_m: np.ndarray, lengths_m: np.ndarray) -> None:
    for joints in joints_m:
        for joint in range(1, len(joints)):
            direction = unit(vector_at(joints, joint))
            for axis in range(3):
                joints[joint, axis] = joints[_PARENTS[joint], axis] + lengths_m[joint] * direction[axis]


@njit(cache=True)
def _surface_m(x_m: float, y_m: float, pelvis_z_m: float, cushions: np.ndarray) -> float:
    """The height of what is underneath. Someone on the floor is not lifted onto the bed beside them."""
    height_m = 0.0
    for k in range(len(cushions)):
        dx, dy, heading, top_m = x_m - cushions[k, 0], y_m - cushions[k, 1], cushions[k, 2], cushions[k, 5]
        along_m = abs(dx * math.cos(heading) + dy * math.sin(heading))
        across_m = abs(dy * math.cos(heading) - dx * math.sin(heading))
        inside = min(cushions[k, 3] / 2 - along_m, cushions[k, 4] / 2 - across_m) / _EDGE_M + 0.2
        share = min(max(inside, 0.0), 1.0) * min(max((pelvis_z_m - top_m) / 0.2 + 1, 0.0), 1.0)
        height_m = max(height_m, top_m * share * share * (3 - 2 * share))
    return height_m


@njit(cache=True)
def _length(vector: Vector) -> float:
    return math.sqrt(dot(vector, vector))


@njit(cache=True)
def _flesh_m(joint: int, bones: np.ndarray, lengths_m: np.ndarray) -> float:
    """On its side, a body lies on a hip and a shoulder. A level shank may lie on its toes."""
    if joint == PELVIS:
        return _LOWEST_M[joint] + 0.6 * lengths_m[HIP] * abs(bones[HIP, 2])
    if joint == NECK:
        return _LOWEST_M[joint] + 0.8 * lengths_m[SHOULDER] * abs(bones[SHOULDER, 2])
    if joint in (ANKLE, ANKLE + RIGHT):
        toes_m = _LOWEST_M[TOE] - lengths_m[TOE] * bones[joint + 1, 2] - _LOWEST_M[ANKLE]
        return _LOWEST_M[joint] + max(toes_m, 0.0) * min(2 * (1 - bones[joint, 2] ** 2), 1.0)
    return _LOWEST_M[joint]


@njit(cache=True, error_model="numpy")
def _rest(joints_m: np.ndarray, lengths_m: np.ndarray, cushions: np.ndarray) -> None:
    """Replace every joint but the pelvis by the direction of its bone."""
    placed, wanted = np.empty(joints_m.shape[1:]), np.empty(joints_m.shape[1:])
    for t in range(len(joints_m)):
        bones, (x_m, y_m, pelvis_z_m) = joints_m[t], vector_at(joints_m[t], PELVIS)
        for joint in range(len(bones) - 1, 0, -1):
            direction = unit(subtract(vector_at(bones, joint), vector_at(bones, _PARENTS[joint])))
            bones[joint, 0], bones[joint, 1], bones[joint, 2] = direction
        lowest_m = _surface_m(x_m, y_m, pelvis_z_m, cushions) + _flesh_m(PELVIS, bones, lengths_m)
        bones[PELVIS, 2] = max(pelvis_z_m, lowest_m)
        placed[PELVIS] = bones[PELVIS]
        for joint in range(1, len(bones)):
            direction, start, length_m = (
                vector_at(bones, joint),
                vector_at(placed, _PARENTS[joint]),
                lengths_m[joint],
            )
            most_rise = 1.0
            if t:  # a bone that has been pushed aside comes back gradually, so that none ever flips over
                before = vector_at(joints_m[t - 1], joint)
                allowed = _length(subtract(direction, vector_at(wanted, joint))) + _SLIP_RAD
                gap = subtract(direction, before)
                direction = unit(add(before, scale(gap, allowed / max(_length(gap), allowed))))
                most_rise = before[2] + allowed
            wanted[joint] = bones[joint]
            x, y, z = direction
            floor_rise = (_flesh_m(joint, bones, lengths_m) - start[2]) / length_m
            surface_m = _surface_m(start[0] + length_m * x, start[1] + length_m * y, pelvis_z_m, cushions)
            rise = min(max(floor_rise, min(floor_rise + surface_m / length_m, most_rise)), 0.9)
            if rise > z:
                stretch = math.sqrt(1 - rise * rise) / max(math.hypot(x, y), 1e-9)
                direction = stretch * x, stretch * y, rise
            bones[joint, 0], bones[joint, 1], bones[joint, 2] = direction
            placed[joint, 0], placed[joint, 1], placed[joint, 2] = add(start, scale(direction, length_m))
