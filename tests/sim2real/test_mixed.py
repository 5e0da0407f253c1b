import json
import runpy
from pathlib import Path

import pytest
from typer.testing import CliRunner

from simradar import InputError, Model, Training, train, train_mixed
from simradar.data.excerpts import catalogue, classes_of
from simradar.sim2real import mixed
from simradar.sim2real.calibration.fit import _not_for_testing
from studies.papers import gait_folds, gait_table, identity_comparison, identity_table
from tests.learn.toys import saved, toy_set, toy_spectrogram

BRIEFLY = Training(epochs=1)
SCRIPT = Path(__file__).parents[2] / "experiments/train_mixed.py"


def real(activities, take, subjects=2):
    return toy_set(subjects, activities, takes=[take], source="real")


def test_three_arms_share_their_test_windows_and_the_mixed_model_keeps_every_real_class(tmp_path):
    everything = "walk", "squat", "wave"
    results = train_mixed(
        toy_set(), real(everything, 1), real(everything, 2), out=tmp_path, real_seconds=4, epochs=2
    )
    assert json.loads((tmp_path / "results.json").read_text())["left_out"] == ["wave"]
    assert [results[arm]["windows"] for arm in ("real", "synthetic", "mixed", "mixed_all_classes")] == [
        12,
        12,
        12,
        18,
    ]
    assert results["synthetic"]["balanced_accuracy"] > 0.9
    assert Model.load(tmp_path / "synthetic").card.sources == ("synthetic",)
    assert Model.load(tmp_path / "mixed").classes == ("squat", "walk", "wave")
    assert json.loads((tmp_path / "real/results.json").read_text())["windows"] == 4


def test_for_identity_real_data_only_enrols_people_into_the_synthetic_embedding(tmp_path):
    people = real(["walk"], 1), real(["walk"], 2)
    results = train_mixed(toy_set(4, ["walk"]), *people, out=tmp_path, task="identity", window_s=1, epochs=2)
    before, after = (Model.load(tmp_path / name).network.state_dict() for name in ("pretrained", "synthetic"))
    changed = {name.split(".")[0] for name in before if not before[name].equal(after[name])}
    assert changed == {"narrow", "head", "route"}
    assert results["synthetic"]["classes"] == ["s001", "s002"] and results["synthetic"]["accuracy"] > 0.8


def test_the_simulator_is_fitted_only_to_what_is_not_tested(tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(mixed, "simulate_like", lambda real, *_: given.extend(real) or toy_set())
    results = train_mixed(None, real(["walk", "squat"], 1, subjects=4), out=tmp_path, epochs=1)
    assert len(given) == 6 and not set(classes_of(given, "subject")) & set(results["mixed"]["per_person"])


def test_calibration_leaves_out_what_training_tests_on(tmp_path):
    data = real(["walk", "squat"], 1, subjects=4)
    tested = train(data, out=tmp_path, epochs=1).results["test"]["per_person"]
    fitted_to = classes_of(_not_for_testing(catalogue(data), "auto"), "subject")
    assert sorted([*fitted_to, *tested]) == ["s001", "s002", "s003", "s004"]


def test_testing_on_the_training_data_is_refused(tmp_path):
    same = real(["walk", "squat"], 1, subjects=1)
    with pytest.raises(InputError, match="not trained on"):
        train_mixed(toy_set(1), same, same, out=tmp_path, mixing="ratio", epochs=1)


def test_without_real_data_the_script_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "data/synthetic", toy_set(2))
    done = CliRunner().invoke(runpy.run_path(str(SCRIPT))["app"], ["--model", "mcl", "--epochs", "1"])
    assert "No real data was given" in done.stdout and "other people (synthetic)" in done.stdout
    assert json.loads(Path("runs/mixed/results.json").read_text())["synthetic"]["windows"] == 6


def test_the_papers_tables_stand_beside_the_published_figures(tmp_path):
    header, rows = gait_table("mc3dcnn", gait_folds(toy_set(), ["points"], tmp_path, BRIEFLY)["points"])
    assert header[1:5] == ["fold 1", "fold 2", "fold 3", "fold 4"] and (rows[1][0], rows[1][-1]) == (
        "walk",
        "93.00%",
    )
    walks = [
        toy_spectrogram(steps_hz, bins=16, take=take, subject=f"{steps_hz}", split=split)
        for steps_hz in (1.5, 2.5)
        for take, split in enumerate(("train", "valid", "test"))
    ]
    results = identity_comparison(walks, ["idrad-cnn"], tmp_path, BRIEFLY)
    assert results["idrad-cnn"]["split"] == "official" and identity_table(results)[1][0][-1] == "78.46%"
