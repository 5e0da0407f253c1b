"""Reads an array of joint positions, whatever the order of its axes."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from kinematics.body.skeleton import PELVIS
from kinematics.mocap.capture import MAPPED_JOINTS, Capture, checked_frame_s
from kinematics.mocap.features import JOINTS_BY_WIDTH, feature_joints
from kinematics.mocap.layouts import LAYOUTS, Layout, is_a_body, usual_layouts
from kinematics.mocap.notes import Notes

_LONGEST_GAP_S = 0.5
_SAMPLE_FRAMES = 100
_PINNED = 1e-4  # of the body's size
_MOST_JOINTS = 200


def read_joint_array(
    array: np.ndarray, notes: Notes, frame_s: float | None = None, time_s: np.ndarray | None = None
) -> Capture:
    """`frame_s` and `time_s` are what the file says of its frames, if anything."""
    if array.dtype.kind not in "fiu":
        raise notes.error(f"it holds {array.dtype.name}, not the numbers of joint positions")
    with np.errstate(all="ignore"):
        positions, layout = _positions(np.squeeze(array), notes)
        joints = layout.pick(positions)
    if time_s is not None and notes.frame_rate_hz is None:
        if len(time_s) != len(joints) or not (np.diff(time_s := time_s.astype(float)) >= 0).all():
            raise notes.ask("its times are not one for each frame, in order", "frame_rate_hz", 30)
        frame_s = checked_frame_s(
            notes, np.ptp(time_s) / (len(time_s) - 1), len(joints), "by its times, a frame"
        )
    else:
        frame_s = layout.rate_hz and 1 / layout.rate_hz if frame_s is None else frame_s
        frame_s = checked_frame_s(notes, frame_s, len(joints))
        time_s = frame_s * np.arange(len(joints))
    seen = _seen(joints)
    joints = _at_even_times(joints[seen], time_s[seen], frame_s, notes)

    size = np.ptp(joints[0], axis=0).max()
    if np.ptp(joints, axis=1).max(axis=0).min() < 0.01 * size:
        raise notes.error(
            "its joints all lie in one plane, as in a picture; give positions in three dimensions"
        )
    pinned = any(
        np.ptp(root, axis=0).max() < _PINNED * size for root in (positions[seen, 0], joints[:, PELVIS])
    )
    rest = None if layout.up else np.median(joints, axis=0)
    return Capture(layout.title, joints, frame_s, rest, layout.up, True, pinned, layout.filmed)


def _positions(array: np.ndarray, notes: Notes) -> tuple[np.ndarray, Layout]:
    """The array as (frame, joint, 3), and its layout: the first reading in which it shows a body."""
    named = _named_layout(notes)
    tried: dict[int, None] = {}
    for positions in _readings(array):
        size = positions.shape[1]
        layouts = {name: LAYOUTS[name] for name in usual_layouts(size)}
        if named:
            layouts = {"": named} if size in named.sizes else {}
        if not layouts:
            continue
        tried[size] = None
        sample = positions[:: len(positions) // _SAMPLE_FRAMES + 1]
        picked = {name: layout.pick(sample) for name, layout in layouts.items()}
        fitting = [
            name
            for name, joints in picked.items()
            if _seen(joints).any() and is_a_body(joints[_seen(joints)])
        ]
        if fitting and len(layouts) > 1:
            likely = f", of which its bones fit {' and '.join(fitting)}"
            raise notes.ask(f"{size} joints may be in several orders{likely}", "layout", *layouts)
        if fitting:
            return positions, layouts[fitting[0]]
    if array.ndim == 2 and set(array.shape) & JOINTS_BY_WIDTH.keys() and tried:
        raise notes.error(
            "its features do not make a body. If they are normalised, multiply by Std and add Mean"
        )
    if tried:
        names = [named.title] if named else [LAYOUTS[name].title for name in usual_layouts(next(iter(tried)))]
        raise notes.error(
            f"read as the joints of {' or '.join(names)}, its bones are not a person's. Check that it holds "
            "positions and not rotations. For another order, name the layout or give each joint's index "
            "in joints.toml, as in left_hip = 4"
        )
    if array.ndim > 3 or (array.ndim == 3 and set(array.shape) & JOINTS_BY_WIDTH.keys()):
        raise notes.error(f"its shape is {array.shape}; save each motion or person in a file of its own")
    sizes = sorted({size for layout in ([named] if named else LAYOUTS.values()) for size in layout.sizes})
    wanted = f"over {sizes[0] - 1}" if notes.joints else " or ".join(map(str, sizes))
    raise notes.error(
        f"its shape is {array.shape}; give positions as (frame, joint, 3), with {wanted} joints. For another "
        "skeleton, give each joint's index in joints.toml, as in left_hip = 4"
    )


def _readings(array: np.ndarray) -> Iterator[np.ndarray]:
    """Each way to take the array as (frame, joint, 3), the commonest first."""
    if array.ndim == 3 and array.size:
        yield from (array.transpose(axes) for axes in permutations(range(3)) if array.shape[axes[2]] == 3)
    elif array.ndim == 2 and array.size:
        for table in (array, array.T):
            if table.shape[1] in JOINTS_BY_WIDTH:
                yield feature_joints(table)
            elif table.shape[1] % 3 == 0:
                yield table.reshape(len(table), -1, 3)
                yield table.reshape(len(table), 3, -1).swapaxes(1, 2)  # every x, then every y


def _named_layout(notes: Notes) -> Layout | None:
    if notes.joints:
        notes.refuse("its joints are given by their indices", "layout")
        given = [
            notes.joints.get(name, notes.joints.get(name.replace("toe", "ankle"))) for name in MAPPED_JOINTS
        ]
        indices = [index for index in given if type(index) is int and 0 <= index < _MOST_JOINTS]
        if len(indices) < len(given) or notes.joints.keys() - set(MAPPED_JOINTS):
            raise notes.error(
                f"it has notes on {', '.join(map(str, notes.joints))}. Notes give a layout, "
                "frame_rate_hz, up, mirrored or array, or an index from 0 for each of "
                f"{', '.join(MAPPED_JOINTS)}, toes aside"
            )
        head, *limbs = indices
        sizes = tuple(range(max(head, *limbs) + 1, _MOST_JOINTS + 1))
        return Layout("your own layout", sizes, (head,), tuple(limbs[:7]), tuple(limbs[7:]))
    if notes.layout is not None and notes.layout.lower() not in LAYOUTS:
        raise notes.error(f"unknown layout {notes.layout!r}; use {', '.join(LAYOUTS)}")
    return None if notes.layout is None else LAYOUTS[notes.layout.lower()]


def _seen(joints: np.ndarray) -> np.ndarray:
    """The frames with a body. Trackers fill the others with NaN or 0, and batches are padded likewise."""
    return np.isfinite(joints).all(axis=(1, 2)) & (joints != joints[:, :1]).any(axis=(1, 2))


def _at_even_times(joints: np.ndarray, time_s: np.ndarray, frame_s: float, notes: Notes) -> np.ndarray:
    from scipy.interpolate import make_interp_spline

    time_s, kept = np.unique(time_s - time_s[0], return_index=True)
    gaps_s = np.diff(time_s, append=time_s[-1])
    if gaps_s.max() > _LONGEST_GAP_S + frame_s or len(kept) < 2:
        raise notes.error(
            f"the body is missing for over {_LONGEST_GAP_S} s, {time_s[gaps_s.argmax()]:.1f} s after "
            "it is first seen; cut the clip there"
        )
    return make_interp_spline(time_s, joints[kept], k=1)(frame_s * np.arange(round(time_s[-1] / frame_s) + 1))
