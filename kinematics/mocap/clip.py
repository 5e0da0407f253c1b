"""Motion from any source as a clip: upright, smooth, and free of its rig and its unit."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kinematics.body.skeleton import ANKLE, HIP, JOINTS, KNEE, PARENTS, RIGHT, TOE
from kinematics.errors import KinematicsError
from kinematics.mocap.cameras import levelled, planted, steadied
from kinematics.mocap.capture import LARGEST_BYTES, Capture, checked_seconds
from kinematics.mocap.joint_arrays import read_joint_array
from kinematics.mocap.notes import Notes
from kinematics.mocap.numpy_files import read_numpy
from kinematics.mocap.rigs import read_rig
from kinematics.mocap.up_axis import AXES, likely_up_axes, turned_up
from kinematics.motion import knot_times_s

READERS = {".bvh": read_rig, ".npy": read_numpy, ".npz": read_numpy}
PICKLES = (".pkl", ".pickle", ".pt", ".pth")
OTHER_FORMATS = (*PICKLES, ".c3d", ".amc", ".asf", ".fbx", ".glb", ".gltf", ".trc", ".csv", ".skeleton")
# Noise above these would smear over Doppler.
_CUT_OFF_HZ, _FILMED_CUT_OFF_HZ = 12.0, 4.0
_LEAP, _SPRINT_PER_S = 0.15, 15.0  # in leg lengths
_CLEAR_HANDEDNESS = 0.004  # leg lengths by which the knees and toes stand forward


@dataclass(frozen=True, eq=False)
class Clip:
    """`knots` (k, joint, 3), z up: the pelvis in leg lengths, then the direction of each bone."""

    name: str
    seconds: float
    knots: np.ndarray = field(repr=False)
    read_as: str = ""  # the format, and all that was settled from the data


def load_clip(
    path: str | os.PathLike[str] | np.ndarray,
    joint_map: Mapping[str, object] | None = None,
    *,
    layout: str | None = None,
    frame_rate_hz: float | None = None,
    up: str | None = None,
) -> Clip:
    """Read a BVH, `.npy` or `.npz` file, or joint positions (frame, joint, 3), in any unit.

    The other arguments are needed only where the data leaves something open, and the error then says so.
    `layout` names the order of an array's joints, `frame_rate_hz` replaces the file's own, and `up` is an
    axis such as `"z"` or `"-y"`. `joint_map` gives the file's names or indices for our joints, as in
    `{"left_hip": "L_Femur"}`. It may hold the keywords too, and defaults to what `<clip>.joints.toml` or
    `joints.toml` says.
    """
    file = None if isinstance(path, np.ndarray) else _checked_file(Path(path))
    notes = Notes.of(file, joint_map, {"layout": layout, "frame_rate_hz": frame_rate_hz, "up": up})
    if file is None:
        notes.refuse("it is no .npz file", "array")
        capture = read_joint_array(np.asarray(path), notes)
    else:
        capture = READERS.get(file.suffix.lower(), read_rig)(file, notes)
    joints, read_as = _upright(capture, notes)
    seconds = checked_seconds(notes, len(joints), capture.frame_s)

    knots = joints.copy()
    knots[:, 1:] -= joints[:, PARENTS[1:]]
    knots[:, 1:] /= np.linalg.norm(knots[:, 1:], axis=-1, keepdims=True)
    knots = _resample(knots, capture.frame_s, seconds, _FILMED_CUT_OFF_HZ if capture.filmed else _CUT_OFF_HZ)
    if capture.filmed:
        knots[:, 1:] = steadied(knots[:, 1:])
    return Clip(file.stem if file else "motion", seconds, knots, ", ".join(read_as))


def _checked_file(path: Path) -> Path:
    if (suffix := path.suffix.lower()) in OTHER_FORMATS:
        reason = "a pickle can run code, so none is loaded" if suffix in PICKLES else f"{suffix} is not read"
        raise KinematicsError(
            f"{path}: {reason}; export a .bvh file, or write the joints (frame, joint, 3) with numpy.save"
        )
    try:
        with path.open("rb"):
            size = path.stat().st_size
    except OSError as error:
        raise KinematicsError(f"{path}: {error.strerror}; give a .bvh, .npy or .npz file") from error
    if size > LARGEST_BYTES:
        raise KinematicsError(f"{path}: over {LARGEST_BYTES // 10**6} MB; split it into shorter clips")
    return path


def _upright(capture: Capture, notes: Notes) -> tuple[np.ndarray, list[str]]:
    """The joints in leg lengths and right-handed axes with z up, and a few words on each step."""
    joints = capture.joints
    lengths = np.linalg.norm(joints - joints[:, PARENTS], axis=-1)
    leg = np.median(lengths[:, KNEE] + lengths[:, ANKLE])
    short = [joint for joint in range(1, len(JOINTS)) if not lengths[:, joint].min() > 1e-3 * leg > 0]
    if needed := [JOINTS[joint] for joint in short if joint not in (TOE, TOE + RIGHT)]:
        raise notes.error(
            f"the bone that ends at {needed[0]} has no length; name the right joint in its .joints.toml"
        )
    mirrored = capture.may_be_mirrored and _is_mirrored(joints / leg, notes)
    for toe in short:
        joints[:, toe] = _toe_square_to_the_shank(joints, toe, mirrored)
    joints = _without_leaps(joints / leg, capture, notes)

    up = _up_axis(joints, None if capture.rest is None else capture.rest / leg, capture.usual_up, notes)
    joints = turned_up(joints, up) * [-1 if mirrored else 1, 1, 1]
    read_as = [capture.format, f"{1 / capture.frame_s:.4g} frames a second", f"{up} up"]
    if mirrored:
        read_as.append("left-handed axes")
    if capture.filmed:
        joints, tilt_rad = levelled(joints, capture.pinned)
        read_as += [f"a camera tilted by {math.degrees(tilt_rad):.0f}°"] if tilt_rad else []
    if capture.pinned:
        joints = planted(joints)
        read_as.append("travel taken from the feet")
    return joints, read_as


def _forward(joints: np.ndarray, upward: np.ndarray) -> np.ndarray:
    """(frame, 3): as long as `upward`, square to it and to the hips, and forward in right-handed axes."""
    leftward = joints[:, HIP] - joints[:, HIP + RIGHT]
    return np.cross(leftward / np.linalg.norm(leftward, axis=-1, keepdims=True), upward)


def _is_mirrored(joints: np.ndarray, notes: Notes) -> bool:
    """Knees and toes point forward. If they seem to point back, the axes are left-handed."""
    if notes.mirrored is not None:
        return notes.mirrored
    ahead = 0.0
    for hip, knee, ankle, toe in (
        joints[:, first : first + 4].swapaxes(0, 1) for first in (HIP, HIP + RIGHT)
    ):
        ahead += (_forward(joints, hip - ankle) * (knee - ankle + toe - ankle)).sum(axis=-1).mean() / 2
    if abs(ahead) < _CLEAR_HANDEDNESS:
        raise notes.ask("its legs do not show whether its axes are left-handed", "mirrored", False, True)
    return bool(ahead < 0)


def _toe_square_to_the_shank(joints: np.ndarray, toe: int, mirrored: bool) -> np.ndarray:
    """(frame, 3): where the toe is if the ankle is held as in standing."""
    ankle = joints[:, PARENTS[toe]]
    shank = joints[:, PARENTS[PARENTS[toe]]] - ankle
    return ankle + (-0.35 if mirrored else 0.35) * _forward(joints, shank) - 0.12 * shank


def _without_leaps(joints: np.ndarray, capture: Capture, notes: Notes) -> np.ndarray:
    """Without any T-pose added at either end. A leap elsewhere would show as Doppler, and is refused."""
    first = _added_pose_frames(joints)
    joints = joints[first : len(joints) - _added_pose_frames(joints[first:][::-1])]
    checked_seconds(notes, len(joints), capture.frame_s)
    steps = np.median(np.linalg.norm(np.diff(joints, axis=0), axis=-1), axis=1)
    if steps.max() > _LEAP + _SPRINT_PER_S * capture.frame_s:
        raise notes.error(
            f"the whole body leaps {steps.max():.1f} leg lengths after frame "
            f"{first + steps.argmax() + 1}. Cut the clip there, or if it does so throughout, "
            "export the root's positions in the unit of the bones"
        )
    return joints


def _added_pose_frames(joints: np.ndarray) -> int:
    """An added T-pose, however long it is held, ends in a leap far beyond what follows."""
    held = max(0, int((joints != joints[0]).any(axis=(1, 2)).argmax()) - 1)
    steps = np.linalg.norm(np.diff(joints[held : held + 16], axis=0), axis=-1).max(axis=1)
    leaps = np.flatnonzero(steps[:3] > 0.08 + 4 * np.median(steps.tolist() or [0]))
    return held + int(leaps[-1]) + 1 if len(leaps) else 0


def _up_axis(joints: np.ndarray, rest: np.ndarray | None, usual: str | None, notes: Notes) -> str:
    if notes.up is not None and notes.up.lower() not in AXES:
        raise notes.ask(f"{notes.up!r} is no axis, so it is not known which is up", "up", *AXES)
    axes = likely_up_axes(joints, rest, usual) if notes.up is None else [notes.up.lower()]
    if len(axes) > 1:
        raise notes.ask("cannot tell which axis is up", "up", *axes)
    return axes[0]


def _resample(frames: np.ndarray, frame_s: float, seconds: float, cut_off_hz: float) -> np.ndarray:
    from scipy.interpolate import CubicSpline
    from scipy.signal import butter, sosfiltfilt

    # Mirrored through its end points, a clip keeps its speed into the margins.
    extra = math.ceil(0.5 / frame_s)
    frames = np.pad(frames, ((extra, extra), (0, 0), (0, 0)), "reflect", reflect_type="odd")
    low_pass = butter(2, min(cut_off_hz, 0.4 / frame_s), fs=1 / frame_s, output="sos")
    time_s = (np.arange(len(frames)) - extra) * frame_s
    return CubicSpline(time_s, sosfiltfilt(low_pass, frames, axis=0))(knot_times_s(seconds))
