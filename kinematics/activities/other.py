"""Free movement on the spot that is none of the other activities.

It is made of moves: random key poses of the arms and trunk, over legs that stand, lunge or swing. Reaching,
waving, clapping, kicking and working at a counter are all among them, though none is written out. The knees
never bend together as in a squat, one foot is always down, and no hand is as quick as a punch.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from kinematics.activities import stand
from kinematics.activities._arm_keys import draw_arm, set_arms, trace
from kinematics.activities._keys import Legs, Track
from kinematics.activity import Exercise, Style
from kinematics.curves import wander
from kinematics.pose import OUTWARD, Pose

_BUSY_ARMS = {
    "forward": 1.3, "overhead by the front": 1.2, "sideways": 1.8, "overhead by the side": 1.3, "level": 1,
    "hand up": 1.3, "in front": 2.5, "reaching": 2.5, "at the face": 0.8, "at the waist": 0.5,
    "anywhere": 1.5,
}  # fmt: skip
_IDLE_ARMS = {"hanging": 8, "in front": 1, "at the waist": 1}
_LEGS = {"stand": 5.5, "lunge": 2, "swing": 2, "tiptoe": 0.4}
_HAND_MPS = (0.6, 3.0)  # the range of peak speeds
_STRAY_STATURES = 0.12  # how far the pelvis is sent from the spot; a lean takes it a little further
_PEAK_TO_MEAN = 1.875  # of the speed in one move


@dataclass(frozen=True)
class _Move:
    """It is drawn for the left leg. `mirrored` gives the right's."""

    arms: np.ndarray  # (key, side, handle)
    trunk: np.ndarray  # (key, lean, side lean, twist and nod)
    legs: str
    reach: complex  # forward and to the left: a lunge in metres, or a swing in radians
    bend: float  # a lunge's drop in metres, or the share by which a swung leg folds
    rocks: bool  # a repeated lunge leaves the feet apart
    hand_mps: float
    hold_s: float
    side: int = 0

    def mirrored(self) -> _Move:
        return replace(
            self,
            arms=self.arms[:, ::-1],
            trunk=self.trunk * [1, -1, -1, 1],
            reach=self.reach.conjugate(),
            side=1 - self.side,
        )


def _choose(weights: Mapping[str, float], rng: np.random.Generator) -> str:
    shares = np.array([*weights.values()])
    return [*weights][rng.choice(len(shares), p=shares / shares.sum())]


def _draw_arms(rest: np.ndarray, keys: int, on_legs: bool, rng: np.random.Generator) -> np.ndarray:
    """Keys (key, side, handle) that scatter about a first one, or that beat between two or three."""
    size, beat = rng.uniform(0.25, 1.0), rng.choice([2, 2, 3, keys, keys])

    def one_arm() -> np.ndarray:
        region = _choose(_BUSY_ARMS, rng)
        roams = rng.random() < 0.25
        drawn = np.array([draw_arm(_choose(_BUSY_ARMS, rng) if roams else region, rng) for _ in range(beat)])
        return (drawn[0] + size * (drawn - drawn[0]))[np.arange(keys) % beat]

    arms = np.tile(rest, (keys, 1, 1))
    use = _choose({"one": 4, "both alike": 3, "each its own": 2.5, "neither": 5 if on_legs else 0.5}, rng)
    if use == "one":
        arms[:, int(rng.random() < 0.3)] = one_arm()
    elif use == "both alike":
        arms[:] = one_arm()[:, None] + rng.normal(0, 0.04, (2, 4)) * [1, 1, 1, 0]
    elif use == "each its own":
        arms[:] = np.stack([one_arm(), one_arm()], axis=1)
    return arms


def _draw_legs(style: Style, legs: str, swaying: float) -> tuple[complex, float]:
    rng, ability = style.rng, 1 - 0.5 * style.subject.frailty
    if legs == "lunge":
        bearing = math.radians(rng.choice([0, 0, 45, 90, 90, 170]) + rng.uniform(-10, 10))
        length_m = ability * rng.uniform(0.17, 0.43) * style.subject.stature_m
        return length_m * np.exp(1j * bearing), length_m * rng.uniform(0.15, 0.5 - 0.15 * math.sin(bearing))
    if legs == "swing":
        bearing, most, fold = ((0, 1.3, 0.0), (0, 0.7, 0.45), (45, 1.0, 0.1), (90, 1.0, 0.0), (90, 1.0, 0.0),
                               (175, 0.6, 0.3))[rng.integers(6)]  # fmt: skip
        angle = ability * most * rng.uniform(0.35, 1.0) * np.exp(1j * math.radians(bearing))
        return angle, ability * fold * rng.uniform(0.3, 1.0)
    return swaying * complex(*rng.uniform(-0.07, 0.07, 2)), swaying * rng.uniform(0, 0.08) * (
        rng.random() < 0.3
    )


def _draw_move(style: Style, now: np.ndarray, rest: np.ndarray, briskness: float, drill: bool) -> _Move:
    rng, legs = style.rng, _choose(_LEGS, style.rng)
    simple = legs != "stand" or rng.random() < (0.65 if drill else 0.25)
    keys = int(rng.choice([1, 1, 1, 2]) if simple else rng.integers(2, 12))
    for _ in range(30):
        arms = _draw_arms(rest, keys, legs != "stand", rng)
        travel_m, clear = trace(style.subject, np.array([now, *arms, rest, arms[0]]))
        if clear:
            break
    else:
        arms, travel_m = np.tile(rest, (keys, 1, 1)), np.zeros(1)
    # The trunk only keeps the limbs company, unless they leave all the moving to it.
    idle = legs in ("stand", "tiptoe") and travel_m[1:].sum() < 0.6
    largest = np.radians([38, 28, 60, 20]) * (1 if legs == "stand" or idle else 0.45)
    swaying = max(0.05, rng.uniform(-0.3, 1.0))
    size = rng.uniform(0.5, 1.0, 4) if idle else swaying * rng.random(4) ** 0.7
    trunk = rng.choice([-1, 1], 4) * (1 - rng.uniform(0, 1.6) * rng.random((keys, 4)) * (keys > 1))
    trunk[:, 0] = np.abs(trunk[:, 0]) * rng.choice([1, 1, 1, -0.3])
    slowest, fastest = np.log(_HAND_MPS)
    hand_mps = math.exp(np.interp(briskness + rng.normal(0, 0.15), [0, 1], [slowest, fastest]))
    hand_mps *= 1 - 0.5 * style.subject.frailty
    hold_s = max(0.0, rng.uniform(-0.8, 1.2 - briskness))
    reach, bend = _draw_legs(style, legs, swaying)
    return _Move(arms, largest * size * trunk, legs, reach, bend, rng.random() < 0.5, hand_mps, hold_s)


class _Mover:
    """Plans one move after another on a clock."""

    def __init__(self, style: Style, standing: Pose, rest: np.ndarray, start_s: float) -> None:
        self.style, self.rest, self.clock_s = style, rest, start_s
        self.arms, self.trunk, self.legs = Track(rest), Track(np.zeros(4)), Legs(standing)
        self.stray_m = _STRAY_STATURES * style.subject.stature_m

    def perform(self, move: _Move, *, first: bool, last: bool, rests: bool) -> None:
        """One repetition. Unless it `rests`, the arms and trunk stay where it leaves them."""
        rng = self.style.rng
        extent = rng.uniform(0.9, 1.0)
        arms = np.array([self.arms.last, *(self.rest + extent * (move.arms - self.rest)), self.rest])
        trunk = np.array([self.trunk.last, *(extent * move.trunk), np.zeros(4)])
        travel_m = trace(self.style.subject, arms)[0] + 0.6 * np.abs(np.diff(trunk[:, :3], axis=0)).max(
            axis=1
        )
        lasts_s = 0.15 + _PEAK_TO_MEAN * travel_m / move.hand_mps
        lasts_s = np.minimum(lasts_s, 2.5) * rng.uniform(0.92, 1.12, len(lasts_s))
        if move.legs != "stand":
            leg_s = 0.15 + 0.9 / move.hand_mps if move.legs != "lunge" else 0.7 + 0.6 / move.hand_mps
            lasts_s[[0, -1]] = np.maximum(lasts_s[[0, -1]], leg_s * rng.uniform(0.92, 1.12))

        self._legs_out(move, extent, max(lasts_s[0], 0.45), first)
        for key in range(1, len(arms) - 1):
            self._go(arms[key], trunk[key], lasts_s[key - 1])
            self.clock_s += move.hold_s * rng.random() ** 3
        self.clock_s += move.hold_s
        done_s = self._legs_back(move, max(lasts_s[-1], 0.45), last)
        if rests:
            self._go(self.rest, trunk[-1], lasts_s[-1])
        if move.legs != "stand":
            self.clock_s = max(self.clock_s, done_s)

    def take_a_step(self) -> None:
        rng = self.style.rng
        place = 0.7 * self.stray_m * math.sqrt(rng.random()) * np.exp(2j * math.pi * rng.random())
        heading = np.clip(self.legs.heading + rng.normal(0, 0.35), -0.6, 0.6)
        self.clock_s = self.legs.move_stance(place, heading, self.clock_s, rng.uniform(0.5, 0.8))

    def _go(self, arms: np.ndarray, trunk: np.ndarray, lasts_s: float) -> None:
        self.arms.to(arms, self.clock_s, lasts_s)
        self.trunk.to(trunk, self.clock_s, max(lasts_s, 0.5))
        self.clock_s += 0.95 * lasts_s

    def _legs_out(self, move: _Move, extent: float, lasts_s: float, first: bool) -> None:
        legs, side = self.legs, move.side
        if move.legs == "lunge":
            travel_m = 0.55 * move.reach
            if abs(legs.place + travel_m * np.exp(1j * legs.heading)) > 1.001 * self.stray_m:  # make room
                place = -travel_m / 2 * np.exp(1j * legs.heading)
                self.clock_s = legs.move_stance(place, legs.heading, self.clock_s, 0.6)
            if first or not move.rocks:
                legs.step(side, move.reach, self.clock_s, min(0.85 * lasts_s, 1.0))
            legs.shift(extent * travel_m, extent * move.bend, self.clock_s, lasts_s)
            behind = side if move.reach.real < 0 else 1 - side
            legs.raise_heel(behind, 1.2 * abs(move.reach.real), self.clock_s + 0.6 * lasts_s, 0.5 * lasts_s)
        elif move.legs == "swing":
            legs.shift(-0.07j * OUTWARD[side, 0] - 0.04 * move.reach, 0.01, self.clock_s - 0.1, lasts_s)
            legs.swing(side, extent * move.reach, extent * move.bend, self.clock_s, lasts_s)
        elif move.legs == "tiptoe":
            legs.shift(0.05, 0.0, self.clock_s, lasts_s)
            for foot in range(2):
                legs.raise_heel(foot, 0.55 * extent, self.clock_s, lasts_s)
        else:
            legs.shift(move.reach, move.bend, self.clock_s, lasts_s)

    def _legs_back(self, move: _Move, lasts_s: float, last: bool) -> float:
        legs, start_s = self.legs, self.clock_s
        for foot in range(2):
            legs.raise_heel(foot, 0.0, start_s, 0.7 * lasts_s)
        if move.legs == "lunge" and move.rocks and not last:
            return legs.shift(0.1 * move.reach, 0.0, start_s, lasts_s)
        done_s = legs.shift(0, 0.0, start_s, lasts_s)
        if move.legs == "lunge":
            step_s = min(0.85 * lasts_s, 1.0)
            return legs.step(move.side, 0, done_s - 0.8 * step_s, step_s)
        return legs.swing(move.side, 0, 0.0, start_s, lasts_s) if move.legs == "swing" else done_s


def animate(style: Style, time_s: np.ndarray) -> Pose:
    rng = style.rng
    pose = stand.animate(style, time_s)
    rest = np.tile(draw_arm(_choose(_IDLE_ARMS, rng), rng), (2, 1))
    if not trace(style.subject, np.array([rest, rest]))[1]:
        rest[:] = draw_arm("hanging", rng)
    mover = _Mover(style, pose, rest, time_s[0] - rng.uniform(0.0, 3.0))
    briskness, pause_s = style.uniform("briskness", 0.0, 1.0), rng.uniform(0.0, 1.2) ** 2
    # One move all along, as an exercise; sets of a few; or something new each time.
    most_repeats = float(rng.choice([math.inf, 7, 1], p=[0.35, 0.2, 0.45]))
    while mover.clock_s < time_s[-1]:
        drill, flip = most_repeats > 1, rng.random() < 0.55
        move = _draw_move(style, mover.arms.last[:: -1 if flip else 1], rest, briskness, drill)
        move = move.mirrored() if flip else move
        alternates = rng.random() < 0.3 and not (move.legs == "lunge" and move.rocks)
        repeats, done = math.ceil(most_repeats * rng.uniform(0.4, 1)) if most_repeats < math.inf else -1, 0
        while done != repeats and mover.clock_s < time_s[-1]:
            done += 1
            mover.perform(move, first=done == 1, last=done == repeats, rests=drill or rng.random() < 0.4)
            mover.clock_s += pause_s * (rng.uniform(0.5, 0.8) if drill else 1.5 * rng.random() ** 2)
            move = move.mirrored() if alternates else move
        if rng.random() < 0.2:
            mover.take_a_step()

    lean, side_lean, twist, nod = mover.trunk.at(time_s)
    arms = mover.arms.at(time_s)
    arms[:, :3] += 0.02 * np.array([[wander(time_s, rng, 0.7) for _ in range(3)] for _ in range(2)])
    arms[:, 0] += lean * np.cos(arms[:, 0] / 2) ** 2 * np.cos(arms[:, 1] / 2) ** 2  # a low arm still hangs
    set_arms(pose, arms)
    pose.lean += lean
    pose.side_lean += side_lean
    pose.chest_yaw += twist
    pose.pelvis_yaw += 0.35 * twist
    pose.nod += nod
    pose.pelvis_m[0] -= 0.17 * lean  # the hips balance the trunk
    pose.pelvis_m[1] -= 0.1 * side_lean
    mover.legs.carry(pose, time_s)
    return pose


ACTIVITY = Exercise(animate)
