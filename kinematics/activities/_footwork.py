"""What feet do in exercises: hop, and shuffle about the spot."""

import numpy as np

from kinematics.activity import Style
from kinematics.curves import cycles, ease, smooth, wander
from kinematics.pose import Pose

GRAVITY_MPS2 = 9.81
_LONGEST_PUSH_S = 0.75
_FARTHEST_M = 0.24


def roam(time_s: np.ndarray, rng: np.random.Generator, spread_m: float, timescale_s: float) -> np.ndarray:
    """A course (2, t) about the origin, more of it fore and aft than sideways."""
    course = np.array([wander(time_s, rng, timescale_s), 0.5 * wander(time_s, rng, 1.5 * timescale_s)])
    return _FARTHEST_M * np.tanh(spread_m * course / _FARTHEST_M)


def relocate(style: Style, time_s: np.ndarray, share: float) -> np.ndarray:
    """A course (2, t) on which `share` of people move up to 0.9 m now and then, within the floor."""
    rng, course_m = style.rng, np.zeros((2, len(time_s)))
    if style.floor is None or style.uniform("restlessness", 0.0, 1.0) > share:
        return course_m
    place_m, start_s = np.zeros(2), time_s[0] + rng.uniform(0.0, 9.0)
    while start_s < time_s[-1]:
        moves_m = style.floor.sample_m(3, rng) - place_m
        move_m = moves_m[np.argmax(np.hypot(*moves_m.T))]
        move_m *= min(1.0, rng.uniform(0.4, 0.9) / np.hypot(*move_m))
        lasts_s = rng.uniform(1.6, 3.2)
        first, end = np.searchsorted(time_s, [start_s, start_s + 13.0])
        share_done = ease((time_s[first:end] - start_s) / lasts_s)
        course_m[:, first:end] = place_m[:, None] + move_m[:, None] * share_done
        place_m, start_s = place_m + move_m, start_s + rng.uniform(4.0, 12.0)
    return course_m


def _in_steps(course_m: np.ndarray, count: np.ndarray, moving_share: np.ndarray | float) -> np.ndarray:
    """A course followed only in the first `moving_share` of each whole `count`."""
    step = count.astype(np.intp)
    resting = np.arange(step[-1] + 2) - (1 - np.mean(moving_share)) / 2
    spots_m = np.array([np.interp(resting, count, row) for row in course_m])
    return spots_m[:, step] + ease(count % 1 / moving_share) * np.diff(spots_m)[:, step]


def shuffle(pose: Pose, course_m: np.ndarray, stride_s: float, rng: np.random.Generator) -> None:
    """Carry a pose along a course in small alternating steps."""
    count = cycles(np.full(course_m.shape[1], stride_s), rng)
    pose.pelvis_m[:2] += course_m
    for side in range(2):
        foot_m = _in_steps(course_m, count + side / 2, 0.45)
        pose.ankle_m[side, :2] += foot_m
        pose.ankle_m[side, 2] += 0.04 * np.tanh(40 * smooth(np.hypot(*np.gradient(foot_m, axis=1)), 0.03))


def hop(
    pose: Pose, phase: np.ndarray, period_s: np.ndarray, flight_s: np.ndarray, course_m: np.ndarray
) -> np.ndarray:
    """Make a standing pose take off at every whole `phase`, along a course. Returns its crouch in m."""
    since_take_off_s = phase % 1 * period_s
    launch_mps = GRAVITY_MPS2 * flight_s / 2
    flying = since_take_off_s < flight_s
    air_m = flying * (launch_mps - GRAVITY_MPS2 * since_take_off_s / 2) * since_take_off_s

    # The landing and the next push each dip the body. In quick hops they merge into one dip.
    push_s = np.minimum(period_s - flight_s, _LONGEST_PUSH_S)
    from_edges = np.array([since_take_off_s - flight_s, period_s - since_take_off_s]) / push_s
    from_edges = from_edges.clip(0, 1)
    dip_m = ~flying * launch_mps * push_s * (from_edges * (1 - from_edges) ** 2).sum(axis=0)
    extended = np.where(flying, 1.0, (1 - ease(from_edges)).sum(axis=0))

    tiptoe_rad = np.minimum(0.15 + 1.1 * flight_s, 0.6)
    tiptoe_m = pose.toe_pivot_m(-tiptoe_rad)[1]
    pose.lift_heels(smooth(tiptoe_rad * extended * (1 - ease(dip_m / (2.2 * tiptoe_m))), 0.015))
    height_m = smooth(air_m + tiptoe_m * extended - 1.15 * dip_m, 0.012)
    pose.pelvis_m[2] += height_m - 0.015
    pose.ankle_m[:, 2] += smooth(air_m, 0.012)

    crouch_m = smooth(np.maximum(-height_m, 0), 0.04)
    pose.pelvis_m[0] -= 0.3 * crouch_m
    pose.pelvis_m[:2] += course_m
    pose.ankle_m[:, :2] += _in_steps(course_m, phase, flight_s / period_s)
    return crouch_m
