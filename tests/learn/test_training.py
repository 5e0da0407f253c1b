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

from simradar import InputError, Model, Training, Windows, evaluate, train
from simradar.learn.scores import Prediction, Score
from simradar.report.training import write_training_report
from tests.learn.toys import saved, toy_points, toy_set, toy_spectrogram


def test_training_learns_and_is_tested_on_other_people(toy_run):
    results = json.loads((toy_run.folder / "results.json").read_text())
    assert (results["split"], results["test"]["balanced_accuracy"]) == ("person", 1.0)
    assert results["controls"]["point count"] < 0.9
    with (toy_run.folder / "predictions.csv").open() as file:
        assert len(list(csv.DictReader(file))) == results["test"]["windows"] == 6


def test_shuffled_labels_score_chance(tmp_path):
    recordings = toy_set(subjects=8, takes=range(3))
    scores = [
        train(recordings, out=tmp_path / str(seed), epochs=2, seed=seed, shuffle_labels=True).results["test"]
        for seed in range(3)
    ]
    assert np.mean([score["balanced_accuracy"] for score in scores]) < 0.75


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("model", ["points", "mc3dcnn", "mcl"])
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


def test_fine_tuning_keeps_known_classes_and_adds_new_ones(toy_run, tmp_path):
    data = toy_set(2, ("wave", "walk"), takes=[3])
    model = train(data, start=toy_run.folder, out=tmp_path, epochs=1, learning_rate=1e-9, frozen=True).model
    assert model.classes == ("walk", "wave")
    assert torch.allclose(model.network.head.weight[0], toy_run.model.network.head.weight[1])
    places = Windows.load(data).places
    assert model.embeddings(places) == approx(toy_run.model.embeddings(places))


def test_the_papers_schedule_has_a_name():
    rates = [Training(schedule="mc3dcnn-paper").rate_at(step, 10**6, 1) for step in (0, 19_999, 40_000)]
    assert rates == approx([1e-5, 1e-5, 0.81e-5])


def test_the_interval_resamples_recordings_and_not_windows():
    def score(wrong):
        rows = [(str(i // 50), "a" if wrong(i) else "b") for i in range(200)]
        return Score([Prediction(name, "", 0, 2, "b", guess, 1) for name, guess in rows], ["a", "b"])

    assert score(lambda i: i % 2).interval == approx((0.5, 0.5))
    assert score(lambda i: i < 100).interval == approx((0, 1), abs=0.25)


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
        ([toy_spectrogram()], ["--model", "mc3dcnn"], "00.h5: holds a spectrogram"),
        ([replace(toy_points(), activity="")], [], "--activity"),
    ],
)
def test_bad_input_exits_2_with_the_way_out(cli, tmp_path, recordings, flags, message):
    code, _, error = cli("train", saved(tmp_path / "data", recordings), *flags)
    assert code == 2 and message in error
