"""The handles by which an activity moves a body, and the solver that turns them into joints.

Feet are placed and knees follow, so a planted foot stays put and no bone ever stretches.
"""

import math

import numpy as np
from numba import njit

from kinematics.body import skeleton
from kinematics.body.subject import Subject
from kinematics.body.vectors import Vector, add, cross, dot, scale, subtract, turn, unit
from kinematics.curves import RATE_HZ, smooth
from kinematics.errors import KinematicsError

OUTWARD = np.array([[1.0], [-1.0]])  # the sign of "left" on each side
_LEGS, _LEG_CHANNELS, _ARMS, _ARM_CHANNELS, _STEP_RATE = 10, 5, 20, 4, 28
_TIP, _KNEES, _CHANNELS = 29, 31, 33
_STANDING_EXTENSION = 0.994
# A knee snaps as it locks, so the last of the leg's reach is approached ever more slowly.
_FREE_EXTENSION, _SOFT_EXTENSION = 0.992, 0.0075
_LEAST_EXTENSION = 0.2  # the calf meets the thigh


class Pose:
    """Named views, to be changed in place, of `channels` (channel, t); angles are in radians.

    It starts as a person standing at the origin and facing +x, with +y to their left.
    Limb handles have a leading axis of left and right.
    """

    def __init__(self, subject: Subject, samples: int) -> None:
        self.subject = subject
        self.channels = channels = np.zeros((_CHANNELS, samples))
        self.pelvis_m = channels[:3]
        self.heading, self.pelvis_yaw, self.pelvis_roll = channels[3:6]  # leftward; left hip up
        self.lean, self.side_lean, self.chest_yaw, self.nod = channels[6:_LEGS]  # forward; left
        legs = channels[_LEGS:_ARMS].reshape(2, _LEG_CHANNELS, samples)
        self.ankle_m = legs[:, :3]
        self.foot_yaw, self.foot_pitch = legs[:, 3], legs[:, 4]  # in the room; toes up
        arms = channels[_ARMS:_STEP_RATE].reshape(2, _ARM_CHANNELS, samples)
        self.arm_forward, self.arm_outward = arms[:, 0], arms[:, 1]  # from hanging
        self.arm_twist, self.elbow = arms[:, 2], arms[:, 3]  # forearm inward; bent
        self.step_rate_hz = channels[_STEP_RATE]  # moves nothing: a gait's record of its cadence
        # The whole body, already turned to its heading, topples by this angle towards the room's x and y.
        # For someone who lies, it points to the head, and a change of heading rolls them over.
        self.tip = channels[_TIP:_KNEES]
        self.knee_outward = channels[_KNEES:]

        self.pelvis_m[2] = subject.ankle_height_m + _STANDING_EXTENSION * subject.leg_m
        self.ankle_m[:, 1] = OUTWARD * subject.hip_offset_m
        self.ankle_m[:, 2] = subject.ankle_height_m
        self.foot_yaw[:] = OUTWARD * math.radians(7)
        self.arm_outward[:] = math.radians(8)
        self.elbow[:] = math.radians(15)

    def __getitem__(self, span: slice) -> Pose:
        """A copy of some of its samples."""
        channels = self.channels[:, span]
        part = Pose(self.subject, channels.shape[1])
        part.channels[:] = channels
        return part

    def check(self, activity: str) -> None:
        if not np.isfinite(self.channels).all():
            raise KinematicsError(f"the activity {activity!r} gave a pose that is not finite")

    def toe_pivot_m(self, pitch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far forward and up an ankle goes when its foot pitches about the ball."""
        ahead_m, below_m = self.subject.toe_offset_m
        cos, sin = np.cos(pitch), -np.sin(pitch)
        return ahead_m * (1 - cos) + below_m * sin, ahead_m * sin + below_m * (cos - 1)

    def lift_heels(self, angle: np.ndarray) -> None:
        """Rise on the balls of both feet, which stay where they are."""
        forward_m, up_m = self.toe_pivot_m(-angle)
        self.foot_pitch -= angle
        self.ankle_m[:, 0] += forward_m * np.cos(self.foot_yaw)
        self.ankle_m[:, 1] += forward_m * np.sin(self.foot_yaw)
        self.ankle_m[:, 2] += up_m

    def sink_to_reach_feet(self, hold_s: float = 0.2) -> None:
        """Lower the pelvis, smoothly, wherever a leg would be too short."""
        from scipy.ndimage import maximum_filter1d

        yaw, offset_m = self.heading + self.pelvis_yaw, OUTWARD * self.subject.hip_offset_m
        apart_m2 = (self.pelvis_m[0] - offset_m * np.sin(yaw) - self.ankle_m[:, 0]) ** 2
        apart_m2 += (self.pelvis_m[1] + offset_m * np.cos(yaw) - self.ankle_m[:, 1]) ** 2
        reach_m2 = (_STANDING_EXTENSION * self.subject.leg_m) ** 2
        highest_m = self.ankle_m[:, 2] + np.sqrt(np.maximum(reach_m2 - apart_m2, reach_m2 / 4))
        excess_m = self.pelvis_m[2] + offset_m * self.pelvis_roll - highest_m
        held_m = maximum_filter1d(excess_m.max(axis=0).clip(0), round(hold_s * RATE_HZ))
        self.pelvis_m[2] -= smooth(held_m, hold_s / 4)

    def move_to(self, place_m: np.ndarray, heading_rad: float) -> None:
        """Carry a pose made at the origin to its place in the room."""
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        rotation = np.array([[cos, -sin], [sin, cos]])
        for point_m in (self.pelvis_m, *self.ankle_m):
            point_m[:2] = rotation @ point_m[:2] + place_m[:, None]
        self.tip[:] = rotation @ self.tip
        self.heading += heading_rad
        self.foot_yaw += heading_rad


def solve_joints(subject: Subject, channels: np.ndarray) -> np.ndarray:
    """Pose channels (t, channel) to joints (t, joint, 3)."""
    joints_m = np.empty((len(channels), len(skeleton.JOINTS), 3))
    _solve(
        channels,
        (subject.trunk_m, subject.neck_m),
        (subject.hip_offset_m, subject.thigh_m, subject.shank_m, *subject.toe_offset_m),
        (subject.shoulder_offset_m, subject.upper_arm_m, subject.forearm_m),
        joints_m,
    )
    return joints_m


_X, _Y, _Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


@njit(cache=True)
def tipped_axes(tip_x: float, tip_y: float) -> skeleton.Axes:
    """The room's axes, turned without twist until the vertical has toppled by `Pose.tip`."""
    angle = math.hypot(tip_x, tip_y)
    if angle == 0:
        return _X, _Y, _Z
    cos, sin = tip_x / angle, tip_y / angle
    up, along = turn(_Z, (cos, sin, 0.0), angle)
    across = (-sin, cos, 0.0)
    return subtract(scale(along, cos), scale(across, sin)), add(scale(along, sin), scale(across, cos)), up


@njit(cache=True)
def _put(joints_m: np.ndarray, first: int, points: tuple[Vector, ...]) -> None:
    for offset, point in enumerate(points):
        for axis in range(3):
            joints_m[first + offset, axis] = point[axis]


@njit(cache=True, error_model="numpy")
def _leg(
    hip: Vector,
    hip_line: Vector,
    axes: skeleton.Axes,
    handles: np.ndarray,
    knee_left: float,
    sizes_m: tuple[float, ...],
) -> tuple[Vector, ...]:
    _, thigh_m, shank_m, toe_ahead_m, toe_below_m = sizes_m
    to_ankle = subtract((handles[0], handles[1], handles[2]), hip)
    extension = math.sqrt(dot(to_ankle, to_ankle)) / (thigh_m + shank_m)
    if extension > _FREE_EXTENSION:
        excess = (extension - _FREE_EXTENSION) / _SOFT_EXTENSION
        extension = _FREE_EXTENSION + _SOFT_EXTENSION * math.tanh(excess)
    reach_m, down = max(extension, _LEAST_EXTENSION) * (thigh_m + shank_m), unit(to_ankle)
    along_m = (thigh_m**2 - shank_m**2 + reach_m**2) / (2 * reach_m)
    foot_forward, foot_left = turn(axes[0], axes[1], handles[3])
    # The kneecap faces between the hips and the foot.
    kneecap = unit(cross(down, add(scale(hip_line, 0.6), foot_left)))
    if knee_left:
        kneecap, _ = turn(kneecap, cross(kneecap, down), knee_left)
    bulge_m = math.sqrt(max(thigh_m**2 - along_m**2, 0.0))
    knee = add(hip, add(scale(down, along_m), scale(kneecap, bulge_m)))
    ankle = add(hip, scale(down, reach_m))
    foot_forward, foot_up = turn(foot_forward, axes[2], handles[4])
    toe = add(ankle, subtract(scale(foot_forward, toe_ahead_m), scale(foot_up, toe_below_m)))
    return hip, knee, ankle, toe


@njit(cache=True)
def _arm(
    neck: Vector, chest: skeleton.Axes, handles: np.ndarray, sizes_m: tuple[float, ...]
) -> tuple[Vector, ...]:
    forward, outward, up = chest
    shoulder = add(neck, scale(outward, sizes_m[0]))
    outward, up = turn(outward, up, handles[1])
    forward, up = turn(forward, up, handles[0])
    forward, _ = turn(forward, outward, -handles[2])
    elbow = subtract(shoulder, scale(up, sizes_m[1]))
    _, up = turn(forward, up, handles[3])
    return shoulder, elbow, subtract(elbow, scale(up, sizes_m[2]))


@njit(cache=True)
def _solve(
    channels: np.ndarray,
    spine_m: tuple[float, ...],
    leg_m: tuple[float, ...],
    arm_m: tuple[float, ...],
    joints_m: np.ndarray,
) -> None:
    for t in range(len(channels)):
        row, joints = channels[t], joints_m[t]
        pelvis = (row[0], row[1], row[2])
        heading, pelvis_yaw, pelvis_roll, lean, side_lean, chest_yaw, nod = row[3:_LEGS]
        x, y, z = axes = tipped_axes(row[_TIP], row[_TIP + 1])
        hip_line, _ = turn(turn(x, y, heading + pelvis_yaw)[1], z, pelvis_roll)
        forward, left = turn(x, y, heading)
        up, forward = turn(z, forward, lean)
        up, left = turn(up, left, side_lean)
        neck = add(pelvis, scale(up, spine_m[0]))
        head = add(neck, scale(turn(up, forward, nod)[0], spine_m[1]))
        _put(joints, skeleton.PELVIS, (pelvis, neck, head))
        forward, left = turn(forward, left, chest_yaw)
        for side in range(2):
            sign, first = 1.0 - 2 * side, side * skeleton.RIGHT
            hip = add(pelvis, scale(hip_line, sign * leg_m[0]))
            handles = row[_LEGS + side * _LEG_CHANNELS :]
            leg = _leg(hip, hip_line, axes, handles, sign * row[_KNEES + side], leg_m)
            chest = (forward, scale(left, sign), up)
            arm = _arm(neck, chest, row[_ARMS + side * _ARM_CHANNELS :], arm_m)
            _put(joints, first + skeleton.HIP, leg)
            _put(joints, first + skeleton.SHOULDER, arm)
