"""Sets the stage for daily life, brings everyone on, and lets them take turns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import cast

import numpy as np

from kinematics.activities import ACTIVITIES
from kinematics.activity import Event, Posture, Routine, Situation, Style
from kinematics.body.subject import Subject
from kinematics.errors import KinematicsError
from kinematics.furniture import Kind, Piece
from kinematics.life.actor import Actor
from kinematics.life.choices import possible_situations, shuffled, situations, weighted
from kinematics.life.following import Step, follow, open_at, steps_of
from kinematics.life.improvising import improvise, open_with
from kinematics.life.stage import Fault, Stage
from kinematics.life.transfers import Turns
from kinematics.motion import Motion
from kinematics.navigation.arranging import arrange
from kinematics.script import POSTURE_AFTER, POSTURES, Script

_HOME: tuple[Kind, ...] = ("bed", "chair", "sofa", "table")
_ARRANGEMENTS = 10
_OPENINGS = (60, 20, 4)  # how many are tried, to be rid of each kind of `Fault`


def is_daily_life(script: Script) -> bool:
    """Whether it takes more than going about and exercising."""
    return any(script.places) or any(
        isinstance(ACTIVITIES[name], Posture | Event | Routine) for name in script.activities
    )


def improvise_together(
    subjects: Sequence[Subject], scripts: Sequence[Script], stage: Stage, rng: np.random.Generator
) -> list[Motion]:
    """Each keeps to the order of their script, and roughly to its times."""
    names = [name for script in scripts for name in script.activities]
    actors: list[Actor] = []
    if (
        len(names) == 1
        and not isinstance(ACTIVITIES[names[0]], Routine)
        and not _is_furnished_for(names[0], stage)
    ):
        # One person who does one thing has any kind of furniture for it, anywhere.
        situation = weighted(rng, situations(names[0]))

        def alone() -> Actor | None:
            own = stage if situation.support == "floor" else stage.with_a(cast(Kind, situation.support), rng)
            return _opened(Style(subjects[0], rng), own, actors, names[0], situation, scripts[0])

        bring_on(actors, alone)
    else:
        stage = furnished(stage, names, len(subjects), rng)
        for person in reversed(range(len(subjects))):  # the first comes last, and finds a way round the rest
            _enter(Style(subjects[person], rng), stage, actors, scripts[person], leads=not person)
        actors.reverse()
    parts = [
        improvise(actor, script, actor is actors[0]) for actor, script in zip(actors, scripts, strict=True)
    ]
    return take_turns(actors, parts, scripts[0].seconds)


def follow_together(
    subjects: Sequence[Subject], scripts: Sequence[Script], stage: Stage, rng: np.random.Generator
) -> list[Motion]:
    """Each keeps to the times and places of their script."""
    places = [place for script in scripts for place in script.places]
    named = [place for place in places if isinstance(place, Piece)]
    stage = replace(stage, furniture=tuple(dict.fromkeys([*stage.furniture, *named])))
    stage = replace(stage, marks_m=tuple(place for place in places if isinstance(place, tuple)))
    for kind in dict.fromkeys(cast(Kind, place) for place in places if isinstance(place, str)):
        if all(piece.kind != kind for piece in stage.furniture):
            stage = _with_arranged(stage, [kind], rng, needed=kind)
    steps = [steps_of(script, stage) for script in scripts]
    stage = furnished(stage, _may_bring_furniture(steps), len(subjects), rng)
    actors: list[Actor] = []
    for subject, own in zip(subjects, steps, strict=True):
        bring_on(actors, partial(_opened_at, Style(subject, rng), stage, actors, own[0]))
    return take_turns(actors, list(map(follow, actors, steps, strict=True)), scripts[0].seconds)


def _may_bring_furniture(steps: Sequence[Sequence[Step]]) -> list[str]:
    """The activities that have no place, and do not simply go on from the step before."""
    names = []
    for own in steps:
        for before, step in zip([None, *own], own, strict=False):
            posture = POSTURE_AFTER.get(before.name, before.name) if before else "stand"
            goes_on = posture in POSTURES and not isinstance(ACTIVITIES[step.name], Routine)
            if (
                step.place is None
                and step.name not in ("fall", "bend")
                and (step.name == "stand_up" or not goes_on)
            ):
                names.append(step.name)
    return names


def _opened_at(style: Style, stage: Stage, actors: list[Actor], step: Step) -> Actor:
    actor = _new_actor(style, stage, actors)
    open_at(actor, step)
    return actor


def _new_actor(style: Style, stage: Stage, actors: list[Actor]) -> Actor:
    place = stage.open_place(style.rng)
    return Actor(style, stage, actors, place, stage.facing_rad(place, style.rng))


def _enter(style: Style, stage: Stage, actors: list[Actor], script: Script, leads: bool) -> None:
    def draw() -> tuple[str, Situation]:
        name, activity = script.activities[0], ACTIVITIES[script.activities[0]]
        if isinstance(activity, Routine):
            name = next(
                one for one in shuffled(activity, style.rng) if not isinstance(ACTIVITIES[one], Event)
            )
        elif isinstance(activity, Event) and not leads:
            name = "stand"
        return name, weighted(style.rng, possible_situations(name, stage))

    first = draw()  # which is kept to, unless others may be in its way
    bring_on(actors, lambda: _opened(style, stage, actors, *(draw() if actors else first), script))


def _opened(
    style: Style, stage: Stage, actors: list[Actor], name: str, situation: Situation, script: Script
) -> Actor | None:
    actor = _new_actor(style, stage, actors)
    return actor if open_with(actor, name, situation, min((*script.changes_s, script.seconds))) else None


def bring_on(actors: list[Actor], opened: Callable[[], Actor | None]) -> None:
    """Add the actor whose opening fits best."""
    fault, best = Fault(crowding_m=math.inf), None
    for tried in count(1):
        if (actor := opened()) and (own := actor.fault(actor.takes, strictly=True)) < fault:
            fault, best = own, actor
        if all(tried >= tries for size_m, tries in zip(fault, _OPENINGS, strict=True) if size_m):
            break
    if best is None or fault.crowding_m:
        raise KinematicsError(
            f"there is no room for {len(actors) + 1} people to start without touching; "
            "use fewer people, a larger area, or places further apart"
        )
    actors.append(best)


def take_turns(actors: Sequence[Actor], parts: Sequence[Turns], seconds: float) -> list[Motion]:
    """Whoever is furthest behind goes next."""
    playing = dict(zip(actors, parts, strict=True))
    while playing:
        actor = min(playing, key=lambda one: one.now_s)
        if next(playing[actor], True):
            del playing[actor]
    return [actor.motion(seconds) for actor in actors]


def _is_furnished_for(name: str, stage: Stage) -> bool:
    return any(situation.support != "floor" for situation in possible_situations(name, stage))


def furnished(stage: Stage, names: Sequence[str], people: int, rng: np.random.Generator) -> Stage:
    """With furniture for each activity that has a use for some and finds none, as far as there is room."""
    for name in dict.fromkeys(names):
        kinds: list[Kind] = []
        supports = {one.support: share for one, share in situations(name).items() if one.support != "floor"}
        if isinstance(ACTIVITIES[name], Routine):
            kinds = (
                []
                if stage.usable
                else [kind for kind in _HOME for _ in range(people if kind == "chair" else 1)]
            )
        elif supports and not any(one.support == "floor" for one in situations(name)):  # a seat for each
            kinds = [cast(Kind, weighted(rng, supports)) for _ in range(people - len(stage.usable))]
        elif supports and not _is_furnished_for(name, stage):
            kinds = [cast(Kind, weighted(rng, supports)) for _ in range(people)]
        stage = _with_arranged(stage, kinds, rng, None if possible_situations(name, stage) else "chair")
    return stage


def _with_arranged(
    stage: Stage, kinds: Sequence[Kind], rng: np.random.Generator, needed: Kind | None
) -> Stage:
    """With those that fit. If none does, one that is `needed` is squeezed in."""
    for _ in range(_ARRANGEMENTS):
        pieces = arrange(kinds, stage.area, rng, stage.furniture, walls=stage.area)
        pieces, arranged = tuple(filter(stage.leaves_marks_free, pieces)), len(pieces)
        if len(pieces) == arranged:
            break
    if needed and not pieces:
        return stage.with_a(needed, rng)
    return replace(stage, furniture=stage.furniture + pieces)
