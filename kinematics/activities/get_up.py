"""Getting to one's feet from a bed, a sofa or the floor."""

from kinematics.activities import _floor, _seat
from kinematics.activities._stances import coin, on_all_fours, propped_on_side, sitting_on_floor, slowness
from kinematics.activity import Event, Situation, Style
from kinematics.moves import Arm, Key, Move, State
from kinematics.seats import Seat


def get_up(style: Style, state: State, seat: Seat | None) -> Move:
    move = Move(state, style.rng, "get_up", 0.92 * slowness(style, 2.0 if seat else 2.8))
    if seat:
        _seat.sit_on_edge(move, seat)
        _floor.pause(move)
        move.shift_frame(move.pelvis.real, 90)
        _seat.rise(move, seat)
    elif state.posture == "sit":
        _from_sitting(move)
    else:
        _from_lying(move)
    return move.ending("stand")


def sit_up(style: Style, state: State) -> Move:
    """Only as far as sitting: on the floor, or on the edge of what they lie on."""
    move = Move(state, style.rng, "get_up" if state.seat else "lie", slowness(style, 2.6))
    if state.seat:
        _seat.sit_on_edge(move, state.seat)
    else:
        _floor.sit_up(move)
    return move.ending("sit", state.seat)


def _from_sitting(move: Move) -> None:
    move.reframe(mirror=coin(move.rng))
    if _floor.is_nimble(move):
        _floor.rise_from_sitting(move)
        return
    move.reframe(-move.rng.uniform(95, 140))
    move.to(0.85, propped_on_side(move, 0j))
    _floor.rise_from_side(move)


def _from_lying(move: Move) -> None:
    move.frame_lying()
    if move.turn < 50:
        move.to(0.6, Key(turn=0, tip=66, arms=(Arm(45, 25, 0, 70),) * 2))
        move.to(0.85, on_all_fours(move, -0.35))
        _floor.rise_from_all_fours(move)
    elif move.turn > 135 and _floor.is_nimble(move):
        move.reframe(180, mirror=coin(move.rng))
        move.to(1.0, sitting_on_floor(move, 0.0, backed=True))
        _floor.rise_from_sitting(move)
    else:
        _floor.prop_up(move)
        _floor.rise_from_side(move)


ACTIVITY = Event(
    get_up,
    {
        Situation("lie", "bed"): 0.36,
        Situation("lie", "sofa"): 0.1,
        Situation("lie", "floor"): 0.42,
        Situation("sit", "floor"): 0.12,
    },
)
