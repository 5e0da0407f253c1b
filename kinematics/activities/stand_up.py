"""Rising from a chair, a sofa or the edge of a bed. Rising from the floor is `get_up`."""

from kinematics.activities import _seat
from kinematics.activities._stances import slowness
from kinematics.activity import Event, Situation, Style
from kinematics.moves import Move, State
from kinematics.seats import Seat


def stand_up(style: Style, state: State, seat: Seat | None) -> Move:
    assert seat
    move = Move(state, style.rng, "stand_up", slowness(style, 2.2))
    _seat.frame_at(move, seat)
    _seat.rise(move, seat)
    return move.ending("stand")


_SUPPORTS = {"chair": 0.55, "sofa": 0.25, "bed": 0.2}
ACTIVITY = Event(stand_up, {Situation("sit", support): share for support, share in _SUPPORTS.items()})
