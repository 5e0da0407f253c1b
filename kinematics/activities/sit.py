"""Sitting on a seat or the floor: mostly still, with a change of arms, legs or lean now and then."""

from kinematics.activities import _seat
from kinematics.activities._stances import ON_THIGH, coin, pick, seat_height_m, sitting_on_floor, slowness
from kinematics.activity import Posture, Style
from kinematics.moves import Arm, Foot, Key, Move, State, one_side
from kinematics.seats import Seat

_AT_FACE = Arm(40, 10, 30, 135)
_RESTING_ARMS = (
    ON_THIGH,
    Arm(5, 10, 50, 65),  # in the lap
    Arm(20, 8, 70, 105),  # folded
    Arm(18, 8, 30, 100),  # holding a book or a phone
    Arm(5, 25, 0, 80),  # on an armrest
    Arm(35, 10, 25, 60),  # on a table
)
_LONGEST_FIDGET_S = 3.0


def sit(style: Style, state: State, seconds: float) -> Move:
    rng = style.rng
    move = Move(state, rng, "sit", slowness(style, 1.5))
    gap_s = 3.0 * style.factor("stillness", 0.6, 0.7)
    move.wait(gap_s * rng.exponential())
    while move.seconds < seconds:
        move.reframe(mirror=coin(rng))
        may_be_cut_short = move.seconds > seconds - _LONGEST_FIDGET_S * move.slowness
        small = (_rest_arms, _rest_arms, _gesture, _look_round)
        pick(rng, small if may_be_cut_short else (*small, _reach, _shift, _shift))(move)
        move.wait(gap_s * rng.exponential())
    move.seconds = seconds
    return move


def _rest_arms(move: Move) -> None:
    arm = pick(move.rng, _RESTING_ARMS)
    move.to(move.rng.uniform(0.7, 1.5), Key(arms=(arm, pick(move.rng, (arm, arm, None, _AT_FACE)))))


def _reach(move: Move) -> None:
    """For something, or to the mouth, or in a stretch."""
    rng, lean = move.rng, move.lean
    if coin(rng, 0.15):
        move.to(1.0, Key(lean=lean - 4, arms=(Arm(160, 25, 0, 30),) * 2))
    elif coin(rng):
        move.to(0.9, Key(nod=0, arms=one_side(0, _AT_FACE)))
    else:
        arm = Arm(rng.uniform(50, 100), rng.uniform(0, 60), 0, 15)
        move.to(
            1.0, Key(lean=max(lean, 0) + rng.uniform(5, 25), side_lean=rng.uniform(0, 15), arms=(arm, None))
        )
    move.wait(rng.uniform(0.0, 0.7))
    move.to(1.0, Key(lean=lean, side_lean=0, arms=(pick(rng, _RESTING_ARMS), pick(rng, _RESTING_ARMS))))


def _gesture(move: Move) -> None:
    """Talking, eating or handiwork."""
    rng, both = move.rng, coin(move.rng)
    for _ in range(rng.integers(2, 6)):
        left, right = (
            Arm(rng.uniform(15, 35), 12, rng.uniform(0, 45), rng.uniform(70, 105)) for _ in range(2)
        )
        move.to(rng.uniform(0.35, 0.6), Key(arms=(left, right if both else None)))


def _look_round(move: Move) -> None:
    move.to(move.rng.uniform(0.6, 1.3), Key(twist=move.rng.normal(0, 12), nod=move.rng.uniform(0, 30)))


def _shift(move: Move) -> None:
    rng, seat = move.rng, move.seat
    if seat is None:
        move.to(rng.uniform(1.2, 2.0), sitting_on_floor(move, 0.0, backed=move.fallen))
        return
    _seat.frame_at(move, seat)
    if coin(rng):
        _move_legs(move, seat)
    elif coin(rng, 0.3):  # elbows on knees
        move.to(rng.uniform(1.0, 1.8), Key(lean=rng.uniform(25, 45), nod=0, arms=(Arm(40, 10, 35, 85),) * 2))
    else:
        x_m = -rng.uniform(0.18, min(seat.depth_m - 0.14, 0.42))
        move.to(0.8, Key((x_m, move.pelvis.imag, seat_height_m(seat)), lean=max(move.lean, 8)))
        lean = _seat.furthest_back(move, seat) * rng.uniform(0.3, 1.0)
        move.to(rng.uniform(0.8, 1.4), Key(lean=lean, side_lean=rng.normal(0, 5), nod=8 - 0.6 * lean))


def _move_legs(move: Move, seat: Seat) -> None:
    """Stretch them out, draw them in, or cross them."""
    rng, pelvis = move.rng, move.pelvis
    knee_m = pelvis.real + move.subject.thigh_m
    for side in range(rng.integers(1, 3)):
        ahead_m = max(knee_m + rng.uniform(-0.15, 0.28), 0.07)
        place = complex(ahead_m, pelvis.imag + (1 - 2 * side) * rng.uniform(0.05, 0.22))
        move.step(side, place, 0.0, 0.7, 0.03)
        move.wait(0.5)
    if coin(rng, 0.25):
        crossed = Foot(knee_m + 0.12, pelvis.imag - 0.18, seat.height_m - 0.22, -20)
        move.to(1.0, Key(legs=(crossed, None)))
    move.wait(0.2)


ACTIVITY = Posture(sit, {"chair": 0.45, "sofa": 0.27, "bed": 0.14, "floor": 0.14})
