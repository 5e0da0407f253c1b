"""Follows a written script: each step at its time and place, after the walks and transitions it needs."""

import math
from dataclasses import dataclass

import numpy as np

from kinematics.activities import ACTIVITIES
from kinematics.activity import Event, Gait, Posture, Routine, Situation
from kinematics.errors import KinematicsError
from kinematics.furniture import Piece
from kinematics.life.actor import Actor, Take
from kinematics.life.choices import choose_piece, possible_situations, situations, weighted
from kinematics.life.improvising import RUN_UP_S, keep_house
from kinematics.life.stage import Stage
from kinematics.life.transfers import Turns, Where, carry_on, run, stand_at, take_up, to_feet
from kinematics.script import POSTURE_AFTER, POSTURES, Place, Script
from kinematics.seats import Seat

_USUAL_WAY_S = 12.0  # allowed for a way that is still blocked
_ON_TIME_S = 0.3
_TRIES = 6


@dataclass(eq=False)
class Step:
    name: str
    start_s: float
    end_s: float
    place: Place
    then: str | None  # the next step's activity
    seat: Seat | None = None  # that an event makes for, once it is chosen

    def __str__(self) -> str:
        return f"the script's {self.name!r} at {self.start_s:g} s"


def steps_of(script: Script, stage: Stage) -> list[Step]:
    """Refuses a place that cannot be used."""
    names, places = script.activities, list(script.places or [None] * len(script.activities))
    for number, name in enumerate(names[:-1]):  # sitting down leads to where the sitting is done
        if name in ("sit_down", "lie_down") and names[number + 1] == POSTURE_AFTER[name]:
            places[number] = places[number] or places[number + 1]
    spans_s = (0.0, *script.changes_s), (*script.changes_s, script.seconds)
    steps = list(map(Step, names, *spans_s, places, (*names[1:], None), strict=True))
    for step in steps:
        _check(step, stage)
    return steps


def _check(step: Step, stage: Stage) -> None:
    if step.place is None:
        return
    support = step.place.kind if isinstance(step.place, Piece) else step.place
    if isinstance(support, tuple):
        if stage.area.clearance_m(np.array(support)) < 0:
            raise KinematicsError(f"{step} is at {support}, outside the area; move it, or enlarge the area")
        for piece in stage.furniture:
            if piece.clearance_m(np.array(support)) < 0.1:
                raise KinematicsError(
                    f"{step} is at {support}, in the {piece.kind}; move it, or name that piece"
                )
        support = "floor"
    if isinstance(ACTIVITIES[step.name], Posture | Event):
        supports = dict.fromkeys(situation.support for situation in situations(step.name))
        if support not in supports:
            raise KinematicsError(
                f"{step} cannot be done on the {support}; use the {' or the '.join(supports)}"
            )
        if support != "floor" and not any(step.place in (piece, piece.kind) for piece in stage.usable):
            raise KinematicsError(
                f"{step} needs the {support}, but nobody can stand before it in this area; "
                "move the furniture, or enlarge the area"
            )


def open_at(actor: Actor, step: Step) -> None:
    """Cue a new actor for the first step."""
    _prepare(actor, step)
    starts_now = isinstance(ACTIVITIES[step.name], Event) or _has_a_goal(step)
    seed = int(actor.rng.integers(2**62))
    actor.reseed(seed)
    actor.cue(actor.now_s + (_lead_in_s(actor, step) if starts_now else RUN_UP_S))
    actor.reseed(seed)


def follow(actor: Actor, steps: list[Step]) -> Turns:
    """The actor has opened at the first step."""
    for number, step in enumerate(steps):
        if number:
            yield from _lead_into(actor, steps[number - 1], step)
        if number and actor.now_s >= step.end_s:
            raise KinematicsError(
                f"{step} cannot begin until {actor.now_s:.1f} s, when its time is over; "
                "leave more time for the walk and the transitions that come before it"
            )
        while not _begin(actor, step):
            yield from _wait(actor, step)
        yield
    yield from _fill(actor, steps[-1], steps[-1].end_s + RUN_UP_S)


def _wait(actor: Actor, step: Step) -> Turns:
    actor.remain(0.5)
    if actor.now_s >= step.end_s:
        raise KinematicsError(
            f"{step} finds someone else in the way; give people places or times further apart"
        )
    yield


def _has_a_goal(step: Step) -> bool:
    return isinstance(ACTIVITIES[step.name], Gait) and step.place is not None


def _where(actor: Actor, place: Place) -> Where:
    if isinstance(place, str):
        return choose_piece(actor, place) or next(one for one in actor.stage.furniture if one.kind == place)
    return complex(*place) if isinstance(place, tuple) else place


def _situation(actor: Actor, step: Step, where: Where) -> Situation:
    """For a posture or an event: the one that takes the least getting into."""
    state = actor.state
    if step.place is None:
        choices = possible_situations(step.name, actor.stage)
        stays = state.posture in POSTURES or step.name not in ("sit_down", "lie_down", *POSTURES)
        support = state.support if stays else ""
    else:
        choices, support = dict(situations(step.name)), where.kind if isinstance(where, Piece) else "floor"
    choices = {one: share for one, share in choices.items() if one.support == support} or choices
    order = (state.posture, "stand", "sit", "lie")
    posture = next(posture for posture in order if any(one.posture == posture for one in choices))
    return weighted(actor.rng, {one: share for one, share in choices.items() if one.posture == posture})


def _prepare(actor: Actor, step: Step) -> bool:
    """Bring someone to the instant at which a step can begin."""
    activity, where = ACTIVITIES[step.name], _where(actor, step.place)
    if not isinstance(activity, Posture | Event):
        if where is None or isinstance(activity, Gait):
            return isinstance(activity, Routine) or to_feet(actor)
        return stand_at(actor, where)
    situation = _situation(actor, step, where)
    where = choose_piece(actor, situation.support) if where is None else where
    if situation.posture in POSTURES:
        return take_up(actor, situation.posture, where)
    step.seat = actor.stage.seat(where, actor.rng) if isinstance(where, Piece) else None
    if step.seat:
        return to_feet(actor) and actor.go(step.seat.front, step.seat.heading_rad)
    return to_feet(actor) if where is None else stand_at(actor, where)


def _begin(actor: Actor, step: Step) -> bool:
    if _has_a_goal(step):
        return stand_at(actor, _where(actor, step.place), step.name)
    if not isinstance(ACTIVITIES[step.name], Event):
        return True

    def suits_the_next_step() -> bool:
        mark = len(actor.takes)
        if not actor.do(step.name, step.seat):
            return False
        over = actor.span_s(actor.takes[mark], step.name)[1] <= step.end_s
        return over and (step.then not in POSTURES or actor.state.posture in ("stand", step.then))

    return actor.attempt(suits_the_next_step, _TRIES) or actor.do(step.name, step.seat)


def _fill(actor: Actor, step: Step, until_s: float) -> Turns:
    """Go on with a step that has begun."""
    activity = ACTIVITIES[step.name]
    if isinstance(activity, Routine):
        yield from keep_house(actor, activity, until_s, punctual=step.then is not None)
    goes_on = not (isinstance(activity, Event | Routine) or _has_a_goal(step))
    yield from carry_on(actor, step.name if goes_on else actor.state.posture, until_s)


def _lead_into(actor: Actor, step: Step, following: Step) -> Turns:
    """Go on with one step for as long as leaves time to prepare for the next. Only trying tells how long."""
    at_s, seed, mark = following.start_s, int(actor.rng.integers(2**62)), len(actor.takes)

    def rehearse() -> tuple[float, float] | None:
        """Prepare. Returns the time that this takes, and the lead-in of the step itself."""
        actor.reseed(seed)
        began_s = actor.now_s
        if not _prepare(actor, following):
            return None
        way_s = actor.now_s - began_s
        actor.reseed(seed + 1)
        return way_s, _lead_in_s(actor, following)

    needs_s = sum(rehearse() or [_USUAL_WAY_S])
    del actor.takes[mark:]
    yield from _fill(actor, step, at_s - needs_s - 4.0)
    left_s = at_s - actor.now_s
    if _runs_on(step, following) and left_s > 1.0 and actor.roam(step.name, left_s, stops=False):
        return

    mark = len(actor.takes)
    tried: list[tuple[float, float, list[Take], Seat | None]] = []  # with how far each is from on time
    while len(tried) < _TRIES and not (tried and tried[-1][0] < _ON_TIME_S):
        run(_fill(actor, step, at_s - needs_s))
        times_s = rehearse()
        needs_s, lead_in_s = (sum(times_s), times_s[1]) if times_s else (needs_s, math.inf)
        early_s = at_s - lead_in_s - actor.now_s
        tried.append((max(early_s, -50 * early_s - 1), lead_in_s, actor.takes[mark:], following.seat))
        del actor.takes[mark:]
        seed += 2 * (times_s is None)
    _, lead_in_s, takes, following.seat = min(tried, key=lambda one: one[0])
    if lead_in_s < math.inf:
        actor.takes += takes
        yield from carry_on(actor, actor.state.posture, at_s - lead_in_s)
        actor.reseed(seed + 1)
        return
    yield from _fill(actor, step, at_s)
    while not actor.attempt(lambda: _prepare(actor, following), 2):
        yield from _wait(actor, following)


def _lead_in_s(actor: Actor, step: Step) -> float:
    """How long an event takes to get to its label, as when someone first rolls to the edge of the bed."""
    mark, began_s = len(actor.takes), actor.now_s
    if not (isinstance(ACTIVITIES[step.name], Event) and _begin(actor, step)):
        return 0.0
    lead_in_s = actor.span_s(actor.takes[mark], step.name)[0] - began_s
    del actor.takes[mark:]
    return lead_in_s


def _runs_on(step: Step, following: Step) -> bool:
    """Whether an event catches someone in mid-stride."""
    roams = isinstance(ACTIVITIES[step.name], Gait) and step.place is None
    return roams and following.place is None and Situation("walk") in situations(following.name)
