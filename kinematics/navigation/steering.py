"""Walks people along their routes: they speed up, brake, turn and give way to each other and to furniture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from kinematics.curves import RATE_HZ, smooth
from kinematics.furniture import Piece
from kinematics.navigation.area import Area
from kinematics.navigation.floor import Detours, Floor, costs_to_m, in_frame, next_bend
from kinematics.navigation.routes import Route

PERSONAL_SPACE_M = 0.7  # pelvis to pelvis
_NOTICE_M = 2.0
_BRUSHING_M = 0.2  # a pelvis comes no closer to furniture
_PATIENCE_S = 1.0
_STEP_S = 1 / RATE_HZ


@dataclass(frozen=True)
class Intent:
    """A route, the speed (t,) wished for along it, and how briskly this person manoeuvres."""

    route: Route
    heading_rad: float
    speed_mps: np.ndarray
    agility: float


@dataclass(frozen=True)
class Path:
    """The steady course of a pelvis, before any sway: position (2, t), heading and speed (t,)."""

    time_s: np.ndarray
    position_m: np.ndarray
    heading_rad: np.ndarray
    speed_mps: np.ndarray

    def __getitem__(self, span: slice) -> Path:
        return Path(
            self.time_s[span],
            self.position_m[:, span],
            self.heading_rad[span],
            self.speed_mps[span],
        )

    @property
    def seconds(self) -> float:
        return float(self.time_s[-1] - self.time_s[0])

    def at(self, time_s: np.ndarray, start_s: float = 0.0) -> Path:
        """The path on the clock `time_s`, where it begins at `start_s`. Its ends are held."""
        own_s = time_s - start_s + self.time_s[0]
        rows = (*self.position_m, self.heading_rad, self.speed_mps)
        states = np.array([np.interp(own_s, self.time_s, row) for row in rows])
        return Path(time_s, states[:2], states[2], states[3])


def steer(
    intents: Sequence[Intent], area: Area, time_s: np.ndarray, furniture: Sequence[Piece] = ()
) -> list[Path]:
    """Everyone's path, inside the area, round the furniture and outside each other's personal space.

    Waypoints that the furniture blocks are moved. Starts are not, so take them from `Floor.sample_m`.
    """
    routes, floor = [intent.route for intent in intents], Floor(area, tuple(furniture))
    states = _steer(
        np.array([[*intent.route.start_m, intent.heading_rad, 0.0] for intent in intents]),
        np.array([floor.nearest_open_m(route.waypoints_m) for route in routes]),
        np.array([intent.speed_mps for intent in intents]),
        np.array([intent.agility for intent in intents]),
        routes[0].passing_m,
        routes[0].ends,
        area.walls,
        floor.detours,
    )
    paths = []
    for state in smooth(states, 0.12):
        speed_mps = np.hypot(*np.gradient(state[:2], _STEP_S, axis=1))
        paths.append(Path(time_s, state[:2], state[2], speed_mps))
    return paths


@njit(cache=True)
def _wall_ahead_m(x: float, y: float, heading: float, walls: np.ndarray) -> float:
    """How far someone can go straight on before meeting a wall."""
    cos, sin, wall_m = math.cos(heading), math.sin(heading), 1e3
    for wall in range(len(walls)):
        closing = -(walls[wall, 0] * cos + walls[wall, 1] * sin)
        if closing > 1e-6:
            gap_m = walls[wall, 0] * x + walls[wall, 1] * y + walls[wall, 2]
            wall_m = min(wall_m, gap_m / closing)
    return max(wall_m, 0.0)


@njit(cache=True)
def _person_ahead_m(people: np.ndarray, person: int) -> float:
    """How far someone can go straight on before entering another's personal space."""
    x, y, heading, _ = people[person]
    cos, sin, person_m = math.cos(heading), math.sin(heading), 1e3
    for other in range(len(people)):
        dx, dy = people[other, 0] - x, people[other, 1] - y
        ahead_m, aside_m = dx * cos + dy * sin, dy * cos - dx * sin
        if ahead_m > 0 and abs(aside_m) < PERSONAL_SPACE_M:
            person_m = min(person_m, ahead_m - math.sqrt(PERSONAL_SPACE_M**2 - aside_m**2))
    return max(person_m, 0.0)


@njit(cache=True)
def _furniture_ahead_m(x: float, y: float, heading: float, outlines: np.ndarray) -> float:
    """How far someone can go straight on before brushing against furniture."""
    room_m = 1e3
    for outline in outlines:
        here = in_frame(outline, x, y)
        ahead = in_frame(outline, x + math.cos(heading), y + math.sin(heading))
        # Someone who is closer than that already may move along the piece, or away from it.
        gap_m = max(abs(here[0]) - outline[4], abs(here[1]) - outline[5])
        enters_m, leaves_m = -1e3, 1e3
        for axis in range(2):
            half_m, rate = outline[4 + axis] + min(_BRUSHING_M, gap_m - 1e-6), ahead[axis] - here[axis]
            middle_m, within_m = -here[axis] / (rate + 1e-12), half_m / abs(rate + 1e-12)
            enters_m, leaves_m = max(enters_m, middle_m - within_m), min(leaves_m, middle_m + within_m)
        if gap_m > 0 and 0 <= enters_m < leaves_m:
            room_m = min(room_m, enters_m)
    return room_m


@njit(cache=True)
def _past_furniture(
    x: float, y: float, dx: float, dy: float, outlines: np.ndarray, walls: np.ndarray
) -> tuple[float, float]:
    """The direction closest to (dx, dy) in which the next step is free."""
    bearing, step_m = math.atan2(dy, dx), min(0.6, math.hypot(dx, dy))
    for attempt in range(32):
        tried = bearing + 0.1 * attempt * (-1) ** attempt
        if (
            _furniture_ahead_m(x, y, tried, outlines) >= step_m
            and _wall_ahead_m(x, y, tried, walls) > step_m / 2
        ):
            return math.cos(tried), math.sin(tried)
    return dx, dy


@njit(cache=True)
def _bearing_error_rad(people: np.ndarray, person: int, dx: float, dy: float) -> float:
    """The turn towards a goal (dx, dy) away, bent round anyone who stands in the way."""
    bearing = math.atan2(dy, dx)
    cos, sin = math.cos(bearing), math.sin(bearing)
    for other in range(len(people)):
        x, y = people[other, 0] - people[person, 0], people[other, 1] - people[person, 1]
        ahead_m, aside_m = x * cos + y * sin, y * cos - x * sin
        if ahead_m > 0:
            nearness = (_NOTICE_M - math.hypot(x, y)) / (_NOTICE_M - PERSONAL_SPACE_M)
            in_the_way = 1 - abs(aside_m) / (1.6 * PERSONAL_SPACE_M)
            bearing -= math.copysign(1.9 * max(nearness, 0.0) * max(in_the_way, 0.0), aside_m)
    return (bearing - people[person, 2] + math.pi) % (2 * math.pi) - math.pi


@njit(cache=True)
def _steer(
    people: np.ndarray,
    waypoints_m: np.ndarray,
    wished_mps: np.ndarray,
    agility: np.ndarray,
    passing_m: float,
    ends: bool,
    walls: np.ndarray,
    detours: Detours,
) -> np.ndarray:
    """Advance `people` (person, x y heading speed); returns (person, x y heading, t)."""
    states = np.empty((len(people), 3, wished_mps.shape[1]))
    goals = np.zeros(len(people), np.int64)
    blocked_s = np.zeros(len(people))
    bends_m, bends, planned_for = detours.bends_m, np.full(len(people), -1), np.full(len(people), -1)
    onward_m = np.empty((len(people), len(bends_m)))
    for t in range(wished_mps.shape[1]):
        for person in range(len(people)):
            x, y, heading, speed = people[person]
            wish = wished_mps[person, t]
            dx = waypoints_m[person, goals[person], 0] - x
            dy = waypoints_m[person, goals[person], 1] - y
            distance_m = math.hypot(dx, dy)
            if len(bends_m):
                if planned_for[person] != goals[person] or blocked_s[person] > _PATIENCE_S / 2:
                    planned_for[person] = goals[person]
                    onward_m[person] = costs_to_m(detours, x + dx, y + dy)
                    bends[person] = next_bend(detours, onward_m[person], x, y, x + dx, y + dy)
                bend = bends[person]
                if bend >= 0:
                    bend_x, bend_y = bends_m[bend, 0], bends_m[bend, 1]
                    if math.hypot(bend_x - x, bend_y - y) < 0.1 + 0.2 * speed:
                        onward_m[person, bend] = np.inf
                        bends[person] = next_bend(detours, onward_m[person], bend_x, bend_y, x + dx, y + dy)
                    dx, dy = bend_x - x, bend_y - y
                dx, dy = _past_furniture(x, y, dx, dy, detours.outlines, walls)
            if ends and distance_m < 0.05:
                wish = 0.0
            elif not ends and (distance_m < passing_m or blocked_s[person] > _PATIENCE_S):
                goals[person] = (goals[person] + 1) % waypoints_m.shape[1]
                blocked_s[person] = 0.0

            push_mps2 = agility[person] * (0.8 + 0.7 * max(wish, speed))
            error = _bearing_error_rad(people, person, dx, dy)
            if wish > 0:
                fastest = min(2.6 * agility[person], 1.3 * push_mps2 / max(speed, 0.1))
                heading += _STEP_S * min(max(4.0 * error, -fastest), fastest)
                people[person, 2] = heading

            wall_m, person_m = _wall_ahead_m(x, y, heading, walls), _person_ahead_m(people, person)
            furniture_m = _furniture_ahead_m(x, y, heading, detours.outlines)
            room_m = min(min(wall_m, person_m, furniture_m), distance_m if ends else 1e3)
            target = wish * (0.2 + 0.8 * math.cos(error / 2) ** 4)
            if ends:  # people coast to a planned stop over two or three steps
                target = min(target, math.sqrt(0.8 * agility[person] ** 4 * distance_m))
            change_mps2 = min(max(4.0 * (target - speed), -push_mps2), push_mps2)
            speed = min(speed + _STEP_S * change_mps2, math.sqrt(2 * push_mps2 * room_m), 8.0 * room_m)
            hindered = person_m < 0.6 or (len(people) > 1 and wall_m < 0.05)
            blocked_s[person] = blocked_s[person] + _STEP_S if hindered and wish > 0 else 0.0

            people[person, 0] = x + _STEP_S * speed * math.cos(heading)
            people[person, 1] = y + _STEP_S * speed * math.sin(heading)
            people[person, 3] = speed
            for channel in range(3):
                states[person, channel, t] = people[person, channel]
    return states
