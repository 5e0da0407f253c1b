"""The two kinds of activity. Each file in `activities/` defines one, named after the file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kinematics.pose import Pose
from kinematics.steering import Path
from kinematics.subject import Style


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
