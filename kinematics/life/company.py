"""Sets the stage for daily life, brings everyone on, and lets them take turns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from kinematics.activities import ACTIVITIES
from kinematics.activity import Event, Posture, Routine, Situation, Style
from kinematics.body.subject import Subject
from kinematics.errors import KinematicsError
from kinematics.furniture import Kind
from kinematics.life.actor import Actor
from kinematics.life.improvising import (
    improvise,
    open_with,
    possible_situations,
    shuffled,
    situations,
    weighted,
)
from kinematics.life.stage import Stage
from kinematics.life.transfers import Turns
from kinematics.motion import Motion
from kinematics.navigation.arranging import arrange
from kinematics.script import Script

_OPENINGS, _OPENINGS_IN_COMPANY = 6, 60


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

        def alone() -> Actor:
            own = stage if situation.support == "floor" else stage.with_a(cast(Kind, situation.support), rng)
            return _opened(Style(subjects[0], rng), own, actors, names[0], situation, scripts[0])

        bring_on(actors, alone)
    else:
        stage = furnished(stage, names, len(subjects), rng)
        for subject, script in zip(subjects, scripts, strict=True):
            _enter(Style(subject, rng), stage, actors, script)
    return take_turns(actors, list(map(improvise, actors, scripts)), scripts[0].seconds)


def _enter(style: Style, stage: Stage, actors: list[Actor], script: Script) -> None:
    def draw() -> tuple[str, Situation]:
        name, activity = script.activities[0], ACTIVITIES[script.activities[0]]
        if isinstance(activity, Routine):
            name = next(
                one for one in shuffled(activity, style.rng) if not isinstance(ACTIVITIES[one], Event)
            )
        return name, weighted(style.rng, possible_situations(name, stage))

    first = draw()  # which is kept to, unless others may be in its way
    bring_on(actors, lambda: _opened(style, stage, actors, *(draw() if actors else first), script))


def _opened(
    style: Style, stage: Stage, actors: list[Actor], name: str, situation: Situation, script: Script
) -> Actor:
    place = stage.open_place(style.rng)
    actor = Actor(style, stage, actors, place, stage.facing_rad(place, style.rng))
    open_with(actor, name, situation, min((*script.changes_s, script.seconds)))
    return actor


def bring_on(actors: list[Actor], opened: Callable[[], Actor]) -> None:
    """Add the actor whose opening fits best."""
    tried = []
    while len(tried) < _OPENINGS_IN_COMPANY:
        actor = opened()
        tried.append((actor.fault_m(actor.takes, strictly=True), actor))
        (crowding_m, misfit_m), best = min(tried, key=lambda one: one[0])
        if not crowding_m and (not misfit_m or len(tried) >= _OPENINGS):
            actors.append(best)
            return
    raise KinematicsError(
        f"there is no room for person {len(actors) + 1} to start without touching another; "
        "use fewer people, a larger area, or places further apart"
    )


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
            kinds = [] if stage.usable else ["bed", *["chair"] * people, "sofa", "table"]
        elif supports and not _is_furnished_for(name, stage):
            kinds = [cast(Kind, weighted(rng, supports)) for _ in range(people)]
        stage = replace(stage, furniture=stage.furniture + arrange(kinds, stage.area, rng, stage.furniture))
        if not possible_situations(name, stage):
            stage = stage.with_a("chair", rng)
    return stage
