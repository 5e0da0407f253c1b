"""Sitting down on a seat or the floor, from easing oneself down to dropping."""

from kinematics.activities import _floor, _seat
from kinematics.activities._stances import coin, sitting_on_floor, slowness
from kinematics.activity import Event, Situation, Style
from kinematics.moves import Move, State
from kinematics.seats import Seat


def sit_down(style: Style, state: State, seat: Seat | None) -> Move:
    abrupt = style.uniform("dropping onto seats", 0, 1) < 0.28
    move = Move(
        state, style.rng, "sit_down", slowness(style, 1.2 if abrupt else 2.0) * (0.8 if abrupt else 1)
    )
    if seat:
        _seat.frame_at(move, seat)
        _seat.lower_onto(move, seat, abrupt)
        _seat.sit_back(move, seat, abrupt)
        return move.ending("sit", seat)
    move.reframe(mirror=coin(move.rng))
    if _floor.is_nimble(move):
        _floor.sit_back(move, abrupt)
        move.to(0.7, sitting_on_floor(move, 0.0))
    else:
        _floor.get_on_all_fours(move)
        _floor.lower_onto_side(move)
        _floor.sit_from_side(move)
    return move.ending("sit")


_SUPPORTS = {"chair": 0.48, "sofa": 0.24, "bed": 0.18, "floor": 0.1}
ACTIVITY = Event(sit_down, {Situation("stand", support): share for support, share in _SUPPORTS.items()})
