import csv
import json
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx
from scipy.stats import binomtest

from simradar import InputError, Model, Training, Windows, evaluate, train
from simradar.data.excerpts import catalogue
from simradar.data.overlap import Seen
from simradar.learn.fitting.runs import latest_runs
from simradar.learn.scores import Prediction, Score
from simradar.report.training import write_training_report
from tests.learn.toys import saved, toy_points, toy_set, toy_spectrogram


def test_training_learns_and_is_tested_on_other_people(toy_run):
    results = json.loads((toy_run.folder / "results.json").read_text())
    assert (results["split"], results["test"]["balanced_accuracy"]) == ("person", 1.0)
    assert results["controls"]["point count"] < 0.9
    with (toy_run.folder / "predictions.csv").open() as file:
        assert len(list(csv.DictReader(file))) == results["test"]["windows"] == 6


def test_shuffled_labels_score_chance_and_are_no_model_to_use(tmp_path):
    recordings = toy_set(subjects=8, takes=range(8))
    true, shuffled = (
        train(recordings, out=tmp_path / str(control), epochs=2, shuffle_labels=control).results["history"][
            -1
        ]
        for control in (False, True)
    )
    draws = 8 * 32  # at least, in one epoch
    assert shuffled["accuracy"] == approx(0.5, abs=3 * 0.5 / draws**0.5) and true["accuracy"] > 0.9
    assert latest_runs(tmp_path) == [tmp_path / "False"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("model", ["points", "motion", "mc3dcnn", "mcl"])
def test_a_run_on_cuda_resumes_and_then_serves_on_the_cpu(toy_folder, tmp_path, model):
    def interrupt(done, total):
        if (done, total) == (12, 48):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(toy_folder, model=model, out=tmp_path, epochs=6, stages=lambda name: nullcontext(interrupt))
    assert train(toy_folder, model=model, out=tmp_path, epochs=6).results["device"] == "1 × cuda"
    assert evaluate(tmp_path, toy_folder).accuracy == 1


def test_test_data_cannot_change_the_weights(toy_run, tmp_path):
    (tested,) = toy_run.results["test"]["per_person"]
    other = [toy_points(r.activity, tested, take=5) if r.subject == tested else r for r in toy_set()]
    weights = train(other, out=tmp_path, epochs=3, device="cpu").model.network.state_dict()
    assert all(torch.equal(weights[name], old) for name, old in toy_run.model.network.state_dict().items())


def test_evaluate_leaves_out_what_was_trained_on(toy_run, toy_folder):
    score = evaluate(toy_run.folder, toy_folder)
    assert score.confusion.tolist() == toy_run.results["test"]["confusion"] and "Left out" in score.notes[0]
    seen = [r for r in toy_set() if r.subject not in score.per_person]
    assert "training accuracy" in evaluate(toy_run.folder, seen).notes[0]


def test_a_window_with_nobody_is_an_error(toy_run):
    score = evaluate(
        toy_run.model, [replace(toy_points("empty"), activity="walk"), toy_points("squat", take=9)]
    )
    assert (score.classes, score.accuracy) == (["squat", "walk", "nobody"], 0.5)
    assert score.confusion.tolist() == [[3, 0, 0], [0, 0, 3], [0, 0, 0]]


def test_mcl_tells_people_apart_by_their_spectrograms(tmp_path):
    walks = [
        toy_spectrogram(steps_hz, speed_mps, bins=24, take=take, subject=subject)
        for subject, steps_hz, speed_mps in (("s001", 1.5, 0.7), ("s002", 2.2, 1.1))
        for take in range(3)
    ]
    results = train(walks, out=tmp_path, epochs=2, window_s=2).results
    assert (results["network"], results["task"], results["test"]["accuracy"]) == ("mcl", "identity", 1.0)


def test_fine_tuning_on_some_classes_keeps_the_others(toy_run, tmp_path):
    run = train(toy_set(2, ["walk"], takes=[3]), start=toy_run.folder, out=tmp_path, epochs=3)
    assert run.model.classes == ("squat", "walk") and "still knows squat" in run.results["notes"][0]
    assert evaluate(run.model, toy_set(takes=[4])).per_class["squat"] > 0.9


def test_fine_tuning_on_new_classes_keeps_what_it_can_and_names_the_rest(toy_run, tmp_path):
    data = toy_set(2, ("wave", "walk"), takes=[3])
    run = train(data, start=toy_run.folder, out=tmp_path, epochs=1, learning_rate=1e-9, frozen=True)
    assert run.model.classes == ("walk", "wave") and "lacks squat" in run.results["notes"][0]
    assert torch.allclose(run.model.network.head.weight[0], toy_run.model.network.head.weight[1])
    windows = Windows.load(data).items
    assert run.model.embeddings(windows) == approx(toy_run.model.embeddings(windows))


def test_classes_that_mirror_each_other_are_learned_whatever_their_names(tmp_path):
    def reaching(name, side, subject):
        recording = toy_points("squat", subject, take=side + 1, seconds=12)
        points = recording.points.reshape(-1, 9, 5).copy()
        points[:, :2] += np.float32([0.3 * side, 0, 0.5, 0, 0])
        return replace(recording, points=points.reshape(-1, 5), activity=name)

    data = [reaching(*kind, f"s00{k}") for kind in (("links", -1), ("rechts", 1)) for k in range(1, 5)]
    results = train([*data, *toy_set(activities=["walk"])], out=tmp_path, epochs=10).results
    assert results["test"]["per_class"]["links"] == results["test"]["per_class"]["rechts"] == 1
    assert results["history"][-1]["mirror_images"] == [1, 0, 2]


def test_classes_that_differ_only_in_pace_keep_their_tempo(tmp_path):
    def paced(name, rate_hz, subject):
        recording = toy_points("wave", subject, take=rate_hz, seconds=16, rate_hz=rate_hz)
        points = recording.points.reshape(-1, 9, 5).copy()
        points[:, :8, 3] += np.tile(np.float32([20, -20]), 4) / rate_hz
        same_clock = {"frame_rate_hz": 10, "time_s": np.arange(recording.frames) / 10}
        return replace(recording, points=points.reshape(-1, 5), activity=name, **same_clock)

    data = [paced(*kind, f"s00{k}") for kind in (("lento", 24), ("presto", 20)) for k in range(1, 5)]
    results = train([*data, *toy_set(activities=["squat"])], out=tmp_path, epochs=16).results
    assert results["history"][-1]["held"]["tempo"] == [0, 1] and results["test"]["balanced_accuracy"] == 1


def test_a_run_is_not_reused_once_an_empty_room_changes_its_points(tmp_path):
    data = toy_set(2, session="day", source="real")
    train(data, out=tmp_path, epochs=1)
    clutter = np.tile(data[1].points[:9], (60, 1))
    with pytest.raises(InputError, match="other data or settings"):
        train([*data, replace(data[0], activity="empty", points=clutter)], out=tmp_path, epochs=1)


@pytest.mark.parametrize("idle", [{"real_share": 0.9}, {"augmentation": {"blank": 0.2}}])
def test_a_setting_with_no_effect_is_refused(toy_folder, tmp_path, idle):
    with pytest.raises(InputError, match="Leave it out"):
        train(toy_folder, out=tmp_path, **idle)


def test_a_score_names_its_sources(cli, toy_run, tmp_path):
    data = saved(tmp_path / "data", [*toy_set(1, takes=[5], source="emulated"), *toy_set(1, takes=[6])])
    output = cli("evaluate", toy_run.folder, data)[1]
    assert "Tested on emulated and synthetic recordings" in output and "the emulated ones alone" in output


def test_one_changed_augmentation_leaves_the_tasks_others_alone():
    assert Training(augmentation={"tempo": 0.1}).changed(epochs=1).augmentation == {"tempo": 0.1}


def test_the_papers_schedule_has_a_name():
    training, rates = Training(schedule="mc3dcnn-paper"), []
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], training.peak_rate(None))
    scheduler = training.scheduler(optimiser, 10**6)
    optimiser.step()
    for _ in range(20_000):
        scheduler.step()
        rates += scheduler.get_last_lr()
    assert rates[-2:] == approx([1e-5, 0.9e-5])


def score_of(wrong, recordings=4):
    rows = [(str(i * recordings // 200), 2.0 * i, "a" if wrong(i) else "b") for i in range(200)]
    return Score([Prediction(name, "", t, t + 2, "b", guess, 1) for name, t, guess in rows], ["a", "b"])


def test_the_interval_counts_recordings_where_their_windows_are_alike():
    assert score_of(lambda i: i % 2).interval == approx(binomtest(100, 200).proportion_ci())
    assert score_of(lambda i: i < 100).interval == approx(binomtest(2, 4).proportion_ci())
    assert score_of(lambda i: False).interval == approx(binomtest(4, 4).proportion_ci())
    assert score_of(lambda i: False, recordings=1).interval == approx(binomtest(40, 40).proportion_ci())


def test_chance_is_that_of_the_classes_tested(cli, toy_folder, tmp_path):
    real = saved(tmp_path / "real", [toy_points(take=2, seconds=20, source="real")])
    out = cli("train", toy_folder, real, "--epochs", 1)[1]
    assert "chance 100.0%" in out and "Not tested: squat." in out


def test_a_log_that_was_imported_as_it_grew_is_not_scored_on_itself(tmp_path):
    logs = [toy_points(name, seconds=24, source="real") for name in ("walk", "squat")]
    run = train([log.cut(0, n) for log in logs for n in (140, 160, 180)], out=tmp_path, epochs=1)
    assert run.results["split"] == "time" and "copies" in run.results["notes"][0]
    assert min(p.start_s for p in evaluate(run.model, logs).predictions) == approx(12.6)


def test_frames_that_calibration_saw_are_not_tested(tmp_path):
    real = toy_set(2, takes=[1], source="real")
    seen = Seen.of(catalogue([recording.cut(0, 55) for recording in real[:2]]))
    fitted = {"settings": {"fitted_to": seen.spans, "fitted_marks": seen.marks}}
    model = train(toy_set(recipe=fitted), out=tmp_path, epochs=1).model
    score = evaluate(model, real)
    assert list(score.per_person) == ["s002"] and "calibrated" in score.notes[0]
    assert "no held-out score" in evaluate(model, real[:2]).notes[0]


@pytest.mark.parametrize("name", ["report.html", "predictions.csv", "results.json"])
def test_a_users_file_is_not_replaced(cli, toy_folder, tmp_path, name):
    (tmp_path / name).write_text("mine")
    code, _, error = cli("train", toy_folder, "--out", tmp_path)
    assert (code, (tmp_path / name).read_text()) == (2, "mine") and name in error
    if name.endswith("html"):
        assert cli("show", toy_folder, "--out", name)[0] == 2 and (tmp_path / name).read_text() == "mine"


def test_labels_stay_text(toy_run, tmp_path):
    name = "=<script>é$x$"
    score = Score([Prediction("a", name, 0, 2, name, name, 1)], [name])
    score.save_predictions(tmp_path / "p.csv")
    assert f",'{name}," in (tmp_path / "p.csv").read_text(encoding="utf-8")
    page = write_training_report(tmp_path, toy_run.results | {"test": score.summary()}).read_text(
        encoding="utf-8"
    )
    assert "<script>" not in page and "&lt;script&gt;é" in page


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[:-100],
        lambda b: b[:-9] + b"\x55" + b[-8:],
        lambda b: b"",
        lambda b: b.replace(b"walk", b"wall"),
    ],
)
def test_a_damaged_model_is_named(toy_run, tmp_path, damage):
    (tmp_path / "model.safetensors").write_bytes(damage((toy_run.folder / "model.safetensors").read_bytes()))
    with pytest.raises(InputError, match=r"model\.safetensors: damaged"):
        Model.load(tmp_path)


def test_the_commands_chain(cli, toy_folder):
    shutil.copytree(toy_folder, "data/synthetic")
    code, out, _ = cli("train", "--epochs", 3)
    assert (
        code == 0 and "other people (synthetic)" in out and Path("runs/activity-points/report.html").exists()
    )
    assert cli(*out.splitlines()[-1].split()[2:])[0] == 0
    score = json.loads(cli("evaluate", "--json")[1])
    assert (score["accuracy"], score["windows"], score["classes"]) == (1.0, 6, ["squat", "walk"])


@pytest.mark.parametrize(
    ("recordings", "flags", "message"),
    [
        (toy_set(1, ["walk"]), [], "at least two classes"),
        (toy_set(1), ["--model", "mc3dcn"], "Did you mean 'mc3dcnn'"),
        (toy_set(1), ["--window", 30], "shorten --window"),
        ([*toy_set(1), toy_points(rate_hz=2, source="real")], [], "2 frames a second are too few"),
        (toy_set(1, source="real"), ["--real-seconds", "inf"], "--real-seconds must be"),
        (toy_set(1), ["--real-seconds", 5], "there are none"),
        ([toy_spectrogram()], ["--model", "mc3dcnn"], "00.h5: holds a spectrogram"),
        ([replace(toy_points(), activity="")], [], "--activity"),
    ],
)
def test_bad_input_exits_2_with_the_way_out(cli, tmp_path, recordings, flags, message):
    code, _, error = cli("train", saved(tmp_path / "data", recordings), *flags)
    assert code == 2 and message in error
