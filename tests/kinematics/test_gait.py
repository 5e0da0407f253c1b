"""Generated gaits against figures measured from the CMU database and by Jun et al. (2020)."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

from kinematics import JOINTS, Area, draw_subject, perform

STEP_S = 0.004
RUNWAY = Area.rectangle((-0.3, 0.3), (1, 200))
PELVIS, KNEE, WRIST = (JOINTS.index(name) for name in ("pelvis", "left_knee", "left_wrist"))
ANKLES = [JOINTS.index("left_ankle"), JOINTS.index("right_ankle")]


def whole_swings(ankle_mps, body_mps):
    """Spans in which an ankle outruns the body. Unlike peaks, none is cut short by the start or the end."""
    swinging = ankle_mps > body_mps
    edges = np.flatnonzero(np.diff(swinging))[int(swinging[0]) :]
    return list(zip(edges[::2], edges[1::2], strict=False))


def measure(activity, index, seed=0, pace=1.0, **health):
    subject = draw_subject(1, index, **health)
    motion = perform(
        subject, activity, 14, np.random.default_rng([seed, index]), RUNWAY, "towards", pace=pace
    )
    joints_m = motion.joints_m(np.arange(5, 14, STEP_S))
    velocity_mps = np.gradient(joints_m, STEP_S, axis=0)
    forward_mps = -velocity_mps[..., 1]
    speed_mps = forward_mps[:, PELVIS].mean()
    swings = [whole_swings(forward_mps[:, ankle], speed_mps) for ankle in ANKLES]
    middles = np.rint(np.mean(swings[0], axis=1)).astype(int)
    speed_mps = forward_mps[middles[0] : middles[-1], PELVIS].mean()  # over whole strides
    peaks = sorted(
        np.mean([forward_mps[start:end, ankle].max() for start, end in spans])
        for spans, ankle in zip(swings, ANKLES, strict=True)
    )
    period_s = np.diff(middles).mean() * STEP_S
    swing_shares = (forward_mps[:, ANKLES] > speed_mps).mean(axis=0)
    thigh, shank = (joints_m[:, np.add(ANKLES, up + 1)] - joints_m[:, np.add(ANKLES, up)] for up in (-2, -1))
    bend = np.arccos((thigh * shank).sum(axis=-1) / (subject.thigh_m * subject.shank_m))
    stiff_knee, free_knee = np.sort(np.degrees(np.quantile(bend, 0.985, axis=0)))
    spine_m = (joints_m[:, JOINTS.index("neck")] - joints_m[:, PELVIS]).mean(axis=0)
    return {
        "steps_a_minute": 120 / period_s,
        "step_m": speed_mps * period_s / 2,
        "period_scatter": np.diff(middles).std(ddof=1) / np.diff(middles).mean(),
        "stiff_knee": stiff_knee,
        "free_knee": free_knee,
        "stoop": np.degrees(np.arctan2(-spine_m[1], spine_m[2])),
        "truth": motion.gait(*(5 + STEP_S * middles[[0, -1]])),  # over the same strides
        "speed_mps": speed_mps,
        "period_s": period_s,
        "stride_statures": speed_mps * period_s / subject.stature_m,
        "slow_ankle": peaks[0] / speed_mps,
        "fast_ankle": peaks[1] / speed_mps,
        "knee": forward_mps[:, KNEE].max() / speed_mps,
        "wrist_mps": np.quantile(forward_mps[:, WRIST] - forward_mps[:, PELVIS], 0.98),
        "bob_m": np.ptp(np.quantile(joints_m[:, PELVIS, 2], [0.03, 0.97])),
        "ripple_mps": np.ptp(np.quantile(forward_mps[:, PELVIS], [0.03, 0.97])),
        "lift_m": np.ptp(joints_m[:, ANKLES[0], 2]),
        "swing_ratio": swing_shares.max() / swing_shares.min(),
        "still_share": (np.linalg.norm(velocity_mps[:, ANKLES], axis=-1) < 0.04 * speed_mps).mean(),
    }


@cache
def population(activity, **health):
    people = [measure(activity, index, **health) for index in range(24)]
    return {name: np.array([person[name] for person in people]) for name in people[0]}


@pytest.mark.parametrize(
    ("activity", "figure", "measured", "tolerance"),
    [
        ("walk", "speed_mps", 1.16, 0.1),
        ("walk", "period_s", 1.18, 0.08),
        ("walk", "stride_statures", 0.80, 0.05),
        ("walk", "fast_ankle", 3.10, 0.15),
        ("walk", "knee", 2.26, 0.15),
        ("walk", "wrist_mps", 0.83, 0.25),
        ("walk", "bob_m", 0.030, 0.012),
        ("walk", "ripple_mps", 0.38, 0.06),
        ("walk", "lift_m", 0.17, 0.015),
        ("jog", "period_s", 0.76, 0.04),
        ("jog", "bob_m", 0.097, 0.025),
        ("limp", "speed_mps", 0.67, 0.1),
        ("limp", "period_s", 1.38, 0.15),
        ("limp", "fast_ankle", 4.2, 0.3),
        ("limp", "slow_ankle", 2.9, 0.2),
        ("limp", "swing_ratio", 1.5, 0.15),
        ("limp", "ripple_mps", 0.62, 0.15),
    ],
)
def test_population_means_match_real_people(activity, figure, measured, tolerance):
    assert population(activity)[figure].mean() == approx(measured, abs=tolerance)


def test_jogs_range_from_nearly_on_the_spot_to_a_run_and_all_bounce():
    jogs = population("jog")
    slow, fast = jogs["speed_mps"] < 1.2, jogs["speed_mps"] > 2.3
    assert jogs["speed_mps"].min() < 0.4 and slow.mean() > 0.25 and fast.mean() > 0.15
    assert jogs["fast_ankle"][fast].mean() == approx(2.15, abs=0.2)
    assert jogs["lift_m"][fast].mean() == approx(0.32, abs=0.04)
    assert jogs["period_s"][slow].mean() == approx(0.74, abs=0.04)
    assert jogs["lift_m"][slow].mean() == approx(0.19, abs=0.04)
    assert jogs["bob_m"][slow].min() > 0.045


@pytest.mark.parametrize(
    ("health", "ranges"),
    [
        # Over 65 and at home (Studenski et al. 2011), then in a clinic (Peel et al. 2013).
        ({"frailty": 0.4}, {"speed_mps": (0.85, 0.99), "steps_a_minute": (100, 112), "step_m": (0.5, 0.62)}),
        ({"frailty": 0.75}, {"speed_mps": (0.53, 0.63), "steps_a_minute": (80, 100), "step_m": (0.3, 0.45)}),
        ({"frailty": 1}, {"speed_mps": (0.41, 0.51), "period_scatter": (0.03, 0.06), "stoop": (10, 25)}),
    ],
)
def test_older_people_walk_as_published(health, ranges):
    for figure, (low, high) in ranges.items():
        assert low < population("walk", **health)[figure].mean() < high, figure


def test_some_of_the_frailest_shuffle():
    frail = population("walk", frailty=1)
    shuffles = frail["lift_m"] < 0.05
    assert 0.2 < shuffles.mean() < 0.7
    assert 100 < frail["steps_a_minute"][shuffles].mean() < 130
    assert 0.15 < frail["step_m"][shuffles].mean() < 0.35
    assert frail["wrist_mps"][shuffles].mean() < population("walk")["wrist_mps"].mean() / 3


def test_a_stroke_halves_the_bend_of_one_knee():
    """As in the seven survivors of Emory University's gait signatures."""
    patients = population("limp", stroke=1)
    assert np.quantile(patients["speed_mps"], [0, 1]) == approx([0.3, 0.8], abs=0.05)
    assert patients["stiff_knee"].mean() == approx(36, abs=4)
    assert patients["free_knee"].mean() == approx(69, abs=4)


@pytest.mark.parametrize(("activity", "share"), [("walk", 0.15), ("limp", 0.15), ("jog", 0.07)])
def test_every_foot_rests_in_stance(activity, share):
    assert population(activity)["still_share"].min() > share


def test_every_limp_is_more_lopsided_than_any_walk():
    walk, limp = (
        population(name)["slow_ankle"] / population(name)["fast_ankle"] for name in ("walk", "limp")
    )
    assert limp.max() < walk.min()
    assert limp.mean() == approx(0.73, abs=0.07)


@pytest.mark.parametrize("activity", ["walk", "jog", "limp"])
def test_the_stated_truth_is_what_the_joints_do(activity):
    people = population(activity)
    assert [truth.speed_mps for truth in people["truth"]] == approx(people["speed_mps"], rel=0.03)
    assert [truth.cadence_hz for truth in people["truth"]] == approx(2 / people["period_s"], rel=0.02)
    asymmetry = 1 - people["slow_ankle"] / people["fast_ankle"]
    assert [truth.asymmetry for truth in people["truth"]] == approx(asymmetry, abs=0.05)


def test_people_differ_more_than_their_own_recordings_do():
    first, again = population("walk"), [measure("walk", index, seed=1) for index in range(24)]
    for figure in ("speed_mps", "period_s", "wrist_mps"):
        repeat_sd = np.std(first[figure] - [walk[figure] for walk in again]) / np.sqrt(2)
        assert 0.1 < repeat_sd / first[figure].std() < 0.6


def test_a_slower_pace_lengthens_the_period_as_boulic_found():
    usual, slow = measure("walk", 0), measure("walk", 0, pace=0.7)
    assert slow["speed_mps"] / usual["speed_mps"] == approx(0.7, rel=0.03)
    assert slow["period_s"] / usual["period_s"] == approx(0.7**-0.5, rel=0.03)
