import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kinematics
from simradar import InputError, Model, Radar, evaluate, import_recordings, predict, simulate
from simradar.learn.augmentation import Augmentation
from simradar.learn.fitting.invariance import told_apart_by
from simradar.learn.model import READY_FOLDER
from simradar.ready import activity
from simradar.ready.installations import as_reported, draw_bench, draw_installation
from simradar.synth.floor_plan import floor_plan
from simradar.synth.simulation import check_radar
from tests.learn.toys import saved, toy_points, toy_spectrogram

NEAR = {"range_m": (1.5, 3), "facing_deg": 30}


def test_the_shipped_model_is_small_and_has_met_only_simulation():
    card = Model.load("ready:activity").card
    assert sum(file.stat().st_size for file in READY_FOLDER.glob("*.safetensors")) < 10e6
    assert card.sources == ("synthetic",) and not card.seen and not card.fitted_to.spans
    assert set(card.classes) == {*kinematics.ACTIVITIES, "nobody"} - {"daily"}
    assert card.preprocessing == activity.PREPROCESSING


@pytest.mark.parametrize("name", ["iwr1443", "iwr6843-aop"])
def test_it_labels_new_people_whether_or_not_it_is_told_the_radar(name):
    radar = Radar.load(name).changed(frame={"period_s": 0.1})
    told = [simulate(radar, doing, seconds=6, placement=NEAR) for doing in ("walk", "squat", "jumping_jack")]
    for recordings in (told, [replace(recording, radar=None) for recording in told]):
        labels = [
            entry["label"] for entry in predict("ready:activity", recordings)["tracks"] if not entry["id"]
        ]
        assert labels == [recording.activity for recording in told]


def test_the_command_reports_a_fall_and_writes_nothing_into_the_package(cli, tmp_path):
    before = set(READY_FOLDER.iterdir())
    saved(tmp_path / "takes", [simulate("iwr1443", "fall", seconds=6, placement=NEAR)])
    code, out, _ = cli("predict", "ready:activity", "takes", "--json")
    assert code == 0 and [event["activity"] for event in json.loads(out)["events"]].count("fall") == 1
    assert set(READY_FOLDER.iterdir()) == before and list(tmp_path.glob("runs/ready-activity/*/*.png"))


@pytest.mark.parametrize("kind", ["fan", "cart"])
def test_a_machine_is_not_a_person(kind, tmp_path):
    result = predict(
        "ready:activity",
        simulate("iwr1443", "empty", seconds=5, room={"furniture": [{"kind": kind}]}),
        tmp_path,
    )
    assert not result["tracks"] and not result["events"] and len(result["nobody"]) == 1
    assert len(result["pictures"]) == 1


def test_a_person_beside_a_fan_is_drawn_without_it(tmp_path):
    room, placement = {"furniture": [{"kind": "fan"}]}, {"range_m": (1.5, 4)}
    walk = simulate("iwr1443", "walk", 1, seconds=6, room=room, placement=placement)
    result = predict("ready:activity", walk, tmp_path)
    assert len(result["tracks"]) == len(result["pictures"]) == 1


def test_what_it_cannot_judge_is_refused():
    with pytest.raises(InputError, match="reads points"):
        predict("ready:activity", toy_spectrogram(source="real"))
    with pytest.raises(InputError, match="ready:activity"):
        Model.load("ready:activities")


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([draw_installation, draw_bench]))
def test_any_drawn_installation_can_exist(seed, draw):
    recipe = draw(rng := np.random.default_rng(seed))
    check_radar(radar := recipe.radars[0])
    floor_plan(recipe, radar, (0.5, 0.5, 0.5))
    told, mount = as_reported(radar, rng)
    assert told is None or (told.mount == mount and told.chirp == radar.chirp)


def test_it_is_remade_from_its_recipe_and_never_over_a_model(tmp_path, monkeypatch):
    monkeypatch.setattr(activity, "TRAINING", activity.TRAINING.changed(epochs=1))
    model = activity.remake(tmp_path, 1 / activity.BENCHES, jobs=1)
    assert Model.load(tmp_path).card == model.card and model.card.network == "motion"
    assert [s.checksum for s in activity.examples(0, True)] == [
        s.checksum for s in activity.examples(0, True)
    ]
    with pytest.raises(InputError, match="holds a model"):
        activity.remake(tmp_path)


def test_nine_in_ten_real_falls_are_found(real_data, tmp_path):
    import_recordings(
        "uart", real_data / "ropehar/fall", tmp_path, radar=real_data / "ropehar/radar.cfg", activity="fall"
    )
    assert evaluate("ready:activity", tmp_path).summary()["events"]["fall"]["recall"] >= 0.9


def test_a_class_without_windows_is_passed_over_in_the_search_for_what_pace_tells_apart():
    model = Model.load("ready:activity")
    windows = model.windows(toy_points())
    assert told_apart_by("tempo", Augmentation(), model, windows) == []
