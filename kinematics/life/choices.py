"""What people choose at random: the situation for an activity, a piece of furniture, what to do next."""

from collections.abc import Mapping

import numpy as np

from kinematics.activities import ACTIVITIES
from kinematics.activity import Event, Posture, Routine, Situation
from kinematics.furniture import Piece
from kinematics.life.actor import Actor
from kinematics.life.stage import Stage


def weighted[Choice](rng: np.random.Generator, weights: Mapping[Choice, float]) -> Choice:
    shares = np.array(list(weights.values()))
    return list(weights)[rng.choice(len(shares), p=shares / shares.sum())]


def situations(name: str) -> Mapping[Situation, float]:
    """In which an activity may begin."""
    activity = ACTIVITIES[name]
    if isinstance(activity, Posture):
        return {Situation(name, support): share for support, share in activity.supports.items()}
    return activity.situations if isinstance(activity, Event) else {Situation("stand"): 1.0}


def possible_situations(name: str, stage: Stage) -> dict[Situation, float]:
    """With the furniture that there is, which takes over the share of the kinds that are missing."""
    kinds, every = {piece.kind for piece in stage.usable}, situations(name)
    on_floor = {one: share for one, share in every.items() if one.support == "floor"}
    furnished = {one: share for one, share in every.items() if one.support in kinds}
    gain = (sum(every.values()) - sum(on_floor.values())) / (sum(furnished.values()) or 1.0)
    return on_floor | {one: gain * share for one, share in furnished.items()}


def choose_piece(actor: Actor, support: str) -> Piece | None:
    """Of that kind: the one that they are on, or else one that is free if any is."""
    if support == actor.state.support:
        return actor.state.seat.piece if actor.state.seat else None
    taken = [other.state.seat.piece for other in actor.cast if other.state.seat]
    pieces = [piece for piece in actor.stage.usable if piece.kind == support]
    pieces = [piece for piece in pieces if piece not in taken] or pieces
    return pieces[actor.rng.integers(len(pieces))] if pieces else None


def shuffled(routine: Routine, rng: np.random.Generator) -> list[str]:
    names = [name for name, (count, _) in routine.doings.items() for _ in range(count)]
    return [names[index] for index in rng.permutation(len(names))]
