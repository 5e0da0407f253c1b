"""Acts out activities freely: wherever there is room, and taking as long over each as it needs."""

from functools import partial

import numpy as np

from kinematics.activities import ACTIVITIES, fall
from kinematics.activity import Event, Exercise, Posture, Routine, Situation
from kinematics.furniture import Piece
from kinematics.life.actor import Actor
from kinematics.life.choices import choose_piece, possible_situations, shuffled, weighted
from kinematics.life.transfers import (
    Turns,
    carry_on,
    run,
    sit_up,
    stand_at,
    take_up,
    to_feet,
)
from kinematics.motion import MARGIN_S
from kinematics.script import POSTURES, Script

RUN_UP_S = 3.0  # acted before the start and after the end, so that neither is a standstill
_LATEST_EVENT_S = 30.0
_MOST_LEFT_OUT = 8  # doings in a row, for want of room; then someone is stuck, and squeezes out
_STUMBLES = 0.2  # the share of a routine's walks that have one
_LONGEST_WAY_S = 15.0  # from one doing to the next
_ROUTINE_EPISODES = 5  # a routine goes on for this many times as long as other activities


def open_with(actor: Actor, name: str, situation: Situation, seconds: float) -> bool:
    """Cue a new actor: the recording starts in an activity, or has an event in its first `seconds`.

    Whoever is on stage already must not have begun to act. They may be in the way, and then this is False.
    """
    rng, activity = actor.rng, ACTIVITIES[name]
    if not isinstance(activity, Event):
        if name in POSTURES:
            if situation == ("lie", "floor") and rng.random() < 0.3:  # the fallen lie in other ways
                actor.do("fall")
            take_up(actor, name, choose_piece(actor, situation.support))
        actor.cue(actor.now_s + RUN_UP_S)
        return True
    actor.cue(0.0)  # for now, so as to heed the others
    if not happen(actor, name, situation, min(0.6 * seconds, _LATEST_EVENT_S) + RUN_UP_S):
        return False
    start_s, end_s = actor.span_s(actor.takes[-1], name)
    spare_s = max(seconds - (end_s - start_s), 0.1 * seconds)
    actor.cue(start_s - min(rng.uniform(0.25, 0.6) * spare_s, _LATEST_EVENT_S))
    return True


def happen(actor: Actor, name: str, situation: Situation, before_s: float) -> bool:
    """Get into a situation, spending at least `before_s` on it, and do an event."""
    rng, piece = actor.rng, choose_piece(actor, situation.support)
    if situation.posture in POSTURES:
        if situation == ("lie", "floor") and not actor.others and actor.now_s < 0.1 and rng.random() < 0.4:
            actor.do("fall")
        if not take_up(actor, situation.posture, piece):
            return False
        run(carry_on(actor, situation.posture, actor.now_s + before_s))
        return actor.do(name)
    if not to_feet(actor):
        return False
    if situation.posture == "walk":
        return actor.attempt(lambda: _walk_into(actor, name, max(before_s, 1.5) + rng.uniform(0, 2)), 4)
    return actor.attempt(lambda: _stand_before(actor, name, piece, before_s), 2)


def _walk_into(actor: Actor, name: str, seconds: float) -> bool:
    return actor.roam("walk", seconds, stops=False) and actor.do(name)


def _stand_before(actor: Actor, name: str, piece: Piece | None, before_s: float) -> bool:
    """They have just walked up, or have been standing there, or have been busy on the spot."""
    rng, seat = actor.rng, actor.stage.seat(piece, actor.rng) if piece else None
    waits_s = weighted(rng, {0.0: 4 if seat else 2, rng.uniform(0.4, 2.5): 2, before_s: 1.5 if seat else 3})
    run(carry_on(actor, weighted(rng, {"walk": 3, "stand": 1, "other": 1}), actor.now_s + before_s - waits_s))
    if not (actor.go(seat.front, seat.heading_rad) if seat else stand_at(actor, None)):
        return False
    run(
        carry_on(
            actor,
            "other" if waits_s > 2.5 and not seat and rng.random() < 0.25 else "stand",
            actor.now_s + waits_s,
        )
    )
    return actor.do(name, seat)


def improvise(actor: Actor, script: Script, leads: bool) -> Turns:
    """A script's activities in their order, each for about as long.

    The actor has opened with the first, unless that is an event and it is someone else who `leads`.
    """
    end_s, waits = (
        script.seconds + RUN_UP_S,
        not leads and isinstance(ACTIVITIES[script.activities[0]], Event),
    )
    if waits:
        yield from carry_on(actor, str(actor.rng.choice(["stand", "walk"])), actor.rng.uniform(0.0, 4.0))
    for number, (name, start_s, stop_s) in enumerate(script.episodes):
        lasts_s = stop_s - max(start_s, 0.0)
        if isinstance(ACTIVITIES[name], Routine):
            lasts_s = np.clip(script.seconds / 4, lasts_s, _ROUTINE_EPISODES * lasts_s)
        if actor.now_s < script.seconds + MARGIN_S:
            begun_s = actor.now_s if number else 0.0
            yield from live(actor, name, min(begun_s + lasts_s, end_s), begun=not (number or waits))
    yield from _go_on(actor, end_s)


def live(actor: Actor, name: str, until_s: float, begun: bool = False) -> Turns:
    """Take up an activity as soon as nobody is in the way, and keep to it or to what it leads to."""
    activity = ACTIVITIES[name]
    if isinstance(activity, Routine):
        yield from keep_house(actor, activity, until_s)
        return
    lasts_s = until_s - actor.now_s
    while not (begun or actor.attempt(lambda: _begin(actor, name), 3)):
        actor.remain(1.0)
        yield
        if actor.now_s >= until_s:
            return
    yield
    if isinstance(activity, Event):
        yield from _go_on(actor, until_s)
    else:
        yield from carry_on(actor, name, max(until_s, actor.now_s + 0.6 * lasts_s))


def _begin(actor: Actor, name: str) -> bool:
    activity, state, rng = ACTIVITIES[name], actor.state, actor.rng
    leaves_bed = state.posture == "lie" and state.seat and name not in ("lie", "get_up")
    if leaves_bed and rng.random() < 0.35 and sit_up(actor):  # to come round on its edge
        actor.remain(rng.uniform(1.0, 5.0))
    if not isinstance(activity, Event | Posture):
        if not to_feet(actor):
            return False
        cramped = actor.others or not actor.stage.is_open(actor.state.place)
        if isinstance(activity, Exercise) and cramped and (name != "stand" or rng.random() < 0.5):
            return stand_at(actor, None)
        return True
    choices = possible_situations(name, actor.stage)
    here = Situation(actor.state.posture, actor.state.support)
    if not choices:
        return False
    if isinstance(activity, Event):
        situation = weighted(rng, {one: share * (3 if one == here else 1) for one, share in choices.items()})
        return happen(actor, name, situation, rng.uniform(1.0, 3.0) * (situation.posture in POSTURES))
    piece = choose_piece(actor, weighted(rng, choices).support)
    if piece and name == "lie" and rng.random() < 0.4 and take_up(actor, "sit", piece):
        actor.remain(rng.uniform(1.0, 5.0))
    return take_up(actor, name, piece)


def _go_on(actor: Actor, until_s: float) -> Turns:
    """What follows an event. Those on their feet soon do something else, and some of the fallen get up."""
    rng = actor.rng
    while until_s - actor.now_s > 0.015:
        state = actor.state
        if state.posture not in POSTURES:
            name = weighted(rng, {"walk": 5, "stand": 3, "other": 1})
            end_s = min(actor.now_s + rng.uniform(2.0, 8.0), until_s)
            if name != "other" or not actor.if_there_is_room(
                partial(actor.exercise, name, end_s - actor.now_s)
            ):
                yield from carry_on(actor, "stand" if name == "other" else name, end_s)
        elif state.fallen and rng.random() < 0.65 - 0.5 * actor.style.subject.frailty:
            yield from carry_on(actor, state.posture, min(actor.now_s + 3.0 * 8 ** rng.random(), until_s))
            if actor.now_s < until_s - 1.0:
                rise = sit_up if state.posture == "lie" and rng.random() < 0.55 else to_feet
                actor.if_there_is_room(partial(rise, actor))
        else:
            yield from carry_on(actor, state.posture, until_s)


def keep_house(actor: Actor, routine: Routine, until_s: float, punctual: bool = False) -> Turns:
    """Doings are dealt like cards, so that none is long in coming. The `punctual` start none too late."""
    rng, left_out = actor.rng, 0
    deck: list[str] = []
    while until_s - actor.now_s > 0.015:
        deck = deck or shuffled(routine, rng)
        name = deck.pop()
        if punctual and until_s - actor.now_s < _LONGEST_WAY_S:
            walks = actor.state.posture not in POSTURES and rng.random() < 0.6
            yield from carry_on(
                actor, "walk" if walks else actor.state.posture, min(actor.now_s + 5.0, until_s)
            )
            continue
        lasts_s = rng.uniform(*routine.doings[name][1])
        may_be_left = left_out < _MOST_LEFT_OUT
        if may_be_left and not actor.if_there_is_room(partial(_begin, actor, name)):
            left_out += 1
            actor.remain(0.5)
            yield
            continue
        left_out = 0
        if name == "walk" and may_be_left and rng.random() < _STUMBLES:
            actor.if_there_is_room(partial(_stumble, actor))
        yield from live(actor, name, min(actor.now_s + lasts_s, until_s), begun=may_be_left)


def _stumble(actor: Actor) -> None:
    if actor.roam("walk", actor.rng.uniform(1.8, 3.5), stops=False):
        actor.play(fall.stumble(actor.style, actor.state))
