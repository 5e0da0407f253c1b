"""Reaching down and coming up again: by stooping, squatting or kneeling, in passing, or from a seat."""

import numpy as np

from kinematics.activities import _floor, _seat
from kinematics.activities._stances import ON_THIGH, coin, feet, pick, slowness, stride_on, upright
from kinematics.activity import Event, Situation, Style
from kinematics.moves import Arm, Key, Move, State
from kinematics.seats import Seat


def bend(style: Style, state: State, seat: Seat | None) -> Move:
    rng, passing = style.rng, state.posture == "walk"
    move = Move(state, rng, "bend", slowness(style, 1.8))
    move.reframe(mirror=coin(rng))
    if seat:
        _seat.frame_at(move, seat)
        lean = rng.uniform(50, 80)
        move.to(1.1, Key(lean=lean, side_lean=-rng.uniform(0, 30), nod=10, arms=_reaching(move, lean)))
        _busy_hands(move, lean, 0.4)
        move.to(1.1, Key(lean=rng.uniform(0, 15), side_lean=0, nod=8, arms=(ON_THIGH, ON_THIGH)))
        return move
    if not passing and coin(rng, 0.18):
        lean = rng.uniform(30, 65)
        _floor.kneel(move, lean)
        _busy_hands(move, lean, 0.7)
        _floor.rise_from_knee(move)
    else:
        _stoop(move, style.uniform("bending the knees", 0.4 * passing, 1.05), passing)
    return move.ending("stand")


def _stoop(move: Move, knees: float, passing: bool) -> None:
    """`knees` is 0 for straight legs and 1 for a full squat."""
    rng, front = move.rng, int(coin(move.rng))
    if passing:
        speed_mps = abs(move.state.velocity_mps)
        front = stride_on(move, 0.2 + 0.3 * speed_mps, 0.35)
    elif coin(rng, 0.45):
        move.step(front, move.foot(front) + complex(rng.uniform(0.1, 0.45), 0.08 - 0.16 * front), 0.0, 0.45)
    depth = 1.0 if coin(rng, 0.75) else rng.uniform(0.55, 1.0)  # not everything is on the floor
    lean = depth * (np.interp(knees, [0, 0.5, 1], [100, 76, 46]) + rng.normal(0, 6))
    height_m = move.subject.hip_height_m * (1 - depth * (0.07 + 0.57 * min(knees, 1.0) ** 0.6))
    place = (
        feet(move)
        + 0.3 * (move.foot(front) - feet(move))
        - depth * rng.uniform(0.1, 0.2) * (1 - 0.7 * passing)
    )
    arms, twist = _reaching(move, lean), rng.uniform(0, 25)
    lasts_s = rng.uniform(0.95, 1.4)
    move.meanwhile(0.0, lasts_s * rng.uniform(0.7, 0.95), Key((place.real, place.imag, height_m)))
    move.to(lasts_s, Key(None, 0, 0, lean, rng.normal(-4, 6), twist, 5, arms=arms))
    _busy_hands(move, lean, 0.05 if passing else 0.2)
    move.step(1 - front, move.foot(front) + complex(0.15 * passing, 0.22 * (2 * front - 1)), 0.55, 1.0, 0.03)
    move.to(rng.uniform(0.95, 1.25), upright(move))


def _reaching(move: Move, lean: float) -> tuple[Arm, Arm]:
    """The right arm goes down. The left goes too, or leans on a knee, or swings back."""
    down = Arm(lean + move.rng.uniform(-5, 20), 6, 10, 12)
    return pick(move.rng, (down, Arm(0.4 * lean, 18, 30, 70), Arm(0.2 * lean - 10, 15))), down


def _busy_hands(move: Move, lean: float, chance: float) -> None:
    """Mostly a grasp, but with that chance the tying of a shoe or a search."""
    rng = move.rng
    if not coin(rng, chance):
        move.wait(0.3 * rng.random() ** 2)
        return
    for _ in range(rng.integers(2, 14)):
        arms = (Arm(lean + 8, 6, 30, 35), Arm(lean + 8, 6, 30, 35))
        move.to(rng.uniform(0.3, 0.7), Key(lean=lean + rng.normal(0, 2), arms=arms))


ACTIVITY = Event(
    bend,
    {
        Situation("stand"): 0.6,
        Situation("walk"): 0.3,
        Situation("sit", "chair"): 0.06,
        Situation("sit", "sofa"): 0.02,
        Situation("sit", "bed"): 0.02,
    },
)
