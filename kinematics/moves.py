"""Movements that happen once, written as a few key poses and the time from each to the next.

A key gives only what changes, in degrees and in a frame that the move may shift as it goes. Every move is
a little different: its angles and the timing of its arms are loosened at random.
"""

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from kinematics.body.subject import Subject
from kinematics.curves import RATE_HZ
from kinematics.pose import Pose, tipped_axes
from kinematics.seats import Seat

_TOE_OUT_RAD = math.radians(9)
_LOOSE_ARM_DEG = (7.0, 4.0, 8.0, 9.0)
_IMPACT_SLOPE = 1.45  # the speed on hitting something, over the mean speed since the last key
_MOMENTUM_S = 0.07  # in which a part loses the speed that no key takes up


class Foot(NamedTuple):
    """An ankle at a place in the frame, `lift_m` above where it is when standing."""

    x_m: float
    y_m: float
    lift_m: float = 0.0
    pitch: float = 0.0  # toes up
    knee_out: float = 0.0


class Leg(NamedTuple):
    """A leg by its angles from hanging straight. `rests_m` puts the ankle on a surface of that height."""

    hip: float
    knee: float
    out: float = 0.0
    knee_out: float = 0.0
    rests_m: float | None = None


class Arm(NamedTuple):
    """As in `Pose`."""

    forward: float
    outward: float = 8.0
    twist: float = 10.0
    elbow: float = 15.0


@dataclass(frozen=True)
class Key:
    """Targets for the channels of a `Pose`. Pairs are left and right, and None leaves a part as it is."""

    pelvis_m: tuple[float, float, float] | None = None
    turn: float | None = None  # the heading, from the frame's x; it is reached the short way round
    tip: complex | None = None  # towards the frame's x; an imaginary part is towards its y
    lean: float | None = None
    side_lean: float | None = None
    twist: float | None = None
    nod: float | None = None
    legs: tuple[Foot | Leg | None, Foot | Leg | None] = (None, None)
    arms: tuple[Arm | None, Arm | None] = (None, None)


@dataclass(frozen=True, eq=False)
class State:
    """A body at one instant: `pose` has one sample, and `rates` (channel,) is its change per second."""

    pose: Pose
    rates: np.ndarray
    posture: str  # stand, walk, sit or lie
    seat: Seat | None = None  # or the floor
    fallen: bool = False

    @property
    def support(self) -> str:
        return self.seat.piece.kind if self.seat else "floor"

    @property
    def place(self) -> complex:
        """Of the pelvis, as x + iy."""
        return complex(*self.pose.pelvis_m[:2, 0])

    @property
    def heading_rad(self) -> float:
        return float(self.pose.heading[0])

    @property
    def velocity_mps(self) -> complex:
        return complex(*self.rates[:2])


class Move:
    """Key poses that go on from a state. The frame starts under the pelvis, with x along the heading.

    Every duration is multiplied by `slowness`. `posture`, `seat` and `fallen` say how the move ends.
    """

    def __init__(self, state: State, rng: np.random.Generator, label: str, slowness: float = 1.0) -> None:
        self.state, self.rng, self.slowness = state, rng, slowness
        self.subject: Subject = state.pose.subject
        self.posture, self.seat, self.fallen = state.posture, state.seat, state.fallen
        self.seconds = 0.0
        self.labels = [(0.0, label)]
        self._latest, self._next = Pose(self.subject, 1), Pose(self.subject, 1)
        self._latest.channels[:] = state.pose.channels
        self._values: list[np.ndarray] = []
        self._spans_s: list[tuple[float, float, bool]] = []
        self.set_frame(state.place, state.heading_rad)
        stopped = Pose(self.subject, 1)
        stopped.channels[:] = np.nan
        stopped.step_rate_hz[:] = stopped.pelvis_yaw[:] = stopped.pelvis_roll[:] = 0.0
        self._add(stopped.channels, 0.0, 0.4, False)

    # The frame

    def set_frame(self, origin: complex, heading_rad: float, mirrored: bool = False) -> None:
        """A mirrored frame has its y to the right, and swaps the left limbs with the right."""
        self._origin, self._heading_rad, self._sign = origin, heading_rad, -1 if mirrored else 1

    def reframe(self, turn: float = 0.0, mirror: bool = False) -> None:
        """Bring the frame under the latest pelvis, with x where `turn` degrees was."""
        self.shift_frame(self.pelvis, turn)
        self._sign *= -1 if mirror else 1

    def shift_frame(self, place: complex, turn: float = 0.0) -> None:
        """Bring the frame to a place in it, with x where `turn` degrees was."""
        self._origin += self._in_room(place.real, place.imag)
        self._heading_rad += self._sign * math.radians(turn)

    def frame_lying(self) -> None:
        """Point x to the head, mirrored if need be so that `turn` runs from 0, face down, to 180, face up."""
        self.set_frame(0j, cmath.phase(complex(*self._latest.tip[:, 0])))
        self.reframe(mirror=self.turn < 0)

    def in_frame(self, place: complex) -> complex:
        seen = (place - self._origin) * cmath.exp(-1j * self._heading_rad)
        return complex(seen.real, self._sign * seen.imag)

    def _in_room(self, x: float, y: float) -> complex:
        return complex(x, self._sign * y) * cmath.exp(1j * self._heading_rad)

    def _limb(self, side: int) -> int:
        return side if self._sign > 0 else 1 - side

    # Where the keys so far have left the body, in the frame

    @property
    def pelvis(self) -> complex:
        return self.in_frame(complex(*self._latest.pelvis_m[:2, 0]))

    @property
    def height_m(self) -> float:
        return float(self._latest.pelvis_m[2, 0])

    @property
    def turn(self) -> float:
        return self._sign * math.degrees(
            math.remainder(self._latest.heading[0] - self._heading_rad, math.tau)
        )

    @property
    def lean(self) -> float:
        return math.degrees(self._latest.lean[0])

    def foot(self, side: int) -> complex:
        return self.in_frame(complex(*self._latest.ankle_m[self._limb(side), :2, 0]))

    def foot_mps(self, side: int) -> float:
        """How fast a foot was going when the move began."""
        rates = Pose(self.subject, 1)
        rates.channels[:, 0] = self.state.rates
        return math.hypot(*rates.ankle_m[self._limb(side), :2, 0])

    # Writing it

    def to(self, lasts_s: float, key: Key, *, hit: bool = False) -> None:
        """Go on to a key. With `hit`, the trunk gathers speed until it gets there, and is stopped."""
        self.meanwhile(0.0, lasts_s, replace(key, arms=(None, None)), hit=hit)
        for arms in ((key.arms[0], None), (None, key.arms[1])):
            if any(arms):
                self.meanwhile(0.0, lasts_s * self.rng.uniform(0.8, 1.15), Key(arms=arms))
        self.wait(lasts_s)

    def wait(self, lasts_s: float) -> None:
        self.seconds += lasts_s * self.slowness

    def meanwhile(self, start_s: float, end_s: float, key: Key, *, hit: bool = False) -> None:
        """Move some parts between two times, which count from the end of the move so far."""
        start_s, end_s = (max(self.seconds + self.slowness * time_s, 0.0) for time_s in (start_s, end_s))
        self._add(self._channels(key), start_s, max(end_s, start_s + 0.02), hit)

    def step(self, side: int, place: complex, start_s: float, end_s: float, lift_m: float = 0.06) -> None:
        """Lift a foot and put it down at a place in the frame; times are as in `meanwhile`."""
        halfway, middle_s = (self.foot(side) + place) / 2, (start_s + end_s) / 2
        lifted = Foot(halfway.real, halfway.imag, lift_m, -15.0)
        self.meanwhile(start_s, middle_s, Key(legs=one_side(side, lifted)))
        self.meanwhile(middle_s, end_s, Key(legs=one_side(side, Foot(place.real, place.imag))))

    def label(self, name: str) -> None:
        """What the rest of the move is called."""
        self.labels.append((self.seconds, name))

    def ending(self, posture: str, seat: Seat | None = None) -> Move:
        self.posture, self.seat = posture, seat
        self.fallen &= posture != "stand"
        return self

    def _add(self, channels: np.ndarray, start_s: float, end_s: float, hit: bool) -> None:
        self._values.append(channels[:, 0].copy())
        self._spans_s.append((start_s, end_s, hit))
        np.copyto(self._latest.channels, channels, where=~np.isnan(channels))

    def _channels(self, key: Key) -> np.ndarray:
        """A key in the room frame, with NaN for what it leaves alone."""
        pose, latest, sign, rng = self._next, self._latest, self._sign, self.rng
        pose.channels[:] = np.nan
        if key.pelvis_m is not None:
            place = self._origin + self._in_room(*key.pelvis_m[:2])
            pose.pelvis_m[:, 0] = latest.pelvis_m[:, 0] = place.real, place.imag, key.pelvis_m[2]
        if key.turn is not None:
            change = self._heading_rad + sign * math.radians(key.turn) - latest.heading[0]
            pose.heading[:] = latest.heading[:] = latest.heading[0] + math.remainder(change, math.tau)
        if key.tip is not None:
            tip = self._in_room(key.tip.real, key.tip.imag) * math.pi / 180
            pose.tip[:, 0] = latest.tip[:, 0] = tip.real, tip.imag
        for channel, degrees, handed, loose in (
            (pose.lean, key.lean, 1, 0.0),
            (pose.side_lean, key.side_lean, sign, 0.0),
            (pose.chest_yaw, key.twist, sign, 3.0),
            (pose.nod, key.nod, 1, 4.0),
        ):
            if degrees is not None:
                channel[0] = math.radians(handed * degrees + loose * rng.standard_normal())
        for side, (leg, arm) in enumerate(zip(key.legs, key.arms, strict=True)):
            limb = self._limb(side)
            if leg is not None:
                self._place_leg(limb, leg)
            if arm is not None:
                forward, outward, twist, elbow = np.radians(rng.normal(arm, _LOOSE_ARM_DEG))
                pose.arm_forward[limb], pose.arm_outward[limb] = forward, outward
                pose.arm_twist[limb], pose.elbow[limb] = twist, min(abs(elbow), 2.5)
        return pose.channels

    def _place_leg(self, limb: int, leg: Foot | Leg) -> None:
        pose, latest, subject, outward = self._next, self._latest, self.subject, 1 - 2 * limb
        heading = latest.heading[0]
        pose.foot_yaw[limb] = heading + outward * _TOE_OUT_RAD
        pose.knee_outward[limb] = math.radians(leg.knee_out)
        if isinstance(leg, Foot):
            place = self._origin + self._in_room(leg.x_m, leg.y_m)
            pose.ankle_m[limb, :, 0] = place.real, place.imag, subject.ankle_height_m + leg.lift_m
            pose.foot_pitch[limb] = math.radians(leg.pitch)
            return
        # The ankle from the hip, as down + i forward.
        reach = cmath.rect(subject.thigh_m, math.radians(leg.hip))
        reach += cmath.rect(subject.shank_m, math.radians(leg.hip - leg.knee))
        out = math.radians(leg.out)
        flat = complex(reach.imag, outward * (subject.hip_offset_m + reach.real * math.sin(out)))
        flat *= cmath.exp(1j * heading)
        offset_m = np.array([flat.real, flat.imag, -reach.real * math.cos(out)])
        pose.ankle_m[limb, :, 0] = latest.pelvis_m[:, 0] + offset_m @ np.array(tipped_axes(*latest.tip[:, 0]))
        pose.foot_pitch[limb] = math.radians(leg.hip - leg.knee - 30)
        if leg.rests_m is not None:
            pose.ankle_m[limb, 2] = leg.rests_m + subject.ankle_height_m

    # Reading it

    @cached_property
    def pose(self) -> Pose:
        """The whole move on the planning grid, from one sample after its state. Add no keys after this."""
        pose = Pose(self.subject, max(round(self.seconds * RATE_HZ), 2))
        start = self.state.pose.channels[:, 0].copy(), self.state.rates
        _through_keys(*start, np.array(self._values), np.array(self._spans_s, dtype=float), pose.channels)
        return pose


def one_side[Part](side: int, part: Part) -> tuple[Part | None, Part | None]:
    """A pair that moves the left limb (0) or the right (1) alone."""
    return (None, part) if side else (part, None)


@njit(cache=True)
def _through_keys(
    start: np.ndarray, rates: np.ndarray, values: np.ndarray, spans_s: np.ndarray, channels: np.ndarray
) -> None:
    """Fill `channels` (channel, t) with curves that pass through the keys and never overshoot them.

    Key k gives `values[k]`, and `spans_s[k]` is when to set out for it, when to arrive, and whether to hit.
    """
    knots = np.empty((2 * len(values) + 2, 5))  # time, value, hit, slope on arriving, slope on leaving
    for channel in range(len(start)):
        knots[0, 0], knots[0, 1], knots[0, 2], last = 0.0, start[channel], 0.0, 0
        for key in range(len(values)):
            if np.isnan(values[key, channel]):
                continue
            start_s, end_s, hit = spans_s[key]
            while last and knots[last, 0] > (start_s + end_s) / 2:  # a later key has the last word
                last -= 1
            if knots[last, 0] < start_s - 0.1:
                last += 1
                knots[last, 0], knots[last, 1], knots[last, 2] = start_s, knots[last - 1, 1], 0.0
            last += 1
            knots[last, 0], knots[last, 1], knots[last, 2] = end_s, values[key, channel], hit
        _set_slopes(knots[: last + 1], rates[channel])
        k = 0
        for t in range(channels.shape[1]):
            time_s = (t + 1) / RATE_HZ
            while k < last and time_s >= knots[k + 1, 0]:
                k += 1
            channels[channel, t] = knots[k, 1]
            if k < last:
                lasts_s = knots[k + 1, 0] - knots[k, 0]
                u = (time_s - knots[k, 0]) / lasts_s
                channels[channel, t] += (knots[k + 1, 1] - knots[k, 1]) * u * u * (3 - 2 * u)
                channels[channel, t] += lasts_s * u * (1 - u) * ((1 - u) * knots[k, 4] - u * knots[k + 1, 3])
            if time_s < 12 * _MOMENTUM_S:
                channels[channel, t] += (
                    (rates[channel] - knots[0, 4]) * time_s * math.exp(-time_s / _MOMENTUM_S)
                )


@njit(cache=True)
def _set_slopes(knots: np.ndarray, first_rate: float) -> None:
    before = 0.0
    for k in range(len(knots)):
        after = 0.0
        if k + 1 < len(knots):
            after = (knots[k + 1, 1] - knots[k, 1]) / (knots[k + 1, 0] - knots[k, 0])
        slope = 2 * before * after / (before + after) if before * after > 0 else 0.0
        if k == 0 and first_rate * after > 0:
            slope = math.copysign(min(abs(first_rate), 2.5 * abs(after)), after)
        knots[k, 3] = knots[k, 4] = slope
        # What carries on past a hit is not stopped by it, as the trunk is not when the hips land.
        if knots[k, 2] and abs(slope) < 0.6 * abs(before):
            knots[k, 3] = _IMPACT_SLOPE * before
        before = after
