"""Activities that a program adds to the built-in ones."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kinematics.activities import ACTIVITIES
from kinematics.activity import Exercise, Gait
from kinematics.body.subject import draw_subject
from kinematics.errors import KinematicsError
from kinematics.navigation.area import Area
from kinematics.performance import perform

_TAKEN = frozenset({*ACTIVITIES, "empty", "nobody", "script", "unknown"})
_TRIAL_S = 8.0


@dataclass(frozen=True)
class Added:
    activity: Exercise | Gait
    function: str  # the module and name of its `animate`
    fingerprint: str  # of a trial performance, so it changes with any code that changes the movement


ADDED: dict[str, Added] = {}


def register_activity(name: str, activity: Exercise | Gait) -> None:
    """Make `name` an activity like the built-in ones, until the program ends.

    It is performed once, so that a fault shows at once. Registering a name again replaces it.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        raise KinematicsError(f"name an activity with lower-case letters, digits and _, not {name!r}")
    if name in _TAKEN:
        raise KinematicsError(f"{name!r} is built in; choose another name")
    if not isinstance(activity, Exercise | Gait):
        raise KinematicsError("give kinematics.Exercise(animate) or kinematics.Gait(speed_mps, animate)")
    ADDED.pop(name, None)
    ACTIVITIES[name] = activity
    try:
        fingerprint = _fingerprint(name)
        if fingerprint != _fingerprint(name):
            raise KinematicsError(
                f"{name!r} moves differently from the same seed; draw all chance from style and style.rng"
            )
    except BaseException:
        del ACTIVITIES[name]
        raise
    animate = activity.animate
    function = f"{animate.__module__}.{getattr(animate, '__qualname__', type(animate).__name__)}"
    ADDED[name] = Added(activity, function, fingerprint)


def adopt(added: Mapping[str, Added]) -> None:
    """Take over another process's `ADDED`."""
    ADDED.update(added)
    ACTIVITIES.update({name: one.activity for name, one in added.items()})


def _fingerprint(name: str) -> str:
    rng, area = np.random.default_rng(0), Area.rectangle((-2, 2), (1, 6))
    motions = [perform(draw_subject(0, index), name, _TRIAL_S, rng, area) for index in range(3)]
    joints_m = np.array([motion.joints_m(np.arange(0, _TRIAL_S, 0.05)) for motion in motions])
    # A few rounded sums, because the last digits differ between machines.
    sums = np.random.default_rng(0).standard_normal((4, joints_m.size)) @ joints_m.ravel()
    return hashlib.sha256(np.rint(1e4 * sums).astype("<i8").tobytes()).hexdigest()[:16]
