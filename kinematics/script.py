"""The timeline of what one person does. Their motion and the label of every frame both come from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from kinematics.errors import KinematicsError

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


class Episode(NamedTuple):
    """The first has always been going on, and the last goes on for ever."""

    activity: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Script:
    """`Script(20, ("walk", "squat"), (12,))` lasts 20 s, and changes from walking to squatting at 12 s."""

    seconds: float
    activities: tuple[str, ...]
    changes_s: tuple[float, ...] = ()
    places: tuple[None, ...] = ()

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= LONGEST_S:
            raise KinematicsError(f"seconds must be above 0 and at most {LONGEST_S:g}, not {self.seconds}")
        in_order = all(start < end for start, end in pairwise((0, *self.changes_s, self.seconds)))
        if len(self.changes_s) != len(self.activities) - 1 or not in_order:
            raise KinematicsError(
                "a script needs an activity, and for each further one the time at which it starts, "
                f"in order and within its {self.seconds:g} s"
            )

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
