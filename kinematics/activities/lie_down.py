"""Lying down on a bed, a sofa or the floor, from stage by stage to flopping."""

from kinematics.activities import _floor, _seat
from kinematics.activities._stances import coin, lying, pick, slowness
from kinematics.activity import Event, Situation, Style
from kinematics.moves import Arm, Key, Leg, Move, State
from kinematics.seats import Seat


def lie_down(style: Style, state: State, seat: Seat | None) -> Move:
    abrupt = style.uniform("flopping", 0, 1) < 0.25 * (1 - style.subject.frailty)
    move = Move(state, style.rng, "lie_down", slowness(style, 2.3) * (0.8 if abrupt else 1))
    if seat is None:
        _onto_floor(move, abrupt)
        return move.ending("lie")
    if state.posture == "stand":
        _seat.frame_at(move, seat)
        _seat.lower_onto(move, seat, abrupt)
    if abrupt and seat.piece.kind == "bed" and coin(move.rng, 0.6):
        _seat.flop_back(move, seat)
    else:
        _seat.recline(move, seat, abrupt)
    return move.ending("lie", seat)


def _onto_floor(move: Move, abrupt: bool) -> None:
    rng, sitting = move.rng, move.state.posture == "sit"
    move.reframe(mirror=coin(rng))
    if sitting or _floor.is_nimble(move):
        if not sitting:
            _floor.sit_back(move, abrupt)
            move.wait(0.0 if abrupt else rng.uniform(0.1, 1.5))
        move.reframe(180 + rng.normal(0, 12))
        turn = pick(rng, (180, 180, 180, 110))
        legs, arms = (Leg(70, 60, rests_m=0.0),) * 2, (Arm(-40, 20, 0, 70),) * 2
        move.to(0.65, Key((0.02, 0, 0.11), (turn + 180) / 2, 48, 0, 0, 0, 25, legs, arms))
        move.to(0.8, lying(move, 0.05, turn))
        return
    _floor.get_on_all_fours(move)
    move.wait(0.0 if abrupt else rng.uniform(0.0, 0.9))
    if coin(rng, 0.4):
        move.to(0.7, Key((0.24, 0, 0.24), tip=75, arms=(Arm(65, 25, 0, 75),) * 2))
        move.to(0.7, lying(move, 0.36, rng.uniform(0, 20)))
        return
    _floor.lower_onto_side(move)
    move.to(0.8, lying(move, 0, rng.uniform(85, 110)))
    if coin(rng, 0.6):
        move.to(0.9, lying(move, -0.14j, 178))


ACTIVITY = Event(
    lie_down,
    {
        Situation("stand", "floor"): 0.3,
        Situation("stand", "bed"): 0.27,
        Situation("stand", "sofa"): 0.07,
        Situation("sit", "bed"): 0.21,
        Situation("sit", "sofa"): 0.1,
        Situation("sit", "floor"): 0.05,
    },
)
