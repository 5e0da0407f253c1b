"""Movement from key pose to key pose, as people move when they follow no beat."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kinematics.curves import ease
from kinematics.pose import OUTWARD, Pose

_CLEARANCE_M = 0.05  # of a stepping foot
_LIFT_S = 0.2


class Track:
    """Some handles, each move of which has a bell-shaped speed. Moves that overlap add up."""

    def __init__(self, first: ArrayLike) -> None:
        self._first = self.last = np.array(first, dtype=float)
        self._moves: list[tuple[np.ndarray, float, float]] = []

    def to(self, key: ArrayLike, start_s: float, lasts_s: float) -> None:
        key = np.array(key, dtype=float)
        self._moves.append((key - self.last, start_s, lasts_s))
        self.last = key

    def at(self, time_s: np.ndarray) -> np.ndarray:
        """The handles' values, with time as a last axis."""
        done, under_way = np.zeros((2, *self._first.shape, len(time_s) + 1))
        done[..., 0] = self._first
        for change, start_s, lasts_s in self._moves:
            first, end = np.searchsorted(time_s, [start_s, start_s + lasts_s])
            under_way[..., first:end] += change[..., None] * ease((time_s[first:end] - start_s) / lasts_s)
            done[..., end] += change
        return (done.cumsum(axis=-1) + under_way)[..., :-1]


class Legs:
    """The feet and pelvis of someone on the spot. A foot moves only while it is off the floor.

    Places on the floor are complex numbers. Each method starts at `start_s`, and returns when it is done.
    """

    def __init__(self, standing: Pose) -> None:
        self.place, self.heading = 0j, 0.0  # of the stance to which every move returns
        self._half_width_m, self._toe_out = standing.ankle_m[0, 1, 0], standing.foot_yaw[0, 0]
        self._pelvis = Track(np.zeros(4))  # x, y, z and heading
        self._feet = [Track((0, sign * self._half_width_m, 0)) for sign in OUTWARD[:, 0]]  # x, y and yaw
        self._lifts, self._heels = ([Track(0.0), Track(0.0)] for _ in range(2))
        self._swings = [Track(np.zeros(3)) for _ in range(2)]  # the angle along x and along y, and the fold

    def _in_room(self, offset_m: complex) -> complex:
        return self.place + offset_m * np.exp(1j * self.heading)

    def shift(self, offset_m: complex, drop_m: float, start_s: float, lasts_s: float) -> float:
        """Carry the pelvis to `offset_m`, ahead and to the left of the stance."""
        place = self._in_room(offset_m)
        self._pelvis.to((place.real, place.imag, -drop_m, self.heading), start_s, lasts_s)
        return start_s + lasts_s

    def step(self, side: int, offset_m: complex, start_s: float, lasts_s: float) -> float:
        """Put a foot `offset_m` from its place in the stance."""
        place = self._in_room(offset_m + 1j * OUTWARD[side, 0] * self._half_width_m)
        self._lifts[side].to(_CLEARANCE_M, start_s, 0.5 * lasts_s)
        self._feet[side].to((place.real, place.imag, self.heading), start_s + 0.15 * lasts_s, 0.7 * lasts_s)
        self._lifts[side].to(0.0, start_s + 0.5 * lasts_s, 0.5 * lasts_s)
        return start_s + lasts_s

    def move_stance(self, place: complex, heading: float, start_s: float, step_s: float) -> float:
        """Step to another place and heading, the nearer foot first."""
        first = int(((place - self.place) * np.exp(-1j * self.heading)).imag < 0)
        self.place, self.heading = place, heading
        self.shift(0, 0.0, start_s, 2 * step_s)
        return self.step(1 - first, 0, self.step(first, 0, start_s, step_s), step_s)

    def raise_heel(self, side: int, angle: float, start_s: float, lasts_s: float) -> None:
        self._heels[side].to(angle, start_s, lasts_s)

    def swing(self, side: int, angle: complex, fold: float, start_s: float, lasts_s: float) -> float:
        """Raise a leg by `angle`, forward and to the left, and shorten it by the share `fold`.

        With both 0 the foot is put down again.
        """
        angle *= np.exp(1j * self.heading)
        self._swings[side].to((angle.real, angle.imag, fold), start_s + _LIFT_S / 2, lasts_s)
        if angle or fold:
            self._lifts[side].to(_CLEARANCE_M, start_s, _LIFT_S)
        else:
            self._lifts[side].to(0.0, start_s + lasts_s, _LIFT_S)
        return start_s + lasts_s + _LIFT_S

    def carry(self, pose: Pose, time_s: np.ndarray) -> None:
        """Add all that was planned to the standing pose."""
        *pelvis_m, heading = self._pelvis.at(time_s)
        sway = (pose.pelvis_m[0] + 1j * pose.pelvis_m[1]) * np.exp(1j * heading)
        pose.pelvis_m[:] = pelvis_m + np.array([sway.real, sway.imag, pose.pelvis_m[2]])
        pose.heading += heading
        feet = np.array([foot.at(time_s) for foot in self._feet])
        pose.ankle_m[:, :2], pose.foot_yaw[:] = feet[:, :2], feet[:, 2] + OUTWARD * self._toe_out
        heels = np.array([heel.at(time_s) for heel in self._heels])
        pose.lift_heels(heels)
        pose.pelvis_m[2] += pose.toe_pivot_m(-heels[0] * heels[1] / (heels.mean(axis=0) + 1e-6))[1]
        for side in range(2):
            self._swing_about_hip(pose, side, *self._swings[side].at(time_s))
            pose.ankle_m[side, 2] += self._lifts[side].at(time_s)

    @staticmethod
    def _swing_about_hip(pose: Pose, side: int, x: np.ndarray, y: np.ndarray, fold: np.ndarray) -> None:
        from scipy.spatial.transform import Rotation

        left = np.array([-np.sin(pose.heading), np.cos(pose.heading), np.zeros_like(x)])
        hip_m = pose.pelvis_m + OUTWARD[side] * pose.subject.hip_offset_m * left
        turn = Rotation.from_rotvec(np.column_stack([y, -x, np.zeros_like(x)]))
        pose.ankle_m[side] = hip_m + (1 - fold) * turn.apply((pose.ankle_m[side] - hip_m).T).T
        pose.foot_pitch[side] += 0.6 * (x * left[1] - y * left[0]) - math.radians(70) * fold
