"""A clip performed by any subject: with their bones, on the floor, somewhere in an area."""

import math

import numpy as np

from kinematics.body.skeleton import ANKLE, HIP, JOINTS, NECK, PARENTS, PELVIS, RIGHT, SHOULDER
from kinematics.body.subject import Subject
from kinematics.contact import bones_m
from kinematics.curves import RATE_HZ, smooth
from kinematics.mocap.clip import Clip
from kinematics.motion import Motion
from kinematics.navigation.area import Area
from kinematics.script import Script

_PLACEMENTS = 200
# How far above the floor the centre of a joint stays when the flesh around it rests there.
_FLESH_M = {"head": 0.08, "knee": 0.04, "ankle": 0.03, "toe": 0.0, "elbow": 0.03, "wrist": 0.015}
_LOWEST_M = np.array([_FLESH_M.get(joint.rpartition("_")[2], 0.05) for joint in JOINTS])
_TRUNK = [PELVIS, NECK, HIP, HIP + RIGHT, SHOULDER, SHOULDER + RIGHT]
_CONTACT_S = 0.03
_GIVES_WAY = 0.6  # the sine of the angle from the vertical at which a bone bends freely


def replay(
    subject: Subject,
    clip: Clip,
    rng: np.random.Generator,
    area: Area,
    facing_spread_rad: float = math.pi,
    *,
    activity: str | None = None,
    solid_floor: bool = True,
) -> Motion:
    """A clip with the subject's bone lengths, standing on the floor somewhere in the area.

    It faces the origin, on average, to within `facing_spread_rad`. A clip that covers more
    ground than the area has is never shrunk: it is placed to overhang as little as it can.
    Its script has one episode, called `activity` or else by the clip's name.
    With `solid_floor`, no joint passes through the floor.
    """
    knots = clip.knots.copy()
    knots[:, PELVIS] *= subject.leg_m
    joints_m = _assemble(subject, knots[:: round(RATE_HZ / 20)])
    lower_ankle_m = joints_m[:, [ANKLE, ANKLE + RIGHT], 2].min(axis=1)
    knots[:, PELVIS, 2] += subject.ankle_height_m - np.quantile(lower_ankle_m, 0.1)
    if solid_floor:
        _keep_above_the_floor(subject, knots)

    flat = knots[..., 0] + 1j * knots[..., 1]
    flat /= np.exp(1j * np.angle((flat[:, HIP] - flat[:, HIP + RIGHT]).mean() / 1j))  # now faces +x
    track = flat[:, PELVIS]
    track -= complex(track.real.min() + track.real.max(), track.imag.min() + track.imag.max()) / 2
    place, turn = _choose_placement(track[:: len(track) // 200 + 1], area, facing_spread_rad, rng)
    flat *= turn
    flat[:, PELVIS] += place
    knots[..., 0], knots[..., 1] = flat.real, flat.imag
    script = Script(clip.seconds, (activity or clip.name,))
    return Motion(subject, script, knots.reshape(len(knots), -1), _assemble)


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


def _keep_above_the_floor(subject: Subject, knots: np.ndarray) -> None:
    """Other bone lengths and errors of capture put joints under the floor. Lift the trunk, and bend limbs."""
    lengths_m = bones_m(subject)[1:]
    _lift(subject, knots, _TRUNK)
    heights_m = knots[..., 2].copy()
    for joint, parent in enumerate(PARENTS[1:], 1):
        bone_m, direction = lengths_m[joint - 1], knots[:, joint]
        rise = direction[:, 2] / np.linalg.norm(direction, axis=-1)
        lack = (_LOWEST_M[joint] - heights_m[:, parent]) / bone_m - rise
        if joint not in _TRUNK and (lack > 0).any():
            # A bone that points straight down has no side to give way to, and is left to the last lift.
            level = np.maximum(np.sqrt(1 - rise.clip(-1, 1) ** 2), 1e-6)
            lifted = np.minimum(rise + _covering(lack) * np.minimum(level / _GIVES_WAY, 1) ** 2, 1.0)
            aside = np.sqrt(1 - lifted**2) / np.maximum(np.linalg.norm(direction[:, :2], axis=-1), 1e-6)
            bent = np.column_stack([direction[:, :2] * aside[:, None], lifted])
            direction += smooth((bent - direction) * (lifted > rise)[:, None], _CONTACT_S / 2, axis=0)
            rise = direction[:, 2] / np.linalg.norm(direction, axis=-1)
        heights_m[:, joint] = heights_m[:, parent] + bone_m * rise
    for _ in range(2):  # a smooth lift leaves a little of a sharp dip
        _lift(subject, knots, list(range(len(JOINTS))))


def _lift(subject: Subject, knots: np.ndarray, joints: list[int]) -> None:
    depth_m = (_LOWEST_M - _assemble(subject, knots)[..., 2])[:, joints].max(axis=1)
    knots[:, PELVIS, 2] += _covering(depth_m)


def _covering(lack: np.ndarray) -> np.ndarray:
    """A smooth curve that is about `lack` or more where that is positive, and 0 far from there."""
    from scipy.ndimage import maximum_filter1d

    return smooth(maximum_filter1d(np.maximum(lack, 0), round(3 * _CONTACT_S * RATE_HZ)), _CONTACT_S)


def _assemble(subject: Subject, knots: np.ndarray) -> np.ndarray:
    joints_m = knots.reshape(len(knots), len(JOINTS), 3).copy()
    joints_m[:, 1:] *= (bones_m(subject)[1:] / np.linalg.norm(joints_m[:, 1:], axis=-1))[..., None]
    for joint, parent in enumerate(PARENTS[1:], 1):
        joints_m[:, joint] += joints_m[:, parent]
    return joints_m
