import json

import pytest

from simradar import InputError, Model, Recipe, adapt, evaluate, simulate
from simradar.learn.fitting import mixing
from simradar.learn.networks.gait import GaitNetwork
from simradar.learn.networks.motion import MotionNetwork
from simradar.sim2real import adapt as adapting
from simradar.sim2real import matching, mixed
from tests.learn.toys import saved, toy_set


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(MotionNetwork, "windows_to_converge", 1)


def test_a_class_of_the_users_own_is_learned_and_the_gain_is_told(cli, tmp_path):
    saved(tmp_path / "mine", toy_set(3, ["squat", "walk", "wave"], source="real"))
    code, out, _ = cli("adapt", "mine", "--real-seconds", 8, "--out", "run", "--json")
    result = json.loads(out)
    assert (
        code == 0 and result["classes"] == ["squat", "walk", "wave"] and "other people" in result["tested_on"]
    )
    assert result["scores"]["ready:activity"] <= 2 / 3 and result["scores"]["adapted"] == 1
    trained = json.loads((tmp_path / "run/results.json").read_text())
    assert (trained["network"], trained["windows"]) == ("motion", 12)
    assert evaluate(tmp_path / "run", toy_set(1, ["squat", "wave"], [7], source="real")).accuracy == 1


def test_the_test_part_is_not_wasted(tmp_path):
    recordings = toy_set(2, source="real")
    assert "trained again" in adapt(recordings, out=tmp_path)["notes"][-1]
    assert (
        len(Model.load(tmp_path / "tested").card.seen)
        < len(Model.load(tmp_path).card.seen)
        == len(recordings)
    )


def test_without_labels_it_keeps_every_class_and_claims_no_real_score(tmp_path, monkeypatch, iwr1443):
    radar = iwr1443.changed(frame={"period_s": 0.1})
    fitted = Recipe(radars=(radar,)).changed(placement={"area_m": [(-1, 1), (1, 1), (1, 3.5), (-1, 3.5)]})
    monkeypatch.setattr(matching, "calibrate", lambda *_, **__: fitted)
    monkeypatch.setattr(matching, "SIZE", {"subjects": 2, "recordings": 1, "seconds": 2.0})
    monkeypatch.setattr(adapting, "SIMULATED_PEOPLE", 2)
    walk = simulate(radar, seconds=2)
    result = adapt(walk, out=tmp_path)
    assert result["classes"] == Model.load("ready:activity").classes and "synthetic" in result["tested_on"]
    with pytest.raises(InputError, match="under two activities"):
        adapt(walk, real_seconds=5, out=tmp_path)


def test_for_identity_the_gain_is_over_the_real_data_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(mixed, "simulate_like", lambda *_: toy_set(3, ["walk"]))
    monkeypatch.setattr(GaitNetwork, "windows_to_converge", 1)
    monkeypatch.setattr(mixing, "ENROLLING_EPOCHS", 1)
    monkeypatch.setattr(mixed, "ENROLLING_EPOCHS", 1)
    result = adapt(toy_set(2, ["walk"], range(4), source="real"), out=tmp_path)
    assert (result["task"], result["classes"]) == ("identity", ("s001", "s002"))
    assert list(result["scores"]) == ["real data alone", "adapted"] and "real" in result["tested_on"]
