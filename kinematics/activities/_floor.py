"""The ways between standing, sitting on the floor and lying on it."""

from dataclasses import replace

from kinematics.activities._stances import (
    PROPPED_BEHIND,
    coin,
    crouching,
    feet,
    half_kneeling,
    lying,
    on_all_fours,
    pick,
    propped_on_side,
    sitting_on_floor,
    upright,
)
from kinematics.moves import Arm, Foot, Key, Move


def is_nimble(move: Move) -> bool:
    """Whether, this time, they go by way of a crouch rather than their knees."""
    return coin(move.rng, 0.5 - 1.2 * move.subject.frailty)


def pause(move: Move) -> None:
    """The frail rest between the stages."""
    if coin(move.rng, 0.15 + 0.7 * move.subject.frailty):
        move.wait(move.rng.uniform(0.1, 0.3 + 0.8 * move.subject.frailty))


def kneel(move: Move, lean: float) -> None:
    """From standing, with a step forward or back, onto the right knee."""
    rng, front = move.rng, move.foot(0)
    if coin(rng):
        front += rng.uniform(0.35, 0.55)
        move.step(0, front, 0.0, 0.5)
    else:
        move.step(1, move.foot(1) - rng.uniform(0.4, 0.55), 0.0, 0.5)
    high = upright(move)
    assert high.pelvis_m
    move.to(0.5, Key((*high.pelvis_m[:2], high.pelvis_m[2] - 0.04), lean=0.4 * lean, nod=15))
    move.to(0.55, half_kneeling(move, front, lean))


def rise_from_knee(move: Move) -> None:
    """From `half_kneeling`."""
    front, lean = move.foot(0), move.rng.uniform(25, 50) + 20 * move.subject.frailty
    arms = (Arm(lean - 25, 18, 30, 55), Arm(lean - 15, 15, 15, 30))
    move.to(
        0.55,
        Key((front.real - 0.17, front.imag - 0.08, 0.74 * move.subject.hip_height_m), lean=lean, arms=arms),
    )
    move.step(1, front - 0.22j, -0.1, 0.45)
    move.to(0.7, upright(move))


def sit_back(move: Move, abrupt: bool) -> None:
    """From standing, by a crouch and a hand behind, to sitting on the floor."""
    move.to(0.7, crouching(move))
    x_m = feet(move).real - move.rng.uniform(0.38, 0.52)
    arms = (pick(move.rng, (PROPPED_BEHIND, Arm(60, 15))), PROPPED_BEHIND)
    move.to(0.4 if abrupt else 0.58, Key((x_m, 0, 0.11), lean=move.rng.uniform(0, 25), arms=arms), hit=abrupt)
    move.reframe()


def get_on_all_fours(move: Move) -> None:
    """From standing."""
    kneel(move, move.rng.uniform(25, 60))
    pause(move)
    move.reframe()
    move.to(0.75, on_all_fours(move, 0.0))
    pause(move)


def lower_onto_side(move: Move) -> None:
    """From all fours to `propped_on_side`."""
    move.reframe(-25)
    move.to(0.8, propped_on_side(move, -0.05 - 0.22j))
    move.reframe()


def prop_up(move: Move) -> None:
    """From lying, in the frame of `Move.frame_lying`, to `propped_on_side`."""
    if abs(move.turn - 90) > 35:
        move.to(0.85, lying(move, 0.12j if move.turn > 90 else -0.12j, 90, curled=True))
        pause(move)
    move.to(0.85, propped_on_side(move, move.pelvis))


def sit_from_side(move: Move) -> None:
    """From `propped_on_side`."""
    move.reframe(move.rng.uniform(125, 170))
    move.to(0.9, sitting_on_floor(move, 0.0))


def sit_up(move: Move) -> None:
    """From lying to sitting, which it is called from halfway on."""
    move.frame_lying()
    if move.turn > 135 and coin(move.rng, 0.8 - move.subject.frailty):
        move.reframe(180)
        move.to(0.55, Key(turn=0, tip=-55, nod=25, arms=(pick(move.rng, (PROPPED_BEHIND, Arm(40))),) * 2))
        move.label("sit")
        move.to(0.75, sitting_on_floor(move, 0.0))
    else:
        prop_up(move)
        move.label("sit")
        pause(move)
        sit_from_side(move)


def rise_from_side(move: Move) -> None:
    """From `propped_on_side`."""
    move.shift_frame(move.pelvis - 0.05 + 0.22j, 25)
    move.to(0.8, on_all_fours(move, 0.0))
    rise_from_all_fours(move)


def rise_from_all_fours(move: Move) -> None:
    rng = move.rng
    pause(move)
    move.reframe(mirror=coin(rng))
    if coin(rng, 0.3):  # by walking the feet up to the hands
        move.step(0, 0.05 + 0.14j, 0.0, 0.55)
        move.step(1, -0.14j, 0.45, 1.0)
        arms = (Arm(90, 12),) * 2
        move.to(
            1.0, Key((-0.1, 0, 0.78 * move.subject.hip_height_m), tip=0, lean=rng.uniform(85, 105), arms=arms)
        )
        move.to(1.1, upright(move))
        return
    move.to(0.8, half_kneeling(move, 0.3 + 0.12j, rng.uniform(20, 65)))
    pause(move)
    rise_from_knee(move)


def rise_from_sitting(move: Move) -> None:
    """Over the feet, with a push from one hand."""
    legs = (Foot(0.33, 0.13), Foot(0.28, -0.13))
    move.to(0.55, Key((0, 0, 0.11), 0, 0, 15, 0, legs=legs, arms=(Arm(60, 15), PROPPED_BEHIND)))
    move.to(0.65, replace(crouching(move), side_lean=-8))
    move.to(0.95, upright(move))
