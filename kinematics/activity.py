"""The kinds of activity, and the style in which someone does them. Each file in `activities/` is one."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from kinematics.body.subject import Subject
from kinematics.moves import Move, State
from kinematics.navigation.area import Area
from kinematics.navigation.steering import Path
from kinematics.pose import Pose
from kinematics.seats import Seat


@lru_cache(maxsize=4096)
def _habit(seed: int, index: int, trait: str) -> float:
    key = (index, zlib.crc32(trait.encode()))
    return float(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key)).standard_normal())


@dataclass(frozen=True)
class Style:
    """Draws the traits of one recording: part the person's lasting habit, part the occasion.

    A habit is keyed by the trait's name, so activities that use the same name share it.
    """

    subject: Subject
    rng: np.random.Generator
    floor: Area | None = None  # where an exercise may stray, in the frame in which it is made

    def habit(self, trait: str) -> float:
        """A standard normal value that this person has in every recording."""
        return _habit(self.subject.seed, self.subject.index, trait)

    def normal(self, trait: str, mean: float, person_sd: float, occasion_sd: float) -> float:
        """A bell-shaped trait, without the tails that no body could perform."""
        habit, occasion = (
            min(max(one, -2.3), 2.3) for one in (self.habit(trait), self.rng.standard_normal())
        )
        return float(mean + person_sd * habit + occasion_sd * occasion)

    def factor(self, trait: str, person_sd: float, occasion_sd: float) -> float:
        """A log-normal multiplier around 1."""
        return math.exp(self.normal(trait, 0.0, person_sd, occasion_sd))

    def uniform(self, trait: str, low: float, high: float, habit_share: float = 0.4) -> float:
        """Even over a population; `habit_share` of the variance is the person's."""
        deviate = math.sqrt(habit_share) * self.habit(trait)
        deviate += math.sqrt(1 - habit_share) * self.rng.standard_normal()
        return low + (high - low) * (1 + math.erf(deviate / math.sqrt(2))) / 2


def agility(style: Style) -> float:
    """How briskly someone starts, stops and turns; about 1 for a fit adult."""
    return style.factor("agility", 0.17, 0.1) * (1 - 0.45 * style.subject.frailty)


@dataclass(frozen=True)
class Exercise:
    """Done on the spot: `animate(style, time_s)` poses a person at the origin, facing +x."""

    animate: Callable[[Style, np.ndarray], Pose]
    travels: ClassVar[bool] = False


@dataclass(frozen=True)
class Gait:
    """Done along a route: `speed_mps` is the speed wished for, and `animate` follows the path."""

    speed_mps: Callable[[Style], float]
    animate: Callable[[Style, Path], Pose]
    travels: ClassVar[bool] = True


class Situation(NamedTuple):
    """What someone is doing as an event begins, and the furniture that it leaves or makes for."""

    posture: str  # stand, walk, sit or lie
    support: str = "floor"  # or chair, sofa or bed


@dataclass(frozen=True)
class Posture:
    """Held off the feet: `move(style, state, seconds)` stays in it for that long.

    `supports` says how common it is on the floor and on each kind of furniture.
    """

    move: Callable[[Style, State, float], Move]
    supports: Mapping[str, float]
    travels: ClassVar[bool] = False


@dataclass(frozen=True)
class Event:
    """Happens once: `move(style, state, seat)` goes on from any of its `situations`, which have weights.

    Someone who is to sit or lie on furniture is first brought to stand before that `seat`.
    """

    move: Callable[[Style, State, Seat | None], Move]
    situations: Mapping[Situation, float]
    travels: ClassVar[bool] = False


@dataclass(frozen=True)
class Routine:
    """Other activities in a random order: how many times each comes in a round, and its range of seconds."""

    doings: Mapping[str, tuple[int, tuple[float, float]]]
    travels: ClassVar[bool] = False


Activity = Exercise | Gait | Posture | Event | Routine
