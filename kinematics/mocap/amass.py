"""Reads the joint rotations of AMASS, and of other SMPL, SMPL-H and SMPL-X files, without a body model.

A clip keeps only the directions of its bones, so a rough skeleton is enough.
"""

from collections.abc import Mapping

import numpy as np

from kinematics.mocap.capture import Capture, checked_frame_s
from kinematics.mocap.layouts import LAYOUTS
from kinematics.mocap.notes import Notes

# Each joint's parent, and its offset in cm when nothing is turned: x to the left, y up and z forward.
# fmt: off
_PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19)
_OFFSETS_CM = (
    (0, -22, 3), (7, -9, -0.5), (-7, -9, -0.5), (0, 11, -2.5), (4, -38, 0), (-4, -38, 0), (0, 13.5, 0),
    (-2, -40, -4), (2, -40, -4), (0, 5.5, 2.5), (2.5, -5.5, 12), (-2.5, -5.5, 12), (0, 21.5, -4.5),
    (8, 12, -3.5), (-8, 12, -3.5), (0, 6.5, 5), (9, 3, -1), (-9, 3, -1), (26, -1.5, -2.5), (-26, -1.5, -2.5),
    (25, 1, 0), (-25, 1, 0),
)
# fmt: on
_ROTATION_KEYS = (("poses",), ("root_orient", "pose_body"), ("global_orient", "body_pose"))
_WIDTHS = (66, 72, 156, 165)


def holds_rotations(arrays: Mapping[str, np.ndarray]) -> bool:
    """`poses` alone may as well be positions."""
    beside = arrays.keys() & {"trans", "transl", "betas"}
    return any(arrays.keys() >= set(keys) and (beside or len(keys) > 1) for keys in _ROTATION_KEYS)


def read_amass(arrays: Mapping[str, np.ndarray], frame_s: float | None, notes: Notes) -> Capture:
    from scipy.spatial.transform import Rotation

    notes.refuse("it holds SMPL's rotations", "layout", "joints", "mirrored")
    keys = next(keys for keys in _ROTATION_KEYS if arrays.keys() >= set(keys))
    moves = arrays.get("trans", arrays.get("transl"))
    try:
        frames = len(arrays[keys[0]])
        vectors = np.hstack([arrays[key].reshape(frames, -1) for key in keys])
        if vectors.shape[1] not in _WIDTHS or (moves is not None and moves.shape != (frames, 3)):
            raise ValueError
    except ValueError, TypeError:
        raise notes.error(
            f"{' and '.join(keys)} must hold a rotation vector for each of 22, 24, 52 or 55 joints, and "
            "trans a position, in every frame. Save them so, or save joint positions"
        ) from None
    frame_s = checked_frame_s(notes, frame_s, frames)
    vectors = vectors[:, :66].astype(float).reshape(frames, -1, 3)
    place_m = np.zeros((frames, 3)) if moves is None else moves.astype(float)
    if not (np.isfinite(vectors).all() and np.isfinite(place_m).all()):
        raise notes.error("some of its values are not numbers; cut those frames out")

    placed = {-1: (place_m, Rotation.identity(frames))}
    for joint, (parent, offset_cm) in enumerate(zip(_PARENTS, _OFFSETS_CM, strict=True)):
        origin_m, rotation = placed[parent]
        placed[joint] = (
            origin_m + rotation.apply(np.array(offset_cm) / 100),
            rotation * Rotation.from_rotvec(vectors[:, joint]),
        )
    joints = LAYOUTS["smpl"].pick(np.stack([placed[joint][0] for joint in range(len(_PARENTS))], axis=1))
    pinned = not np.ptp(place_m, axis=0).any()
    if "mocap_framerate" in arrays or "mocap_frame_rate" in arrays:
        return Capture("AMASS", joints, frame_s, usual_up="z", pinned=pinned)
    return Capture("SMPL rotations", joints, frame_s, rest=np.median(joints, axis=0), pinned=pinned)
