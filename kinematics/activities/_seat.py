"""The ways onto a seat and off it. Their frame has its origin on the edge, and x pointing away from it.

The lean and the times follow chair transfers in the UTKinect recordings.
"""

import math
from dataclasses import replace

from kinematics.activities._stances import (
    ON_THIGH,
    coin,
    feet,
    lying,
    pick,
    seat_height_m,
    upright,
)
from kinematics.moves import Arm, Foot, Key, Leg, Move
from kinematics.seats import Seat


def frame_at(move: Move, seat: Seat) -> None:
    move.set_frame(seat.edge, seat.heading_rad, coin(move.rng))


def frame_along(move: Move, seat: Seat) -> None:
    """For lying: x points to the pillow, and y away from the edge."""
    move.set_frame(seat.edge, seat.pillow_rad, math.sin(seat.heading_rad - seat.pillow_rad) < 0)


def _helping_arms(move: Move, lean: float) -> tuple[Arm, Arm]:
    """On the knees, on the seat or its arms, hanging, or swung forward."""
    on_knees, on_seat = Arm(0.5 * lean, 14, 25, 60), Arm(-22, 20, 0, 45)
    free = (Arm(0.8 * lean, 8, 10, 20), Arm(lean + 25, 10, 15, 35))
    arms = (on_knees, on_seat) if coin(move.rng, move.subject.frailty) else (on_knees, on_seat, *free)
    arm = pick(move.rng, arms)
    return arm, arm if coin(move.rng, 0.75) else pick(move.rng, arms)


def lower_onto(move: Move, seat: Seat, abrupt: bool) -> None:
    """From standing before it until the seat takes the weight."""
    rng, start, top_m = move.rng, move.pelvis, move.height_m
    end = complex(-min(rng.uniform(0.17, 0.3), seat.depth_m - 0.15), 0.0)
    lean, drop_m = rng.uniform(15, 40) if abrupt else rng.uniform(28, 58), top_m - seat_height_m(seat)
    arms = _helping_arms(move, lean)

    def key(back: float, down: float, leaning: float) -> Key:
        place = start + back * (end - start)
        return Key((place.real, place.imag, top_m - down * drop_m), 0, 0, leaning * lean, nod=8, arms=arms)

    move.to(0.45, key(0.1, 0.05, 0.5))
    if abrupt:
        move.to(0.5, key(0.7, 0.5, 1.0))
        move.to(0.2, key(1.0, 1.0, 0.7), hit=True)
    else:
        move.to(0.52, key(0.55, 0.55, 1.0))
        move.to(0.52, key(1.0, 1.0, 0.8))


def sit_back(move: Move, seat: Seat, abrupt: bool) -> None:
    """After `lower_onto`. Someone who drops onto a seat rocks back, and their feet may leave the floor."""
    rng = move.rng
    lean = rng.uniform(furthest_back(move, seat), 14)
    if abrupt:
        legs = [move.foot(side) + rng.uniform(0.05, 0.25) for side in range(2)]
        for side, place in enumerate(legs):
            move.step(side, place, 0.0, rng.uniform(0.4, 0.7), rng.uniform(0.01, 0.18))
        move.to(0.7, Key(lean=0.8 * furthest_back(move, seat), nod=0))
    move.to(0.55, Key(lean=lean, nod=8 - 0.4 * lean, arms=(ON_THIGH, ON_THIGH)))


def furthest_back(move: Move, seat: Seat) -> float:
    """The lean at which the shoulders meet the back."""
    room_m = seat.depth_m + move.pelvis.real - 0.09
    return -math.degrees(
        math.asin(min(max(room_m / move.subject.trunk_m, 0.0), 0.2 if seat.piece.kind == "bed" else 0.6))
    )


def get_ready(move: Move, seat: Seat) -> float:
    """Slide forward, draw in the feet and bow. Returns the lean."""
    rng, frailty = move.rng, move.subject.frailty
    lean, x_m = rng.uniform(26, 48) + 12 * frailty, max(move.pelvis.real, -0.24)
    far_m = max(abs(move.foot(side) - complex(0.14, 0.12 - 0.24 * side)) for side in range(2))
    if x_m - move.pelvis.real > 0.06 or far_m > 0.25:
        move.to(0.5, Key((x_m, 0, seat_height_m(seat)), 0, 0, 12, 0, 0))
    for side in range(2):
        place = complex(rng.uniform(0.1, 0.17), (1 - 2 * side) * rng.uniform(0.09, 0.15))
        move.step(side, place, -0.45, 0.3 - 0.1 * side, 0.02)
    move.to(
        0.55, Key((x_m, 0, seat_height_m(seat)), 0, 0, 0.9 * lean, 0, 0, -5, arms=_helping_arms(move, lean))
    )
    return lean


def lift_off(move: Move, seat: Seat, lean: float, share: float, lasts_s: float) -> None:
    """Come `share` of the way up."""
    place, low_m = move.pelvis + 0.38 * (feet(move) - move.pelvis), seat_height_m(seat)
    move.to(
        lasts_s, Key((place.real, place.imag, low_m + share * (move.subject.hip_height_m - low_m)), lean=lean)
    )


def rise(move: Move, seat: Seat) -> None:
    """From sitting to standing. The frail may rock, or come up a little and drop back, before they manage."""
    rng = move.rng
    lean = get_ready(move, seat)
    seated = Key((move.pelvis.real, move.pelvis.imag, move.height_m), lean=rng.uniform(5, 20))
    for _ in range(rng.binomial(2, 0.45 * move.subject.frailty**2)):
        if coin(rng):
            lift_off(move, seat, lean, rng.uniform(0.1, 0.4), 0.35)
        move.to(0.3, seated, hit=True)
        move.wait(rng.uniform(0.0, 0.5))
        move.to(0.4, Key(lean=0.9 * lean))
    lift_off(move, seat, lean, 0.14, 0.3)
    standing = upright(move)
    move.meanwhile(0.0, 0.5, Key(standing.pelvis_m))
    move.to(0.75, Key(lean=standing.lean, nod=standing.nod, arms=standing.arms))


def _tipped_on_edge(move: Move, seat: Seat, x_m: float) -> Key:
    """Halfway between sitting and lying, in `frame_along`: on one elbow, with the knees over the edge."""
    legs = (Leg(70, 70, -12), Leg(75, 75, 15))
    arms = (Arm(45, -10, 30, 50), Arm(15, 45, 0, 60))
    return Key((x_m, -0.24, seat.height_m + 0.135), 95, 42, 8, move.rng.uniform(-6, 8), 0, 5, legs, arms)


def recline(move: Move, seat: Seat, abrupt: bool) -> None:
    """From sitting on the edge to lying."""
    rng = move.rng
    frame_along(move, seat)
    berth, curled = move.in_frame(seat.berth), seat.piece.kind == "sofa"
    while abs(berth.real - move.pelvis.real) > 0.45:  # shuffle along first
        move.to(0.5, Key(lean=20))
        shift_m = math.copysign(0.35, berth.real - move.pelvis.real)
        for side in range(2):
            move.step(side, move.foot(side) + shift_m, -0.3 * side, 0.4, 0.03)
        move.to(0.5, Key((move.pelvis.real + shift_m, move.pelvis.imag, move.height_m), lean=10))
    near = complex((move.pelvis.real + berth.real) / 2, max(berth.imag, -0.33))
    move.to(0.75 if abrupt else 1.05, _tipped_on_edge(move, seat, move.pelvis.real))
    turn = rng.uniform(85, 105) if coin(rng) else rng.uniform(130, 175)
    move.to(0.65 if abrupt else 1.0, lying(move, near, turn, seat.height_m, True), hit=abrupt)
    turn = pick(rng, (180, 180, 170, 90, 100) if turn < 120 else (180, 180, 170, 260))
    move.to(0.9 + abs(turn - move.turn) / 150, lying(move, berth, turn, seat.height_m, curled))


def flop_back(move: Move, seat: Seat) -> None:
    """From sitting on the edge of a bed, backwards across it, and then round onto the pillow."""
    rng = move.rng
    frame_along(move, seat)
    place, slant = move.pelvis, rng.uniform(30, 65 if seat.depth_m > 1.2 else 40)
    move.reframe(-slant)
    legs = (Leg(rng.uniform(10, 60), rng.uniform(50, 80)), Leg(rng.uniform(10, 60), rng.uniform(50, 80)))
    move.to(rng.uniform(0.65, 1.0), replace(lying(move, 0.04, 165, seat.height_m), legs=legs), hit=True)
    move.wait(rng.uniform(0.1, 0.6))
    frame_along(move, seat)
    berth = move.in_frame(seat.berth)
    move.to(0.9, lying(move, (place + berth) / 2, 175, seat.height_m, curled=True))
    move.to(0.9, lying(move, berth, pick(rng, (180, 180, 105)), seat.height_m))


def sit_on_edge(move: Move, seat: Seat) -> None:
    """From lying."""
    rng = move.rng
    frame_along(move, seat)
    x_m = move.pelvis.real
    if -135 < move.turn < 20:  # facing away, or down
        move.to(0.9, lying(move, move.pelvis + 0.1j, 180 if move.turn < -45 else 45, seat.height_m, True))
    if abs(move.turn) > 150 and coin(
        rng, 0.5 - move.subject.frailty
    ):  # straight up, then swing the legs round
        legs = (Leg(85, 60, rests_m=seat.height_m + 0.05),) * 2
        arms = (Arm(-35, 22, 0, 20),) * 2
        move.to(0.95, Key((x_m, move.pelvis.imag, seat_height_m(seat)), 170, 22, 0, 0, 0, 20, legs, arms))
        legs = (Leg(95, 35),) * 2
        move.to(0.6, Key((x_m, -0.3, seat_height_m(seat)), 115, 12, legs=legs))
    else:
        move.to(0.8 + abs(move.pelvis.imag + 0.3), lying(move, complex(x_m, -0.3), 92, seat.height_m, True))
        move.to(0.95, _tipped_on_edge(move, seat, x_m))
    down = (Foot(x_m - 0.12, 0.18), Foot(x_m + 0.12, 0.18))
    move.to(0.75, Key((x_m, -0.2, seat_height_m(seat)), 90, 0, 12, 0, 0, 10, down, (Arm(-8, 22),) * 2))
