"""Postures, events, `daily` and scripts with places.

The ranges of real movement are from filmed falls (Choi, Wakeling and Robinovitch 2015), and from the HDM05,
UTKinect, HumanFoot and LAFAN1 captures. Each runs from the 10th to the 90th percentile.
"""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from kinematics import (
    EVENTS,
    POSTURE_AFTER,
    POSTURES,
    Area,
    KinematicsError,
    Piece,
    Script,
    draw_subject,
    enact,
    perform,
    perform_together,
    segment_poses,
)
from kinematics.activities import ACTIVITIES, fall
from kinematics.activity import Style
from kinematics.life.actor import Actor
from kinematics.life.stage import Stage
from kinematics.life.transfers import take_up

ROOM = Area.rectangle((-2, 2), (1, 6))
BED = Piece("bed", (-1.3, 4.8), -math.pi / 2, (2.0, 1.2, 0.55))
CHAIR = Piece("chair", (1.5, 2.0), math.pi, (0.5, 0.5, 0.45))
TABLE = Piece("table", (0.3, 3.4), 0.0, (0.8, 0.8, 0.74))
HALL = Stage(Area.rectangle((-9, 9), (-9, 9)), (BED, CHAIR), "loop", math.pi, 1.0)
PELVIS, NECK, HEAD = range(3)
STEP_S = 0.01


def acted(name, posture="stand", piece=None, count=15, frailty=0.0, manner=None):
    """The joints during the event, for each of some people."""
    for seed in range(count):
        style = Style(draw_subject(0, seed, frailty), np.random.default_rng(seed))
        actor = Actor(style, HALL, [], -4j, 0.0)
        seat = HALL.seat(piece, actor.rng) if piece else None
        if posture in POSTURES:
            take_up(actor, posture, piece or -4j)
        elif posture == "walk":
            actor.roam("walk", 3.0, stops=False)
        elif seat:
            actor = Actor(style, HALL, [], seat.front, seat.heading_rad)
        actor.cue(actor.now_s)
        move = ACTIVITIES[name].move(actor.style, actor.state, actor.state.seat or seat)
        actor.play(fall.fall(actor.style, actor.state, None, manner) if manner else move)
        time_s = np.arange(0, actor.now_s, STEP_S)
        actor.remain(0.5)
        motion = actor.motion(time_s[-1])
        yield motion.joints_m(time_s[motion.activity_at(time_s) == name])


def peak_mps(joints_m, joint):
    return np.abs(np.diff(joints_m[:, joint, 2])).max() / STEP_S


def travel_s(joints_m, joint):
    """From 5% to 95% of the way up or down."""
    gone_m = np.abs(joints_m[:, joint, 2] - joints_m[0, joint, 2])
    return STEP_S * (np.argmax(gone_m > 0.95 * gone_m.max()) - np.argmax(gone_m > 0.05 * gone_m.max()))


@pytest.mark.parametrize(
    ("event", "timed", "seconds", "head_mps", "pelvis_mps"),
    [
        (("sit_down", "stand", CHAIR), PELVIS, (0.6, 1.3), (0.5, 1.5), (0.4, 0.9)),
        (("stand_up", "sit", CHAIR), PELVIS, (0.5, 0.7), (0.9, 1.6), (0.7, 1.0)),
        (("bend", "stand"), HEAD, (0.7, 1.6), (1.2, 1.6), (0.2, 1.0)),
        (("bend", "walk"), HEAD, (0.7, 1.1), (1.0, 1.6), (0.6, 1.3)),
        (("lie_down", "stand"), HEAD, (2.2, 4.2), (1.3, 1.9), (0.9, 1.6)),
    ],
)
def test_transfers_take_the_time_and_speed_of_captured_ones(event, timed, seconds, head_mps, pelvis_mps):
    measured = [(travel_s(j, timed), peak_mps(j, HEAD), peak_mps(j, PELVIS)) for j in acted(*event, count=25)]
    for median, (low, high) in zip(np.median(measured, axis=0), (seconds, head_mps, pelvis_mps), strict=True):
        assert low <= median <= high


def test_falls_land_as_hard_and_as_soon_as_filmed_ones():
    falls = list(acted("fall", count=30, manner="topple"))
    landed_s = [STEP_S * np.argmax(j[:, PELVIS, 2] < j[:, PELVIS, 2].min() + 0.04) for j in falls]
    pelvis_mps, head_mps = ([peak_mps(j, joint) for j in falls] for joint in (PELVIS, HEAD))
    # Within half of the filmed falls' SD.
    assert np.mean(landed_s) == approx(1.27, abs=0.33)
    assert np.mean(pelvis_mps) == approx(2.14, abs=0.32)
    assert np.mean(head_mps) == approx(2.91, abs=0.43)
    assert np.std(pelvis_mps) > 0.63 / 2


@pytest.mark.parametrize(("manner", "low", "high"), [("acted", 0.9, 1.9), ("slide", 0.2, 0.7)])
def test_acted_falls_and_slides_are_softer(manner, low, high):
    assert low < np.median([peak_mps(j, PELVIS) for j in acted("fall", manner=manner)]) < high


def test_falls_go_every_way_and_their_label_ends_on_the_floor():
    ways = Counter()
    for joints_m in acted("fall", count=40):
        facing = segment_poses(joints_m[:1])[1][0, 0, :2, 0] @ [1, 1j]
        gone = (joints_m[-1, PELVIS, :2] - joints_m[0, PELVIS, :2]) @ [1, 1j]
        ways[round(np.angle(gone / facing) / (math.pi / 2)) % 4] += 1
        assert joints_m[0, HEAD, 2] > 1.3 and joints_m[-1, PELVIS, 2] < 0.25
    assert len(ways) == 4 and min(ways.values()) >= 3


@pytest.mark.parametrize(
    ("event", "fit_s", "frail_s"),
    [
        (("stand_up", "sit", CHAIR), (1.3, 2), (2.5, 6)),
        (("get_up", "lie", BED), (2, 4), (5, 12)),
        (("get_up", "lie"), (2.5, 4.1), (8, 30)),
    ],
)
def test_the_frail_take_longer_to_rise(event, fit_s, frail_s):
    for frailty, (low, high) in ((0.0, fit_s), (0.9, frail_s)):
        assert low < STEP_S * np.median([len(j) for j in acted(*event, count=9, frailty=frailty)]) < high


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from(EVENTS), st.integers(0, 9999), st.sampled_from([0.0, 0.7]), st.booleans())
def test_a_short_recording_holds_its_event_once_and_nobody_sinks_in(event, seed, frailty, furnished):
    rng, furniture = np.random.default_rng(seed), (BED, CHAIR) * furnished
    motion = perform(draw_subject(seed, 0, frailty), event, 5, rng, ROOM, furniture=furniture)
    assert motion.script.activities.count(event) == 1 and motion.script.activities[0] != event
    assert motion.furniture[: len(furniture)] == furniture and len(motion.furniture) <= max(len(furniture), 1)
    joints_m = motion.joints_m(np.arange(0, 5, 0.02))
    assert joints_m[..., 2].min() > 0
    for piece in motion.furniture:
        trunk_m = joints_m[:, [PELVIS, NECK, HEAD]]
        assert (trunk_m[piece.clearance_m(trunk_m[..., :2]) < -0.08][:, 2] > piece.height_m).all()


@pytest.mark.parametrize("name", [*EVENTS, *POSTURES, "daily"])
def test_a_single_frame_can_be_made(subject, rng, name):
    assert np.isfinite(perform(subject, name, 0.03, rng, ROOM).joints_m([0.0])).all()


@pytest.mark.parametrize("event", EVENTS)
def test_an_event_usually_leads_to_its_posture(event):
    after = Counter()
    for seed in range(5):
        (motion,) = enact([draw_subject(0, seed)], [Script(14, (event,))], np.random.default_rng(seed), ROOM)
        assert motion.script.activities[0] == event
        after[motion.script.activities[-1]] += 1
    assert after.most_common(1)[0][0] == POSTURE_AFTER[event]


@pytest.mark.parametrize(("posture", "head_m"), [("sit", (0.65, 1.0)), ("lie", (0.05, 0.45))])
def test_someone_at_rest_is_on_the_bed_and_breathes(subject, rng, posture, head_m):
    (motion,) = enact([subject], [Script(20, (posture,), places=(BED,))], rng, ROOM)
    joints_m = motion.joints_m(np.arange(0, 20, 0.1))
    assert motion.script.activities == (posture,) and motion.furniture == (BED,)
    assert BED.clearance_m(joints_m[:, PELVIS, :2]).max() < -0.1
    assert joints_m[:, PELVIS, 2] - BED.height_m == approx(0.1, abs=0.05)
    assert head_m[0] < np.median(joints_m[:, HEAD, 2]) - BED.height_m < head_m[1]
    assert np.ptp(joints_m[:, NECK].reshape(4, 50, 3), axis=1).max(axis=1).min() > 0.002


def test_ten_minutes_of_daily_life_hold_every_kind_but_no_fall(subject, rng):
    motion = perform(subject, "daily", 600, rng, ROOM, furniture=(BED, CHAIR, TABLE))
    assert set(motion.script.activities) == {"walk", "stand", "other", *POSTURES, *EVENTS} - {"fall"}
    time_s = np.arange(0, 600, 0.05)
    joints_m, labels = motion.joints_m(time_s), motion.activity_at(time_s)
    assert np.linalg.norm(np.diff(joints_m[:, PELVIS], axis=0), axis=-1).max() / 0.05 < 2.5
    on_feet = np.isin(labels, ["walk", "stand"])
    assert joints_m[on_feet, PELVIS, 2].min() > 0.7 > joints_m[np.isin(labels, POSTURES), PELVIS, 2].max()
    assert min(piece.clearance_m(joints_m[on_feet, PELVIS, :2]).min() for piece in motion.furniture) > 0.05


def test_people_share_a_home_without_touching_and_may_fall_in_it(rng):
    subjects = [draw_subject(0, index) for index in range(3)]
    motions = perform_together(subjects, ["daily", "fall"], 70, rng, ROOM)
    assert len({motion.furniture for motion in motions}) == 1 and len(motions[0].furniture) > 2
    assert all("fall" in motion.script.activities for motion in motions)
    pelvises_m = [motion.joints_m(np.arange(0, 70, 0.05))[:, PELVIS, :2] for motion in motions]
    assert min(np.hypot(*(one - other).T).min() for one, other in combinations(pelvises_m, 2)) > 0.45


def test_the_first_of_several_people_has_their_event_in_time(rng):
    subjects, small = [draw_subject(0, index) for index in range(3)], Area.rectangle((-1.5, 1.5), (1, 4))
    motions = perform_together(subjects, ["fall"], 8, rng, small)
    assert [motion.subject for motion in motions] == subjects
    assert motions[0].script.activities.count("fall") == 1 and motions[0].script.activities[0] != "fall"


def test_a_script_is_kept_to_in_time_and_place(subject, rng):
    names, changes_s = ("sit", "squat", "lie", "lie", "fall"), (12, 26, 44, 50)
    script = Script(55, names, changes_s, ("chair", (1, 5), (0, 2.5), BED, BED))
    (motion,) = enact([subject], [script], rng, ROOM, furniture=[CHAIR])
    assert [name for name in motion.script.activities if name != "stand"] == [
        *("sit", "stand_up", "walk", "squat", "walk", "lie_down", "lie"),
        *("get_up", "walk", "lie_down", "lie", "fall", "lie"),
    ]
    time_s = np.array([0, *changes_s]) + 0.3
    assert tuple(motion.activity_at(time_s)) == names and motion.activity_at(49.7) == "lie"
    pelvis_m = motion.joints_m(time_s)[:, PELVIS, :2]
    assert CHAIR.clearance_m(pelvis_m[0]) < 0 and BED.clearance_m(pelvis_m[3]) < 0
    assert pelvis_m[1:3] == approx(np.array([(1, 5), (0, 2.5)]), abs=0.3)


def test_a_scripted_fall_catches_a_walker_in_mid_stride(subject, rng):
    (motion,) = enact([subject], [Script(14, ("walk", "fall", "lie"), (8, 10))], rng, ROOM, "loop")
    assert motion.script.activities == ("walk", "fall", "lie")
    assert motion.script.changes_s[0] == approx(8) and motion.script.changes_s[1] <= 10
    assert np.ptp(motion.joints_m([7.8, 8.0])[:, PELVIS, :2], axis=0).max() / 0.2 > 0.4


@pytest.mark.parametrize(
    ("names", "changes_s", "places", "message"),
    [
        (("lie",), (), (CHAIR,), "'lie' at 0 s cannot be done on the chair; use the bed"),
        (("stand",), (), ((9, 9),), "outside the area"),
        (("lie", "stand"), (5,), (BED, BED.position_m), "in the bed"),
        (("lie", "sit", "lie"), (1, 2), (BED, CHAIR, BED), "'sit' at 1 s cannot begin until"),
        (("sit", "lie"), (5,), ("chair",), "as many places"),
        (("sit",), (), ("stool",), "a place is"),
        (("sit",), (), ((1, math.nan),), "a place is"),
    ],
)
def test_an_impossible_script_is_refused_by_name(subject, rng, names, changes_s, places, message):
    with pytest.raises(KinematicsError, match=message):
        enact([subject], [Script(10, names, changes_s, places)], rng, ROOM)


def test_walkers_keep_out_of_the_furniture(subject, rng):
    motion = perform(subject, "walk", 30, rng, ROOM, "straight", furniture=[TABLE])
    track_m = motion.joints_m(np.arange(0, 30, 0.1))[:, PELVIS, :2]
    assert TABLE.clearance_m(track_m).min() > 0.1 and np.ptp(track_m[:, 1]) > 3
