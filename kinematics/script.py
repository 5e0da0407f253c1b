"""The timeline of what one person does. Their motion and the label of every frame both come from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from kinematics.errors import KinematicsError
from kinematics.furniture import SIZES_M, Piece

LONGEST_S = 4 * 3600.0
_LAST_EPISODE_S = 3.0  # at least

POSTURES = ("sit", "lie")  # held for any time, off the feet
# What each event usually leaves someone doing. A fall may also end in `sit`.
POSTURE_AFTER = {
    "sit_down": "sit",
    "stand_up": "stand",
    "lie_down": "lie",
    "get_up": "stand",
    "bend": "stand",
    "fall": "lie",
}
EVENTS = tuple(POSTURE_AFTER)  # happen once, and take their own time

Place = tuple[float, float] | Piece | str | None


class Episode(NamedTuple):
    """The first has always been going on, and the last goes on for ever."""

    activity: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Script:
    """`Script(20, ("walk", "squat"), (12,))` lasts 20 s, and changes from walking to squatting at 12 s.

    `places` says where each step is done: at (x, y) on the floor, at a `Piece` of furniture, at any piece of
    a kind such as "bed", or with None wherever suits. This starts on a chair, lies in bed by 14 s, and falls
    out of it at 22 s:

        Script(30, ("sit", "lie", "fall"), (14, 22), ("chair", "bed", "bed"))

    A gait goes to its place and stands there. An event is followed by the posture that it leads to, until the
    next step. `enact` puts in the walks and transitions that a step needs, ahead of its time. They show in
    `Motion.script`, which is what happened.
    """

    seconds: float
    activities: tuple[str, ...]
    changes_s: tuple[float, ...] = ()
    places: tuple[Place, ...] = ()

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= LONGEST_S:
            raise KinematicsError(f"seconds must be above 0 and at most {LONGEST_S:g}, not {self.seconds}")
        in_order = all(start < end for start, end in pairwise((0, *self.changes_s, self.seconds)))
        if len(self.changes_s) != len(self.activities) - 1 or not in_order:
            raise KinematicsError(
                "a script needs an activity, and for each further one the time at which it starts, "
                f"in order and within its {self.seconds:g} s"
            )
        if len(self.places) not in (0, len(self.activities)):
            raise KinematicsError(
                f"a script of {len(self.activities)} steps needs as many places, not {len(self.places)}; "
                "None leaves one open"
            )
        object.__setattr__(self, "places", tuple(map(_checked_place, self.places)))

    @classmethod
    def draw(
        cls, first: str, activities: Sequence[str], seconds: float, episode_s: float, rng: np.random.Generator
    ) -> Self:
        """Start with `first`, and take up another of the activities about every `episode_s`."""
        if not episode_s >= 5:
            raise KinematicsError(f"an episode must last at least 5 s, not {episode_s}")
        names, starts_s = [first], [0.0]
        while seconds <= LONGEST_S and (others := [name for name in activities if name != names[-1]]):
            start_s = starts_s[-1] + episode_s * rng.uniform(0.6, 1.4)
            if start_s > seconds - _LAST_EPISODE_S:
                break
            names.append(others[rng.integers(len(others))])
            starts_s.append(start_s)
        return cls(seconds, tuple(names), tuple(starts_s[1:]))

    @property
    def episodes(self) -> list[Episode]:
        spans_s = pairwise((-math.inf, *self.changes_s, math.inf))
        return [Episode(name, *span_s) for name, span_s in zip(self.activities, spans_s, strict=True)]

    def activity_at(self, time_s: np.ndarray) -> np.ndarray:
        """(t,): the activity's name at each time."""
        return np.array(self.activities)[np.searchsorted(self.changes_s, time_s, side="right")]


def _checked_place(place: Place) -> Place:
    if place is None or isinstance(place, Piece) or (isinstance(place, str) and place in SIZES_M):
        return place
    try:
        x_m, y_m = np.asarray_chkfinite(place, float).reshape(2).tolist()
    except TypeError, ValueError:
        raise KinematicsError(
            f"a place is (x, y) in metres, a Piece, or one of {', '.join(SIZES_M)}, not {place!r}"
        ) from None
    return x_m, y_m
