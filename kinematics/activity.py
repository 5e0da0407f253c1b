"""The two kinds of activity, and the style in which someone does them. Each file in `activities/` is one."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kinematics.body.subject import Subject
from kinematics.navigation.area import Area
from kinematics.navigation.steering import Path
from kinematics.pose import Pose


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
        key = (self.subject.index, zlib.crc32(trait.encode()))
        rng = np.random.default_rng(np.random.SeedSequence(self.subject.seed, spawn_key=key))
        return float(rng.standard_normal())

    def normal(self, trait: str, mean: float, person_sd: float, occasion_sd: float) -> float:
        """A bell-shaped trait, without the tails that no body could perform."""
        habit, occasion = np.clip([self.habit(trait), self.rng.standard_normal()], -2.3, 2.3)
        return float(mean + person_sd * habit + occasion_sd * occasion)

    def factor(self, trait: str, person_sd: float, occasion_sd: float) -> float:
        """A log-normal multiplier around 1."""
        return math.exp(self.normal(trait, 0.0, person_sd, occasion_sd))

    def uniform(self, trait: str, low: float, high: float, habit_share: float = 0.4) -> float:
        """Even over a population; `habit_share` of the variance is the person's."""
        deviate = math.sqrt(habit_share) * self.habit(trait)
        deviate += math.sqrt(1 - habit_share) * self.rng.standard_normal()
        return low + (high - low) * (1 + math.erf(deviate / math.sqrt(2))) / 2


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


Activity = Exercise | Gait
