"""A motion capture file as a clip: upright, smooth, and free of its rig and its unit."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kinematics.body.skeleton import (
    ANKLE,
    HEAD,
    HIP,
    JOINTS,
    KNEE,
    NECK,
    PARENTS,
    PELVIS,
    RIGHT,
    SHOULDER,
    TOE,
)
from kinematics.errors import KinematicsError
from kinematics.mocap.bvh import Bvh, read_bvh
from kinematics.mocap.rigs import MAPPED_JOINTS, find_joints, read_rig_notes
from kinematics.mocap.up_axis import AXES, likely_up_axes, turned_up
from kinematics.motion import knot_times_s

_SHORTEST_S, _LONGEST_S = 0.5, 3600.0
_CUT_OFF_HZ = 12.0  # marker noise above this would smear over Doppler
_LEAP, _SPRINT_PER_S = 0.15, 15.0  # in leg lengths


@dataclass(frozen=True, eq=False)
class Clip:
    """`knots` (k, joint, 3), z up: the pelvis in leg lengths, then the direction of each bone."""

    name: str
    seconds: float
    knots: np.ndarray = field(repr=False)


def load_clip(path: str | os.PathLike[str], joint_map: Mapping[str, str] | None = None) -> Clip:
    """Read a BVH file, whatever its unit and up axis, without any T-pose added at either end.

    `joint_map` gives the file's names for our joints, as in `{"left_hip": "L_Femur"}`, and under `"up"`
    its up axis. It is needed only where the file leaves these open, and defaults to `<clip>.joints.toml`
    or `joints.toml`.
    """
    path = Path(path)
    bvh = read_bvh(path)
    if not 1 / 1000 <= bvh.frame_s <= 1 / 10:
        raise KinematicsError(f"{path}: Frame Time is {bvh.frame_s} s; export 10 to 1000 frames a second")
    _checked_seconds(path, len(bvh.values), bvh.frame_s)
    source, notes = read_rig_notes(path) if joint_map is None else (path, joint_map)
    nodes = find_joints(path, bvh.nodes, {key: name for key, name in notes.items() if key != "up"}, source)

    joints, rest = _our_joints(bvh, nodes), _our_joints(bvh.at_rest(), nodes)[0]
    lengths = np.linalg.norm(joints - joints[:, PARENTS], axis=-1)
    leg = np.median(lengths[:, KNEE] + lengths[:, ANKLE])
    for joint in range(1, len(JOINTS)):
        if lengths[:, joint].min() > 1e-3 * leg > 0:
            continue
        if joint not in (TOE, TOE + RIGHT):
            raise KinematicsError(
                f"{path}: the bone that ends at {JOINTS[joint]} has no length; "
                f"name the right joint in {path.stem}.joints.toml"
            )
        joints[:, joint] = _toe_square_to_the_shank(joints, joint)
    joints /= leg
    first = _added_pose_frames(joints)
    joints = joints[first : len(joints) - _added_pose_frames(joints[first:][::-1])]
    seconds = _checked_seconds(path, len(joints), bvh.frame_s)
    steps = np.median(np.linalg.norm(np.diff(joints, axis=0), axis=-1), axis=1)
    if steps.max() > _LEAP + _SPRINT_PER_S * bvh.frame_s:
        raise KinematicsError(
            f"{path}: the whole body leaps {steps.max():.1f} leg lengths after frame "
            f"{first + steps.argmax() + 1}. Cut the clip there, or if it does so throughout, "
            "export the root's positions in the unit of the bones"
        )
    joints = turned_up(joints, _up_axis(path, joints, rest / leg, notes.get("up")))

    knots = joints.copy()
    knots[:, 1:] -= joints[:, PARENTS[1:]]
    knots[:, 1:] /= np.linalg.norm(knots[:, 1:], axis=-1, keepdims=True)
    return Clip(path.stem, seconds, _resample(knots, bvh.frame_s, seconds))


def _checked_seconds(path: Path, frames: int, frame_s: float) -> float:
    if not _SHORTEST_S <= (seconds := (frames - 1) * frame_s) <= _LONGEST_S:
        raise KinematicsError(f"{path}: use a clip that lasts from {_SHORTEST_S} to {_LONGEST_S:g} s")
    return seconds


def _our_joints(bvh: Bvh, nodes: Mapping[str, int]) -> np.ndarray:
    """(frame, joint, 3). A toe that the rig lacks lies on its ankle."""
    joints = np.empty((len(bvh.values), len(JOINTS), 3))
    wanted = [nodes.get(joint, nodes[joint.replace("toe", "ankle")]) for joint in MAPPED_JOINTS]
    joints[:, HEAD:] = bvh.positions(wanted)
    joints[:, PELVIS] = joints[:, [HIP, HIP + RIGHT]].mean(axis=1)
    joints[:, NECK] = joints[:, [SHOULDER, SHOULDER + RIGHT]].mean(axis=1)
    return joints


def _toe_square_to_the_shank(joints: np.ndarray, toe: int) -> np.ndarray:
    """(frame, 3): where the toe is if the ankle is held as in standing."""
    ankle = joints[:, PARENTS[toe]]
    shank = joints[:, PARENTS[PARENTS[toe]]] - ankle
    leftward = joints[:, HIP] - joints[:, HIP + RIGHT]
    forward = np.cross(leftward / np.linalg.norm(leftward, axis=-1, keepdims=True), shank)
    return ankle + 0.35 * forward - 0.12 * shank


def _added_pose_frames(joints: np.ndarray) -> int:
    """An added T-pose, however long it is held, ends in a leap far beyond what follows."""
    held = max(0, int((joints != joints[0]).any(axis=(1, 2)).argmax()) - 1)
    steps = np.linalg.norm(np.diff(joints[held : held + 16], axis=0), axis=-1).max(axis=1)
    leaps = np.flatnonzero(steps[:3] > 0.08 + 4 * np.median(steps.tolist() or [0]))
    return held + int(leaps[-1]) + 1 if len(leaps) else 0


def _up_axis(path: Path, joints: np.ndarray, rest: np.ndarray, stated: str | None) -> str:
    axes = likely_up_axes(joints, rest) if stated is None else [str(stated).lower()]
    if len(axes) > 1 or axes[0] not in AXES:
        raise KinematicsError(
            f"{path}: cannot tell which axis is up. Say so in {path.stem}.joints.toml beside it, with "
            + " or ".join(f'up = "{axis}"' for axis in (axes if stated is None else AXES))
        )
    return axes[0]


def _resample(frames: np.ndarray, frame_s: float, seconds: float) -> np.ndarray:
    from scipy.interpolate import CubicSpline
    from scipy.signal import butter, sosfiltfilt

    # Mirrored through its end points, a clip keeps its speed into the margins.
    extra = math.ceil(0.5 / frame_s)
    frames = np.pad(frames, ((extra, extra), (0, 0), (0, 0)), "reflect", reflect_type="odd")
    low_pass = butter(2, min(_CUT_OFF_HZ, 0.4 / frame_s), fs=1 / frame_s, output="sos")
    time_s = (np.arange(len(frames)) - extra) * frame_s
    return CubicSpline(time_s, sosfiltfilt(low_pass, frames, axis=0))(knot_times_s(seconds))
