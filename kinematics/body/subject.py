"""A seeded population: body measurements, and habits that stay with a person."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinematics.errors import KinematicsError

# Ratios to stature in the ANSUR II survey: (men's mean, women's mean, SD).
_LENGTH_RATIOS = {
    "thigh_m": (0.233, 0.233, 0.009),
    "shank_m": (0.238, 0.248, 0.008),
    "ankle_height_m": (0.042, 0.039, 0.003),
    "foot_m": (0.154, 0.151, 0.005),
    "upper_arm_m": (0.191, 0.191, 0.006),
    "forearm_m": (0.153, 0.148, 0.006),
    "shoulder_breadth_m": (0.237, 0.224, 0.010),
}
# Girths follow the build. Their means are 6% below the survey's, whose soldiers are sturdy.
_GIRTH_RATIOS = {
    "hip_breadth_m": (0.185, 0.204, 0.014),
    "chest_breadth_m": (0.170, 0.165, 0.011),
    "chest_depth_m": (0.136, 0.143, 0.016),
    "thigh_radius_m": (0.054, 0.056, 0.005),
    "calf_radius_m": (0.034, 0.034, 0.003),
    "arm_radius_m": (0.030, 0.028, 0.003),
}
_GIRTH_BUILD_CORRELATION = 0.85


@dataclass(frozen=True)
class Subject:
    """One person's measurements. `seed` and `index` also fix their habits (see `Style`).

    `frailty` is 0 for a fit adult, about 0.4 for someone over 65 who lives at home, and 1 for the frailest
    who still walk unaided. Someone who has had a `stroke` limps with one side of the body partly paralysed.
    """

    seed: int
    index: int
    stature_m: float
    thigh_m: float
    shank_m: float
    ankle_height_m: float
    foot_m: float
    upper_arm_m: float
    forearm_m: float
    shoulder_breadth_m: float
    hip_breadth_m: float
    chest_breadth_m: float
    chest_depth_m: float
    thigh_radius_m: float
    calf_radius_m: float
    arm_radius_m: float
    frailty: float = 0.0
    stroke: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.frailty <= 1:
            raise KinematicsError(f"frailty must be between 0 and 1, not {self.frailty}")

    @property
    def name(self) -> str:
        return f"s{self.index + 1:03d}"

    @property
    def leg_m(self) -> float:
        """Hip joint to ankle joint, with the knee straight."""
        return self.thigh_m + self.shank_m

    @property
    def hip_height_m(self) -> float:
        return self.leg_m + self.ankle_height_m

    @property
    def trunk_m(self) -> float:
        """Hip line to shoulder line."""
        return 0.82 * self.stature_m - self.hip_height_m

    @property
    def neck_m(self) -> float:
        """Shoulder line to the centre of the head."""
        return 0.115 * self.stature_m

    @property
    def hip_offset_m(self) -> float:
        """Midline to a hip joint, which lies about halfway to the skin."""
        return 0.26 * self.hip_breadth_m

    @property
    def shoulder_offset_m(self) -> float:
        return 0.46 * self.shoulder_breadth_m

    @property
    def toe_offset_m(self) -> tuple[float, float]:
        """How far the ball of a flat foot lies ahead of the ankle, and below it."""
        return 0.52 * self.foot_m, 0.65 * self.ankle_height_m

    @cached_property
    def semi_axes_m(self) -> np.ndarray:
        """(segment, 3) in the order of `SEGMENTS`: fore-aft, sideways, along the bone."""
        stature, arm = self.stature_m, self.arm_radius_m
        # Parts run past their joints, so that neighbours overlap and the body has no gaps.
        middle = [
            (self.chest_depth_m / 2, 0.56 * self.chest_breadth_m, 0.52 * self.trunk_m),
            (0.47 * self.chest_depth_m, self.hip_breadth_m / 2, 0.40 * self.trunk_m),
            (0.056 * stature, 0.045 * stature, 0.065 * stature),
        ]
        side = [
            (0.88 * self.thigh_radius_m, 0.84 * self.thigh_radius_m, 0.62 * self.thigh_m),
            (self.calf_radius_m, 0.95 * self.calf_radius_m, 0.58 * self.shank_m),
            (0.5 * self.ankle_height_m, 0.18 * self.foot_m, 0.47 * self.foot_m),
            (arm, 0.92 * arm, 0.60 * self.upper_arm_m),
            (0.82 * arm, 0.76 * arm, 0.58 * self.forearm_m),
            (0.024 * stature, 0.014 * stature, 0.045 * stature),
        ]
        semi_axes = np.array(middle + side + side)
        semi_axes.flags.writeable = False
        return semi_axes


def draw_subject(
    seed: int, index: int, frailty: float | tuple[float, float] = 0.0, stroke: float = 0.0
) -> Subject:
    """Person number `index` of population `seed`; drawing more never changes the first ones.

    `frailty` is a value from 0 to 1, or the range over which the population is spread. `stroke` is the share
    of the population who have had one. Neither changes anyone's sizes or habits.
    """
    least, most = np.broadcast_to(frailty, 2).tolist()
    if not (0 <= least <= most <= 1 and 0 <= stroke <= 1):
        raise KinematicsError(f"frailty and stroke must be between 0 and 1, not {frailty} and {stroke}")
    if seed < 0 or index < 0:
        raise KinematicsError(f"seed and index must be 0 or more, not {seed} and {index}")
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))

    def deviate() -> float:
        return float(np.clip(rng.standard_normal(), -2.5, 2.5))

    sex = int(rng.integers(2))
    stature_m = (1.756, 1.628)[sex] + 0.07 * deviate()
    build = _GIRTH_BUILD_CORRELATION * deviate()
    own_share = math.sqrt(1 - _GIRTH_BUILD_CORRELATION**2)
    ratios = {name: row[sex] + row[2] * deviate() for name, row in _LENGTH_RATIOS.items()}
    for name, row in _GIRTH_RATIOS.items():
        ratios[name] = row[sex] + row[2] * (build + own_share * deviate())
    sizes_m = {name: ratio * stature_m for name, ratio in ratios.items()}
    return Subject(
        seed, index, stature_m, **sizes_m, frailty=rng.uniform(least, most), stroke=rng.random() < stroke
    )
