"""Motion capture clips, and their replay by any subject."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kinematics import skeleton
from kinematics.area import Area
from kinematics.bvh import read_bvh
from kinematics.curves import RATE_HZ
from kinematics.errors import KinematicsError
from kinematics.motion import Motion, knot_times_s
from kinematics.rigs import find_joints
from kinematics.skeleton import ANKLE, HIP, JOINTS, KNEE, NECK, PARENTS, PELVIS, RIGHT, SHOULDER
from kinematics.subject import Subject

_SHORTEST_S, _LONGEST_S = 0.5, 3600.0
_CUT_OFF_HZ = 12.0  # marker noise above this would smear over Doppler
_PLACEMENTS = 200


@dataclass(frozen=True, eq=False)
class Clip:
    """`knots` (k, joint, 3), z up: the pelvis in leg lengths, then the direction of each bone."""

    name: str
    seconds: float
    knots: np.ndarray = field(repr=False)


def load_clip(path: str | os.PathLike[str], joint_map: Mapping[str, str] | None = None) -> Clip:
    """Read a BVH file, whatever its unit and up axis, without any T-pose it starts with.

    `joint_map` gives the file's names for our joints, as in `{"left_hip": "L_Femur"}`. It is
    needed only for an unknown rig, and defaults to `<clip>.joints.toml` or `joints.toml`.
    """
    path = Path(path)
    bvh = read_bvh(path)
    if not 1 / 1000 <= bvh.frame_s <= 1 / 10:
        raise KinematicsError(f"{path}: Frame Time is {bvh.frame_s} s; export 10 to 1000 frames a second")
    if not _SHORTEST_S <= (len(bvh.values) - 1) * bvh.frame_s <= _LONGEST_S:
        raise KinematicsError(f"{path}: use a clip that lasts from {_SHORTEST_S} to {_LONGEST_S:g} s")
    joints = np.empty((len(bvh.values), len(JOINTS), 3))
    joints[:, skeleton.HEAD :] = bvh.positions(find_joints(path, bvh.nodes, joint_map))
    joints[:, PELVIS] = joints[:, [HIP, HIP + RIGHT]].mean(axis=1)
    joints[:, NECK] = joints[:, [SHOULDER, SHOULDER + RIGHT]].mean(axis=1)

    lengths = np.linalg.norm(joints - joints[:, PARENTS], axis=-1)
    leg = np.median(lengths[:, KNEE] + lengths[:, ANKLE])
    for joint in range(1, len(JOINTS)):
        if not lengths[:, joint].min() > 1e-3 * leg > 0:
            raise KinematicsError(
                f"{path}: the bone that ends at {JOINTS[joint]} has no length; "
                f"name the right joint in {path.stem}.joints.toml"
            )
    joints = _stand_up(_drop_calibration_pose(joints / leg))
    knots = joints.copy()
    knots[:, 1:] -= joints[:, PARENTS[1:]]
    knots[:, 1:] /= np.linalg.norm(knots[:, 1:], axis=-1, keepdims=True)
    seconds = (len(knots) - 1) * bvh.frame_s
    return Clip(path.stem, seconds, _resample(knots, bvh.frame_s, seconds))


def _drop_calibration_pose(joints: np.ndarray) -> np.ndarray:
    """An added T-pose shows as a leap, in the first frames, far beyond what follows."""
    steps = np.linalg.norm(np.diff(joints[:16], axis=0), axis=-1).max(axis=1)
    leaps = np.flatnonzero(steps[:3] > 0.08 + 4 * np.median(steps))
    return joints[leaps[-1] + 1 :] if len(leaps) else joints


def _stand_up(joints: np.ndarray) -> np.ndarray:
    """Turn the axis that mostly runs from the feet to the neck into +z, without mirroring."""
    upward = (joints[:, NECK] - joints[:, [ANKLE, ANKLE + RIGHT]].mean(axis=1)).mean(axis=0)
    axis = int(np.abs(upward).argmax())
    sign = np.sign(upward[axis])
    return np.roll(joints, 2 - axis, axis=-1) * [1, sign, sign]


def _resample(frames: np.ndarray, frame_s: float, seconds: float) -> np.ndarray:
    from scipy.interpolate import CubicSpline
    from scipy.signal import butter, sosfiltfilt

    # Mirrored through its end points, a clip keeps its speed into the margins.
    extra = math.ceil(0.5 / frame_s)
    frames = np.pad(frames, ((extra, extra), (0, 0), (0, 0)), "reflect", reflect_type="odd")
    low_pass = butter(2, min(_CUT_OFF_HZ, 0.4 / frame_s), fs=1 / frame_s, output="sos")
    time_s = (np.arange(len(frames)) - extra) * frame_s
    return CubicSpline(time_s, sosfiltfilt(low_pass, frames, axis=0))(knot_times_s(seconds))


def replay(
    subject: Subject, clip: Clip, rng: np.random.Generator, area: Area, facing_spread_rad: float = math.pi
) -> Motion:
    """A clip with the subject's bone lengths, standing on the floor somewhere in the area.

    It faces the origin, on average, to within `facing_spread_rad`. A clip that covers more
    ground than the area has is never shrunk: it is placed to overhang as little as it can.
    """
    knots = clip.knots.copy()
    knots[:, PELVIS] *= subject.leg_m
    joints_m = _assemble(subject, knots[:: round(RATE_HZ / 20)])
    lower_ankle_m = joints_m[:, [ANKLE, ANKLE + RIGHT], 2].min(axis=1)
    knots[:, PELVIS, 2] += subject.ankle_height_m - np.quantile(lower_ankle_m, 0.1)

    flat = knots[..., 0] + 1j * knots[..., 1]
    flat /= np.exp(1j * np.angle((flat[:, HIP] - flat[:, HIP + RIGHT]).mean() / 1j))  # now faces +x
    track = flat[:, PELVIS]
    track -= complex(track.real.min() + track.real.max(), track.imag.min() + track.imag.max()) / 2
    place, turn = _choose_placement(track[:: len(track) // 200 + 1], area, facing_spread_rad, rng)
    flat *= turn
    flat[:, PELVIS] += place
    knots[..., 0], knots[..., 1] = flat.real, flat.imag
    return Motion(subject, clip.seconds, (clip.name,), knots.reshape(len(knots), -1), _assemble)


def _choose_placement(
    track: np.ndarray, area: Area, facing_spread_rad: float, rng: np.random.Generator
) -> tuple[complex, complex]:
    """A shift and a turn, as complex numbers, drawn at random from those that fit."""
    places = area.sample_m(_PLACEMENTS, rng) @ [1, 1j]
    places[_PLACEMENTS // 2 :] = area.centre_m @ [1, 1j]  # where a long track has the best chance
    turns = np.exp(1j * (np.angle(-places) + facing_spread_rad * rng.uniform(-1, 1, _PLACEMENTS)))
    tracks = places[:, None] + turns[:, None] * track
    clearance_m = area.clearance_m(np.stack([tracks.real, tracks.imag], axis=-1)).min(axis=1)
    best = np.argmax(np.minimum(clearance_m, 0.02))
    return places[best], turns[best]


def _assemble(subject: Subject, knots: np.ndarray) -> np.ndarray:
    limb_m = (
        subject.hip_offset_m,
        subject.thigh_m,
        subject.shank_m,
        math.hypot(*subject.toe_offset_m),
        subject.shoulder_offset_m,
        subject.upper_arm_m,
        subject.forearm_m,
    )
    bones_m = np.array([subject.trunk_m, subject.neck_m, *limb_m, *limb_m])
    joints_m = knots.reshape(len(knots), len(JOINTS), 3).copy()
    joints_m[:, 1:] *= (bones_m / np.linalg.norm(joints_m[:, 1:], axis=-1))[..., None]
    for joint, parent in enumerate(PARENTS[1:], 1):
        joints_m[:, joint] += joints_m[:, parent]
    return joints_m
