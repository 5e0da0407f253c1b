"""Motion that users bring: arrays, `Motion`s, and activities from their own code."""

import numpy as np
import pytest
from pytest import approx

import kinematics
import simradar
from kinematics import ACTIVITIES, Area, Exercise, KinematicsError, Script, draw_subject, register_activity
from kinematics.activities import stand
from simradar import InputError, generate, load_recording, simulate
from simradar.synth import workers

ROOM = Area.rectangle((-1, 1), (2, 4))
BRIEF = {"subjects": 1, "recordings": 1, "radars": "iwr1443"}
OURS = {"layout": "simradar", "frame_rate_hz": 20}


@pytest.fixture
def walk():
    return kinematics.perform(draw_subject(5, 7), "walk", 1, np.random.default_rng(0), ROOM)


def test_an_array_is_rendered_as_its_file_is(tmp_path, walk):
    joints_m = walk.joints_m(np.arange(21) / 20)
    (tmp_path / "clips").mkdir()
    np.save(tmp_path / "clips/stroll.npy", joints_m)
    np.save(tmp_path / "clips/Mean.npy", np.zeros(263))
    settings = BRIEF | {"out": tmp_path / "out", "motion": tmp_path / "clips", "raw": True}
    (path,) = generate(motion_format=OURS, **settings)
    stored = load_recording(path, adc=True)
    assert stored.activity == "stroll" and np.array_equal(next(simradar.render_again(path)), stored.adc[0])
    assert np.array_equal(
        simulate("iwr1443", "stroll", motion=joints_m, motion_format=OURS).points, stored.points
    )
    with pytest.raises(InputError, match=r"other settings \(motion_format"):
        generate(motion_format=OURS | {"frame_rate_hz": 25}, **settings)


def test_a_motion_keeps_its_person_place_and_labels(walk):
    recording = simulate("iwr1443", motion=walk)
    assert (recording.subject, recording.activity) == ("s008", "walk") and (recording.point_owner == 0).any()
    assert recording.joints_m[:, 0, :, 0] == approx(walk.joints_m(recording.time_s)[..., 0], abs=1e-5)
    assert set(simulate("iwr1443", "stroll", motion=walk).person_activity.flat) == {"stroll"}

    scripts = [Script(1, ("squat",)), Script(1, ("walk",))]
    pair = kinematics.enact([draw_subject(0, k) for k in range(2)], scripts, np.random.default_rng(0), ROOM)
    assert simulate("iwr1443", motion=pair).person_activity[0].tolist() == ["squat", "walk"]


def test_what_a_motion_settles_is_refused(walk):
    for arguments, cause in [
        ({"motion": walk, "seconds": 3}, "Leave out seconds"),
        ({"motion": walk, "subject": 2}, "own subject"),
        ({"motion": walk, "motion_format": {"up": "z"}}, "describes a file"),
        ({"motion_format": {"up": "z"}}, "Give a motion"),
        ({"motion": [[0.0, 1.0]]}, "a NumPy array"),
    ]:
        with pytest.raises(InputError, match=cause):
            simulate("iwr1443", **arguments)


@pytest.fixture
def saluting():
    def register(angle):
        def animate(style, time_s):
            pose = stand.animate(style, time_s)
            pose.arm_outward[1] += angle
            return pose

        register_activity("salute", Exercise(animate))

    return register


def test_a_registered_activity_reaches_workers_and_its_recordings_name_it(tmp_path, saluting, monkeypatch):
    saluting(2.8)
    monkeypatch.setattr(workers, "FRAMES_PER_WORKER", 1)
    settings = BRIEF | {"out": tmp_path, "activities": "salute", "subjects": 2, "seconds": 0.2, "jobs": 2}
    path, _ = generate(**settings)
    recording = load_recording(path)
    heights_m = dict(zip(recording.joint_names, recording.joints_m[0, 0, :, 2], strict=True))
    assert recording.activity == "salute" and heights_m["right_wrist"] > heights_m["head"]
    assert recording.recipe["registered"]["salute"]["function"].endswith("register.<locals>.animate")
    next(simradar.render_again(path))

    saluting(1.0)
    with pytest.raises(InputError, match="code of a registered activity"):
        generate(**settings)
    with pytest.raises(InputError, match="register 'salute' as it was"):
        simradar.render_again(path)


@pytest.mark.parametrize(
    ("name", "activity", "message"),
    [
        ("walk", Exercise(stand.animate), "built in"),
        ("Tai Chi", Exercise(stand.animate), "lower-case"),
        ("idle", stand.animate, "kinematics.Exercise"),
        (
            "idle",
            Exercise(lambda style, time_s: stand.animate(style, np.random.default_rng().random() * time_s)),
            "same seed",
        ),
    ],
)
def test_a_faulty_activity_is_not_registered(name, activity, message):
    before = dict(ACTIVITIES)
    with pytest.raises(KinematicsError, match=message):
        register_activity(name, activity)
    assert before == ACTIVITIES
