"""The steps of a recipe's script: who does what, when and where."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from pydantic import Field, field_validator

from kinematics import ACTIVITIES, Piece, Script
from kinematics.furniture import SIZES_M
from simradar.data.labels import activity_label
from simradar.errors import InputError
from simradar.scene.furnishing import Coordinate
from simradar.settings import Frozen, unknown

SCRIPT = "script"  # stands for the recipe's script among the activities, and in a file's name
MOST_PEOPLE = 8


class Step(Frozen):
    """It lasts until the same person's next step."""

    activity: str
    start_s: float = Field(0.0, ge=0)
    place: tuple[Coordinate, Coordinate] | str | None = None  # on the floor, or a piece's name or kind
    person: int = Field(0, ge=0, lt=MOST_PEOPLE)  # their index in the recording

    @field_validator("activity", mode="before")
    @classmethod
    def _known(cls, typed: Any) -> str:
        if (name := activity_label(str(typed).lower())) not in ACTIVITIES:
            raise ValueError(unknown("activity", name, list(ACTIVITIES)))
        return name


def parts(steps: Sequence[Step]) -> list[list[Step]]:
    """Each person's steps, in order of time."""
    people = range(1 + max((step.person for step in steps), default=-1))
    return [sorted((s for s in steps if s.person == person), key=lambda s: s.start_s) for person in people]


def floor_places_m(steps: Sequence[Step]) -> list[tuple[float, float]]:
    return list(dict.fromkeys(step.place for step in steps if isinstance(step.place, tuple)))


def check_script(steps: Sequence[Step], seconds: float, names: Sequence[str]) -> None:
    """`names` are those of the room's pieces."""
    for person, part in enumerate(parts(steps)):
        if not part or part[0].start_s:
            raise InputError(
                f"script: person {person} has no step at start_s = 0. People count from 0, and each is in "
                "the room from the start."
            )
        for step, following in pairwise(part):
            if step.start_s == following.start_s:
                raise InputError(
                    f"script: person {person} starts both {step.activity} and {following.activity} at "
                    f"{step.start_s:g} s. Give each step its own start_s, or another person."
                )
    for step in steps:
        if step.start_s >= seconds:
            raise InputError(
                f"script: {step.activity} starts at {step.start_s:g} s, but a recording lasts {seconds:g} s. "
                "Raise seconds."
            )
        if isinstance(step.place, str) and step.place not in (*names, *SIZES_M):
            raise InputError(f"script: {unknown('place', step.place, [*names, *SIZES_M])}")


def as_scripts(steps: Sequence[Step], seconds: float, named: Mapping[str, Piece]) -> list[Script]:
    """One for each person, with the pieces in place of their names."""
    return [
        Script(
            seconds,
            tuple(step.activity for step in part),
            tuple(step.start_s for step in part[1:]),
            tuple(named.get(s.place, s.place) if isinstance(s.place, str) else s.place for s in part),
        )
        for part in parts(steps)
    ]
