"""Lying on furniture or the floor: still, stirring or rolling over. The fallen also struggle and crawl."""

import math
from dataclasses import replace

from kinematics.activities import _floor, _seat
from kinematics.activities._stances import coin, lying, lying_arms, lying_legs, pick, slowness
from kinematics.activity import Posture, Style
from kinematics.moves import Arm, Key, Leg, Move, State, one_side

_LONGEST_STIR_S = 4.0


def lie(style: Style, state: State, seconds: float) -> Move:
    rng = style.rng
    move = Move(state, rng, "lie", slowness(style, 1.7))
    gap_s = (2.5 if state.fallen else 5.0) * style.factor("stillness", 0.6, 0.9)
    stirs = (
        _move_arm,
        _move_arm,
        _move_legs,
        _use_hands,
        _roll,
        *((_struggle, _crawl) if state.fallen else ()),
    )
    move.wait(gap_s * rng.exponential())
    while move.seconds < seconds:
        move.frame_lying()
        may_be_cut_short = move.seconds > seconds - _LONGEST_STIR_S * move.slowness
        pick(rng, (_move_arm, _move_legs) if may_be_cut_short else stirs)(move)
        move.wait(gap_s * rng.exponential())
    move.seconds = seconds
    return move


def _surface_m(move: Move) -> float:
    return move.seat.height_m if move.seat else 0.0


def _move_arm(move: Move) -> None:
    side = int(coin(move.rng))
    move.to(move.rng.uniform(0.9, 1.8), Key(arms=one_side(side, lying_arms(move, move.turn)[side])))


def _move_legs(move: Move) -> None:
    rng, side = move.rng, int(coin(move.rng))
    legs = lying_legs(move, move.turn, _surface_m(move), move.state.support == "sofa")
    move.to(rng.uniform(1.0, 2.0), Key(legs=legs if coin(rng, 0.4) else one_side(side, legs[side])))


def _use_hands(move: Move) -> None:
    """Hold a phone, rub the face, or wave for help."""
    rng = move.rng
    if move.turn < 60:
        return
    arm = pick(rng, (Arm(30, 8, 25, 105), Arm(55, 10, 30, 130), Arm(80, 10, 10, 40)))
    for lasts_s in (1.0, *rng.uniform(0.4, 0.7, rng.integers(3))):
        move.to(lasts_s, Key(nod=15, arms=(arm, None)))
    if coin(rng):
        move.to(1.0, Key(arms=lying_arms(move, move.turn)))


def _roll(move: Move) -> None:
    """By about a quarter turn."""
    rng, seat = move.rng, move.seat
    if seat:
        _seat.frame_along(move, seat)
    change = pick(rng, (-90, 90))
    turn = 90 * round((move.turn + change) / 90) + rng.normal(0, 8)
    if math.cos(math.radians(turn)) > 0.7 and coin(rng, 0.7):  # few choose to lie face down
        turn, change = turn - 2 * change, -change
    place = move.pelvis - math.copysign(0.15, change) * 1j
    if seat:
        berth = move.in_frame(seat.berth)
        place = berth + (0.15 if seat.piece.kind == "sofa" else 0.5) * (place - berth)
    end = lying(move, place, turn, _surface_m(move), move.state.support == "sofa")
    lasts_s = rng.uniform(1.3, 2.6)
    move.meanwhile(0.0, lasts_s / 2, Key(twist=math.copysign(20, change), nod=15))  # the shoulders lead
    move.meanwhile(lasts_s / 2, lasts_s, Key(twist=0, nod=end.nod))
    move.to(lasts_s, replace(end, twist=None, nod=None))


def _struggle(move: Move) -> None:
    """Try to rise, and sink back."""
    rng, turn = move.rng, move.turn
    if 55 < turn < 125:
        _floor.prop_up(move)
    else:
        arm = Arm(45, 25, 0, 75) if turn < 90 else Arm(-40, 20, 0, 75)
        move.to(1.1, Key(tip=rng.uniform(50, 72), nod=-20 if turn < 90 else 25, arms=(arm, arm)))
    move.wait(rng.uniform(0.1, 1.2))
    move.to(rng.uniform(0.7, 1.2), lying(move, move.pelvis, turn))


def _crawl(move: Move) -> None:
    """On the elbows."""
    rng = move.rng
    if move.turn > 110:
        _roll(move)
        return
    for pull in range(rng.integers(2, 4)):
        arms = (Arm(115, 25, 0, 50), Arm(50, 25, 0, 105))
        legs = (Leg(2, 12, 6, 30, 0.0), Leg(12, 70, 14, 75, 0.0))
        order = 1 if pull % 2 else -1
        pelvis_m = (move.pelvis.real + rng.uniform(0.08, 0.22), move.pelvis.imag, 0.13)
        move.to(
            0.85,
            Key(
                pelvis_m,
                -10 * order,
                72,
                0,
                0,
                0,
                -20,
                (legs[::order][0], legs[::order][1]),
                (arms[::order][0], arms[::order][1]),
            ),
        )
    move.to(0.9, lying(move, move.pelvis, rng.uniform(-15, 15)))


ACTIVITY = Posture(lie, {"bed": 0.42, "sofa": 0.13, "floor": 0.45})
