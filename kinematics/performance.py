"""Scripts, people and a floor area to motions: find each a path, then move their body along it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinematics.activities import ACTIVITIES
from kinematics.activity import Exercise, Gait, Style, agility
from kinematics.body.subject import Subject
from kinematics.curves import RATE_HZ, ease, wander
from kinematics.errors import KinematicsError
from kinematics.furniture import Piece
from kinematics.life.company import follow_together, improvise_together, is_daily_life
from kinematics.life.stage import Stage
from kinematics.motion import MARGIN_S, Motion, knot_times_s
from kinematics.navigation.area import Area
from kinematics.navigation.floor import Floor
from kinematics.navigation.pacing import pace_lane
from kinematics.navigation.routes import ROUTES, Route
from kinematics.navigation.steering import PERSONAL_SPACE_M, Intent, Path, steer
from kinematics.pose import Pose, solve_joints
from kinematics.script import Script

_RUN_UP_S = 3.0  # planned but not kept, so that a recording starts and ends in mid-stride
_SWAY_ROOM_M, _EXERCISE_ROOM_M = 0.08, 0.35
_ELBOW_ROOM_M = 0.6  # from furniture
_BLEND_S = 0.8
_SHORTEST_EPISODE_S = 3.0  # time to get going and to stop again


def perform(
    subject: Subject,
    activity: str,
    seconds: float,
    rng: np.random.Generator,
    area: Area,
    route: str = "free",
    facing_spread_rad: float = math.pi,
    pace: float = 1.0,
    furniture: Sequence[Piece] = (),
) -> Motion:
    """One person doing one activity, already under way at time 0.

    A gait follows `route` at `pace` times the person's own speed. An exercise is done somewhere
    in the area, facing the origin to within `facing_spread_rad`. An event happens once, between
    whatever leads up to it and follows it. People walk round the `furniture`, and sit and lie on it. If none
    of it suits the activity, that brings its own, which `Motion.furniture` then lists too.
    """
    manner = route, facing_spread_rad, pace
    return perform_together([subject], [activity], seconds, rng, area, *manner, furniture=furniture)[0]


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
    furniture: Sequence[Piece] = (),
) -> list[Motion]:
    """Several people who keep out of each other's way; the rest is as in `perform`.

    The first starts with `activities[0]`, the others with any of them. After about `episode_s`
    (`math.inf` for never) each comes to a halt and takes up another. Walks and transitions between
    them take extra time, and `daily` goes on for up to five times as long.
    """
    if not subjects or not activities:
        raise KinematicsError("a performance needs at least one subject and one activity")
    _check_known(activities)
    scripts = []
    for person in range(len(subjects)):
        first = activities[int(rng.integers(len(activities))) if person else 0]
        scripts.append(Script.draw(first, activities, seconds, episode_s, rng))
    if any(map(is_daily_life, scripts)):
        _check(subjects, scripts, route, pace)
        stage = Stage(area, tuple(furniture), route, facing_spread_rad, pace)
        return improvise_together(subjects, scripts, stage, rng)
    return enact(
        subjects, scripts, rng, area, route, facing_spread_rad, pace, len(activities) == 1, furniture
    )


def enact(
    subjects: Sequence[Subject],
    scripts: Sequence[Script],
    rng: np.random.Generator,
    area: Area,
    route: str = "free",
    facing_spread_rad: float = math.pi,
    pace: float = 1.0,
    may_stray: bool = True,
    furniture: Sequence[Piece] = (),
) -> list[Motion]:
    """Each subject acts out their own script, all at once; the rest is as in `perform`.

    Each step begins at its time, and the walks and transitions that it needs come before that. A posture may
    be reached a little early. A step begins late if there was too little time to get there, or if someone is
    in the way. One that would miss its time altogether is an error. Furniture that a script names is added to
    `furniture` if that lacks it.

    If `may_stray`, someone who does one exercise alone may move to another spot now and then.
    """
    _check(subjects, scripts, route, pace)
    if any(map(is_daily_life, scripts)):
        return follow_together(
            subjects, scripts, Stage(area, tuple(furniture), route, facing_spread_rad, pace), rng
        )
    time_s = knot_times_s(scripts[0].seconds, _RUN_UP_S)
    styles = [Style(subject, rng) for subject in subjects]
    only_gaits = all(ACTIVITIES[name].travels for script in scripts for name in script.activities)
    floor = area.inset(_SWAY_ROOM_M if only_gaits else _EXERCISE_ROOM_M)
    furniture = tuple(furniture)
    routes = _plan_routes(scripts, Floor(floor, furniture), route, rng)
    intents = [
        _intend(script, style, planned, time_s, route, facing_spread_rad, pace)
        for script, style, planned in zip(scripts, styles, routes, strict=True)
    ]
    alone = len(scripts) == 1
    paces = (
        route == "straight" and alone and only_gaits and not _is_blocked(routes[0], Floor(floor, furniture))
    )
    paths = [pace_lane(intents[0], floor, time_s, rng)] if paces else steer(intents, floor, time_s, furniture)
    if may_stray and alone and not furniture and not scripts[0].changes_s and not only_gaits:
        styles = [replace(styles[0], floor=floor.seen_from(routes[0].start_m, intents[0].heading_rad))]
    return [_animate(*person, furniture) for person in zip(scripts, styles, paths, strict=True)]


def _is_blocked(lane: Route, floor: Floor) -> bool:
    return bool(
        floor.clearance_m(np.linspace(lane.waypoints_m[0], lane.waypoints_m[1])).min() < _EXERCISE_ROOM_M
    )


def _check_known(activities: Sequence[str]) -> None:
    for name in activities:
        if name not in ACTIVITIES:
            raise KinematicsError(f"unknown activity {name!r}; use {', '.join(ACTIVITIES)}")


def _check(subjects: Sequence[Subject], scripts: Sequence[Script], route: str, pace: float) -> None:
    if len(scripts) != len(subjects) or len({script.seconds for script in scripts}) != 1:
        raise KinematicsError("give each subject one script, and make all scripts equally long")
    for script in scripts:
        _check_known(script.activities)
        if not is_daily_life(script) and (np.diff(script.changes_s) < _SHORTEST_EPISODE_S).any():
            raise KinematicsError(f"leave at least {_SHORTEST_EPISODE_S:g} s between a script's changes")
    if route not in ROUTES:
        raise KinematicsError(f"unknown route {route!r}; use {', '.join(ROUTES)}")
    if not 0.1 <= pace <= 2:
        raise KinematicsError(f"pace must be between 0.1 and 2, not {pace}")


def _plan_routes(
    scripts: Sequence[Script], floor: Floor, route: str, rng: np.random.Generator
) -> list[Route]:
    """A route each, starting well apart if there is room, and at arm's length if not."""
    for apart_m in np.linspace(1.6, PERSONAL_SPACE_M, 30):
        routes: list[Route] = []
        for script in scripts:
            planned = ROUTES[route](floor.area, script.seconds, rng)
            starts_m = floor.sample_m(40, rng, _ELBOW_ROOM_M)
            if ACTIVITIES[script.activities[0]].travels:
                starts_m[0] = floor.nearest_open_m(planned.start_m[None])[0]
            if apart_m < 1.1 * PERSONAL_SPACE_M:  # in a crowd, those who come first must keep to the edge
                starts_m = starts_m[np.argsort(-np.hypot(*(starts_m - floor.area.centre_m).T))]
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
    script: Script,
    style: Style,
    planned: Route,
    time_s: np.ndarray,
    route: str,
    facing_spread_rad: float,
    pace: float,
) -> Intent:
    rng = style.rng
    speed_mps = np.zeros(len(time_s))
    for name, start_s, end_s in script.episodes:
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
    return Intent(planned, heading_rad, speed_mps, agility(style))


def _animate(script: Script, style: Style, path: Path, furniture: tuple[Piece, ...]) -> Motion:
    subject, time_s = style.subject, path.time_s
    blended = Pose(subject, len(time_s))
    for name, start_s, end_s in script.episodes:
        span = slice(*np.searchsorted(time_s, [start_s - _RUN_UP_S, end_s + _RUN_UP_S]))
        activity = ACTIVITIES[name]
        if isinstance(activity, Gait):
            pose = activity.animate(style, path[span])
            pose.sink_to_reach_feet()
        else:
            assert isinstance(activity, Exercise)
            pose = activity.animate(style, time_s[span])
            pose.sink_to_reach_feet()
            settled = np.searchsorted(time_s, start_s + _BLEND_S)
            pose.move_to(path.position_m[:, settled], path.heading_rad[settled])
        pose.check(name)
        if start_s == -math.inf:
            blended.channels[:, span] = pose.channels
        else:
            weight = ease((time_s[span] - start_s) / _BLEND_S + 0.5)
            blended.channels[:, span] += weight * (pose.channels - blended.channels[:, span])
    unused = round((_RUN_UP_S - MARGIN_S) * RATE_HZ)
    return Motion(
        subject,
        script,
        np.ascontiguousarray(blended.channels[:, unused:-unused].T),
        solve_joints,
        np.array([path.speed_mps, blended.step_rate_hz])[:, unused:-unused],
        furniture,
    )
