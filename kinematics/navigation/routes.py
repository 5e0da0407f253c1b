"""Where people mean to go: a start and a list of waypoints for each kind of route."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinematics.navigation.area import Area


@dataclass(frozen=True)
class Route:
    """Waypoints (k, 2), each given up for the next once it is within `passing_m`.

    A route starts over after its last waypoint, unless it `ends` there.
    """

    start_m: np.ndarray
    waypoints_m: np.ndarray
    passing_m: float
    ends: bool = False


def _free(area: Area, seconds: float, rng: np.random.Generator) -> Route:
    # The furthest of three candidates, so that people cross the room more than they dither.
    candidates_m = area.sample_m(3 * (int(seconds) + 4), rng).reshape(-1, 3, 2)
    points_m = [candidates_m[0, 0]]
    for choices_m in candidates_m[1:]:
        points_m.append(choices_m[np.argmax(np.hypot(*(choices_m - points_m[-1]).T))])
    return Route(points_m[0], np.array(points_m[1:]), _passing_m(area, 0.55))


def _lane_m(area: Area, rng: np.random.Generator) -> np.ndarray:
    """The near and the far end of a line along the area, somewhat off its middle."""
    through_m = area.centre_m + 0.4 * (area.sample_m(1, rng)[0] - area.centre_m)
    directions = np.array([-area.long_axis, area.long_axis])
    ends_m = through_m + directions * area.reach_m(through_m, directions)[:, None]
    return ends_m[np.argsort(np.hypot(*ends_m.T))]


def _straight(area: Area, seconds: float, rng: np.random.Generator) -> Route:
    ends_m = rng.permutation(_lane_m(area, rng))
    start_m = ends_m[1] + rng.uniform(0.0, 0.95) * (ends_m[0] - ends_m[1])
    return Route(start_m, ends_m, _passing_m(area, 0.4))


def _towards(area: Area, seconds: float, rng: np.random.Generator) -> Route:
    near_m, far_m = _lane_m(area, rng)
    return Route(far_m, near_m[None], 0.0, ends=True)


def _loop(area: Area, seconds: float, rng: np.random.Generator) -> Route:
    along = area.long_axis
    axes = np.array([along, [-along[1], along[0]]])
    radii_m = np.minimum(area.reach_m(area.centre_m, axes), area.reach_m(area.centre_m, -axes))
    angle = rng.choice([-1, 1]) * 2 * math.pi * (np.arange(48) / 48 + rng.random())
    ring_m = (np.column_stack([np.cos(angle), np.sin(angle)]) * radii_m) @ axes
    size = area.reach_m(area.centre_m, ring_m).min() * rng.uniform(0.85, 1.0)
    ring_m = area.centre_m + size * ring_m
    return Route(ring_m[-1], ring_m, _passing_m(area, 0.6))


def _passing_m(area: Area, usual_m: float) -> float:
    length_m = float(np.ptp(np.array(area.corners_m) @ area.long_axis))
    return min(usual_m, length_m / 4)


ROUTES: dict[str, Callable[[Area, float, np.random.Generator], Route]] = {
    "free": _free,
    "straight": _straight,
    "loop": _loop,
    "towards": _towards,
}
