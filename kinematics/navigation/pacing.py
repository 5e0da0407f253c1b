"""Walks one person up and down a lane. With nobody to avoid, people turn about without a pause."""

import math

import numpy as np
from numba import njit

from kinematics.curves import RATE_HZ, ease, smooth, wander
from kinematics.navigation.area import Area
from kinematics.navigation.steering import Intent, Path

_ABOUT_TURN_S = 1.7
_TURN_RADIUS_M = 0.12
_SHORT_OF_END_M = 0.25  # the most by which a turn comes early
_AT_END_M = 0.002


def pace_lane(intent: Intent, area: Area, time_s: np.ndarray, rng: np.random.Generator) -> Path:
    """From the route's start towards the first of its two waypoints, and then between them."""
    far_m, near_m = intent.route.waypoints_m @ [1, 1j]  # places on the floor as complex numbers
    length_m, along = abs(far_m - near_m), (far_m - near_m) / abs(far_m - near_m)
    early_m = min(_SHORT_OF_END_M, 0.1 * length_m) * rng.random(len(time_s) // int(RATE_HZ) + 2)
    start_m = min(abs(intent.route.start_m @ [1, 1j] - near_m), 0.85 * length_m)
    wished_mps = smooth(intent.speed_mps, 0.3)
    gone_m, turns = _shuttle(start_m, length_m, early_m, wished_mps, intent.agility)

    half_turns, lasts = turns.astype(float), _ABOUT_TURN_S * RATE_HZ / intent.agility
    for middle in np.flatnonzero(np.diff(turns)):  # each jump in the count is spread over a turn's length
        knots = np.arange(max(0, round(middle - lasts / 2)), min(len(time_s), round(middle + lasts / 2)))
        half_turns[knots] += ease((knots - middle) / lasts + 0.5) - (knots > middle)
    leftwards = rng.choice([-1, 1])
    turned_rad = leftwards * math.pi * half_turns

    # Each turn carries the body over to the other side of the lane, as far as the walls allow.
    leftward_m = -leftwards * _TURN_RADIUS_M * np.cos(turned_rad)
    leftward_m += 0.06 * wander(time_s, rng, 3.0) * np.tanh(3 * wished_mps)
    inside = np.linspace(near_m, far_m, 5)[1:-1]
    room_m = area.clearance_m(np.column_stack([inside.real, inside.imag])).min()
    position = near_m + along * (gone_m + 1j * room_m * np.tanh(leftward_m / room_m))
    position_m = smooth(area.confined_m(np.column_stack([position.real, position.imag])).T, 0.12)
    speed_mps = np.hypot(*np.gradient(position_m, 1 / RATE_HZ, axis=1))
    return Path(time_s, position_m, np.angle(along) + turned_rad, speed_mps)


@njit(cache=True)
def _shuttle(
    start_m: float, length_m: float, early_m: np.ndarray, wished_mps: np.ndarray, agility: float
) -> tuple[np.ndarray, np.ndarray]:
    """The distance from the lane's near end, and the number of turns made so far.

    Around each turn the velocity is a tanh of time, as that of mmGait's walkers is.
    """
    gone_m, turns = np.empty(len(wished_mps)), np.empty(len(wished_mps), np.int64)
    here_m, turn = start_m, 0  # measured the way that the person is going
    for t, wish in enumerate(wished_mps):
        behind_m = here_m - (early_m[(turn - 1) % len(early_m)] if turn else 0.0)
        ahead_m = length_m - early_m[turn % len(early_m)] - here_m
        if wish > 1e-3:
            braking_m = wish**2 / (2 * agility * (0.4 + 0.35 * wish + 0.2 * wish**2))
            share = -math.expm1(-(behind_m + _AT_END_M) / braking_m) * -math.expm1(-ahead_m / braking_m)
            here_m += wish * math.sqrt(max(share, 0.0)) / RATE_HZ
        gone_m[t], turns[t] = length_m - here_m if turn % 2 else here_m, turn
        if ahead_m < _AT_END_M:
            here_m, turn = length_m - here_m, turn + 1
    return gone_m, turns
