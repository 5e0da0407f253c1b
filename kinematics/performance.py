"""People, activities and a floor area to motions: who does what, when and where."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinematics.activities import ACTIVITIES
from kinematics.activity import Gait
from kinematics.area import Area
from kinematics.curves import RATE_HZ, ease, wander
from kinematics.errors import KinematicsError
from kinematics.motion import MARGIN_S, Motion, knot_times_s
from kinematics.pacing import pace_lane
from kinematics.pose import Pose, solve_joints
from kinematics.routes import ROUTES, Route
from kinematics.steering import PERSONAL_SPACE_M, Intent, Path, steer
from kinematics.subject import Style, Subject

LONGEST_S = 4 * 3600.0
_RUN_UP_S = 3.0  # planned but not kept, so that a recording starts and ends in mid-stride
_SWAY_ROOM_M, _EXERCISE_ROOM_M = 0.08, 0.35
_BLEND_S = 0.8


@dataclass(frozen=True)
class _Script:
    """One person's activities; each but the first starts at its entry in `changes_s`."""

    style: Style
    activities: tuple[str, ...]
    changes_s: tuple[float, ...] = ()

    def episodes(self) -> list[tuple[str, float, float]]:
        edges_s = (-math.inf, *self.changes_s, math.inf)
        return list(zip(self.activities, edges_s, edges_s[1:], strict=False))


def perform(
    subject: Subject,
    activity: str,
    seconds: float,
    rng: np.random.Generator,
    area: Area,
    route: str = "free",
    facing_spread_rad: float = math.pi,
    pace: float = 1.0,
) -> Motion:
    """One person doing one activity, already under way at time 0.

    A gait follows `route` at `pace` times the person's own speed. An exercise is done somewhere
    in the area, facing the origin to within `facing_spread_rad`.
    """
    return perform_together([subject], [activity], seconds, rng, area, route, facing_spread_rad, pace)[0]


def perform_together(
    subjects: Sequence[Subject],
    activities: Sequence[str],
    seconds: float,
    rng: np.random.Generator,
    area: Area,
    route: str = "free",
    facing_spread_rad: float = math.pi,
    pace: float = 1.0,
    episode_s: float = 12.0,
) -> list[Motion]:
    """Several people who keep out of each other's way; the rest is as in `perform`.

    The first starts with `activities[0]`, the others with any of them. After about `episode_s`
    (`math.inf` for never) each comes to a halt and takes up another.
    """
    _check(subjects, activities, seconds, route, pace, episode_s)
    time_s = knot_times_s(seconds, _RUN_UP_S)
    scripts = [
        _write_script(Style(subject, rng), activities, person == 0, seconds, episode_s)
        for person, subject in enumerate(subjects)
    ]
    only_gaits = all(ACTIVITIES[name].travels for script in scripts for name in script.activities)
    floor = area.inset(_SWAY_ROOM_M if only_gaits else _EXERCISE_ROOM_M)
    intents = [
        _intend(script, planned, time_s, route, facing_spread_rad, pace)
        for script, planned in zip(scripts, _plan_routes(scripts, floor, route, seconds, rng), strict=True)
    ]
    paces = route == "straight" and len(scripts) == 1 and only_gaits
    paths = [pace_lane(intents[0], floor, time_s, rng)] if paces else steer(intents, floor, time_s)
    if len(scripts) == len(activities) == 1 and not only_gaits:  # alone, someone may stray from their spot
        around = floor.seen_from(intents[0].route.start_m, intents[0].heading_rad)
        scripts = [replace(scripts[0], style=replace(scripts[0].style, floor=around))]
    return [_animate(script, path, seconds) for script, path in zip(scripts, paths, strict=True)]


def _check(
    subjects: Sequence[Subject],
    activities: Sequence[str],
    seconds: float,
    route: str,
    pace: float,
    episode_s: float,
) -> None:
    if not subjects or not activities:
        raise KinematicsError("a performance needs at least one subject and one activity")
    for name in activities:
        if name not in ACTIVITIES:
            raise KinematicsError(f"unknown activity {name!r}; use {', '.join(ACTIVITIES)}")
    if route not in ROUTES:
        raise KinematicsError(f"unknown route {route!r}; use {', '.join(ROUTES)}")
    if not 0 < seconds <= LONGEST_S:
        raise KinematicsError(f"seconds must be above 0 and at most {LONGEST_S:g}, not {seconds}")
    if not 0.1 <= pace <= 2:
        raise KinematicsError(f"pace must be between 0.1 and 2, not {pace}")
    if not episode_s >= 5:
        raise KinematicsError(f"an episode must last at least 5 s, not {episode_s}")


def _write_script(
    style: Style, activities: Sequence[str], leads: bool, seconds: float, episode_s: float
) -> _Script:
    rng = style.rng
    names = [activities[0 if leads else int(rng.integers(len(activities)))]]
    changes_s = [0.0]
    while others := [name for name in activities if name != names[-1]]:
        change_s = changes_s[-1] + episode_s * rng.uniform(0.6, 1.4)
        if change_s > seconds - 3:
            break
        names.append(others[rng.integers(len(others))])
        changes_s.append(change_s)
    return _Script(style, tuple(names), tuple(changes_s[1:]))


def _plan_routes(
    scripts: Sequence[_Script], floor: Area, route: str, seconds: float, rng: np.random.Generator
) -> list[Route]:
    """A route each, starting well apart if there is room, and at arm's length if not."""
    for apart_m in np.linspace(1.6, PERSONAL_SPACE_M, 30):
        routes: list[Route] = []
        for script in scripts:
            planned = ROUTES[route](floor, seconds, rng)
            starts_m = floor.sample_m(40, rng)
            if ACTIVITIES[script.activities[0]].travels:
                starts_m[0] = planned.start_m
            for other in routes:
                starts_m = starts_m[np.hypot(*(starts_m - other.start_m).T) >= apart_m]
            if not len(starts_m):
                break
            routes.append(replace(planned, start_m=starts_m[0]))
        else:
            return routes
    raise KinematicsError(
        f"{len(scripts)} people do not fit {PERSONAL_SPACE_M} m apart in this area; "
        "use fewer people or a larger area"
    )


def _intend(
    script: _Script,
    planned: Route,
    time_s: np.ndarray,
    route: str,
    facing_spread_rad: float,
    pace: float,
) -> Intent:
    style, rng = script.style, script.style.rng
    speed_mps = np.zeros(len(time_s))
    for name, start_s, end_s in script.episodes():
        activity = ACTIVITIES[name]
        if isinstance(activity, Gait):
            # Activities change at a standstill, which takes about a second to reach.
            under_way = slice(*np.searchsorted(time_s, [start_s + 0.1, end_s - 1.3]))
            speed_mps[under_way] = pace * activity.speed_mps(style)
    speed_mps *= 1 + 0.025 * wander(time_s, rng, 2.0)
    if route == "towards":
        speed_mps[time_s < rng.uniform(0.2, 0.8)] = 0.0
    elif route == "free":
        stop_s = rng.uniform(2.0, 30.0)
        while stop_s < time_s[-1]:
            speed_mps[slice(*np.searchsorted(time_s, [stop_s, stop_s + rng.uniform(0.9, 1.7)]))] = 0
            stop_s += rng.uniform(12.0, 35.0)

    if ACTIVITIES[script.activities[0]].travels:
        dx, dy = planned.waypoints_m[0] - planned.start_m
        heading_rad = math.atan2(dy, dx)
    else:
        dx, dy = -planned.start_m
        heading_rad = math.atan2(dy, dx) + facing_spread_rad * rng.uniform(-1, 1)
    return Intent(planned, heading_rad, speed_mps, style.factor("agility", 0.17, 0.1))


def _animate(script: _Script, path: Path, seconds: float) -> Motion:
    subject, time_s = script.style.subject, path.time_s
    blended = Pose(subject, len(time_s))
    for name, start_s, end_s in script.episodes():
        span = slice(*np.searchsorted(time_s, [start_s - _RUN_UP_S, end_s + _RUN_UP_S]))
        activity = ACTIVITIES[name]
        if isinstance(activity, Gait):
            pose = activity.animate(script.style, path[span])
            pose.sink_to_reach_feet()
        else:
            pose = activity.animate(script.style, time_s[span])
            pose.sink_to_reach_feet()
            settled = np.searchsorted(time_s, start_s + _BLEND_S)
            pose.move_to(path.position_m[:, settled], path.heading_rad[settled])
        if not np.isfinite(pose.channels).all():
            raise KinematicsError(f"kinematics/activities/{name}.py gave a pose that is not finite")
        if start_s == -math.inf:
            blended.channels[:, span] = pose.channels
        else:
            weight = ease((time_s[span] - start_s) / _BLEND_S + 0.5)
            blended.channels[:, span] += weight * (pose.channels - blended.channels[:, span])
    unused = round((_RUN_UP_S - MARGIN_S) * RATE_HZ)
    return Motion(
        subject,
        seconds,
        script.activities,
        np.ascontiguousarray(blended.channels[:, unused:-unused].T),
        solve_joints,
        script.changes_s,
        np.array([path.speed_mps, blended.step_rate_hz])[:, unused:-unused],
    )
