import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from kinematics import (
    ACTIVITIES,
    JOINTS,
    PARENTS,
    ROUTES,
    Area,
    KinematicsError,
    Script,
    draw_subject,
    enact,
    perform,
    perform_together,
    segment_poses,
)

AREAS = [
    Area.rectangle((-2, 2), (1, 6)),
    Area.rectangle((-0.15, 0.15), (1, 6)),
    Area.rectangle((-0.5, 0.5), (1, 2)),
    Area(((0.5, 1), (-0.5, 1), (-4, 6), (4, 6))),
]
TOES = [JOINTS.index("left_toe"), JOINTS.index("right_toe")]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.sampled_from([*ACTIVITIES]), st.sampled_from([*ROUTES]), st.sampled_from(AREAS), st.integers(0, 9999)
)
def test_any_motion_is_one_a_body_could_make(activity, route, area, seed):
    motion = perform(draw_subject(seed, 0), activity, 6, np.random.default_rng(seed), area, route)
    step_s = 0.004
    joints_m = motion.joints_m(np.arange(-0.1, 6.2, step_s))
    bones_m = np.linalg.norm(joints_m - joints_m[:, PARENTS], axis=-1)[:, 1:]
    assert np.ptp(bones_m, axis=0).max() < 1e-9
    # Nobody shrinks to fit. On the spot the pelvis still moves by up to half a walking step, a fifth of the
    # stature, so it may overhang an area narrower than a step. There, a spot lies 70% of the way in.
    half_step_m = 0 if ACTIVITIES[activity].travels else 0.2 * motion.subject.stature_m
    half_width_m = area.clearance_m(area.centre_m)
    overhang_m = half_step_m - 0.7 * half_width_m if half_width_m < half_step_m else 0
    assert area.clearance_m(joints_m[:, 0, :2]).min() > -overhang_m
    assert joints_m[:, TOES, 2].min() > 0
    assert np.linalg.norm(np.diff(joints_m, 2, axis=0), axis=-1).max() / step_s**2 < 350
    assert np.abs(np.diff(segment_poses(joints_m)[1], axis=0)).max() / step_s < 40


@pytest.mark.parametrize("activity", ACTIVITIES)
def test_velocity_has_no_kink_at_chirp_rate(subject, rng, room, activity):
    step_s = 256e-6
    joints_m = perform(subject, activity, 2, rng, room).joints_m(np.arange(0, 2, step_s))
    # A jump in velocity of 5 mm/s, a sixth of a Doppler bin, would show here.
    assert np.abs(np.diff(joints_m, 3, axis=0)).max() / step_s < 0.005


def test_a_motion_depends_on_its_seed_and_not_on_how_it_is_read(subject, room):
    first, same, other = (perform(subject, "walk", 5, np.random.default_rng(s), room) for s in (1, 1, 2))
    time_s = np.linspace(0, 5, 301)
    pieces = [same.joints_m(piece) for piece in np.array_split(time_s, 7)]
    assert np.array_equal(first.joints_m(time_s), np.concatenate(pieces))
    assert not np.allclose(first.joints_m(time_s), other.joints_m(time_s))


def pelvis_track(motion, step_s=0.05):
    track_m = motion.joints_m(np.arange(0, motion.seconds, step_s))[:, 0, :2]
    return track_m, np.hypot(*np.gradient(track_m, step_s, axis=0).T)


def test_a_straight_route_goes_from_end_to_end(subject, rng):
    track_m, _ = pelvis_track(perform(subject, "walk", 30, rng, AREAS[1], "straight"))
    ends = np.sign(track_m[np.abs(track_m[:, 1] - 3.5) > 2, 1] - 3.5)
    assert np.count_nonzero(np.diff(ends)) >= 4


@pytest.mark.parametrize("seed", range(4))
def test_someone_alone_on_a_lane_turns_about_without_a_pause(seed):
    motion = perform(draw_subject(seed, 0), "walk", 30, np.random.default_rng(seed), AREAS[1], "straight")
    time_s = np.arange(0, 30, 0.05)
    joints_m = motion.joints_m(time_s)
    along_mps = np.gradient(joints_m[:, 0, 1], 0.05)
    assert np.mean(np.abs(along_mps) < 0.1) < 0.07
    facing = segment_poses(joints_m)[1][:, 0, 1, 0]
    assert (facing * np.sign(along_mps))[np.abs(along_mps) > 0.8].min() > 0.8


def test_a_loop_keeps_circling(subject, rng, room):
    track_m, speed_mps = pelvis_track(perform(subject, "walk", 30, rng, room, "loop"))
    angle = np.unwrap(np.angle((track_m - room.centre_m) @ [1, 1j]))
    assert abs(angle[-1] - angle[0]) > 4 * math.pi
    assert speed_mps.min() > 0.5


def test_a_free_route_covers_the_room_and_sometimes_stops(subject, rng, room):
    track_m, speed_mps = pelvis_track(perform(subject, "walk", 120, rng, room))
    assert np.all(np.ptp(track_m, axis=0) > [3, 4])
    assert 0.003 < np.mean(speed_mps < 0.1) < 0.1


def test_towards_ends_standing_at_the_near_end(subject, rng, room):
    motion = perform(subject, "limp", 15, rng, room, "towards")
    assert pelvis_track(motion)[0][[0, -1], 1] == approx([6, 1], abs=0.2)
    assert np.ptp(motion.joints_m(np.linspace(13, 15, 50)), axis=0).max() < 0.03
    assert motion.gait(13) is None


def test_an_exercise_can_be_made_to_face_the_origin(subject, rng, room):
    centre_m, rotation = segment_poses(
        perform(subject, "stand", 1, rng, room, facing_spread_rad=0).joints_m([0])
    )
    assert rotation[0, 0, :2, 0] == approx(-centre_m[0, 0, :2] / np.hypot(*centre_m[0, 0, :2]), abs=0.08)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("route", ROUTES)
def test_people_together_keep_apart_and_change_activity_smoothly(room, route, seed):
    subjects = [draw_subject(seed, index) for index in range(3)]
    motions = perform_together(
        subjects, ["walk", "jog", "squat"], 30, np.random.default_rng(seed), room, route
    )
    time_s = np.arange(0, 30, 0.01)
    joints_m = [motion.joints_m(time_s) for motion in motions]
    assert motions[0].activity_at(time_s)[0] == "walk"
    assert all(len(set(motion.activity_at(time_s))) > 1 for motion in motions)
    assert np.linalg.norm(np.diff(joints_m, axis=1), axis=-1).max() / 0.01 < 9
    for one, other in combinations(joints_m, 2):
        assert np.hypot(*(one - other)[:, 0, :2].T).min() > 0.45


@pytest.mark.parametrize("route", ["free", "straight", "loop"])
def test_walkers_together_do_not_jam(room, rng, route):
    subjects = [draw_subject(0, index) for index in range(3)]
    for motion in perform_together(subjects, ["walk"], 60, rng, room, route):
        assert np.mean(pelvis_track(motion)[1] > 0.3) > 0.6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"activity": "wlak"}, "unknown activity 'wlak'; use .*walk"),
        ({"route": "zigzag"}, "unknown route"),
        ({"seconds": math.nan}, "seconds"),
        ({"seconds": 1e9}, "at most"),
        ({"pace": 0}, "pace"),
    ],
)
def test_impossible_requests_are_named(subject, rng, room, change, message):
    with pytest.raises(KinematicsError, match=message):
        perform(subject, **{"activity": "walk", "seconds": 5, "rng": rng, "area": room} | change)


def test_a_crowd_that_cannot_fit_is_refused(subject, rng):
    with pytest.raises(KinematicsError, match="do not fit"):
        perform_together([subject] * 6, ["walk"], 5, rng, AREAS[2])


@pytest.mark.parametrize(
    "corners_m",
    [
        (),
        ((0, 0), (1, 1)),
        ((0, 0), (1, 1), (2, 2)),
        ((0, 0), (4, 0), (1, 1), (0, 4)),
        ((0, 0), (1, 1), (1, 0), (0, 1)),
    ],
)
def test_an_area_must_be_a_convex_polygon(corners_m):
    with pytest.raises(KinematicsError):
        Area(corners_m)


def test_a_written_script_gives_both_the_motion_and_the_labels(subject, rng, room):
    (motion,) = enact([subject], [Script(16, ("walk", "stand"), (8,))], rng, room, "loop")
    time_s, speed_mps = np.arange(0, 16, 0.05), pelvis_track(motion)[1]
    assert np.array_equal(motion.activity_at(time_s), np.where(time_s < 8, "walk", "stand"))
    assert speed_mps[time_s < 6].min() > 0.4 and speed_mps[time_s > 9].max() < 0.1
    with pytest.raises(KinematicsError, match="in order"):
        Script(16, ("walk", "stand"), (17,))
