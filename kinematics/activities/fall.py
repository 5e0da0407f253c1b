"""Falls: from standing, walking, a seat and a bed; real ones, and the softer kind that volunteers act.

Times and speeds follow filmed falls of older people (Choi, Wakeling and Robinovitch 2015), and the shapes
follow captures of acted ones. The label ends when both pelvis and trunk have landed.
"""

import math

import numpy as np

from kinematics.activities import _seat
from kinematics.activities._falling import Descent, go_down, land, stagger, sway
from kinematics.activities._stances import (
    HANGING,
    coin,
    lying,
    next_foot,
    pick,
    sitting_on_floor,
    stride_on,
    upright,
)
from kinematics.activity import Event, Situation, Style
from kinematics.moves import Arm, Foot, Key, Move, State, one_side
from kinematics.seats import Seat

# Each way of falling from one's feet, with its share of falls from standing and of those from walking.
MANNERS = {
    "topple": (0.42, 0.24),
    "trip": (0.0, 0.42),
    "slip": (0.0, 0.1),
    "faint": (0.16, 0.06),
    "slide": (0.08, 0.0),
    "acted": (0.34, 0.18),
}


def fall(style: Style, state: State, seat: Seat | None, manner: str | None = None) -> Move:
    """For someone on their feet, `manner` is one of `MANNERS`, or else is drawn."""
    move = Move(state, style.rng, "fall")
    move.fallen = True
    if seat and state.posture == "lie":
        _out_of_bed(move, seat)
    elif seat:
        _off_seat(move, seat)
    else:
        shares = np.array(list(MANNERS.values()))[:, int(state.posture == "walk")]
        _from_feet(move, manner or str(style.rng.choice(list(MANNERS), p=shares)))
    return move


def stumble(style: Style, state: State) -> Move:
    """A walker's near fall, which starts as a trip does. It is still called walking."""
    move, speed_mps = Move(state, style.rng, "walk"), abs(state.velocity_mps)
    _aim(move, style.rng.normal(0, 25))
    stagger(move, pick(style.rng, (1, 2, 2, 3)), 1.1 * speed_mps + 0.2)
    side, place = next_foot(move), move.pelvis + 0.1 + 0.2 * speed_mps
    move.step(side, complex(place.real + 0.15, move.foot(side).imag), 0.0, 0.33)
    move.to(0.45, Key((place.real, place.imag, style.rng.uniform(0.9, 0.96) * move.subject.hip_height_m)))
    move.reframe(move.turn)
    move.step(1 - side, move.foot(side) + 0.22j * (2 * side - 1), 0.0, 0.5)
    move.to(0.9, upright(move))
    return move.ending("stand")


def _descent_s(move: Move, median_s: float) -> float:
    return median_s * math.exp(0.22 * np.clip(move.rng.standard_normal(), -2, 2))


def _aim(move: Move, bearing: float) -> None:
    """Set the frame for a fall that goes `bearing` degrees from straight ahead, to either side."""
    move.reframe(move.turn, mirror=coin(move.rng))
    move.reframe(-min(abs(bearing), 179.0))


def _landing_turn(move: Move) -> float:
    """Many turn towards their back on the way down."""
    turn = abs(move.turn) + (move.rng.uniform(25, 75) if coin(move.rng, 0.35) else move.rng.normal(0, 8))
    return float(np.clip(turn, 0, 179))


def _from_feet(move: Move, manner: str) -> None:
    rng, walking = move.rng, move.state.posture == "walk"
    speed_mps = abs(move.state.velocity_mps) * walking
    if manner == "slip":
        bearing = rng.uniform(130, 180)
    elif manner == "slide":
        bearing = rng.uniform(110, 180)
    elif manner == "trip":
        bearing = rng.normal(0, 18)
    else:
        bearing = float(rng.choice([0, 90, 180], p=[0.45, 0.4, 0.15] if walking else [0.27, 0.33, 0.4]))
        bearing = math.remainder(bearing + rng.normal(0, 22), 360)
    if walking and abs(bearing) > 45 and manner != "slip":
        _pull_up(move, speed_mps)
        speed_mps = 0.0
    _aim(move, bearing)

    if manner == "slip":
        _slip(move, speed_mps)
    elif manner == "trip":
        stagger(move, pick(rng, (0, 1, 1, 2, 3)), 1.1 * speed_mps + 0.2)
        go_down(
            move, Descent(_descent_s(move, 0.55), rng.uniform(0.4, 1)), _landing_turn(move), speed_mps + 0.2
        )
    elif manner == "topple":
        steps = pick(rng, (0, 0, 0, 1, 2, 3))
        if not speed_mps:
            sway(move, rng.uniform(0.15, 0.5), limp=False)
        if steps:
            speed_mps = max(speed_mps, rng.uniform(0.45, 1.0))
            stagger(move, steps, speed_mps)
        descent = Descent(_descent_s(move, 0.6), rng.random(), coin(rng, 0.85), stays_sitting=coin(rng, 0.12))
        go_down(move, descent, _landing_turn(move), speed_mps)
    else:
        if speed_mps:
            stagger(move, 1, 0.7 * speed_mps)
        else:
            sway(
                move,
                rng.uniform(0.15, 0.4) if manner == "acted" else rng.uniform(0.3, 0.9),
                manner != "acted",
            )
        descent = {
            "faint": Descent(_descent_s(move, 0.66), pick(rng, (0.0, 0.1, 0.25, 0.9)), guards=False),
            "slide": Descent(
                rng.uniform(1.8, 4.5), 0.1 * rng.random(), hits=False, stays_sitting=coin(rng, 0.65)
            ),
            "acted": Descent(_descent_s(move, 0.9), rng.uniform(0, 0.8), hits=coin(rng, 0.75)),
        }[manner]
        go_down(move, descent, _landing_turn(move), 0.3 * speed_mps)


def _pull_up(move: Move, speed_mps: float) -> None:
    """A last, short step."""
    stride_on(move, 0.1 + 0.3 * speed_mps, 0.35)
    move.to(0.4, Key((0.27 * speed_mps, 0, move.height_m - 0.03), lean=move.rng.uniform(0, 12)))


def _slip(move: Move, speed_mps: float) -> None:
    """The feet shoot out ahead, and the pelvis comes down where it was going."""
    rng, side = move.rng, 1 - next_foot(move)
    x_m = -0.25 * speed_mps
    move.meanwhile(0.0, 0.35, Key(legs=one_side(1 - side, Foot(x_m - 0.55, move.foot(1 - side).imag, 0.05))))
    move.step(side, complex(x_m - 0.45, move.foot(side).imag), 0.0, 0.35, 0.02)
    arms = (Arm(70, 50, 0, 30), Arm(20, 55, 0, 30))
    move.to(0.3, Key((x_m, 0, move.height_m - 0.14), tip=12, lean=0, arms=arms))
    go_down(move, Descent(_descent_s(move, 0.55), rng.uniform(0.1, 0.45)), _landing_turn(move))


def _off_seat(move: Move, seat: Seat) -> None:
    """Sliding off it, keeling over, or failing to rise from it."""
    rng = move.rng
    _seat.frame_at(move, seat)
    way = rng.choice(["slide", "keel", "rise"], p=[0.3, 0.4, 0.3])
    if way == "slide":
        lasts_s, aside_m = rng.uniform(0.8, 2.2), move.pelvis.imag
        legs = (Foot(0.6, aside_m + 0.15), Foot(0.55, aside_m - 0.15))
        lean, arms = -rng.uniform(15, 30), (Arm(-25, 25, 0, 50),) * 2
        move.to(lasts_s, Key((0.06, aside_m, move.height_m - 0.04), 0, 0, lean, 0, legs=legs, arms=arms))
        move.to(rng.uniform(0.4, 1.2), Key((0.27, aside_m, 0.11), lean=-12), hit=coin(rng))
        move.reframe()
        if coin(rng, 0.6):
            move.label("sit")
            move.to(1.0, sitting_on_floor(move, 0.0, backed=True))
            move.ending("sit")
        else:
            move.reframe(-80)
            land(move, 0.1, rng.uniform(85, 120), rng.uniform(0.7, 1.3), hits=True)
        return
    if way == "rise":
        _seat.lift_off(move, seat, _seat.get_ready(move, seat), 0.2, 0.3)
        move.labels = [(0.0, "sit")]
        move.label("fall")
        move.to(
            0.5, Key((0.1, 0, rng.uniform(0.75, 0.92) * move.subject.hip_height_m), lean=rng.uniform(15, 40))
        )
    else:
        slumped = Key(
            (move.pelvis.real + 0.08, move.pelvis.imag, move.height_m), lean=rng.uniform(20, 45), nod=30
        )
        move.to(rng.uniform(0.5, 1.3), slumped)
        move.meanwhile(-0.5, 0.0, Key(arms=(HANGING, HANGING)))
    to_edge_m = -move.pelvis.real
    bearing = rng.uniform(0, 100 if seat.piece.kind == "chair" else 55)
    _aim(move, bearing)
    clear_m = min(
        (to_edge_m + 0.3) / max(math.cos(math.radians(bearing)), 0.1), 0.55 if bearing > 55 else 0.9
    )
    descent = Descent(_descent_s(move, 0.75), rng.uniform(0.2, 0.69), guards=way == "rise" or coin(rng))
    go_down(move, descent, _landing_turn(move), clear_m=clear_m)


def _out_of_bed(move: Move, seat: Seat) -> None:
    """Rolling over the edge. The roll towards it is still lying."""
    rng = move.rng
    _seat.frame_along(move, seat)
    move.labels = [(0.0, "lie")]
    x_m = move.pelvis.real
    if -135 < move.turn < 20:
        move.to(1.0, lying(move, move.pelvis + 0.1j, 180 if move.turn < -45 else 45, seat.height_m))
    move.to(rng.uniform(1.0, 1.8), lying(move, complex(x_m, -0.16), 95, seat.height_m, curled=True))
    move.label("fall")
    over = lying(move, complex(x_m, 0.06), rng.uniform(55, 80), seat.height_m - 0.06)
    arms = (Arm(80, 10, 0, 20), Arm(80, 20, 0, 30))
    move.to(
        rng.uniform(0.4, 0.9), Key(over.pelvis_m, over.turn, rng.uniform(72, 100), legs=over.legs, arms=arms)
    )
    move.reframe(rng.uniform(-5, 25))
    land(move, rng.uniform(0.32, 0.5) * 1j, pick(rng, (40, 5, -20, 70)), rng.uniform(0.33, 0.6), hits=True)


ACTIVITY = Event(
    fall,
    {
        Situation("stand"): 0.45,
        Situation("walk"): 0.32,
        Situation("sit", "chair"): 0.09,
        Situation("sit", "sofa"): 0.02,
        Situation("sit", "bed"): 0.04,
        Situation("lie", "bed"): 0.07,
        Situation("lie", "sofa"): 0.01,
    },
)
