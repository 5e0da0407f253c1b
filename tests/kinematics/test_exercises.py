"""The population's ranges must hold the figures measured from the CMU database and MARS's skeletons."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

from kinematics import JOINTS, Area, draw_subject, perform

STEP_S = 0.005
WRIST, ANKLE, TOE = (JOINTS.index(f"left_{name}") for name in ("wrist", "ankle", "toe"))


@cache
def people(activity, count=30, seconds=10):
    area, rng = Area.rectangle((-1, 1), (1, 3)), np.random.default_rng(0)
    motions = [perform(draw_subject(0, index), activity, seconds, rng, area) for index in range(count)]
    return np.array([motion.joints_m(np.arange(0, seconds, STEP_S)) for motion in motions])


def periods_s(curves):
    high = curves > (curves.min(axis=1, keepdims=True) + curves.max(axis=1, keepdims=True)) / 2
    return [np.diff(np.flatnonzero(row[1:] & ~row[:-1])).mean() * STEP_S for row in high]


def spans(values, low, high):
    return np.min(values) <= low and np.max(values) >= high


def peak_speeds_mps(points_m):
    return np.linalg.norm(np.diff(points_m, axis=1), axis=-1).max(axis=1) / STEP_S


def test_squats_vary_in_tempo_and_depth_on_fixed_feet():
    joints_m = people("squat", seconds=20)
    assert spans(periods_s(-joints_m[:, :, 0, 2]), 1.6, 5.0)
    assert spans(np.ptp(joints_m[:, :, 0, 2], axis=1), 0.25, 0.52)
    assert np.ptp(joints_m[:, :, TOE], axis=1).max() < 0.002


def test_jumps_fall_under_gravity():
    joints_m = people("jump")
    assert spans(periods_s(joints_m[:, :, 0, 2]), 0.5, 0.8)
    acceleration_mps2 = np.diff(joints_m[:, :, 0, 2], 2, axis=1) / STEP_S**2
    assert np.median(acceleration_mps2[joints_m[:, 1:-1, TOE, 2] > 0.08]) == approx(-9.81, rel=0.1)


def test_some_jumpers_stay_put_and_others_hop_away():
    assert spans(np.ptp(people("jump", seconds=20)[:, :, 0, :2], axis=1).max(axis=1), 0.25, 0.8)


def test_jumping_jacks_raise_the_arms_as_the_feet_part():
    joints_m = people("jumping_jack")
    apart_m = np.linalg.norm(joints_m[:, :, ANKLE] - joints_m[:, :, JOINTS.index("right_ankle")], axis=-1)
    assert spans(periods_s(apart_m), 0.93, 1.17)
    assert spans(apart_m.max(axis=1), 0.6, 0.75)
    assert spans(peak_speeds_mps(joints_m[:, :, WRIST]), 3.9, 3.9)
    for feet_m, hand_m in zip(apart_m, joints_m[:, :, WRIST, 2], strict=True):
        assert np.corrcoef(feet_m, hand_m)[0, 1] > 0.5


def test_punches_range_from_lazy_to_fast():
    assert spans(peak_speeds_mps(people("boxing")[:, :, WRIST]), 3.7, 6.2)


@pytest.mark.parametrize("joint", ["pelvis", "neck"])
def test_some_who_stand_move_by_millimetres_and_others_shift_their_weight(joint):
    range_m = np.ptp(people("stand", seconds=20)[:, :, JOINTS.index(joint)], axis=1).max(axis=-1)
    assert 0.002 < range_m.min() < 0.02 and 0.06 < range_m.max() < 0.2


@pytest.mark.parametrize("activity", ["stand", "other"])
def test_a_foot_moves_only_in_the_air_and_the_other_is_then_down(activity):
    toes_m = people(activity, seconds=20)[:, :, [TOE, JOINTS.index("right_toe")]]
    down = toes_m[..., 2] < toes_m[..., 2].min(axis=(1, 2), keepdims=True) + 0.003
    assert down.any(axis=-1).all() and not down.all()
    assert (np.linalg.norm(np.diff(toes_m[..., :2], axis=1), axis=-1) / STEP_S)[down[:, 1:]].max() < 0.01


def test_free_movement_covers_raised_limbs_and_lunges_but_no_squat_or_punch():
    joints_m = people("other", seconds=20)
    left, right = (joints_m[:, :, first : first + 7] for first in (3, 10))
    for limbs_m in (left, right):
        _, _, ankle_m, _, shoulder_m, _, wrist_m = np.moveaxis(limbs_m, 2, 0)
        assert spans((wrist_m - shoulder_m)[..., 2], -0.5, 0.45)
        assert ankle_m[..., 2].max() > 0.4
        assert spans(peak_speeds_mps(wrist_m), 0.8, 2.0) and peak_speeds_mps(wrist_m).max() < 3.7
    apart_m = np.linalg.norm(left[:, :, 2] - right[:, :, 2], axis=-1)
    drop_m = joints_m[:, :, 0, 2].max(axis=1, keepdims=True) - joints_m[:, :, 0, 2]
    assert drop_m.max() > 0.25 and apart_m[drop_m > 0.2].min() > 0.4
    assert np.ptp(joints_m, axis=1).max(axis=(1, 2)).min() > 0.15  # nobody just stands
