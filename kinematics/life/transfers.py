"""The walks and transitions that take someone from where they are to a posture somewhere else."""

from collections.abc import Iterator

import numpy as np

from kinematics.activities import ACTIVITIES, get_up
from kinematics.activity import Gait
from kinematics.furniture import Piece
from kinematics.life.actor import Actor
from kinematics.life.stage import xy_m
from kinematics.script import POSTURES

Turns = Iterator[None]  # an actor's part, which yields whenever someone else may move
Where = Piece | complex | None  # furniture, a place on the floor, or anywhere on it

_BOUT_S, _BOUT_IN_COMPANY_S = 30.0, 6.0
_SHORTEST_WALK_S = 2.0


def to_feet(actor: Actor) -> bool:
    state = actor.state
    if state.posture not in POSTURES:
        return True
    return actor.do("stand_up" if state.posture == "sit" and state.seat else "get_up")


def sit_up(actor: Actor) -> bool:
    return actor.attempt(lambda: actor.play(get_up.sit_up(actor.style, actor.state)), 4)


def stand_at(actor: Actor, where: Where, gait: str = "walk") -> bool:
    """At a place, or before a piece of furniture and facing it."""
    stage, rng = actor.stage, actor.rng
    if isinstance(where, Piece):
        place = complex(*where.approaches_m[np.argmax(stage.area.clearance_m(where.approaches_m))])
        heading_rad = float(np.angle(complex(*where.position_m) - place))
    else:
        place = stage.open_place(rng) if where is None else where
        heading_rad = stage.facing_rad(place, rng)
    return to_feet(actor) and actor.go(place, heading_rad, gait)


def is_at(actor: Actor, where: Where) -> bool:
    state = actor.state
    if state.seat:
        return state.seat.piece == where
    return where is None or (isinstance(where, complex) and abs(state.place - where) < 0.8)


def go_and_do(actor: Actor, name: str, where: Where) -> bool:
    """Walk to furniture or a place, and do an event there that starts from standing."""
    if isinstance(where, Piece):
        seat = actor.stage.seat(where, actor.rng)
        return actor.go(seat.front, seat.heading_rad) and actor.do(name, seat)
    if where is None:
        return stand_at(actor, None) and actor.do(name)
    mark, seed, heading_rad = (
        len(actor.takes),
        int(actor.rng.integers(2**63)),
        actor.stage.facing_rad(where, actor.rng),
    )

    def act(place: complex) -> bool:
        arrived = actor.go(place, heading_rad)
        actor.reseed(seed)
        return arrived and actor.do(name)

    # A rehearsal shows where to stand, so as to end up at the place.
    missed = actor.state.place - where if act(where) else 0j
    del actor.takes[mark:]
    return act(
        complex(
            *actor.stage.floor.nearest_open_m(actor.stage.floor.area.confined_m(xy_m(where - missed)[None]))[
                0
            ]
        )
    )


def take_up(actor: Actor, posture: str, where: Where) -> bool:
    """Come to sit or lie."""
    if actor.state.posture in POSTURES and is_at(actor, where):
        if actor.state.posture == posture:
            return True
        return actor.do("lie_down") if posture == "lie" else sit_up(actor)
    event = "sit_down" if posture == "sit" else "lie_down"
    return to_feet(actor) and actor.attempt(lambda: go_and_do(actor, event, where), 3)


def carry_on(actor: Actor, name: str, until_s: float) -> Turns:
    """Keep up a gait, an exercise or the posture that they are in, in bouts that let others move too."""
    while (left_s := until_s - actor.now_s) > 0.015:
        bout_s = _BOUT_IN_COMPANY_S if actor.others and name not in POSTURES else _BOUT_S
        bout_s = left_s if left_s < 1.5 * bout_s else bout_s
        if isinstance(ACTIVITIES[name], Gait):
            if bout_s < _SHORTEST_WALK_S or not (
                actor.roam(name, bout_s) or actor.roam(name, _SHORTEST_WALK_S)
            ):
                actor.remain(min(bout_s, 1.0))
        elif name in POSTURES:
            actor.remain(bout_s)
        else:
            actor.exercise(name, left_s if left_s < 2 * _BOUT_S else _BOUT_S)
        yield


def run(turns: Turns) -> None:
    """Act a part through, while everyone else waits."""
    for _ in turns:
        pass
