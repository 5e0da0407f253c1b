from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import kinematics
import simradar
from kinematics.navigation.floor import Floor
from simradar import InputError, Radar, Recipe, generate, simulate
from simradar.data.store import save_recording
from simradar.synth.clips import HeldMotion
from simradar.synth.floor_plan import floor_plan
from simradar.synth.simulation import Simulation

VISIT = """
radar = "iwr1443"
seconds = 18
subjects = 1
recordings = 1

[room]
preset = "bedroom"
furniture = [
    { kind = "bed" },
    { kind = "chair", name = "corner", position_m = [-1.5, 1.2], turn_deg = 90 },
]

[[script]]
activity = "sit"
place = "corner"

[[script]]
start_s = 12
activity = "fall"
place = [-0.3, 1.8]

[[script]]
person = 1
activity = "lie"
place = "bed"
"""


def test_a_script_says_who_does_what_when_and_where(tmp_path):
    (tmp_path / "visit.toml").write_text(VISIT)
    Recipe.load(tmp_path / "visit.toml").save(tmp_path / "saved.toml")
    (path,) = generate(tmp_path / "saved.toml", out=tmp_path / "data", jobs=1)
    visit = simradar.load_recording(path)
    assert path.name == "s001_script_take001.h5" and visit.activity == ""
    faller, sleeper = visit.person_activity.T
    assert faller[0] == "sit" and {"stand_up", "walk"} < set(faller) and set(sleeper) == {"lie"}
    falls = np.argmax(faller == "fall")
    assert visit.time_s[falls] == approx(12, abs=0.4)
    bed = visit.recipe["furniture"][1]
    assert bed["kind"] == "bed"
    assert visit.joints_m[0, :, 0, :2] == approx(np.array([(-1.5, 1.2), bed["position_m"]]), abs=0.5)
    assert visit.joints_m[falls, 0, 0, :2] == approx([-0.3, 1.8], abs=0.4)
    assert next(simradar.render_again(path)).any()


@pytest.mark.parametrize(
    ("steps", "more", "words"),
    [
        ([{"activity": "sitt"}], {}, "Did you mean 'sit'"),
        ([{"activity": "sit", "start_s": 2}], {}, "person 0 has no step at start_s = 0"),
        ([{"activity": "sit", "person": 1}], {}, "People count from 0"),
        ([{"activity": "sit"}, {"activity": "walk"}], {}, "both sit and walk"),
        ([{"activity": "sit"}, {"activity": "walk", "start_s": 25}], {}, "Raise seconds"),
        ([{"activity": "sit", "place": "throne"}], {}, "unknown place 'throne'"),
        ([{"activity": "lie", "place": "chair"}], {}, "cannot be done on the chair"),
        ([{"activity": "stand", "place": (0, 30)}], {}, "outside the area"),
        ([{"activity": "sit"}], {"people": 3}, "Leave out people"),
        ([{"activity": "sit"}], {"activities": "walk"}, "Add 'script'"),
        ([], {"activities": "script"}, "a recipe that has some"),
    ],
)
def test_a_wrong_script_is_refused_before_any_work(tmp_path, steps, more, words):
    with pytest.raises(InputError, match=words):
        generate(out=tmp_path / "data", radars="iwr1443", script=steps, **more)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(("activity", "label"), [("daily", ""), ("fall", "fall"), ("sit", "sit")])
def test_only_daily_life_has_no_label_of_its_own(iwr1443, activity, label):
    recording = simulate(iwr1443, activity, seconds=4, room={"preset": "bedroom"})
    assert recording.activity == label and "daily" not in recording.person_activity


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.sampled_from(["iwr1443", "iwr6843-aop", "iwr6843-tracking"]),
    st.sampled_from([(0.1, 20), (1.0, 0), (2.4, -45), (2.5, -65), (3.0, -90)]),
    st.sampled_from(["bedroom", "living_room"]),
    st.integers(0, 10**6),
)
def test_any_mount_has_a_home_whose_furniture_people_walk_round(name, mount, preset, seed):
    variation = {"height_m": (-0.4, 0.4), "tilt_deg": (-15, 15)}
    recipe = Recipe.checked({"seed": seed, "seconds": 15, "room": {"preset": preset}, "variation": variation})
    scene = Simulation(recipe=recipe, radar=Radar.load(name).mounted(*mount), activity="walk").scene
    pelvis_m = scene.joints_m(np.arange(0, 15, 0.2))[:, 0, 0, :2]
    assert scene.furniture and Floor(None, scene.furniture).clearance_m(pelvis_m).min() > 0.1
    assert np.ptp(pelvis_m, axis=0).max() > 1


def test_people_go_where_the_beam_falls():
    def distances_m(height_m, tilt_deg):
        area = floor_plan(Recipe(), Radar.load("iwr6843").mounted(height_m, tilt_deg), (0.5, 0.5, 0.5)).area
        return np.quantile(np.array(area.corners_m)[:, 1], [0, 1])

    edge_rad = np.radians(20)
    assert distances_m(1.0, 0) == approx([1, 6])
    assert distances_m(2.6, 0) == approx([(2.6 - 1.75) / np.tan(edge_rad), 6], abs=0.06)
    assert distances_m(2.6, -45) == approx([1, (2.6 - 0.7) / np.tan(np.pi / 4 - edge_rad)], abs=0.06)
    assert distances_m(2.6, -90) == approx([-1.2, 1.2])


def test_drawn_furniture_makes_way_for_a_motion_that_knows_no_room(iwr1443):
    area = kinematics.Area.rectangle((-1.2, 1.2), (1, 3.5))
    walk = kinematics.perform(kinematics.draw_subject(0, 0), "walk", 20, np.random.default_rng(0), area)
    recipe = Recipe().changed(placement={"area_m": area.corners_m}, room={"preset": "bedroom"})
    empty = Simulation(recipe=recipe, radar=iwr1443, activity="empty")
    replayed = Simulation(recipe=recipe, radar=iwr1443, activity="walk", clip=HeldMotion(placed=(walk,)))
    pelvis_m = walk.joints_m(np.arange(0, 20, 0.1))[:, 0, :2]
    before_m, after_m = (Floor(None, one.scene.furniture).clearance_m(pelvis_m) for one in (empty, replayed))
    assert before_m.min() < 0 < after_m.min()


def test_people_who_do_not_fit_their_sessions_room_get_the_largest(iwr1443):
    room = {"left_m": (0.5, 2), "right_m": (0.5, 2), "back_m": 3}
    recipe = Recipe().changed(seconds=1, people=4, room=room)
    for subject in range(12):
        assert (
            len(Simulation(recipe=recipe, radar=iwr1443, activity="stand", subject=subject).scene.motions)
            == 4
        )
    with pytest.raises(InputError, match="fewer people"):
        simulate(iwr1443, "stand", recipe=recipe, room={"left_m": 0.5, "right_m": 0.5})


def test_a_recording_whose_people_would_now_move_otherwise_is_not_rendered_again(tmp_path, iwr1443):
    walk = simulate(iwr1443, seconds=0.2)
    path = save_recording(tmp_path / "old.h5", [replace(walk, joints_m=walk.joints_m + 0.1)])
    with pytest.raises(InputError, match="move in another way"):
        simradar.render_again(path)
