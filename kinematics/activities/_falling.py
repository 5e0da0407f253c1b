"""The stages of a fall. Their frame has x along the way that the body goes, mirrored so that `turn` is
0 in a forward fall, 90 in a fall onto the right side and 180 in a backward one.
"""

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np

from kinematics.activities._stances import (
    HANGING,
    coin,
    feet,
    lying,
    next_foot,
    pick,
    sitting_on_floor,
)
from kinematics.moves import Arm, Foot, Key, Leg, Move, one_side


@dataclass(frozen=True)
class Descent:
    """How a body comes down."""

    lasts_s: float  # until the pelvis lands, from standing height
    stiffness: float  # 0 crumples on the spot, and 1 topples like a plank
    guards: bool = True  # with the arms
    hits: bool = True
    stays_sitting: bool = False


def _facing(turn: float) -> complex:
    return cmath.rect(1.0, math.radians(turn))


def _flailing(move: Move) -> tuple[Arm, Arm]:
    rng = move.rng
    left, right = (Arm(rng.uniform(-20, 90), rng.uniform(15, 70), 0, rng.uniform(15, 80)) for _ in range(2))
    return left, right


def _guarding(move: Move, turn: float, trunk: float) -> tuple[Arm, Arm]:
    """Arms that make for the floor, from a trunk that has tipped by `trunk` degrees."""
    rng = move.rng
    if turn < 55:
        arm = Arm(min(trunk + 25, 105), rng.uniform(12, 35), 0, rng.uniform(15, 50))
        return arm, arm
    if turn < 130:
        top = pick(rng, (Arm(65, -15, 30, 45), Arm(40, 55, 0, 40), Arm(100, 10, 10, 50)))
        return top, Arm(rng.uniform(10, 50), min(trunk + 25, 85), 0, 25)
    behind = Arm(-40, rng.uniform(20, 50), 0, 25)
    return (
        (behind, behind) if coin(rng, 0.6) else (_flailing(move)[0], pick(rng, (behind, Arm(100, 30, 0, 30))))
    )


def sway(move: Move, lasts_s: float, limp: bool) -> None:
    """Lose balance with the feet where they are. Someone who goes `limp` hangs their head and arms."""
    rng = move.rng
    pelvis_m = (rng.uniform(0.03, 0.1), rng.normal(0, 0.02), move.height_m - rng.uniform(0.01, 0.05))
    arms = (HANGING, HANGING) if limp else _flailing(move) if coin(rng, 0.6) else (None, None)
    move.to(lasts_s, Key(pelvis_m, tip=rng.uniform(3, 9), nod=30 if limp else 5, arms=arms))


def stagger(move: Move, steps: int, speed_mps: float) -> None:
    """Steps that come too late and too short, while the trunk tips ever further."""
    rng, side, turn = move.rng, next_foot(move), move.turn
    for step in range(steps):
        lasts_s = rng.uniform(0.28, 0.45)
        place = move.pelvis + lasts_s * speed_mps * complex(rng.uniform(0.75, 1.1), rng.normal(0, 0.25))
        turn = float(np.clip(turn + rng.normal(0, 10), 0, 179))
        height_m = move.subject.hip_height_m * (0.96 - 0.02 * step - 0.025 * speed_mps)
        tip = (step + 1.5) / (steps + 0.5) * rng.uniform(8, 16)
        lean = max(_facing(turn).real, -0.1) * tip * rng.uniform(0.5, 2.0) + 5
        move.meanwhile(0.0, lasts_s, Key((place.real, place.imag, height_m), turn))
        aside = 1j * _facing(turn) * (1 - 2 * side) * rng.uniform(0.08, 0.16)
        move.step(side, place + aside + rng.uniform(-0.05, 0.12), 0.0, lasts_s, rng.uniform(0.04, 0.12))
        move.to(lasts_s, Key(tip=tip, lean=lean, twist=rng.normal(0, 10), arms=_flailing(move)))
        side = 1 - side


def go_down(move: Move, descent: Descent, turn: float, speed_mps: float = 0.0, clear_m: float = 0.0) -> None:
    """Come down, to land at `turn`, and settle. The pelvis goes on at `speed_mps`, by `clear_m` or more."""
    lasts_s = descent.lasts_s * math.sqrt(max(move.height_m - 0.12, 0.1) / 0.75)
    reach_m = move.subject.leg_m * (0.35 + 0.6 * descent.stiffness)
    least_m = move.pelvis.real + max(0.1 + 0.75 * speed_mps * lasts_s, clear_m)
    place = complex(max(feet(move).real + reach_m, least_m), move.pelvis.imag + move.rng.normal(0, 0.06))
    if turn < 55 and descent.stiffness < 0.7:
        _onto_knees(move, descent, place, turn, lasts_s)
    else:
        _onto_hips(
            move, descent, place - 0.2 * _facing(turn).imag * (1 - descent.stiffness) * 1j, turn, lasts_s
        )


def _bowed(pelvis_m: tuple[float, float, float], turn: float, hips: float, trunk: float, curl: float) -> Key:
    """The hips tipped by one angle and the trunk by another, and bent forward by `curl`."""
    back = (hips - trunk) * _facing(turn)
    return Key(pelvis_m, turn, hips, curl - back.real, back.imag)


def _dragged(move: Move, pelvis: complex, turn: float, lift_m: float) -> tuple[Foot, Foot]:
    """The feet where they are, or as near as the legs allow, and where no knee is wrenched."""
    legs = []
    for side in range(2):
        behind_m = np.clip((pelvis - move.foot(side)).real, 0.3, 0.93 * move.subject.leg_m)
        aside_m = 0.5 * (move.foot(side) - pelvis).imag + 0.08 * (1 - 2 * side) * _facing(turn).real
        aside_m += 0.25 * _facing(turn).imag * (1 - behind_m / move.subject.leg_m)
        legs.append(Foot(pelvis.real - behind_m, pelvis.imag + aside_m, lift_m * move.rng.random() ** 2, -25))
    return legs[0], legs[1]


def _onto_hips(move: Move, descent: Descent, place: complex, turn: float, lasts_s: float) -> None:
    """The pelvis lands first, under a trunk that is the more upright the less stiff the fall."""
    rng, sideways = move.rng, abs(_facing(turn).imag)
    trunk = float(np.interp(descent.stiffness, [0, 1], [12, 72])) + rng.normal(0, 6)
    trunk = min(trunk, 25) if descent.stays_sitting else trunk
    hips, low_m = max(trunk, 65 * sideways), 0.11 + 0.05 * sideways
    curl = rng.uniform(0, 22) * sideways
    arms = _guarding(move, turn, trunk) if descent.guards else (Arm(10, 20, 10, 25),) * 2

    share = 0.3 if descent.hits else 0.5
    midway = move.pelvis + 0.5 * (place - move.pelvis)
    pelvis_m = (midway.real, midway.imag, move.height_m - share * (move.height_m - low_m))
    hunch = (1 - descent.stiffness) * rng.uniform(5, 35)
    midway_key = _bowed(pelvis_m, (move.turn + turn) / 2, 0.5 * hips, 0.45 * trunk, hunch)
    move.to(0.55 * lasts_s, replace(midway_key, twist=rng.normal(0, 10), arms=arms))
    move.meanwhile(0.0, 0.45 * lasts_s, Key(turn=turn))
    move.meanwhile(0.0, 0.45 * lasts_s, Key(legs=_dragged(move, place, turn, 0.3 * descent.hits)))
    move.to(
        0.45 * lasts_s, _bowed((place.real, place.imag, low_m), turn, hips, trunk, curl), hit=descent.hits
    )

    if descent.stays_sitting:
        move.label("sit")
        move.reframe(max(turn, 140))
        move.to(0.9, sitting_on_floor(move, 0.0, backed=True))
        move.ending("sit")
        return
    topples_s = (88 - trunk) / 50 * rng.uniform(0.3, 0.55) * min(descent.lasts_s / 0.65, 2.5) ** 0.8
    land(move, place + rng.uniform(0.02, 0.12), turn, max(topples_s, 0.1), descent.hits)


def _onto_knees(move: Move, descent: Descent, place: complex, turn: float, lasts_s: float) -> None:
    """The knees land first, then the hands, and the rest follows."""
    rng, subject = move.rng, move.subject
    trunk = 25 + 60 * descent.stiffness + rng.uniform(0, 20)
    knees = complex(max(place.real - 0.1, feet(move).real + 0.33), place.imag)
    legs = [Foot(knees.real - subject.shank_m, knees.imag + aside_m, 0.07, -40) for aside_m in (0.11, -0.11)]
    arms = _guarding(move, turn, trunk) if descent.guards else (Arm(0.6 * trunk, 15),) * 2
    pelvis_m = (knees.real + rng.uniform(-0.1, 0.08), knees.imag, subject.thigh_m + 0.05)
    move.meanwhile(0.0, 0.8 * lasts_s, Key(turn=turn / 2))
    move.meanwhile(0.2 * lasts_s, 0.8 * lasts_s, Key(legs=(legs[0], legs[1])))
    move.to(
        0.8 * lasts_s,
        Key(pelvis_m, turn / 2, 0.6 * trunk, 0.4 * trunk, 0, nod=-10, arms=arms),
        hit=descent.hits,
    )
    if coin(rng, 0.35):  # and over onto a side
        turn, place = rng.uniform(65, 105), knees + complex(0.18, -0.25)
    else:
        place = knees + 0.37
    land(move, place, turn, rng.uniform(0.55, 1.0) * descent.lasts_s, descent.hits)


def land(move: Move, place: complex, turn: float, lasts_s: float, hits: bool) -> None:
    """The trunk meets the floor, which ends the fall. The limbs fly on a little, and come to rest."""
    rng = move.rng
    flat = lying(move, place, turn)
    kick = hits and turn > 110 and coin(rng, 0.6)
    for side, leg in enumerate(flat.legs):
        assert isinstance(leg, Leg)
        flung = Leg(rng.uniform(25, 80), rng.uniform(25, 80), leg.out) if kick else leg
        move.meanwhile(0.0, lasts_s, replace(flat, legs=(None, None), arms=(None, None), nod=None), hit=hits)
        move.meanwhile(0.0, lasts_s + rng.uniform(0.1, 0.3), Key(legs=one_side(side, flung)))
    move.meanwhile(0.0, lasts_s, Key(nod=-25 * _facing(turn).real * rng.random()))
    move.meanwhile(0.5 * lasts_s, lasts_s + rng.uniform(0.35, 0.7), Key(arms=flat.arms))
    move.wait(lasts_s)
    move.label("lie")
    rolled = rng.normal(0, 8) + (rng.uniform(30, 80) if 55 < turn < 130 and coin(rng, 0.35) else 0.0)
    rest = lying(move, place + complex(rng.uniform(0, 0.05), -0.0016 * rolled), turn + rolled)
    lasts_s = rng.uniform(0.8, 1.3)
    move.meanwhile(0.3, lasts_s, Key(arms=rest.arms if abs(rolled) > 25 else (None, None)))
    move.meanwhile(0.0, lasts_s, replace(rest, legs=(None, None), arms=(None, None)))
    move.meanwhile(0.3, lasts_s, Key(legs=rest.legs if kick or abs(rolled) > 25 else (None, None)))
    move.wait(lasts_s)
    move.ending("lie")
