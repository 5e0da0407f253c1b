"""Key poses that postures and events share. Unless it says otherwise, each faces along the frame's x."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from kinematics.activity import Style
from kinematics.moves import Arm, Foot, Key, Leg, Move
from kinematics.seats import Seat

HANGING = Arm(0)
ON_THIGH = Arm(12, 10, 25, 50)
PROPPED_BEHIND = Arm(-35, 22, 0, 8)
_ARMS_ON_BACK = (
    Arm(-10, 15),
    Arm(-10, 35, 0, 20),
    Arm(-5, 18, 75, 95),
    Arm(-12, 80, -75, 60),
    Arm(150, 35, 0, 45),
)
_ARMS_ON_FRONT = (Arm(14, 16, 60, 15), Arm(12, 85, -80, 90), Arm(12, 130, -80, 70), Arm(14, 40, 70, 35))
_ARMS_UNDERNEATH = (Arm(75, 3, -5, 25), Arm(60, 3, 0, 110), Arm(105, 0, 0, 65), Arm(150, 3, 0, 20))
_ARMS_ON_TOP = (Arm(5, -2, 30, 25), Arm(40, -30, 30, 70), Arm(45, -30, 10, 90), Arm(20, -10, 60, 85))


def pick[Choice](rng: np.random.Generator, choices: Sequence[Choice]) -> Choice:
    return choices[int(rng.integers(len(choices)))]


def coin(rng: np.random.Generator, chance: float = 0.5) -> bool:
    return bool(rng.random() < chance)


def slowness(style: Style, when_frailest: float) -> float:
    """What a transfer's times are multiplied by: about 1 for a fit adult."""
    return style.factor("transfer slowness", 0.11, 0.14) * (
        1 + (when_frailest - 1) * style.subject.frailty**1.3
    )


def feet(move: Move) -> complex:
    """The place halfway between the ankles."""
    return (move.foot(0) + move.foot(1)) / 2


def upright(move: Move) -> Key:
    """Standing over the feet, wherever they are."""
    subject, place = move.subject, feet(move) + 0.03
    apart_m = max(abs(move.foot(0) - move.foot(1)) / 2 - subject.hip_offset_m, 0.0)
    height_m = subject.ankle_height_m + math.sqrt(max((0.99 * subject.leg_m) ** 2 - apart_m**2, 0.2))
    lean = 2 + 14 * subject.frailty
    return Key((place.real, place.imag, height_m), 0, 0, lean, 0, 0, 6, arms=(HANGING, HANGING))


def crouching(move: Move) -> Key:
    """On the haunches, with the hands near the floor."""
    rng, place = move.rng, feet(move) - 0.17
    arms = (Arm(rng.uniform(40, 75), 15), Arm(rng.uniform(20, 60), 22))
    return Key(
        (place.real, place.imag, rng.uniform(0.33, 0.45)), 0, 0, rng.uniform(35, 62), 0, 0, 0, arms=arms
    )


def on_all_fours(move: Move, x_m: float) -> Key:
    subject = move.subject
    legs = (Foot(x_m - subject.shank_m, 0.11, 0.02, -70), Foot(x_m - subject.shank_m, -0.11, 0.02, -70))
    arm = Arm(85, 12, 0, 22)
    return Key(
        (x_m - 0.03, 0, subject.thigh_m + 0.06), 0, move.rng.uniform(72, 84), 0, 0, 0, -15, legs, (arm, arm)
    )


def half_kneeling(move: Move, front: complex, lean: float) -> Key:
    """On the right knee, with the left foot at `front`."""
    subject, x_m, y_m = move.subject, front.real - 0.33, front.imag - 0.12
    legs = (Foot(front.real, front.imag), Foot(x_m - subject.shank_m + 0.02, y_m - 0.1, 0.07, -75))
    arms = (Arm(lean, 15, 30, 65), Arm(lean + 5, 15))
    return Key((x_m, y_m, subject.thigh_m + 0.065), 0, 0, lean, 0, 0, 0, legs, arms)


def propped_on_side(move: Move, place: complex) -> Key:
    """On the right hip and hand, with the head towards x, facing y."""
    legs = (Leg(60, 100, -8, rests_m=0.04), Leg(70, 105, rests_m=0.0))
    arms = (Arm(55, -10, 30, 30), Arm(15, 45, 0, 15))
    return Key((place.real, place.imag, 0.16), 85, 74, 15, move.rng.uniform(22, 38), -15, 5, legs, arms)


def sitting_on_floor(move: Move, x_m: float, backed: bool = False) -> Key:
    """With legs out, knees up or legs crossed. Someone `backed` by furniture does not lean far back."""
    rng = move.rng
    lean = rng.uniform(-12 if backed else -35, 30)
    arm = PROPPED_BEHIND if lean < -12 else pick(rng, (ON_THIGH, Arm(50, 12, 45, 45), Arm(0, 28)))

    def leg() -> Leg:
        knee = pick(rng, (8, 25, 70, 100)) + rng.uniform(0, 15)
        return Leg(88 + knee / 2, knee, knee_out=rng.uniform(0, 35), rests_m=0.0)

    legs: tuple[Foot | Leg, Foot | Leg] = (leg(), leg())
    if lean > 0 and coin(rng, 0.4):
        legs = (Foot(x_m + 0.3, -0.03, 0, -10, 62), Foot(x_m + 0.4, 0.03, 0, -10, 62))
    return Key((x_m, 0, 0.11), 0, 0, lean, rng.normal(0, 4), 0, 10 - 0.3 * lean, legs, (arm, arm))


def seat_height_m(seat: Seat) -> float:
    """Of the pelvis."""
    return seat.height_m + 0.095


def lying(move: Move, place: complex, turn: float, on_m: float = 0.0, curled: bool = False) -> Key:
    """With the head towards x, at a height `on_m`. `turn` is 0 face down, ±90 on a side and 180 face up."""
    rng, facing = move.rng, cmath.rect(1.0, math.radians(turn))
    sideways = abs(facing.imag)
    pelvis_m = 0.105 + 0.05 * sideways
    neck_m = 0.1 + 0.13 * sideways + (on_m > 0) * rng.uniform(0.0, 0.1)  # with a pillow
    tip = 90 - math.degrees(math.asin((neck_m - pelvis_m) / move.subject.trunk_m))
    lean, nod = rng.uniform(0, 22) * sideways**6, -8 * facing.real + 10 * sideways
    legs = lying_legs(move, turn, on_m, curled)
    return Key(
        (place.real, place.imag, on_m + pelvis_m), turn, tip, lean, 0, 0, nod, legs, lying_arms(move, turn)
    )


def lying_legs(move: Move, turn: float, on_m: float, curled: bool = False) -> tuple[Leg, Leg]:
    rng, facing = move.rng, cmath.rect(1.0, math.radians(turn))
    if abs(facing.imag) > 0.75:
        hip = rng.uniform(45 if curled else 10, 70)
        under = Leg(hip, hip + rng.uniform(0, 35), rests_m=on_m)
        top = Leg(hip + rng.uniform(-10, 20), hip + rng.uniform(5, 35), rests_m=on_m + rng.uniform(0, 0.09))
        return (top, under) if facing.imag > 0 else (under, top)

    def leg() -> Leg:
        if facing.real > 0:
            return Leg(2, rng.uniform(5, 20), rng.uniform(0, 14), rng.uniform(0, 50), on_m)
        knee = rng.uniform(60, 110) if curled or coin(rng, 0.3) else rng.uniform(8, 30)
        return Leg(knee / 2, knee, rng.uniform(0, 14), 60 * rng.random() ** 2, on_m)

    return leg(), leg()


def lying_arms(move: Move, turn: float) -> tuple[Arm, Arm]:
    rng, facing = move.rng, cmath.rect(1.0, math.radians(turn))
    if abs(facing.imag) > 0.6:
        top, under = pick(rng, _ARMS_ON_TOP), pick(rng, _ARMS_UNDERNEATH)
        return (top, under) if facing.imag > 0 else (under, top)
    arms = _ARMS_ON_FRONT if facing.real > 0 else _ARMS_ON_BACK
    return pick(rng, arms), pick(rng, arms)


def stride_on(move: Move, ahead_m: float, lasts_s: float) -> int:
    """Put down the foot that a walker would move next, `ahead_m` along x. Returns its side."""
    side = next_foot(move)
    aside_m = move.foot(side).imag
    move.step(side, complex(ahead_m, aside_m), 0.0, lasts_s)
    stays = move.foot(1 - side)
    legs = (Foot(stays.real, stays.imag), None) if side else (None, Foot(stays.real, stays.imag))
    move.meanwhile(0.0, lasts_s / 2, Key(legs=legs))
    return side


def next_foot(move: Move) -> int:
    """The one that swings, or else the one that is behind."""
    eagerness = [move.foot_mps(side) - 2 * move.foot(side).real for side in range(2)]
    return int(eagerness[1] > eagerness[0])
